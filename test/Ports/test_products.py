# RUN: %python -m tile_mlir -m pytest -q %s
# RUN: env TILE_DEVICE=sim TILE_TARGET=sm_80 CUDA_VISIBLE_DEVICES= \
# RUN:   %python -m tile_mlir -m pytest -q %s
"""Kernels round T.gemm."""

import ml_dtypes
import numpy as np
import pytest
import tilelang
import tilelang.language as T
from numpy.testing import assert_array_equal


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


@tilelang.jit(out_idx=[-1])
def matmul_nt(M, N, K, dtype, accum_dtype, stages=2, block=64):
    @T.prim_func
    def main(
        A: T.Tensor((M, K), dtype), B: T.Tensor((N, K), dtype), C: T.Tensor((M, N), accum_dtype)
    ):
        with T.Kernel(T.ceildiv(N, block), T.ceildiv(M, block), threads=128) as (bx, by):
            a = T.alloc_shared((block, block), dtype)
            b = T.alloc_shared((block, block), dtype)
            c = T.alloc_fragment((block, block), accum_dtype)
            T.use_swizzle(panel_size=2)
            T.clear(c)
            for k in T.Pipelined(T.ceildiv(K, block), num_stages=stages):
                T.copy(A[by * block, k * block], a)
                T.copy(B[bx * block, k * block], b)
                T.gemm(a, b, c, transpose_B=True)
            T.copy(c, C[by * block, bx * block])

    return main


@pytest.mark.parametrize(
    ("dtype", "accum_dtype", "stages"),
    [
        ("float16", "float", 0),
        ("bfloat16", "float32", 1),
        ("float32", "float32", 2),
        ("int8", "int32", 3),
        ("float8_e4m3fn", "float32", 2),
    ],
)
def test_types(run, small, dtype, accum_dtype, stages):
    a, b = (small(n, 160, dtype=getattr(ml_dtypes, dtype, dtype)) for n in (200, 136))
    kernel = matmul_nt(200, 136, 160, dtype, accum_dtype, stages)
    assert_array_equal(run(kernel, a, b), product(a, b.T))


def test_dynamic_sizes(run, small):
    kernel = matmul_nt(T.dynamic("m"), 64, T.dynamic("k"), T.float16, T.float32)
    for m, k in [(70, 64), (129, 200)]:
        a, b = small(m, k), small(64, k)
        assert_array_equal(run(kernel, a, b), product(a, b.T))


@tilelang.jit
def linear_relu(X, W, Bias, block: int = 64):
    M, N, K = T.const("M, N, K")
    X: T.Tensor((M, K), T.float16)
    W: T.Tensor((K, N), T.float16)
    Bias: T.Tensor((N,), T.float32)
    Y = T.empty((M, N), T.float16)
    with T.Kernel(T.ceildiv(N, block), T.ceildiv(M, block)) as (bx, by):
        x = T.alloc_shared((block, 32), T.float16)
        w = T.alloc_shared((32, block), T.float16)
        staged = T.alloc_shared((block, block), T.float16)
        y = T.alloc_fragment((block, block), T.float32)
        T.annotate_layout({staged: tilelang.layout.make_swizzled_layout(staged)})
        for k in T.Pipelined(K // 32, num_stages=2):
            T.copy(X[by * block : (by + 1) * block, k * 32 : k * 32 + 32], x)
            T.copy(W[k * 32, bx * block], w)
            T.gemm(x, w, y, clear_accum=k == 0)
        for i, j in T.Parallel(block, block):
            y[i, j] = T.max(y[i, j] + Bias[bx * block + j], 0)
        T.copy(y, staged)
        T.copy(staged, Y[by * block, bx * block])
    return Y


def test_epilogue(run, small):
    x, w, bias = small(100, 96), small(96, 128), small(128, dtype="float32")
    assert_array_equal(run(linear_relu, x, w, bias), np.maximum(product(x, w) + bias, 0))


@tilelang.jit
def split_k(A, B, C, splits: int):
    M, N, K = T.const("M N K")
    A: T.Tensor[[K, M], T.float16]
    B: T.Tensor[[K, N], T.float16]
    C: T.Tensor[[M, N], T.float32]
    with T.Kernel(N // 64, M // 64, splits) as (bx, by, bz):
        a = T.alloc_shared((32, 64), T.float16)
        b = T.alloc_shared((32, 64), T.float16)
        c = T.alloc_fragment((64, 64), T.float32)
        T.clear(c)
        for k in T.Pipelined(K // splits // 32, num_stages=0):
            first = bz * (K // splits) + k * 32
            T.copy(A[first, by * 64], a)
            T.copy(B[first, bx * 64], b)
            T.gemm(a, b, c, transpose_A=True, policy=T.GemmWarpPolicy.FullRow)
        T.atomic_add(C[by * 64, bx * 64], c)


def test_split_k(run, small):
    a, b, c = small(192, 128), small(192, 64), np.ones((128, 64), np.float32)
    run(split_k, a, b, c, 3)
    assert_array_equal(c, 1 + product(a.T, b))


@tilelang.jit(pass_configs={tilelang.PassConfigKey.TL_DISABLE_WARP_SPECIALIZED: True})
def persistent(A, B, blocks: int):
    M, N, K = T.const("M, N, K")
    A: T.Tensor((M, K), T.float16)
    B: T.Tensor((K, N), T.float16)
    C = T.empty((M, N), T.float32)
    with T.Kernel(blocks) as block:
        a = T.alloc_shared((64, 32), T.float16)
        b = T.alloc_shared((32, 64), T.float16)
        c = T.alloc_fragment((64, 64), T.float32)
        for row, column in T.Persistent([M // 64, N // 64], blocks, block, group_size=2):
            T.clear(c)
            for k in T.Pipelined(K // 32, num_stages=2):
                T.copy(A[row * 64, k * 32], a)
                T.copy(B[k * 32, column * 64], b)
                T.gemm(a, b, c)
            T.copy(c, C[row * 64, column * 64])
    return C


def test_persistent(run, small):
    a, b = small(192, 64), small(64, 256)
    assert_array_equal(run(persistent, a, b, 5), product(a, b))


@tilelang.jit(pass_configs={"tl.disable_warp_specialized": True})
def block_sparse(A, B, Mask):
    M, K = T.const("M, K")
    A: T.Tensor((M, K), T.float16)
    B: T.Tensor((K, 64), T.float16)
    Mask: T.Tensor((M // 64, K // 32), T.bool)
    C = T.empty((M, 64), T.float32)
    with T.Kernel(M // 64) as bx:
        a = T.alloc_shared((64, 32), T.float16)
        b = T.alloc_shared((32, 64), T.float16)
        c = T.alloc_fragment((64, 64), T.float32)
        T.clear(c)
        for k in T.Pipelined(K // 32, num_stages=2):
            if Mask[bx, k]:
                T.copy(A[bx * 64, k * 32], a)
                T.copy(B[k * 32, 0], b)
                T.gemm(a, b, c)
        T.copy(c, C[bx * 64, 0])
    return C


def test_block_sparse(run, small, random):
    a, b, mask = small(128, 192), small(192, 64), random.random((2, 6)) < 0.5
    expected = product(a * np.kron(mask, np.ones((64, 32))), b)
    assert_array_equal(run(block_sparse, a, b, mask), expected)


@tilelang.jit
def grouped(A, B, Ends, C):
    M, G = T.const("M, G")
    A: T.Tensor((M, 32), T.float16)
    B: T.Tensor((G, 32, 64), T.float16)
    Ends: T.Tensor((G + 1,), T.int32)
    C: T.Tensor((M, 64), T.float32)
    with T.Kernel(G) as group:
        a = T.alloc_shared((64, 32), T.float16)
        b = T.alloc_shared((32, 64), T.float16)
        c = T.alloc_fragment((64, 64), T.float32)
        start = Ends[group]
        count = Ends[group + 1] - start
        T.copy(B[group, :, :], b)
        for step in T.serial(T.ceildiv(count, 64)):
            T.copy(A[start + step * 64 : start + (step + 1) * 64, :], a)
            T.gemm(a, b, c, clear_accum=True)
            for i, j in T.Parallel(64, 64):
                if step * 64 + i < count:
                    C[start + step * 64 + i, j] = c[i, j]


def test_grouped(run, small):
    ends = np.array([0, 70, 70, 100], np.int32)
    a, b, c = small(100, 32), small(3, 32, 64), np.zeros((100, 64), np.float32)
    run(grouped, a, b, ends, c)
    assert_array_equal(c, np.vstack([product(a[:70], b[0]), product(a[70:], b[2])]))


def unpack(byte, position):
    return ((byte >> (position * 4)) & 0xF).astype(T.float16) - T.float16(8)


@tilelang.jit
def dequantize_matmul(A, Packed):
    M, N, K = T.const("M, N, K")
    A: T.Tensor((M, K), T.float16)
    Packed: T.Tensor((N, K // 2), T.uint8)
    C = T.empty((M, N), T.float32)
    with T.Kernel(N // 64, M // 64) as (bx, by):
        a = T.alloc_shared((64, 64), T.float16)
        packed = T.alloc_shared((64, 32), T.uint8)
        b = T.alloc_shared((64, 64), T.float16)
        c = T.alloc_fragment((64, 64), T.float32)
        T.clear(c)
        for k in T.Pipelined(K // 64, num_stages=2):
            T.copy(A[by * 64, k * 64], a)
            T.copy(Packed[bx * 64, k * 32], packed)
            for i, j in T.Parallel(64, 64):
                b[i, j] = unpack(packed[i, j // 2], j % 2)
            T.gemm(a, b, c, transpose_B=True)
        T.copy(c, C[by * 64, bx * 64])
    return C


def test_four_bit_weights(run, small, random):
    a, packed = small(64, 128), random.integers(0, 256, (128, 64)).astype(np.uint8)
    b = np.stack([packed & 15, packed >> 4], -1).reshape(128, 128) - 8.0
    assert_array_equal(run(dequantize_matmul, a, packed), product(a, b.T))


@tilelang.jit
def convolve(X, W):
    N, H, C, F = T.const("N, H, C, F")
    X: T.Tensor((N, H, H, C), T.float16)
    W: T.Tensor((3, 3, C, F), T.float16)
    Y = T.empty((N, H, H, F), T.float32)
    with T.Kernel(T.ceildiv(N * H * H, 64)) as bx:
        x = T.alloc_shared((64, 32), T.float16)
        w = T.alloc_shared((32, F), T.float16)
        y = T.alloc_fragment((64, F), T.float32)
        flat_w = T.Tensor((9 * C, F), T.float16, W.data)
        flat_y = T.reshape(Y, (N * H * H, F))
        T.clear(y)
        for k in T.Pipelined(9 * C // 32, num_stages=2):
            T.im2col(X, x, bx, k, 3, 1, 1, 1)
            T.copy(flat_w[k * 32, 0], w)
            T.gemm(x, w, y)
        T.copy(y, flat_y[bx * 64, 0])
    return Y


def test_convolution(run, small):
    x, w = small(2, 8, 8, 32), small(3, 3, 32, 64)
    padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
    parts = [product(padded[:, i : i + 8, j : j + 8], w[i, j]) for i, j in np.ndindex(3, 3)]
    assert_array_equal(run(convolve, x, w), sum(parts))
