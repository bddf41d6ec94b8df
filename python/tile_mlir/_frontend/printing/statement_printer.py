"""Statements as `tile` and `scf` ops."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from tile_mlir._frontend.printing.crossings import crosses_trips
from tile_mlir._frontend.printing.ranges import check_ranges, check_signs
from tile_mlir._frontend.printing.roles import Role, split_roles
from tile_mlir._frontend.printing.scalar_printer import INDEX, ScalarPrinter
from tile_mlir._frontend.printing.threads import Plan
from tile_mlir._frontend.printing.writer import Value, join, join_types, spell_type
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.expressions import Const, Counter, Expr, as_expr
from tile_mlir._frontend.tree.statements import (
    Atomic,
    Block,
    Declare,
    For,
    If,
    Index,
    Launch,
    Let,
    Op,
    Parallel,
    Statement,
    Store,
    While,
    Window,
    find_accesses,
    find_written_locals,
)


class StatementPrinter:
    def __init__(self, scalars: ScalarPrinter, declare_tensor: Callable[[Buffer], None]) -> None:
        self._scalars = scalars
        self._writer = scalars.writer
        self._declare_tensor = declare_tensor
        # That of the kernel being printed.
        self._plan: Plan | None = None
        self._is_in_parallel = False
        self.remarks: list[str] = []

    def print_block(self, block: Block) -> None:
        printers: dict[type, Callable[[Any], None]] = {
            Let: self._print_let,
            Declare: self._print_declare,
            Store: lambda store: self._scalars.store(store.target, store.value),
            Atomic: self._print_atomic,
            Op: self._print_op,
            If: self._print_if,
            For: self._print_for,
            While: self._print_while,
            Parallel: self._print_parallel,
            Launch: self._print_launch,
        }
        for statement in block:
            self._writer.place = statement.place
            self._scalars.start_statement()
            if self._plan is None:
                self._check_host_code(statement)
            printers[type(statement)](statement)

    @staticmethod
    def _check_host_code(statement: Statement) -> None:
        for buffer in (each.buffer for each in find_accesses(statement)):
            if buffer.space != "local":
                raise statement.place.refuse(f"{buffer} can be accessed only inside T.Kernel")

    def _print_let(self, let: Let) -> None:
        is_index = isinstance(let.var, Counter)
        self._scalars.bind(
            let.var, (self._scalars.index if is_index else self._scalars.value)(let.value)
        )

    def _print_declare(self, declare: Declare) -> None:
        buffer = declare.buffer
        if buffer.space == "global":
            self._declare_tensor(buffer)
        elif self._plan and self._plan.varies(buffer):
            self._allocate(buffer)
        else:
            zero = self._scalars.value(Const(0, buffer.dtype))
            self._scalars.cells[buffer] = [zero] * math.prod(buffer.extents)

    def _allocate(self, buffer: Buffer) -> None:
        own = spell_type(buffer)
        self._writer.place = buffer.place
        self._writer.values[buffer] = self._writer.define(
            f"tile.{buffer.space} : {own}", own, buffer.name
        )

    def _print_atomic(self, atomic: Atomic) -> None:
        value = self._scalars.value(atomic.value)
        text = f"tile.atomic {atomic.combiner} {value}, {self._scalars.address(atomic.target)}"
        self._scalars.bind(atomic.old, self._writer.define(text, value.type))

    def _print_window(self, window: Window) -> Value:
        tile = self._scalars.array(window.buffer)
        if window.origin is not None:
            own = spell_type(window.buffer, list(window.along.values()))
            part = f"{tile}[{self._scalars.indices(window.origin)}] along {list(window.along)}"
            tile = self._writer.compute(f"tile.slice {part} : {tile.type} to {own}", own)
        own = spell_type(window.buffer, window.shape)
        if own == tile.type:
            return tile
        return self._writer.compute(f"tile.view {tile} : {tile.type} to {own}", own)

    def _print_operand(self, operand: Expr | Index | Window | Buffer) -> Value:
        if isinstance(operand, Expr):
            return self._scalars.value(operand)
        if isinstance(operand, Index):
            return self._scalars.index(operand.value)
        if isinstance(operand, Window):
            return self._print_window(operand)
        return self._scalars.array(operand)

    def _print_op(self, op: Op) -> None:
        if op.is_collective and self._is_in_parallel:
            raise op.place.refuse(
                "the whole block runs this together, so it cannot be in T.Parallel"
            )
        operands = map(self._print_operand, op.operands)
        self._writer.op(op.text.format(*operands, fast_accum=" fast_accum" * self._scalars.is_fast))

    # The arrays that are held in cells pass through control flow as its values.

    def _list_carried(self, statement: Statement) -> list[Buffer]:
        return [each for each in find_written_locals([statement]) if each in self._scalars.cells]

    def _get_cells(self, arrays: Sequence[Buffer]) -> list[Value]:
        return [cell for array in arrays for cell in self._scalars.cells[array]]

    def _set_cells(self, arrays: Sequence[Buffer], values: Sequence[Value]) -> None:
        rest = iter(values)
        for array in arrays:
            self._scalars.cells[array] = [next(rest) for _ in self._scalars.cells[array]]

    def _name_cells(self, arrays: Sequence[Buffer]) -> list[Value]:
        cells = self._scalars.cells
        return [self._writer.fresh(cell.type, a.name) for a in arrays for cell in cells[a]]

    def _print_region(self, block: Block, arrays: Sequence[Buffer], start: Sequence[Value]) -> None:
        """The block sees `start` in the arrays, and yields what it leaves there."""
        outer = dict(self._scalars.cells)
        self._set_cells(arrays, start)
        self.print_block(block)
        if values := self._get_cells(arrays):
            self._writer.op(f"scf.yield {join(values)} : {join_types(values)}")
        self._scalars.cells = outer

    def _print_if(self, branch: If) -> None:
        condition = self._scalars.value(branch.condition)
        arrays = self._list_carried(branch)
        start, results = self._get_cells(arrays), self._name_cells(arrays)
        head = f"scf.if {condition}" + (f" -> ({join_types(results)})" if results else "")
        has_else = bool(results or branch.otherwise)
        with self._writer.region(head, not has_else, results):
            self._print_region(branch.body, arrays, start)
        if has_else:
            with self._writer.region("} else"):
                self._print_region(branch.otherwise, arrays, start)
        self._set_cells(arrays, results)

    def _bind_counters(self, counters: Sequence[Counter], values: Sequence[Value]) -> None:
        for counter, value in zip(counters, values, strict=True):
            self._scalars.bind(counter, value)

    def _name_counters(self, counters: Sequence[Counter]) -> list[Value]:
        return [self._writer.fresh(INDEX, counter.name) for counter in counters]

    def _can_pipeline(self, loop: For, arrays: Sequence[Buffer]) -> bool:
        plan = self._plan
        if loop.stages is None or plan is None or plan.varies(loop) or self._is_in_parallel:
            return False
        for array in (each for each in arrays if crosses_trips(each, loop, plan.body)):
            if loop.stages:
                reason = f"the loop carries '{array.name}', so its loads do not run ahead"
                self.remarks.append(f"{loop.place}: remark: {reason}")
            return False
        return True

    def _print_for(self, loop: For) -> None:
        [counter] = self._name_counters(loop.counters)
        first, stop, step = map(self._scalars.index, [*loop.inputs, as_expr(loop.step)])
        bounds = f"{counter} = {first} to {stop} step {step}"
        arrays = self._list_carried(loop)
        head = f"scf.for {bounds}"
        if self._can_pipeline(loop, arrays):
            head, arrays = f"tile.pipelined {bounds} stages({loop.stages})", []
        inner, results = self._name_cells(arrays), self._name_cells(arrays)
        if results:
            pairs = [f"{a} = {b}" for a, b in zip(inner, self._get_cells(arrays), strict=True)]
            head += f" iter_args({join(pairs)}) -> ({join_types(results)})"
        with self._writer.region(head, results=results):
            self._bind_counters(loop.counters, [counter])
            self._print_region(loop.body, arrays, inner)
        self._set_cells(arrays, results)

    def _print_while(self, loop: While) -> None:
        if loop.before and any(isinstance(each, Declare) for each in loop.before):
            raise loop.place.refuse("the condition of a 'while' cannot allocate")
        arrays = self._list_carried(loop)
        tested, inner, results = (self._name_cells(arrays) for _ in range(3))
        pairs = [f"{a} = {b}" for a, b in zip(tested, self._get_cells(arrays), strict=True)]
        types = join_types(results)
        with self._writer.region(
            f"scf.while ({join(pairs)}) : ({types}) -> ({types})", False, results
        ):
            self._set_cells(arrays, tested)
            self.print_block(loop.before)
            self._scalars.start_statement()
            condition = self._scalars.value(loop.condition)
            passed = f" {join(self._get_cells(arrays))} : {types}" if arrays else ""
            self._writer.op(f"scf.condition({condition}){passed}")
        with self._writer.region("} do"):
            self._writer.line(f"^body({join([f'{v}: {v.type}' for v in inner])}):")
            self._print_region(loop.body, arrays, inner)
            if not arrays:
                self._writer.op("scf.yield")
        self._set_cells(arrays, results)

    def _print_parallel(self, loop: Parallel) -> None:
        counters = self._name_counters(loop.counters)
        extents = [int(counter.stop) for counter in loop.counters]
        with self._writer.region(f"tile.parallel ({join(counters)}) in ({join(extents)})"):
            self._bind_counters(loop.counters, counters)
            self._is_in_parallel = True
            self._print_region(loop.body, [], [])
            self._is_in_parallel = False

    def _print_launch(self, launch: Launch) -> None:
        if outer := find_written_locals(launch.body):
            raise outer[0].place.refuse(
                f"a kernel writes '{outer[0].name}', so allocate it inside T.Kernel"
            )
        check_ranges(launch.body, {})
        check_signs(launch.body)
        grid = self._scalars.indices([counter.stop for counter in launch.counters])
        blocks = self._name_counters(launch.counters)
        roles = split_roles(launch)
        head = f"threads({int((roles[0] if roles else launch).thread.stop)}){launch.rasterization}"
        head += f" cluster {list(launch.cluster)}" * bool(launch.cluster)
        head += " manual" * launch.is_manual
        with self._writer.region(f"tile.launch ({join(blocks)}) in ({grid}) {head}"):
            self._bind_counters(launch.counters, blocks)
            for tile in launch.tiles:
                if not roles or tile.space == "shared":
                    self._allocate(tile)
            for group, arrivals in launch.mbarriers.items():
                self._writer.place = group.place
                self._writer.values[group] = self._writer.define(
                    f"tile.mbarriers {arrivals}", "!tile.mbarriers"
                )
            self._writer.place = launch.place
            if roles:
                self._print_roles(roles, launch)
            else:
                self._print_team(launch.body, launch.thread)

    def _print_roles(self, roles: list[Role], launch: Launch) -> None:
        head = f"tile.roles threads {[len(role.threads) for role in roles]}"
        if roles[0].registers is not None:
            head += f" registers {[role.registers for role in roles]} blocks_per_sm 1"
        for role in roles:
            opening = head if role is roles[0] else "},"
            with self._writer.region(opening, is_last=role is roles[-1]):
                for fragment in (each for each in role.fragments if each in launch.tiles):
                    self._allocate(fragment)
                self._writer.place = launch.place
                self._print_team(role.body, role.thread)

    def _print_team(self, body: Block, thread: Counter) -> None:
        self._plan = plan = Plan(body, thread)
        if plan.is_per_thread:
            number = self._name_counters([thread])
            with self._writer.region(f"tile.threads ({join(number)})"):
                self._bind_counters([thread], number)
                self._print_region(plan.body, [], [])
        else:
            self._print_region(plan.body, [], [])
        self._plan = None
