# RUN: %pytest %s
# RUN: %pytest %s --target=sm_89
"""Long sums of 8-bit floats, whose errors on positive data do not cancel."""

import ml_dtypes
import numpy as np
import pytest

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
K = 4096
FAST = {tile_mlir.PassConfigKey.TL_ENABLE_FAST_MATH: True}


def measure_error(M=64, N=32, block_K=128, threads=128, in_registers=False, **options):
    @T.prim_func
    def product(
        A: T.Tensor((M, K), T.float8_e4m3fn),
        B: T.Tensor((N, K), T.float8_e4m3fn),
        C: T.Tensor((M, N), T.float32),
    ):
        with T.Kernel(1, threads=threads):
            a = (T.alloc_fragment if in_registers else T.alloc_shared)((M, block_K), A.dtype)
            b = T.alloc_shared((N, block_K), B.dtype)
            total = T.alloc_fragment((M, N), T.float32)
            T.clear(total)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=2):
                T.copy(A[0, k * block_K], a)
                T.copy(B[0, k * block_K], b)
                T.gemm(a, b, total, transpose_B=True)
            T.copy(total, C)

    rng = np.random.default_rng(0)
    a, b = (rng.random((rows, K)).astype(ml_dtypes.float8_e4m3fn) for rows in (M, N))
    exact = a.astype(float) @ b.astype(float).T
    return np.abs(tile_mlir.compile(product, out_idx=2, **options)(a, b) / exact - 1).max()


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"block_K": 32},
        {"block_K": 320},
        {"N": 208},
        {"M": 128, "threads": 256},
        {"M": 128, "in_registers": True},
        {"M": 16, "threads": 64},
    ],
    ids=str,
)
def test_sums_are_added_in_f32(shape):
    assert measure_error(**shape) < 1e-3


def test_fast_math_leaves_the_sum_to_the_tensor_cores(target):
    if target != "sm_90a":
        pytest.skip("only Hopper's wgmma is known to lose this much on any GPU that runs it")
    # It is 7% where no schedule splits K.
    assert 0.01 < measure_error(pass_configs=FAST) < 0.08
