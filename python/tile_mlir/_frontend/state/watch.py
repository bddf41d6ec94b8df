"""A record of the Python state that is reachable from some values, to detect later changes.

From a function it goes to the globals and the closure that the code names. From an object, a class
or a module it goes to the attributes that any such code names, and from a container to its items.
The code of Tile, of Python's library and of the array libraries is not followed, and that of other
installed packages only some way.
"""

import collections
import functools
import gc
import operator
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any, NamedTuple

from tile_mlir._frontend.syntax.mentions import find_mentions
from tile_mlir._support.libraries import (
    CachedFunction,
    find_hidden_contents,
    get_package,
    is_installed,
    is_library,
    is_numpy,
    is_tensor,
)

MISSING: Any = object()
_PLAIN = frozenset([int, float, bool, str, bytes, complex, type(None), range, slice, object])
# With these, code can reach a field that it does not name.
_REFLECTION = {"getattr", "vars", "__dict__", "asdict", "astuple", "attrgetter", "repr"}
# With these, it can depend on a field that is absent.
_PROBES = {"hasattr", *_REFLECTION}
# With these, it can reach the parts of a torch.nn.Module.
_MODULE_WALKERS = {
    prefix + name
    for name in ("children", "modules", "parameters", "buffers")
    for prefix in ("", "named_")
}
_ACCESSORS = ("__call__", "__getattr__", "__getattribute__", "__getitem__")
# Enough for another package's accessors of its settings, and far short of all that it can reach.
_MAX_FOREIGN_FUNCTIONS = 16
# A `functools.cache` of so few results may hold a singleton, such as settings.
_MAX_CACHED_RESULTS = 16
# What holds the functions that are run in its place.
_WRAPPERS = {
    (MethodType,): ("__func__", "__self__"),
    (BuiltinMethodType, MethodWrapperType): ("__self__",),
    (functools.partial, functools.partialmethod): ("func", "args", "keywords"),
    (staticmethod, classmethod): ("__func__",),
    (property,): ("fget",),
    (functools.cached_property,): ("func",),
}


class Slot(NamedTuple):
    """A global, a cell or an attribute; or with no name, the number of an object's fields."""

    owner: Any
    name: str
    read: Callable[[], Any]
    write: Callable[[Any], None]
    value: Any


class Contents(NamedTuple):
    """The items of a container, or the bytes or the version of an array."""

    owner: Any
    read: Callable[[], tuple[Any, ...]]
    value: tuple[Any, ...]

    def holds(self) -> bool:
        return is_same(self.read(), self.value)


class Facts(tuple[Any, ...]):
    """Values for which `==` says enough."""

    __slots__ = ()


def is_same(a: Any, b: Any) -> bool:
    """Whether the two trace alike, which 1, 1.0 and True, or 0.0 and -0.0, do not."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, Facts):
        return bool(a == b)
    if isinstance(a, tuple):
        return len(a) == len(b) and (all(map(operator.is_, a, b)) or all(map(is_same, a, b)))
    if isinstance(a, float):
        return bool(a.hex() == b.hex())
    return isinstance(a, int | str | bytes) and bool(a == b)


def is_inert(value: Any) -> bool:
    """Whether no mutable state is reachable from the value."""
    kind = type(value)
    if kind in _PLAIN:
        return True
    if isinstance(value, ModuleType | FunctionType | type):
        return get_package(value) == "tile_mlir"
    return get_package(kind) == "tile_mlir" and not hasattr(kind, "__get__")


def find_item_slot(owner: Any, items: dict[str, Any], name: str) -> Slot:
    read = functools.partial(items.get, name, MISSING)
    return Slot(owner, name, read, functools.partial(items.__setitem__, name), read())


def _read_cell(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _list_running_code() -> set[Any]:
    return {frame.f_code for frame, _ in traceback.walk_stack(None)}


class Watch:
    """The first of `roots` says which package is the user's own."""

    def __init__(self, roots: Iterable[Any], takes_every_field: bool = False) -> None:
        self._pending = collections.deque(roots)
        self._package = get_package(self._pending[0])
        self._takes_every_field = takes_every_field
        self.slots: list[Slot] = []
        self.contents: list[Contents] = []
        # Those that keep their fields in a dict.
        self.objects: list[Any] = []
        # The attributes that the code names, and those of them that the user's own code does.
        self.names: set[str] = set()
        self._own_names: set[str] = set()
        self._measured: set[str] = set()
        self._opened: set[str] = set()
        # Arrays and containers whose contents no code has been seen to read.
        self._closed: list[Slot] = []
        self._foreign_functions = 0
        self._seen: dict[Any, Any] = {}
        # What has attributes, and must be looked at again when more names are known.
        self._owners: list[Any] = []
        while self._pending:
            while self._pending:
                self._visit(self._pending.popleft())
            for owner in self._owners:
                self._add_attributes(owner)
            closed, self._closed = self._closed, []
            for slot in closed:
                self._follow(slot)
        for slot in self._closed:
            self._add_size(slot.value)

    def _is_new(self, owner: Any, name: str | None = None) -> bool:
        key = id(owner), name
        is_new = key not in self._seen
        self._seen[key] = owner
        return is_new

    def _add(self, slot: Slot) -> None:
        if self._is_new(slot.owner, slot.name):
            self.slots.append(slot)
            self._follow(slot)

    def _follow(self, slot: Slot) -> None:
        is_sized = is_numpy(slot.value) or type(slot.value) in (dict, list, set)
        is_measured = slot.name in self._measured and slot.name not in self._opened
        if is_sized and is_measured and not self._reaches_every_field():
            self._closed.append(slot)
        else:
            self._pending.append(slot.value)

    def _reaches_every_field(self) -> bool:
        return self._takes_every_field or bool(self._own_names & _REFLECTION)

    def _is_foreign(self, thing: Any) -> bool:
        return get_package(thing) != self._package and is_installed(thing)

    def _add_size(self, value: Any) -> None:
        self._add_contents(
            value, lambda: (*value.shape, value.dtype) if is_numpy(value) else (len(value),)
        )

    def _add_count(self, fields: Any) -> None:
        """A new field may hide one of the class, or take the place of a default."""
        self._add_slot(fields, "", fields.__len__, None)

    def _add_slot(self, owner: Any, name: str, read: Callable[[], Any], write: Any) -> None:
        self._add(Slot(owner, name, read, write, read()))

    def _add_item(self, owner: Any, items: dict[str, Any], name: str) -> None:
        self._add(find_item_slot(owner, items, name))

    def _add_contents(self, owner: Any, read: Callable[[], tuple[Any, ...]]) -> None:
        self.contents.append(Contents(owner, read, read()))

    def _visit(self, value: Any) -> None:
        if is_inert(value) or not self._is_new(value):
            return
        for kinds, fields in _WRAPPERS.items():
            if isinstance(value, kinds):
                self._pending += (getattr(value, field) for field in fields)
        if isinstance(value, dict):
            self._add_contents(value, lambda: (*value, *value.values()))
            self._pending += (*value, *value.values())
        elif isinstance(value, list | set | collections.deque):
            self._add_contents(value, functools.partial(tuple, value))
            self._pending += value
        elif isinstance(value, tuple | frozenset):
            self._pending += value
        elif isinstance(value, FunctionType):
            self._visit_function(value)
        elif isinstance(value, type):
            self._pending += value.__bases__
        elif read := find_hidden_contents(value):
            self._add_contents(value, read)
            self._pending += read()
        elif isinstance(value, CachedFunction):
            self._visit_cache(value)
        if callable(value):
            self._pending.append(getattr(value, "__dict__", {}).get("__wrapped__"))
        if get_package(type(value)) != "tile_mlir":
            self._owners.append(value)
            self._pending.append(type(value))

    def _visit_cache(self, function: Any) -> None:
        if not self._takes_every_field and function.cache_info().currsize <= _MAX_CACHED_RESULTS:
            self._pending += gc.get_referents(function)

    def _visit_function(self, function: FunctionType) -> None:
        if function is os.getenv:
            self._pending.append(os.environ)
        if is_library(function):
            return
        is_foreign = self._is_foreign(function)
        self._foreign_functions += is_foreign
        if is_foreign and self._foreign_functions > _MAX_FOREIGN_FUNCTIONS:
            return
        code, space = function.__code__, function.__globals__
        mentions = find_mentions(code)
        self.names |= mentions.attributes
        self._measured |= mentions.measured
        self._opened |= mentions.opened
        if not is_foreign:
            self._own_names |= mentions.attributes | (mentions.globals & _PROBES)
        if self.names & _MODULE_WALKERS:
            self.names |= {"_modules", "_parameters", "_buffers"}
        for name in mentions.globals & space.keys():
            if not (is_foreign and isinstance(space[name], type)):
                self._add_item(space, space, name)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            write = functools.partial(setattr, cell, "cell_contents")
            self._add_slot(cell, name, functools.partial(_read_cell, cell), write)
        self._pending += map(sys.modules.get, mentions.modules)
        self._pending += (function.__defaults__, *(function.__kwdefaults__ or {}).values())

    def _add_attributes(self, owner: Any) -> None:
        if is_tensor(owner):
            self._add_tensor(owner)
        elif isinstance(owner, ModuleType):
            self._add_module_attributes(owner)
        elif isinstance(owner, type):
            self._add_class_attributes(owner)
        elif isinstance(owner, FunctionType):
            for name in self.names & vars(owner).keys():
                self._add_item(owner, vars(owner), name)
        else:
            self._add_fields(owner)

    def _add_tensor(self, tensor: Any) -> None:
        """Between calls, a Memo is more precise: it has seen which tensors a trace has read."""
        if (
            self._takes_every_field
            and not tensor.is_inference()
            and self._is_new(tensor, "version")
        ):
            self._add_contents(tensor, lambda: (tensor._version,))

    def _add_module_attributes(self, module: ModuleType) -> None:
        fields = vars(module)
        if module is os:
            self._pending += (fields[n] for n in self.names & fields.keys() if self._is_new(os, n))
        if is_library(module):
            return
        if self._own_names & _PROBES:
            self._add_count(fields)
        for name in self.names & fields.keys():
            self._add_item(fields, fields, name)

    def _add_class_attributes(self, kind: type) -> None:
        if is_library(kind):
            return
        if self._own_names & _PROBES and self._is_new(kind, "__dict__"):
            self._add_count(vars(kind))
        is_foreign = self._is_foreign(kind)
        names = self._own_names if is_foreign else self.names
        for name, value in list(vars(kind).items()):
            # Python and PyTorch call these unnamed. One that is running has called the kernel.
            is_special = name in _ACCESSORS if is_foreign else name.startswith("__")
            is_implicit = isinstance(value, FunctionType) and (is_special or name == "forward")
            if (id(kind), name) in self._seen or not (name in names or is_implicit):
                continue
            if name in names or value.__code__ not in _list_running_code():
                read = functools.partial(vars(kind).get, name, MISSING)
                self._add_slot(kind, name, read, functools.partial(setattr, kind, name))

    def _add_fields(self, owner: Any) -> None:
        kind, fields = type(owner), getattr(owner, "__dict__", None)
        if is_library(kind) and "Namespace" not in kind.__name__:
            # A library's container keeps its items in fields of its own, and the methods of an
            # optimiser or a scheduler read such fields.
            takes_all = hasattr(kind, "__getitem__") or kind.__module__.startswith("torch.optim")
        else:
            takes_all = self._reaches_every_field()
        for name in dir(kind) if takes_all else self.names:
            if isinstance(getattr(kind, name, None), MemberDescriptorType) and name[:2] != "__":
                read = functools.partial(getattr, owner, name, MISSING)
                self._add_slot(owner, name, read, functools.partial(setattr, owner, name))
        if not isinstance(fields, dict):
            return
        if self._is_new(owner, "__dict__"):
            self._add_count(fields)
            self.objects.append(owner)
        for name in list(fields) if takes_all else self.names & fields.keys():
            self._add_item(owner, fields, name)
        # A torch.nn.Module keeps its parameters and its children in such dicts.
        if hasattr(kind, "__getattr__"):
            for hidden in [each for each in fields.values() if isinstance(each, dict)]:
                for name in self.names & hidden.keys():
                    self._add_item(hidden, hidden, name)
