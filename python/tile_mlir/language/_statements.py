"""Statements that are written as calls, so that they need no `@T.macro` around them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from tile_mlir._frontend.tracing.control import add_assertion
from tile_mlir._frontend.tracing.jumps import remove_jumps
from tile_mlir._frontend.tracing.trace import current, inside, pin, record
from tile_mlir._frontend.tree import statements
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.dtypes import boolean
from tile_mlir._frontend.tree.expressions import Counter, Expr, Var, as_expr, cast
from tile_mlir._frontend.tree.integers import are_equal
from tile_mlir._frontend.tree.statements import LOOPS, Jump, Launch, Let, Parallel, Specialized
from tile_mlir._support.places import Place, here, refuse
from tile_mlir.language import _threads


class _Arms(list[statements.Statement]):
    """The block of a `T.If` itself, which stays empty."""

    def __init__(self, branch: statements.If) -> None:
        self.branch = branch
        self.remaining = {"Then": branch.body, "Else": branch.otherwise}


@contextmanager
def If(condition: Any) -> Iterator[None]:
    """Holds a `T.Then`, and perhaps a `T.Else`."""
    arms = _Arms(record(statements.If(cast(condition, boolean))))
    with inside(None, arms):
        yield
    if arms:
        raise arms[0].place.refuse("this must stand in the T.Then or the T.Else of its T.If")


def _enter_arm(name: str) -> AbstractContextManager[None]:
    arms = current().scope.block
    if not isinstance(arms, _Arms) or name not in arms.remaining:
        raise refuse(f"T.{name} must stand directly in a T.If, and only once")
    return inside(arms.branch, arms.remaining.pop(name))


def Then() -> AbstractContextManager[None]:
    return _enter_arm("Then")


def Else() -> AbstractContextManager[None]:
    return _enter_arm("Else")


def _is_under(place: Place | None, call: Place) -> bool:
    return place is not None and (place == call or _is_under(place.caller, call))


@contextmanager
def While(condition: Any) -> Iterator[None]:
    loop = statements.While([], cast(condition, boolean))
    # A macro in the condition has named its loads, which each test must make again.
    block, call = current().scope.block, here(current().root)
    while block and _is_under(block[-1].place, call) and not isinstance(block[-1], LOOPS):
        loop.before.insert(0, block.pop())
    with inside(record(loop), loop.body):
        yield
    remove_jumps(loop)


def _jump(function: str, jump: Jump) -> None:
    loop = current().find_owner((*LOOPS, Launch, Specialized))
    if not isinstance(loop, LOOPS) or (isinstance(loop, Parallel) and jump.kind == "break"):
        raise refuse(f"T.{function} must stand in a serial loop")
    record(jump)


def loop_break() -> None:
    """Leaves the innermost run-time loop."""
    _jump("loop_break", Jump("break"))


def continue_loop() -> None:
    _jump("continue_loop", Jump("continue"))


def Assert(condition: Any, message: Any) -> AbstractContextManager[None]:
    add_assertion(condition, "".join(map(str, message)))
    return nullcontext()


def let(v: Var, value: Any) -> Var:
    """Defines a value that a call such as `T.int32()` has declared."""
    is_declared = isinstance(v, Var) and v.value is None and not isinstance(v, Counter)
    if not is_declared:
        raise refuse(f"T.let needs what T.Var or T.int32() gives, found {v!r}; or assign with '='")
    return record(Let(v, cast(value, v.dtype))).var


def bind(value: Any) -> Any:
    return pin(value)


def meta_var(value: Any) -> Any:
    return value


@contextmanager
def sblock(name: str = "") -> Iterator[None]:
    """Bounds what `T.annotate_safe_value` applies to."""
    group = record(statements.Group(as_expr(True)))
    with inside(group, group.body):
        yield


def launch_thread(thread: str, extent: Any) -> Expr:
    """The number of this thread or block along an axis of the enclosing `T.Kernel`."""
    kind, _, axis = thread.partition(".")
    if kind not in ("threadIdx", "blockIdx") or axis not in ("x", "y", "z"):
        raise refuse(f"the axis must be threadIdx or blockIdx with .x, .y or .z, found {thread!r}")
    dim, is_thread = "xyz".index(axis), kind == "threadIdx"
    own = (_threads.get_thread_extent if is_thread else _threads.get_block_extent)(dim)
    if not are_equal(own, extent):
        raise refuse(f"T.Kernel has given {thread} the extent {own}, found {extent}")
    return (_threads.get_thread_binding if is_thread else _threads.get_block_binding)(dim)


def BufferLoad(buffer: Buffer, indices: Any) -> Any:
    return buffer[indices]


def buffer_store(buffer: Buffer, value: Any, indices: Any) -> None:
    buffer[indices] = value
