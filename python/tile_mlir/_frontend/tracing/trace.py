"""The record that running a rewritten function leaves."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, TypeVar, cast

from tile_mlir._frontend.state.effects import Effects
from tile_mlir._frontend.tree.buffers import Buffer, Element
from tile_mlir._frontend.tree.dtypes import DType
from tile_mlir._frontend.tree.expressions import Expr, Var, Vector, is_vector, map_lanes
from tile_mlir._frontend.tree.integers import learn
from tile_mlir._frontend.tree.recorder import current_recorder, recording
from tile_mlir._frontend.tree.scopes import Scope
from tile_mlir._frontend.tree.statements import (
    LOOPS,
    Block,
    Index,
    Launch,
    Let,
    Op,
    Statement,
    Store,
    find_loads,
    list_written,
)
from tile_mlir._support.places import here, refuse

AnyStatement = TypeVar("AnyStatement", bound=Statement)
_AT_ADDRESSES = "a tensor at an address"


@dataclass(eq=False)
class Trace:
    # The values of the names that T.const declares. None while they are being looked for.
    constants: Mapping[str, int] | None
    root: FrameType
    # The values of those sizes of T.dynamic that tiles have.
    sizes: Mapping[str, int]
    body: Block = field(default_factory=list)
    # The names that T.const has declared, and the tensors of T.empty.
    declared: list[str] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)
    pass_configs: dict[Any, Any] = field(default_factory=dict)
    compile_flags: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.scope = self.top = Scope(self.body)
        self.effects = Effects()
        self.clock = 0
        self._last_writes: dict[Any, int] = {}
        # Arrays that were read before a loop, for a statement in it.
        self._read_early: list[tuple[Any, Scope]] = []

    def open(self, owner: Statement | None, block: Block) -> None:
        self.clock += 1
        self.scope = Scope(block, owner, self.scope, self.clock)

    def close(self) -> None:
        self.effects.close(self.scope)
        self.clock += 1
        self.scope.is_open = False
        self.scope = self.scope.parent or self.scope

    def bind(self, value: Expr) -> Expr:
        return map_lanes(bind, value)

    def store(self, target: Expr, value: Expr) -> None:
        """Every lane of a vector, and every index, is read before the first lane is written."""
        places, lanes = cast(Sequence[Element], target.split()), value.split()
        if len(places) > 1:
            places = [Element(each.buffer, pin(each.operands)) for each in places]
            lanes = pin(tuple(lanes))
        for place, lane in zip(places, lanes, strict=True):
            record(Store(place, lane))

    def find_owner(
        self, kind: type[AnyStatement] | tuple[type[AnyStatement], ...]
    ) -> AnyStatement | None:
        """The innermost open statement of a kind."""
        owners = (scope.owner for scope in self.scope.climb())
        return next((owner for owner in owners if isinstance(owner, kind)), None)

    def check_order(self, statement: Statement) -> None:
        """A load is evaluated by its statement, which is wrong if a write has come between."""
        for load in (each for each in find_loads(statement) if each.read_at is not None):
            array, time = _find_memory(load.buffer.base), load.read_at or 0
            if self._last_writes.get(array, 0) > time:
                raise _refuse_late_read(array)
            loops = (each for each in self.scope.climb() if isinstance(each.owner, LOOPS))
            self._read_early += [(array, loop) for loop in loops if loop.start > time]
        for array in map(_find_memory, list_written(statement)):
            self.clock += 1
            self._last_writes[array] = self.clock
            if any(each is array and loop.is_open for each, loop in self._read_early):
                raise _refuse_late_read(array)


def _find_memory(array: Buffer) -> object:
    """Tensors at addresses may overlap one another, so they count as one."""
    return array if array.address is None else _AT_ADDRESSES


def _refuse_late_read(array: Any) -> Exception:
    return refuse(
        f"an element of {array} is held while that is written; "
        "assign the element to a name first, in a kernel or under @T.macro"
    )


def current() -> Trace:
    return cast(Trace, current_recorder())


@contextmanager
def tracing(constants: Mapping[str, int] | None, sizes: Mapping[str, int]) -> Iterator[Trace]:
    # Between this and the function that holds the `with` lies the frame of contextlib.
    trace = Trace(constants, sys._getframe(2), sizes)
    try:
        with recording(trace):
            yield trace
    finally:
        trace.effects.restore()
        # A trace is in reference cycles, and the frame would keep the caller's tensors alive.
        del trace.root


def current_launch(what: str) -> Launch:
    launch = current().find_owner(Launch)
    if launch is None:
        raise refuse(f"{what} must stand inside 'with T.Kernel(...)'")
    return launch


def record(statement: AnyStatement) -> AnyStatement:
    trace = current()
    trace.check_order(statement)
    statement.place = here(trace.root)
    trace.scope.block.append(statement)
    return statement


@contextmanager
def inside(owner: Statement | None, block: Block) -> Iterator[None]:
    current().open(owner, block)
    yield
    current().close()


def bind(value: Expr, name: str = "value") -> Var:
    var = Var(name, value.dtype, value)
    var.clock = current().clock
    learn(var)
    return record(Let(var, value)).var


def record_value(text: str, dtype: DType, *operands: Expr | Index) -> Var:
    """The result of an op that runs here, once, wherever the result is used."""
    result = Var("value", dtype)
    record(Op(text, operands, [result]))
    return result


def pin(value: Any, name: str = "value") -> Any:
    """The value as it is now, whatever is stored later. It looks into tuples and lists."""
    if is_vector(value) and value.reads:
        return Vector([pin(lane, name) for lane in value.split()])
    if isinstance(value, Expr) and value.reads:
        return bind(value, name)
    if type(value) in (tuple, list):
        parts = [pin(each, name) for each in value]
        if any(new is not old for new, old in zip(parts, value, strict=True)):
            return type(value)(parts)
    return value
