"""Times both ways to sum 8-bit floats, each against cuBLASLt's. docs/figures.md has the method."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import kernels
import torch
from timing import (
    Call,
    describe_gpu,
    get_ratio,
    get_speeds,
    make_normal,
    repeat_beyond_cache,
    time_in_turns,
)

import tile_mlir

# M, N and K.
SHAPES = [(4096, 4096, 4096), (8192, 8192, 8192), (2048, 7168, 16384)]
# M, N and K of a tile, stages and threads.
TILES = [
    (128, 256, 128, 4, 256),
    (256, 128, 128, 4, 256),
    (128, 128, 128, 4, 128),
    (128, 128, 128, 4, 256),
    (128, 128, 128, 6, 256),
    (128, 192, 128, 4, 256),
]
FLOAT8 = torch.float8_e4m3fn


def measure_error(call: Call, m: int, n: int, k: int) -> float:
    """The error of the mean result on positive data, in which the roundings to bf16 cancel."""
    a, b = (torch.rand(rows, k, device="cuda").to(FLOAT8) for rows in (m, n))
    c = torch.full((m, n), torch.nan, device="cuda", dtype=torch.bfloat16)
    call(a, b, c)
    return abs(float((c / (a.double() @ b.double().T)).mean()) - 1)


def compare(m: int, n: int, k: int, is_fast: bool) -> None:
    one = torch.ones((), device="cuda")

    def cublaslt(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
        torch._scaled_mm(a, b.T, one, one, out_dtype=c.dtype, use_fast_accum=is_fast, out=c)

    def make() -> list[torch.Tensor]:
        return make_normal((m, k), (n, k), dtype=FLOAT8) + make_normal((m, n), dtype=torch.bfloat16)

    sets = repeat_beyond_cache(make)
    build = partial(
        tile_mlir.compile, pass_configs={tile_mlir.PassConfigKey.TL_ENABLE_FAST_MATH: is_fast}
    )
    define: Callable[..., Any] = partial(kernels.gemm, m, n, k, "float8_e4m3fn")
    candidates = {tile: build(define(*tile)) for tile in TILES}
    speeds = get_speeds(time_in_turns(candidates, sets, rounds=7))
    best = max(speeds, key=speeds.__getitem__)
    own = candidates[best]
    seconds = time_in_turns({"own": own, "peer": cublaslt, "control": own}, sets)
    cells = [
        f"{m}x{n}x{k}",
        "Fast" if is_fast else "Default",
        "{}x{}x{}, {} stages, {} threads".format(*best),
        f"{2 * m * n * k / median(seconds['own']) / 1e12:.0f}",
        *(f"{get_ratio(seconds[each], seconds['own']):.3f}" for each in ("peer", "control")),
        *(f"{measure_error(call, m, n, k):.2%}" for call in (own, cublaslt)),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print(describe_gpu())
    print("| M, N and K | Sums | Best tile | TFLOPS | Ratio | Control | Error | cuBLASLt's error |")
    print("|---" * 8 + "|")
    for fast in (False, True):
        for shape in SHAPES:
            compare(*shape, fast)
