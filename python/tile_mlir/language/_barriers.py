"""Barriers of a block's threads, fences, and leaving a kernel early."""

from typing import Any

from tile_mlir._frontend.tracing.trace import current_launch, record, record_value
from tile_mlir._frontend.tree.dtypes import boolean, int32
from tile_mlir._frontend.tree.expressions import Expr, as_integer, cast
from tile_mlir._frontend.tree.integers import as_constant
from tile_mlir._frontend.tree.statements import Index, Op


def _meet(barrier_id: Any, count: Any, options: str = "") -> None:
    threads = as_constant(count, "a barrier's number of threads")
    number = Index(as_integer(0 if barrier_id is None else barrier_id))
    record(Op(f"tile.sync_group {{0}} threads {threads}{options}", [number]))


def sync_threads(barrier_id: Any = None, arrive_count: Any = None) -> None:
    """Waits for `arrive_count` threads to reach a barrier with this id, or else for all."""
    current_launch("T.sync_threads")
    if arrive_count is None:
        record(Op("tile.sync_threads"))
    else:
        _meet(barrier_id, arrive_count)


def named_barrier_arrive(barrier_id: Any, thread_count: Any) -> None:
    """Counts toward a `T.sync_threads` with this id, but does not wait."""
    current_launch("T.named_barrier_arrive")
    _meet(barrier_id, thread_count, " arrive")


def syncthreads_count(predicate: Any) -> Expr:
    """A barrier, which gives the number of threads whose predicate holds."""
    current_launch("T.syncthreads_count")
    return record_value("tile.count_threads {0}", int32, cast(predicate, boolean))


def syncthreads_or(predicate: Any) -> Expr:
    return cast(syncthreads_count(predicate) != 0, int32)


def syncthreads_and(predicate: Any) -> Expr:
    return cast(syncthreads_count(~cast(predicate, boolean)) == 0, int32)


def sync_grid() -> None:
    """Waits for every block, however many there are."""
    current_launch("T.sync_grid")
    record(Op("tile.sync_grid"))


def fence(scope: str = "device") -> None:
    current_launch("a fence")
    record(Op(f"tile.fence {scope}"))


def thread_return() -> None:
    """The thread skips the rest of the kernel."""
    current_launch("T.thread_return")
    record(Op("tile.thread_return"))
