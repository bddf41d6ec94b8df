"""Timing a call. It needs PyTorch."""

import contextlib
import functools
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

from tile_mlir._runtime.pytorch import find_torch_cuda
from tile_mlir._support.names import find_name
from tile_mlir._support.places import refuse

__all__ = ["do_bench"]
__getattr__ = functools.partial(find_name, "tilelang.profiler.bench")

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


def _choose_timer(
    fn: Callable[[], Any], cuda: Any, backend: str, cache_size: int
) -> Callable[[int], list[float]]:
    """It takes a count of calls, and gives the milliseconds of each."""
    import torch

    if not cuda:
        return functools.partial(_time_on_host, fn)
    if backend == "wall":
        return functools.partial(_time_on_host, lambda: (fn(), cuda.synchronize()))
    flushed = torch.empty(cache_size << 20, dtype=torch.int8, device="cuda")
    return functools.partial(_time_on_gpu, fn, flushed=flushed)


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
    device: Any = None,
    early_stop_baseline: float | None = None,
) -> Any:
    """The milliseconds of a call, after `cache_size` MB have pushed its data out of the L2 cache.

    It warms up for `warmup` and measures for `rep` milliseconds, unless the counts are given.
    Every backend but "wall" times by events, or with no GPU by the clock. A first estimate above
    `early_stop_baseline` is given at once.
    """
    import torch

    if return_mode not in _SUMMARIES or backend not in ("event", "cupti", "cudagraph", "wall"):
        raise refuse(f"Tile does not support {return_mode=} with {backend=}")
    cuda = find_torch_cuda()
    is_on_host = device is not None and not isinstance(device, int) and "cuda" not in str(device)
    with cuda.device(device) if cuda and not is_on_host else contextlib.nullcontext():
        measure = _choose_timer(fn, None if is_on_host else cuda, backend, cache_size)
        measure(1)
        start = time.perf_counter()
        times = measure(3)
        each = (time.perf_counter() - start) * 1000 / 3
        if early_stop_baseline is None or statistics.fmean(times) <= early_stop_baseline:
            measure(_n_warmup or max(1, int(warmup / each)))
            times = measure(_n_repeat or max(1, int(rep / each)))
    if quantiles is None:
        return _SUMMARIES[return_mode](times)
    found = torch.tensor(times).quantile(torch.tensor(list(quantiles), dtype=torch.float)).tolist()
    return found if len(found) > 1 else found[0]
