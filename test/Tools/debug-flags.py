# RUN: %pytest %s
"""TILE_DEBUG_FLAGS shows the passes to Python, through the C library."""

import os
import subprocess
import sys
from pathlib import Path

SOFTMAX = Path(__file__).parents[2] / "examples" / "softmax.mlir"
LOAD = f"import tile_mlir; load = lambda _=0: tile_mlir.load({str(SOFTMAX)!r}, device='sim')\n"


def run(flags, code="load()", cache=""):
    variables = os.environ | {"TILE_DEBUG_FLAGS": flags, "TILE_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", LOAD + code]
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


def test_the_cache_does_not_hide_the_passes(tmp_path):
    assert run("", cache=tmp_path).stderr == ""
    assert list(tmp_path.glob("llvmcache-*"))
    said = run("--mlir-print-ir-after-all --mlir-timing", cache=tmp_path).stderr
    for part in ("(tile-synchronize)", "(convert-tile-to-nvvm)", "Execution time report"):
        assert part in said


def test_threads_keep_their_logs_and_statistics_apart():
    flags = "--tile-log=tile-allocate-shared,tile-synchronize --tile-stats"
    one = run(flags).stderr
    assert "barrier before" in one
    assert "Barriers of a block" in one
    code = "import concurrent.futures as c; list(c.ThreadPoolExecutor(4).map(load, range(4)))"
    assert run(flags, code).stderr == 4 * one


def test_a_wrong_flag_raises():
    said = run("--tile-log=nothing").stderr
    assert "TileError" in said
    assert "TILE_DEBUG_FLAGS cannot hold '--tile-log=nothing'" in said
