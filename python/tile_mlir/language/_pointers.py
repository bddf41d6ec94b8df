"""Tensors at addresses, and pointers to elements."""

import math
from typing import Any

from tile_mlir._frontend.tracing.allocations import view
from tile_mlir._frontend.tracing.annotations import place_tensor
from tile_mlir._frontend.tracing.copies import hold_region
from tile_mlir._frontend.tree.buffers import Buffer, Element, Pointer, find_offset
from tile_mlir._frontend.tree.dtypes import DType, as_dtype, int64
from tile_mlir._frontend.tree.expressions import Expr, as_integer, cast, is_vector
from tile_mlir._frontend.tree.integers import are_equal
from tile_mlir._support.places import refuse


def make_tensor(ptr: Any, shape: Any, dtype: Any = "float32", strides: Any = None) -> Buffer:
    """The tensor at an address. Accesses are checked against `shape`, but nothing checks that."""
    if isinstance(ptr, Pointer):
        raise refuse(f"{ptr} is no number, so no tensor can start there; use T.view or a slice")
    return (view if isinstance(ptr, Buffer) else place_tensor)(ptr, shape, dtype, strides)


def make_tensor_from_addr(
    addr: Any,
    shape: Any,
    dtype: Any = "float32",
    strides: Any = None,
    storage_scope: str = "global",
) -> Buffer:
    if storage_scope != "global":
        raise refuse(f"only global memory has addresses, found {storage_scope!r}; use T.view")
    return make_tensor(addr, shape, dtype, strides)


def address_of(obj: Any) -> Pointer:
    """Of an element, or of the first of an array or a slice."""
    region = hold_region(obj.split()[0] if is_vector(obj) else obj)
    return Pointer(Element(region.buffer, region.origin))


def access_ptr(
    base: Any,
    access_type: str | int = "r",
    *extents: Any,
    offset: Any = 0,
    extent: Any = None,
    ignore_last_ndim: int = 0,
) -> Pointer:
    """`address_of`, moved on by `offset` elements. Its user decides what is accessed."""
    if access_type not in ("r", "w", "rw", 1, 2, 3):
        raise refuse(f"the access must be 'r', 'w' or 'rw', found {access_type!r}")
    first = address_of(base).element
    array, kept = first.buffer, len(first.operands) - ignore_last_ndim
    first = Element(array, [as_integer(n if d < kept else 0) for d, n in enumerate(first.operands)])
    if are_equal(offset, 0):
        return Pointer(first)
    return array.access_ptr(access_type, offset=find_offset(first) + offset)


def type_annotation(dtype: Any) -> DType:
    return as_dtype(dtype)


def tvm_access_ptr(ptype: Any, data: Any, offset: Any, extent: Any, rw_mask: Any) -> Pointer:
    """To element number `offset` of an array's memory, seen as `ptype`."""
    if not isinstance(data, Buffer):
        raise refuse(f"T.tvm_access_ptr needs an array's 'data', found {data!r}; or T.make_tensor")
    dtype = as_dtype(ptype)
    if dtype is not data.dtype:
        bits = math.prod(data.shape) * data.dtype.bits * data.dtype.lanes
        data = view(data, [bits // (dtype.bits * dtype.lanes)], dtype)
    pointer: Pointer = data.access_ptr(rw_mask, offset=offset)
    return pointer


def _as_address(value: Any) -> Expr:
    if not isinstance(value, Expr) or value.dtype.bits != 64 or value.dtype.is_float:
        raise refuse(f"this needs an address, such as a T.ptr parameter, found {value!r}")
    return value


def handle_add_byte_offset(handle: Any, offset: Any) -> Expr:
    address: Expr = _as_address(handle) + cast(as_integer(offset), int64)
    return address


def isnullptr(x: Any) -> Expr:
    is_null: Expr = _as_address(x) == 0
    return is_null
