"""A record of the Python state that some values lead to, which can tell what has changed since.

From a function it goes to the globals and the closure that the code names. From an object, a class
or a module it goes to the attributes that any such code names, and from a container to its items.
The code of Tile, of Python's library and of the array libraries is not followed.
"""

import collections
import functools
import operator
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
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

from tile_mlir._frontend.mentions import find_mentions

MISSING: Any = object()
_LIBRARIES = sys.stdlib_module_names | {"tile_mlir", "torch", "numpy", "jax", "ml_dtypes"}
_PLAIN = frozenset([int, float, bool, str, bytes, complex, type(None), range, slice, object])
# With these, code can reach a field that it does not name.
_REFLECTION = {"getattr", "vars", "__dict__", "asdict", "astuple", "attrgetter", "repr"}
# With these, it can read the elements of a large tensor.
_TENSOR_READERS = {"item", "tolist", "numpy"}
_SMALL_TENSOR = 4096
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
        now = self.read()
        return len(now) == len(self.value) and (
            all(map(operator.is_, now, self.value)) or all(map(is_same, now, self.value))
        )


def is_same(a: Any, b: Any) -> bool:
    """Whether the two trace alike, which 1, 1.0 and True, or 0.0 and -0.0, do not."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(is_same, a, b))
    if isinstance(a, float):
        return bool(a.hex() == b.hex())
    return isinstance(a, int | str | bytes) and bool(a == b)


def _get_package(thing: Any) -> str:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    return str(name).partition(".")[0]


def is_inert(value: Any) -> bool:
    """Whether it leads to no state."""
    kind = type(value)
    if kind in _PLAIN:
        return True
    if isinstance(value, ModuleType | FunctionType | type):
        return _get_package(value) == "tile_mlir"
    return _get_package(kind) == "tile_mlir" and not hasattr(kind, "__get__")


def find_item_slot(owner: Any, items: dict[str, Any], name: str) -> Slot:
    read = functools.partial(items.get, name, MISSING)
    return Slot(owner, name, read, functools.partial(items.__setitem__, name), read())


def _read_cell(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _list_running_code() -> set[Any]:
    frames = [sys._getframe()]
    while frames[-1].f_back:
        frames.append(frames[-1].f_back)
    return {frame.f_code for frame in frames}


class Watch:
    def __init__(self, roots: Iterable[Any], takes_every_field: bool = False) -> None:
        self._takes_every_field = takes_every_field
        self.slots: list[Slot] = []
        self.contents: list[Contents] = []
        # Those that keep their fields in a dict.
        self.objects: list[Any] = []
        self._names: set[str] = set()
        self._seen: dict[Any, Any] = {}
        # What has attributes, and must be looked at again when more names are known.
        self._owners: list[Any] = []
        self._pending = list(roots)
        while self._pending:
            while self._pending:
                self._visit(self._pending.pop())
            for owner in self._owners:
                self._add_attributes(owner)
        self._seen = {}
        self._checks = [(slot.read, slot.value) for slot in self.slots]

    def holds(self) -> bool:
        # Every call of a kernel comes here, and `all` would take longer.
        for read, value in self._checks:
            if read() is not value and not is_same(read(), value):
                return False
        return not self.contents or all(map(Contents.holds, self.contents))

    @contextmanager
    def ignoring_changes(self) -> Iterator[None]:
        """What holds now holds afterwards too, with whatever value it then has."""
        checks = [n for n, (read, value) in enumerate(self._checks) if is_same(read(), value)]
        contents = [n for n, each in enumerate(self.contents) if each.holds()]
        yield
        for n in checks:
            read = self._checks[n][0]
            self._checks[n] = read, read()
        for n in contents:
            self.contents[n] = self.contents[n]._replace(value=self.contents[n].read())

    def _is_new(self, owner: Any, name: str | None = None) -> bool:
        key = id(owner), name
        is_new = key not in self._seen
        self._seen[key] = owner
        return is_new

    def _add(self, slot: Slot) -> None:
        if self._is_new(slot.owner, slot.name):
            self.slots.append(slot)
            self._pending.append(slot.value)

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
        elif isinstance(value, getattr(sys.modules.get("numpy"), "ndarray", ())):
            array: Any = value
            self._add_contents(array, lambda: (array.tobytes(), array.shape))
        if callable(value):
            self._pending.append(getattr(value, "__dict__", {}).get("__wrapped__"))
        if _get_package(type(value)) != "tile_mlir":
            self._owners.append(value)
            self._pending.append(type(value))

    def _visit_function(self, function: FunctionType) -> None:
        if function is os.getenv:
            self._pending.append(os.environ)
        if _get_package(function) in _LIBRARIES:
            return
        code, space = function.__code__, function.__globals__
        mentions = find_mentions(code)
        self._names |= mentions.attributes | (mentions.globals & _REFLECTION)
        for name in mentions.globals & space.keys():
            self._add_item(space, space, name)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            write = functools.partial(setattr, cell, "cell_contents")
            self._add_slot(cell, name, functools.partial(_read_cell, cell), write)
        self._pending += map(sys.modules.get, mentions.modules)
        self._pending += (function.__defaults__, *(function.__kwdefaults__ or {}).values())

    def _add_attributes(self, owner: Any) -> None:
        if isinstance(owner, getattr(sys.modules.get("torch"), "Tensor", ())):
            self._add_tensor(owner)
        elif isinstance(owner, ModuleType):
            self._add_module_attributes(owner)
        elif isinstance(owner, type):
            self._add_class_attributes(owner)
        elif isinstance(owner, FunctionType):
            for name in self._names & vars(owner).keys():
                self._add_item(owner, vars(owner), name)
        else:
            self._add_fields(owner)

    def _add_tensor(self, tensor: Any) -> None:
        """Weights and caches change all the time, and are mostly asked only for their shapes."""
        if self._is_new(tensor, "shape"):
            self._add_contents(tensor, lambda: (*tensor.shape, tensor.dtype))
        is_setting = tensor.numel() <= _SMALL_TENSOR and not tensor.requires_grad
        if (is_setting or self._names & _TENSOR_READERS) and self._is_new(tensor, "version"):
            if tensor.is_inference():
                self._add_contents(tensor, lambda: tuple(tensor.flatten().tolist()))
            else:
                self._add_contents(tensor, lambda: (tensor._version,))

    def _add_module_attributes(self, module: ModuleType) -> None:
        fields = vars(module)
        for name in self._names & fields.keys():
            if _get_package(module) not in _LIBRARIES:
                self._add_item(fields, fields, name)
            elif module is os and self._is_new(os, name):
                self._pending.append(fields[name])

    def _add_class_attributes(self, kind: type) -> None:
        if _get_package(kind) in _LIBRARIES:
            return
        for name, value in list(vars(kind).items()):
            # Python and PyTorch call these unnamed. One that is running has called the kernel.
            is_implicit = isinstance(value, FunctionType) and (
                name.startswith("__") or name == "forward"
            )
            if (id(kind), name) in self._seen or not (name in self._names or is_implicit):
                continue
            if name in self._names or value.__code__ not in _list_running_code():
                read = functools.partial(vars(kind).get, name, MISSING)
                self._add_slot(kind, name, read, functools.partial(setattr, kind, name))

    def _add_fields(self, owner: Any) -> None:
        kind, fields = type(owner), getattr(owner, "__dict__", None)
        if _get_package(kind) in _LIBRARIES and "Namespace" not in kind.__name__:
            # A library's container keeps its items in fields of its own.
            takes_all = hasattr(kind, "__getitem__")
        else:
            takes_all = self._takes_every_field or bool(self._names & _REFLECTION)
        for name in dir(kind) if takes_all else self._names:
            if isinstance(getattr(kind, name, None), MemberDescriptorType) and name[:2] != "__":
                read = functools.partial(getattr, owner, name, MISSING)
                self._add_slot(owner, name, read, functools.partial(setattr, owner, name))
        if not isinstance(fields, dict):
            return
        if self._is_new(owner, "__dict__"):
            # A new field may hide one of the class.
            self._add_slot(fields, "", fields.__len__, None)
            self.objects.append(owner)
        for name in list(fields) if takes_all else self._names & fields.keys():
            self._add_item(owner, fields, name)
        # A torch.nn.Module keeps its parameters and its children in such dicts.
        if hasattr(kind, "__getattr__"):
            for hidden in [each for each in fields.values() if isinstance(each, dict)]:
                for name in self._names & hidden.keys():
                    self._add_item(hidden, hidden, name)
