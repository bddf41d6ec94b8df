"""Times examples/linalg_matmul.mlir against the same program written by hand."""

from statistics import median

import torch
from timing import EXAMPLES, describe_gpu, get_ratio, make_input_sets, time_in_turns

import tile_mlir

SIZE = 4096
EPILOGUE = """tile.parallel (%i, %j) in (%block_M, %block_N) {
      %column = arith.addi %n, %j : index
      %offset = tile.load %bias[%column] : memref<?xf16>
      %wide = arith.extf %offset : f16 to f32
      %product = tile.load %sum[%i, %j] : !sum
      %biased = arith.addf %product, %wide : f32
      %active = arith.maximumf %biased, %zero : f32
      tile.store %active, %sum[%i, %j] : !sum
    }
    """


def write_by_hand() -> str:
    """examples/gemm.mlir with a bias and a ReLU."""
    text = (EXAMPLES / "gemm.mlir").read_text(encoding="utf-8")
    text = text.replace("%C: !matrix", "%bias: memref<?xf16>, %C: !matrix")
    return text.replace("tile.copy %sum", EPILOGUE + "tile.copy %sum")


def main() -> None:
    by_hand = tile_mlir.loads(write_by_hand(), device="cuda")
    converted = tile_mlir.load(EXAMPLES / "linalg_matmul.mlir", device="cuda")
    sets = make_input_sets((SIZE, SIZE), (SIZE, SIZE), (SIZE,), (SIZE, SIZE))
    a, b, bias, c = sets[0]
    expected = (a.double() @ b.double() + bias.double()).relu()
    for kernel in (by_hand, converted):
        kernel(a, b, bias, c.fill_(torch.nan))
        torch.testing.assert_close(c.double(), expected, rtol=2**-10, atol=SIZE**1.5 * 2**-23)

    seconds = time_in_turns({"linalg": converted, "hand": by_hand, "control": by_hand}, sets)
    print(describe_gpu())
    for name, times in seconds.items():
        ratio = get_ratio(seconds["hand"], times)
        print(f"{name}: {2 * SIZE**3 / 1e12 / median(times):.0f} TFLOPS, ratio {ratio:.3f}")


if __name__ == "__main__":
    main()
