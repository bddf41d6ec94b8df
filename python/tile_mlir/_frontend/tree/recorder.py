"""What expressions and buffers ask of the trace that is running."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

from tile_mlir._support.places import refuse


class Recorder(Protocol):
    # It ticks at each write, and at each end of a block.
    clock: int

    def bind(self, value: Any) -> Any:
        """Records a statement that evaluates an expression, and gives the variable it defines."""

    def store(self, target: Any, value: Any) -> None:
        """Records a store of an expression to an element."""


_current: ContextVar[Recorder] = ContextVar("recorder")


@contextmanager
def recording(recorder: Recorder) -> Iterator[None]:
    token = _current.set(recorder)
    try:
        yield
    finally:
        _current.reset(token)


def is_recording() -> bool:
    return _current.get(None) is not None


def current_recorder() -> Recorder:
    recorder = _current.get(None)
    if recorder is None:
        raise refuse("this can only be used in a function under @T.prim_func or @jit")
    return recorder
