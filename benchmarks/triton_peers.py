"""The peers in Triton, with TMA throughout."""

from typing import Any

import torch
import triton
import triton.language as tl
from timing import Call
from triton.tools.tensor_descriptor import TensorDescriptor


def gemm(
    a: tl.tensor_descriptor,
    b: tl.tensor_descriptor,
    c: tl.tensor_descriptor,
    rows: int,
    columns: int,
    depth: int,
    m: tl.constexpr,
    n: tl.constexpr,
    k: tl.constexpr,
) -> None:
    """Persistent, in panels of 8 rows. The two halves of a result share one buffer."""
    # The store has a counter of its own, so that the next tile's loads can start before it.
    stored = tl.program_id(0) - tl.num_programs(0)
    for number in tl.range(tl.program_id(0), rows * columns, tl.num_programs(0), flatten=True):
        row, column = _place(number, rows, columns)
        total = tl.zeros((m, n), tl.float32)
        for step in range(tl.cdiv(depth, k)):
            total = tl.dot(a.load([row * m, step * k]), b.load([step * k, column * n]), total)
        stored += tl.num_programs(0)
        row, column = _place(stored, rows, columns)
        left, right = tl.split(total.reshape(m, 2, n // 2).permute(0, 2, 1))
        c.store([row * m, column * n], left.to(c.dtype))
        c.store([row * m, column * n + n // 2], right.to(c.dtype))


@triton.jit  # type: ignore[untyped-decorator]
def _place(number: int, rows: int, columns: int) -> tuple[int, int]:
    first = number // (8 * columns) * 8
    height = min(rows - first, 8)
    return first + number % (8 * columns) % height, number % (8 * columns) // height


def attention(
    q: tl.tensor_descriptor,
    k: tl.tensor_descriptor,
    v: tl.tensor_descriptor,
    out: tl.tensor_descriptor,
    log_sums: tl.tensor,
    length: int,
    scale: float,
) -> None:
    """The program of examples/flash_attention.mlir, with heads one after another in a matrix."""
    head = tl.program_id(1) * length
    queries = q.load([head + tl.program_id(0) * 128, 0])
    largest = tl.full((128,), -float("inf"), tl.float32)
    total = tl.zeros((128,), tl.float32)
    mean = tl.zeros((128, 128), tl.float32)
    for key in range(head, head + length, 128):
        scores = tl.dot(queries, k.load([key, 0]).T) * scale
        if key + 128 > head + length:
            scores = tl.where(key + tl.arange(0, 128) < head + length, scores, -float("inf"))
        top = tl.maximum(largest, tl.max(scores, 1))
        factor, weights = tl.exp2(largest - top), tl.exp2(scores - top[:, None])
        largest, total = top, total * factor + tl.sum(weights, 1)
        mean = tl.dot(weights.to(tl.float16), v.load([key, 0]), mean * factor[:, None])
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(log_sums + head + rows, (largest + tl.log2(total)) / 1.44269504, rows < length)
    out.store([head + tl.program_id(0) * 128, 0], (mean / total[:, None]).to(tl.float16))


def list_gemm_arguments(tensors: tuple[torch.Tensor, ...], m: int, n: int, k: int) -> list[Any]:
    a, _, c = tensors
    boxes = ([m, k], [k, n], [m, n // 2])
    maps = [TensorDescriptor.from_tensor(*pair) for pair in zip(tensors, boxes, strict=True)]
    return [*maps, triton.cdiv(len(c), m), triton.cdiv(c.shape[1], n), a.shape[1], m, n, k]


# One compilation serves every size.
_gemm = triton.jit(gemm, do_not_specialize=["rows", "columns", "depth"])


def make_gemm(m: int, n: int, k: int, stages: int, threads: int) -> Call:
    def call(*tensors: torch.Tensor) -> None:
        arguments = list_gemm_arguments(tensors, m, n, k)
        room = torch.cuda.get_device_properties().multi_processor_count
        blocks = min(arguments[3] * arguments[4], room)
        _gemm[(blocks,)](*arguments, num_warps=threads // 32, num_stages=stages)

    return call
