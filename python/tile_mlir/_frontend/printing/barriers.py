"""The barriers that TileLang puts into per-thread code by itself.

They go only where all threads pass. An extra one costs time; the simulator finds a missing one.
"""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from tile_mlir._frontend.tree.buffers import Element
from tile_mlir._frontend.tree.expressions import walk
from tile_mlir._frontend.tree.integers import identify
from tile_mlir._frontend.tree.statements import (
    Atomic,
    Block,
    If,
    Let,
    Nest,
    Op,
    Statement,
    Store,
    descend,
    find_loads,
    is_collective,
)

BARRIER = "tile.sync_threads"


class _Access(NamedTuple):
    element: Element
    kind: Literal["load", "store", "atomic"]
    # Whether all threads make it, each at the element that its indices give.
    is_unconditional: bool


def _list_accesses(statement: Statement, is_unconditional: bool = True) -> list[_Access]:
    found = [_Access(load, "load", is_unconditional) for load in find_loads(statement)]
    if isinstance(statement, Store):
        is_atomic = isinstance(statement, Atomic)
        found.append(
            _Access(statement.target, "atomic" if is_atomic else "store", is_unconditional)
        )
    return [each for each in found if each.element.buffer.is_tile]


def _list_all(statement: Statement, varies: Callable[[Statement], bool]) -> list[_Access]:
    """With those of the statements in it."""
    inner = [a for block in statement.blocks for each in block for a in _list_all(each, varies)]
    if varies(statement):
        inner = [each._replace(is_unconditional=False) for each in inner]
    return _list_accesses(statement) + inner


def _changes_by_trip(element: Element, loop: Statement) -> bool:
    changing = {id(each.var) for each in descend([loop]) if isinstance(each, Let)}
    changing.update(id(c) for n in descend([loop]) if isinstance(n, Nest) for c in n.counters)
    return any(id(node) in changing for node in walk(element.operands))


def _conflict(a: _Access, b: _Access, loop: Statement | None) -> bool:
    """With `loop`, `b` lies in a later trip of it."""
    commute = a.kind == b.kind and a.kind != "store"
    if a.element.buffer.base is not b.element.buffer.base or commute:
        return False
    # If all threads store at an index, it is a different one for each, or they race anyway.
    stays_in_thread = (
        identify(a.element) == identify(b.element)
        and not any(index.reads for index in a.element.operands)
        and any(each.kind == "store" and each.is_unconditional for each in (a, b))
    )
    if loop is not None and a.element is b.element and a.kind == b.kind:
        return False
    return not stays_in_thread or (loop is not None and _changes_by_trip(a.element, loop))


def _any_conflict(a: Iterable[_Access], b: list[_Access], loop: Statement | None = None) -> bool:
    return any(_conflict(first, second, loop) for first in a for second in b)


def add_barriers(block: Block, varies: Callable[[Statement], bool]) -> list[_Access]:
    """Gives the accesses after the last barrier of `block`."""
    pending: list[_Access] = []
    for statement in list(block):
        if is_collective(statement):
            pending = []
            continue
        accesses = _list_all(statement, varies)
        if _any_conflict(pending, accesses):
            block.insert(block.index(statement), Op(BARRIER, place=statement.place))
            pending = []
        if varies(statement) or not statement.blocks:
            pending += accesses
            continue
        own = _list_accesses(statement)
        last = own + [each for inner in statement.blocks for each in add_barriers(inner, varies)]
        for inner in statement.blocks:
            if _any_conflict(own, accesses):
                inner.insert(0, Op(BARRIER, place=statement.place))
        if not isinstance(statement, If) and _any_conflict(last, accesses, statement):
            statement.blocks[-1].append(Op(BARRIER, place=statement.place))
            last = own
        pending += last
    return pending
