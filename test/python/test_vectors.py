# RUN: %pytest %s
# RUN: %pytest %s --target=gfx942
"""Accesses stay wide, and in order, however a kernel guards or overlaps them."""

import re

import numpy as np
import pytest
from support import assert_same, integers

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")


def has_wide_stores(kernel):
    return re.search(r"st\.global\.v4|global_store_dwordx4", kernel.assembly)


@pytest.mark.parametrize("n", [0, 509, 1024])
def test_a_mask_in_a_thread_s_vector(n):
    @T.prim_func
    def kernel(X: T.Tensor((1024,), T.float16), n: T.int32, Y: T.Tensor((1024,), T.float16)):
        with T.Kernel(1, threads=128):
            first = T.get_thread_binding() * 8
            for j in T.vectorized(8):
                if first + j < n:
                    Y[first + j] = X[first + j] * 2

    compiled, x = tile_mlir.compile(kernel), integers(1024)
    assert has_wide_stores(compiled)
    compiled(x, n, y := np.full(1024, 9, np.float16))
    assert_same(y, np.where(np.arange(1024) < n, 2 * x, 9))


def test_a_vector_at_a_variable():
    @T.prim_func
    def kernel(X: T.Tensor((4096,), T.float16), n: T.int32, Y: T.Tensor((4096,), T.float16)):
        with T.Kernel(1, threads=128):
            first = T.alloc_var(T.int32, T.get_thread_binding() * 8)
            while first < n:
                for j in T.vectorized(8):
                    Y[first + j] = X[first + j]
                first += 1024

    compiled, x = tile_mlir.compile(kernel), integers(4096)
    assert has_wide_stores(compiled)
    compiled(x, 3000, y := np.full(4096, 9, np.float16))
    assert_same(y, np.where(np.arange(4096) < 3000, x, 9))


def test_stores_in_both_arms_of_a_branch_on_data():
    @T.prim_func
    def kernel(X: T.Tensor((1024,), T.float16), Y: T.Tensor((1024,), T.float16)):
        with T.Kernel(1, threads=128):
            for j in T.Parallel(1024):
                if X[j] > 0:
                    Y[j] = X[j]
                else:
                    Y[j] = -1

    compiled, x = tile_mlir.compile(kernel, out_idx=1), integers(1024)
    assert has_wide_stores(compiled)
    assert not re.search(r"st\.global\.b16|global_store_short", compiled.assembly)
    assert_same(compiled(x), np.where(x > 0, x, -1))


@pytest.mark.parametrize("repeats", [2, 4])
@pytest.mark.parametrize("n", [0, 1021, 4096])
def test_neighbours_that_load_one_element(repeats, n):
    @T.prim_func
    def kernel(X: T.Tensor((1000,), T.int8), n: T.int32, Y: T.Tensor((4096,), T.int8)):
        with T.Kernel(2, threads=128) as b:
            for j in T.Parallel(2048):
                if b * 2048 + j < n:
                    Y[b * 2048 + j] = X[(b * 2048 + j) // repeats]

    compiled, x = tile_mlir.compile(kernel), np.arange(1000).astype(np.int8)
    assert re.search(r"ld\.global(\.nc)?(\.v2)?\.b(32|64)|global_load_dword", compiled.assembly)
    compiled(x, n, y := np.full(4096, 9, np.int8))
    repeated = np.r_[x.repeat(repeats), np.zeros(4096)][:4096]
    assert_same(y, np.where(np.arange(4096) < n, repeated, 9))


def test_unsigned_indices_that_wrap_round_are_no_neighbours():
    @T.prim_func
    def kernel(
        X: T.Tensor((64,), T.int32), U: T.Tensor((32,), T.uint32), Y: T.Tensor((32,), T.int32)
    ):
        with T.Kernel(1, threads=32):
            for i in T.Parallel(32):
                Y[i] = X[U[i]] + X[U[i] + 1]

    x, u = np.arange(100, 164, dtype=np.int32), np.arange(-1, 31).astype(np.uint32)
    assert_same(tile_mlir.compile(kernel, out_idx=2)(x, u), np.r_[0, x[:31]] + x[:32])


@pytest.mark.parametrize("reads_in_loop", [False, True])
def test_a_uniform_store_beside_each_thread_s_own(reads_in_loop):
    @T.prim_func
    def kernel(A: T.Tensor((64,), T.float32), Y: T.Tensor((128, 64), T.float32)):
        with T.Kernel(1, threads=128):
            thread, common = T.get_thread_binding(), T.alloc_shared((64,), T.float32)
            for k in T.serial(64):
                common[k] = A[k]
                Y[thread, k] = common[k] if reads_in_loop else A[k]
            Y[thread, 0] = common[thread % 64]

    compiled, a = tile_mlir.compile(kernel, out_idx=1), integers(64, dtype=np.float32)
    assert reads_in_loop or has_wide_stores(compiled)
    expected = np.tile(a, (128, 1))
    expected[:, 0] = np.tile(a, 2)
    assert_same(compiled(a), expected)


def test_a_uniform_store_of_what_another_thread_has_just_written():
    @T.prim_func
    def kernel(Y: T.Tensor((128, 8), T.int32), Z: T.Tensor((8,), T.int32)):
        with T.Kernel(1, threads=128):
            thread = T.get_thread_binding()
            for k in T.serial(8):
                Y[thread, k] = thread + k
                Z[k] = Y[100, k]

    z = tile_mlir.compile(kernel, out_idx=1)(np.zeros((128, 8), np.int32))
    assert_same(z, 100 + np.arange(8))


def test_a_vector_at_an_unsigned_offset():
    @T.prim_func
    def kernel(X: T.Tensor((2048,), T.float16), first: T.uint32, Y: T.Tensor((1024,), T.float16)):
        with T.Kernel(1, threads=128):
            for j in T.Parallel(1024):
                Y[j] = X[first + T.uint32(j)]

    compiled, x = tile_mlir.compile(kernel, out_idx=2), integers(2048)
    assert re.search(r"ld\.global\S*\.v4|global_load_dwordx4", compiled.assembly)
    for first in (8, 3, -3, -8):
        assert_same(compiled(x, first % 2**32), np.r_[np.zeros(8), x][8 + first :][:1024])


def test_rows_of_a_view_that_overlap():
    @T.prim_func
    def kernel(X: T.Tensor((8, 128), T.float32), Y: T.Tensor((1024,), T.float32)):
        with T.Kernel(1, threads=128):
            windows = T.view(Y, (8, 128), T.float32, strides=(32, 1))
            for k in T.serial(8):
                for j in T.Parallel(128):
                    windows[k, j] += X[k, j]

    x, expected = integers(8, 128, dtype=np.float32), np.zeros(1024)
    for k, row in enumerate(x):
        expected[32 * k :][:128] += row
    tile_mlir.compile(kernel)(x, y := np.zeros(1024, np.float32))
    assert_same(y, expected)


def test_each_warp_reduces_rows_of_its_own():
    @T.prim_func
    def kernel(X: T.Tensor((16, 256), T.float32), Y: T.Tensor((16,), T.float32)):
        with T.Kernel(1, threads=256):
            x = T.alloc_fragment((16, 256), T.float32)
            peak = T.alloc_fragment((16,), T.float32)
            T.copy(X, x)
            T.reduce_max(x, peak, dim=1)
            T.copy(peak, Y)

    compiled, x = tile_mlir.compile(kernel, out_idx=1), integers(16, 256, dtype=np.float32)
    assert not re.search(r"bar\.sync|s_barrier", compiled.assembly)
    assert_same(compiled(x), x.max(1))
