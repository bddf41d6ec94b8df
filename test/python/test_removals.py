# RUN: %pytest %s
"""Every barrier, wait and fence of a compiled kernel is needed, and the simulator can tell."""

import re

import pytest
from support import EXAMPLES, assert_same, integers, lower, matmul, program, resized

import tile_mlir

ORDERING = re.compile(
    r"\s*(nvvm\.bar|tile\.named_barrier|nvvm\.\S*(wait|fence|commit)|nvvm\.griddepcontrol wait"
    r"|llvm\.fence|rocdl\.s\.(barrier|waitcnt))"
)
FAULT = re.compile(
    r"error: (race|in flight|missing (proxy )?fence|unwritten|out of range|deadlock): "
)
SMALL = "set=block_M=64,block_N=64,block_K=32,threads=128"


def check_removals(source, options, inputs, expected, count):
    lines = lower(source, f"until=nvvm {options}").splitlines()

    def run(kept):
        return tile_mlir.loads("\n".join(kept), device="sim")(*inputs)

    assert_same(run(lines), expected)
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


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("", 28),
        (f"{SMALL},stages=3", 15),
        (f"{SMALL},stages=1", 14),
        (f"{SMALL},stages=3 disable=roles", 12),
        (f"{SMALL},stages=2 disable=tma", 8),
    ],
    ids=["default", "one-warpgroup", "one-stage", "no-roles", "no-tma"],
)
def test_every_removal_is_caught(options, count):
    """A persistent kernel with cluster multicast, whose blocks run several points each."""
    a, b = integers(500, 384), integers(384, 512 if options == "" else 128)
    check_removals((EXAMPLES / "gemm.mlir").read_text(), options, (a, b), matmul(a, b), count)


@pytest.mark.parametrize(("stages", "count"), [(3, 9), (1, 4)])
def test_every_removal_on_ampere_is_caught(stages, count):
    """The last of 13 iterations reads the first slot, whose memory the epilogue takes over."""
    a, b = integers(64, 416), integers(416, 64)
    options = f"{SMALL},stages={stages} target=sm_80"
    check_removals((EXAMPLES / "gemm.mlir").read_text(), options, (a, b), matmul(a, b), count)


@pytest.mark.parametrize(("chip", "count"), [("gfx942", 12), ("gfx950", 8)])
def test_every_removal_on_amd_is_caught(chip, count):
    """The first stages its loads in registers, and the second loads straight to LDS."""
    a, b = integers(64, 128), integers(64, 128, seed=1)
    source = resized("gemm_nt.mlir", A=a.shape, B=b.shape, C=(64, 64))
    check_removals(source, f"set=stages=2 target={chip}", (a, b), matmul(a, b.T), count)


def test_every_removal_from_a_reduction_across_warps_is_caught():
    body = """
        tile.fill %sums, %zero
        scf.for %row = %c0 to %c96 step %c32 {
          tile.copy %X[%row, %c0] to %t
          tile.reduce add %t along 0 into %sums
        }
        tile.copy %sums to %Y[%c0]
    """
    source = program(
        "X: 96x32xf32, Y: 32xf32", body, t="fragment<32x32xf32>", sums="fragment<32xf32>"
    )
    x = integers(96, 32, dtype="float32")
    check_removals(source, "", (x,), x.sum(0), 2)
