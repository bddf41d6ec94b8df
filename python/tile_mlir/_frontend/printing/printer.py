"""A traced function as a `func.func`, with the checks of its arguments that types cannot state."""

import dataclasses
import math

from tile_mlir._frontend.printing.scalar_printer import INDEX, ScalarPrinter, is_made_in_kernel
from tile_mlir._frontend.printing.statement_printer import StatementPrinter
from tile_mlir._frontend.printing.writer import Value, Writer, join, quote, spell_type
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.dtypes import int8, int64
from tile_mlir._frontend.tree.expressions import Counter, Expr, Size, as_expr, cast
from tile_mlir._frontend.tree.function import Arithmetic, Function, Parameter
from tile_mlir._frontend.tree.integers import Count
from tile_mlir._frontend.tree.sizes import Measure, list_measures, solve
from tile_mlir._frontend.tree.statements import Launch, descend, find_stores, list_arrays


def _describe_memory(tensor: Buffer) -> Buffer:
    """The tensor as the host's code has it, which for 4-bit elements is as bytes."""
    if not tensor.dtype.is_packed:
        return tensor
    shape = (*tensor.shape[:-1], tensor.shape[-1] // 2)
    strides = tensor.given_strides and (*(each // 2 for each in tensor.strides[:-1]), 1)
    return Buffer("global", shape, int8, strides)


def _count_bits(tensor: Buffer) -> Expr:
    return as_expr(math.prod(tensor.shape, start=cast(tensor.dtype.bits, int64)))


def _count_span(tensor: Buffer) -> Expr:
    """The bits from the start of its first element to the end of its last."""
    steps = zip(tensor.shape, tensor.strides, strict=True)
    reach: Count = sum(cast(size - 1, int64) * stride for size, stride in steps)
    return cast((reach + 1) * tensor.dtype.bits, int64)


class _FunctionPrinter:
    def __init__(self, function: Function, arithmetic: Arithmetic) -> None:
        self._function = function
        self._writer = Writer(function.place)
        written = {target.buffer.base for target in find_stores(function.body)}
        self._scalars = ScalarPrinter(
            self._writer, arithmetic, {b for b in written if b.space == "global"}
        )
        tensors = (each for each in list_arrays(function.body) if each.space == "global")
        self._views = [each for each in tensors if each.base is not each]
        for launch in (each for each in descend(function.body) if isinstance(each, Launch)):
            self._views += (each.view for each in launch.relocations.values())

    def _spell_parameter(self, parameter: Parameter, value: Value) -> str:
        attributes = f"tile.name = {quote(parameter.name)}"
        place = None
        if isinstance(parameter, Buffer):
            sizes = _describe_memory(parameter).shape
            names = [size.name if isinstance(size, Size) else "" for size in sizes]
            attributes += f", tile.dims = [{join([*map(quote, names)])}]" if any(names) else ""
            place = parameter.place
        return (
            f"{value}: {value.type} {{{attributes}}} {self._writer.locate(parameter.name, place)}"
        )

    def _read(self, measure: Measure) -> Expr:
        """A variable that holds what the call has passed."""
        tensor = self._function.params[measure.parameter]
        assert isinstance(tensor, Buffer)
        array = self._scalars.memory(tensor)
        if measure.kind == "shape":
            dim = self._scalars.constant(measure.dim, INDEX)
            value = self._writer.compute(f"memref.dim {array}, {dim} : {array.type}", INDEX)
        else:
            count = 2 + 2 * len(tensor.shape)
            types = join(
                [f"memref<{_describe_memory(tensor).dtype.stored}>", *[INDEX] * (count - 1)]
            )
            results = [self._writer.fresh(INDEX) for _ in range(count)]
            text = f"memref.extract_strided_metadata {array} : {array.type} -> {types}"
            self._writer.op(f"{join(results)} = {text}")
            value = results[measure.dim - len(tensor.shape)]
        var = Counter(as_expr(0), as_expr(int64.limits[1]))
        self._scalars.bind(var, value)
        return as_expr(var * measure.scale)

    def _require(self, condition: Expr, message: str) -> None:
        self._writer.op(f"tile.assert {self._scalars.value(condition)}, {quote(message)}")

    def _bind_sizes(self) -> None:
        parameters = self._function.params
        for solution in solve(parameters):
            size, most = solution.size, solution.size.dtype.limits[1]
            value = (self._read(solution.measure) - solution.offset) // solution.factor
            self._scalars.bind(size, self._scalars.index(value))
            self._require(
                (value >= 0) & (value <= most),
                f"'{size.name}' is an {size.dtype} size, so it must lie from 0 to {most}",
            )
        for measure in list_measures(parameters):
            # The entry point compares the sizes that `tile.dims` names.
            is_named = measure.scale == 1 and isinstance(measure.value, Size)
            if measure.kind == "strides" or not is_named:
                what = "size" if measure.kind == "shape" else "stride"
                holds = self._read(measure) == measure.value
                if measure.kind == "strides":
                    # A stride matters only along a dimension that has a second element.
                    holds |= self._read(dataclasses.replace(measure, kind="shape", scale=1)) <= 1
                self._require(
                    holds,
                    f"argument '{parameters[measure.parameter].name}' must have the {what} "
                    f"{measure.value} in dimension {measure.dim}",
                )

    def _spell_counts(self, counts: tuple[int | Expr, ...]) -> str:
        return join([n if isinstance(n, int) else self._scalars.index(n) for n in counts])

    def _check_view(self, view: Buffer) -> None:
        tensor = view.base
        if any(isinstance(size, Expr) for size in view.shape + tensor.shape):
            unit = "elements" if view.dtype.bits == tensor.dtype.bits else "bits"
            self._require(
                _count_bits(view) == _count_bits(tensor),
                f"a view of '{tensor.name}' must have as many {unit} as it",
            )
        if view.given_strides or tensor.given_strides:
            fits = _count_span(view) <= _count_span(tensor)
            for stride in view.strides:
                fits &= stride >= 0
            self._require(
                fits | (_count_bits(view) == 0),
                f"the strides of a view of '{tensor.name}' must keep it inside that tensor",
            )
        self._check_whole_bytes(view)

    def _check_whole_bytes(self, tensor: Buffer) -> None:
        counts = (tensor.shape[-1], *tensor.strides[:-1]) if tensor.dtype.is_packed else ()
        for count in (each for each in counts if isinstance(each, Expr)):
            self._require(count % 2 == 0, f"the rows of '{tensor.name}' must be whole bytes")

    def _print_views(self, tensor: Buffer) -> None:
        """Those of a tensor are host code."""
        for view in (each for each in self._views if each.base is tensor):
            whole, own = self._scalars.memory(tensor), spell_type(view)
            self._writer.place = view.place
            self._check_view(view)
            if is_made_in_kernel(view):
                continue
            layout = f"sizes: [{self._spell_counts(view.shape)}], "
            layout += f"strides: [{self._spell_counts(view.strides)}]"
            text = (
                f"memref.reinterpret_cast {whole} to offset: [0], {layout} : {whole.type} to {own}"
            )
            self._writer.values[view] = self._writer.define(text, own, view.name)

    def _declare_workspace(self, tensor: Buffer) -> None:
        self._check_whole_bytes(tensor)
        memory = _describe_memory(tensor)
        sizes = [size for size in memory.shape if isinstance(size, Expr)]
        operands = f"({self._scalars.indices(sizes)})" if sizes else ""
        own = spell_type(memory)
        value = self._writer.define(f"tile.workspace{operands} : {own}", own, tensor.name)
        self._scalars.bind_memory(tensor, value)
        self._print_views(tensor)

    def print(self) -> str:
        writer, parameters = self._writer, self._function.params
        values = [
            writer.fresh(
                spell_type(_describe_memory(p)) if isinstance(p, Buffer) else p.dtype.mlir, p.name
            )
            for p in parameters
        ]
        signature = ",\n    ".join(map(self._spell_parameter, parameters, values))
        statements = StatementPrinter(self._scalars, self._declare_workspace)
        with writer.region(f"func.func @{quote(self._function.name)}(\n    {signature})"):
            for parameter, value in zip(parameters, values, strict=True):
                if isinstance(parameter, Buffer):
                    self._scalars.bind_memory(parameter, value)
                else:
                    self._scalars.bind(parameter, value)
            self._bind_sizes()
            for tensor in (each for each in parameters if isinstance(each, Buffer)):
                self._print_views(tensor)
            statements.print_block(self._function.body)
            writer.op("return")
        return writer.finish()


def print_function(function: Function, arithmetic: Arithmetic) -> str:
    if arithmetic not in function.printed:
        with function.place.refusing_depth():
            function.printed[arithmetic] = _FunctionPrinter(function, arithmetic).print()
    return function.printed[arithmetic]
