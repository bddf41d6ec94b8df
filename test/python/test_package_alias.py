# RUN: %pytest %s
"""Turning the alias on inside a running process."""

import subprocess
import sys


def run(folder, text):
    """A stand-in for TileLang itself lies beside the script."""
    (folder / "tilelang.py").write_text("is_real = True")
    (path := folder / "script.py").write_text(text)
    return subprocess.run([sys.executable, path], capture_output=True, text=True, cwd=folder)


def test_the_alias_gives_the_same_modules(tmp_path):
    script = """
import sys, tile_mlir
tile_mlir.install_alias()
finders = len(sys.meta_path)
import tilelang
tile_mlir.install_alias()
from tilelang.profiler.bench import do_bench
from tilelang.utils.target import determine_target
print(tilelang is tile_mlir, do_bench is tile_mlir.profiler.do_bench, len(sys.meta_path) - finders)
print(tilelang.contrib.nvcc.get_target_compute_version(determine_target("cuda -arch=sm_89")))
"""
    assert run(tmp_path, script).stdout == "True True 0\n8.9\n"


def test_children_get_the_alias_only_on_request(tmp_path):
    script = """
import subprocess, sys, tile_mlir
for children in (False, True):
    tile_mlir.install_alias(children=children)
    subprocess.run([sys.executable, "-c", "import tilelang; print(tilelang.__name__)"])
"""
    assert run(tmp_path, script).stdout == "tilelang\ntile_mlir\n"


def test_it_is_too_late_once_tilelang_is_imported(tmp_path):
    result = run(tmp_path, "import tilelang, tile_mlir\ntile_mlir.install_alias()")
    assert "script.py:2:1: error: TileLang itself is already imported, from" in result.stderr
