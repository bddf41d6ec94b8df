"""Run-time loops and branches. Each traces its body once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from tile_mlir._frontend.printing.writer import quote
from tile_mlir._frontend.tracing.allocations import declare_variable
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
from tile_mlir._frontend.tree.integers import as_count, get_limits, is_position
from tile_mlir._frontend.tree.layouts import Fragment
from tile_mlir._frontend.tree.statements import (
    For,
    If,
    Let,
    Op,
    Parallel,
)
from tile_mlir._support.places import refuse

JUMPS = ("break", "continue")


@dataclass(frozen=True)
class Loop:
    """What a `for` statement iterates over. `enter` gives its variables."""

    enter: Callable[[], AbstractContextManager[Any]]
    jumps: tuple[str, ...] = JUMPS
    # For a loop of exactly one iteration, its variable, which assigning the loop gives too.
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
    branch = If(cast(condition, boolean))
    values = []
    for arm, block in zip((a, b), branch.blocks, strict=True):
        with inside(branch, block):
            values.append(arm())
    result = select(condition, *values)
    effects = [*branch.body, *branch.otherwise]
    if all(isinstance(each, Let) for each in effects):
        # Loads alone do no harm where the condition would skip them.
        current().scope.block += effects
        return result
    variable = declare_variable(result.dtype, 0)
    record(branch)
    for value, block in zip(values, branch.blocks, strict=True):
        with inside(branch, block):
            variable.store(value)
    chosen: Expr = pin(variable)
    return chosen


def _as_signed(number: Expr) -> Expr:
    return cast(number, int64 if number.dtype in (uint32, uint64) else promote(number.dtype, int32))


def _may_be_huge(bound: Expr) -> bool:
    """Whether adding a step to it, or taking the other bound from it, may leave int64."""
    if is_run_time(bound) and is_position(bound):
        return False
    return max(map(abs, get_limits(bound))) >= 2**62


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
    is_natural = get_limits(first)[0] >= 0 and (
        get_limits(step)[0] > 0 or get_limits(stop)[0] >= -1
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
    if dtype is uint32 and get_limits(first)[0] < 0:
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


def _split_at_grid_barriers(loop: Parallel) -> None:
    """Every iteration reaches such a barrier before any goes on, so it ends the loop."""
    body, loop.body = loop.body, []
    for statement in body:
        if isinstance(statement, Op) and statement.text == "tile.sync_grid":
            loop = replace(loop, body=[])
            current().scope.block += [statement, loop]
        else:
            loop.body.append(statement)


@contextmanager
def parallel(given: Sequence[Any], layout: Any = None) -> Iterator[list[Expr]]:
    current_launch("T.Parallel")
    if layout is not None and not isinstance(layout, Fragment):
        raise refuse(f"a loop's layout must be a T.Fragment, found {layout!r}")
    extents = [as_count(pin(each)) for each in given]
    stops = [_as_signed(each) if isinstance(each, Expr) else max(each, 1) for each in extents]
    loop = record(Parallel([make_counter(0, stop) for stop in stops], layout))
    is_empty = any(isinstance(each, int) and each < 1 for each in extents)
    with inside(loop, loop.body), only_if(not is_empty):
        yield list(loop.counters)
    remove_jumps(loop)
    _split_at_grid_barriers(loop)
