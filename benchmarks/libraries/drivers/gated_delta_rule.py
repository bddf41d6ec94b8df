"""FlashQLA's forward and backward passes. The report compares the two sides' outputs."""

import importlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pytest
import torch

HEAD_SIZE = 128
SKETCH_SIZE = 256


@dataclass(frozen=True)
class Problem:
    lengths: tuple[int, ...]
    key_heads: int
    value_heads: int
    # The sequences lie end to end in one row of the batch.
    is_packed: bool = False
    has_states: bool = False
    # Context parallelism: each sequence is cut into parts that run at once.
    is_split: bool = False
    dtype: Any = torch.bfloat16
    state_v_first: bool = False


PROBLEMS = {
    "batch": Problem((2048,) * 4, 16, 32),
    "ragged-f16": Problem((1000,) * 2, 4, 4, has_states=True, dtype=torch.half, state_v_first=True),
    "split": Problem((16384,), 2, 8, has_states=True, is_split=True),
    "varlen": Problem((1, 63, 700, 2048, 1285), 8, 16, is_packed=True, has_states=True),
    "varlen-split": Problem((9000, 130, 5001), 4, 4, is_packed=True, is_split=True),
}


def draw(*shape: int) -> Any:
    """On the CPU, since a GPU's random numbers depend on its number of SMs."""
    return torch.randn(shape, device="cpu").cuda()


def make_inputs(problem: Problem) -> dict[str, Any]:
    count = len(problem.lengths)
    tokens = (1, sum(problem.lengths)) if problem.is_packed else (count, problem.lengths[0])
    keys, values = (*tokens, problem.key_heads), (*tokens, problem.value_heads)
    # Heads that forget quickly and heads that hardly forget take different paths when split.
    rates = torch.logspace(-4, -0.5, problem.value_heads).cuda()
    inputs = {
        "q": torch.nn.functional.normalize(draw(*keys, HEAD_SIZE), dim=-1).to(problem.dtype),
        "k": torch.nn.functional.normalize(draw(*keys, HEAD_SIZE), dim=-1).to(problem.dtype),
        "v": draw(*values, HEAD_SIZE).to(problem.dtype),
        "g": torch.nn.functional.logsigmoid(draw(*values)) * rates,
        "beta": draw(*values).sigmoid(),
    }
    if problem.has_states:
        inputs["initial_state"] = draw(count, problem.value_heads, HEAD_SIZE, HEAD_SIZE)
    return inputs


def run_forward(problem: Problem, inputs: dict[str, Any]) -> dict[str, Any]:
    offsets = torch.tensor([0, *itertools.accumulate(problem.lengths)], dtype=torch.int32).cuda()
    output, state = importlib.import_module("flash_qla").chunk_gated_delta_rule(
        **inputs,
        cu_seqlens=offsets if problem.is_packed else None,
        output_final_state=problem.has_states,
        state_v_first=problem.state_v_first,
        auto_cp=problem.is_split,
        force_intra_cp=problem.is_split,
    )
    return {"output": output, "state": state} if problem.has_states else {"output": output}


def run_backward(problem: Problem, inputs: dict[str, Any]) -> dict[str, Any]:
    leaves = [each.requires_grad_() for each in inputs.values()]
    outputs = list(run_forward(problem, inputs).values())
    upstream = [draw(*each.shape).to(each.dtype) for each in outputs]
    gradients = torch.autograd.grad(outputs, leaves, upstream)
    return {f"d{name}": gradient for name, gradient in zip(inputs, gradients, strict=True)}


def sketch(tensor: Any) -> list[float]:
    """Sums of the elements with random signs: a count sketch.

    Every element is in one sum, and two sketches lie about as far apart as their tensors.
    """
    flat = tensor.detach().flatten().double()
    generator = torch.Generator().manual_seed(0)
    bits = torch.randint(2, flat.shape, generator=generator, dtype=torch.int8).to(flat.device)
    padded = torch.nn.functional.pad(flat * (2 * bits - 1), (0, -len(flat) % SKETCH_SIZE))
    return [float(f"{each:.7g}") for each in padded.view(-1, SKETCH_SIZE).sum(0).tolist()]


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_pass(name: str, direction: str, record_property: Callable[[str, object], None]) -> None:
    run = run_forward if direction == "forward" else run_backward
    for label, tensor in run(PROBLEMS[name], make_inputs(PROBLEMS[name])).items():
        assert tensor.isfinite().all(), f"{label} is not finite"
        assert tensor.any(), f"{label} is all zeros"
        record_property(label, sketch(tensor))
