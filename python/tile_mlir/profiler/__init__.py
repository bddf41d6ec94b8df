"""Timing kernels and checking them against a reference. All of it needs PyTorch."""

import functools
import statistics
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tile_mlir._frontend.tree.function import Parameter
from tile_mlir._runtime.kernel import Kernel
from tile_mlir._support.places import refuse, refuse_keywords, refuse_name
from tile_mlir.profiler._supply import TensorSupplyType, as_list, make_inputs

__all__ = ["Profiler", "TensorSupplyType", "do_bench", "torch_assert_close"]
__getattr__ = functools.partial(refuse_name, "tilelang.profiler")

_SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "min": min,
    "max": max,
    "mean": statistics.fmean,
    "median": statistics.median,
}


def _time_on_host(fn: Callable[[], Any], count: int) -> list[float]:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        fn()
        times.append((time.perf_counter() - start) * 1000)
    return times


def _time_on_gpu(fn: Callable[[], Any], count: int, flushed: Any) -> list[float]:
    import torch

    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(count)]
    for start, end in events:
        flushed.zero_()
        start.record()
        fn()
        end.record()
    torch.cuda.synchronize()
    return [start.elapsed_time(end) for start, end in events]


def do_bench(
    fn: Callable[[], Any],
    warmup: float = 25,
    rep: float = 100,
    _n_warmup: int = 0,
    _n_repeat: int = 0,
    quantiles: Sequence[float] | None = None,
    fast_flush: bool = True,
    backend: str = "event",
    return_mode: str = "mean",
    cache_size: int = 256,
) -> Any:
    """The milliseconds of a call, after `cache_size` MB have pushed its data out of the L2 cache.

    It warms up for `warmup` and measures for `rep` milliseconds, unless the counts are given.
    Every backend times by events, or with no GPU by the clock.
    """
    import torch

    if return_mode not in _SUMMARIES or backend not in ("event", "cupti", "cudagraph"):
        raise refuse(f"Tile does not support {return_mode=} with {backend=}")
    measure: Callable[[int], list[float]] = functools.partial(_time_on_host, fn)
    if torch.cuda.is_available():
        flushed = torch.empty(cache_size << 20, dtype=torch.int8, device="cuda")
        measure = functools.partial(_time_on_gpu, fn, flushed=flushed)
    measure(1)
    each = _time_on_host(lambda: measure(3), 1)[0] / 3
    measure(_n_warmup or max(1, int(warmup / each)))
    times = measure(_n_repeat or max(1, int(rep / each)))
    if quantiles is None:
        return _SUMMARIES[return_mode](times)
    found = torch.tensor(times).quantile(torch.tensor(list(quantiles), dtype=torch.float)).tolist()
    return found if len(found) > 1 else found[0]


def torch_assert_close(
    tensor_a: Any,
    tensor_b: Any,
    rtol: float = 1e-2,
    atol: float = 1e-3,
    max_mismatched_ratio: float = 0.001,
    verbose: bool = False,
    equal_nan: bool = True,
    base_name: str = "LHS",
    ref_name: str = "RHS",
) -> bool:
    """It warns of mismatches that the ratio lets pass. A NaN or an infinity is never one."""
    import torch

    if tensor_a.shape != tensor_b.shape:
        raise AssertionError(f"the shapes differ: {tensor_a.shape} and {tensor_b.shape}")
    a = torch.as_tensor(tensor_a).double()
    b = torch.as_tensor(tensor_b, device=a.device).double()
    is_wrong = ~a.isclose(b, rtol, atol, equal_nan)
    is_broken = is_wrong & ~(a.isfinite() & b.isfinite())
    if count := int(is_wrong.sum()):
        at = tuple((is_broken if is_broken.any() else is_wrong).nonzero()[0].tolist())
        message = (
            f"{count} of {a.numel()} elements differ by more than {atol=} and {rtol=}; "
            f"at {at}, {base_name} is {a[at].item()} and {ref_name} is {b[at].item()}"
        )
        if is_broken.any() or count > max_mismatched_ratio * a.numel():
            raise AssertionError(message)
        warnings.warn(message, stacklevel=2)
    return True


class Profiler:
    """Get one from a kernel's `get_profiler`."""

    def __init__(
        self, kernel: Kernel, inputs: Sequence[Parameter], supply: TensorSupplyType
    ) -> None:
        self.func = kernel
        self._inputs = inputs
        self._supply = supply

    def __call__(self, *values: Any) -> Any:
        return self.func(*values)

    def _get_inputs(self, sizes: Mapping[str, int] | None = None) -> list[Any]:
        is_on_gpu = self.func.device in ("cuda", "hip")
        return make_inputs(self._inputs, self._supply, is_on_gpu, sizes or {}, "'input_tensors'")

    def run_once(self, func: Callable[..., Any] | None = None) -> Any:
        return (func or self.func)(*self._get_inputs())

    def assert_allclose(
        self,
        reference_program: Callable[..., Any],
        input_tensors: Sequence[Any] | None = None,
        atol: float = 1e-2,
        rtol: float = 1e-2,
        max_mismatched_ratio: float = 0.01,
    ) -> None:
        inputs = self._get_inputs() if input_tensors is None else input_tensors
        expected = as_list(reference_program(*inputs))
        found = as_list(self.func(*inputs))
        if not found or len(found) != len(expected):
            raise AssertionError(
                f"the kernel returns {len(found)} tensors, and the reference {len(expected)}"
            )
        for own, other in zip(found, expected, strict=True):
            if other is not None:
                names = {"base_name": "the kernel's", "ref_name": "the reference's"}
                torch_assert_close(
                    own, other, rtol, atol, max_mismatched_ratio, False, True, **names
                )

    def do_bench(
        self,
        func: Callable[..., Any] | None = None,
        warmup: float = 25,
        rep: float = 100,
        n_warmup: int = 0,
        n_repeat: int = 0,
        input_tensors: Sequence[Any] | None = None,
        dynamic_symbolic_constraints: Mapping[str, int] | None = None,
        device: Any = None,
        **options: Any,
    ) -> Any:
        """Times the kernel, or `func` on its inputs. It takes the options of `do_bench`."""
        refuse_keywords("do_bench", device=device)
        inputs = input_tensors
        if inputs is None:
            inputs = self._get_inputs(dynamic_symbolic_constraints)
        call = functools.partial(func or self.func, *inputs)
        return do_bench(call, warmup, rep, n_warmup, n_repeat, **options)
