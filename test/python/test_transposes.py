# RUN: %pytest %s
# RUN: %pytest %s --target=gfx942
"""A transpose through a shared tile whose rows the compiler interleaves."""

import numpy as np
import pytest
from support import assert_same

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")


@pytest.mark.parametrize("turns_on_the_way", ["in", "out"])
@pytest.mark.parametrize(
    ("dtype", "rows", "columns"),
    [("int8", 128, 128), ("int16", 64, 64), ("int16", 192, 128), ("int32", 32, 64)],
)
def test_transpose(dtype, rows, columns, turns_on_the_way):
    @T.prim_func
    def kernel(X: T.Tensor((208, 144), dtype), Y: T.Tensor((144, 208), dtype)):
        with T.Kernel(T.ceildiv(144, columns), T.ceildiv(208, rows), threads=128) as (x, y):
            if turns_on_the_way == "out":
                tile = T.alloc_shared((rows, columns), dtype)
                T.copy(X[y * rows, x * columns], tile)
                for j, i in T.Parallel(columns, rows):
                    Y[x * columns + j, y * rows + i] = tile[i, j]
            else:
                tile = T.alloc_shared((columns, rows), dtype)
                for i, j in T.Parallel(rows, columns):
                    tile[j, i] = X[y * rows + i, x * columns + j]
                T.copy(tile, Y[x * columns, y * rows])

    x = np.random.default_rng(0).integers(-128, 128, (208, 144)).astype(dtype)
    assert_same(tile_mlir.compile(kernel, out_idx=1)(x), x.T)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "float16"])
def test_row_of_a_local_square_by_a_run_time_index(dtype):
    @T.prim_func
    def kernel(X: T.Tensor((32, 4, 4), dtype), Y: T.Tensor((32, 4), dtype)):
        with T.Kernel(1, threads=32):
            t, square = T.get_thread_binding(), T.alloc_local((4, 4), dtype)
            for j in T.unroll(4):
                for k in T.unroll(4):
                    square[k, j] = X[t, j, k]
            for k in T.vectorized(4):
                Y[t, k] = square[t % 5, k]

    x = np.random.default_rng(0).integers(1, 128, (32, 4, 4)).astype(dtype)
    t = np.arange(32)
    want = np.pad(x, ((0, 0), (0, 0), (0, 1)))[t, :, t % 5]
    np.testing.assert_array_equal(tile_mlir.compile(kernel, out_idx=-1)(x), want)
