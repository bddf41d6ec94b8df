"""Whether a local array carries a value out of one trip of a loop.

Authors allocate their scratch at the top of a kernel, and use it anywhere. If each trip writes
whatever it reads, and nothing reads that later, then every trip may have an array of its own.
"""

import math
from collections.abc import Hashable

from tile_mlir._frontend.tree.buffers import Buffer, Element
from tile_mlir._frontend.tree.expressions import walk
from tile_mlir._frontend.tree.integers import evaluate, identify
from tile_mlir._frontend.tree.statements import (
    Block,
    Declare,
    For,
    If,
    Statement,
    Store,
    descend,
    find_accesses,
    find_loads,
)

# The positions of elements that may hold what another trip has written.
Stale = frozenset[int]


class _Search:
    def __init__(self, array: Buffer, loop: Statement) -> None:
        self._array = array
        self._loop = loop
        self._everything = frozenset(range(math.prod(array.extents)))
        self._known: dict[Hashable, int] = {}
        self.crosses = False

    def _list_accesses(self, statement: Statement) -> list[Element]:
        return [each for each in find_accesses(statement) if each.buffer.base is self._array]

    def _locate(self, element: Element) -> int | None:
        return evaluate(element.position, self._known)

    def run(self, block: Block, stale: Stale) -> Stale:
        for statement in block:
            for load in find_loads(statement):
                if stale and load.buffer.base is self._array:
                    position = self._locate(load)
                    self.crosses |= position is None or position in stale
            stale = self._follow(statement, stale)
        return stale

    def _follow(self, statement: Statement, stale: Stale) -> Stale:
        if isinstance(statement, Declare) and statement.buffer is self._array:
            return frozenset()
        if isinstance(statement, Store) and statement.target.buffer.base is self._array:
            return stale - {self._locate(statement.target)}
        if statement is self._loop:
            self.run(statement.blocks[0], self._everything)
            return self._everything
        if isinstance(statement, If):
            return self.run(statement.body, stale) | self.run(statement.otherwise, stale)
        if isinstance(statement, For) and (trips := self._list_trips(statement)):
            key = identify(statement.counters[0])
            for trip in trips:
                self._known[key] = trip
                stale = self.run(statement.body, stale)
            del self._known[key]
            return stale
        body = [each for block in statement.blocks for each in block]
        after = stale | self.run(body, stale)
        if after != stale:
            self.run(body, after)
            self.crosses |= bool(self._list_accesses(statement))
        return after

    def _list_trips(self, loop: For) -> range | None:
        """The values of a counter that picks elements of the array, if they are few."""
        counter = loop.counters[0]
        first, stop = evaluate(counter.first, self._known), evaluate(counter.stop, self._known)
        if first is None or stop is None or stop - first > loop.step * len(self._everything):
            return None
        accesses = (each for inner in descend(loop.body) for each in self._list_accesses(inner))
        is_used = any(node is counter for each in accesses for node in walk(each.operands))
        return range(first, stop, loop.step) if is_used else None


def crosses_trips(array: Buffer, loop: Statement, function: Block) -> bool:
    """`loop` writes `array`, and `function` holds both."""
    search = _Search(array, loop)
    search.run(function, frozenset())
    return search.crosses
