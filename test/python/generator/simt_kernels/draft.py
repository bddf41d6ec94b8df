"""A kernel that is being written: its text, its arguments, and what the next line may use."""

import itertools
import math
import random
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeVar

from .model.numbers import count_bits

Choice = TypeVar("Choice")
Shape = tuple[int, ...]


class Machine(NamedTuple):
    """What the devices of a run allow."""

    warp: int = 32
    has_roles: bool = False
    has_addresses: bool = True


class Value(NamedTuple):
    name: str
    dtype: str
    is_uniform: bool = False
    is_variable: bool = False


class Counter(NamedTuple):
    """It is never negative, and stays below its extent."""

    name: str
    extent: int
    is_uniform: bool = True


class Buffer(NamedTuple):
    name: str
    shape: Shape
    dtype: str
    space: str
    has_layout: bool = False


@dataclass
class Scope:
    # Which threads run it: all, those that their numbers select, or any.
    flow: Literal["uniform", "selected", "divergent"]
    # Each aligned group of this many lanes is either all here or all elsewhere.
    group: int
    # The threads that are here, if that is known.
    span: range | None
    counters: tuple[Counter, ...]
    # The counters that tell each run of it from the others. Outputs are indexed by them.
    origin: tuple[Counter, ...]
    values: tuple[Value, ...] = ()
    # Tiles and local arrays that hold values, and the names of those that another arm may read.
    buffers: tuple[Buffer, ...] = ()
    frozen: frozenset[str] = frozenset()
    # What it has defined, and must store in an output before it ends.
    pending: tuple[Value | Buffer, ...] = ()
    # False in a parallel loop that must not depend on the thread.
    sees_thread: bool = True
    depth: int = 0


@dataclass
class Text:
    lines: list[str] = field(default_factory=list)
    # The annotation and the data of each argument, by name.
    arguments: dict[str, tuple[str, Any]] = field(default_factory=dict)
    inputs: list[Buffer] = field(default_factory=list)
    # Where the declarations of the current top-level statement go.
    start: int = 0
    has_generator: bool = False
    shared_bytes: int = 0


class Draft:
    def __init__(self, rng: random.Random, machine: Machine, threads: int | Shape) -> None:
        self.rng, self.machine, self.thread_shape = rng, machine, threads
        self.threads = math.prod(threads) if isinstance(threads, tuple) else threads
        self.blocks = rng.choice([1, 1, 2])
        self.text = Text()
        block = Counter("b", self.blocks)
        self.scope = Scope(
            "uniform",
            math.gcd(self.threads, machine.warp),
            range(self.threads),
            (block, Counter("t", self.threads, False)),
            (block,) if self.blocks > 1 else (),
        )
        self._numbers = itertools.count()
        self._indent = 2
        further = f" + {threads[0]} * T.get_thread_binding(1)" if isinstance(threads, tuple) else ""
        self.emit(f"t = T.get_thread_binding(){further}")

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, choices: Sequence[Choice] | dict[Choice, float]) -> Choice:
        """A dict gives weights."""
        if isinstance(choices, dict):
            return self.rng.choices(list(choices), list(choices.values()))[0]
        return self.rng.choice(choices)

    def pick_recent(self, choices: Sequence[Choice]) -> Choice:
        return choices[-1] if self.chance(0.5) else self.pick(choices)

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def emit(self, line: str) -> None:
        self.text.lines.append("    " * self._indent + line)

    def declare(self, line: str) -> None:
        """Before the current top-level statement, where the whole block runs it."""
        self.text.lines.insert(self.text.start, "        " + line)
        self.text.start += 1

    def add_argument(self, prefix: str, annotation: str, data: Any) -> str:
        name = self.name(prefix)
        self.text.arguments[name] = annotation, data
        return name

    def allocate(self, space: str, shape: Shape, dtype: str) -> Buffer:
        name = self.name(space[0].upper())
        self.declare(f'{name} = T.alloc_{space}({shape}, "{dtype}")')
        if space == "shared":
            self.text.shared_bytes += math.prod(shape) * max(count_bits(dtype) // 8, 1)
        return Buffer(name, shape, dtype, space)

    def publish(self, made: Value | Buffer) -> None:
        """Later lines may read it."""
        if isinstance(made, Value):
            self.scope.values += (made,)
        else:
            self.scope.buffers += (made,)
        self.scope.pending += (made,)

    def define(self, text: str, dtype: str, is_uniform: bool = False) -> Value:
        value = Value(self.name("v"), dtype, is_uniform)
        self.emit(f"{value.name} = {text}")
        self.publish(value)
        return value

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.emit(head)
        self._indent += 1
        yield
        self._indent -= 1

    @contextmanager
    def narrow(self, **changes: Any) -> Iterator[None]:
        """What is defined inside is not seen afterwards."""
        outer = self.scope
        self.scope = replace(outer, pending=(), **changes)
        yield
        self.scope = outer

    def save(self) -> tuple[Text, Scope]:
        text = self.text
        copies = list(text.lines), dict(text.arguments), list(text.inputs)
        return Text(*copies, text.start, text.has_generator, text.shared_bytes), replace(self.scope)

    def restore(self, saved: tuple[Text, Scope]) -> None:
        self.text, self.scope = saved

    def write_source(self) -> str:
        parameters = "".join(f"    {k}: {v[0]},\n" for k, v in self.text.arguments.items())
        launch = f"    with T.Kernel({self.blocks}, threads={self.thread_shape}) as b:\n"
        head = f"import tile_mlir.language as T\n\n\n@T.prim_func\ndef kernel(\n{parameters}):\n"
        return head + launch + "".join(f"{line}\n" for line in self.text.lines)

    def count_uses(self, name: str) -> int:
        return len(re.findall(rf"\b{name}\b", "\n".join(self.text.lines)))
