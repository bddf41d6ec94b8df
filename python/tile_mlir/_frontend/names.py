"""What the names of a rewritten function stand for.

Python runs a run-time loop once and both arms of a run-time branch, so its own idea of a name is
right only while no such block has changed it. Hence:

1. Assigning to a variable's name stores to the variable. Any other name is given a new meaning.
2. A meaning is *conditional* if it is a run-time value or differs from an earlier one. It may be
   read only in the block that gave it.
3. A loop that reads a name and then gives it a new meaning gets a warning.
"""

import copy
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.buffers import Buffer, Reference
from tile_mlir._frontend.control import Loop
from tile_mlir._frontend.expressions import Counter, is_run_time, is_scalar
from tile_mlir._frontend.places import here, refuse
from tile_mlir._frontend.statements import CONTROL, LOOPS
from tile_mlir._frontend.trace import Scope, current, pin


@dataclass
class _Binding:
    value: Any
    scope: Scope
    is_conditional: bool
    # The scope of its last use.
    reader: Scope | None = None


def _is_same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and isinstance(a, int | float | str) and a == b)


def is_fresh(value: Any) -> bool:
    """Whether it is a variable that has no name yet."""
    return isinstance(value, Reference) and not value.is_named


class _Items:
    """A list or a dict whose item is being assigned to."""

    def __init__(self, container: Any, scope: Scope) -> None:
        self._container = container
        self._scope = scope

    def __getitem__(self, key: Any) -> Any:
        return self._container[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        is_new = isinstance(self._container, dict) and key not in self._container
        old = None if is_new else self._container[key]
        if isinstance(old, Reference) and is_scalar(value) and not is_fresh(value):
            old.store(value)
        elif not is_new and current().scope.find_outside(self._scope, CONTROL):
            raise refuse(
                "a run-time loop or branch cannot change a Python container; "
                "use T.alloc_local, or fill it with T.alloc_var"
            )
        else:
            self._container[key] = value if is_fresh(value) else pin(value)


class Names:
    def __init__(self) -> None:
        self.start = current().scope
        self._bindings: dict[str, _Binding] = {}

    def read(self, name: str, value: Any) -> Any:
        binding, trace = self._bindings.get(name), current()
        if binding is None:
            return value
        if binding.is_conditional and binding.scope.find_outside(trace.scope, CONTROL):
            raise refuse(
                f"'{name}' was assigned in a run-time loop or branch that has ended; "
                "to carry a value out, make it with T.alloc_var first"
            )
        binding.reader = trace.scope
        if isinstance(value, Reference):
            value = copy.copy(value)
            value.read_at = trace.clock
        return value

    def define(self, name: str, value: Any) -> Any:
        """Makes the name stand for the value, whatever it stood for."""
        if isinstance(value, Loop) and value.only_value is not None:
            value = value.only_value
        variables = list(filter(is_fresh, value if isinstance(value, list) else [value]))
        for variable in variables:
            variable.is_named = True
            variable.buffer.name = variable.buffer.name or name
        if not variables and not isinstance(value, list):
            value = pin(value, name)
        if isinstance(value, Buffer):
            value.name = value.name or name
        if isinstance(value, Counter):
            value.name = name
        old = self._bindings.get(name)
        differs = old is not None and (old.is_conditional or not _is_same(old.value, value))
        self._bindings[name] = _Binding(value, current().scope, is_run_time(value) or differs)
        return value

    def assign(self, name: str, value: Any) -> Any:
        old = self._bindings.get(name)
        if old is None or is_fresh(value):
            return self.define(name, value)
        if isinstance(old.value, Reference) and old.value.scope.is_open and is_scalar(value):
            old.value.store(value)
            return old.value
        loop = old.reader and old.reader.find_outside(old.scope, LOOPS)
        if loop and loop.is_open and old.scope.is_open and not _is_same(old.value, value):
            here().warn(
                f"the loop's next trip will not see this value of '{name}'; "
                "to carry a value, make it with T.alloc_var"
            )
        return self.define(name, value)

    def adopt(self, name: str, value: Any) -> None:
        """A name that is `nonlocal` or `global`."""
        if not isinstance(value, Reference):
            raise refuse(f"'{name}' belongs to another function, so it must be a T.alloc_var")
        self._bindings[name] = _Binding(value, value.scope, True)

    def index(self, name: str, container: Any) -> Any:
        """What an assignment to `container[...]` acts on. `name` leads to the container."""
        if not isinstance(container, list | dict):
            return container
        binding = self._bindings.get(name)
        return _Items(container, binding.scope if binding else current().top)

    @staticmethod
    def hold(value: Any) -> Any:
        """A new tuple or list, or a value for several targets, as it is now."""
        if type(value) in (tuple, list):
            return type(value)(map(Names.hold, value))
        return value if is_fresh(value) else pin(value)
