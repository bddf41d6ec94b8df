"""Times examples/gemm.mlir for sm_80 against Triton on mma.sync. docs/figures.md has the method."""

import itertools
import os
from statistics import median

import torch
import triton
import triton.language as tl
from cases import check, expect_product
from timing import (
    EXAMPLES,
    Call,
    describe_gpu,
    get_ratio,
    get_speeds,
    make_input_sets,
    time_in_turns,
)

import tile_mlir

SIZE = 4096
# M, N and K of a tile, and threads. Both sides are tuned over these, with 2 to 5 stages.
TILES = [
    (128, 256, 64, 256),
    (256, 128, 64, 256),
    (128, 256, 32, 256),
    (256, 128, 32, 256),
    (128, 128, 64, 128),
    (128, 128, 32, 128),
    (128, 128, 64, 256),
    (128, 128, 32, 256),
]
# What an A100 gives a block.
SHARED_BYTES = 163 * 1024


@triton.jit  # type: ignore[untyped-decorator]
def multiply(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    size: tl.constexpr,
    m: tl.constexpr,
    n: tl.constexpr,
    k: tl.constexpr,
) -> None:
    """Blocks start in panels of 8 rows of tiles. The size is a multiple of every tile."""
    panel, number = tl.program_id(0) // (8 * size // n), tl.program_id(0) % (8 * size // n)
    rows = (panel * 8 + number % 8) * m + tl.arange(0, m)[:, None]
    columns = number // 8 * n + tl.arange(0, n)[None, :]
    left = a + rows * size + tl.arange(0, k)[None, :]
    right = b + tl.arange(0, k)[:, None] * size + columns
    total = tl.zeros((m, n), tl.float32)
    for _ in range(size // k):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += k
        right += k * size
    tl.store(c + rows * size + columns, total.to(tl.float16))


def make_triton(m: int, n: int, k: int, threads: int, stages: int) -> Call:
    def call(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
        compiled = multiply[(SIZE // m * (SIZE // n),)](
            a, b, c, SIZE, m, n, k, num_warps=threads // 32, num_stages=stages
        )
        if "mma.sync" not in compiled.asm["ptx"] or "wgmma" in compiled.asm["ptx"]:
            raise RuntimeError("this Triton does not heed DISABLE_MMA_V3")

    return call


def make_tile(m: int, n: int, k: int, threads: int, stages: int) -> Call:
    shape = {"block_M": m, "block_N": n, "block_K": k, "threads": threads, "stages": stages}
    return tile_mlir.load(EXAMPLES / "gemm.mlir", device="cuda", target="sm_80", **shape)


def main() -> None:
    os.environ["DISABLE_MMA_V3"] = "1"
    sets = make_input_sets(*[(SIZE, SIZE)] * 3)
    best = {}
    for make in (make_tile, make_triton):
        candidates = {
            f"{m}x{n}x{k}, {threads} threads, {stages} stages": make(m, n, k, threads, stages)
            for (m, n, k, threads), stages in itertools.product(TILES, range(2, 6))
            if 2 * (m + n) * k * stages <= SHARED_BYTES
        }
        for call in candidates.values():
            check(call, sets[0], expect_product(*sets[0]))
        speeds = get_speeds(time_in_turns(candidates, sets, rounds=21, least_calls=4))
        name = max(speeds, key=speeds.__getitem__)
        best[make] = (name, candidates[name])

    peer = best[make_triton][1]
    seconds = time_in_turns({"tile": best[make_tile][1], "triton": peer, "control": peer}, sets)
    teraflops = 2 * SIZE**3 / 1e12
    print(f"{describe_gpu()}, Triton {triton.__version__}")
    for side, make in (("tile", make_tile), ("triton", make_triton)):
        print(f"{side}: {teraflops / median(seconds[side]):.0f} TFLOPS at {best[make][0]}")
    print(
        f"ratio {get_ratio(seconds['triton'], seconds['tile']):.3f}, "
        f"control {get_ratio(seconds['triton'], seconds['control']):.3f}"
    )


if __name__ == "__main__":
    main()
