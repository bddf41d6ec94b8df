"""Refuses an access that is certain to leave its tile or local array.

Tile would drop the store, or load zero. TileLang checks nothing there, so a program that does
this may work in it by luck, and would change its result without a word.
"""

from collections.abc import Hashable, Iterator, Mapping

from tile_mlir._frontend.buffers import Element
from tile_mlir._frontend.expressions import Expr
from tile_mlir._frontend.integers import evaluate, identify, linearize
from tile_mlir._frontend.statements import Block, For, Nest, Specialized, Statement, Store


def _list_certain_loads(roots: list[Expr]) -> Iterator[Element]:
    seen: set[int] = set()
    while roots:
        node = roots.pop()
        if node.reads and id(node) not in seen:
            seen.add(id(node))
            roots += node.operands[:1] if node.op == "select" else node.operands
            if isinstance(node, Element):
                yield node


def _check(element: Element, statement: Statement, trips: Mapping[Hashable, range]) -> None:
    for dim, (index, extent) in enumerate(
        zip(element.operands, element.buffer.extents, strict=True)
    ):
        terms = dict(linearize(index))
        offset = terms.pop(None, 0)
        if not terms.keys() <= trips.keys():
            continue
        ends = [(factor * trips[key][0], factor * trips[key][-1]) for key, factor in terms.items()]
        for reached in (offset + sum(map(min, ends)), offset + sum(map(max, ends))):
            if not 0 <= reached < extent:
                raise statement.place.refuse(
                    f"the index reaches {reached} in dimension {dim} of {element.buffer}"
                )


def check_ranges(block: Block, trips: Mapping[Hashable, range]) -> None:
    """`trips` has the values of the counters round `block`, all of which it runs for."""
    for statement in block:
        accesses = list(_list_certain_loads(list(statement.inputs)))
        for element in [*accesses, statement.target] if isinstance(statement, Store) else accesses:
            if element.buffer.space != "global":
                _check(element, statement, trips)
        if isinstance(statement, Specialized):
            check_ranges(statement.body, trips)
        if not isinstance(statement, Nest):
            continue
        inner = dict(trips)
        for counter in statement.counters:
            first, stop = evaluate(counter.first, {}), evaluate(counter.stop, {})
            if first is not None and stop is not None:
                step = statement.step if isinstance(statement, For) else 1
                inner[identify(counter)] = range(first, stop, step)
        if all(inner.values()):
            check_ranges(statement.body, inner)
