"""Gives a kernel's fragments and parallel loops the layouts that its author has named.

Any thread gets the right element of a fragment, so a layout changes a result only where a loop's
body depends on the thread. There it is honoured or refused. Elsewhere it may be dropped.
"""

from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.dependence import Dependence
from tile_mlir._frontend.tree.digits import Digits, find_digits
from tile_mlir._frontend.tree.expressions import Const
from tile_mlir._frontend.tree.integers import are_equal
from tile_mlir._frontend.tree.layouts import Fragment, tabulate
from tile_mlir._frontend.tree.statements import (
    Launch,
    Op,
    Parallel,
    descend,
    find_accesses,
    list_arrays,
)

# The language's limit on what a thread holds of one fragment.
_MAX_REGISTERS = 1024
# A block that is no multiple of it gets idle threads on some chip, which no layout has counted.
_WIDEST_WARP = 64


def _fits(digits: Digits | None, threads: int) -> bool:
    return (
        digits is not None
        and digits.thread_count == threads
        and threads % _WIDEST_WARP == 0
        and digits.register_count <= _MAX_REGISTERS
    )


def _find_inherited(loop: Parallel, launch: Launch) -> Fragment | None:
    """That of a fragment which the loop walks with its own variables."""
    variables = [each for each in loop.counters if not are_equal(each.stop, 1)]
    for element in (each for statement in descend(loop.body) for each in find_accesses(statement)):
        array = element.buffer
        if array in launch.layouts:
            used = [(at, n) for at, n in zip(element.operands, array.shape, strict=True) if n != 1]
            if len(used) == len(variables) and all(
                are_equal(at, each) and are_equal(n, each.stop)
                for (at, n), each in zip(used, variables, strict=True)
            ):
                return launch.layouts[array]
    return None


def _is_default(given: Fragment, extents: list[int], threads: int) -> bool:
    """Whether it puts iteration n on thread n modulo `threads`, as a loop without one does."""
    if given.replicas > 1 or list(given.shape) != extents:
        return False
    [table] = tabulate([given.thread], given.variables)
    return all(thread == n % threads for n, thread in enumerate(table))


def _lay_out_loop(loop: Parallel, launch: Launch) -> None:
    given = loop.given_layout or _find_inherited(loop, launch)
    if given is None:
        return
    dependence = Dependence(launch, loop)
    if not (dependence.matters or loop.given_layout):
        return
    extents = [each.stop.value for each in loop.counters if isinstance(each.stop, Const)]
    is_static = len(extents) == len(loop.counters)
    digits = find_digits(given, extents) if is_static else None
    threads = len(dependence.role or range(int(launch.thread.stop)))
    if not dependence.matters:
        loop.layout = str(digits) if dependence.has_all_threads and _fits(digits, threads) else ""
        return
    if not dependence.has_all_threads:
        obstacle = "the loop stands under a condition on the thread, or in another; use T.ws"
    elif not is_static:
        obstacle = "an extent of the loop is known only at run time"
    elif _is_default(given, extents, threads):
        return
    elif digits is None:
        obstacle = (
            "it needs the loop's extents, and a thread's number whose digits are those of the "
            "indices, as in 'i % 8 * 4 + j // 2 % 4'"
        )
    elif (spread := digits.spread_over(threads)) is None:
        obstacle = f"its {digits.thread_count} threads do not fit the {threads} that run it"
    else:
        loop.layout = str(spread)
        return
    raise loop.place.refuse(
        f"this loop depends on the thread, but {given} cannot be honoured: {obstacle}"
    )


def _list_multiplied(launch: Launch) -> set[Buffer]:
    """The operands of gemms, whose layouts the instructions decide."""
    gemms = [
        s for s in descend(launch.body) if isinstance(s, Op) and s.text.startswith("tile.gemm")
    ]
    return {each.base for each in list_arrays(gemms)}


def assign_layouts(launch: Launch) -> None:
    """Of a kernel that has been traced."""
    multiplied = _list_multiplied(launch) if launch.layouts else set()
    for fragment, given in launch.layouts.items():
        if fragment.base is fragment and fragment not in multiplied:
            digits = find_digits(given, fragment.extents)
            fragment.layout = str(digits) if _fits(digits, int(launch.thread.stop)) else ""
    for loop in descend(launch.body):
        if isinstance(loop, Parallel):
            _lay_out_loop(loop, launch)
