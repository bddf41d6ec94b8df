"""Run-time loops and branches. Each traces its body once."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.dtypes import boolean, int64
from tile_mlir._frontend.expressions import Const, Counter, Expr, as_integer, cast, select
from tile_mlir._frontend.integers import Count, as_count, ceildiv, find_bounds
from tile_mlir._frontend.jumps import remove_jumps
from tile_mlir._frontend.places import refuse
from tile_mlir._frontend.statements import (
    Block,
    For,
    If,
    Let,
    Op,
    Parallel,
    find_loads,
    find_stores,
)
from tile_mlir._frontend.trace import current, current_launch, inside, pin, record
from tile_mlir._frontend.writer import quote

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
    record(Op(text, [cast(condition, boolean)], is_collective=False))


def choose(condition: Any, a: Callable[[], Any], b: Callable[[], Any]) -> Expr:
    """`a() if condition else b()`, for a run-time condition."""
    effects: Block = []
    with inside(None, effects):
        result = select(condition, a(), b())
    if not all(isinstance(each, Let) for each in effects):
        raise refuse("a store or an atomic cannot stand in a conditional expression; use 'if'")
    # Loads alone do no harm where the condition would skip them.
    current().scope.block += effects
    return result


def _as_signed(value: Any) -> Expr:
    number = as_integer(value)
    return cast(number, int64) if number.dtype.kind == "uint" else number


@contextmanager
def serial(start: Any, stop: Any, step: Any = 1, stages: int | None = None) -> Iterator[Expr]:
    stride = as_count(pin(step))
    if isinstance(stride, int) and stride == 0:
        raise refuse("a loop's step cannot be 0")
    if isinstance(stride, int) and stride > 0:
        loop = record(For([make_counter(start, stop)], stride, stages))
        value: Expr = loop.counters[0]
    else:
        first, stop, stride = map(_as_signed, pin((start, stop, stride)))
        loop = record(For([make_counter(0, -((first - stop) // stride))], 1, stages))
        value = first + loop.counters[0] * stride
    with inside(loop, loop.body):
        yield value
    remove_jumps(loop)


def _split_extent(extent: Count, stack: ExitStack, chunk: int) -> tuple[Count, int]:
    """The base and the constant extent of a parallel loop that covers `extent`."""
    most = find_bounds(as_integer(extent))[1]
    if isinstance(extent, int) or most <= _MAX_MASKED_EXTENT:
        return 0, max(most, 1)
    return stack.enter_context(serial(0, ceildiv(extent, chunk))) * chunk, chunk


def _merge_inner_loop(loop: Parallel) -> None:
    """Takes in a parallel loop that is the whole body, but for values that it cannot change."""
    if not loop.body or not isinstance(inner := loop.body[-1], Parallel):
        return
    lets = loop.body[:-1]
    written = {target.buffer.base for target in find_stores(inner.body)}
    if all(isinstance(each, Let) for each in lets) and not any(
        load.buffer.base in written for each in lets for load in find_loads(each)
    ):
        loop.counters += inner.counters
        loop.body = lets + inner.body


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
        _merge_inner_loop(loop)
