"""Times examples/flash_attention.mlir against cuDNN. docs/figures.md gives the method."""

from statistics import median

import torch
from timing import EXAMPLES, describe_gpu, get_ratio, make_input_sets, time_in_turns
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

import tile_mlir

SHAPE = (4, 16, 4096, 128)


def measure(*, causal: bool) -> str:
    kernel = tile_mlir.load(EXAMPLES / "flash_attention.mlir", device="cuda", causal=int(causal))
    sets = make_input_sets(*[SHAPE] * 4)
    statistics = torch.empty(SHAPE[:3], device="cuda")

    def own(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, o: torch.Tensor) -> None:
        kernel(q, k, v, o, statistics)

    def cudnn(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, _: torch.Tensor) -> None:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            scaled_dot_product_attention(q, k, v, is_causal=causal)

    q, k, v, o = sets[0]
    own(q, k, v, o.fill_(torch.nan))
    for batch, found in enumerate(o):
        wide = [tensor[batch].double() for tensor in (q, k, v)]
        exact = scaled_dot_product_attention(*wide, is_causal=causal)
        torch.testing.assert_close(found.double(), exact, rtol=2**-9, atol=2**-10)

    seconds = time_in_turns({"tile": own, "cudnn": cudnn, "control": cudnn}, sets)
    batches, heads, length, size = SHAPE
    teraflops = (2 if causal else 4) * batches * heads * length**2 * size / 1e12
    return (
        f"{teraflops / median(seconds['tile']):.0f} | {teraflops / median(seconds['cudnn']):.0f} | "
        f"{get_ratio(seconds['cudnn'], seconds['tile']):.3f} | "
        f"{get_ratio(seconds['cudnn'], seconds['control']):.3f}"
    )


def main() -> None:
    print(f"{describe_gpu()}, cuDNN {torch.backends.cudnn.version()}")
    print("| Causal | Tile, TFLOPS | cuDNN, TFLOPS | Ratio | Control |")
    print("|---|---|---|---|---|")
    for causal in (False, True):
        print(f"| {'Yes' if causal else 'No'} | {measure(causal=causal)} |", flush=True)


if __name__ == "__main__":
    main()
