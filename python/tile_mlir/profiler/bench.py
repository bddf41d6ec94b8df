"""Timing a call. It needs PyTorch."""

import functools
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

from tile_mlir._support.places import refuse, refuse_name

__all__ = ["do_bench"]
__getattr__ = functools.partial(refuse_name, "tilelang.profiler.bench")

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
