"""PyTorch's format from before 1.6, in which torchvision's VGGs are published.

PyTorch opens it only with full trust. It is five pickles (a magic number, a version, the system,
the contents, and the storages' keys) and then each storage, as a count and its numbers.
"""

import math
import pickle
from collections import OrderedDict
from typing import Any, BinaryIO

import jax.numpy as jnp
import numpy as np

DTYPES: dict[str, Any] = {
    "Float": "<f4", "Double": "<f8", "Half": "<f2", "BFloat16": jnp.bfloat16,
    "Long": "<i8", "Int": "<i4", "Short": "<i2", "Char": "i1", "Byte": "u1", "Bool": "?",
}  # fmt: skip
TENSOR_MAKERS = {
    ("torch._utils", "_rebuild_tensor_v2"),
    ("torch._utils", "_rebuild_tensor"),
    ("torch", "FloatTensor"),
}
MAGIC_NUMBER = 0x1950A86A20F9469CFC6C


class Storage:
    """Its numbers come after the contents that name it."""

    numbers: np.ndarray

    def __init__(self, kind: str) -> None:
        self.dtype = np.dtype(DTYPES[kind])


class Tensor:
    """Its fields are a storage with a start, an offset, a shape and strides."""

    def __init__(self, *fields: Any) -> None:
        self.fields = fields

    def __setstate__(self, fields: Any) -> None:  # the oldest files make it empty, and then fill it
        self.fields = fields

    def numpy(self) -> np.ndarray:
        (storage, start), offset, shape, strides = self.fields[:4]
        numbers = storage.numbers[start + offset :]
        if math.prod(shape) > numbers.size:
            raise ValueError("a tensor is larger than its storage")
        strides = [stride * numbers.itemsize for stride in strides]
        # Unlike as_strided, this checks the bounds.
        view = np.ndarray(shape, numbers.dtype, numbers.view(np.uint8), strides=strides)
        return view.astype(np.float32, copy=False)


class _TensorsOnly(pickle.Unpickler):
    def __init__(self, file: BinaryIO, storages: dict[str, Storage]) -> None:
        super().__init__(file, encoding="utf-8")
        self.storages = storages

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch", _ if name.endswith("Storage"):
                return name.removesuffix("Storage")
            case names if names in TENSOR_MAKERS:
                # A class of its own, since a pickle can set attributes on whatever it is given.
                return type(name, (Tensor,), {})
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case ("torch", "Size" | "device") | ("__builtin__", "set"):  # beside the weights
                return lambda *_: None
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")

    def persistent_load(self, identity: Any) -> tuple[Storage, int]:
        _, kind, key, _, _, view = identity
        return self.storages.setdefault(key, Storage(kind)), view[1] if view else 0


def load(file: BinaryIO) -> Any:
    """The file's contents, with a `Tensor` of ours for each of PyTorch's."""
    storages: dict[str, Storage] = {}
    if _TensorsOnly(file, storages).load() != MAGIC_NUMBER:
        raise pickle.UnpicklingError("it lacks PyTorch's magic number")
    *_, contents, keys = (_TensorsOnly(file, storages).load() for _ in range(4))
    rest, position = file.read(), 0
    for key in keys:
        count = int.from_bytes(rest[position : position + 8], "little")
        storages[key].numbers = np.frombuffer(rest, storages[key].dtype, count, position + 8)
        position += 8 + storages[key].numbers.nbytes
    return contents
