"""Whether it can matter which thread runs an iteration of a parallel loop. In doubt, it can."""

from collections.abc import Iterator, Sequence

from tile_mlir._frontend.tree.buffers import Element
from tile_mlir._frontend.tree.expressions import Counter, walk
from tile_mlir._frontend.tree.statements import (
    Atomic,
    Declare,
    Launch,
    Let,
    Nest,
    Op,
    Parallel,
    Specialized,
    Statement,
    Store,
    descend,
    find_stores,
)

# The statements around one, from the outermost.
Path = tuple[Statement, ...]


def _list_paths(block: Sequence[Statement], path: Path = ()) -> Iterator[tuple[Statement, Path]]:
    for statement in block:
        yield statement, path
        for inner in statement.blocks:
            yield from _list_paths(inner, (*path, statement))


class Dependence:
    """For one loop of a kernel."""

    def __init__(self, launch: Launch, loop: Parallel) -> None:
        self._loop = loop
        paths = dict(_list_paths(launch.body))
        self._around = paths[loop]
        outside = {each: path for each, path in paths.items() if loop not in path}
        # The values and local arrays that may differ among the threads that reach the loop.
        self._varying = {id(launch.thread)}
        count = 0
        while count < len(self._varying):
            count = len(self._varying)
            divergent = {each for each in outside if self._reads_varying(each)}
            for statement, path in outside.items():
                is_apart = any(
                    (each in divergent or isinstance(each, Parallel)) and each not in self._around
                    for each in path
                )
                self._follow(statement, is_apart or statement in divergent)

    def _reads_varying(self, statement: Statement) -> bool:
        nodes = walk(statement.inputs)
        keys = (id(each.buffer.base if isinstance(each, Element) else each) for each in nodes)
        return not self._varying.isdisjoint(keys)

    def _follow(self, statement: Statement, varies: bool) -> None:
        found: list[object] = []
        if isinstance(statement, Op) and not statement.is_uniform:
            found += (each for each in statement.results if not isinstance(each, Counter))
        elif isinstance(statement, Atomic):
            found.append(statement.old)
        elif varies and isinstance(statement, Let):
            found.append(statement.var)
        elif varies and isinstance(statement, Nest):
            found += statement.counters
        elif varies and isinstance(statement, Store) and statement.target.buffer.space == "local":
            found.append(statement.target.buffer.base)
        self._varying.update(map(id, found))

    @property
    def has_all_threads(self) -> bool:
        """Whether every thread of the block or the role reaches the loop, and no other loop."""
        return not any(isinstance(s, Parallel) or self._reads_varying(s) for s in self._around)

    @property
    def role(self) -> range | None:
        return next((each.threads for each in self._around if isinstance(each, Specialized)), None)

    @property
    def matters(self) -> bool:
        """Whether the body reads what differs among threads, or leaves something in one."""
        body = list(descend(self._loop.body))
        own = {each.buffer for each in body if isinstance(each, Declare)}
        written = {each.buffer.base for each in find_stores(self._loop.body)} - own
        return any(each.space == "local" for each in written) or any(
            self._reads_varying(each) or (isinstance(each, Op) and each.results) for each in body
        )
