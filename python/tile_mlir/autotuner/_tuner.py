"""`AutoTuner`, for a function that takes a config and gives a `prim_func`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.tracing.functions import PrimFunc
from tile_mlir._jit.decorator import JITFunction
from tile_mlir._jit.jit_kernel import JITKernel
from tile_mlir._jit.settings import read_settings
from tile_mlir._support.places import refuse_keywords
from tile_mlir.autotuner._search import Config, Search, merge_options, read_configs
from tile_mlir.autotuner._trial import Trial
from tile_mlir.autotuner.capture import get_autotune_inputs

Configs = Iterable[Config] | Callable[..., Iterable[Config]]
_PROFILE_ARGS = (
    "warmup",
    "rep",
    "timeout",
    "supply_type",
    "ref_prog",
    "supply_prog",
    "rtol",
    "atol",
    "max_mismatched_ratio",
    "skip_check",
    "manual_check_prog",
    "cache_input_tensors",
)


@dataclass(frozen=True)
class AutotuneResult:
    """The times are in milliseconds. With no GPU, `latency` is the model's estimate."""

    latency: float
    config: dict[str, Any]
    ref_latency: float | None
    func: PrimFunc
    kernel: JITKernel

    @property
    def libcode(self) -> str:
        return self.kernel.get_kernel_source()


class AutoTuner:
    def __init__(self, fn: Callable[..., Any], configs: Configs) -> None:
        self.fn = fn
        self.configs = read_configs(configs() if callable(configs) else configs, fn)
        self._options = dict(fn.options) if isinstance(fn, JITFunction) else {}
        self._trial = Trial()
        self._inputs: list[Any] | None = None

    @classmethod
    def from_kernel(cls, kernel: Callable[..., Any], configs: Configs) -> "AutoTuner":
        return cls(kernel, configs)

    def set_compile_args(
        self, out_idx: Sequence[int] | int | None = None, target: Any = None, **options: Any
    ) -> "AutoTuner":
        """Takes the keywords of `compile`."""
        read_settings(target=target, **options)
        given = {"out_idx": out_idx, "target": target, **options}
        self._options |= {name: value for name, value in given.items() if value is not None}
        return self

    def set_profile_args(self, *values: Any, **options: Any) -> "AutoTuner":
        """Takes the keywords of `autotune`."""
        named = dict(zip(_PROFILE_ARGS[: len(values)], values, strict=True))
        self._trial = self._trial.change(**named, **options)
        self._inputs = get_autotune_inputs()
        return self

    def run(
        self,
        warmup: float | None = None,
        rep: float | None = None,
        timeout: float | None = None,
        *,
        benchmark_devices: Any = None,
        benchmark_multi_gpu: bool = False,
        on_trial: Any = None,
        **options: Any,
    ) -> AutotuneResult:
        """Takes those keywords too, for this search alone."""
        refuse_keywords(
            "AutoTuner.run",
            benchmark_devices=benchmark_devices,
            benchmark_multi_gpu=benchmark_multi_gpu,
            on_trial=on_trial,
        )
        trial = self._trial.change(warmup=warmup, rep=rep, timeout=timeout, **options)
        trace = self.fn.get_tir if isinstance(self.fn, JITFunction) else self.fn
        search = Search(
            trace, self._options, trial, lambda _: get_autotune_inputs() or self._inputs
        )
        winner = search.run(self.configs, {"kernel": getattr(self.fn, "__qualname__", "")})
        kernel = JITKernel(winner.function, **merge_options(self._options, winner.config))
        return AutotuneResult(
            winner.latency, winner.config, winner.ref_latency, winner.function, winner.mark(kernel)
        )

    __call__ = run
