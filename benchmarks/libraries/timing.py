"""Timing a kernel's call again, on copies of its arguments."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch

RUNS = 5
_NOT_THE_KERNEL = re.compile(r"\bat::|^[Mm]em(cpy|set)")


def duplicate(values: Sequence[Any]) -> list[Any]:
    """Copies whole storages, so that strides, offsets and aliasing stay as they are."""
    storages: dict[int, Any] = {}

    def copy(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        storage = value.untyped_storage()
        if storage.data_ptr() not in storages:
            storages[storage.data_ptr()] = storage.clone()
        view = value.storage_offset(), value.shape, value.stride()
        empty = torch.empty(0, dtype=value.dtype, device=value.device)
        return empty.set_(storages[storage.data_ptr()], *view)

    return [copy(value) for value in values]


def _measure_busy_time(events: Sequence[Any]) -> float:
    """A dependent launch starts while the kernel before it runs, and that time counts once."""
    total, reached = 0.0, -math.inf
    for span in (event.time_range for event in events):
        total += max(span.end - max(span.start, reached), 0)
        reached = max(reached, span.end)
    return total


def time_call(call: Callable[[Sequence[Any]], Any], values: Sequence[Any]) -> float | None:
    """The microseconds that its kernels take on the GPU, from a cold L2 cache.

    Other processes take turns on the GPU and can only lengthen a run, so the least is taken.
    """
    flush = torch.empty(
        2 * torch.cuda.get_device_properties().L2_cache_size, dtype=torch.int8, device="cuda"
    )
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as trace:
        for _ in range(RUNS):
            copies = duplicate(values)
            # A read leaves clean lines, which the kernel need not write back.
            flush.max()
            # A dependent launch would start during the flush, and its wait would count.
            torch.cuda.synchronize()
            call(copies)
        torch.cuda.synchronize()
    events = [
        event
        for event in trace.events()
        if event.device_type == torch.autograd.DeviceType.CUDA
        and not _NOT_THE_KERNEL.search(event.name)
    ]
    count, rest = divmod(len(events), RUNS)
    if rest or not count:
        return None
    events.sort(key=lambda event: event.time_range.start)
    runs = (events[first : first + count] for first in range(0, len(events), count))
    return round(min(map(_measure_busy_time, runs)), 2)
