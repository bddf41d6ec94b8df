"""A compiled TileLang function."""

from collections.abc import Sequence
from typing import Any

from tile_mlir._arrays import View, make_example
from tile_mlir._frontend.buffers import Buffer
from tile_mlir._frontend.expressions import Var, as_expr, walk
from tile_mlir._frontend.functions import PrimFunc
from tile_mlir._frontend.integers import Count, evaluate, identify
from tile_mlir._frontend.places import refuse
from tile_mlir._frontend.printer import print_function
from tile_mlir._frontend.sizes import solve
from tile_mlir._kernel import Kernel, list_options
from tile_mlir._repeats import describe_layouts
from tile_mlir._settings import read_settings
from tile_mlir.profiler import Profiler, TensorSupplyType


def _read_outputs(function: PrimFunc, out_idx: Sequence[int] | int | None) -> list[int]:
    if out_idx is None:
        return function.outputs
    if function.outputs:
        raise refuse("a function that returns tensors of T.empty takes no 'out_idx'")
    count = len(function.params)
    numbers = [out_idx] if isinstance(out_idx, int) else list(out_idx)
    for number in numbers:
        if not -count <= number < count or not isinstance(function.params[number], Buffer):
            raise refuse(f"'out_idx' must name tensors among {count} parameters, found {number}")
    outputs = [number % count for number in numbers]
    if len(set(outputs)) < len(outputs):
        raise refuse(f"'out_idx' names a tensor twice: {numbers}")
    return outputs


def _get_dense_shape(tensor: Any) -> tuple[Count, ...]:
    if tensor.given_strides:
        raise tensor.place.refuse(f"a call cannot allocate '{tensor.name}', which has strides")
    return tuple(tensor.shape)


class JITKernel(Kernel):
    """Call it with the parameters that are not outputs. It allocates and returns the others."""

    def __init__(
        self, func: PrimFunc, out_idx: Sequence[int] | int | None = None, **options: Any
    ) -> None:
        if not isinstance(func, PrimFunc):
            raise refuse(f"expected a function under @T.prim_func, found {type(func).__name__}")
        settings = read_settings(**options)
        self.prim_func = func
        self.out_idx = _read_outputs(func, out_idx)
        # Its tile IR.
        self.mlir, self._own_remarks = print_function(func, settings.is_fast)
        chosen = list_options(settings.device, settings.target, settings.disable)
        super().__init__(f"<{func.name}>", self.mlir.encode(), chosen)
        for argument, parameter in zip(self._arguments, func.params, strict=True):
            argument.dtype = parameter.dtype.array_name
        self._inputs = [n for n in range(len(func.params)) if n not in self.out_idx]
        passed = [None if n in self.out_idx else p for n, p in enumerate(func.params)]
        self._solutions = solve(passed)
        self._shapes = {number: _get_dense_shape(func.params[number]) for number in self.out_idx}
        counts = [as_expr(count) for shape in self._shapes.values() for count in shape]
        in_shapes = set(map(id, walk(counts)))
        # The positions, in a call, of the tensors, and of the scalars that shape an output.
        taken = list(enumerate(func.params[number] for number in self._inputs))
        self._tensor_positions = [at for at, each in taken if isinstance(each, Buffer)]
        self._size_positions = {
            at: each for at, each in taken if isinstance(each, Var) and id(each) in in_shapes
        }

    @property
    def remarks(self) -> str:
        return "".join(f"{line}\n" for line in self._own_remarks) + super().remarks

    def get_kernel_source(self, kernel_only: bool = True) -> str:
        """Its PTX or AMDGCN."""
        return self.assembly

    def get_profiler(
        self, tensor_supply_type: TensorSupplyType = TensorSupplyType.Auto
    ) -> Profiler:
        inputs = [self.prim_func.params[number] for number in self._inputs]
        return Profiler(self, inputs, tensor_supply_type)

    def __call__(self, *values: Any) -> Any:
        if len(values) != len(self._inputs):
            raise self._refuse_count([self._arguments[n] for n in self._inputs], values)
        layouts = describe_layouts(values, self._tensor_positions)
        for position in self._size_positions:
            size = values[position]
            layouts = [*layouts, size] if layouts and type(size) is int else None
        outputs = self._call(values, self._inputs, self.out_idx, layouts)
        return outputs if len(outputs) > 1 else outputs[0] if outputs else None

    def _make_example(self) -> Any:
        return make_example(self.device in ("cuda", "hip"))

    def _find_shape(self, number: int, values: Sequence[Any], views: Sequence[View]) -> list[int]:
        known = {identify(each): int(values[at]) for at, each in self._size_positions.items()}
        for solution in self._solutions:
            measured = getattr(views[solution.measure.parameter], solution.measure.kind)
            known[identify(solution.size)] = solution.find(measured)
        counts = self._shapes[number]
        found = [evaluate(count, known) for count in counts]
        shape = [size for size in found if size is not None and size >= 0]
        if len(shape) < len(found):
            raise self._arguments[number].refuse(
                f"has the shape {list(counts)}, for which the other arguments give {found}"
            )
        return shape


def compile(  # noqa: A001 (TileLang's name)
    func: PrimFunc, out_idx: Sequence[int] | int | None = None, **options: Any
) -> JITKernel:
    """Takes `target`, `device`, `pass_configs` and `compile_flags`."""
    return JITKernel(func, out_idx, **options)
