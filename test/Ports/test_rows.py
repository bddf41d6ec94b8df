# RUN: %python -m tile_mlir -m pytest -q %s
# RUN: env TILE_DEVICE=sim TILE_TARGET=gfx1201 CUDA_VISIBLE_DEVICES= \
# RUN:   %python -m tile_mlir -m pytest -q %s
"""Elementwise kernels, reductions and scans."""

import ml_dtypes
import numpy as np
import tilelang
import tilelang.language as T
from numpy.testing import assert_allclose, assert_array_equal


@tilelang.jit(out_idx=-1)
def swiglu():
    n = T.dynamic("n")

    @T.prim_func
    def main(X: T.Tensor((n,)), G: T.Tensor((n,)), limit: T.float32, Y: T.Tensor((n,))):
        with T.Kernel(T.ceildiv(n, 256), threads=64) as bx:
            for i in T.Parallel(256):
                at = bx * 256 + i
                if at < n:
                    gate = T.clamp(G[at], -limit, limit)
                    Y[at] = T.tanh(X[at]) * gate * T.sigmoid(gate)

    return main


def test_activation(run, normal):
    x, g = normal(1000), normal(1000)
    gate = g.clip(-1.5, 1.5).astype(float)
    assert_allclose(run(swiglu(), x, g, 1.5), np.tanh(x) * gate / (1 + np.exp(-gate)), rtol=1e-6)


@tilelang.jit
def layer_norm(X, Gain):
    M, N = T.const("M, N")
    X: T.Tensor((M, N), T.float16)
    Gain: T.Tensor((N,), T.float32)
    Y = T.empty((M, N), T.float32)
    with T.Kernel(T.ceildiv(M, 4)) as bx:
        x = T.alloc_fragment((4, N), T.float32)
        squares = T.alloc_fragment((4, N), T.float32)
        mean = T.alloc_fragment((4,), T.float32)
        variance = T.alloc_fragment((4,), T.float32)
        T.copy(X[bx * 4, 0], x)
        T.reduce_sum(x, mean)
        for i, j in T.Parallel(4, N):
            x[i, j] -= mean[i] / N
            squares[i, j] = x[i, j] * x[i, j]
        T.reduce_sum(squares, variance)
        for i, j in T.Parallel(4, N):
            x[i, j] *= T.rsqrt(variance[i] / N + 1e-5) * Gain[j]
        T.copy(x, Y[bx * 4, 0])
    return Y


def test_layer_norm(run, normal):
    x, gain = normal(10, 256, dtype="float16"), normal(256)
    wide = x.astype(float)
    expected = (wide - wide.mean(1, keepdims=True)) / np.sqrt(wide.var(1, keepdims=True) + 1e-5)
    assert_allclose(run(layer_norm, x, gain), expected * gain, rtol=1e-5, atol=1e-6)


@tilelang.jit
def log_sum_exp(X):
    M, N = T.const("M, N")
    X: T.Tensor((M, N), T.float32)
    Y = T.empty((M,), T.float32)
    with T.Kernel(M // 8) as bx:
        x = T.alloc_fragment((8, 128), T.float32)
        largest = T.alloc_fragment((8,), T.float32)
        total = T.alloc_fragment((8,), T.float32)
        T.fill(largest, -T.infinity(T.float32))
        T.clear(total)
        for n in range(N // 128):
            T.copy(X[bx * 8, n * 128], x)
            T.reduce_max(x, largest, clear=False)
        for n in range(N // 128):
            for i, j in T.Parallel(8, 128):
                x[i, j] = T.exp(X[bx * 8 + i, n * 128 + j] - largest[i])
            T.reduce_sum(x, total, clear=False)
        for i in T.Parallel(8):
            Y[bx * 8 + i] = T.log(total[i]) + largest[i]
    return Y


def test_log_sum_exp(run, normal):
    x = normal(16, 384)
    assert_allclose(run(log_sum_exp, x), np.log(np.exp(x.astype(float)).sum(1)), rtol=1e-6)


@tilelang.jit
def quantize(X):
    M = T.const("M")
    X: T.Tensor((M, 128), T.float32)
    Y = T.empty((M, 128), T.float8_e4m3fn)
    Scale = T.empty((M,), T.float32)
    with T.Kernel(M // 8) as bx:
        x = T.alloc_fragment((8, 128), T.float32)
        scale = T.alloc_fragment((8,), T.float32)
        T.copy(X[bx * 8 : bx * 8 + 8, :], x)
        T.reduce_absmax(x, scale, dim=1)
        for i in T.Parallel(8):
            exponent = T.reinterpret(scale[i], T.uint32) >> 23
            scale[i] = T.reinterpret((exponent - 7) << 23, T.float32)
        for i, j in T.Parallel(8, 128):
            Y[bx * 8 + i, j] = T.Cast(T.float8_e4m3fn, x[i, j] / scale[i])
        T.copy(scale, Scale[bx * 8])
    return Y, Scale


def test_quantize(run, normal):
    x = normal(16, 128)
    y, scale = run(quantize, x)
    assert_array_equal(scale, 2 ** (np.floor(np.log2(abs(x).max(1))) - 7))
    assert_array_equal(y, (x / scale[:, None]).astype(ml_dtypes.float8_e4m3fn))


@tilelang.jit
def column_statistics(X):
    X: T.Tensor((32, 64), T.float32)
    Out = T.empty((2, 64), T.float32)
    with T.Kernel(1):
        x = T.alloc_shared((32, 64), T.float32)
        least = T.alloc_shared((64,), T.float32)
        own = T.alloc_fragment((32, 64), T.float32)
        magnitude = T.alloc_fragment((64,), T.float32)
        T.copy(X, x)
        T.reduce_min(x, least, dim=0)
        for i, j in T.Parallel(32, 64):
            own[i, j] = T.if_then_else(T.isnan(x[i, j]), 0, x[i, j])
        T.reduce_abssum(own, magnitude, dim=0)
        T.copy(least, Out[0, :])
        T.copy(magnitude, Out[1, :])
    return Out


def test_columns_with_nan(run, small):
    x = small(32, 64, dtype="float32") * 3
    x[::5, ::3] = np.nan
    assert_array_equal(run(column_statistics, x), [np.nanmin(x, 0), np.nansum(abs(x), 0)])


@tilelang.jit
def scan(X, reverse: bool):
    M = T.const("M")
    X: T.Tensor((M, 96), T.float32)
    Y = T.empty((M, 96), T.float32)
    with T.Kernel(M // 16) as bx:
        x = T.alloc_shared((16, 96), T.float32)
        T.copy(X[bx * 16, 0], x)
        T.cumsum(x, dim=1, reverse=reverse)
        T.copy(x, Y[bx * 16, 0])
    return Y


def test_scan(run, small):
    x = small(32, 96, dtype="float32")
    assert_array_equal(run(scan, x, False), x.cumsum(1))
    assert_array_equal(run(scan, x, True), x[:, ::-1].cumsum(1)[:, ::-1])


@tilelang.jit
def top_k(X, k: int):
    M, N = T.const("M, N")
    X: T.Tensor((M, N), T.float32)
    Indices = T.empty((M, k), T.int32)
    with T.Kernel(M // 16) as bx:
        x = T.alloc_fragment((16, N), T.float32)
        where = T.alloc_fragment((16, N), T.int32)
        best = T.alloc_fragment((16,), T.float32)
        index = T.alloc_fragment((16,), T.int32)
        T.copy(X[bx * 16, 0], x)
        for rank in T.serial(k):
            T.reduce_max(x, best)
            for i, j in T.Parallel(16, N):
                where[i, j] = T.if_then_else(x[i, j] == best[i], j, -1)
            T.reduce_max(where, index)
            for i, j in T.Parallel(16, N):
                if j == index[i]:
                    x[i, j] = -T.infinity(T.float32)
            for i in T.Parallel(16):
                Indices[bx * 16 + i, rank] = index[i]
    return Indices


def test_top_k(run, normal):
    x = normal(32, 64)
    assert_array_equal(run(top_k, x, 3), np.argsort(-x)[:, :3])


@tilelang.jit
def transpose(X):
    M, N, pitch = T.const("M, N, pitch")
    X: T.StridedTensor((M, N), (pitch, 1), T.int16)
    Y = T.empty((N, M), T.int16)
    with T.Kernel(T.ceildiv(N, 32), T.ceildiv(M, 32)) as (bx, by):
        x = T.alloc_shared((32, 32), T.int16)
        flat = T.reshape(x, (1024,))
        T.copy(X[by * 32, bx * 32], x)
        for i, j in T.Parallel(32, 32):
            Y[bx * 32 + i, by * 32 + j] = flat[j * 32 + i]
    return Y


def test_transpose(run):
    x = np.arange(50 * 72, dtype=np.int16).reshape(50, 72)
    assert_array_equal(run(transpose, x), x.T)


@tilelang.jit
def divide(X):
    X: T.Tensor((256,), T.int32)
    Y = T.empty((4, 256), T.int32)
    with T.Kernel(1):
        for i in T.Parallel(256):
            Y[0, i] = X[i] // 7
            Y[1, i] = X[i] % 8
            Y[2, i] = T.floormod(X[i], i + 1) + T.floordiv(X[i], i + 1)
            Y[3, i] = T.abs(X[i]) ^ T.shift_left(i, 3) | T.cast(X[i] > 0 and i % 2 == 0, T.int32)
    return Y


def test_integers(run, random):
    x, i = random.integers(-1000, 1000, 256).astype(np.int32), np.arange(256)
    mixed = abs(x) ^ i << 3 | (x > 0) & (i % 2 == 0)
    assert_array_equal(run(divide, x), [x // 7, x % 8, x % (i + 1) + x // (i + 1), mixed])


@tilelang.jit
def center(X):
    N = T.const("N")
    X: T.Tensor((N,), T.float32)
    Y = T.empty((N,), T.float32)
    parts = T.alloc_global((N // 128,), T.float32)
    with T.Kernel(N // 128) as bx:
        x = T.alloc_fragment((128,), T.float32)
        largest = T.alloc_fragment((1,), T.float32)
        T.copy(X[bx * 128], x)
        T.reduce_max(x, largest, dim=0)
        T.copy(largest, parts[bx : bx + 1])
    with T.Kernel(N // 128) as bx:
        top = T.alloc_var(T.float32, init=-T.infinity(T.float32))
        for k in T.serial(N // 128):
            top = T.max(top, parts[k])
        for i in T.Parallel(128):
            Y[bx * 128 + i] = X[bx * 128 + i] - top
    return Y


def test_two_kernels(run, normal):
    x = normal(640)
    assert_array_equal(run(center, x), x - x.max())
