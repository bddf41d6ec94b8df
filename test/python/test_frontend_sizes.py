# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
"""Tiles whose shapes only a call gives."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")


def count(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


@tile_mlir.jit
def sum_rows(X, scale):
    M, N = T.dynamic("M, N")
    X: T.Tensor((M, N), "int32")
    Y = T.empty((M,), "int32")
    with T.Kernel(M) as row:
        line, total = T.alloc_shared((N,), "int32"), T.alloc_fragment((1,), "int32")
        T.copy(X[row, :], line)
        T.reduce_sum(line, total)
        Y[row] = total[0] * scale
    return Y


def test_each_size_of_a_tile_gets_a_kernel():
    for shape, scale in [((3, 7), 1), ((5, 7), 1), ((2, 200), 1), ((3, 7), 2)]:
        assert_array_equal(sum_rows(count(*shape), scale), count(*shape).sum(1) * scale)
    assert len(sum_rows.compile(scale=1)._sized) == 2


def test_two_sizes_and_the_names_of_the_first_trace():
    M, N = T.dynamic("M, N")
    kernels = []
    for added in (1, 2):

        @T.prim_func
        def kernel(X: T.Tensor((M, N), "int32"), Y: T.Tensor((N, M), "int32")):
            with T.Kernel(1):
                firsts = T.alloc_shared((M,), "int32")
                whole = T.alloc_shared((M, N + 1), "int32")
                T.copy(X[:, 0], firsts)
                T.copy(X, whole[:, :N])
                for i, j in T.Parallel(M, N):
                    Y[j, i] = whole[i, j] - firsts[i] + added  # noqa: B023

        kernels.append(tile_mlir.compile(kernel, out_idx=1))

    x = count(3, 5)
    assert_array_equal([each(x) for each in kernels], [(x - x[:, :1]).T + n for n in (1, 2)])


def test_a_size_that_is_too_large_is_refused_by_the_call(device):
    if device == "cpu":
        pytest.skip("the reference has no such limit")
    with pytest.raises(TileError, match="bytes of shared memory"):
        sum_rows(count(1, 60000), 1)


def test_a_size_that_no_tensor_gives():
    def kernel(X: T.Tensor((4,), "int32")):
        with T.Kernel(1):
            T.alloc_shared((T.dynamic("K"),), "int32")

    with pytest.raises(TileError, match=r"sizes.py:\d+:13: error: the shape of a shared array"):
        T.prim_func(kernel)
