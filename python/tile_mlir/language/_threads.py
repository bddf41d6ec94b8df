"""Threads, barriers and debugging."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tile_mlir._frontend.printing.writer import quote
from tile_mlir._frontend.tracing.control import Loop, add_assertion, only_if
from tile_mlir._frontend.tracing.copies import as_window, converts_natively, for_each
from tile_mlir._frontend.tracing.trace import current, current_launch, record
from tile_mlir._frontend.tree.buffers import Buffer, Element, Region, as_region
from tile_mlir._frontend.tree.dtypes import float32, int64
from tile_mlir._frontend.tree.expressions import Expr, as_expr, cast
from tile_mlir._frontend.tree.integers import Count, as_constant, as_count
from tile_mlir._frontend.tree.recorder import is_recording
from tile_mlir._frontend.tree.statements import Launch, Op
from tile_mlir._support.places import refuse

_AXES = ("threadIdx.x", "threadIdx.y", "threadIdx.z")


def get_thread_extent(dim: int = 0) -> int:
    if dim not in range(3):
        raise refuse(f"a block has the dimensions 0, 1 and 2, found {dim!r}")
    return (*current_launch("a thread's number").thread_shape, 1, 1)[dim]


def get_thread_binding(dim: int = 0) -> Expr:
    extent = get_thread_extent(dim)
    launch = current_launch("a thread's number")
    number: Expr = launch.thread // math.prod(launch.thread_shape[:dim])
    return number if math.prod(launch.thread_shape[dim + 1 :]) == 1 else number % extent


def get_thread_bindings() -> list[Expr]:
    return [get_thread_binding(dim) for dim in range(3)]


def get_block_binding(dim: int = 0) -> Expr:
    counters = current_launch("a block's number").counters
    return counters[dim] if dim < len(counters) else as_expr(0)


def get_thread_extents() -> list[int]:
    return [get_thread_extent(dim) for dim in range(3)]


def get_block_bindings() -> list[Expr]:
    return list(current_launch("a block's number").counters)


def get_block_extent(dim: int = 0) -> Count:
    counters = current_launch("the grid's extent").counters
    return as_count(counters[dim].stop) if dim < len(counters) else 1


def get_block_extents() -> list[Count]:
    return [get_block_extent(dim) for dim in range(3)]


def thread_binding(
    start: Any, stop: Any = None, thread: Any = None, *, annotations: Any = None
) -> Loop:
    """A loop of which each thread runs the iteration of its own number."""
    if isinstance(stop, str):
        stop, thread = None, stop
    first, end = (0, start) if stop is None else (start, stop)
    if current().find_owner(Launch) is None:
        raise refuse(
            "out of scope: a loop that is bound to an axis makes a kernel only in TVM's IR; "
            "write 'with T.Kernel(...)'"
        )
    if thread not in _AXES:
        raise refuse(f"Tile binds loops to {', '.join(_AXES)}, found {thread!r}")
    dim = _AXES.index(thread)
    count, extent = as_constant(end - first, "a bound loop's extent"), get_thread_extent(dim)
    if count > extent:
        raise refuse(f"the loop has {count} iterations, but the block has {extent} in {thread}")
    value = first + get_thread_binding(dim)

    @contextmanager
    def enter() -> Iterator[Expr]:
        with only_if(count == extent or get_thread_binding(dim) < count):
            yield value

    return Loop(enter, jumps=(), only_value=value if count == extent else None)


def _print_scalars(text: str, *values: Expr) -> None:
    # Tile prints integers as signed.
    shown = [v if converts_natively(v.dtype, float32) else cast(v, int64) for v in values]
    names = ", ".join(f"{{{n}}}" for n in range(len(values)))
    types = ", ".join(f"{{{n}.type}}" for n in range(len(values)))
    operands = f" ({names} : {types})" if values else ""
    record(Op(f"tile.print {quote(text)}{operands}", shown))


def print_values(obj: Any = None, msg: str = "", warp_group_id: int = 0, warp_id: int = 0) -> None:
    """Prints a scalar, or a line for each element of an array. Which warp prints is a hint."""
    current_launch("T.print")
    if obj is None or isinstance(obj, str):
        _print_scalars(" ".join(filter(None, (obj, msg))))
    elif not isinstance(obj, Buffer | Region):
        _print_scalars(msg, as_expr(obj))
    elif (region := as_region(obj)).buffer.is_tile and converts_natively(obj.dtype, float32):
        text = quote(msg or region.buffer.name)
        record(Op(f"tile.print {text} ({{0}} : {{0.type}})", [as_window(region)]))
    else:

        def print_element(element: Element) -> None:
            _print_scalars(msg or region.buffer.name, *element.operands, element)

        for_each([region], print_element)


def device_assert(condition: Any, msg: str = "", no_stack_info: bool = False) -> None:
    add_assertion(condition, msg or "T.device_assert has failed")


class KernelLaunchFrame:
    """The enclosing `T.Kernel`, which answers as the functions of `T` do."""

    get_thread_binding = staticmethod(get_thread_binding)
    get_thread_bindings = staticmethod(get_thread_bindings)
    get_thread_extent = staticmethod(get_thread_extent)
    get_thread_extents = staticmethod(get_thread_extents)
    get_block_binding = staticmethod(get_block_binding)
    get_block_bindings = staticmethod(get_block_bindings)
    get_block_extent = staticmethod(get_block_extent)
    get_block_extents = staticmethod(get_block_extents)
    blocks = property(lambda _: get_block_bindings())
    threads = property(lambda _: get_thread_bindings())

    @classmethod
    def Current(cls) -> "KernelLaunchFrame | None":
        return cls() if is_recording() and current().find_owner(Launch) else None

    def get_num_threads(self) -> int:
        return math.prod(get_thread_extents())

    num_threads = property(get_num_threads)
