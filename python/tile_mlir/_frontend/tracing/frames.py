"""What the statements of a rewritten function call. `rewrite` shows which calls each makes."""

import builtins
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tile_mlir._frontend.state.helpers import bypass_cache
from tile_mlir._frontend.tracing.allocations import Reference
from tile_mlir._frontend.tracing.control import JUMPS, Loop, add_assertion, choose, serial
from tile_mlir._frontend.tracing.jumps import remove_jumps
from tile_mlir._frontend.tracing.membership import contains
from tile_mlir._frontend.tracing.names import Names, is_fresh
from tile_mlir._frontend.tracing.trace import current, inside, pin, record
from tile_mlir._frontend.tree.buffers import Element
from tile_mlir._frontend.tree.dtypes import DType, boolean
from tile_mlir._frontend.tree.expressions import Counter, cast, is_run_time, is_scalar
from tile_mlir._frontend.tree.scopes import Scope
from tile_mlir._frontend.tree.statements import CONTROL, LOOPS, If, Jump, Launch, Specialized, While
from tile_mlir._support.places import refuse

_MAX_PYTHON_ITERATIONS = 4096


class _OpenLoop(NamedTuple):
    # If Python runs the loop, the scope that it stands in.
    python_scope: Scope | None
    jumps: tuple[str, ...] = JUMPS


class Unavailable:
    """Stands for a parameter that has no value, and says why wherever it is used."""

    def __init__(self, description: str) -> None:
        self._description = description

    def __repr__(self) -> str:
        return self._description

    def __getattr__(self, *_: Any) -> Any:
        raise refuse(f"this uses {self}")

    __getitem__ = __setitem__ = __getattr__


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


class Frame(Names):
    """One call of a rewritten function."""

    branch = Branch

    def __init__(self, declare: Callable[[str, Any], Any] | None = None) -> None:
        super().__init__()
        # Gives the value of a parameter that the body annotates.
        self._declare = declare
        self._loops: list[_OpenLoop] = []

    def convert(self, value: Any, annotation: Callable[[], Any]) -> Any:
        """The value of an assignment that has an annotation."""
        kind = annotation() if is_scalar(value) else None
        return cast(value, kind) if isinstance(kind, DType) and not is_fresh(value) else value

    def annotate(self, name: str, value: Any, annotation: Callable[[], Any]) -> Any:
        """A parameter that stands alone with an annotation."""
        if self._declare is None:
            return value
        if value is None:
            return Unavailable(f"argument '{name}', which must be a tensor or a number but is None")
        return self.define(name, self._declare(name, annotation()))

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
        if not 1 <= len(bounds) <= 3:
            raise refuse(f"'range' takes 1 to 3 numbers, found {len(bounds)}")
        start, stop, *step = (0, *bounds) if len(bounds) == 1 else bounds
        return Loop(lambda: serial(start, stop, *step))

    @staticmethod
    def make_iterable(function: Any, *arguments: Any) -> Any:
        """Under another name, `range` is Python's own unless a bound is a run-time value."""
        if function is builtins.range and any(map(is_run_time, arguments)):
            return Frame.range(function, *arguments)
        return function(*arguments)

    @staticmethod
    @contextmanager
    def unpacking(manager: Any) -> Iterator[Any]:
        """For `with T.Kernel(n) as (bx,)`. Nowhere else is a lone number a sequence."""
        with manager as value:
            yield (value,) if isinstance(value, Counter) else value

    def _run_in_python(self, values: Any) -> Iterator[Any]:
        self._loops.append(_OpenLoop(current().scope))
        try:
            for count, value in enumerate(values):
                if count == _MAX_PYTHON_ITERATIONS:
                    raise refuse(
                        f"Python has unrolled this loop {count} times, which is the limit; "
                        "a run-time loop needs range(...) or a condition on a T.alloc_var"
                    )
                yield value
        finally:
            self._loops.pop()

    def _run_once(self, value: Any, has_else: bool, jumps: tuple[str, ...]) -> Iterator[Any]:
        if has_else:
            raise refuse("Tile does not support 'else' on a run-time loop")
        self._loops.append(_OpenLoop(None, jumps))
        yield value
        self._loops.pop()

    def iterate(self, values: Any, has_else: bool, has_jump: bool) -> Iterator[Any]:
        """Python unrolls a `range` that has come by another way, where it safely can."""
        is_range = isinstance(values, builtins.range) and not has_else
        if is_range and (has_jump or len(values) > _MAX_PYTHON_ITERATIONS):
            values = self.range(builtins.range, values.start, values.stop, values.step)
        if isinstance(values, Loop):
            with values.enter() as counters:
                yield from self._run_once(counters, has_else, values.jumps)
        else:
            yield from self._run_in_python(values)

    def repeat(self, test: Callable[[], Any], is_endless: bool, has_else: bool) -> Iterator[Any]:
        loop = While([], cast(True, boolean))
        with inside(loop, loop.before):
            condition = test()
            is_pythons = not is_run_time(condition) and not is_endless
            if is_pythons:
                # The test has run once, like any other statement.
                current().scope.owner = None
        if is_pythons:
            current().scope.block += loop.before
            later = iter(lambda: self._is_true(test()), False)
            yield from self._run_in_python(itertools.chain([True], later) if condition else ())
            return
        loop.condition = cast(condition, boolean)
        with inside(record(loop), loop.body):
            yield from self._run_once(None, has_else, JUMPS)
        remove_jumps(loop)

    @staticmethod
    def _is_true(condition: Any) -> bool:
        if is_run_time(condition):
            raise refuse("this condition has become a run-time value; use T.alloc_var in it")
        return bool(condition)

    def jump(self, kind: Any) -> bool:
        """Whether Python is to run the `break` or the `continue`."""
        scope, jumps = self._loops[-1]
        if scope is not None:
            if scope is not current().scope:
                raise refuse(f"Python runs this loop, so '{kind}' cannot be decided at run time")
            return True
        if kind not in jumps or not isinstance(
            current().find_owner((*LOOPS, Launch, Specialized)), LOOPS
        ):
            raise refuse(f"Tile does not support '{kind}' in this loop; use 'if'")
        record(Jump(kind))
        return False

    def leave(self, value: Any) -> Any:
        if current().scope.find_outside(self.start, CONTROL):
            raise refuse("Tile does not support 'return' in a run-time loop or branch")
        return value if isinstance(value, list) else pin(value)

    def check(self, condition: Any, message: Callable[[], Any]) -> bool:
        """Whether Python is to take the `assert` for passed."""
        if is_run_time(condition):
            add_assertion(condition, str(message()))
        return is_run_time(condition) or bool(condition)

    @staticmethod
    def both(a: Any, b: Callable[[], Any], is_test: bool) -> Any:
        """Of a test, only the truth counts. Elsewhere the value is an operand's."""
        if not is_run_time(a):
            return a and b()
        if is_test:
            return choose(a, lambda: cast(b(), boolean), lambda: False)
        return choose(a, b, lambda: False if a.dtype is boolean else a)

    @staticmethod
    def either(a: Any, b: Callable[[], Any], is_test: bool) -> Any:
        if not is_run_time(a):
            return a or b()
        if is_test:
            return choose(a, lambda: True, lambda: cast(b(), boolean))
        return choose(a, lambda: True if a.dtype is boolean else a, b)

    contains = staticmethod(contains)
    callee = staticmethod(bypass_cache)

    @staticmethod
    def negate(a: Any) -> Any:
        return ~cast(a, boolean) if is_run_time(a) else not a

    @staticmethod
    def choose(condition: Any, a: Callable[[], Any], b: Callable[[], Any]) -> Any:
        if is_run_time(condition):
            return choose(condition, a, b)
        return a() if condition else b()
