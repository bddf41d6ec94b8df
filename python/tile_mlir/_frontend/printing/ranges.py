"""Refuses an access that is certain to leave its tile or local array, or to be negative.

Tile would drop the store, or load zero. TileLang checks nothing there, so a program that does
this may work in it by luck, and would change its result without a word.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from tile_mlir._frontend.tree.buffers import Element
from tile_mlir._frontend.tree.dtypes import int64
from tile_mlir._frontend.tree.expressions import Expr, Var, walk
from tile_mlir._frontend.tree.integers import Count, evaluate, identify, linearize
from tile_mlir._frontend.tree.signs import (
    explain_negative,
    is_always_negative,
    is_from_end,
    is_padding,
)
from tile_mlir._frontend.tree.statements import (
    Block,
    For,
    If,
    Nest,
    Specialized,
    Statement,
    Store,
    While,
    descend,
    find_accesses,
)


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


def _list_variables(roots: Sequence[Expr]) -> set[int]:
    """By their `id`, with those that they are computed from, but not the indices of loads."""
    seen: dict[int, Expr] = {}
    pending = list(roots)
    while pending:
        node = pending.pop()
        if id(node) not in seen and not isinstance(node, Element):
            seen[id(node)] = node
            pending += node.operands
            if isinstance(node, Var) and node.value is not None:
                pending.append(node.value)
    return {key for key, node in seen.items() if isinstance(node, Var)}


def _list_indices(statement: Statement) -> Iterator[tuple[Expr, Count, Hashable]]:
    """Each with its size, and a key that it shares with those that differ only by a constant."""
    for element in find_accesses(statement):
        for dim, index in enumerate(element.operands):
            terms = frozenset(term for term in linearize(index).items() if term[0] is not None)
            yield index, element.buffer.shape[dim], (element.buffer, dim, terms)


def _is_mask(condition: Expr) -> bool:
    """Whether it only cuts the last tile short, and so skips no index for being negative."""
    if condition.op not in ("lt", "gt") or condition.operands[0].dtype.kind != "int":
        return False
    low, high = condition.operands if condition.op == "lt" else reversed(condition.operands)
    return is_always_negative(Expr("sub", int64, low, high))


def _check_signs(block: Block, guards: Sequence[Expr], padded: set[Hashable]) -> None:
    for statement in block:
        for index, size, key in _list_indices(statement):
            if key not in padded and is_from_end(index, size):
                tests = [node.operands[0] for node in walk(statement.inputs) if node.op == "select"]
                if not _list_variables([index]) & _list_variables([*guards, *tests]):
                    raise statement.place.refuse(explain_negative(index))
        for inner in statement.blocks:
            own = statement.inputs if isinstance(statement, If | While) else ()
            if isinstance(statement, If) and inner is statement.body and _is_mask(own[0]):
                own = ()
            _check_signs(inner, [*guards, *own], padded)


def check_signs(block: Block) -> None:
    """Refuses an index such as `i - n`, unless a condition on its variables may skip it.

    Beside `A[i - 1]`, which reads padding, `A[i - 2]` does so too, however short the loop is.
    """
    indices = (each for statement in descend(block) for each in _list_indices(statement))
    _check_signs(block, (), {key for index, size, key in indices if is_padding(index, size)})
