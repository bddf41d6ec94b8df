"""A compiled TileLang function."""

from collections.abc import Hashable, Sequence
from typing import Any

from tile_mlir._arrays import View, make_example
from tile_mlir._frontend.buffers import Buffer
from tile_mlir._frontend.functions import PrimFunc
from tile_mlir._frontend.integers import Count, evaluate, identify
from tile_mlir._frontend.places import refuse
from tile_mlir._frontend.printer import print_function
from tile_mlir._frontend.sizes import solve
from tile_mlir._kernel import Kernel, list_options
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
        self._input_arguments = [self._arguments[number] for number in self._inputs]
        passed = [None if n in self.out_idx else p for n, p in enumerate(func.params)]
        self._solutions = [(identify(each.size), each) for each in solve(passed)]
        self._scalars = [
            (position, identify(parameter))
            for position, parameter in enumerate(filter(_is_given, passed))
            if not isinstance(parameter, Buffer | None) and not parameter.dtype.is_float
        ]
        tensors = (position for position, a in enumerate(self._input_arguments) if a.sizes)
        self._first_tensor = next(tensors, None)
        self._shapes = [self._find_shape(number) for number in self.out_idx]

    def _find_shape(self, number: int) -> tuple[Count, ...]:
        tensor = self.prim_func.params[number]
        assert isinstance(tensor, Buffer)
        if tensor.given_strides:
            raise tensor.place.refuse(f"a call cannot allocate '{tensor.name}', which has strides")
        return tensor.shape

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
            raise self._refuse_count(self._input_arguments, values)
        views: list[Any] = [None] * len(self._arguments)
        for number, argument, value in zip(
            self._inputs, self._input_arguments, values, strict=True
        ):
            views[number] = argument.view(value)
        outputs = self._allocate_outputs(values, views) if self.out_idx else []
        self._start(views)
        return outputs if len(outputs) > 1 else outputs[0] if outputs else None

    def _allocate_outputs(self, values: Sequence[Any], views: list[View]) -> list[Any]:
        """Fills in their views."""
        known: dict[Hashable, int] = {key: int(values[at]) for at, key in self._scalars}
        for key, solution in self._solutions:
            known[key] = solution.find(views[solution.measure.parameter])
        if self._first_tensor is None:
            like = make_example(self.device in ("cuda", "hip"))
        else:
            like = values[self._first_tensor]
        outputs = []
        for number, counts in zip(self.out_idx, self._shapes, strict=True):
            argument = self._arguments[number]
            shape = [evaluate(count, known) for count in counts]
            sizes = [size for size in shape if size is not None and size >= 0]
            if len(sizes) < len(shape):
                raise argument.refuse(
                    f"has the shape {list(counts)}, for which the other arguments give {shape}"
                )
            outputs.append(argument.allocate(sizes, like))
            views[number] = argument.view(outputs[-1])
        return outputs


def _is_given(parameter: object) -> bool:
    return parameter is not None


def compile(  # noqa: A001 (TileLang's name)
    func: PrimFunc, out_idx: Sequence[int] | int | None = None, **options: Any
) -> JITKernel:
    """Takes `target`, `device`, `pass_configs` and `compile_flags`."""
    return JITKernel(func, out_idx, **options)
