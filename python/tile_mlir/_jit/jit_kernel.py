"""A compiled TileLang function."""

import functools
from collections.abc import Callable, Hashable, Sequence, Set
from pathlib import Path
from types import GenericAlias
from typing import Any, NoReturn

from tile_mlir._frontend.tracing.functions import PrimFunc
from tile_mlir._frontend.tree.sizes import solve
from tile_mlir._jit.params import KernelParam, adapt, describe
from tile_mlir._jit.plan import Plan
from tile_mlir._jit.targets import ChipName
from tile_mlir._runtime.arrays import View, make_example
from tile_mlir._runtime.kernel import Kernel
from tile_mlir._runtime.repeats import describe_layouts
from tile_mlir._support.errors import UnsupportedError
from tile_mlir._support.places import refuse, refuse_keywords
from tile_mlir.profiler import Profiler, TensorSupplyType


def _unpack(outputs: list[Any]) -> Any:
    return outputs[0] if len(outputs) == 1 else outputs or None


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _leave_out(name: str, advice: str) -> Any:
    """An attribute of TileLang's kernels that shows how it compiles them."""

    def get(_: object) -> NoReturn:
        raise UnsupportedError(str(refuse(f"out of scope: a kernel has no '{name}'; {advice}")))

    return property(get)


class JITKernel(Kernel):
    """Call it with the parameters that are not outputs. It allocates and returns the others.

    A tensor that it does not use may be None.
    """

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    # What a tuner has found, if one has chosen it. The times are in milliseconds.
    config: dict[str, Any] | None = None
    latency: float | None = None
    ref_latency: float | None = None

    def __init__(
        self, func: PrimFunc, out_idx: Sequence[int] | int | None = None, **options: Any
    ) -> None:
        self._compile(Plan.make(func, out_idx, **options))

    @classmethod
    def from_plan(cls, plan: Plan) -> "JITKernel":
        """Any thread may call it."""
        kernel = cls.__new__(cls)
        kernel._compile(plan)
        return kernel

    def _compile(self, plan: Plan) -> None:
        self._plan = plan
        self.prim_func = func = plan.function
        self._outputs = plan.outputs
        self._inputs = self._outputs.inputs
        self.out_idx = self._outputs.numbers
        # Its tile IR.
        self.mlir = plan.text
        # The kernels for calls that pass None, by the positions at which they do.
        self._variants: dict[tuple[int, ...], JITKernel] = {}
        # Those for each value of the sizes that tiles have, if the function leaves any open.
        self._sized: dict[Hashable, JITKernel] = {}
        if folder := plan.settings.debug_folder:
            _write(Path(folder, f"{func.name}.mlir"), self.mlir)
        super().__init__(f"<{func.name}>", self.mlir.encode(), plan.options)
        self.target = ChipName(self.target)
        if folder:
            _write(Path(folder, f"{func.name}.s"), self.assembly)
        for argument, parameter in zip(self._arguments, func.params, strict=True):
            adapt(argument, parameter)

    def get_kernel_source(self, kernel_only: bool = True) -> str:
        """Its PTX or AMDGCN."""
        return self.assembly

    kernel_source = Kernel.assembly

    def show_source(self, which: str = "kernel") -> None:
        print(self.assembly if which == "kernel" else self.host_source)

    def show_ptx(self) -> None:
        print(self.ptx)

    def export_sources(self, kernel_path: str, host_path: str | None = None) -> None:
        refuse_keywords("export_sources", host_path=host_path)
        _write(Path(kernel_path), self.assembly)

    def export_ptx(self, path: str) -> None:
        _write(Path(path), self.ptx)

    adapter = _leave_out("adapter", "call the kernel itself")
    artifact = _leave_out("artifact", "read its 'mlir' and 'assembly'")
    host_source = _leave_out("host_source", "read its 'mlir', which has the host's code too")
    get_host_source = _leave_out(
        "get_host_source", "read its 'mlir', which has the host's code too"
    )
    export_library = _leave_out("export_library", "give its 'mlir' to tile-translate")
    resource_usage = _leave_out("resource_usage", "call its explain()")

    @property
    def params(self) -> list[KernelParam]:
        return list(map(describe, self.prim_func.params))

    @property
    def pass_configs(self) -> dict[Any, Any]:
        return {**self.prim_func.pass_configs, **(self._plan.keywords.get("pass_configs") or {})}

    @property
    def torch_function(self) -> "JITKernel":
        return self

    def run_once(self, func: Callable[..., Any] | None = None) -> Any:
        return self.get_profiler().run_once(func)

    def update_tuner_result(
        self, latency: float, config: dict[str, Any], ref_latency: float | None
    ) -> "JITKernel":
        self.latency, self.config, self.ref_latency = latency, config, ref_latency
        return self

    def get_tuner_result(self) -> dict[str, Any]:
        return {"latency": self.latency, "config": self.config, "ref_latency": self.ref_latency}

    def get_profiler(
        self, tensor_supply_type: TensorSupplyType = TensorSupplyType.Auto
    ) -> Profiler:
        return Profiler(self, self.prim_func.params, self.out_idx, tensor_supply_type)

    def __call__(self, *values: Any) -> Any:
        if self._variants and (absent := self._find_absent(values)):
            return self._call_without(absent, values)
        layouts = describe_layouts(values, self._outputs.tensor_positions)
        return self._call_described(layouts, values)

    def _call_described(self, layouts: Hashable, values: Sequence[Any]) -> Any:
        """For this package's callers that have the `describe_layouts` of these very values."""
        if len(values) != len(self._inputs):
            raise self._refuse_count([self._arguments[n] for n in self._inputs], values)
        if open_sizes := self.prim_func.open_sizes:
            return self._find_sized(open_sizes.names, values)(*values)
        if layouts is None and (absent := self._find_absent(values)):
            return self._call_without(absent, values)
        for position in self._outputs.size_positions:
            size = values[position]
            layouts = (layouts, size) if layouts and type(size) is int else None
        return _unpack(self._call(values, self._inputs, self.out_idx, layouts))

    def _find_sized(self, names: Set[str], values: Sequence[Any]) -> "JITKernel":
        given = {n: each for n, each in zip(self._inputs, values, strict=True) if each is not None}
        passed = [each if n in given else None for n, each in enumerate(self.prim_func.params)]
        sizes = {}
        for solution in (each for each in solve(passed) if each.size.name in names):
            number = solution.measure.parameter
            view = self._arguments[number].view(given[number])
            sizes[solution.size.name] = solution.find(getattr(view, solution.measure.kind))
        if lacking := names - sizes.keys():
            raise refuse(f"a tile needs the size '{min(lacking)}', but no argument gives it")
        key = frozenset(sizes.items())
        if key not in self._sized:
            self._sized[key] = JITKernel.from_plan(self._plan.close(sizes, self.target))
        return self._sized[key]

    def _find_absent(self, values: Sequence[Any]) -> tuple[int, ...]:
        """The positions of the tensors that are None, if the count of values is right."""
        absent: tuple[int, ...] = ()
        if len(values) == len(self._inputs):
            for position in self._outputs.tensor_positions:
                if values[position] is None:
                    absent += (position,)
        return absent

    def _call_without(self, absent: tuple[int, ...], values: Sequence[Any]) -> Any:
        """Calls a kernel that lacks those parameters, and so takes no size from them."""
        variant = self._variants.get(absent)
        if variant is None:
            plan = self._plan.omit([self._inputs[position] for position in absent], self.target)
            variant = self._variants[absent] = JITKernel.from_plan(plan)
        passed = list(values)
        for position in reversed(absent):
            del passed[position]
        layouts = describe_layouts(passed, variant._outputs.tensor_positions)
        return variant._call_described(layouts, passed)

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
