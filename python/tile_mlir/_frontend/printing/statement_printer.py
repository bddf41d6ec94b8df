"""Statements as `tile` and `scf` ops."""

from collections.abc import Callable, Sequence
from typing import Any

from tile_mlir._frontend.printing.scalar_printer import INDEX, ScalarPrinter, is_made_in_kernel
from tile_mlir._frontend.printing.writer import Value, join, spell_owners, spell_type
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.expressions import Const, Counter, Expr, as_expr, walk
from tile_mlir._frontend.tree.layouts import Fragment
from tile_mlir._frontend.tree.statements import (
    Assume,
    Atomic,
    Block,
    Declare,
    For,
    Group,
    If,
    Index,
    Launch,
    Let,
    Op,
    Pad,
    Parallel,
    Specialized,
    Statement,
    Store,
    While,
    Window,
    descend,
    find_accesses,
    list_arrays,
)


class StatementPrinter:
    def __init__(self, scalars: ScalarPrinter, declare_tensor: Callable[[Buffer], None]) -> None:
        self._scalars = scalars
        self._writer = scalars.writer
        self._declare_tensor = declare_tensor
        # The kernel that is being printed.
        self._launch: Launch | None = None
        # What a T.ws has named for later ones of the same threads.
        self._exports: list[Let | Declare] = []

    def print_block(self, block: Block) -> None:
        printers: dict[type, Callable[[Any], None]] = {
            Let: self._print_let,
            Declare: self._print_declare,
            Store: lambda store: self._scalars.store(store.target, store.value),
            Atomic: self._print_atomic,
            Assume: lambda each: self._scalars.assume(each.condition),
            Op: self._print_op,
            If: self._print_if,
            Group: self._print_if,
            Pad: lambda pad: self._scalars.set_pad(pad.tensor, pad.value),
            For: self._print_for,
            While: self._print_while,
            Parallel: self._print_parallel,
            Specialized: self._print_specialized,
            Launch: self._print_launch,
        }
        for statement in block:
            self._writer.place = statement.place
            self._scalars.start_statement()
            if self._launch is None:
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
        if buffer.address is not None:
            self._scalars.array(buffer)
        elif buffer.space == "global":
            self._declare_tensor(buffer)
        else:
            self._allocate(buffer)

    def _allocate(self, buffer: Buffer, layout: Fragment | None = None) -> None:
        own = spell_type(buffer)
        owners = f" {spell_owners(layout)}" if layout else ""
        self._writer.place = buffer.place
        self._writer.values[buffer] = self._writer.define(
            f"tile.{buffer.space}{owners} : {own}", own, buffer.name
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
        if own == tile.type or (window.origin is None and window.shape == window.buffer.shape):
            return tile
        return self._writer.compute(f"tile.view {tile} : {tile.type} to {own}", own)

    def _print_operand(self, operand: Expr | Index | Window | Buffer) -> Value:
        if isinstance(operand, Expr):
            return self._scalars.value(operand)
        if isinstance(operand, Index):
            return self._scalars.index(operand.value)
        if isinstance(operand, Window):
            return self._print_window(operand)
        relocation = self._scalars.find_relocation(operand)
        if relocation and relocation.layout:
            raise self._writer.place.refuse(
                f"this op cannot follow the layout of {operand}; give that before a T.copy of it"
            )
        return self._scalars.array(relocation.view if relocation else operand)

    def _print_op(self, op: Op) -> None:
        operands = map(self._print_operand, op.operands)
        tensors = (each for each in op.operands if isinstance(each, Buffer))
        pad = "".join(map(self._scalars.spell_pad, tensors)) if "{pad}" in op.text else ""
        fast_accum = " fast_accum" * self._scalars.arithmetic.is_fast
        text = op.text.format(*operands, fast_accum=fast_accum, pad=pad)
        types = (INDEX if isinstance(each, Counter) else each.dtype.mlir for each in op.results)
        values = [self._writer.fresh(each) for each in types]
        self._writer.op(f"{join(values)} = {text}" if values else text)
        for result, value in zip(op.results, values, strict=True):
            self._scalars.bind(result, value)

    def _print_if(self, branch: If) -> None:
        condition = self._scalars.value(branch.condition)
        with self._writer.region(f"scf.if {condition}", is_last=not branch.otherwise):
            self.print_block(branch.body)
        if branch.otherwise:
            with self._writer.region("} else"):
                self.print_block(branch.otherwise)

    def _bind_counters(self, counters: Sequence[Counter], values: Sequence[Value]) -> None:
        for counter, value in zip(counters, values, strict=True):
            self._scalars.bind(counter, value)

    def _name_counters(self, counters: Sequence[Counter]) -> list[Value]:
        return [self._writer.fresh(INDEX, counter.name) for counter in counters]

    def _print_for(self, loop: For) -> None:
        [counter] = self._name_counters(loop.counters)
        first, stop, step = map(self._scalars.index, [*loop.inputs, as_expr(loop.step)])
        bounds = f"{counter} = {first} to {stop} step {step}"
        # The host has no stages.
        is_serial = loop.stages is None or self._launch is None
        with self._writer.region(
            f"scf.for {bounds}" if is_serial else f"tile.pipelined {bounds} stages({loop.stages})"
        ):
            self._bind_counters(loop.counters, [counter])
            self.print_block(loop.body)

    def _print_while(self, loop: While) -> None:
        if any(isinstance(each, Declare) for each in loop.before):
            raise loop.place.refuse("the condition of a 'while' cannot allocate")
        with self._writer.region("scf.while : () -> ()", is_last=False):
            self.print_block(loop.before)
            self._scalars.start_statement()
            self._writer.op(f"scf.condition({self._scalars.value(loop.condition)})")
        with self._writer.region("} do"):
            self.print_block(loop.body)
            self._writer.op("scf.yield")

    def _print_parallel(self, loop: Parallel) -> None:
        counters = self._name_counters(loop.counters)
        extents = [
            stop.value if isinstance(stop := each.stop, Const) else self._scalars.index(stop)
            for each in loop.counters
        ]
        layout = f" attributes {spell_owners(loop.layout)}" if loop.layout else ""
        with self._writer.region(f"tile.parallel ({join(counters)}) in ({join(extents)}){layout}"):
            self._bind_counters(loop.counters, counters)
            self.print_block(loop.body)

    def _list_exports(self, block: Specialized) -> list[Let | Declare]:
        """What the block names and code outside it uses."""
        assert self._launch is not None
        inside = set(descend(block.body))
        outside = [each for each in descend(self._launch.body) if each not in inside]
        used = {id(node) for each in outside for node in walk(each.inputs)}
        used |= {id(element.buffer.base) for each in outside for element in find_accesses(each)}
        return [
            each
            for each in block.body
            if (isinstance(each, Let) and id(each.var) in used)
            or (isinstance(each, Declare) and id(each.buffer) in used)
        ]

    def _print_specialized(self, block: Specialized) -> None:
        """A name outlives its `with`, unlike a value its region, so a local array keeps it."""
        writer, threads = self._writer, block.threads
        earlier = [export for export in self._exports if (export, threads) in writer.values]
        own = self._list_exports(block)
        for export in own:
            if isinstance(export, Let):
                kind, name = f"!tile.local<{export.var.dtype.mlir}>", export.var.name
            else:
                kind, name = spell_type(export.buffer), export.buffer.name
            writer.values[export, threads] = writer.define(f"tile.local : {kind}", kind, name)
        self._exports += own
        with writer.region(f"tile.on_threads {threads.start} to {threads.stop}"):
            for export in earlier + own:
                array = writer.values[export, threads]
                if isinstance(export, Declare):
                    writer.values[export.buffer] = array
                elif export in earlier:
                    text = f"tile.load {array}[] : {array.type}"
                    self._scalars.bind(export.var, writer.define(text, export.var.dtype.mlir))
            self.print_block([s for s in block.body if not (s in own and isinstance(s, Declare))])
            for export in (each for each in own if isinstance(each, Let)):
                array = writer.values[export, threads]
                writer.op(f"tile.store {self._scalars.value(export.var)}, {array}[] : {array.type}")

    def _make_tensors(self, launch: Launch) -> None:
        """Those that the host's code names but cannot hold, once for the whole kernel."""
        own = {each.buffer for each in descend(launch.body) if isinstance(each, Declare)}
        for tensor in filter(is_made_in_kernel, list_arrays(launch.body)):
            if tensor.base not in own:
                self._scalars.array(tensor)

    def _print_launch(self, launch: Launch) -> None:
        grid = self._scalars.indices([counter.stop for counter in launch.counters])
        blocks = self._name_counters(launch.counters)
        head = f"threads({int(launch.thread.stop)}){launch.rasterization}"
        head += f" cluster {list(launch.cluster)}" * bool(launch.cluster)
        head += " manual" * launch.is_manual
        with self._writer.region(f"tile.launch ({join(blocks)}) in ({grid}) {head}"):
            self._bind_counters(launch.counters, blocks)
            for tile in launch.tiles:
                self._allocate(tile, launch.layouts.get(tile))
            for group, arrivals in launch.mbarriers.items():
                self._writer.place = group.place
                self._writer.values[group] = self._writer.define(
                    f"tile.mbarriers {arrivals}", "!tile.mbarriers"
                )
            self._writer.place = launch.place
            thread = self._name_counters([launch.thread])
            with self._writer.region(f"tile.simt ({join(thread)})"):
                self._bind_counters([launch.thread], thread)
                self._launch = launch
                self._scalars.relocations = launch.relocations
                self._make_tensors(launch)
                self.print_block(launch.body)
                self._launch = None
