"""What tracing has given, for as long as the Python state that it could read is the same."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Generic, TypeVar

from tile_mlir._frontend.watch import Watch

Result = TypeVar("Result")
# Of one key. A module that goes between training and evaluation needs two.
_MAX_STATES = 8


class Memo(Generic[Result]):
    def __init__(self) -> None:
        self._entries: dict[Hashable, list[tuple[Watch, Result]]] = {}

    def find(self, key: Hashable) -> Result | None:
        for watch, result in self._entries.get(key, ()):
            if watch.holds():
                return result
        return None

    def add(self, key: Hashable, roots: Iterable[Any], result: Result) -> Result:
        """`roots` are the function and its arguments."""
        earlier = self._entries.get(key, [])[: _MAX_STATES - 1]
        self._entries[key] = [(Watch(roots), result), *earlier]
        return result

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """What a trace changes itself, such as a log, makes no earlier result stale."""
        with ExitStack() as stack:
            for each in self._entries.values():
                for watch, _ in each:
                    stack.enter_context(watch.ignoring_changes())
            yield
