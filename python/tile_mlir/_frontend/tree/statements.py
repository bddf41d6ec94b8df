"""What a traced function does, as a tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tile_mlir._frontend.tree.buffers import Buffer, Element
from tile_mlir._frontend.tree.expressions import Const, Counter, Expr, Var, walk
from tile_mlir._frontend.tree.layouts import Fragment
from tile_mlir._frontend.tree.relocations import Relocation
from tile_mlir._support.places import Place


@dataclass(eq=False)
class Statement:
    place: Place = field(default=Place("<unknown>", 0), kw_only=True)

    @property
    def inputs(self) -> Sequence[Expr]:
        """What it evaluates itself."""
        return ()

    @property
    def blocks(self) -> Sequence[Block]:
        return ()


Block = list[Statement]


@dataclass(eq=False)
class Let(Statement):
    var: Var
    value: Expr

    @property
    def inputs(self) -> Sequence[Expr]:
        return (self.value,)


@dataclass(eq=False)
class Declare(Statement):
    """Allocates a local array or a workspace, or makes the tensor at an address."""

    buffer: Buffer

    @property
    def inputs(self) -> Sequence[Expr]:
        return () if self.buffer.address is None else (self.buffer.address,)


@dataclass(eq=False)
class Store(Statement):
    target: Element
    value: Expr

    @property
    def inputs(self) -> Sequence[Expr]:
        return (*self.target.operands, self.value)


@dataclass(eq=False)
class Atomic(Store):
    combiner: str
    old: Var


@dataclass(frozen=True, eq=False)
class Index:
    """An operand of an `Op` that MLIR wants as an `index`."""

    value: Expr


@dataclass(frozen=True, eq=False)
class Window:
    """An operand of an `Op` that is a tile, or a part of one, in a given shape."""

    buffer: Buffer
    shape: tuple[int, ...]
    # None for the whole tile. Else, where the part starts, and its extents by dimension.
    origin: tuple[Expr, ...] | None = None
    along: dict[int, int] = field(default_factory=dict)


@dataclass(eq=False)
class Op(Statement):
    """One op. `{0}` in the text is an operand, and `{0.type}` its type.

    `{fast_accum}` is that flag under fast math, and otherwise nothing. `{pad}` is the safe
    value of the tensor among the operands, if it has one.
    """

    text: str
    operands: Sequence[Expr | Index | Window | Buffer] = ()
    # A `Counter` among them is an `index`.
    results: Sequence[Var] = ()

    @property
    def inputs(self) -> Sequence[Expr]:
        found: list[Expr] = []
        for operand in self.operands:
            if isinstance(operand, Expr | Index):
                found.append(operand.value if isinstance(operand, Index) else operand)
            elif isinstance(operand, Window):
                found += operand.origin or ()
        return found


@dataclass(eq=False)
class Assume(Statement):
    condition: Expr

    @property
    def inputs(self) -> Sequence[Expr]:
        return (self.condition,)


@dataclass(eq=False)
class If(Statement):
    condition: Expr
    body: Block = field(default_factory=list)
    otherwise: Block = field(default_factory=list)

    @property
    def inputs(self) -> Sequence[Expr]:
        return (self.condition,)

    @property
    def blocks(self) -> Sequence[Block]:
        return self.body, self.otherwise


@dataclass(eq=False)
class Group(If):
    """A `T.sblock`, whose condition is true. It bounds what a `Pad` applies to."""


@dataclass(eq=False)
class Pad(Statement):
    """What loads outside a tensor give, in the rest of its block."""

    tensor: Buffer
    value: Const


@dataclass(eq=False)
class Nest(Statement):
    """Runs its body for each point of its counters."""

    counters: list[Counter]
    body: Block = field(default_factory=list, kw_only=True)

    @property
    def inputs(self) -> Sequence[Expr]:
        return [bound for each in self.counters for bound in (each.first, each.stop)]

    @property
    def blocks(self) -> Sequence[Block]:
        return (self.body,)


@dataclass(eq=False)
class For(Nest):
    """One counter, in order. It is pipelined if it has stages, even 0."""

    step: int = 1
    stages: int | None = None


@dataclass(eq=False)
class Parallel(Nest):
    """Its counters run from 0."""

    layout: Fragment | None = None


@dataclass(eq=False)
class Launch(Nest):
    """Its counters are the block's numbers."""

    thread_shape: tuple[int, ...]
    thread: Counter
    rasterization: str = ""
    tiles: list[Buffer] = field(default_factory=list)
    is_manual: bool = False
    # What T.rng_init has made.
    generator: Any = None
    # The number of lanes in a warp, once the kernel has asked for it.
    warp_size: Counter | None = None
    cluster: tuple[int, ...] = ()
    # For each group, the arrivals that each of its barriers waits for.
    mbarriers: dict[Buffer, list[int]] = field(default_factory=dict)
    # What T.annotate_layout has said of fragments and of tensors, by their allocations.
    layouts: dict[Buffer, Fragment] = field(default_factory=dict)
    relocations: dict[Buffer, Relocation] = field(default_factory=dict)


@dataclass(eq=False)
class Specialized(Statement):
    """Only some of the block's threads run its body."""

    threads: range
    body: Block = field(default_factory=list)

    @property
    def blocks(self) -> Sequence[Block]:
        return (self.body,)


@dataclass(eq=False)
class While(Statement):
    # What must run before each test.
    before: Block
    condition: Expr
    body: Block = field(default_factory=list)

    @property
    def inputs(self) -> Sequence[Expr]:
        return (self.condition,)

    @property
    def blocks(self) -> Sequence[Block]:
        return self.before, self.body


@dataclass(eq=False)
class Jump(Statement):
    """Stands only until its loop has been traced."""

    kind: Literal["break", "continue"]


SERIAL_LOOPS = (For, While)
LOOPS = (*SERIAL_LOOPS, Parallel)
CONTROL = (If, *LOOPS)


def descend(block: Sequence[Statement]) -> Iterator[Statement]:
    """Every statement, in the order of the text."""
    for statement in block:
        yield statement
        for inner in statement.blocks:
            yield from descend(inner)


def find_loads(statement: Statement) -> list[Element]:
    """Those of the statement itself."""
    reading = (each for each in statement.inputs if each.reads)
    return [node for node in walk(reading) if isinstance(node, Element)]


def find_stores(block: Sequence[Statement]) -> list[Element]:
    return [each.target for each in descend(block) if isinstance(each, Store)]


def find_accesses(statement: Statement) -> list[Element]:
    """Its own loads, and what it stores to."""
    return find_loads(statement) + ([statement.target] if isinstance(statement, Store) else [])


def list_arrays(block: Sequence[Statement]) -> list[Buffer]:
    """Those that its statements access or take as operands, each once."""
    found: list[object] = []
    for statement in descend(block):
        found += (each.buffer for each in find_accesses(statement))
        operands = statement.operands if isinstance(statement, Op) else ()
        found += (each.buffer if isinstance(each, Window) else each for each in operands)
    return list(dict.fromkeys(each for each in found if isinstance(each, Buffer)))


def list_written(statement: Statement) -> list[Buffer]:
    """The allocations that it writes itself. An op may write any of its operands."""
    if isinstance(statement, Store):
        return [statement.target.buffer.base]
    operands = statement.operands if isinstance(statement, Op) else ()
    arrays = (each.buffer if isinstance(each, Window) else each for each in operands)
    return [each.base for each in arrays if not isinstance(each, Expr | Index)]
