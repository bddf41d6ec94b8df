"""TVM's reduction across threads, which `T.attr` gives its combiner."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from tile_mlir._frontend.tracing.allocations import allocate, declare_variable
from tile_mlir._frontend.tracing.control import serial
from tile_mlir._frontend.tracing.trace import current_launch, pin
from tile_mlir._frontend.tree.buffers import Element
from tile_mlir._frontend.tree.expressions import Expr, as_expr, cast, select
from tile_mlir._frontend.tree.integers import are_equal, as_constant
from tile_mlir._support.places import refuse
from tile_mlir.language._barriers import sync_threads
from tile_mlir.language._threads import get_thread_binding, get_thread_extent
from tile_mlir.language._warps import sync_warp


class _Reducer(NamedTuple):
    # Takes each value of one side, and then each of the other.
    combiner: Callable[..., Any]
    identities: list[Expr]


_reducer: ContextVar[_Reducer | None] = ContextVar("reducer", default=None)


def comm_reducer(combiner: Callable[..., Any], identity: Sequence[Any]) -> _Reducer:
    return _Reducer(combiner, [as_expr(each) for each in identity])


@contextmanager
def _reducing(reducer: _Reducer) -> Iterator[None]:
    token = _reducer.set(reducer)
    try:
        yield
    finally:
        _reducer.reset(token)


def attr(node: Any, attr_key: str, value: Any) -> Any:
    if attr_key != "reduce_scope" or not isinstance(node, _Reducer):
        raise refuse(
            f"out of scope: the attribute {attr_key!r} is for TVM's passes; leave it out, or write "
            "what it does in the kernel. T.attr takes only a T.comm_reducer and 'reduce_scope'"
        )
    return _reducing(node)


def _find_dim(axis: Any) -> int:
    for dim in range(3):
        if are_equal(axis, get_thread_binding(dim)):
            return dim
    raise refuse(f"an axis of the reduction must be a T.get_thread_binding, found {axis!r}")


def tvm_thread_allreduce(size: Any, *arguments: Any, dtype: Any = None) -> None:
    """Takes `size` values, a condition, `size` elements for the results, and the thread axes."""
    reducer, count = _reducer.get(), as_constant(size, "the number of values")
    if reducer is None or len(reducer.identities) != count:
        raise refuse(f"this must stand in a T.attr whose T.comm_reducer has {count} identities")
    values, results = arguments[:count], arguments[count + 1 : 2 * count + 1]
    if len(results) < count or not all(isinstance(each, Element) for each in results):
        raise refuse("the condition must be followed by an element for each result")
    launch = current_launch("T.tvm_thread_allreduce")
    tiles = [allocate("shared", launch.thread.stop, as_expr(each).dtype) for each in values]
    for tile, value, identity in zip(tiles, values, reducer.identities, strict=True):
        tile[launch.thread] = select(arguments[count], value, cast(identity, tile.dtype))
    sync_threads()
    totals = [declare_variable(t.dtype, i) for t, i in zip(tiles, reducer.identities, strict=True)]
    with ExitStack() as loops:
        other: Expr = launch.thread
        for dim in dict.fromkeys(map(_find_dim, arguments[2 * count + 1 :])):
            position = loops.enter_context(serial(0, get_thread_extent(dim)))
            other += (position - get_thread_binding(dim)) * math.prod(launch.thread_shape[:dim])
        combined = pin(reducer.combiner(*totals, *(tile[other] for tile in tiles)))
        for total, value in zip(totals, combined if count > 1 else [combined], strict=True):
            total.store(value)
    for result, total in zip(results, totals, strict=True):
        result.store(total)


def tvm_storage_sync(storage_scope: str) -> None:
    if storage_scope == "warp":
        sync_warp()
    elif storage_scope in ("shared", "shared.dyn"):
        sync_threads()
    else:
        raise refuse(
            f"the scope must be 'shared' or 'warp', found {storage_scope!r}; "
            "or use T.cluster_sync or T.sync_grid"
        )
