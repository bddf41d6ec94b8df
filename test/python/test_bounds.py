# RUN: %pytest %s
# RUN: %pytest %s --target=gfx942
"""Bounds tests go only where the grid or a condition makes them needless."""

import numpy as np
import pytest
from support import assert_same

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")

GRIDS = {
    "floor": lambda n: n // 32,
    "ceiling": lambda n: T.ceildiv(n, 32),
    "one more": lambda n: n // 32 + 1,
    "of one more": lambda n: (n + 1) // 32,
    "finer": lambda n: n // 16,
    "each": lambda n: n,
}


def check(compiled, n, reached):
    """Y lies amid other memory, and gets X + 1 at the indices that are reached and in range."""
    x = np.arange(n + 256, dtype=np.int32)
    y = np.zeros_like(x)
    compiled(x[128:-128], y[128:-128])
    is_written = np.isin(np.arange(-128, n + 128), [i for i in reached if 0 <= i < n])
    assert_same(y, np.where(is_written, x + 1, 0))


@pytest.mark.parametrize("offset", [-1, 0, 1])
@pytest.mark.parametrize("grid", GRIDS)
def test_blocks_counted_from_a_size(grid, offset):
    N, count = T.dynamic("N"), GRIDS[grid]

    @T.prim_func
    def kernel(X: T.Tensor((N,), T.int32), Y: T.Tensor((N,), T.int32)):
        with T.Kernel(count(N), threads=32) as b:
            for i in T.Parallel(32):
                Y[b * 32 + i + offset] = X[b * 32 + i + offset] + 1

    compiled = tile_mlir.compile(kernel)
    for n in (32, 36, 63, 64, 65):
        check(compiled, n, range(offset, 32 * int(count(n)) + offset))


CONDITIONS = {
    "below": lambda i, n: i < n,
    "up to": lambda i, n: i <= n,
    "above": lambda i, n: n > i,
    "not from": lambda i, n: (i >= n) == False,  # noqa: E712
    "the next": lambda i, n: i + 1 <= n,
    "the one before": lambda i, n: i - 1 < n,
    "from": lambda i, n: i >= n,
}


@pytest.mark.parametrize("offset", [-1, 0, 1])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_an_index_compared_with_a_size(condition, offset):
    N, holds = T.dynamic("N"), CONDITIONS[condition]

    @T.prim_func
    def kernel(X: T.Tensor((N,), T.int32), Y: T.Tensor((N,), T.int32)):
        with T.Kernel(1, threads=32):
            for i in T.Parallel(128):
                if holds(i, N):
                    Y[i + offset] = X[i + offset] + 1

    compiled = tile_mlir.compile(kernel)
    for n in (1, 36, 63, 64):
        check(compiled, n, [i + offset for i in range(128) if holds(i, n)])


@pytest.mark.parametrize("at", [-(2**32), -(2**31), -1, 2**31, 2**32, 2**32 + 1])
def test_an_index_of_64_bits(at):
    N = T.dynamic("N")

    @T.prim_func
    def kernel(at: T.int64, Y: T.Tensor((N,), T.int32)):
        with T.Kernel(1, threads=32):
            Y[at] = 1

    tile_mlir.compile(kernel)(at, y := np.zeros(4, np.int32))
    assert not y.any()
