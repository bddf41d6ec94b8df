"""Ops on regions that the dialect says with loads and stores."""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from tile_mlir._frontend.tracing import copies
from tile_mlir._frontend.tracing.allocations import allocate, declare_variable
from tile_mlir._frontend.tracing.control import serial
from tile_mlir._frontend.tracing.trace import current, pin
from tile_mlir._frontend.tree.buffers import Buffer, Element, Region, as_region
from tile_mlir._frontend.tree.dtypes import DType, boolean, float4_e2m1fn
from tile_mlir._frontend.tree.expressions import Const, Expr, as_expr, binary, cast, select
from tile_mlir._frontend.tree.integers import are_equal
from tile_mlir._frontend.tree.statements import Group, Launch, Pad
from tile_mlir._runtime.capi import TYPES
from tile_mlir._support.places import here, refuse
from tile_mlir.language._hints import check_tensors

# Up to here a test is one expression, which may guard a prefetched load or stand in an `and`.
_MAX_UNROLLED_TESTS = 32


def fold_conditions(op: str, value: Any) -> Any:
    """The `and_` or the `or_` of a region's elements. Anything else stays as it is."""
    if not isinstance(value, Buffer | Region):
        return value
    region, start = copies.hold_region(value), as_expr(op == "and_")
    extents = copies.squeeze(region)
    if isinstance(count := math.prod(extents), int) and count <= _MAX_UNROLLED_TESTS:
        elements = [region.at(at) for at in itertools.product(*map(range, extents))]
        for element in elements:
            element.read_at = current().clock
        return functools.reduce(lambda a, b: binary(op, a, cast(b, boolean)), elements, start)
    result = declare_variable(boolean, start)
    with ExitStack() as loops:
        element = region.at([loops.enter_context(serial(0, extent)) for extent in extents])
        result.store(binary(op, result, cast(element, boolean)))
    return pin(result)


def _combine(combiner: str, a: Expr, b: Expr) -> Expr:
    result: Expr = copies.combine(combiner, a, b)
    if combiner in ("max", "min") and a.dtype.is_float:
        return select((a != a) | (b != b), a + b, result)
    return result


def reduce_in_thread(
    source: Region, dest: Region, axis: int, combiner: str, is_abs: bool, clear: bool
) -> None:
    """Of local arrays. `combiner` is named as in `tile.reduce`."""
    length = source.shape[axis]
    if clear and combiner != "add" and are_equal(length, 0):
        raise refuse(f"this needs an element, but {source} has none")
    firsts = Region(
        source.buffer, source.origin, (*source.shape[:axis], 1, *source.shape[axis + 1 :])
    )

    def reduce_line(target: Element, first: Element) -> None:
        def load(offset: Any) -> Expr:
            indices = list(first.operands)
            indices[axis] += offset
            term = Element(source.buffer, indices)
            return cast(abs(term) if is_abs else term, dest.dtype)

        start = target if not clear else 0 if combiner in ("add", "xor") else load(0)
        total = declare_variable(dest.dtype, start)
        with serial(0, length) as offset:
            total.store(_combine(combiner, total, load(offset)))
        target.store(total)

    copies.for_each([dest, firsts], reduce_line)


def _swap_last(values: Sequence[Any]) -> tuple[Any, ...]:
    return (*values[:-2], values[-1], values[-2])


def transpose(src: Any, dst: Any, annotations: Any = None) -> None:
    """Copies with the last two dimensions exchanged."""
    source, dest = copies.hold_region(src), copies.hold_region(dst)
    is_matrix = len(source.shape) == len(dest.shape) >= 2
    if not is_matrix or not all(map(are_equal, _swap_last(source.shape), dest.shape)):
        raise refuse(f"{dest} cannot hold the transpose of {source}")
    if source.buffer.base is dest.buffer.base:
        space: Any = "local" if source.buffer.space == "local" else "shared"
        staged = as_region(allocate(space, source.shape, source.dtype))
        copies.copy(source, staged)
        source = staged
    # The indices of its elements are the offsets from the first.
    offsets = Region(dest.buffer, tuple(as_expr(0) for _ in dest.shape), dest.shape)

    def move(target: Element, at: Element) -> None:
        indices = zip(source.origin, _swap_last(at.operands), strict=True)
        target.store(Element(source.buffer, [first + offset for first, offset in indices]))

    copies.for_each([dest, offsets], move)


def get_largest(dtype: DType) -> float:
    """The largest finite value of a float type. The C API lists only those that a call can pass."""
    return 6.0 if dtype is float4_e2m1fn else float(TYPES[dtype.mlir]["largest"])


def annotate_safe_value(safe_value_map: Mapping[Buffer, Any]) -> None:
    """Sets what loads outside a tensor give, throughout the enclosing kernel or `T.sblock`."""
    check_tensors("T.annotate_safe_value", safe_value_map)
    scopes = (each for each in current().scope.climb() if isinstance(each.owner, Group | Launch))
    block = next(scopes, current().top).block
    for tensor, value in safe_value_map.items():
        pad = cast(value, tensor.dtype)
        if not isinstance(pad, Const):
            raise refuse(f"a safe value must be a constant {tensor.dtype}; or use T.if_then_else")
        if pad.dtype is float4_e2m1fn and math.isnan(pad.value):
            raise refuse(f"{pad.dtype} has no NaN")
        if pad.dtype.is_narrow_float and abs(pad.value) > (largest := get_largest(pad.dtype)):
            pad = Const(math.copysign(largest, pad.value), pad.dtype)
        earlier = sum(isinstance(each, Pad) for each in block)
        block.insert(earlier, Pad(tensor, pad, place=here()))


def index_to_coordinates(index: Any, shape: Sequence[Any]) -> list[Any]:
    """Of an offset in row-major order."""
    return [index // math.prod(shape[dim + 1 :]) % shape[dim] for dim in range(len(shape))]
