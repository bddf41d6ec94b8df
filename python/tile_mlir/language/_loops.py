"""What a `for` statement can run at run time. Keywords that go unused are hints."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from tile_mlir._frontend.tracing import control
from tile_mlir._frontend.tracing.control import JUMPS, Loop, one_or_all
from tile_mlir._frontend.tracing.trace import pin
from tile_mlir._frontend.tree.expressions import binary
from tile_mlir._frontend.tree.integers import are_equal, as_constant, as_count, as_shape, ceildiv
from tile_mlir._support.places import refuse
from tile_mlir.language._hints import read_annotations


def _order_bounds(start: Any, stop: Any) -> tuple[Any, Any]:
    return (0, start) if stop is None else (start, stop)


def serial(start: Any, stop: Any = None, step: Any = None, *, annotations: Any = None) -> Loop:
    return Loop(lambda: control.serial(*_order_bounds(start, stop), 1 if step is None else step))


def unroll(
    start: Any,
    stop: Any = None,
    step: Any = None,
    *,
    explicit: bool = False,
    unroll_factor: int | None = None,
    annotations: Any = None,
) -> Loop:
    """A serial loop. The compiler decides what to unroll."""
    return serial(start, stop, step)


def vectorized(start: Any, stop: Any = None, *, annotations: Any = None) -> Loop:
    """A serial loop. The compiler decides what to vectorise."""
    return serial(start, stop)


def grid(*extents: Any) -> Loop:
    """Serial loops, one inside the other."""

    @contextmanager
    def enter() -> Iterator[Any]:
        with ExitStack() as loops:
            yield one_or_all([loops.enter_context(control.serial(0, n)) for n in extents])

    return Loop(enter, JUMPS if len(extents) == 1 else ("continue",))


def Parallel(
    *extents: Any,
    coalesced_width: int | None = None,
    loop_layout: Any = None,
    prefer_async: bool | None = None,
    annotations: Any = None,
) -> Loop:
    """Independent iterations, which the block's threads share."""
    if not extents:
        raise refuse("T.Parallel needs an extent")
    given = read_annotations("T.Parallel", annotations)
    layout = loop_layout or given.get("parallel_loop_layout")

    @contextmanager
    def enter() -> Iterator[Any]:
        with control.parallel(extents, layout) as counters:
            yield one_or_all(counters)

    return Loop(enter, jumps=("continue",))


def Pipelined(
    start: Any,
    stop: Any = None,
    num_stages: int = 0,
    order: Any = None,
    stage: Any = None,
    sync: Any = None,
    group: Any = None,
    annotations: Any = None,
) -> Loop:
    """A serial loop that may be software-pipelined: loads are prefetched in `num_stages` stages."""
    stages = as_constant(num_stages, "num_stages")
    return Loop(lambda: control.serial(*_order_bounds(start, stop), 1, stages))


def Persistent(
    domain: Sequence[Any],
    wave_size: Any,
    index: Any,
    group_size: Any = 8,
    num_stages: int = 0,
    *,
    annotations: Any = None,
) -> Loop:
    """The points of `domain` that fall to block number `index` of `wave_size`.

    The last dimension is cut into groups, and the points of each group come together.
    """
    stages = as_constant(num_stages, "num_stages") or None

    @contextmanager
    def enter() -> Iterator[Any]:
        *outer, last = as_shape(pin(list(domain)))
        group = as_count(binary("max", binary("min", pin(group_size or 1), last), 1))
        extents = [ceildiv(last, group), *outer, group]
        with control.serial(index, math.prod(extents), wave_size, stages) as number:
            digits = [number // math.prod(extents[d + 1 :]) % n for d, n in enumerate(extents)]
            column = digits[0] * group + digits[-1]
            with control.only_if(are_equal(last % group, 0) or column < last):
                yield one_or_all([*digits[1:-1], column])

    return Loop(enter)
