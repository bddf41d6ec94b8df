# RUN: %pytest %s
# RUN: %pytest %s --target=sm_80
# RUN: %pytest %s --target=gfx942
# RUN: %pytest %s --device=cpu
"""Gemms with operands of two types, with 2:4 sparsity, and with block scales."""

import ml_dtypes
import numpy as np
import pytest
from support import assert_same

import tile_mlir as tilelang
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")
M, N, K = 64, 32, 128
RANDOM = np.random.default_rng(0)


def draw(shape, dtype, low=-3, high=4):
    return RANDOM.integers(low, high, shape).astype(getattr(ml_dtypes, dtype, dtype))


def flip(shape, is_transposed):
    return shape[::-1] if is_transposed else shape


@pytest.mark.parametrize(
    ("left", "right", "total"),
    [
        ("float8_e4m3fn", "float8_e5m2", "float32"),
        ("float16", "bfloat16", "float32"),
        ("float16", "int8", "float16"),
        ("float8_e4m3fn", "bfloat16", "float32"),
        ("float32", "float16", "float32"),
        ("int8", "int16", "int32"),
    ],
)
def test_two_types(left, right, total):
    @T.prim_func
    def main(A: T.Tensor((M, K), left), B: T.Tensor((N, K), right), C: T.Tensor((M, N), total)):
        with T.Kernel(1):
            a, b = T.alloc_shared((M, 64), left), T.alloc_shared((N, 64), right)
            c = T.alloc_fragment((M, N), total)
            for k in T.Pipelined(2, num_stages=2):
                T.copy(A[0, k * 64], a)
                T.copy(B[0, k * 64], b)
                T.gemm(a, b, c, transpose_B=True, clear_accum=k == 0)
            T.copy(c, C)

    a, b = draw((M, K), left), draw((N, K), right)
    assert_same(
        tilelang.compile(main, out_idx=-1)(a, b),
        (a.astype(float) @ b.astype(float).T).astype(total),
    )


@pytest.mark.parametrize(
    ("left", "right", "total", "x", "y"),
    [
        # The first needs the fraction of an f16, and the second the range of a bf16.
        ("float16", "bfloat16", "float32", 1 + 2.0**-10, 2.0**100),
        ("uint8", "int8", "int32", 255, -128),
        ("float4_e2m1fn", "float4_e2m1fn", "float32", 1.5, -6),
        ("float8_e4m3fn", "float4_e2m1fn", "float32", 448, 0.5),
        ("int4", "int4", "int32", -8, 7),
    ],
)
def test_no_operand_is_rounded(left, right, total, x, y):
    @T.prim_func
    def main(C: T.Tensor((M, N), total)):
        with T.Kernel(1):
            a, b = T.alloc_shared((M, 32), left), T.alloc_shared((N, 32), right)
            c = T.alloc_fragment((M, N), total)
            T.fill(a, x)
            T.fill(b, y)
            T.gemm(a, b, c, transpose_B=True, clear_accum=True)
            T.copy(c, C)

    found = np.zeros((M, N), total)
    tilelang.compile(main)(found)
    assert_same(found, np.full((M, N), 32 * x * y, total))


def make_sparse(dtype, words):
    """A dense matrix, the elements that it keeps, and their positions."""
    size = 2 if dtype == "float32" else 4
    kept = draw((M, K // size, size // 2), dtype)
    positions = np.sort(RANDOM.random((M, K // size, size)).argsort(-1)[..., : size // 2])
    dense = np.zeros((M, K // size, size))
    np.put_along_axis(dense, positions, kept.astype(float), -1)
    first, last = positions[..., 0], positions[..., -1]
    nibbles = np.where(first, 0b1110, 0b0100) if size == 2 else first | last << 2
    packed = np.ascontiguousarray((nibbles[:, ::2] | nibbles[:, 1::2] << 4).astype(np.uint8))
    return dense.reshape(M, K), kept.reshape(M, K // 2), packed.view(words)


@pytest.mark.parametrize(
    ("dtype", "words", "total", "is_transposed"),
    [
        ("float16", "int16", "float32", False),
        ("bfloat16", "uint8", "float32", True),
        ("int8", "int32", "int32", False),
        ("float32", "int16", "float32", False),
    ],
)
def test_sparse(dtype, words, total, is_transposed):
    dense, a, e = make_sparse(dtype, words)
    a, e = (each.T.copy() if is_transposed else each for each in (a, e))
    a_shape, e_shape = a.shape, e.shape

    @T.prim_func
    def main(
        A: T.Tensor(a_shape, dtype),
        E: T.Tensor(e_shape, words),
        B: T.Tensor((N, K), dtype),
        C: T.Tensor((M, N), total),
    ):
        with T.Kernel(1):
            A_s, E_s = T.alloc_shared(a_shape, dtype), T.alloc_shared(e_shape, words)
            B_s, c = T.alloc_shared((N, K), dtype), T.alloc_fragment((M, N), total)
            T.copy(A, A_s)
            T.copy(E, E_s)
            T.copy(B, B_s)
            T.gemm_sp(A_s, E_s, B_s, c, is_transposed, is_transposed, True, clear_accum=True)
            T.gemm_sp(A_s, E_s, B_s, c, is_transposed, is_transposed, True)
            T.copy(c, C)

    b = draw((N, K), dtype)
    expected = 2 * dense @ b.astype(float).T
    assert_same(tilelang.compile(main, out_idx=-1)(a, e, b), expected.astype(total))


def make_scaled(dtype, scale_type, a_size, b_size, b_rows, is_transposed=True):
    b_shape = flip((64, N), is_transposed)

    @T.prim_func
    def main(
        A: T.Tensor((M, K), dtype),
        B: T.Tensor(flip((K, N), is_transposed), dtype),
        SA: T.Tensor((M, K // a_size), scale_type),
        SB: T.Tensor((b_rows, K // b_size), scale_type),
        C: T.Tensor((M, N), "float"),
    ):
        with T.Kernel(1):
            a, b = T.alloc_shared((M, 64), dtype), T.alloc_shared(b_shape, dtype)
            sa, sb = T.alloc_shared(SA.shape, scale_type), T.alloc_shared(SB.shape, scale_type)
            c = T.alloc_fragment((M, N), "float")
            T.copy(SA, sa)
            T.copy(SB, sb)
            sizes = {"sf_a_granularity_k": a_size, "sf_b_granularity_k": b_size}
            for k in T.Pipelined(2, num_stages=2):
                T.copy(A[0, k * 64], a)
                T.copy(B[flip((k * 64, 0), is_transposed)], b)
                T.gemm_blockscaled(
                    a,
                    b,
                    c,
                    sa,
                    sb,
                    False,
                    is_transposed,
                    clear_accum=k == 0,
                    k_start=k * 64,
                    **sizes,
                )
            T.copy(c, C)

    return tilelang.compile(main, out_idx=-1)


@pytest.mark.parametrize(
    ("dtype", "scale_type", "a_size", "b_size", "b_rows", "is_transposed"),
    [
        ("float8_e4m3fn", "float8_e8m0fnu", 32, 32, N, True),
        ("float8_e4m3fn", "float32", 64, 128, 1, True),
        ("bfloat16", "float16", 16, 32, 2, False),
    ],
)
def test_block_scales(dtype, scale_type, a_size, b_size, b_rows, is_transposed):
    a, b = draw((M, K), dtype), draw((N, K), dtype)
    sa, sb = 2.0 ** draw((M, K // a_size), "int8"), 2.0 ** draw((b_rows, K // b_size), "int8", 0)
    left = a.astype(float) * sa.repeat(a_size, 1)
    right = b.astype(float) * sb.repeat(b_size, 1).repeat(N // b_rows, 0)
    kernel = make_scaled(dtype, scale_type, a_size, b_size, b_rows, is_transposed)
    scales = (each.astype(getattr(ml_dtypes, scale_type, scale_type)) for each in (sa, sb))
    found = kernel(a, b if is_transposed else b.T.copy(), *scales)
    assert_same(found, (left @ right.T).astype(np.float32))


def test_packed_scales_are_refused():
    with pytest.raises(TileError, match="out of scope: scales that are packed into uint32"):
        make_scaled("float8_e4m3fn", "uint32", 32, 32, N)
