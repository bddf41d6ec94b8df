"""How close the model's first tiles for examples/gemm.mlir come to the best of a wide search."""

import argparse
import itertools
import json
import statistics
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from cases import GEMMS, check, expect_product
from timing import EXAMPLES, Call, describe_gpu, get_ratio, make_input_sets, time_in_turns

import tile_mlir
from tile_mlir.carver import MatmulTemplate

SOURCE = EXAMPLES / "gemm.mlir"
Shape = tuple[int, int, int]
SHAPES: dict[str, list[Shape]] = {
    "suite": GEMMS,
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
    "block_M": (16, 64, 128, 192, 256),
    "block_N": (32, 64, 128, 192, 256),
    "block_K": (32, 64, 128),
    "stages": (3, 4, 5, 6, 8),
    "threads": (128, 256, 384),
    "panel": (0, 8),
}
# The values of those parameters.
Tile = tuple[int, ...]


def load(tile: Tile) -> Call | None:
    """Nothing if the tile does not fit the chip."""
    m, n, _, _, threads, _ = tile
    if m * n > 255 * threads:
        return None
    try:
        return tile_mlir.load(SOURCE, device="cuda", **dict(zip(WIDE, tile, strict=True)))
    except tile_mlir.TileError:
        return None


def load_all(tiles: Sequence[Tile]) -> dict[Tile, Call]:
    with ThreadPoolExecutor() as pool:
        pairs = zip(tiles, pool.map(load, tiles), strict=True)
        kernels = {tile: kernel for tile, kernel in pairs if kernel}
    # The first call loads the code.
    tensors = [torch.randn(64, 64, device="cuda", dtype=torch.float16) for _ in range(3)]
    for kernel in kernels.values():
        kernel(*tensors)
    return kernels


def list_hints(shape: Shape) -> list[Tile]:
    return [
        (
            *hint.block,
            *hint.rstep,
            hint.pipeline_stage,
            hint.threads,
            getattr(hint.rasterization_plan, "panel_width", 0),
        )
        for hint in MatmulTemplate(*shape, trans_B=False).recommend_hints(5)
    ]


def drop_hopeless(
    kernels: Mapping[Tile, Call], sets: Sequence[Sequence[torch.Tensor]]
) -> dict[Tile, Call]:
    """By one call of each, whose time includes some of the host's."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(1 + len(kernels))]
    events[0].record()
    for kernel, tensors, end in zip(kernels.values(), itertools.cycle(sets), events[1:]):
        kernel(*tensors)
        end.record()
    torch.cuda.synchronize()
    times = [start.elapsed_time(end) / 1e3 for start, end in itertools.pairwise(events)]
    limit = 1.6 * min(times) + 30e-6
    return dict(each for each, time in zip(kernels.items(), times, strict=True) if time < limit)


def measure(shape: Shape, kernels: Mapping[Tile, Call], log: Path | None) -> tuple[float, float]:
    """The time of the first hint, and of the best of five, over the best that is known."""
    m, n, k = shape
    sets = make_input_sets((m, k), (k, n), (m, n))
    heats = time_in_turns(drop_hopeless(kernels, sets), sets, rounds=3, least_calls=1)
    hints = list_hints(shape)
    finalists = load_all(hints)
    for tile in sorted(heats, key=lambda each: statistics.median(heats[each]))[:10]:
        finalists[tile] = kernels[tile]
    for kernel in finalists.values():
        check(kernel, sets[0], expect_product(*sets[0]))
    final = time_in_turns(finalists, sets, rounds=21, least_calls=4)
    ratios = {tile: get_ratio(times, final[hints[0]]) for tile, times in final.items()}
    if log:
        entry = {"shape": shape, "heats": [*heats.items()], "final": [*final.items()]}
        with log.open("a", encoding="utf-8") as file:
            print(json.dumps(entry), file=file)
    best = min(ratios.values())
    return 1 / best, min(ratios[hint] for hint in hints) / best


def show(name: str, ratios: Sequence[float]) -> None:
    print(f"| {name} | {ratios[0]:.3f} | {ratios[1]:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", type=Path, help="gets every time, as a line of JSON a shape")
    log = parser.parse_args().log
    kernels = load_all(list(itertools.product(*WIDE.values())))
    print(f"{describe_gpu()}, {len(kernels)} tiles")
    for name, shapes in SHAPES.items():
        print(f"\n| M x N x K, {name} | First | Best of five |\n|---|---|---|")
        rows = []
        for shape in shapes:
            rows.append(measure(shape, kernels, log))
            show("x".join(map(str, shape)), rows[-1])
        show("Geometric mean", list(map(statistics.geometric_mean, zip(*rows, strict=True))))


if __name__ == "__main__":
    main()
