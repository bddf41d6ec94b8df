"""How close the model's first tiles for examples/gemm.mlir come to the best of a wide search."""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from timing import EXAMPLES, describe_gpu, get_ratio, make_input_sets, time_in_turns

import tile_mlir
from tile_mlir.carver import MatmulTemplate

SOURCE = EXAMPLES / "gemm.mlir"
Shape = tuple[int, int, int]
SHAPES: dict[str, list[Shape]] = {
    "suite": [
        *((size, size, size) for size in (1024, 2048, 4096, 8192)),
        (4096, 14336, 4096),
        (4096, 4096, 14336),
        (8192, 8192, 256),
        (8192, 8192, 1024),
        (16, 8192, 8192),
        (128, 8192, 8192),
        (1024, 1024, 16384),
        (4000, 4040, 4104),
    ],
    # The model must never be fitted to these.
    "unseen": [
        (1536, 1536, 1536),
        (3072, 5120, 2048),
        (512, 11008, 4096),
        (64, 4096, 11008),
        (6144, 768, 3072),
        (2504, 3000, 520),
    ],
}
WIDE = {
    "block_M": "16,64,128,192,256",
    "block_N": "32,64,128,192,256",
    "block_K": "32,64,128",
    "stages": "3,4,6,8",
    "threads": "128,256,384",
    "panel": "0,8",
}


def search(shape: Shape, file: Path, limit: int) -> None:
    sizes = ",".join(f"{name}={size}" for name, size in zip("MNK", shape, strict=True))
    flags = ["--device=cuda", f"--dim={sizes}", f"--tuning={file}", f"--tune-limit={limit}"]
    tries = [f"--try={name}={values}" for name, values in WIDE.items()]
    subprocess.run(["tile-run", SOURCE, "--tune", *flags, *tries], check=True, stdout=2)


def list_hints(shape: Shape) -> list[dict[str, int]]:
    return [
        {
            "block_M": hint.block[0],
            "block_N": hint.block[1],
            "block_K": hint.rstep[0],
            "stages": hint.pipeline_stage,
            "threads": hint.threads,
            "panel": getattr(hint.rasterization_plan, "panel_width", 0),
        }
        for hint in MatmulTemplate(*shape, trans_B=False).recommend_hints(5)
    ]


def measure(shape: Shape, file: Path) -> tuple[float, float]:
    """The time of the first hint, and of the best of five, over the best that is known."""
    m, n, k = shape
    kernels = {"found": tile_mlir.load(SOURCE, tuning=file, tuned_for={"M": m, "N": n, "K": k})}
    for hint in list_hints(shape):
        kernels[json.dumps(hint)] = tile_mlir.load(SOURCE, **hint)
    seconds = time_in_turns(kernels, make_input_sets((m, k), (k, n), (m, n)), rounds=21)
    found = seconds.pop("found")
    ratios = [get_ratio(times, found) for times in seconds.values()]
    best = min(1, *ratios)
    return ratios[0] / best, min(ratios) / best


def show(name: str, ratios: Sequence[float]) -> None:
    print(f"| {name} | {ratios[0]:.3f} | {ratios[1]:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", choices=SHAPES)
    parser.add_argument("--tuning", type=Path, help="keeps the searches, to go on from later")
    parser.add_argument("--limit", type=int, default=0, help="narrows each search")
    given = parser.parse_args()
    print(f"{describe_gpu()}\n| M x N x K | First | Best of five |\n|---|---|---|")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        file = given.tuning or Path(folder, "gemm.tuning.json")
        for shape in SHAPES[given.shapes]:
            search(shape, file, given.limit)
            rows.append(measure(shape, file))
            show("x".join(map(str, shape)), rows[-1])
    show("Geometric mean", list(map(statistics.geometric_mean, zip(*rows, strict=True))))


if __name__ == "__main__":
    main()
