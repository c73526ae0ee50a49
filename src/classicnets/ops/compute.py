"""How arithmetic is done on a device: with which operations, in which number format."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np

from classicnets.ops.backends import CPU, LAX, Ops
from classicnets.settings import OpsChoice, Precision


@dataclass(frozen=True)
class Compute:
    ops: Ops = LAX
    dtype: np.dtype = np.dtype("float32")  # noqa: RUF009

    @classmethod
    def for_device(
        cls, device: Any, ops: OpsChoice = OpsChoice.auto, precision: Precision = Precision.auto
    ) -> Compute:
        if precision is Precision.auto:
            precision = Precision.bfloat16 if _has_bfloat16(device) else Precision.float32
        # The tuned convolution's transforms lose two digits, which is all that bfloat16 has.
        tuned = device.platform == "cpu" and precision is Precision.float32
        return cls(CPU if tuned and ops is OpsChoice.auto else LAX, jnp.dtype(precision.value))


def _has_bfloat16(device: Any) -> bool:
    if device.platform != "gpu":
        return bool(device.platform == "tpu")
    # NVIDIA has it from Ampere ("8.0") on. AMD's cards give a name, such as "gfx90a".
    major = device.compute_capability.partition(".")[0]
    return major.isdigit() and int(major) >= 8
