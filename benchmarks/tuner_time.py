"""Times Tile's tuner and TileLang's on the same 50 configs of examples/python/gemm.py."""

import importlib
import itertools
import os
import runpy
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from timing import EXAMPLES, describe_gpu, make_input_sets

SIZE = 4096
CONFIGS = [
    {"block_M": m, "block_N": n, "block_K": k, "stages": stages, "threads": threads}
    for (m, n, threads), k, stages in itertools.product(
        [(64, 64, 128), (64, 128, 128), (128, 64, 128), (128, 128, 128), (128, 256, 256)],
        [32, 64],
        range(5),
    )
]


def time_search(package: str, scratch: Path) -> float:
    path = scratch / f"for_{package}.py"
    text = (EXAMPLES / "python" / "gemm.py").read_text(encoding="utf-8")
    path.write_text(text.replace("tile_mlir", package), encoding="utf-8")
    gemm = runpy.run_path(str(path))["gemm"]
    autotuner: Any = importlib.import_module(f"{package}.autotuner")
    tuned = autotuner.autotune(configs=CONFIGS, ref_prog=lambda a, b: a @ b)(gemm)
    inputs = [each / 8 for each in make_input_sets((SIZE, SIZE), (SIZE, SIZE))[0]]
    start = time.perf_counter()
    with autotuner.set_autotune_inputs(inputs):
        tuned(*inputs)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("TILE_CACHE_DIR", "TILELANG_CACHE_DIR"):
            os.environ[name] = str(Path(folder, name))
        seconds = {
            name: time_search(name, Path(folder))
            for name in sys.argv[1:] or ("tile_mlir", "tilelang")
        }
    print(f"{describe_gpu()}, {len(os.sched_getaffinity(0))} cores")
    print("| Tuner | Seconds | Of the slowest |\n|---|---|---|")
    for name, each in seconds.items():
        print(f"| {name} | {each:.1f} | {each / max(seconds.values()):.3f} |")


if __name__ == "__main__":
    main()
