"""Python values as the arguments of the C API."""

import ctypes
import functools
import math
import operator
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tile_mlir._runtime import arrays
from tile_mlir._runtime.arrays import ArrayError, View, find_viewer
from tile_mlir._runtime.capi import TYPES, lay_out_tensor
from tile_mlir._support.errors import TileError

_INTEGER_FORMATS = {"i8": "b", "i16": "h", "i32": "i", "i64": "q"}
_FLOAT_FORMATS = {"f16": "e", "f32": "f", "f64": "d"}
_Cell = ctypes.c_uint64


def _encode_truth(value: Any) -> bytes:
    return struct.pack("<Q", bool(value if value in (False, True) else operator.index(value)))


def _encode_bf16(value: Any) -> bytes:
    """The upper half of the f32, rounded to nearest with ties to even."""
    bits = int.from_bytes(struct.pack("<f", value), "little")
    # Rounding could carry out of a NaN's payload.
    rounded = bits if math.isnan(value) else bits + 0x7FFF + (bits >> 16 & 1)
    return struct.pack("<Q", rounded >> 16)


def _find_encoder(type_name: str, dtype: str) -> Callable[[Any], bytes]:
    """It gives the bytes of a cell."""
    if type_name in ("i1", "bf16"):
        return _encode_truth if type_name == "i1" else _encode_bf16
    code = (_INTEGER_FORMATS | _FLOAT_FORMATS)[type_name]
    padding = ctypes.sizeof(_Cell) - struct.calcsize(f"<{code}")
    return struct.Struct(f"<{code.upper() if dtype.startswith('uint') else code}{padding}x").pack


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
        self.dtype: str = TYPES[self.type]["dtype"]
        self._code = list(TYPES).index(self.type)
        self._pack = lay_out_tensor(len(self.sizes)).pack

    def refuse(self, reason: object) -> TileError:
        return TileError(f"error: argument '{self.name}' {reason}")

    def view(self, value: Any) -> View:
        """For a scalar, of a copy."""
        if not self.sizes:
            cell = self.hold(value)
            return View(ctypes.addressof(cell), self.dtype, (), (), arrays.HOST, cell)
        try:
            view = find_viewer(type(value))(value, self.written)
        except ArrayError as error:
            raise self.refuse(error) from None
        if view.dtype != self.dtype:
            raise self.refuse(f"must hold {self.dtype}, found {view.dtype}")
        if len(view.shape) != len(self.sizes):
            raise self.refuse(f"must have rank {len(self.sizes)}, found {len(view.shape)}")
        return view

    @functools.cached_property
    def _encode(self) -> Callable[[Any], bytes]:
        return _find_encoder(self.type, self.dtype)

    def hold(self, value: Any) -> _Cell:
        """Memory that holds a scalar."""
        try:
            return _Cell.from_buffer_copy(self._encode(value))
        except (TypeError, OverflowError, struct.error):
            wanted = self.dtype if self.dtype.startswith("uint") else self.type
            raise self.refuse(f"must be a number of type {wanted}, found {value!r}") from None

    def pack(self, view: View) -> bytes:
        """A TileTensor."""
        return self._pack(view.data, self._code, len(view.shape), *view.shape, *view.strides)

    def allocate(self, shape: Sequence[int], like: Any) -> Any:
        """An output that the kernel may read or add to starts at zero."""
        try:
            return arrays.allocate(shape, self.dtype, like, is_zeroed=self.read)
        except ArrayError as error:
            raise self.refuse(error) from None
