"""What plain functions do with Python's state. They are not rewritten, so their bytecode tells."""

import collections
import dis
import functools
import weakref
from collections.abc import Callable, Iterable, Iterator
from types import BuiltinMethodType, CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

from tile_mlir._frontend.state.watch import Slot, Watch
from tile_mlir._frontend.syntax.rewrite import ADDERS
from tile_mlir._frontend.tree.expressions import Expr
from tile_mlir._support.libraries import CachedFunction

_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR", "LOAD_METHOD")
_STORES = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")
_PROTOCOLS = ("__call__", "__len__", "__bool__", "__getitem__", "__iter__", "__contains__")


class _Uses(NamedTuple):
    """The names of globals, cells and attributes."""

    read: frozenset[str]
    # Those that the code reads and also assigns, or assigns an item of.
    filled: frozenset[str]


_known: weakref.WeakKeyDictionary[CodeType, _Uses] = weakref.WeakKeyDictionary()


def _find_uses(code: CodeType) -> _Uses:
    if code not in _known:
        steps = list(dis.get_instructions(code))
        loads = [(step, steps[n + 1]) for n, step in enumerate(steps) if step.opname in _LOADS]
        read = frozenset(
            step.argval
            for step, then in loads
            if not (then.opname in _LOADS and then.argval in ADDERS)
        )
        sets_items = "setdefault" in read or any(s.opname == "STORE_SUBSCR" for s in steps)
        stored = {step.argval for step in steps if step.opname in _STORES}
        inner = [_find_uses(each) for each in code.co_consts if isinstance(each, CodeType)]
        own = _Uses(read, read if sets_items else read & stored)
        _known[code] = _Uses(*map(frozenset.union, own, *inner))
    return _known[code]


def _list_functions(value: Any) -> Iterator[FunctionType]:
    """A macro has none, since its own text is traced."""
    if isinstance(value, FunctionType):
        yield value
    elif isinstance(value, MethodType | staticmethod | classmethod):
        yield from _list_functions(value.__func__)
    elif isinstance(value, functools.partial | functools.cached_property):
        yield from _list_functions(value.func)
    elif isinstance(value, property):
        yield from _list_functions(value.fget)


def list_nested(value: Any) -> list[Any]:
    """The value, and what it holds at any depth if it is one of Python's containers."""
    found, pending = {}, [value]
    while pending:
        if id(each := pending.pop()) not in found:
            found[id(each)] = each
            if isinstance(each, dict | list | tuple | collections.deque):
                pending += each.values() if isinstance(each, dict) else each
    return list(found.values())


class Helper:
    """The code that using a value may run. `owner` has the value as an attribute."""

    def __init__(self, value: Any, owner: Any = None) -> None:
        watch = Watch([value, owner], takes_every_field=True)
        self._slots = watch.slots
        entries = [value, *(getattr(type(value), name, None) for name in _PROTOCOLS)]
        named = [slot.value for slot in watch.slots if not slot.name.startswith("__")]
        reached = list_nested([entries, named]) if callable(value) or owner else entries
        uses = [_find_uses(f.__code__) for each in reached for f in _list_functions(each)]
        self._read = {name for each in uses for name in each.read}
        self.filled = {name for each in uses for name in each.filled}
        self._bound: list[Any] = []
        if isinstance(value, functools.partial):
            self._bound = [value.args, value.keywords]
        elif isinstance(value, BuiltinMethodType) and value.__name__ not in ADDERS:
            self._bound = [value.__self__]

    def find_read(self, container: Any, fields: Iterable[Slot]) -> str | None:
        """The name by which it reads a container. Its arguments may have the `fields`."""
        held = [(s.name, s.value) for s in (*self._slots, *fields) if s.name in self._read]
        for name, value in (*held, (type(container).__name__, self._bound)):
            if any(each is container for each in list_nested(value)):
                return name
        return None


def bypass_cache(function: Any) -> Any:
    """A run-time value is no key, so `functools.cache` must not see one."""
    if isinstance(function, MethodType) and isinstance(function.__func__, CachedFunction):
        return MethodType(bypass_cache(function.__func__), function.__self__)
    if not isinstance(function, CachedFunction):
        return function

    def call(*arguments: Any, **keywords: Any) -> Any:
        is_key = not any(isinstance(each, Expr) for each in list_nested([arguments, keywords]))
        callee: Callable[..., Any] = function if is_key else function.__wrapped__
        return callee(*arguments, **keywords)

    return call
