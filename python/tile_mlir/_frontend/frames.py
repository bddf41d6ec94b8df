"""What the statements of a rewritten function call. `rewrite` shows which calls each makes."""

import builtins
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.buffers import Buffer, Element, Reference
from tile_mlir._frontend.control import Loop, choose, serial
from tile_mlir._frontend.dtypes import DType, boolean
from tile_mlir._frontend.expressions import Const, Counter, Expr, cast, is_scalar
from tile_mlir._frontend.jumps import remove_jumps
from tile_mlir._frontend.places import refuse
from tile_mlir._frontend.statements import For, If, Jump, Launch, Op, Parallel, While
from tile_mlir._frontend.trace import Scope, current, inside, pin, record
from tile_mlir._frontend.writer import quote

_MAX_PYTHON_TRIPS = 4096


def is_run_time(value: Any) -> bool:
    return isinstance(value, Expr) and not isinstance(value, Const)


def add_assertion(condition: Any, message: str) -> None:
    record(
        Op("tile.assert {0}, " + quote(message), [cast(condition, boolean)], is_collective=False)
    )


@dataclass
class _Binding:
    value: Any
    scope: Scope
    # Whether the name means something else where its scope has not run.
    is_conditional: bool
    # The scope of its last use.
    reader: Scope | None = None


def _leads_through(scope: Scope | None, outer: Scope, kinds: Any) -> Scope | None:
    """The outermost scope of these kinds that holds `scope`, but not `outer`."""
    found = None
    while scope and scope is not outer and not _holds(scope, outer):
        found = scope if isinstance(scope.owner, kinds) else found
        scope = scope.parent
    return found


def _holds(outer: Scope, scope: Scope | None) -> bool:
    while scope and scope is not outer:
        scope = scope.parent
    return scope is not None


_LOOPS = (For, Parallel, While)


class Branch:
    """An `if` statement. Python runs both arms of one whose condition it cannot know."""

    def __init__(self, condition: Any) -> None:
        self._statement = record(If(cast(condition, boolean))) if is_run_time(condition) else None
        self._is_true = self._statement is None and bool(condition)

    def enter(self, arm: bool) -> bool:
        if self._statement is None:
            return self._is_true == arm
        if not arm:
            current().close()
        current().open(self._statement, self._statement.body if arm else self._statement.otherwise)
        return True

    def close(self) -> None:
        if self._statement is not None:
            current().close()


class Frame:
    """One call of a rewritten function."""

    branch = Branch

    def __init__(self, declare: Callable[[str, Any], Any] | None = None) -> None:
        # Gives the value of a parameter that the body annotates.
        self._declare = declare
        self._start = current().scope
        self._names: dict[str, _Binding] = {}
        # For each open loop: the scope that Python runs it in, or else the jumps that it allows.
        self._loops: list[Scope | dict[str, bool]] = []

    def read(self, name: str, value: Any) -> Any:
        binding = self._names.get(name)
        if binding is None:
            return value
        if binding.is_conditional and _leads_through(binding.scope, current().scope, (If, *_LOOPS)):
            raise refuse(
                f"'{name}' was assigned in a run-time loop or branch that has ended; "
                "to carry a value out, make it with T.alloc_var first"
            )
        binding.reader = current().scope
        return value

    def define(self, name: str, value: Any) -> Any:
        """Makes the name stand for the value, whatever it stood for."""
        if isinstance(value, Loop) and value.only_value is not None:
            value = value.only_value
        if _is_fresh(value):
            value.is_named = True
            value.buffer.name = value.buffer.name or name
        else:
            value = pin(value, name)
        if isinstance(value, Buffer):
            value.name = value.name or name
        if isinstance(value, Counter):
            value.name = name
        old = self._names.get(name)
        differs = old is not None and old.value is not value and not _is_same(old.value, value)
        self._names[name] = _Binding(value, current().scope, is_run_time(value) or differs)
        return value

    def assign(self, name: str, value: Any) -> Any:
        old = self._names.get(name)
        if old is None or _is_fresh(value) or not is_scalar(value):
            return self.define(name, value)
        if isinstance(old.value, Reference) and old.value.scope.is_open:
            old.value.store(value)
            return old.value
        loop = _leads_through(old.reader, old.scope, _LOOPS)
        if loop and loop.is_open and old.scope.is_open and not _is_same(old.value, value):
            warnings.warn(
                f"the loop's next trip will not see this value of '{name}'; "
                "to carry a value, make it with T.alloc_var",
                stacklevel=2,
            )
        return self.define(name, value)

    @staticmethod
    def hold(value: Any) -> Any:
        """The value of an assignment to several targets, which the first must not change."""
        if type(value) in (tuple, list) and any(map(_is_fresh, value)):
            return type(value)(each if _is_fresh(each) else pin(each) for each in value)
        return value if _is_fresh(value) else pin(value)

    def convert(self, value: Any, annotation: Callable[[], Any]) -> Any:
        """The value of an assignment that has an annotation."""
        kind = annotation() if is_scalar(value) else None
        return cast(value, kind) if isinstance(kind, DType) and not _is_fresh(value) else value

    def annotate(self, name: str, value: Any, annotation: Callable[[], Any]) -> Any:
        """A parameter that stands alone with an annotation."""
        return self.define(name, self._declare(name, annotation())) if self._declare else value

    def refer(self, name: str, element: Any) -> Any:
        """A macro's argument that is passed by reference."""
        if not isinstance(element, Element):
            if is_scalar(element):
                raise refuse(f"'{name}' is a T.Ref, so it needs a variable or an element")
            return element
        return Reference(element.buffer, pin(element.operands))

    @staticmethod
    def range(function: Any, *bounds: Any) -> Any:
        if function is not builtins.range:
            return function(*bounds)
        start, stop, *step = (0, *bounds) if len(bounds) == 1 else bounds
        return Loop(lambda: serial(start, stop, *step))

    def _run_in_python(self, values: Any) -> Iterator[Any]:
        self._loops.append(current().scope)
        try:
            for count, value in enumerate(values):
                if count == _MAX_PYTHON_TRIPS:
                    raise refuse(
                        f"Python has unrolled this loop {count} times, which is the limit; "
                        "a run-time loop needs range(...) or a condition on a T.alloc_var"
                    )
                yield value
        finally:
            self._loops.pop()

    def _run_once(self, value: Any, has_else: bool, loop: Loop | None = None) -> Iterator[Any]:
        if has_else:
            raise refuse("Tile does not support 'else' on a run-time loop")
        self._loops.append({"break": loop.can_break, "continue": loop.can_continue} if loop else {})
        yield value
        self._loops.pop()

    def iterate(self, values: Any, has_else: bool) -> Iterator[Any]:
        if isinstance(values, Loop):
            with values.enter() as counters:
                yield from self._run_once(counters, has_else, values)
        else:
            yield from self._run_in_python(values)

    def repeat(self, test: Callable[[], Any], is_endless: bool, has_else: bool) -> Iterator[Any]:
        loop = While([], cast(True, boolean))
        with inside(loop, loop.before):
            condition = test()
        if not is_run_time(condition) and not is_endless:
            current().scope.block += loop.before
            yield from self._run_in_python(iter(lambda: self._is_true(test()), False))
            return
        loop.condition = cast(condition, boolean)
        with inside(record(loop), loop.body):
            yield from self._run_once(None, has_else)
        remove_jumps(loop)

    @staticmethod
    def _is_true(condition: Any) -> bool:
        if is_run_time(condition):
            raise refuse("this condition has become a run-time value; use T.alloc_var in it")
        return bool(condition)

    def jump(self, kind: Any) -> bool:
        """Whether Python is to run the `break` or the `continue`."""
        scope = self._loops[-1]
        if isinstance(scope, dict):
            if not scope.get(kind, True) or isinstance(
                current().find_owner((*_LOOPS, Launch)), Launch
            ):
                raise refuse(f"Tile does not support '{kind}' in this loop; use 'if'")
            record(Jump(kind))
        elif scope is not current().scope:
            raise refuse(f"Python runs this loop, so '{kind}' cannot be decided at run time")
        return isinstance(scope, Scope)

    def leave(self, value: Any) -> Any:
        if _leads_through(current().scope, self._start, (If, *_LOOPS)):
            raise refuse("Tile does not support 'return' in a run-time loop or branch")
        return pin(value)

    def check(self, condition: Any, message: Callable[[], Any]) -> bool:
        """Whether Python is to take the `assert` for passed."""
        if is_run_time(condition):
            add_assertion(condition, str(message()))
        return is_run_time(condition) or bool(condition)

    @staticmethod
    def both(a: Any, b: Callable[[], Any]) -> Any:
        if is_run_time(a):
            return choose(a, lambda: cast(b(), boolean), lambda: False)
        return a and b()

    @staticmethod
    def either(a: Any, b: Callable[[], Any]) -> Any:
        if is_run_time(a):
            return choose(a, lambda: True, lambda: cast(b(), boolean))
        return a or b()

    @staticmethod
    def negate(a: Any) -> Any:
        return ~cast(a, boolean) if is_run_time(a) else not a

    @staticmethod
    def choose(condition: Any, a: Callable[[], Any], b: Callable[[], Any]) -> Any:
        if is_run_time(condition):
            return choose(condition, a, b)
        return a() if condition else b()


def _is_same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and isinstance(a, int | float | str) and a == b)


def _is_fresh(value: Any) -> bool:
    return isinstance(value, Reference) and not value.is_named
