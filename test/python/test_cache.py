# RUN: %pytest %s
"""The cache on disk. An entry that is read keeps its inode; one that is rebuilt does not."""

import os
import subprocess
import sys

import numpy as np
import pytest
from support import EXAMPLES, assert_same, integers, program

import tile_mlir

SOURCE = program(
    "X: ?x8xf32, Y: ?x8xf32",
    """%factor = tile.param "factor" = 2
    tile.copy %X[%c0, %c0] to %t
    tile.parallel (%i, %j) in (8, 8) {
      %column = arith.xori %i, %c1 : index
      %turned = tile.load %t[%j, %column]
      %whole = arith.index_cast %factor : index to i32
      %real = arith.sitofp %whole : i32 to f32
      %scaled = arith.mulf %turned, %real : f32
      tile.store %scaled, %Y[%i, %j]
    }""",
    t="fragment<8x8xf32, #tile.fragment_layout<registers = [], "
    "threads = [8:d1*1, 8:d0*1, 2:replica]>>",
)


@pytest.fixture
def entries(tmp_path, monkeypatch):
    folder = tmp_path / "a cache"
    monkeypatch.setenv("TILE_CACHE_DIR", str(folder))
    return lambda: {path: path.stat().st_ino for path in folder.glob("llvmcache-*")}


def check(kernel, factor=2, offset=0):
    x, y = integers(65, dtype=np.float32)[offset:][:64].reshape(8, 8), np.empty((8, 8), np.float32)
    kernel(x, y)
    assert_same(y, x.T[np.arange(8) ^ 1] * factor)


def test_a_hit_runs_and_keeps_its_remarks(build, entries):
    first = build(SOURCE)
    stored = entries()
    second = build(SOURCE)
    assert len(stored) == 1
    assert entries() == stored
    assert "goes through shared memory" in second.remarks
    assert second.remarks == first.remarks
    check(second)


def test_whatever_changes_the_code_changes_the_key(build, entries, monkeypatch):
    check(build(SOURCE))
    check(build(SOURCE, factor=3), factor=3)
    check(build(SOURCE.replace('"factor" = 2', '"factor" = 4')), factor=4)
    check(build(SOURCE), offset=1)
    build(SOURCE, target="sm_86")
    build(SOURCE, disable="reuse-shared")
    assert "elsewhere.mlir:" in build(SOURCE, name="elsewhere.mlir").remarks
    monkeypatch.setenv("TILE_PTXAS", sys.executable)
    build(SOURCE, device="sim")
    assert len(entries()) == 8


def test_a_hit_reports_a_race_at_its_line(entries):
    racing = SOURCE.replace("%Y[%i, %j]", "%Y[%i, %c0]")
    for _ in range(2):
        with pytest.raises(tile_mlir.TileError, match=r"<string>:\d+:\d+: error(?s:.*)tile.store"):
            check(tile_mlir.loads(racing, device="sim"))
    assert len(entries()) == 1


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:40], lambda b: b[:-1], lambda b: b[:900] + b"?" + b[901:]],
)
def test_a_damaged_entry_is_rebuilt(build, entries, damage):
    build(SOURCE)
    [path] = entries()
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    check(build(SOURCE))
    assert path.read_bytes() == whole


def test_the_bound_removes_the_oldest_and_nothing_else(build, entries, monkeypatch):
    build(SOURCE)
    [oldest] = entries()
    os.utime(oldest, (0, 0))
    (oldest.parent / "notes.txt").write_text("mine")
    monkeypatch.setenv("TILE_CACHE_BYTES", str(oldest.stat().st_size * 5 // 2))
    for factor in (3, 5):
        build(SOURCE, factor=factor)
    assert len(entries()) == 2
    assert not oldest.exists()
    assert (oldest.parent / "notes.txt").exists()


def test_a_bound_must_be_a_count(build, monkeypatch):
    monkeypatch.setenv("TILE_CACHE_BYTES", "1 GB")
    with pytest.raises(tile_mlir.TileError, match="'cache-bytes' needs a count, found '1 GB'"):
        build(SOURCE)


def test_a_folder_that_cannot_be_made_gets_a_remark(build, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TILE_CACHE_DIR", str(tmp_path / "file" / "cache"))
    kernel = build(SOURCE)
    assert "the cache cannot be written" in kernel.remarks
    check(kernel)


def test_disable_cache(build, entries):
    tile_mlir.disable_cache()
    try:
        build(SOURCE)
    finally:
        tile_mlir.enable_cache()
    assert not entries()


def test_ranks_share_a_folder(entries):
    command = [sys.executable, EXAMPLES / "python" / "rms_norm.py"]
    ranks = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(6)]
    assert [rank.wait() for rank in ranks] == [0] * 6
    stored = entries()
    subprocess.run(command, check=True)
    assert len(stored) == 2
    assert entries() == stored


def test_a_write_does_not_read_the_whole_folder(build, entries, monkeypatch):
    build(SOURCE)
    [first] = entries()
    # Pruning would remove it, but only a sixteenth of the bound in new entries starts that.
    with first.with_name("llvmcache-large").open("w") as large:
        large.truncate(2 << 20)
    monkeypatch.setenv("TILE_CACHE_BYTES", str(1 << 20))
    build(SOURCE, factor=3)
    assert len(entries()) == 3
    for factor in range(4, 20):
        build(SOURCE, factor=factor)
    assert sum(path.stat().st_size for path in entries()) <= 1 << 20
