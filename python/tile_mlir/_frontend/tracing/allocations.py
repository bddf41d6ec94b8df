"""Allocations, and views of them."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from tile_mlir._frontend.tracing.trace import current, current_launch, pin, record
from tile_mlir._frontend.tree.bits import unsigned
from tile_mlir._frontend.tree.buffers import Buffer, Element, Space
from tile_mlir._frontend.tree.dtypes import as_dtype, boolean
from tile_mlir._frontend.tree.expressions import Expr, Size, as_integer, walk
from tile_mlir._frontend.tree.integers import Count, are_equal, as_shape, evaluate
from tile_mlir._frontend.tree.recorder import is_recording
from tile_mlir._frontend.tree.statements import Declare, Launch, Parallel
from tile_mlir._support.errors import TileError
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


class OpenSizesError(TileError):
    """A tile's shape needs sizes that only a call gives."""

    def __init__(self, error: TileError, names: set[str]) -> None:
        super().__init__(*error.args)
        self.names = names


def _fix_extent(extent: Count, space: Space) -> int:
    if isinstance(extent, int):
        return extent
    known: dict[Any, int] = {**current().sizes} if is_recording() else {}
    if (value := evaluate(extent, known)) is not None:
        return value
    error = refuse(f"the shape of a {space} array can depend only on the sizes of tensors")
    names = {each.name for each in walk([extent]) if isinstance(each, Size)}
    if evaluate(extent, dict.fromkeys(names, 1) | known) is None:
        raise error
    raise OpenSizesError(error, names - known.keys())


def describe(space: Space, shape: Any, dtype: Any, strides: Any = None) -> Buffer:
    """A checked buffer, which nothing has allocated."""
    sizes = as_shape(shape)
    if space != "global":
        sizes = tuple(_fix_extent(each, space) for each in sizes)
    if any(isinstance(size, int) and size < 0 for size in sizes):
        raise refuse(f"a {space} array cannot have the shape {list(sizes)}")
    if strides is not None and len(strides) != len(sizes):
        raise refuse(f"{len(sizes)} sizes need as many strides, found {len(strides)}")
    buffer = Buffer(space, sizes or (1,), as_dtype(dtype), as_shape(strides) if strides else None)
    buffer.has_rank_0 = not sizes
    if space == "global" and buffer.dtype.is_packed:
        _check_whole_bytes(buffer)
    return buffer


def _check_whole_bytes(tensor: Buffer) -> None:
    *outer, last = tensor.strides
    counts = (tensor.shape[-1], *outer)
    if not are_equal(last, 1) or any(isinstance(n, int) and n % 2 for n in counts):
        raise refuse(
            f"the rows of a {tensor.dtype} tensor must be dense, and start and end at whole bytes; "
            f"found the shape {list(tensor.shape)} and the strides {list(tensor.strides)}"
        )


def back_with_scalars(vectors: Buffer, make: Callable[..., Buffer]) -> Buffer:
    """`make` takes the shape, the type and any strides of the array that is to hold the lanes."""
    (*outer, last), lanes = vectors.shape, vectors.dtype.lanes
    options = {}
    if vectors.given_strides:
        if not are_equal(vectors.strides[-1], 1):
            raise refuse(f"vectors need a last stride of 1, found {vectors.strides[-1]}")
        options["strides"] = [*(each * lanes for each in vectors.strides[:-1]), 1]
    vectors.scalars = make([*outer, last * lanes], vectors.dtype.element, **options)
    vectors.base = vectors.scalars.base
    return vectors


def allocate(space: Space, shape: Any, dtype: Any) -> Buffer:
    buffer = describe(space, shape, dtype)
    if buffer.dtype.lanes > 1:
        return back_with_scalars(buffer, functools.partial(allocate, space))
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


def view(src: Buffer, shape: Any = None, dtype: Any = None, strides: Any = None) -> Buffer:
    """The same bits in another shape or type: in row-major order, or for a tensor by `strides`."""
    if not isinstance(src, Buffer):
        raise refuse(f"only a whole array has views, found {src!r}")
    if strides is None and not src.is_dense:
        raise refuse(f"{src} is not dense, so its view needs 'strides'")
    own = src.dtype if dtype is None else as_dtype(dtype)
    result = describe(src.space, pin(src.shape if shape is None else shape), own, pin(strides))
    if own.lanes > 1:
        return back_with_scalars(result, functools.partial(view, src))
    src = src if src.scalars is None else src.scalars
    bits, source_bits = (math.prod(each.shape) * each.dtype.bits for each in (result, src))
    if not isinstance(bits, Expr) and not isinstance(source_bits, Expr) and bits != source_bits:
        raise refuse(f"{src} has {source_bits} bits, but the view would have {bits}")
    if result.is_dense:
        result.given_strides = None
    elif src.space != "global" or any(isinstance(n, int) and n < 0 for n in result.strides):
        raise refuse(f"only a tensor's view takes strides, none of them negative; found {strides}")
    result.base = base = src.base
    if src.space == "local" and own is not base.dtype and boolean in (own, base.dtype):
        raise refuse(f"Tile does not support a {own} view of a local array of {base.dtype}")
    if src.space == "local" and own.bits != base.dtype.bits:
        result.words = view(base, [math.prod(base.shape)], unsigned(base.dtype.bits))
    return result


Buffer.reshape = view
