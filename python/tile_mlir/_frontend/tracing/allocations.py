"""Allocations, and views of them."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from tile_mlir._frontend.tracing.trace import current, current_launch, record
from tile_mlir._frontend.tree.buffers import Buffer, Element, Space
from tile_mlir._frontend.tree.dtypes import DType, as_dtype, boolean
from tile_mlir._frontend.tree.expressions import Expr, as_integer
from tile_mlir._frontend.tree.integers import as_constant, as_shape
from tile_mlir._frontend.tree.statements import Declare, Launch, Parallel
from tile_mlir._support.places import refuse

# The language's limit on what a thread holds of one array.
_MAX_LOCAL_ELEMENTS = 1024


class Reference(Element):
    """An element whose name is assigned to: a variable, or a macro's `T.Ref` argument."""

    def __init__(self, buffer: Buffer, indices: Sequence[Expr]) -> None:
        super().__init__(buffer, indices)
        self.scope = current().scope
        # Only its first name stands for it. Others take its value.
        self.is_named = False

    def __getitem__(self, key: Any) -> Any:
        return self.buffer[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.buffer[key] = value


def describe(space: Space, shape: Any, dtype: Any, strides: Any = None) -> Buffer:
    """A checked buffer, which nothing has allocated."""
    sizes = as_shape(shape)
    if space != "global":
        sizes = tuple(as_constant(each, f"the shape of a {space} array") for each in sizes) or (1,)
    if not sizes:
        raise refuse("a tensor needs a dimension; give a scalar the shape (1,)")
    if any(isinstance(size, int) and size < 0 for size in sizes):
        raise refuse(f"a {space} array cannot have the shape {list(sizes)}")
    if strides is not None and len(strides) != len(sizes):
        raise refuse(f"{len(sizes)} sizes need as many strides, found {len(strides)}")
    return Buffer(space, sizes, as_dtype(dtype), None if strides is None else as_shape(strides))


def _back_with_scalars(vectors: Buffer, make: Callable[[Any, DType], Buffer]) -> Buffer:
    """`make` takes the shape and the type of the array that is to hold the lanes."""
    *outer, last = vectors.shape
    vectors.scalars = make([*outer, last * vectors.dtype.lanes], vectors.dtype.element)
    vectors.base = vectors.scalars.base
    return vectors


def allocate(space: Space, shape: Any, dtype: Any) -> Buffer:
    buffer = describe(space, shape, dtype)
    if buffer.dtype.lanes > 1:
        return _back_with_scalars(buffer, functools.partial(allocate, space))
    if buffer.is_empty:
        return buffer
    if buffer.is_tile:
        if current().find_owner(Parallel):
            raise refuse(f"a {space} tile belongs to the block; allocate it outside T.Parallel")
        current_launch(f"a {space} tile").tiles.append(buffer)
        return buffer
    if space == "global" and current().find_owner(Launch):
        raise refuse("a global array must be allocated before 'with T.Kernel(...)'")
    if space == "local" and math.prod(buffer.extents) > _MAX_LOCAL_ELEMENTS:
        raise refuse(f"a local array may have {_MAX_LOCAL_ELEMENTS} elements, found {buffer}")
    return record(Declare(buffer)).buffer


def declare_variable(dtype: Any, value: Any) -> Reference:
    variable = Reference(allocate("local", (), dtype), [as_integer(0)])
    variable.buffer.is_variable = True
    variable.store(value)
    return variable


def view(src: Buffer, shape: Any = None, dtype: Any = None) -> Buffer:
    """The same bits, in row-major order, in another shape or type."""
    if not isinstance(src, Buffer) or src.given_strides:
        raise refuse(f"only a whole, dense array has views, found {src!r}")
    own = src.dtype if dtype is None else as_dtype(dtype)
    result = describe(src.space, src.shape if shape is None else as_shape(shape), own)
    if own.lanes > 1:
        return _back_with_scalars(result, functools.partial(view, src))
    src = src if src.scalars is None else src.scalars
    bits, source_bits = (math.prod(each.shape) * each.dtype.bits for each in (result, src))
    if not isinstance(bits, Expr) and not isinstance(source_bits, Expr) and bits != source_bits:
        raise refuse(f"{src} has {source_bits} bits, but the view would have {bits}")
    if src.space == "global" and own.stored != src.dtype.stored:
        raise refuse(f"Tile does not support a {own} view of a tensor of {src.dtype}")
    is_bitcast = own.bits == src.dtype.bits and boolean not in (own, src.dtype)
    if src.space == "local" and not (own is src.dtype or is_bitcast):
        raise refuse(f"Tile does not support a {own} view of a local array of {src.dtype}")
    result.base = src.base
    return result
