# RUN: %python -m tile_mlir -m pytest -q %s
# RUN: env TILE_DEVICE=sim TILE_TARGET=gfx942 CUDA_VISIBLE_DEVICES= \
# RUN:   %python -m tile_mlir -m pytest -q %s
"""Kernels that are written for one thread, or use atomics and variables."""

import numpy as np
import tilelang
import tilelang.language as T
from numpy.testing import assert_array_equal


@tilelang.jit
def gemv(A, X):
    M, K = T.const("M, K")
    A: T.Tensor((M, K), T.float16)
    X: T.Tensor((K,), T.float16)
    Y = T.empty((M,), T.float32)
    with T.Kernel(M // 4, threads=(16, 4)) as bx:
        lane = T.get_thread_binding(0)
        row = T.get_thread_binding(1)
        a = T.alloc_local((8,), T.float16)
        own = T.alloc_local((1,), T.float32)
        sums = T.alloc_shared((4,), T.float32)
        if lane == 0:
            sums[row] = 0
        T.clear(own)
        for step in T.serial(K // 128):
            for k in T.vectorized(8):
                a[k] = A[bx * 4 + row, step * 128 + lane * 8 + k]
            for k in T.unroll(8):
                own[0] += a[k].astype(T.float32) * X[step * 128 + lane * 8 + k].astype(T.float32)
        T.sync_threads()
        T.atomic_add(sums[row], own[0])
        T.sync_threads()
        if lane == 0:
            Y[bx * 4 + row] = sums[row]
    return Y


def test_gemv(run, small):
    a, x = small(12, 384), small(384)
    assert_array_equal(run(gemv, a, x), a.astype(float) @ x)


@tilelang.jit
def tree_sum(X):
    M = T.const("M")
    X: T.Tensor((M, 128), T.int32)
    Y = T.empty((M,), T.int32)
    with T.Kernel(M, threads=128) as bx:
        slots = T.alloc_shared((128,), T.int32)
        tx = T.get_thread_binding()
        slots[tx] = X[bx, tx]
        for level in T.serial(7):
            half = 64 >> level
            if tx < half:
                slots[tx] += slots[tx + half]
        if tx == 0:
            Y[bx] = slots[0]
    return Y


def test_barriers_are_implied(run, random):
    x = random.integers(-100, 100, (3, 128)).astype(np.int32)
    assert_array_equal(run(tree_sum, x), x.sum(1))


@tilelang.jit
def histogram(X, Counts, Extremes):
    N = T.const("N")
    X: T.Tensor((N,), T.int32)
    Counts: T.Tensor((32,), T.int32)
    Extremes: T.Tensor((2,), T.int32)
    with T.Kernel(N // 256) as bx:
        own = T.alloc_shared((32,), T.int32)
        T.clear(own)
        for i in T.Parallel(256):
            value = X[bx * 256 + i]
            T.atomic_add(own[value % 32], 1)
            T.atomic_min(Extremes[0], value)
            T.atomic_max(Extremes[1], value)
        for i in T.Parallel(32):
            T.atomic_add(Counts[i], own[i])


def test_histogram(run, random):
    x = random.integers(-500, 500, 768).astype(np.int32)
    counts, extremes = np.zeros(32, np.int32), np.zeros(2, np.int32)
    run(histogram, x, counts, extremes)
    assert_array_equal(counts, np.bincount(x % 32))
    assert_array_equal(extremes, [x.min(), x.max()])


@tilelang.jit
def take_tickets(Next, Taken):
    Next: T.Tensor((1,), T.int32)
    Taken: T.Tensor((256,), T.int32)
    with T.Kernel(2, threads=64):
        ticket = T.atomic_add(Next[0], 1, return_prev=True)
        Taken[ticket] = ticket + 1


def test_each_thread_runs_an_atomic(run):
    following, taken = np.zeros(1, np.int32), np.zeros(256, np.int32)
    run(take_tickets, following, taken)
    assert_array_equal(taken, [*range(1, 129), *[0] * 128])


@tilelang.jit
def scatter_rows(X, Rows, Y):
    M, N = T.const("M, N")
    X: T.Tensor((M, 64), T.float32)
    Rows: T.Tensor((M,), T.int64)
    Y: T.Tensor((N, 64), T.float32)
    with T.Kernel(M // 8) as bx:
        x = T.alloc_shared((8, 64), T.float32)
        T.copy(X[bx * 8, 0], x, disable_tma=True)
        for i, j in T.Parallel(8, 16):
            T.atomic_addx4(Y[Rows[bx * 8 + i], j * 4], x[i, j * 4])


def test_scatter(run, small, random):
    x, rows = small(24, 64, dtype="float32"), random.integers(0, 5, 24)
    y, expected = np.zeros((5, 64), np.float32), np.zeros((5, 64))
    run(scatter_rows, x, rows, y)
    np.add.at(expected, rows, x)
    assert_array_equal(y, expected)


@T.macro
def step(value: T.Ref):
    if value % 2 == 0:
        value //= 2
    else:
        value = 3 * value + 1


@tilelang.jit
def collatz(X):
    X: T.Tensor((128,), T.int32)
    Steps = T.empty((128,), T.int32)
    with T.Kernel(1, threads=128):
        for i in T.thread_binding(128, thread="threadIdx.x"):
            value = T.alloc_var(T.int32, init=X[i])
            count = T.alloc_var(T.int32)
            while value != 1 and count < 50:
                step(value)
                count += 1
            Steps[i] = count
    return Steps


def test_while(run):
    def count(n):
        return 0 if n == 1 else 1 + count(3 * n + 1 if n % 2 else n // 2)

    found = run(collatz, np.arange(1, 129, dtype=np.int32))
    assert_array_equal(found, [min(count(n), 50) for n in range(1, 129)])


@tilelang.jit
def find_first(X):
    M, N = T.const("M, N")
    X: T.Tensor((M, N), T.int32)
    Y = T.empty((M,), T.int32)
    with T.Kernel(M // 64, threads=64) as bx:
        row = bx * 64 + T.get_thread_binding()
        total = T.alloc_var(T.int32)
        for j in range(N - 1, -1, -2):
            if X[row, j] == 0:
                break
            if X[row, j] < 0:
                continue
            total += X[row, j]
        Y[row] = total
    return Y


def test_break_and_continue(run, random):
    x = random.integers(-3, 6, (128, 21)).astype(np.int32)
    seen = x[:, ::-2]
    assert_array_equal(run(find_first, x), (seen.clip(0) * (seen != 0).cumprod(1)).sum(1))


@tilelang.jit
def rotate_blocks(X):
    M = T.const("M")
    X: T.Tensor((M, 128), T.float32)
    Y = T.empty((M, 128), T.float32)
    doubled = T.alloc_global((M, 128), T.float32)
    with T.Kernel(M) as bx:
        for i in T.Parallel(128):
            doubled[bx, i] = X[bx, i] * 2
        T.sync_grid()
        for i in T.Parallel(128):
            Y[bx, i] = doubled[(bx + 1) % M, i]
    return Y


def test_grid_barrier(run, normal):
    x = normal(4, 128)
    assert_array_equal(run(rotate_blocks, x), np.roll(x, -1, 0) * 2)
