"""Paired timing on a GPU.

A GPU at its power cap slows by 10 to 20%, so only contenders that take turns can be compared.
"""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import torch

Call = Callable[..., object]
Name = TypeVar("Name")
EXAMPLES = Path(__file__).parents[1] / "examples"


def describe_gpu() -> str:
    return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CUDA {torch.version.cuda}"


def make_input_sets(*shapes: tuple[int, ...]) -> list[list[torch.Tensor]]:
    """Sets of normal f16 tensors, enough that the L2 cache cannot hold them."""
    set_bytes = sum(2 * math.prod(shape) for shape in shapes)
    cache_bytes = torch.cuda.get_device_properties().L2_cache_size
    return [
        [torch.randn(shape, device="cuda", dtype=torch.float16) for shape in shapes]
        for _ in range(2 + 2 * cache_bytes // set_bytes)
    ]


def capture(call: Call, calls: Sequence[Sequence[torch.Tensor]]) -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    call(*calls[0])
    with torch.cuda.graph(graph):
        for tensors in calls:
            call(*tensors)
    return graph


def time_in_turns(
    contenders: Mapping[Name, Call],
    sets: Sequence[Sequence[torch.Tensor]],
    rounds: int = 41,
    least_calls: int = 16,
) -> dict[Name, list[float]]:
    """The seconds of one call in each round, from replays of a CUDA graph."""
    calls = [*sets] * -(-least_calls // len(sets))
    graphs = {name: capture(call, calls) for name, call in contenders.items()}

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
        name: [start.elapsed_time(end) / 1e3 / len(calls) for start, end in pairs]
        for name, pairs in events.items()
    }


def get_ratio(peer: Sequence[float], own: Sequence[float]) -> float:
    """The median over the rounds. A ratio of medians would jump when the clock falls midway."""
    return statistics.median(theirs / ours for theirs, ours in zip(peer, own, strict=True))
