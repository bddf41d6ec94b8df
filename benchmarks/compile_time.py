"""Times a cold compile of a GEMM to a cubin, against Triton's on the same host."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import tile_mlir

SOURCE = Path(__file__).parents[1] / "examples" / "gemm.mlir"
TRANSLATE = Path(tile_mlir.__file__).parents[2] / "bin" / "tile-translate"
ROUNDS = 9


def gemm(
    a: tl.tensor_descriptor, b: tl.tensor_descriptor, c: tl.tensor_descriptor, depth: int
) -> None:
    """The program of examples/gemm.mlir, with its default tile."""
    m, n = tl.program_id(1) * 128, tl.program_id(0) * 256
    total = tl.zeros((128, 256), tl.float32)
    for k in range(0, depth, 64):
        total = tl.dot(a.load([m, k]), b.load([k, n]), total)
    c.store([m, n], total.to(tl.float16))


def compile_with_triton(matrix: torch.Tensor) -> None:
    boxes = ([128, 64], [64, 256], [128, 256])
    maps = [TensorDescriptor.from_tensor(matrix, box) for box in boxes]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        # A new function has an empty cache, and `warmup` stops at the cubin.
        triton.jit(gemm).warmup(*maps, len(matrix), grid=(1,), num_warps=8, num_stages=4)


def main() -> None:
    tile_mlir.disable_cache()
    matrix = torch.zeros(1024, 1024, device="cuda", dtype=torch.float16)
    contenders: dict[str, Callable[[], object]] = {
        "Triton, in a running process": lambda: compile_with_triton(matrix),
        "`tile_mlir.load`, in a running process": lambda: tile_mlir.load(SOURCE, device="cuda"),
        "`tile-translate --tile-to-cubin`, a new process": lambda: subprocess.run(
            [TRANSLATE, "--tile-to-cubin", SOURCE, "-o", os.devnull], check=True
        ),
    }
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(1 + ROUNDS):
        for name, compile_once in contenders.items():
            start = time.perf_counter()
            compile_once()
            seconds[name].append(time.perf_counter() - start)

    print(f"Triton {triton.__version__}\n| Compile | Seconds | Of Triton's |\n|---|---|---|")
    # The first round also pays for what each compiler sets up once.
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"| {name} | {median:.3f} | {median / next(iter(medians.values())):.2f} |")


if __name__ == "__main__":
    main()
