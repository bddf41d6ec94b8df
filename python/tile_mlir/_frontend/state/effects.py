"""What run-time loops and branches do to Python's own objects.

Python runs such a block once, whether the kernel will run it never or often. So once the block has
ended, whatever it has changed is unknown, and no iteration can hand anything on to the next.
`names` keeps these rules for a function's names, and this for all else:

1. Until the trace ends, a changed attribute, global or closure variable holds an `Unknown`.
2. A changed container cannot be read, even by a helper, but more can be added to it.
3. A serial loop cannot read an attribute and then assign it, or count in one. Nor can it shrink a
   container, or read what the last iteration has left in one.
4. A cache is the same on every path that fills it, so the helper that fills it may read it. That is
   a dict which only gains keys, or a slot which was None.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CellType, FunctionType, MethodType
from typing import Any, NoReturn

from tile_mlir._frontend.state.helpers import Helper, list_nested
from tile_mlir._frontend.state.watch import (
    MISSING,
    Contents,
    Slot,
    Watch,
    find_item_slot,
    is_inert,
    is_same,
)
from tile_mlir._frontend.syntax.rewrite import Access
from tile_mlir._frontend.tree.expressions import is_run_time, is_scalar
from tile_mlir._frontend.tree.scopes import Scope
from tile_mlir._frontend.tree.statements import CONTROL, SERIAL_LOOPS
from tile_mlir._support.places import refuse

_REMEDY = "to carry a value out, make it with T.alloc_var first"


def refuse_ended(name: str) -> Exception:
    return refuse(f"'{name}' was assigned in a run-time loop or branch that has ended; {_REMEDY}")


def _refuse_changed(name: str) -> Exception:
    return refuse(
        f"'{name}' was changed in a run-time loop or branch that has ended, which "
        "Python runs just once; use T.alloc_local, or fill it with T.alloc_var"
    )


def explain_carried(name: str) -> str:
    return (
        f"the loop's next iteration would not see this value of '{name}'; "
        "to carry a value, make it with T.alloc_var, or else give the new one another name"
    )


class Unknown:
    """Refuses every use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def fail(self, *_: Any) -> NoReturn:
        raise refuse_ended(self._name)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self.fail()


_BINARY = "add sub mul truediv floordiv mod pow and or xor lshift rshift".split()  # noqa: SIM905
_OTHERS = "eq ne lt le gt ge neg abs invert bool index float len iter getitem call str repr"
for _method in (*_BINARY, *(f"r{each}" for each in _BINARY), *_OTHERS.split(), "hash"):
    setattr(Unknown, f"__{_method}__", Unknown.fail)


def _has_only_gained_keys(contents: Contents) -> bool:
    if not isinstance(contents.owner, dict):
        return False
    count, keys, values = len(contents.value) // 2, [*contents.owner], [*contents.owner.values()]
    return is_same((*keys[:count], *values[:count]), contents.value)


def _has_only_gained_defaults(contents: Contents) -> bool:
    """As a defaultdict does when it is read."""
    table = contents.owner
    if not isinstance(table, defaultdict) or not _has_only_gained_keys(contents):
        return False
    if not isinstance(table.default_factory, type | FunctionType):
        return False
    default = table.default_factory()
    return all(
        is_same(each, default) or (isinstance(each, list | dict | set) and not (each or default))
        for each in [*table.values()][len(contents.value) // 2 :]
    )


def _is_iterator(value: Any) -> bool:
    """To Python, a file that is printed to is one too."""
    return isinstance(value, Iterator) and not (
        hasattr(value, "writable") and (getattr(value, "closed", False) or value.writable())
    )


@dataclass
class _Block:
    """Of one open run-time loop or arm."""

    # By the `id` of each value that is older than the block, from its first use there.
    watches: dict[int, Watch] = field(default_factory=dict)
    # By the `id` of their owner, the fields that each had then.
    fields: dict[int, tuple[Any, set[str]]] = field(default_factory=dict)
    iterators: list[str] = field(default_factory=list)
    # The attributes that the block's own text has assigned, and has read before that.
    assigned: dict[tuple[int, str], Any] = field(default_factory=dict)
    read: dict[tuple[int, str], Any] = field(default_factory=dict)
    # The rest are by `id`. The containers of `watches`, as they were first seen.
    contents: dict[int, Contents] = field(default_factory=dict)
    # Containers that each iteration makes or clears before it reads them.
    fresh: dict[int, Any] = field(default_factory=dict)
    # The name of each container that the block's own text has read, and what it first found.
    found: dict[tuple[int, Access], tuple[str, Contents]] = field(default_factory=dict)
    # What may have run plain code, and the object that has it as an attribute.
    helpers: dict[tuple[int, int], tuple[Any, Any]] = field(default_factory=dict)

    def note_read(self, name: str, value: Any, access: Access) -> None:
        contents = self.contents.get(id(value))
        if contents and (id(value), access) not in self.found:
            self.found[id(value), access] = name, contents._replace(value=contents.read())

    def list_helpers(self) -> list[Helper]:
        return [Helper(*each) for each in self.helpers.values()]


class Effects:
    def __init__(self) -> None:
        self._blocks: dict[Scope, _Block] = {}
        # By their `id`.
        self._changed_containers: dict[int, Any] = {}
        # Of those, the dicts that have only gained keys, and whether with only defaults.
        self._grown: dict[int, bool] = {}
        # The slots that a helper has filled as its cache.
        self._filled: dict[tuple[int, str], Any] = {}
        # The attributes that blocks have watched, which a helper may reach by its arguments.
        self._fields: dict[tuple[int, str], Slot] = {}
        self._unknowns: list[tuple[Slot, Unknown]] = []
        # The last value of each name of a rewritten function, which `names` answers for.
        self._named: dict[str, Any] = {}

    def _list_blocks(self, scope: Scope, kinds: Any, home: Scope | None = None) -> list[_Block]:
        """The blocks around `scope` but not around `home`, innermost first."""
        common = set(home.climb()) if home else set()
        found = (s for s in scope.climb() if s not in common and isinstance(s.owner, kinds))
        return [self._blocks.setdefault(each, _Block()) for each in found]

    def check(self, name: str, value: Any, access: Access, scope: Scope) -> None:
        """Refuses a value that an ended block has changed, and notes the read for open loops."""
        if isinstance(value, Unknown):
            value.fail()
        if access == "add" or is_inert(value):
            return
        loops = self._list_blocks(scope, SERIAL_LOOPS)
        if access == "clear":
            for loop in loops:
                if not any(key == id(value) for key, _ in loop.found):
                    loop.fresh[id(value)] = value
            return
        if loops or self._changed_containers:
            for each in list_nested(value) if access == "whole" else [value]:
                gives_default = access == "item" and self._grown.get(id(each))
                if id(each) in self._changed_containers and not gives_default:
                    raise _refuse_changed(name)
                for loop in loops:
                    loop.note_read(name, each, access)
        if access != "attribute":
            self._check_helper(value, None, scope)

    def _check_helper(self, value: Any, owner: Any, scope: Scope) -> None:
        for block in self._list_blocks(scope, CONTROL):
            block.helpers[id(value), id(owner)] = value, owner
        if self._changed_containers:
            helper = Helper(value, owner)
            for container in self._changed_containers.values():
                if name := self._find_read(helper, container):
                    raise _refuse_changed(name)

    def _find_read(self, helper: Helper, container: Any) -> str | None:
        name = helper.find_read(container, self._fields.values())
        is_cache = id(container) in self._grown and (
            self._grown[id(container)] or name in helper.filled
        )
        return None if is_cache else name

    def use(self, name: str, value: Any, home: Scope, scope: Scope) -> None:
        """Code in `scope` has reached a value that was made in `home`, and may change it."""
        if is_inert(value):
            return
        blocks = [b for b in self._list_blocks(scope, CONTROL, home) if id(value) not in b.watches]
        if blocks and _is_iterator(value):
            blocks[0].iterators.append(name)
        elif blocks:
            watch = Watch([value], takes_every_field=True)
            for slot in watch.slots:
                if not isinstance(slot.owner, dict | CellType) and not is_inert(slot.value):
                    self._fields[id(slot.owner), slot.name] = slot
            for block in blocks:
                block.watches[id(value)] = watch
                for contents in watch.contents:
                    block.contents.setdefault(id(contents.owner), contents)
                for each in watch.objects:
                    block.fields.setdefault(id(each), (each, set(vars(each))))

    def define(self, name: str, value: Any, scope: Scope) -> None:
        """A container that a loop names, and has reached by no older name, is the loop's own."""
        self._named[name] = value
        if not is_inert(value) and (loops := self._list_blocks(scope, SERIAL_LOOPS)):
            for contents in Watch([value], takes_every_field=True).contents:
                for loop in loops:
                    if id(contents.owner) not in loop.contents:
                        loop.fresh[id(contents.owner)] = contents.owner

    def read_attribute(self, owner: Any, name: str, top: Scope, scope: Scope) -> Any:
        if (id(owner), name) in self._filled:
            raise refuse_ended(name)
        if isinstance(getter := getattr(type(owner), name, None), property):
            self._check_helper(getter, owner, scope)
            self.use(name, getter, top, scope)
        value = getattr(owner, name)
        if isinstance(value, MethodType | FunctionType):
            self.use(name, getattr(value, "__func__", value), top, scope)
        for block in self._list_blocks(scope, SERIAL_LOOPS):
            if (id(owner), name) not in block.assigned:
                block.read[id(owner), name] = owner
        return value

    def assign_attribute(self, owner: Any, name: str, differs: bool, scope: Scope) -> None:
        self._filled.pop((id(owner), name), None)
        for block in self._list_blocks(scope, CONTROL):
            is_older = id(owner) in block.fields or any(
                slot.owner is owner for watch in block.watches.values() for slot in watch.slots
            )
            if differs and is_older and (id(owner), name) in block.read:
                raise refuse(explain_carried(name))
            block.assigned[id(owner), name] = owner

    def close(self, scope: Scope) -> None:
        block = self._blocks.pop(scope, None)
        if block is None or not isinstance(scope.owner, CONTROL):
            return
        for name in block.iterators:
            raise refuse(f"a run-time loop or branch cannot advance Python's iterator '{name}'")
        is_loop = isinstance(scope.owner, SERIAL_LOOPS)
        for watch in block.watches.values():
            self._forget_contents(watch, block, is_loop)
        for watch in block.watches.values():
            self._forget_slots(watch, block, is_loop)
        self._forget_new_fields(block)

    def _forget(self, slot: Slot) -> None:
        value = slot.read()
        if not isinstance(value, Unknown):
            self._unknowns.append((slot._replace(value=value), Unknown(slot.name)))
            slot.write(self._unknowns[-1][1])

    def _forget_slots(self, watch: Watch, block: _Block, is_loop: bool) -> None:
        for slot in watch.slots:
            now = slot.read()
            if not slot.name or slot.value is MISSING or is_same(now, slot.value):
                continue
            if isinstance(slot.owner, CellType) and self._named.get(slot.name, MISSING) is now:
                continue
            is_assigned = (id(slot.owner), slot.name) in block.assigned
            may_be_cache = slot.value is None and not is_assigned and not is_run_time(now)
            if may_be_cache and any(slot.name in each.filled for each in block.list_helpers()):
                self._filled[id(slot.owner), slot.name] = slot.owner
                continue
            counts = is_scalar(slot.value) and isinstance(now, int | float)
            if is_loop and counts and not is_assigned:
                raise refuse(explain_carried(slot.name))
            self._forget(slot)

    def _forget_contents(self, watch: Watch, block: _Block, is_loop: bool) -> None:
        for contents in watch.contents:
            if contents.holds():
                continue
            if is_loop and len(contents.read()) < len(contents.value):
                raise refuse(
                    "a run-time loop cannot take items from a Python container, since Python "
                    "runs it just once; use T.alloc_local"
                )
            key = id(contents.owner)
            may_be_cache = key in self._grown or key not in self._changed_containers
            if may_be_cache and _has_only_gained_keys(contents):
                self._grown[key] = self._grown.get(key, True) and _has_only_gained_defaults(
                    contents
                )
            else:
                self._grown.pop(key, None)
            self._changed_containers[key] = contents.owner
            if is_loop and key not in block.fresh and (name := self._find_carried(key, block)):
                raise refuse(
                    f"this loop reads and changes '{name}', but Python runs it just once; "
                    "use T.alloc_local, or loop over a list, which Python unrolls"
                )

    def _find_carried(self, key: int, loop: _Block) -> str | None:
        """The name by which the next iteration would read the change of a container."""
        container = self._changed_containers[key]
        for (each, access), (name, found) in loop.found.items():
            # Every iteration would give a key the same value, but make a list longer.
            is_settled = found.holds() or (access == "item" and key in self._grown)
            if each == key and (isinstance(container, list | deque) or not is_settled):
                return name
        names = (self._find_read(helper, container) for helper in loop.list_helpers())
        return next(filter(None, names), None)

    def _forget_new_fields(self, block: _Block) -> None:
        """One that a helper has added, as a cache does, is the same on every path that has it."""
        for owner, old in block.fields.values():
            for name in vars(owner).keys() - old:
                hides = is_scalar(getattr(type(owner), name, None))
                if is_scalar(vars(owner)[name]) and (hides or (id(owner), name) in block.assigned):
                    self._forget(find_item_slot(owner, vars(owner), name))

    def restore(self) -> None:
        """Gives back the values that Python had."""
        for slot, unknown in self._unknowns:
            if slot.read() is unknown and slot.value is MISSING:
                delattr(slot.owner, slot.name)
            elif slot.read() is unknown:
                slot.write(slot.value)
