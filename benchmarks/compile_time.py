"""A cold compile to a cubin in a running process, against Triton's on the same host."""

import os
import tempfile
import time
from collections.abc import Callable
from statistics import median
from unittest import mock

import report
import torch
import triton
import triton_peers
from timing import EXAMPLES, get_ratio
from triton.tools.tensor_descriptor import TensorDescriptor

import tile_mlir

FAMILY = "Cold compile"
KERNELS = ["gemm", "flash_attention"]
ROUNDS = 7


def _compile_with_triton(name: str) -> None:
    """A new function has an empty cache, and `warmup` stops at the cubin."""
    matrix = torch.empty(1024, 128, device="cuda", dtype=torch.float16)
    function: Callable[..., None]
    if name == "gemm":
        function, stages = triton_peers.gemm, 4
        arguments = triton_peers.list_gemm_arguments((matrix,) * 3, 128, 256, 64)
    else:
        function, stages = triton_peers.attention, 2
        heads = TensorDescriptor.from_tensor(matrix, [128, 128])
        arguments = [*[heads] * 4, matrix[0].float(), len(matrix), 0.1]
    triton.jit(function).warmup(*arguments, grid=(1,), num_warps=8, num_stages=stages)


def _compile_with_tile(name: str) -> None:
    tile_mlir.load(EXAMPLES / f"{name}.mlir", device="cuda")


def _time_cold(compile_once: Callable[[str], None], name: str) -> float:
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, TRITON_CACHE_DIR=cache, TILE_CACHE_DIR=cache),
    ):
        start = time.perf_counter()
        compile_once(name)
        return time.perf_counter() - start


def measure(name: str) -> report.Row:
    compilers = (_compile_with_tile, _compile_with_triton, _compile_with_tile)
    # The first round also pays for what each compiler sets up once.
    rounds = [[_time_cold(each, name) for each in compilers] for _ in range(1 + ROUNDS)][1:]
    own, peer, again = zip(*rounds, strict=True)
    ratios = {"Triton": get_ratio(peer, own)}
    return report.Row(FAMILY, name, "", f"{median(own):.2f} s", ratios, get_ratio(again, own))
