"""From TileLang's threads to Tile's.

In TileLang each thread runs the whole kernel. In Tile the block runs it once, unless it stands in
`tile.threads`. So a kernel gets that region only if something in it *varies* by thread, and then:

1. A parallel loop that uses what varies becomes a serial loop of each thread over its share.
2. A store that all threads would make alike is made by the first.
3. A barrier stands between accesses of a tile that conflict, as TileLang would put one.
"""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from tile_mlir._frontend.printing.barriers import BARRIER, add_barriers
from tile_mlir._frontend.printing.crossings import crosses_trips
from tile_mlir._frontend.tree.buffers import Buffer, Element
from tile_mlir._frontend.tree.expressions import Counter, Expr, as_expr, walk
from tile_mlir._frontend.tree.statements import (
    Atomic,
    Block,
    Declare,
    For,
    If,
    Let,
    Nest,
    Op,
    Parallel,
    Statement,
    Store,
    descend,
    find_loads,
    find_stores,
    find_written_locals,
    is_collective,
    rebuild,
)

# A larger local array is never held in one value for each element.
_MAX_CELLS = 64


def is_whole_per_thread(loop: Parallel) -> bool:
    """TileLang does not share out a loop that only fills local arrays."""
    loads = (load for each in descend(loop.body) for load in find_loads(each))
    stores = find_stores(loop.body)
    return (
        bool(stores)
        and all(each.buffer.space == "local" and not each.buffer.is_variable for each in stores)
        and all(load.buffer.space != "fragment" for load in loads)
    )


def _as_serial(loop: Parallel) -> Statement:
    body = loop.body
    for counter in reversed(loop.counters):
        body = [For([counter], body=body, place=loop.place)]
    return body[0]


def _nest_serially(block: Block, is_inside: bool = False) -> Block:
    """A copy in which no parallel loop holds another."""
    result = []
    for given in block:
        statement = given
        if isinstance(given, Parallel) and (is_inside or is_whole_per_thread(given)):
            statement = _as_serial(given)
        is_parallel = is_inside or isinstance(statement, Parallel)
        result.append(rebuild(statement, partial(_nest_serially, is_inside=is_parallel)))
    return result


def _identify_source(node: Expr) -> int:
    return id(node.buffer.base if isinstance(node, Element) else node)


def _find_escaping_arrays(body: Block) -> Iterator[Buffer]:
    for loop in descend(body):
        if isinstance(loop, Parallel):
            arrays = find_written_locals(loop.body)
            yield from (array for array in arrays if crosses_trips(array, loop, body))


def _find_large_arrays(body: Block) -> Iterator[Buffer]:
    for statement in descend(body):
        if isinstance(statement, Declare) and math.prod(statement.buffer.extents) > _MAX_CELLS:
            yield statement.buffer


class Plan:
    """The body of a kernel or a role, as Tile is to run it. `thread` numbers its threads."""

    def __init__(self, body: Block, thread: Counter) -> None:
        self._thread = thread
        self._count = int(thread.stop)
        self.body = _nest_serially(body)
        # What varies, by its `id`. Holding it keeps a later object from getting that `id`.
        self._varying: dict[int, object] = {id(thread): thread}
        self.is_per_thread = False
        self._mark_all(_find_escaping_arrays(self.body))
        # The rest is the same in all threads, though Tile cannot see that.
        self._different = set(self._varying)
        self._mark_all(_find_large_arrays(self.body))
        if self.is_per_thread:
            self.body = self._arrange(self.body, False)
            add_barriers(self.body, self.varies)
            self._keep_control_uniform()

    def varies(self, thing: Buffer | Statement) -> bool:
        return id(thing) in self._varying

    def _mark(self, thing: object) -> None:
        self._varying[id(thing)] = thing
        self.is_per_thread = True

    def _uses_varying(self, statement: Statement) -> bool:
        return any(_identify_source(node) in self._varying for node in walk(statement.inputs))

    def _mark_all(self, arrays: Iterable[Buffer]) -> None:
        """Marks the arrays, and all that depends on what is marked."""
        for array in arrays:
            self._mark(array)
        count = 0
        while count != len(self._varying):
            count = len(self._varying)
            self._spread(self.body, False, None)

    def _spread(self, block: Block, is_diverged: bool, loop: Parallel | None) -> None:
        """`loop` is the parallel loop round `block`, while that is still one."""
        for statement in block:
            differs = is_diverged or self._uses_varying(statement)
            if isinstance(statement, Store) and self.varies(statement.target.buffer.base):
                differs = True
            if isinstance(statement, Atomic) and loop is None:
                differs = True
            if differs:
                self._note_difference(statement, loop)
            if isinstance(statement, Parallel):
                if is_diverged:
                    raise _refuse_divergence(statement)
                if self.varies(statement):
                    self._spread(statement.body, True, None)
                else:
                    self._spread(statement.body, False, statement)
            else:
                for inner in statement.blocks:
                    self._spread(inner, differs, loop)

    def _note_difference(self, statement: Statement, loop: Parallel | None) -> None:
        self._mark(loop or statement)
        if isinstance(statement, Let):
            self._mark(statement.var)
        elif isinstance(statement, Atomic):
            self._mark(statement.old)
        elif isinstance(statement, Store) and statement.target.buffer.space == "local":
            self._mark(statement.target.buffer.base)
        elif isinstance(statement, Nest):
            for counter in statement.counters:
                self._mark(counter)
        elif isinstance(statement, Op) and statement.is_collective:
            raise _refuse_divergence(statement)

    def _keep_control_uniform(self) -> None:
        """Tile takes a value for uniform only if no block that computes it also acts on memory.

        A block with a barrier is exempt, so each gets one that a barrier's control depends on,
        or a value that such control carries.
        """
        needed: set[int] = set()
        count = -1
        while count != len(needed):
            count = len(needed)
            for statement in descend(self.body):
                own = getattr(statement, "var", None)
                arrays = find_written_locals([statement])
                is_needed = any(id(each) in needed for each in [own, *arrays])
                holds_barrier = any(map(is_collective, descend([statement])))
                if self.varies(statement) or not (is_needed or holds_barrier):
                    continue
                needed.update(map(_identify_source, walk(statement.inputs)))
                if holds_barrier:
                    needed.update(id(each) for each in arrays if not self.varies(each))
                # A barrier in an inner branch goes if the compiler can decide that branch.
                parts = (
                    chain(*statement.blocks) if isinstance(statement, If) else descend([statement])
                )
                is_exempt = any(map(is_collective, parts))
                if is_needed and not is_exempt and any(map(self.varies, descend([statement]))):
                    statement.blocks[-1].append(Op(BARRIER, place=statement.place))
                    count = -1

    def _share_out(self, loop: Parallel) -> Statement:
        extents = [int(counter.stop) for counter in loop.counters]
        total = math.prod(extents)
        trip = Counter(as_expr(0), as_expr(-(-total // self._count)))
        number: Expr = trip * self._count + self._thread
        body: Block = [
            Let(counter, number // math.prod(extents[dim + 1 :]) % extents[dim], place=loop.place)
            for dim, counter in enumerate(loop.counters)
        ]
        body += loop.body
        if total % self._count:
            body = [If(number < total, body, place=loop.place)]
        shared = For([trip], body=body, place=loop.place)
        self._mark(shared)
        return shared

    def _arrange(self, block: Block, is_diverged: bool) -> Block:
        result: Block = []
        for statement in block:
            place = statement.place
            is_alike = not is_diverged and not self.varies(statement)
            if isinstance(statement, Parallel):
                if is_alike:
                    result.append(statement)
                else:
                    barriers = [Op(BARRIER, place=place) for _ in range(2)]
                    result += [barriers[0], self._share_out(statement), barriers[1]]
            elif acts_on_memory(statement) and id(statement) not in self._different:
                # The barriers keep the other threads' loads away from it.
                once = If(self._thread == 0, [statement], place=place)
                self._mark(once)
                barriers = [Op(BARRIER, place=place) for _ in range(0 if is_diverged else 2)]
                result += [*barriers[:1], once, *barriers[1:]]
            else:
                for inner in statement.blocks:
                    inner[:] = self._arrange(inner, not is_alike)
                result.append(statement)
        return result


def acts_on_memory(statement: Statement) -> bool:
    return isinstance(statement, Store) and statement.target.buffer.space != "local"


def _refuse_divergence(statement: Statement) -> Exception:
    return statement.place.refuse(
        "the whole block runs this together, so neither it nor a loop or branch round it "
        "may depend on the thread"
    )
