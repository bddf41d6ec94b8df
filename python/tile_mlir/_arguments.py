"""Python values as the arguments of the C API."""

import ctypes
import operator
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tile_mlir import _arrays
from tile_mlir._arrays import ArrayError, View, find_viewer
from tile_mlir._capi import TYPES, TileError, lay_out_tensor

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


def _encode_scalar(type_name: str, is_unsigned: bool, value: Any) -> bytes:
    if type_name in _INTEGER_FORMATS:
        if type_name == "i1" and value in (False, True):
            return bytes([bool(value)])
        code = _INTEGER_FORMATS[type_name]
        return struct.pack("<" + (code.upper() if is_unsigned else code), operator.index(value))
    packed = struct.pack("<" + _FLOAT_FORMATS[type_name], value)
    if type_name != "bf16":
        return packed
    # The upper half of the f32, rounded to nearest with ties to even.
    bits = int.from_bytes(packed, "little")
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).to_bytes(2, "little")


@dataclass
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

    def __post_init__(self) -> None:
        # What arrays must hold. A front end may make it unsigned or bool.
        self.dtype = _DTYPES.get(self.type, self.type)
        self._code = TYPES.index(self.type)
        self._pack = lay_out_tensor(len(self.sizes)).pack

    def refuse(self, reason: object) -> TileError:
        return TileError(f"error: argument '{self.name}' {reason}")

    def view(self, value: Any) -> View:
        """For a scalar, of a copy."""
        if not self.sizes:
            return self._view_scalar(value)
        try:
            view = find_viewer(type(value))(value, self.written)
        except ArrayError as error:
            raise self.refuse(error) from None
        if view.dtype != self.dtype:
            raise self.refuse(f"must hold {self.dtype}, found {view.dtype}")
        if len(view.shape) != len(self.sizes):
            raise self.refuse(f"must have rank {len(self.sizes)}, found {len(view.shape)}")
        return view

    def _view_scalar(self, value: Any) -> View:
        is_unsigned = self.dtype.startswith("uint")
        try:
            encoded = _encode_scalar(self.type, is_unsigned, value)
        except (TypeError, OverflowError, struct.error):
            wanted = self.dtype if is_unsigned else self.type
            raise self.refuse(f"must be a number of type {wanted}, found {value!r}") from None
        cell = ctypes.c_uint64(int.from_bytes(encoded, "little"))
        return View(ctypes.addressof(cell), self.dtype, (), (), _arrays.HOST, cell)

    def pack(self, view: View) -> bytes:
        """A TileTensor."""
        return self._pack(view.data, self._code, len(view.shape), *view.shape, *view.strides)

    def allocate(self, shape: Sequence[int], like: Any) -> Any:
        try:
            return _arrays.allocate(shape, self.dtype, like)
        except ArrayError as error:
            raise self.refuse(error) from None
