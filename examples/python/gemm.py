"""C = A @ B, in the eager style: a call passes tensors, and compiles for their sizes."""

import numpy as np

import tile_mlir as tilelang
import tile_mlir.language as T


@tilelang.jit
def gemm(A, B, block_M=128, block_N=256, block_K=64, stages=4, threads=256):
    M, N, K = T.const("M, N, K")
    A: T.Tensor((M, K), T.float16)
    B: T.Tensor((K, N), T.float16)
    C = T.empty((M, N), T.float16)

    with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=threads) as (bx, by):
        a = T.alloc_shared((block_M, block_K), T.float16)
        b = T.alloc_shared((block_K, block_N), T.float16)
        total = T.alloc_fragment((block_M, block_N), T.float32)
        T.clear(total)
        for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=stages):
            T.copy(A[by * block_M, k * block_K], a)
            T.copy(B[k * block_K, bx * block_N], b)
            T.gemm(a, b, total)
        T.copy(total, C[by * block_M, bx * block_N])
    return C


def main() -> None:
    random = np.random.default_rng(0)
    a, b = (random.integers(-2, 3, shape).astype(np.float16) for shape in [(200, 320), (320, 264)])
    np.testing.assert_array_equal(gemm(a, b), a.astype(np.float32) @ b)
    print("gemm matches NumPy")


if __name__ == "__main__":
    main()
