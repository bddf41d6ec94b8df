# RUN: %pytest %s
"""Every barrier, wait and fence of a compiled GEMM is needed, and the simulator can tell."""

import re

import pytest
from support import EXAMPLES, assert_same, integers, lower, matmul

import tile_mlir

ORDERING = re.compile(r"\s*(nvvm\.bar|tile\.named_barrier|nvvm\.\S*(wait|fence|commit))")
FAULT = re.compile(
    r"error: (race|in flight|missing (proxy )?fence|unwritten|out of range|deadlock): "
)
SMALL = "set=block_M=64,block_N=64,block_K=32,threads=128"


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("", 13),
        (f"{SMALL},stages=3", 13),
        (f"{SMALL},stages=1", 12),
        (f"{SMALL},stages=3 disable=roles", 12),
        (f"{SMALL},stages=2 disable=tma", 6),
    ],
    ids=["default", "one-warpgroup", "one-stage", "no-roles", "no-tma"],
)
def test_every_removal_is_caught(options, count):
    lines = lower((EXAMPLES / "gemm.mlir").read_text(), f"until=nvvm {options}").splitlines()
    a, b = integers(64, 384), integers(384, 64)

    def run(kept):
        return tile_mlir.loads("\n".join(kept), device="sim")(a, b)

    assert_same(run(lines), matmul(a, b))
    removals = [number for number, line in enumerate(lines) if ORDERING.match(line)]
    survivors = []
    for number in removals:
        try:
            run(lines[:number] + lines[number + 1 :])
            survivors.append(f"line {number}: {lines[number].strip()}")
        except tile_mlir.TileError as error:
            if not FAULT.search(str(error)):
                raise
    assert not survivors
    assert len(removals) == count
