# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80 -k gemm
"""Barriers of the whole grid, and the workspaces of a call."""

import numpy as np
import pytest
from support import (
    assert_paths,
    assert_same,
    count,
    each_space,
    integers,
    matmul,
    numbered,
    poison,
    program,
)


@pytest.mark.parametrize("launch", ["", "rasterize(rows 2)"])
def test_scalars_cross_a_barrier(build, launch):
    """The old element is overwritten before the barrier, so it cannot be loaded again."""
    body = """
        %old = tile.load %X[%z, %y, %x]
        %large = arith.cmpf ogt, %old, %limit : f32
        %whole = arith.fptosi %old : f32 to i32
        %number = arith.index_cast %whole : i32 to index
        %negated = arith.negf %old : f32
        tile.store %negated, %X[%z, %y, %x]
        tile.sync_grid
        %column = arith.remui %number, %c4 : index
        %other = tile.load %X[%c1, %c2, %column]
        %chosen = arith.select %large, %other, %old : f32
        tile.store %chosen, %Y[%z, %y, %x]
    """
    arguments = "limit: f32, X: 2x3x4xf32, Y: 2x3x4xf32"
    kernel = build(program(arguments, body, grid=(4, 3, 2), threads=64, launch=launch))
    assert count(kernel, "kernel") == 2
    x = numbered(2, 3, 4)
    assert_same(kernel(9, x.copy()), np.where(x > 9, -x[1, 2][x.astype(int) % 4], x))


@each_space
def test_tile_crosses_barriers_in_a_loop(build, space):
    body = """
        tile.copy %X[%x, %c0] to %own
        %following = arith.addi %x, %c1 : index
        %next = arith.remui %following, %blocks : index
        scf.for %n = %c0 to %iterations step %c1 {
          tile.copy %own to %Mail[%x, %c0]
          tile.sync_grid
          tile.copy %Mail[%next, %c0] to %own atomic(add)
          tile.sync_grid
        }
        tile.copy %own to %Y[%x, %c0]
    """
    source = program(
        "blocks: index, iterations: index, X: ?x50xi32, Y: ?x50xi32",
        body,
        grid=("%blocks",),
        threads=32,
        host="%Mail = tile.workspace(%blocks) : memref<?x50xi32>\n",
        own=f"{space}<50xi32>",
    )
    kernel = build(source)
    for blocks, iterations in [(3, 0), (0, 2), (1, 1), (5, 3), (300, 1)]:
        x = expected = numbered(blocks, 50, dtype=np.int32)
        for _ in range(iterations):
            expected = expected + np.roll(expected, -1, 0)
        y = poison(blocks, 50, dtype=np.int32)
        kernel(blocks, iterations, x, y)
        assert_same(y, expected)


def test_barrier_under_a_condition_in_a_while_loop(build):
    body = """
        %start = tile.load %X[%x]
        %end = scf.while (%reach = %c1) : (index) -> index {
          %more = arith.cmpi ult, %reach, %c11 : index
          scf.condition(%more) %reach : index
        } do {
        ^bb0(%reach: index):
          scf.if %wanted {
            %left = arith.subi %x, %reach : index
            %other = tile.load %X[%left]
            tile.sync_grid
            %old = tile.atomic add %other, %X[%x]
            tile.sync_grid
          }
          %next = arith.addi %reach, %reach : index
          scf.yield %next : index
        }
        %last = arith.index_cast %end : index to i32
        %sum = arith.addi %start, %last : i32
        tile.store %sum, %Y[%x]
    """
    kernel = build(program("wanted: i1, X: 11xi32, Y: 11xi32", body, grid=(11,), threads=32))
    start = numbered(11, dtype=np.int32)
    for wanted in (False, True):
        x = start.copy()
        assert_same(kernel(wanted, x), start + 16)
        assert_same(x, start.cumsum() if wanted else start)


def test_barrier_in_per_thread_code(build):
    body = """
        tile.threads (%t) {
          %kept = tile.local local<2xf32>
          %own = tile.load %X[%x, %t]
          tile.store %own, %kept[%c1]
          %square = arith.mulf %own, %own : f32
          tile.store %square, %X[%x, %t]
          tile.sync_grid
          %block = arith.subi %c2, %x : index
          %thread = arith.subi %c63, %t : index
          %other = tile.load %X[%block, %thread]
          %again = tile.load %kept[%c1]
          %result = math.fma %own, %again, %other : f32
          tile.store %result, %Y[%x, %t]
        }
    """
    x = numbered(3, 64)
    kernel = build(program("X: 3x64xf32, Y: 3x64xf32", body, grid=(3,), threads=64))
    assert_same(kernel(x.copy()), x**2 + np.flip(x) ** 2)


@pytest.mark.parametrize("stages", [0, 2])
def test_gemm_reads_what_all_blocks_wrote(build, stages):
    """The accumulator and a slice cross the barrier, and the second loop loads a workspace."""
    body = """
        %m = arith.muli %x, %c64 : index
        tile.copy %A[%m, %c0] to %a
        %square = tile.slice %a[%c0, %c0] shared<32x32xf16>
        tile.gemm %a, %square into %sum clear
        tile.copy %sum to %Middle[%m, %c0]
        tile.sync_grid
        tile.pipelined %k = %c0 to %c192 step %c32 stages(%stages) {
          tile.copy %Middle[%k, %c0] to %b
          tile.gemm %a, %b into %sum
        }
        tile.gemm %a, %square into %sum
        tile.copy %sum to %C[%m, %c0]
    """
    source = program(
        "A: 192x32xf16, C: 192x32xf32",
        body,
        grid=(3,),
        host="%Middle = tile.workspace : memref<192x32xf16>\n",
        a="shared<64x32xf16>",
        b="shared<32x32xf16>",
        sum="fragment<64x32xf32>",
    )
    kernel = build(source, stages=stages)
    assert_paths(kernel, {"stages": stages})
    a = integers(3, 64, 32)
    middle = matmul(a, a[:, :32])
    expected = 2 * middle + matmul(a, middle.reshape(6, 32, 32).sum(0))
    assert_same(kernel(a.reshape(192, 32)), expected.reshape(192, 32))


def test_workspaces_in_a_host_loop(build):
    """Each iteration's workspace has another row length, mostly not a multiple of 16 bytes."""
    source = """
      !matrix = memref<?x?xf32>
      !tile = !tile.shared<4x8xf32>
      func.func @test(%X: memref<4x8xf32>, %Y: memref<9x4x8xf32>) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c3 = arith.constant 3 : index
        %c9 = arith.constant 9 : index
        scf.for %width = %c0 to %c9 step %c1 {
          %W = tile.workspace(%c3, %width) : !matrix
          tile.launch (%x) in (%c1) threads(32) {
            %t = tile.shared : !tile
            tile.copy %X[%c0, %c0] to %t : memref<4x8xf32> to !tile
            tile.copy %t to %W[%c0, %c0] : !tile to !matrix
          }
          tile.launch (%x) in (%c1) threads(32) {
            %t = tile.shared : !tile
            tile.copy %W[%c0, %c0] to %t : !matrix to !tile
            tile.copy %t to %Y[%width, %c0, %c0] : !tile to memref<9x4x8xf32>
          }
        }
        return
      }
    """
    x = numbered(4, 8)
    width, row, column = np.indices((9, 4, 8))
    assert_same(build(source)(x), x * (row < 3) * (column < width))


@pytest.mark.parametrize(("blocks", "iterations"), [(0, 0), (2, 3), (4, 2)])
def test_the_host_computes_iterations_only_for_a_grid_with_blocks(build, blocks, iterations):
    source = """
      func.func @test(%blocks: index, %Y: memref<1xi32>) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c16 = arith.constant 16 : index
        %one = arith.constant 1 : i32
        tile.launch (%x) in (%blocks) threads(128) {
          %share = arith.divui %c16, %blocks : index
          %bits = arith.index_cast %share : index to i32
          %log = math.cttz %bits : i32
          %iterations = arith.index_cast %log : i32 to index
          scf.for %k = %c0 to %iterations step %c1 {
            %old = tile.atomic add %one, %Y[%c0] : memref<1xi32>
            tile.sync_grid
          }
        }
        return
      }
    """
    y = np.int32([0])
    build(source)(blocks, y)
    assert y[0] == blocks * iterations
