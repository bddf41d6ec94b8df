"""Paired timing on a GPU.

A GPU at its power cap slows by 10 to 20%, so only contenders that alternate can be compared.
"""

import functools
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import torch

Call = Callable[..., object]
Tensors = list[torch.Tensor]
Name = TypeVar("Name")
EXAMPLES = Path(__file__).parents[1] / "examples"


def describe_gpu() -> str:
    return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CUDA {torch.version.cuda}"


def repeat_beyond_cache(make: Callable[[], Tensors]) -> list[Tensors]:
    """Sets of tensors, enough that the L2 cache cannot hold them."""
    first = make()
    cache_bytes = torch.cuda.get_device_properties().L2_cache_size
    count = 2 + 2 * cache_bytes // sum(tensor.nbytes for tensor in first)
    return [first, *(make() for _ in range(count - 1))]


def make_normal(*shapes: tuple[int, ...], dtype: torch.dtype = torch.float16) -> Tensors:
    return [torch.randn(shape, device="cuda").to(dtype) for shape in shapes]


def make_input_sets(*shapes: tuple[int, ...]) -> list[Tensors]:
    return repeat_beyond_cache(lambda: make_normal(*shapes))


@functools.cache
def _get_capture_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()


def capture(call: Call, sets: Sequence[Tensors], repeats: int) -> torch.cuda.CUDAGraph:
    """`torch.cuda.graph` would also collect garbage, which takes longer than the timing."""
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(_get_capture_stream()):
        for tensors in sets:
            call(*tensors)
        torch.cuda.synchronize()
        graph.capture_begin()
        for tensors in [*sets] * repeats:
            call(*tensors)
        graph.capture_end()
    return graph


def time_in_turns(
    contenders: Mapping[Name, Call],
    sets: Sequence[Tensors],
    rounds: int = 41,
    least_calls: int = 16,
) -> dict[Name, list[float]]:
    """The seconds of one call in each round, from replays of a CUDA graph."""
    repeats = -(-least_calls // len(sets))
    graphs = {name: capture(call, sets, repeats) for name, call in contenders.items()}
    for graph in graphs.values():
        graph.replay()

    names = list(contenders)
    events: dict[Name, list[tuple[torch.cuda.Event, torch.cuda.Event]]] = {n: [] for n in names}
    for number in range(rounds):
        # Each contender takes each place in the round equally often.
        first = number % len(names)
        for name in names[first:] + names[:first]:
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            start.record()
            graphs[name].replay()
            end.record()
            events[name].append((start, end))
    torch.cuda.synchronize()
    return {
        name: [start.elapsed_time(end) / 1e3 / (repeats * len(sets)) for start, end in pairs]
        for name, pairs in events.items()
    }


def get_ratio(peer: Sequence[float], own: Sequence[float]) -> float:
    """The median over the rounds. A ratio of medians would jump when the clock falls midway."""
    return statistics.median(theirs / ours for theirs, ours in zip(peer, own, strict=True))


def get_speeds(seconds: Mapping[Name, Sequence[float]]) -> dict[Name, float]:
    """Each contender's speed, as a multiple of the first contender's."""
    first = next(iter(seconds.values()))
    return {name: get_ratio(first, own) for name, own in seconds.items()}
