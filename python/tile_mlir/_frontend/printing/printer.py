"""A traced function as a `func.func`, with the checks of its arguments that types cannot state."""

import dataclasses
import math

from tile_mlir._frontend.printing.scalar_printer import INDEX, ScalarPrinter
from tile_mlir._frontend.printing.statement_printer import StatementPrinter
from tile_mlir._frontend.printing.writer import Value, Writer, join, quote, spell_type
from tile_mlir._frontend.tree.buffers import Buffer, Element
from tile_mlir._frontend.tree.dtypes import int64
from tile_mlir._frontend.tree.expressions import Counter, Expr, Size, as_expr, walk
from tile_mlir._frontend.tree.function import Function, Parameter
from tile_mlir._frontend.tree.sizes import Measure, list_measures, solve
from tile_mlir._frontend.tree.statements import Op, Store, descend, find_stores


class _FunctionPrinter:
    def __init__(self, function: Function, is_fast: bool) -> None:
        self._function = function
        self._writer = Writer(function.place)
        written = {target.buffer.base for target in find_stores(function.body)}
        self._scalars = ScalarPrinter(
            self._writer, is_fast, {b for b in written if b.space == "global"}
        )
        self._views = self._list_tensor_views()

    def _list_tensor_views(self) -> list[Buffer]:
        found: list[object] = []
        for statement in descend(self._function.body):
            found += (node.buffer for node in walk(statement.inputs) if isinstance(node, Element))
            found += statement.operands if isinstance(statement, Op) else ()
            found += [statement.target.buffer] if isinstance(statement, Store) else ()
        tensors = (each for each in found if isinstance(each, Buffer) and each.space == "global")
        return list(dict.fromkeys(each for each in tensors if each.base is not each))

    def _spell_parameter(self, parameter: Parameter, value: Value) -> str:
        attributes = f"tile.name = {quote(parameter.name)}"
        place = None
        if isinstance(parameter, Buffer):
            names = [size.name if isinstance(size, Size) else "" for size in parameter.shape]
            attributes += f", tile.dims = [{join([*map(quote, names)])}]" if any(names) else ""
            place = parameter.place
        return (
            f"{value}: {value.type} {{{attributes}}} {self._writer.locate(parameter.name, place)}"
        )

    def _read(self, measure: Measure) -> Expr:
        """A variable that holds what the call has passed."""
        tensor = self._function.params[measure.parameter]
        assert isinstance(tensor, Buffer)
        array = self._scalars.array(tensor)
        if measure.kind == "shape":
            dim = self._scalars.constant(measure.dim, INDEX)
            value = self._writer.compute(f"memref.dim {array}, {dim} : {array.type}", INDEX)
        else:
            count = 2 + 2 * len(tensor.shape)
            types = join([f"memref<{tensor.dtype.stored}>", *[INDEX] * (count - 1)])
            results = [self._writer.fresh(INDEX) for _ in range(count)]
            text = f"memref.extract_strided_metadata {array} : {array.type} -> {types}"
            self._writer.op(f"{join(results)} = {text}")
            value = results[measure.dim - len(tensor.shape)]
        var = Counter(as_expr(0), as_expr(int64.limits[1]))
        self._scalars.bind(var, value)
        return var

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
            if measure.kind == "strides" or not isinstance(measure.value, Size):
                what = "size" if measure.kind == "shape" else "stride"
                holds = self._read(measure) == measure.value
                if measure.kind == "strides":
                    # A stride matters only along a dimension that has a second element.
                    holds |= self._read(dataclasses.replace(measure, kind="shape")) <= 1
                self._require(
                    holds,
                    f"argument '{parameters[measure.parameter].name}' must have the {what} "
                    f"{measure.value} in dimension {measure.dim}",
                )

    def _spell_counts(self, counts: tuple[int | Expr, ...]) -> str:
        return join([n if isinstance(n, int) else self._scalars.index(n) for n in counts])

    def _print_views(self, tensor: Buffer) -> None:
        """Those of a tensor are host code."""
        for view in (each for each in self._views if each.base is tensor):
            whole, own = self._scalars.array(tensor), spell_type(view)
            self._writer.place = view.place
            if any(isinstance(size, Expr) for size in view.shape + tensor.shape):
                self._require(
                    as_expr(math.prod(view.shape)) == math.prod(tensor.shape),
                    f"a view of '{tensor.name}' must have as many elements as it",
                )
            layout = f"sizes: [{self._spell_counts(view.shape)}], "
            layout += f"strides: [{self._spell_counts(view.strides)}]"
            text = (
                f"memref.reinterpret_cast {whole} to offset: [0], {layout} : {whole.type} to {own}"
            )
            self._writer.values[view] = self._writer.define(text, own, view.name)

    def _declare_workspace(self, tensor: Buffer) -> None:
        sizes = [size for size in tensor.shape if isinstance(size, Expr)]
        operands = f"({self._scalars.indices(sizes)})" if sizes else ""
        own = spell_type(tensor)
        self._writer.values[tensor] = self._writer.define(
            f"tile.workspace{operands} : {own}", own, tensor.name
        )
        self._print_views(tensor)

    def print(self) -> str:
        writer, parameters = self._writer, self._function.params
        values = [
            writer.fresh(spell_type(p) if isinstance(p, Buffer) else p.dtype.mlir, p.name)
            for p in parameters
        ]
        signature = ",\n    ".join(map(self._spell_parameter, parameters, values))
        statements = StatementPrinter(self._scalars, self._declare_workspace)
        with writer.region(f"func.func @{quote(self._function.name)}(\n    {signature})"):
            for parameter, value in zip(parameters, values, strict=True):
                if isinstance(parameter, Buffer):
                    writer.values[parameter] = value
                else:
                    self._scalars.bind(parameter, value)
            self._bind_sizes()
            for tensor in (each for each in parameters if isinstance(each, Buffer)):
                self._print_views(tensor)
            statements.print_block(self._function.body)
            writer.op("return")
        return writer.finish()


def print_function(function: Function, is_fast: bool = False) -> str:
    """`is_fast` allows the hardware's approximations."""
    if is_fast not in function.printed:
        with function.place.refusing_depth():
            function.printed[is_fast] = _FunctionPrinter(function, is_fast).print()
    return function.printed[is_fast]
