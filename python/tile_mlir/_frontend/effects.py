"""What run-time loops and branches do to Python's own objects.

Python runs such a block once, whether the kernel will run it never or often. So once the block has
ended, whatever it has changed is unknown, and no iteration can hand anything on to the next.
`names` keeps these rules for a function's names, and this for all else:

1. Until the trace ends, a changed attribute, global or closure variable holds an `Unknown`.
2. A changed container cannot be read, but more can be added to it.
3. A serial loop cannot read an attribute and then assign it, count in one, or shrink a container.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CellType
from typing import TYPE_CHECKING, Any, NoReturn

from tile_mlir._frontend.expressions import is_scalar
from tile_mlir._frontend.places import refuse
from tile_mlir._frontend.statements import CONTROL, SERIAL_LOOPS
from tile_mlir._frontend.watch import MISSING, Slot, Watch, find_item_slot, is_inert, is_same

if TYPE_CHECKING:
    from tile_mlir._frontend.trace import Scope

_REMEDY = "to carry a value out, make it with T.alloc_var first"


def refuse_ended(name: str) -> Exception:
    return refuse(f"'{name}' was assigned in a run-time loop or branch that has ended; {_REMEDY}")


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


class Effects:
    def __init__(self) -> None:
        self._blocks: dict[Scope, _Block] = {}
        # By their `id`.
        self._changed_containers: dict[int, Any] = {}
        self._unknowns: list[tuple[Slot, Unknown]] = []
        # The last value of each name of a rewritten function, which `names` answers for.
        self.named: dict[str, Any] = {}

    def _list_blocks(self, scope: Scope, kinds: Any, home: Scope | None = None) -> list[_Block]:
        """Those round `scope` but not `home`, from the innermost."""
        common = set(home.climb()) if home else set()
        found = (s for s in scope.climb() if s not in common and isinstance(s.owner, kinds))
        return [self._blocks.setdefault(each, _Block()) for each in found]

    def check(self, name: str, value: Any) -> None:
        """Refuses a value that an ended block has changed."""
        if isinstance(value, Unknown):
            value.fail()
        if id(value) in self._changed_containers:
            raise refuse(
                f"'{name}' was changed in a run-time loop or branch that has ended, which "
                "Python runs just once; use T.alloc_local, or fill it with T.alloc_var"
            )

    def use(self, name: str, value: Any, home: Scope, scope: Scope) -> None:
        """Code in `scope` has reached a value that was made in `home`, and may change it."""
        if is_inert(value):
            return
        blocks = [b for b in self._list_blocks(scope, CONTROL, home) if id(value) not in b.watches]
        if blocks and isinstance(value, Iterator):
            blocks[0].iterators.append(name)
        elif blocks:
            watch = Watch([value], takes_every_field=True)
            for block in blocks:
                block.watches[id(value)] = watch
                for each in watch.objects:
                    block.fields.setdefault(id(each), (each, set(vars(each))))

    def read_attribute(self, owner: Any, name: str, scope: Scope) -> None:
        for block in self._list_blocks(scope, SERIAL_LOOPS):
            if (id(owner), name) not in block.assigned:
                block.read[id(owner), name] = owner

    def assign_attribute(self, owner: Any, name: str, differs: bool, scope: Scope) -> None:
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
            self._forget_slots(watch, block, is_loop)
            self._forget_contents(watch, is_loop)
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
            if isinstance(slot.owner, CellType) and self.named.get(slot.name, MISSING) is now:
                continue
            counts = is_scalar(slot.value) and isinstance(now, int | float)
            if is_loop and counts and (id(slot.owner), slot.name) not in block.assigned:
                raise refuse(explain_carried(slot.name))
            self._forget(slot)

    def _forget_contents(self, watch: Watch, is_loop: bool) -> None:
        for contents in watch.contents:
            if contents.holds():
                continue
            if is_loop and len(contents.read()) < len(contents.value):
                raise refuse(
                    "a run-time loop cannot take items from a Python container, since Python "
                    "runs it just once; use T.alloc_local"
                )
            self._changed_containers[id(contents.owner)] = contents.owner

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
