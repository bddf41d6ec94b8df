"""O = softmax(Q K^T / sqrt(D)) V, in the lazy style: a call gives a kernel.

The batch and the length are dynamic, so one kernel serves them all.
"""

import math

import numpy as np

import tile_mlir as tilelang
import tile_mlir.language as T

# Weights are scaled by 2^8, so that small ones are not subnormal in f16.
BOOST = 8.0


@tilelang.jit(out_idx=-1, pass_configs={tilelang.PassConfigKey.TL_ENABLE_FAST_MATH: True})
def flash_attention(heads, dim, is_causal, block_M=128, block_N=128, stages=2, threads=256):
    batch, length = T.dynamic("batch, length")
    Heads = T.Tensor((batch, heads, length, dim), T.float16)
    scale = math.log2(math.e) / math.sqrt(dim)

    @T.macro
    def hide_later_keys(scores, m, n):
        for i, j in T.Parallel(block_M, block_N):
            is_hidden = n + j > m + i if is_causal else n + j >= length
            scores[i, j] = T.if_then_else(is_hidden, -T.infinity(T.float32), scores[i, j])

    @T.prim_func
    def main(Q: Heads, K: Heads, V: Heads, Out: Heads):
        with T.Kernel(T.ceildiv(length, block_M), heads, batch, threads=threads) as (bx, h, b):
            q = T.alloc_shared((block_M, dim), T.float16)
            k = T.alloc_shared((block_N, dim), T.float16)
            v = T.alloc_shared((block_N, dim), T.float16)
            scores = T.alloc_fragment((block_M, block_N), T.float32)
            weights = T.alloc_fragment((block_M, block_N), T.float16)
            out = T.alloc_fragment((block_M, dim), T.float32)
            largest, factor, total = [T.alloc_fragment(block_M, T.float32) for _ in range(3)]

            # The tile's last query sees the keys below `end`, and its first those below `common`.
            m = bx * block_M
            end = T.min(m + block_M, length) if is_causal else length
            common = m + 1 if is_causal else length

            T.copy(Q[b, h, m, 0], q)
            T.clear(out)
            T.clear(total)
            T.fill(largest, -T.infinity(T.float32))
            for iteration in T.Pipelined(T.ceildiv(end, block_N), num_stages=stages):
                n = iteration * block_N
                T.copy(K[b, h, n, 0], k)
                T.copy(V[b, h, n, 0], v)
                T.gemm(q, k, scores, transpose_B=True, clear_accum=True)
                if n + block_N > common:
                    hide_later_keys(scores, m, n)

                # The sums so far are rescaled by `factor` when a row's maximum grows.
                T.copy(largest, factor)
                T.reduce_max(scores, largest, clear=False)
                for i in T.Parallel(block_M):
                    factor[i] = T.exp2((factor[i] - largest[i]) * scale)
                    total[i] *= factor[i]
                for i, j in T.Parallel(block_M, block_N):
                    scores[i, j] = T.exp2(scores[i, j] * scale + (BOOST - largest[i] * scale))
                T.reduce_sum(scores, total, clear=False)
                T.copy(scores, weights)
                for i, j in T.Parallel(block_M, dim):
                    out[i, j] *= factor[i]
                T.gemm(weights, v, out)

            for i, j in T.Parallel(block_M, dim):
                out[i, j] *= 1.0 / total[i]
            T.copy(out, Out[b, h, m, 0])

    return main


def main() -> None:
    q, k, v = np.random.default_rng(0).standard_normal((3, 1, 2, 300, 128)).astype(np.float16)
    scores = q.astype(float) @ k.astype(float).swapaxes(2, 3) / math.sqrt(128)
    for is_causal in (False, True):
        weights = np.exp(scores) * (np.tri(300) if is_causal else 1)
        expected = weights / weights.sum(-1, keepdims=True) @ v
        found = flash_attention(2, 128, is_causal)(q, k, v)
        np.testing.assert_allclose(found, expected, rtol=2**-10, atol=1e-3)
    print("flash attention matches NumPy")


if __name__ == "__main__":
    main()
