"""Python values as the arguments of the C API."""

import ctypes
import functools
import math
import operator
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tile_mlir._runtime import arrays
from tile_mlir._runtime.arrays import ArrayError, View, find_viewer
from tile_mlir._runtime.capi import TYPES, lay_out_tensor
from tile_mlir._support.errors import TileError
from tile_mlir._support.libraries import is_tensor

_INTEGER_FORMATS = {"i8": "b", "i16": "h", "i32": "i", "i64": "q"}
_FLOAT_FORMATS = {"f16": "e", "f32": "f", "f64": "d"}
_PAIRS = ("int8", "uint8", "float4_e2m1fn_x2")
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
        # A front end may also say that its bytes hold pairs of 4-bit elements, that an array of
        # no dimensions stands for its one element, or that it is a scalar which takes an array.
        self.is_packed = self.has_rank_0 = self.is_address = False
        self._code = list(TYPES).index(self.type)
        self._pack = lay_out_tensor(len(self.sizes)).pack

    def refuse(self, reason: object) -> TileError:
        return TileError(f"error: argument '{self.name}' {reason}")

    def view(self, value: Any) -> View:
        """For a scalar, of a copy."""
        if not self.sizes and not (self.is_address and hasattr(value, "__dlpack__")):
            cell = self.hold(value)
            return View(ctypes.addressof(cell), self.dtype, (), (), arrays.HOST, cell)
        try:
            view = find_viewer(type(value))(value, self.written)
        except ArrayError as error:
            raise self.refuse(error) from None
        if self.is_address:
            cell = self.hold(view.data)
            return replace(
                view, data=ctypes.addressof(cell), shape=(), strides=(), owner=(cell, view)
            )
        if self.has_rank_0 and not view.shape:
            view.shape = view.strides = (1,)
        if view.dtype != self.dtype and not (self.is_packed and view.dtype in _PAIRS):
            wanted = f"pairs of 4 bits in {', '.join(_PAIRS)}" if self.is_packed else self.dtype
            raise self.refuse(f"must hold {wanted}, found {view.dtype}")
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
        # Only PyTorch has a type for pairs of floats.
        dtype = "uint8" if self.dtype == _PAIRS[-1] and not is_tensor(like) else self.dtype
        try:
            return arrays.allocate(shape, dtype, like, is_zeroed=self.read)
        except ArrayError as error:
            raise self.refuse(error) from None
