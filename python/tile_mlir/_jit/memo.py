"""What tracing has given, for as long as the Python state that it could read is the same."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Generic, TypeVar

from tile_mlir._frontend.state.watch import Watch, is_same
from tile_mlir._jit.tensor_reads import TensorReads
from tile_mlir._support.libraries import is_tensor, list_torch_settings

Result = TypeVar("Result")
Reader = Callable[[], Any]
# Of one key. A module that goes between training and evaluation needs two.
_MAX_STATES = 8


class _State:
    """Readers, with what each has given. It keeps no tensor alive that they no longer give."""

    def __init__(self, roots: Iterable[Any], tensors: TensorReads) -> None:
        self._roots = list(roots)
        self._tensors = tensors
        self._checks = self._list_checks()

    def _list_checks(self) -> list[tuple[Reader, Any]]:
        watch, tensors = Watch(self._roots), self._tensors

        def summarize(read: Reader) -> Reader:
            return lambda: tensors.summarize(read())

        def summarize_each(read: Reader) -> Reader:
            return lambda: tuple(map(tensors.summarize, read()))

        readers = [summarize(s.read) if is_tensor(s.value) else s.read for s in watch.slots]
        readers += (
            summarize_each(each.read) if any(map(is_tensor, each.value)) else each.read
            for each in watch.contents
        )
        readers += [*list_torch_settings(watch.names), tensors.count_changes]
        return [(read, read()) for read in readers]

    def holds(self) -> bool:
        # Every call of a kernel comes here, and `all` would take longer.
        for read, value in self._checks:
            if (now := read()) is not value and not is_same(now, value):
                return False
        return True

    @contextmanager
    def ignoring_changes(self) -> Iterator[None]:
        """What holds now holds afterwards too, with whatever value it then has."""
        held = [n for n, (read, value) in enumerate(self._checks) if is_same(read(), value)]
        yield
        if len(held) == len(self._checks) and not self.holds():
            # The trace may have made objects that a later one will read.
            self._checks = self._list_checks()
            return
        for n in held:
            read = self._checks[n][0]
            self._checks[n] = read, read()


class Memo(Generic[Result]):
    def __init__(self, tensors: TensorReads) -> None:
        self._tensors = tensors
        self._entries: dict[Hashable, list[tuple[_State, Result]]] = {}

    def find(self, key: Hashable) -> Result | None:
        for state, result in self._entries.get(key, ()):
            if state.holds():
                return result
        return None

    def add(self, key: Hashable, roots: Iterable[Any], result: Result) -> Result:
        """`roots` are the function and its arguments."""
        earlier = self._entries.get(key, [])[: _MAX_STATES - 1]
        self._entries[key] = [(_State(roots, self._tensors), result), *earlier]
        return result

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """What a trace changes itself, such as a log, makes no earlier result stale."""
        with ExitStack() as stack:
            for each in self._entries.values():
                for state, _ in each:
                    stack.enter_context(state.ignoring_changes())
            yield
