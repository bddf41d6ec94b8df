"""Loads and stores of a given number of bits, which start at an element of any type."""

import math
from collections.abc import Callable
from typing import Any

from tile_mlir._frontend.tracing.allocations import view
from tile_mlir._frontend.tracing.control import only_if
from tile_mlir._frontend.tracing.trace import current, pin
from tile_mlir._frontend.tree.bits import regroup_bits, unsigned
from tile_mlir._frontend.tree.buffers import (
    Buffer,
    Element,
    Region,
    Space,
    as_region,
    as_value,
    find_offset,
)
from tile_mlir._frontend.tree.dtypes import int8, int32, uint32
from tile_mlir._frontend.tree.expressions import Expr, as_expr, cast, select
from tile_mlir._frontend.tree.integers import are_equal, as_constant
from tile_mlir._support.places import refuse


def _follow(start: Any, bits: int) -> Expr:
    """The elements that hold so many bits from `start` on, in the order of memory."""
    region = as_region(start)
    buffer, origin = region.buffer, region.origin
    count, rest = divmod(bits, buffer.dtype.bits * buffer.dtype.lanes)
    if rest:
        raise refuse(f"{bits} bits are no whole number of {buffer.dtype} elements")
    if count > 1 and not are_equal(buffer.strides[-1], 1):
        raise refuse(f"{bits} bits need a last stride of 1, found {buffer.strides[-1]}")
    # The access is aligned to its size, so it can leave a row only if that is no multiple of it.
    row, given = buffer.shape[-1], region.shape[-1]
    is_in_row = count == 1 or (isinstance(row, int) and row % count == 0)
    is_in_row |= isinstance(start, Region) and are_equal(given, count)
    if not is_in_row and len(origin) > 1 and not buffer.given_strides:
        offset = find_offset(Element(buffer, origin))
        buffer, origin = view(buffer, [math.prod(buffer.shape)]), (offset,)
    run: Expr = as_value(Region(buffer, origin, (*[1] * (len(origin) - 1), count)))
    return run


def _follow_in(space: Space, start: Any, bits: int) -> Expr:
    if (buffer := as_region(start).buffer).space != space:
        raise refuse(f"this needs {space} memory, found the {buffer.space} {buffer}")
    return _follow(start, bits)


def define_load(space: Space, bits: int) -> Callable[..., Expr]:
    def load(src: Any, pred: Any = None) -> Expr:
        """Gives a uint32 or a vector of them, which is zero where `pred` is false."""
        words = regroup_bits(_follow_in(space, src, bits), uint32.with_lanes(bits // 32))
        return words if pred is None else select(pred, words, cast(0, uint32))

    return load


def define_store(space: Space, bits: int) -> Callable[..., None]:
    def store(dst: Any, value: Any, pred: Any = None) -> None:
        """Stores the bits of `value`, unless `pred` is false."""
        given = pin(as_expr(as_value(value)))
        with only_if(True if pred is None else pred):
            target = _follow_in(space, dst, bits)
            current().store(target, regroup_bits(given, target.dtype))

    return store


def ptx_cp_async(
    dst_access_ptr: Any, src_access_ptr: Any, num_elems: Any, predicate: Any = None
) -> None:
    """Copies elements from a tensor to a shared tile, or zeros where `predicate` is false."""
    dtype = as_region(dst_access_ptr).dtype
    bits = as_constant(num_elems, "the number of elements") * dtype.bits * dtype.lanes
    target = _follow_in("shared", dst_access_ptr, bits)
    value = regroup_bits(_follow_in("global", src_access_ptr, bits), target.dtype)
    if predicate is not None:
        words = unsigned(dtype.bits).with_lanes(target.dtype.lanes)
        kept = select(predicate, regroup_bits(value, words), cast(0, words))
        value = regroup_bits(kept, target.dtype)
    current().store(target, value)


def __ldg(load_or_buf: Any, index: Any = None) -> Any:
    """A load. The compiler knows which tensors a kernel only reads."""
    if isinstance(load_or_buf, Buffer) == (index is None):
        raise refuse("T.__ldg needs an element, or a tensor and an index")
    return as_value(load_or_buf if index is None else load_or_buf[index])


def dp4a(A: Any, B: Any, C: Any) -> None:
    """Adds to `C` the dot product of the four elements that start at `A` and those at `B`."""
    types = [as_region(each).dtype for each in (A, B, C)]
    if types != [int8, int8, int32]:
        raise refuse(f"T.dp4a needs int8, int8 and int32, found {', '.join(types)}")
    total = _follow(C, 32)
    current().store(total, sum((_follow(A, 32) * _follow(B, 32)).split(), total))
