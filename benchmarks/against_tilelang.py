"""Compares Tile with TileLang on the same Python: the results of test/Ports, and compile times."""

import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
ROUNDS = 5


def record_ports(launcher: list[str], folder: Path) -> None:
    """Each test also checks its own results against NumPy."""
    tests = ["-m", "pytest", "-q", "--tb=line", str(ROOT / "test" / "Ports"), f"--record={folder}"]
    subprocess.run([sys.executable, *launcher, *tests], check=False)


def compare_results(scratch: Path) -> None:
    record_ports(["-m", "tile_mlir"], scratch)
    record_ports([], scratch)
    print("| Test | Largest difference, of the largest value |\n|---|---|")
    for path in sorted((scratch / "tile_mlir").iterdir()):
        own, peer = np.load(path), np.load(scratch / "tilelang" / path.name)
        if not own.files or own.files != peer.files:
            print(f"| {path.stem} | It did not run in both |")
            continue
        pairs = [[np.nan_to_num(each[name], nan=1e30) for each in (own, peer)] for name in own]
        worst = max(abs(a - b).max() / max(abs(a).max(), 1e-30) for a, b in pairs)
        print(f"| {path.stem} | {worst:.1e} |")


def time_compile(path: Path, rows: int) -> float:
    """From the decorated function to a kernel that can be called."""
    function = runpy.run_path(str(path))["gemm"]
    start = time.perf_counter()
    function.compile(M=rows, N=4096, K=4096)
    return time.perf_counter() - start


def compare_compiles(scratch: Path) -> None:
    own = ROOT / "examples" / "python" / "gemm.py"
    peer = scratch / "gemm.py"
    text = own.read_text(encoding="utf-8").replace("import tile_mlir as", "import")
    peer.write_text(text.replace("tile_mlir", "tilelang"), encoding="utf-8")
    contenders = {"TileLang, cold": peer, "Tile, cold": own, "Tile, from the cache": own}
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    # Each round has a size of its own. The first also pays for what each compiler sets up once.
    for number in range(1 + ROUNDS):
        for name, path in contenders.items():
            seconds[name].append(time_compile(path, 4096 + 128 * number))
    print("\n| Compile | Seconds | Of TileLang's |\n|---|---|---|")
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"| {name} | {median:.3f} | {median / medians['TileLang, cold']:.3f} |")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["TILE_CACHE_DIR"] = str(scratch / "tile-cache")
        # TileLang would also find the cubin of another size, whose CUDA is the same.
        os.environ["TILELANG_DISABLE_CACHE"] = "1"
        compare_compiles(scratch)
        compare_results(scratch)


if __name__ == "__main__":
    main()
