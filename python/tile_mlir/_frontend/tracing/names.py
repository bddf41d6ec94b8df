"""What the names of a rewritten function stand for.

Python runs a run-time loop once and both arms of a run-time branch, so its own idea of a name is
right only while no such block has changed it. Hence:

1. Assigning to a variable's name stores to the variable. Any other name is given a new meaning.
2. A meaning is *conditional* if it is a run-time value or differs from an earlier one. It may be
   read only in the block that gave it.
3. A loop cannot read a name and then give it a new meaning.

Items and attributes that hold variables are assigned to in the same way.
"""

import copy
import inspect
from dataclasses import dataclass
from types import MemberDescriptorType
from typing import Any

from tile_mlir._frontend.state.effects import explain_carried, refuse_ended
from tile_mlir._frontend.state.watch import is_inert, is_same
from tile_mlir._frontend.syntax.rewrite import Access
from tile_mlir._frontend.tracing.allocations import Reference
from tile_mlir._frontend.tracing.control import Loop
from tile_mlir._frontend.tracing.trace import current, pin
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.expressions import Counter, is_run_time, is_scalar
from tile_mlir._frontend.tree.scopes import Scope
from tile_mlir._frontend.tree.statements import CONTROL, LOOPS
from tile_mlir._support.places import refuse

# Of lists and dicts that hold variables. One may also hold itself.
_MAX_NESTING = 4


@dataclass
class _Binding:
    value: Any
    scope: Scope
    is_conditional: bool
    # The scope of its last use.
    reader: Scope | None = None
    # Whether `:=` has given it, perhaps in one of the rewriter's lambdas.
    is_inline: bool = False


def is_fresh(value: Any) -> bool:
    """Whether it is a variable that has no name yet."""
    return isinstance(value, Reference) and not value.is_named


def _claim(value: Any, name: str = "", depth: int = 0) -> bool:
    """Names the new variables that it is or holds, so that reading one gives its value.

    Returns whether it is such a variable or a container.
    """
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        for each in items if depth < _MAX_NESTING else ():
            _claim(each, name, depth + 1)
        return True
    if not is_fresh(value):
        return False
    value.is_named = True
    value.buffer.name = value.buffer.name or name
    return True


def _keep(value: Any) -> Any:
    """What an item or an attribute is to hold."""
    return value if _claim(value) else pin(value)


def _stores(old: Any, value: Any) -> bool:
    """Stores the value if `old` is a variable that can take it."""
    is_variable = isinstance(old, Reference) and old.scope.is_open
    if is_variable and is_scalar(value) and not is_fresh(value):
        old.store(value)
        return True
    return False


class _Fields:
    """An object whose attribute is being read or assigned to."""

    def __init__(self, owner: Any, access: Access) -> None:
        object.__setattr__(self, "target", (owner, access))

    def __getattribute__(self, name: str) -> Any:
        (owner, access), trace = object.__getattribute__(self, "target"), current()
        value = trace.effects.read_attribute(owner, name, trace.top, trace.scope)
        trace.effects.check(name, value, access, trace.scope)
        return _stamp(value)

    def __setattr__(self, name: str, value: Any) -> None:
        owner, trace = object.__getattribute__(self, "target")[0], current()
        old = inspect.getattr_static(owner, name, None)
        if isinstance(old, MemberDescriptorType):
            old = getattr(owner, name, None)
        if not _stores(old, value):
            trace.effects.assign_attribute(owner, name, not is_same(old, value), trace.scope)
            setattr(owner, name, _keep(value))

    def __delattr__(self, name: str) -> None:
        delattr(object.__getattribute__(self, "target")[0], name)


def _stamp(value: Any) -> Any:
    """A variable as it is read now."""
    if isinstance(value, Reference):
        value.is_named = True
        value = copy.copy(value)
        value.read_at = current().clock
    return value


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
        if _stores(old, value):
            return
        if not is_new and current().scope.find_outside(self._scope, CONTROL):
            raise refuse(
                "a run-time loop or branch cannot change a Python container; "
                "use T.alloc_local, or fill it with T.alloc_var"
            )
        self._container[key] = _keep(value)

    def __delitem__(self, key: Any) -> None:
        del self._container[key]


class Names:
    def __init__(self) -> None:
        self._trace = current()
        self.start = self._trace.scope
        self._bindings: dict[str, _Binding] = {}

    def read(self, name: str, value: Any, access: Access = "whole") -> Any:
        binding, trace = self._bindings.get(name), current()
        if binding is None:
            return self.read_outer(name, value, access)
        if binding.is_conditional and binding.scope.find_outside(trace.scope, CONTROL):
            raise refuse_ended(name)
        if binding.is_inline and value is not binding.value:
            raise refuse(
                f"':=' has assigned '{name}' in the test of a loop or in a conditional "
                "expression, outside which it cannot be read; use a statement"
            )
        trace.effects.use(name, value, binding.scope, trace.scope)
        trace.effects.check(name, value, access, trace.scope)
        binding.reader = trace.scope
        return _stamp(value)

    def read_outer(self, name: str, value: Any, access: Access) -> Any:
        """A global, or a name of an enclosing function."""
        self._trace.effects.use(name, value, self._trace.top, self._trace.scope)
        return self.read_item(name, value, access)

    def read_item(self, name: str, value: Any, access: Access) -> Any:
        self._trace.effects.check(name, value, access, self._trace.scope)
        return value

    def define(self, name: str, value: Any) -> Any:
        """Makes the name stand for the value, whatever it stood for."""
        if isinstance(value, Loop) and value.only_value is not None:
            value = value.only_value
        if not _claim(value, name):
            value = pin(value, name)
        if isinstance(value, Buffer):
            value.name = value.name or name
            value.base.name = value.base.name or name
        if isinstance(value, Counter):
            value.name = name
        old = self._bindings.get(name)
        differs = old is not None and (old.is_conditional or not is_same(old.value, value))
        self._bindings[name] = _Binding(value, current().scope, is_run_time(value) or differs)
        current().effects.define(name, value, current().scope)
        return value

    def assign(self, name: str, value: Any) -> Any:
        old = self._bindings.get(name)
        if old is None or is_fresh(value):
            return self.define(name, value)
        if _stores(old.value, value):
            return old.value
        loop = old.reader and old.reader.find_outside(old.scope, LOOPS)
        # No iteration could use a number as the array that it replaces, so that carries nothing.
        carries = not is_same(old.value, value) and not (
            isinstance(old.value, Buffer) and is_scalar(value)
        )
        if loop and loop.is_open and old.scope.is_open and carries:
            raise refuse(explain_carried(name))
        return self.define(name, value)

    def assign_inside(self, name: str, value: Any) -> Any:
        """For `:=`."""
        value = self.assign(name, value)
        self._bindings[name].is_inline = True
        return value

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
    def fields(owner: Any, access: Access) -> Any:
        """What `owner.name` acts on."""
        return owner if is_inert(owner) else _Fields(owner, access)

    @staticmethod
    def take(value: Any) -> Any:
        """An item or an attribute that is being assigned. A variable gives its value."""
        return pin(value) if is_fresh(value) else value

    @staticmethod
    def hold(value: Any) -> Any:
        """A new tuple or list, or a value for several targets, as it is now."""
        if type(value) in (tuple, list):
            return type(value)(map(Names.hold, value))
        return value if is_fresh(value) else pin(value)
