"""Times the row kernels against a copy of the same bytes. docs/figures.md gives the method."""

from statistics import median

import torch
from timing import EXAMPLES, Call, describe_gpu, get_ratio, make_input_sets, time_in_turns
from torch.nn import functional

import tile_mlir

SHAPE = (16384, 8192)
EPSILON = 1e-5


def copy(x: torch.Tensor, y: torch.Tensor) -> None:
    y.copy_(x)


def measure(name: str, formula: Call, *arguments: torch.Tensor | float) -> str:
    kernel = tile_mlir.load(EXAMPLES / f"{name}.mlir", device="cuda")
    sets = make_input_sets(SHAPE, SHAPE)

    def own(x: torch.Tensor, y: torch.Tensor) -> None:
        kernel(x, *arguments, y)

    x, y = sets[0]
    own(x, y.fill_(torch.nan))
    wide = [each.double() if isinstance(each, torch.Tensor) else each for each in arguments]
    torch.testing.assert_close(y.double(), formula(x.double(), *wide), rtol=2**-10, atol=2**-18)

    seconds = time_in_turns({"tile": own, "copy": copy, "control": copy}, sets)
    terabytes = 2 * x.nbytes / 1e12
    return (
        f"{terabytes / median(seconds['tile']):.2f} | {terabytes / median(seconds['copy']):.2f} | "
        f"{get_ratio(seconds['copy'], seconds['tile']):.3f} | "
        f"{get_ratio(seconds['copy'], seconds['control']):.3f}"
    )


def main() -> None:
    weight, bias = torch.randn((2, SHAPE[1]), device="cuda", dtype=torch.float16)
    cases: dict[str, tuple[Call, list[torch.Tensor | float]]] = {
        "softmax": (lambda x: torch.softmax(x, 1), []),
        "rms_norm": (lambda x, *rest: functional.rms_norm(x, SHAPE[1:], *rest), [weight, EPSILON]),
        "layer_norm": (
            lambda x, *rest: functional.layer_norm(x, SHAPE[1:], *rest),
            [weight, bias, EPSILON],
        ),
    }
    print(describe_gpu())
    print("| Kernel | Tile, TB/s | Copy, TB/s | Ratio | Control |")
    print("|---|---|---|---|---|")
    for name, (formula, arguments) in cases.items():
        print(f"| `{name}` | {measure(name, formula, *arguments)} |", flush=True)


if __name__ == "__main__":
    main()
