"""Giving a tuner the inputs to try its candidates on."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from tile_mlir.profiler._supply import as_list

_inputs: ContextVar[list[Any] | None] = ContextVar("autotune_inputs", default=None)


@contextlib.contextmanager
def set_autotune_inputs(*inputs: Any) -> Iterator[None]:
    """Takes what the kernel takes, or one list of that. A search leaves them unchanged."""
    token = _inputs.set(as_list(inputs[0] if len(inputs) == 1 else inputs))
    try:
        yield
    finally:
        _inputs.reset(token)


def get_autotune_inputs() -> list[Any] | None:
    return _inputs.get()
