"""Times the kernels of examples/python against their twins in MLIR, and a call against Triton's."""

import runpy
import statistics
import time
from collections.abc import Sequence
from typing import Any

import torch
import triton
import triton.language as tl
from timing import EXAMPLES, Call, describe_gpu, get_ratio, make_input_sets, time_in_turns

import tile_mlir

SIZE = 4096
CALLS = 200


def load(name: str) -> Any:
    return runpy.run_path(str(EXAMPLES / "python" / f"{name}.py"))[name]


def compare(name: str, python: Call, mlir: Call, sets: Sequence[list[torch.Tensor]]) -> None:
    """Both allocate their result."""
    torch.testing.assert_close(python(*sets[0]), mlir(*sets[0]), rtol=2**-9, atol=2**-10)
    seconds = time_in_turns({"python": python, "mlir": mlir, "control": mlir}, sets)
    ratios = (f"{get_ratio(seconds['mlir'], seconds[each]):.3f}" for each in ("python", "control"))
    print(f"| {name} | {' | '.join(ratios)} |", flush=True)


def compare_kernels() -> None:
    print("| Kernel | Python's speed, of MLIR's | Control |\n|---|---|---|")
    gemm = tile_mlir.load(EXAMPLES / "gemm.mlir")
    compare("gemm", load("gemm"), gemm, make_input_sets(*[(SIZE, SIZE)] * 2))
    for causal in (0, 1):
        twin = tile_mlir.load(EXAMPLES / "flash_attention.mlir", causal=causal)
        compare(
            f"flash_attention, causal={causal}",
            load("flash_attention")(16, 128, bool(causal)),
            lambda *tensors, twin=twin: twin(*tensors)[0],
            make_input_sets(*[(4, 16, SIZE, 128)] * 3),
        )
    python, mlir = load("rms_norm"), tile_mlir.load(EXAMPLES / "rms_norm.mlir")
    sets = make_input_sets((SIZE, 8192), (8192,))
    compare("rms_norm", lambda x, w: python(x, w, 1e-6), lambda x, w: mlir(x, w, 1e-6), sets)


def normalize(
    X: tl.tensor, W: tl.tensor, Y: tl.tensor, epsilon: tl.float32, N: tl.constexpr
) -> None:
    at = tl.program_id(0) * N + tl.arange(0, N)
    x = tl.load(X + at).to(tl.float32)
    y = x * tl.rsqrt(tl.sum(x * x) / N + epsilon) * tl.load(W + tl.arange(0, N))
    tl.store(Y + at, y.to(tl.float16))


def compare_calls() -> None:
    """The kernels are tiny, and the queue is emptied between rounds, so the host never waits."""
    x, w = (torch.ones(shape, device="cuda", dtype=torch.float16) for shape in [(4, 256), (256,)])
    eager, peer = load("rms_norm"), triton.jit(normalize)
    kernel = eager.compile(N=256)
    contenders: dict[str, Call] = {
        "Triton": lambda: peer[(4,)](x, w, torch.empty_like(x), 1e-6, 256),
        "Tile, a function under `jit`": lambda: eager(x, w, 1e-6),
        "Tile, its kernel": lambda: kernel(x, w, 1e-6),
    }
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(41):
        for name, call in contenders.items():
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(CALLS):
                call()
            seconds[name].append((time.perf_counter() - start) / CALLS)
    print("\n| A warm call that allocates its result | Host µs |\n|---|---|")
    for name, times in seconds.items():
        print(f"| {name} | {statistics.median(times) * 1e6:.1f} |")


if __name__ == "__main__":
    print(f"{describe_gpu()}, Triton {triton.__version__}")
    compare_kernels()
    compare_calls()
