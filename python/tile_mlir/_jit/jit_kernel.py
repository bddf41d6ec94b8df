"""A compiled TileLang function."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from tile_mlir._frontend.printing.printer import print_function
from tile_mlir._frontend.tracing.functions import PrimFunc, as_prim_func
from tile_mlir._jit.outputs import Outputs
from tile_mlir._jit.settings import read_settings
from tile_mlir._runtime.arrays import View, make_example
from tile_mlir._runtime.kernel import Kernel, list_options
from tile_mlir._runtime.repeats import describe_layouts
from tile_mlir.profiler import Profiler, TensorSupplyType


def _unpack(outputs: list[Any]) -> Any:
    return outputs[0] if len(outputs) == 1 else outputs or None


class JITKernel(Kernel):
    """Call it with the parameters that are not outputs. It allocates and returns the others."""

    # What a tuner has found, if one has chosen it. The times are in milliseconds.
    config: dict[str, Any] | None = None
    latency: float | None = None
    ref_latency: float | None = None

    def __init__(
        self, func: PrimFunc, out_idx: Sequence[int] | int | None = None, **options: Any
    ) -> None:
        settings = read_settings(as_prim_func(func), **options)
        self.prim_func = as_prim_func(func)
        self._outputs = Outputs(func, out_idx)
        self._inputs = self._outputs.inputs
        self.out_idx = self._outputs.numbers
        # Its tile IR.
        self.mlir = print_function(func, settings.is_fast)
        chosen = list_options(settings.device, settings.target, settings.disable)
        super().__init__(f"<{func.name}>", self.mlir.encode(), chosen)
        for argument, parameter in zip(self._arguments, func.params, strict=True):
            argument.dtype = parameter.dtype.array_name

    def get_kernel_source(self, kernel_only: bool = True) -> str:
        """Its PTX or AMDGCN."""
        return self.assembly

    def get_tuner_result(self) -> dict[str, Any]:
        return {"latency": self.latency, "config": self.config, "ref_latency": self.ref_latency}

    def get_profiler(
        self, tensor_supply_type: TensorSupplyType = TensorSupplyType.Auto
    ) -> Profiler:
        inputs = [self.prim_func.params[number] for number in self._inputs]
        return Profiler(self, inputs, tensor_supply_type)

    def __call__(self, *values: Any) -> Any:
        layouts = describe_layouts(values, self._outputs.tensor_positions)
        return self._call_described(layouts, values)

    def _call_described(self, layouts: Hashable, values: Sequence[Any]) -> Any:
        """For this package's callers that have the `describe_layouts` of these very values."""
        if len(values) != len(self._inputs):
            raise self._refuse_count([self._arguments[n] for n in self._inputs], values)
        for position in self._outputs.size_positions:
            size = values[position]
            layouts = (layouts, size) if layouts and type(size) is int else None
        return _unpack(self._call(values, self._inputs, self.out_idx, layouts))

    def _bind_layouts(self, layouts: Hashable) -> Callable[[Sequence[Any]], Any]:
        """`_call_described` for these layouts, without the steps that a past call has settled."""
        general = functools.partial(self._call_described, layouts)
        repeat = self._repeats.get(layouts)
        if repeat is None:
            return general

        def call(values: Sequence[Any]) -> Any:
            outputs = repeat.run(values)
            return general(values) if outputs is None else _unpack(outputs)

        return call

    def _make_example(self) -> Any:
        return make_example(self.device in ("cuda", "hip"))

    def _find_shape(self, number: int, values: Sequence[Any], views: Sequence[View]) -> list[int]:
        return self._outputs.find_shape(number, values, views)


def compile(  # noqa: A001 (TileLang's name)
    func: PrimFunc, out_idx: Sequence[int] | int | None = None, **options: Any
) -> JITKernel:
    """Takes `target`, `device`, `disable`, `pass_configs` and `compile_flags`."""
    return JITKernel(func, out_idx, **options)
