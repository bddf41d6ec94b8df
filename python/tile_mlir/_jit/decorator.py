"""The decorator `jit`, in both of TileLang's styles."""

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakValueDictionary

from tile_mlir._frontend.syntax.source import Source
from tile_mlir._frontend.tracing.eager import EagerFunction
from tile_mlir._frontend.tracing.functions import PrimFunc
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.dtypes import int32
from tile_mlir._frontend.tree.expressions import Size
from tile_mlir._frontend.tree.sizes import Solution, solve
from tile_mlir._jit.freeze import freeze
from tile_mlir._jit.jit_kernel import JITKernel
from tile_mlir._jit.memo import Memo
from tile_mlir._jit.parallel import compile_each
from tile_mlir._jit.plan import Plan
from tile_mlir._jit.settings import read_settings
from tile_mlir._jit.targets import Target
from tile_mlir._jit.tensor_reads import TensorReads
from tile_mlir._runtime import arrays
from tile_mlir._runtime.pytorch import select_gpu_of
from tile_mlir._runtime.repeats import describe_layouts, remember
from tile_mlir._support.errors import TileError
from tile_mlir._support.places import refuse

# Stands for a tensor that `compile` is not given.
_LEFT_OUT = object()
# The values of the names of T.const. One that only an absent tensor would give is None.
_Sizes = tuple[int | None, ...]


class _OpenConstants(dict[str, Any]):
    """For a call that lacks tensors. A name with no value is an error only where it is used."""

    def __contains__(self, name: object) -> bool:
        return True

    def __missing__(self, name: str) -> Size:
        return Size(name, int32)


class JITFunction(ABC):
    """What `jit` gives. It traces once for each set of compile-time values and Python state."""

    # The parameters that a call passes on to the kernel.
    run_time_names: Sequence[str] = ()

    def __init__(self, function: Any, source: Source, options: Mapping[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.options = options
        self.out_idx = options.get("out_idx")
        self.pass_configs = options.get("pass_configs")
        # All that a trace can read is reachable from these and the arguments.
        self.roots = [function, *source.captured]
        self.tensor_reads = TensorReads()
        self._memo: Memo[Any] = Memo(self.tensor_reads)
        self._kernels: WeakValueDictionary[Hashable, JITKernel] = WeakValueDictionary()

    @contextmanager
    def _tracing(self) -> Iterator[None]:
        # The function may ask which target it is traced for.
        target = Target(self.options.get("target"))
        with target, self._memo.tracing(), self.tensor_reads.recording():
            yield

    def _build(self, function: PrimFunc) -> JITKernel:
        """A change of state often leaves the kernel as it was."""
        plan = Plan.make(function, **self.options)
        kernel = self._kernels.get(plan.key) or JITKernel.from_plan(plan)
        self._kernels[plan.key] = kernel
        return kernel

    @abstractmethod
    def __call__(self, *arguments: Any, **keywords: Any) -> Any: ...

    @abstractmethod
    def compile(self, *arguments: Any, **keywords: Any) -> JITKernel: ...

    @abstractmethod
    def get_tir(self, *arguments: Any, **keywords: Any) -> PrimFunc:
        """The traced function, for the arguments of `compile`."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def _plan(self, config: Mapping[str, Any] | tuple[Any, ...]) -> Plan:
        if isinstance(config, Mapping):
            return Plan.make(self.get_tir(**config), **self.options)
        if isinstance(config, tuple):
            return Plan.make(self.get_tir(*config), **self.options)
        raise refuse(f"a config must be a dict or a tuple of arguments, found {config!r}")

    def par_compile(
        self,
        configs: Iterable[Mapping[str, Any] | tuple[Any, ...]],
        num_workers: int | None = None,
        ignore_error: bool = False,
        executor: str = "thread",
    ) -> list[JITKernel | None]:
        """`compile` for each config. With `ignore_error`, one that fails gives None."""
        planners = [functools.partial(self._plan, each) for each in configs]
        kernels = compile_each(planners, num_workers, ignore_error, executor)
        self._kernels.update({each._plan.key: each for each in kernels if each})
        return kernels

    def get_kernel_source(self, *arguments: Any, **keywords: Any) -> str:
        return self.compile(*arguments, **keywords).get_kernel_source()


class _Lazy(JITFunction):
    """Takes compile-time values, and gives a kernel."""

    def get_tir(self, *arguments: Any, **keywords: Any) -> PrimFunc:
        with self._tracing():
            result: PrimFunc = self.function(*arguments, **keywords)
        return result

    def compile(self, *arguments: Any, **keywords: Any) -> JITKernel:
        key = freeze(arguments), freeze(keywords)
        kernel: JITKernel | None = self._memo.find(key)
        if kernel is None:
            kernel = self._build(self.get_tir(*arguments, **keywords))
            self._memo.add(key, [*self.roots, *arguments, *keywords.values()], kernel)
        return kernel

    def __call__(self, *arguments: Any, **keywords: Any) -> JITKernel:
        return self.compile(*arguments, **keywords)


class _Eager(JITFunction):
    """Takes tensors too, and runs the kernel."""

    def __init__(self, source: Source, eager: EagerFunction, options: Mapping[str, Any]) -> None:
        super().__init__(source.function, source, options)
        self._source = source
        self._eager = eager
        self.run_time_names = eager.run_time_names
        names = source.parameters
        self._passed = [names.index(name) for name in eager.run_time_names]
        self._optional = [number for number in self._passed if names[number] in eager.in_body]
        self._fixed = [number for number in range(len(names)) if number not in self._passed]

    def _name_given(self, values: Sequence[Any]) -> dict[str, Any]:
        """The compile-time values, and the tensors that are None."""
        numbers = self._fixed + [number for number in self._optional if values[number] is None]
        return {self._source.parameters[number]: values[number] for number in numbers}

    def _find_pattern(self, values: Sequence[Any]) -> "_Pattern":
        # Every call comes here, and comprehensions would take longer.
        key: tuple[Hashable, ...] = ()
        for number in self._fixed:
            key += (freeze(values[number]),)
        for number in self._optional:
            key += (values[number] is None,)
        pattern: _Pattern | None = self._memo.find(key)
        if pattern is None:
            given = self._name_given(values)
            with self._tracing():
                pattern = _Pattern(self._source, self._eager, given)
            self._memo.add(key, [*self.roots, *given.values()], pattern)
        return pattern

    def _trace(self, values: Sequence[Any], pattern: "_Pattern", sizes: _Sizes) -> PrimFunc:
        named = zip(pattern.names, sizes, strict=True)
        known = {name: size for name, size in named if size is not None}
        constants = _OpenConstants(known) if pattern.lacks_tensors else known
        with self._tracing():
            return self._eager.trace(self._name_given(values), constants)

    def _find_kernel(self, values: Sequence[Any], pattern: "_Pattern", sizes: _Sizes) -> JITKernel:
        if sizes not in pattern.kernels:
            with select_gpu_of(values):
                pattern.kernels[sizes] = self._build(self._trace(values, pattern, sizes))
        return pattern.kernels[sizes]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        values = self._source.bind(*arguments, **keywords)
        pattern = self._find_pattern(values)
        layouts = describe_layouts(values, pattern.tensors)
        call = pattern.calls.get(layouts)
        passed = [values[number] for number in pattern.passed]
        if call:
            return call(passed)
        kernel = self._find_kernel(values, pattern, pattern.measure(values, {}))
        result = kernel._call_described(layouts, passed)
        remember(pattern.calls, layouts, kernel._bind_layouts(layouts))
        return result

    def _bind_partly(
        self, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[Sequence[Any], "_Pattern", _Sizes]:
        """Tensors may be left out, if keywords give the names of T.const."""
        names = self._source.parameters
        own = {name: value for name, value in keywords.items() if name in names}
        bound = inspect.signature(self.function).bind_partial(*arguments, **own)
        bound.apply_defaults()
        absent = set(self.run_time_names) - bound.arguments.keys()
        values = self._source.bind(*arguments, **own, **dict.fromkeys(absent, _LEFT_OUT))
        pattern = self._find_pattern(values)
        constants = {name: value for name, value in keywords.items() if name not in names}
        if unknown := [name for name in constants if name not in pattern.names]:
            raise TypeError(f"{self.function.__name__} has no parameter or T.const '{unknown[0]}'")
        return values, pattern, pattern.measure(values, constants)

    def get_tir(self, *arguments: Any, **keywords: Any) -> PrimFunc:
        return self._trace(*self._bind_partly(arguments, keywords))

    def compile(self, *arguments: Any, **keywords: Any) -> JITKernel:
        return self._find_kernel(*self._bind_partly(arguments, keywords))


class _Pattern:
    """An eager function for one set of compile-time arguments, with T.const still open."""

    def __init__(self, source: Source, eager: EagerFunction, given: Mapping[str, Any]) -> None:
        found, self.names = eager.find_parameters(given)
        self._parameters = [found.get(name) for name in source.parameters]
        # The numbers of the arguments that the kernel takes.
        self.passed = [n for n, each in enumerate(self._parameters) if each is not None]
        self.tensors = [n for n in self.passed if isinstance(self._parameters[n], Buffer)]
        # By the values of `names`.
        self.kernels: dict[_Sizes, JITKernel] = {}
        # By the layouts of the tensors. Each takes the arguments that are passed.
        self.calls: dict[Hashable, Callable[[Sequence[Any]], Any]] = {}
        self.lacks_tensors = not eager.in_body.isdisjoint(given)
        self._solutions = {each.size.name: each for each in solve(self._parameters)}

    def _read(self, solution: Solution, values: Sequence[Any]) -> int:
        number = solution.measure.parameter
        value, tensor = values[number], self._parameters[number]
        assert isinstance(tensor, Buffer)
        shape = getattr(value, "shape", ())
        if solution.measure.kind == "shape" and len(shape) == len(tensor.shape):
            return solution.find(shape)
        try:
            view = arrays.find_viewer(type(value))(value, False)
            if len(view.shape) != len(tensor.shape):
                rank = f"must have rank {len(tensor.shape)}, found {len(view.shape)}"
                raise arrays.ArrayError(rank)
        except arrays.ArrayError as error:
            raise TileError(f"error: argument '{tensor.name}' {error}") from None
        return solution.find(getattr(view, solution.measure.kind))

    def measure(self, values: Sequence[Any], given: Mapping[str, int]) -> _Sizes:
        """A value for each of `names`."""
        constants: list[int | None] = []
        for name in self.names:
            solution = self._solutions.get(name)
            if name in given:
                constants.append(given[name])
            elif solution and values[solution.measure.parameter] is not _LEFT_OUT:
                constants.append(self._read(solution, values))
            elif not solution and self.lacks_tensors:
                constants.append(None)
            else:
                raise refuse(
                    f"no tensor gives '{name}' of T.const; pass one, or {name}= to compile"
                )
        return tuple(constants)


def jit(func: Any = None, **options: Any) -> Any:
    """Compiles on a call. It takes the keywords of `compile`."""
    # A flag that one kernel cannot have must not keep its library from being imported.
    later = ("out_idx", "compile_flags")
    read_settings(**{name: value for name, value in options.items() if name not in later})
    if func is None:
        return functools.partial(jit, **options)
    if isinstance(func, PrimFunc):
        return JITKernel(func, **options)
    # Another decorator may stand between.
    source = Source(inspect.unwrap(func))
    eager = EagerFunction(source)
    if eager.is_eager and source.function is not func:
        raise refuse("@jit must stand directly above a function that takes tensors")
    return _Eager(source, eager, options) if eager.is_eager else _Lazy(func, source, options)
