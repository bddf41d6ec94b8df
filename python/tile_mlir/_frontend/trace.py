"""The record that running a rewritten function leaves."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, TypeVar

from tile_mlir._frontend.expressions import Expr, Var
from tile_mlir._frontend.places import here, refuse
from tile_mlir._frontend.statements import Block, Launch, Let, Statement

AnyStatement = TypeVar("AnyStatement", bound=Statement)


@dataclass(eq=False)
class Scope:
    """A block that is being traced, and the statement that will run it."""

    block: Block
    owner: Statement | None = None
    parent: Scope | None = None
    is_open: bool = True


@dataclass(eq=False)
class Trace:
    # The values of the names that T.const declares. None while they are being looked for.
    constants: Mapping[str, int] | None
    root: FrameType
    body: Block = field(default_factory=list)
    # The names that T.const has declared, and the tensors of T.empty.
    declared: list[str] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.scope = Scope(self.body)

    def open(self, owner: Statement | None, block: Block) -> None:
        self.scope = Scope(block, owner, self.scope)

    def close(self) -> None:
        self.scope.is_open = False
        self.scope = self.scope.parent or self.scope

    def find_owner(
        self, kind: type[AnyStatement] | tuple[type[AnyStatement], ...]
    ) -> AnyStatement | None:
        """The innermost open statement of a kind."""
        scope: Scope | None = self.scope
        while scope and not isinstance(scope.owner, kind):
            scope = scope.parent
        return scope.owner if scope and isinstance(scope.owner, kind) else None


_current: ContextVar[Trace] = ContextVar("trace")


def current() -> Trace:
    trace = _current.get(None)
    if trace is None:
        raise refuse("this can only be used in a function under @T.prim_func or @jit")
    return trace


@contextmanager
def tracing(constants: Mapping[str, int] | None) -> Iterator[Trace]:
    # Between this and the function that holds the `with` lies the frame of contextlib.
    trace = Trace(constants, sys._getframe(2))
    token = _current.set(trace)
    try:
        yield trace
    finally:
        _current.reset(token)


def current_launch(what: str) -> Launch:
    launch = current().find_owner(Launch)
    if launch is None:
        raise refuse(f"{what} must stand inside 'with T.Kernel(...)'")
    return launch


def record(statement: AnyStatement) -> AnyStatement:
    trace = current()
    statement.place = here(trace.root)
    trace.scope.block.append(statement)
    return statement


@contextmanager
def inside(owner: Statement | None, block: Block) -> Iterator[None]:
    current().open(owner, block)
    yield
    current().close()


def pin(value: Any, name: str = "value") -> Any:
    """The value as it is now, whatever is stored later. It looks into tuples and lists."""
    if isinstance(value, Expr) and value.reads:
        return record(Let(Var(name, value.dtype, value), value)).var
    if type(value) in (tuple, list):
        parts = [pin(each, name) for each in value]
        if any(new is not old for new, old in zip(parts, value, strict=True)):
            return type(value)(parts)
    return value
