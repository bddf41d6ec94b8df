# RUN: %pytest %s
"""Manual launches: what they compute, and what the simulator says of their mistakes."""

import numpy as np
import pytest
from support import EXAMPLES, assert_same, integers, matmul, numbered, poison, program

from tile_mlir import TileError

GEMM = (EXAMPLES / "gemm_warp_specialized.mlir").read_text()


@pytest.fixture(autouse=True)
def hopper(target):
    if target != "sm_90a":
        pytest.skip("only Hopper has the controls")


@pytest.fixture
def simulated(device):
    if device != "sim":
        pytest.skip("the program is wrong")


def multiply(kernel, m, n, k):
    a, b, c = integers(m, k), integers(k, n), poison(m, n, dtype=np.float16)
    kernel(a, b, c)
    assert_same(c, matmul(a, b))


@pytest.mark.parametrize(("stages", "k"), [(4, 64), (2, 328), (3, 0), (2, 131)])
def test_the_example(build, stages, k):
    kernel = build(GEMM, stages=stages)
    multiply(kernel, 130, 264, k)
    for instruction in ("mbarrier.expect_tx", "wgmma.wait_group.sync.aligned 1", "setmaxnreg.inc"):
        assert instruction in " ".join(kernel.ptx.split())
    assert ("does not use TMA" in kernel.remarks) == (k == 0 or k % 8 != 0)


@pytest.mark.parametrize(
    ("right", "wrong", "report"),
    [
        ("tile.await_phase %full[%stage] parity %lap", "", "unwritten|in flight"),
        ("tile.await_phase %empty[%stage] parity %last_lap", "", "race|in flight|out of range"),
        ("tile.await_gemm pending 1", "", "in flight"),
        ("%empty[%earlier]", "%empty[%iteration]", "in flight|deadlock"),
        ("tile.arrive %full[%stage]", "", "deadlock"),
        ("parity %last_lap", "parity %lap", "deadlock"),
        ("mbarriers [256]", "mbarriers [128]", "race|in flight|deadlock"),
    ],
)
def test_a_mistake_in_the_example_is_found(build, simulated, right, wrong, report):
    assert GEMM.count(right) == 1
    with pytest.raises(TileError, match=f"error: ({report})"):
        multiply(build(GEMM.replace(right, wrong), stages=2), 128, 256, 320)


def test_a_fragment_is_awaited_even_if_its_author_forgets(build):
    kernel = build(GEMM.replace("tile.await_gemm pending 0", ""))
    multiply(kernel, 128, 256, 128)
    assert "this waits for all gemms" in kernel.remarks
    assert "this waits" not in build(GEMM).remarks


@pytest.mark.parametrize("arrivals", [20, 64, 96])
def test_surplus_arrivals_race(build, simulated, arrivals):
    body = f"""
        %b = tile.mbarriers [{arrivals}]
        tile.arrive %b[%c0]
        tile.store %zero, %Y[%c0]"""
    for seed in range(5):
        with pytest.raises(TileError, match=r"race: .*arrives at an mbarrier"):
            build(program("Y: 1xf32", body, launch="manual"), seed=seed)(poison(1))


def test_a_negative_index_counts_from_the_end(build, simulated):
    body = """
        %b = tile.mbarriers [1, 1, 128]
        tile.arrive %b[%n]
        tile.await_phase %b[%c2] parity %c0
        tile.store %zero, %Y[%c0]"""
    y = poison(1)
    build(program("Y: 1xf32, n: index", body, launch="manual"))(y, -4)
    assert_same(y, [0])


def test_a_copy_must_be_expected_before_the_phase_can_end(build, simulated):
    body = """
        %b = tile.mbarriers [32]
        tile.roles threads [32, 32] {
          tile.copy %A[%c0, %c0] to %a notify %b[%c0]
          tile.await_phase %b[%c0] parity %c0
        }, {
          tile.arrive %b[%c0]
        }"""
    source = program("A: 8x64xf16", body, threads=32, launch="manual", a="shared<8x64xf16>")
    for seed in range(4):
        with pytest.raises(TileError, match=r"error: race: .*expect"):
            build(source, seed=seed)(integers(8, 64))


@pytest.mark.parametrize("threads", [[32, 128], [96, 64], [128, 256], [32, 96]], ids=str)
def test_each_role_numbers_its_own_threads(build, threads):
    def role(row):
        return f"""
          tile.threads (%t) {{
            %own = arith.index_cast %t : index to i32
            tile.store %own, %Y[%c{row}, %t]
          }}
          %v{row} = tile.load %Y[%c{row}, %c5]
          tile.store %v{row}, %Y[%c{row}, %c256]"""

    body = f"tile.roles threads {threads} {{ {role(0)}\n}}, {{ {role(1)}\n}}"
    y = np.zeros((2, 257), np.int32)
    build(program("Y: 2x257xi32", body, threads=threads[0], launch="manual"))(y)
    for row, count in zip(y, threads, strict=True):
        assert_same(row, [*range(count), *[0] * (256 - count), 5])


def test_a_load_is_repeated_after_a_wait(build):
    body = """
        %b = tile.mbarriers [32, 32]
        tile.roles threads [32, 32] {
          tile.fill %s, %zero
          %before = tile.load %s[%c0]
          tile.arrive %b[%c0]
          tile.await_phase %b[%c1] parity %c0
          %after = tile.load %s[%c0]
          tile.store %before, %Y[%c0]
          tile.store %after, %Y[%c1]
        }, {
          tile.await_phase %b[%c0] parity %c0
          tile.copy %X[%c0] to %s
          tile.arrive %b[%c1]
        }"""
    y = poison(2)
    source = program("X: 64xf32, Y: 2xf32", body, threads=32, launch="manual", s="shared<64xf32>")
    build(source)(numbered(64), y)
    assert_same(y, [0, 1])


def exchange(meeting):
    body = f"""
        %other = arith.xori %x, %c1 : index
        tile.copy %X[%x, %c0] to %s
        tile.copy %s to %Y[%x, %c0]
        {meeting}
        tile.copy %Y[%other, %c0] to %f
        tile.copy %f to %Z[%x, %c0]"""
    tiles = {"s": "shared<64xf32>", "f": "fragment<64xf32>"}
    arguments = "X: 4x64xf32, Y: 4x64xf32, Z: 4x64xf32"
    return program(arguments, body, grid=(4,), launch="cluster [2] manual", **tiles)


@pytest.mark.parametrize("meeting", ["tile.cluster_sync", "tile.cluster_arrive\ntile.cluster_wait"])
def test_blocks_of_a_cluster_meet(build, meeting):
    x, z = numbered(4, 64), poison(4, 64)
    build(exchange(meeting))(x, poison(4, 64), z)
    assert_same(z, x[[1, 0, 3, 2]])


def test_blocks_that_do_not_meet_race(build, simulated):
    with pytest.raises(TileError, match=r"error: (race|in flight|missing proxy fence)"):
        build(exchange(""))(numbered(4, 64), poison(4, 64), poison(4, 64))


def test_clusters_must_divide_the_grid(build):
    source = exchange("tile.cluster_sync").replace("cluster [2]", "cluster [3]")
    with pytest.raises(TileError, match="its clusters are 3"):
        build(source)(numbered(4, 64), poison(4, 64), poison(4, 64))


@pytest.mark.parametrize("disable", ["roles", "tma"])
def test_a_plain_loop_in_a_later_role_prefetches(build, disable):
    body = """
        tile.roles threads [32, 128] {
        }, {
          %c = tile.fragment : !tile.fragment<64x64xf32>
          tile.fill %c, %zero
          tile.pipelined %k = %c0 to %c320 step %c64 stages(3) {
            tile.copy %A[%c0, %k] to %a
            tile.copy %B[%k, %c0] to %b
            tile.gemm %a, %b into %c
          }
          tile.copy %c to %C[%c0, %c0]
        }"""
    tiles = {"a": "shared<64x64xf16>", "b": "shared<64x64xf16>", "c": "fragment<64x64xf32>"}
    arguments = "A: 64x320xf16, B: 320x64xf16, C: 64x64xf16"
    source = program(arguments, body, threads=32, launch="manual", **tiles)
    kernel = build(source.replace("%c = tile.fragment", "//", 1), disable=disable)
    multiply(kernel, 64, 64, 320)
    assert "is not prefetched" not in kernel.remarks
