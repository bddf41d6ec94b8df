"""Python values as the arguments of the C API.

Neither PyTorch nor NumPy is imported: whoever passes their arrays has done so.
"""

import ctypes
import operator
import struct
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tile_mlir._capi import TYPES, Tensor, TileError

# What PyTorch and NumPy call the types of elements.
_DTYPES = {
    "i8": "int8",
    "i16": "int16",
    "i32": "int32",
    "i64": "int64",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2": "float8_e5m2",
    "f8E4M3FNUZ": "float8_e4m3fnuz",
    "f8E5M2FNUZ": "float8_e5m2fnuz",
}
_INTEGER_FORMATS = {"i1": "?", "i8": "b", "i16": "h", "i32": "i", "i64": "q"}
_FLOAT_FORMATS = {"f16": "e", "bf16": "f", "f32": "f", "f64": "d"}


@dataclass(frozen=True)
class Argument:
    """One argument of a program. A scalar has no sizes; an open size is None."""

    name: str
    type: str
    sizes: Sequence[int | None] = ()
    dims: Sequence[str] = ()
    strides: Sequence[int | None] | None = None
    alignment: int = 1
    read: bool = False
    written: bool = False

    def refuse(self, reason: str) -> TileError:
        return TileError(f"error: argument '{self.name}' {reason}")


def _is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_torch(value: object) -> bool:
    return _is_instance(value, "torch", "Tensor")


def pack_tensor(argument: Argument, value: Any) -> Tensor:
    if is_torch(value):
        if value.device.type not in ("cpu", "cuda") or value.is_neg():
            raise argument.refuse("must be a plain tensor in host or CUDA memory")
        data, strides = value.data_ptr(), value.stride()
    elif _is_instance(value, "numpy", "ndarray"):
        if argument.written and not value.flags.writeable:
            raise argument.refuse("is written, but the array is read-only")
        if any(stride % value.itemsize for stride in value.strides):
            raise argument.refuse("has strides that are not whole elements")
        data = value.ctypes.data
        strides = tuple(stride // value.itemsize for stride in value.strides)
    else:
        raise argument.refuse(
            f"must be a PyTorch tensor or a NumPy array, found {type(value).__name__}"
        )
    dtype = str(value.dtype).removeprefix("torch.")
    if dtype != _DTYPES[argument.type]:
        raise argument.refuse(f"must hold {_DTYPES[argument.type]}, found {dtype}")
    if value.ndim != len(argument.sizes):
        raise argument.refuse(f"must have rank {len(argument.sizes)}, found {value.ndim}")
    return Tensor(data, TYPES.index(argument.type), value.ndim, tuple(value.shape), strides)


def _encode_scalar(type_name: str, value: Any) -> bytes:
    if type_name in _INTEGER_FORMATS:
        return struct.pack("<" + _INTEGER_FORMATS[type_name], operator.index(value))
    packed = struct.pack("<" + _FLOAT_FORMATS[type_name], value)
    if type_name != "bf16":
        return packed
    # The upper half of the f32, rounded to nearest with ties to even.
    bits = int.from_bytes(packed, "little")
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).to_bytes(2, "little")


def pack_scalar(argument: Argument, value: Any, cell: ctypes.c_uint64) -> Tensor:
    """Puts the number in `cell`, which must outlive the result."""
    try:
        cell.value = int.from_bytes(_encode_scalar(argument.type, value), "little")
    except (TypeError, OverflowError, struct.error):
        raise argument.refuse(
            f"must be a number of type {argument.type}, found {value!r}"
        ) from None
    return Tensor(ctypes.addressof(cell), TYPES.index(argument.type), 0)


def allocate(argument: Argument, sizes: dict[str, int], like: Any) -> Any:
    """An output of the same kind as `like`, and on its device."""
    shape = []
    for size, name in zip(argument.sizes, argument.dims, strict=True):
        if size is None and name not in sizes:
            raise argument.refuse("has a size that no other argument gives, so pass it")
        shape.append(sizes[name] if size is None else size)
    dtype = _DTYPES[argument.type]
    if is_torch(like):
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
    try:
        return sys.modules["numpy"].empty(shape, dtype)
    except TypeError:
        raise argument.refuse(f"holds {dtype}, which NumPy lacks; import ml_dtypes") from None
