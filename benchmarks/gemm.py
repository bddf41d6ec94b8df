"""Times examples/gemm.mlir against cuBLAS. docs/figures.md gives the method."""

import argparse
from statistics import median

import torch
from timing import EXAMPLES, Call, describe_gpu, get_ratio, make_input_sets, time_in_turns

import tile_mlir

SOURCE = EXAMPLES / "gemm.mlir"
TILES = {
    "128x256x64": {"block_M": 128, "block_N": 256, "block_K": 64, "stages": 4, "threads": 256},
    "128x128x32": {"block_M": 128, "block_N": 128, "block_K": 32, "stages": 3, "threads": 128},
}


def cublas(library: str) -> Call:
    def call(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
        torch.backends.cuda.preferred_blas_library(library)
        torch.matmul(a, b, out=c)

    return call


def check(kernel: Call, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
    kernel(a, b, c.fill_(torch.nan))
    # One step of f16, and what an f32 sum of normal terms can lose.
    bound = a.shape[1] ** 1.5 * 2**-23
    torch.testing.assert_close(c.double(), a.double() @ b.double(), rtol=2**-10, atol=bound)


def measure(kernel: Call, size: int) -> str:
    sets = make_input_sets(*[(size, size)] * 3)
    check(kernel, *sets[0])
    contenders = {
        "tile": kernel,
        "cublas": cublas("cublas"),
        "cublaslt": cublas("cublaslt"),
        "control": cublas("cublas"),
    }
    seconds = time_in_turns(contenders, sets)
    own = seconds["tile"]
    peer = min(seconds["cublas"], seconds["cublaslt"], key=lambda each: get_ratio(each, own))
    teraflops = 2 * size**3 / 1e12
    return (
        f"{teraflops / median(own):.0f} | {teraflops / median(peer):.0f} | "
        f"{get_ratio(peer, own):.3f} | {get_ratio(seconds['cublas'], seconds['control']):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1024, 2048, 4096, 8192])
    sizes = parser.parse_args().sizes
    print(describe_gpu())
    print("| Tile | M = N = K | Tile, TFLOPS | cuBLAS, TFLOPS | Ratio | Control |")
    print("|---|---|---|---|---|---|")
    for name, parameters in TILES.items():
        kernel = tile_mlir.load(SOURCE, device="cuda", **parameters)
        for size in sizes:
            print(f"| {name} | {size} | {measure(kernel, size)} |", flush=True)


if __name__ == "__main__":
    main()
