"""Run-time loops and branches. Each traces its body once."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any

from tile_mlir._frontend.printing.writer import quote
from tile_mlir._frontend.tracing.jumps import remove_jumps
from tile_mlir._frontend.tracing.trace import current, current_launch, inside, pin, record
from tile_mlir._frontend.tree.dtypes import DType, boolean, int32, int64, promote, uint32, uint64
from tile_mlir._frontend.tree.expressions import (
    Const,
    Counter,
    Expr,
    as_integer,
    binary,
    cast,
    is_run_time,
    select,
)
from tile_mlir._frontend.tree.integers import Count, as_count, ceildiv, find_bounds, is_position
from tile_mlir._frontend.tree.statements import (
    Block,
    For,
    If,
    Let,
    Op,
    Parallel,
)
from tile_mlir._support.places import refuse

# A parallel loop whose extent may exceed this runs in chunks, of this many iterations a thread.
_MAX_MASKED_EXTENT = 4096
_CHUNK_PER_THREAD = 4
JUMPS = ("break", "continue")


@dataclass(frozen=True)
class Loop:
    """What a `for` statement iterates over. `enter` gives its variables."""

    enter: Callable[[], AbstractContextManager[Any]]
    jumps: tuple[str, ...] = JUMPS
    # For a loop of exactly one trip, its variable, which assigning the loop gives too.
    only_value: Expr | None = None

    def __iter__(self) -> Iterator[Any]:
        raise refuse(
            "only a 'for' statement of a kernel or a macro can run this loop; "
            "mark the function with @T.macro"
        )


def one_or_all(values: Sequence[Any]) -> Any:
    """As an assignment to that many names wants them."""
    return values[0] if len(values) == 1 else tuple(values)


def make_counter(first: Any, stop: Any) -> Counter:
    return Counter(pin(as_integer(first)), pin(as_integer(stop)))


@contextmanager
def only_if(condition: Any) -> Iterator[None]:
    test = cast(condition, boolean)
    if isinstance(test, Const) and test.value:
        yield
        return
    branch = record(If(test))
    with inside(branch, branch.body):
        yield


def add_assertion(condition: Any, message: str) -> None:
    text = "tile.assert {0}, " + quote(message)
    record(Op(text, [cast(condition, boolean)]))


def choose(condition: Any, a: Callable[[], Any], b: Callable[[], Any]) -> Expr:
    """`a() if condition else b()`, for a run-time condition."""
    effects: Block = []
    values = []
    for arm in (a, b):
        with inside(If(cast(condition, boolean)), effects):
            values.append(arm())
    result = select(condition, *values)
    if not all(isinstance(each, Let) for each in effects):
        raise refuse("a store or an atomic cannot stand in a conditional expression; use 'if'")
    # Loads alone do no harm where the condition would skip them.
    current().scope.block += effects
    return result


def _as_signed(number: Expr) -> Expr:
    return cast(number, int64 if number.dtype in (uint32, uint64) else promote(number.dtype, int32))


def _may_be_huge(bound: Expr) -> bool:
    """Whether adding a step to it, or taking the other bound from it, may leave int64."""
    if is_run_time(bound) and is_position(bound):
        return False
    return max(map(abs, find_bounds(bound))) >= 2**62


def _count_iterations(first: Expr, stop: Expr, step: Expr) -> Expr:
    if _may_be_huge(first) or _may_be_huge(stop):

        def count(low: Expr, high: Expr) -> Expr:
            is_below = select((low < 0) == (high < 0), low < high, low < 0)
            span = cast(high, uint64) - cast(low, uint64)
            return select(is_below, cast((span - 1) // cast(abs(step), uint64) + 1, int64), 0)

        return select(step > 0, count(first, stop), count(stop, first))
    first, stop = _as_signed(first), _as_signed(stop)
    if not is_position(first - stop):
        first = cast(first, int64)
    return -binary("floordiv", first - stop, _as_signed(step))


def _choose_counter_type(first: Expr, stop: Expr, step: Expr) -> DType:
    """One that holds each of Python's values."""
    is_natural = find_bounds(first)[0] >= 0 and (
        find_bounds(step)[0] > 0 or find_bounds(stop)[0] >= -1
    )
    if is_natural and uint64 in (first.dtype, stop.dtype):
        return uint64
    return reduce(promote, (_as_signed(each).dtype for each in (first, stop, step)))


@contextmanager
def serial(start: Any, stop: Any, step: Any = 1, stages: int | None = None) -> Iterator[Expr]:
    stride = as_count(pin(step))
    if isinstance(stride, int) and stride == 0:
        raise refuse("a loop's step cannot be 0")
    first, stop = map(as_integer, pin((start, stop)))
    dtype = promote(int32, promote(first.dtype, stop.dtype))
    if dtype is uint32 and find_bounds(first)[0] < 0:
        first = cast(first, int64)
    rises = isinstance(stride, int) and stride > 0
    if rises and dtype is not uint64 and (stride == 1 or not _may_be_huge(stop)):
        loop = record(For([make_counter(first, stop)], int(stride), stages))
        value: Expr = loop.counters[0]
    else:
        step = as_integer(stride)
        loop = record(For([make_counter(0, _count_iterations(first, stop, step))], 1, stages))
        offset = loop.counters[0] * _as_signed(step)
        # In uint64, which wraps, where the offset alone may not fit.
        if _may_be_huge(first) or _may_be_huge(stop):
            offset = cast(loop.counters[0], uint64) * cast(step, uint64)
        value = cast(_as_signed(first) + offset, _choose_counter_type(first, stop, step))
    with inside(loop, loop.body):
        yield value
    remove_jumps(loop)


def _split_extent(extent: Count, stack: ExitStack, chunk: int) -> tuple[Count, int]:
    """The base and the constant extent of a parallel loop that covers `extent`."""
    most = find_bounds(as_integer(extent))[1]
    if isinstance(extent, int) or most <= _MAX_MASKED_EXTENT:
        return 0, max(most, 1)
    return stack.enter_context(serial(0, ceildiv(extent, chunk))) * chunk, chunk


@contextmanager
def parallel(given: Sequence[Any]) -> Iterator[list[Expr]]:
    threads = math.prod(current_launch("T.Parallel").thread_shape)
    extents = [as_count(pin(each)) for each in given]
    with ExitStack() as chunks:
        parts = [
            _split_extent(extent, chunks, threads * _CHUNK_PER_THREAD if is_last else 1)
            for extent, is_last in zip(extents, [False] * (len(given) - 1) + [True], strict=True)
        ]
        loop = record(Parallel([make_counter(0, count) for _, count in parts]))
        indices = [base + counter for (base, _), counter in zip(parts, loop.counters, strict=True)]
        with inside(loop, loop.body), ExitStack() as masks:
            for index, extent in zip(indices, extents, strict=True):
                if isinstance(extent, Expr) or extent < 1:
                    masks.enter_context(only_if(index < extent))
            yield indices
        remove_jumps(loop)
