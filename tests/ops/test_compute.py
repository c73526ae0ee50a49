from types import SimpleNamespace

import pytest

from classicnets.ops.compute import Compute
from classicnets.settings import OpsChoice, Precision


@pytest.mark.parametrize(
    ("platform", "capability", "ops", "precision", "expected"),
    [
        ("cpu", None, "auto", "auto", ("tuned", "float32")),
        ("cpu", None, "lax", "auto", ("lax", "float32")),
        ("cpu", None, "auto", "bfloat16", ("lax", "bfloat16")),
        ("gpu", "7.5", "auto", "auto", ("lax", "float32")),
        ("gpu", "8.0", "auto", "auto", ("lax", "bfloat16")),
        ("gpu", "12.0", "auto", "auto", ("lax", "bfloat16")),
        ("gpu", "9.0", "auto", "float32", ("lax", "float32")),
        ("gpu", "gfx90a", "auto", "auto", ("lax", "float32")),
        ("tpu", None, "auto", "auto", ("lax", "bfloat16")),
    ],
)
def test_the_device_decides_unless_the_user_does(platform, capability, ops, precision, expected):
    device = SimpleNamespace(platform=platform, compute_capability=capability)
    compute = Compute.for_device(device, OpsChoice(ops), Precision(precision))
    assert (compute.ops.name, compute.dtype.name) == expected
