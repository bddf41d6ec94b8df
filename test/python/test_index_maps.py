# RUN: %pytest %s
# RUN: %pytest %s --target=gfx942
"""Fragments whose indices regroup the digits of a loop's variables."""

import numpy as np
import pytest
from support import assert_same, integers, matmul, numbered

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")


def check(kernel, x, expected, *, stays_in_registers=True):
    compiled = tile_mlir.compile(kernel, out_idx=1)
    assert_same(compiled(x), expected)
    if stays_in_registers:
        assert "layout conversion" not in compiled.remarks


def test_pairs_of_an_accumulator():
    @T.prim_func
    def kernel(A: T.Tensor((64, 32), "half"), Y: T.Tensor((64, 32), "float32")):
        with T.Kernel(1, threads=128):
            a, c = T.alloc_shared((64, 32), "half"), T.alloc_fragment((64, 64), "float32")
            T.copy(A, a)
            T.gemm(a, a, c, transpose_B=True, clear_accum=True)
            for i, j in T.Parallel(64, 32):
                Y[i, j] = c[i, 2 * j] * 3 - c[i, 2 * j + 1]

    a = integers(64, 32)
    product = matmul(a, a.T)
    check(kernel, a, product[:, ::2] * 3 - product[:, 1::2])


def test_a_scale_for_each_group_of_columns():
    @T.prim_func
    def kernel(X: T.Tensor((16, 128), "float32"), Y: T.Tensor((16, 128), "float32")):
        with T.Kernel(1, threads=128):
            x, peaks = T.alloc_fragment((16, 128), "float32"), T.alloc_fragment((16, 4), "float32")
            T.copy(X, x)
            T.reduce_max(T.reshape(x, (16, 4, 32)), peaks, dim=2)
            for i, j in T.Parallel(16, 128):
                Y[i, j] = x[i, j] - peaks[i, j // 32]

    x = np.random.default_rng(0).permutation(numbered(2048)).reshape(16, 128)
    check(kernel, x, x - np.repeat(x.reshape(16, 4, 32).max(2), 32, 1))


@pytest.mark.parametrize(
    ("loop", "place"),
    [
        ((24, 64), lambda i, j: (i, j % 8 * 8 + j // 8)),
        ((48, 32), lambda i, j: (i // 2, i % 2 * 32 + j)),
        ((32, 48), lambda i, j: (j % 24, j // 24 + 2 * i)),
        ((12, 16), lambda i, j: (2 * i + 1, j + 32)),
        ((24, 32), lambda i, j: (i, j + 17)),
    ],
    ids=["transposed", "halves", "crossed", "part", "carry"],
)
def test_loads_and_stores_through_a_map(loop, place):
    @T.prim_func
    def kernel(X: T.Tensor((24, 64), "int32"), Y: T.Tensor((24, 64), "int32")):
        with T.Kernel(1, threads=128):
            f = T.alloc_fragment((24, 64), "int32")
            T.copy(X, f)
            for i, j in T.Parallel(*loop):
                f[place(i, j)] = f[place(i, j)] * 10000 + i * 100 + j
            T.copy(f, Y)

    x, (i, j) = numbered(24, 64, dtype="i4"), np.indices(loop)
    expected = x.copy()
    expected[place(i, j)] = x[place(i, j)] * 10000 + i * 100 + j
    check(kernel, x, expected, stays_in_registers=False)
