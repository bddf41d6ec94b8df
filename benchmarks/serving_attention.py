"""An LLM server's attention, in which several query heads share a head of keys and values."""

# mypy: ignore-errors

import math

from kernels import BY_COLUMNS, BY_ROWS, absorb

import tile_mlir.language as T


def paged_decode(H, kv_heads, D, page, splits, block_N, stages, threads):
    """One query for each sequence, whose keys lie in the pages that its row of `Pages` lists.

    `splits` blocks share a sequence, and a second launch merges their `Parts` by their `LogSums`.
    The unused slots of the cache must hold finite numbers.
    """
    B, pool, width = T.dynamic("B"), T.dynamic("pool"), T.dynamic("width")
    scale = math.log2(math.e) / math.sqrt(D)
    group = H // kv_heads
    # A matrix instruction has at least 16 rows.
    rows = max(group, 16)
    pages_per_tile = block_N // page

    @T.macro
    def load_pages(Cache, Pages, tile, b, h, n):
        for p in T.unroll(pages_per_tile):
            number = Pages[b, n * pages_per_tile + p]
            T.copy(Cache[number, :, h, :], tile[p * page : (p + 1) * page, :])

    @T.prim_func
    def main(
        Q: T.Tensor((B, H, D), T.bfloat16),
        K: T.Tensor((pool, page, kv_heads, D), T.bfloat16),
        V: T.Tensor((pool, page, kv_heads, D), T.bfloat16),
        Pages: T.Tensor((B, width), T.int32),
        Lengths: T.Tensor((B,), T.int32),
        Parts: T.Tensor((B, H, splits, D), T.float32),
        LogSums: T.Tensor((B, H, splits), T.float32),
        Out: T.Tensor((B, H, D), T.bfloat16),
    ):
        with T.Kernel(kv_heads, splits, B, threads=threads) as (h, s, b):
            q = T.alloc_shared((rows, D), T.bfloat16)
            k = T.alloc_shared((block_N, D), T.bfloat16)
            v = T.alloc_shared((block_N, D), T.bfloat16)
            weights = T.alloc_shared((rows, block_N), T.bfloat16)
            scores = T.alloc_fragment((rows, block_N), T.float32)
            out = T.alloc_fragment((rows, D), T.float32)
            largest = T.alloc_fragment((rows,), T.float32)
            factor = T.alloc_fragment((rows,), T.float32)
            total = T.alloc_fragment((rows,), T.float32)

            for i, j in T.Parallel(rows, D):
                q[i, j] = T.if_then_else(i < group, Q[b, h * group + i, j], 0)
            T.clear(out)
            T.clear(total)
            T.fill(largest, -T.infinity(T.float32))
            length = Lengths[b]
            tiles = T.ceildiv(length, block_N)
            for n in T.Pipelined(tiles * s // splits, tiles * (s + 1) // splits, num_stages=stages):
                load_pages(K, Pages, k, b, h, n)
                for i, j in T.Parallel(rows, block_N):
                    is_seen = n * block_N + j < length
                    scores[i, j] = T.if_then_else(is_seen, 0, -T.infinity(T.float32))
                T.gemm(q, k, scores, transpose_B=True, policy=BY_COLUMNS)
                absorb(scores, largest, factor, total, scale)
                T.copy(scores, weights)
                for i, j in T.Parallel(rows, D):
                    out[i, j] *= factor[i]
                load_pages(V, Pages, v, b, h, n)
                T.gemm(weights, v, out, policy=BY_COLUMNS)
            # A short sequence leaves some blocks with no keys.
            for i, j in T.Parallel(rows, D):
                if i < group:
                    part = T.if_then_else(total[i] > 0, out[i, j] / total[i], 0)
                    Parts[b, h * group + i, s, j] = part
            for i in T.Parallel(rows):
                if i < group:
                    LogSums[b, h * group + i, s] = largest[i] * scale + T.log2(total[i])

        with T.Kernel(H, B, threads=D) as (h, b):
            top = T.alloc_var(T.float32)
            mass = T.alloc_var(T.float32)
            merged = T.alloc_fragment((D,), T.float32)
            top = -T.infinity(T.float32)
            mass = 0
            T.clear(merged)
            for s in T.serial(splits):
                top = T.max(top, LogSums[b, h, s])
            for s in T.serial(splits):
                share = T.exp2(LogSums[b, h, s] - top)
                mass += share
                for j in T.Parallel(D):
                    merged[j] += share * Parts[b, h, s, j]
            for j in T.Parallel(D):
                Out[b, h, j] = merged[j] / mass

    return main


def varlen_attention(B, H, kv_heads, D, longest, block_M, block_N, stages, threads):
    """Causal attention within each of B packed sequences, which begin at the tokens `Starts`."""
    tokens = T.dynamic("tokens")
    scale = math.log2(math.e) / math.sqrt(D)
    group = H // kv_heads

    @T.prim_func
    def main(
        Q: T.Tensor((tokens, H, D), T.bfloat16),
        K: T.Tensor((tokens, kv_heads, D), T.bfloat16),
        V: T.Tensor((tokens, kv_heads, D), T.bfloat16),
        Starts: T.Tensor((B + 1,), T.int32),
        Out: T.Tensor((tokens, H, D), T.bfloat16),
    ):
        with T.Kernel(T.ceildiv(longest, block_M), H, B, threads=threads) as (bx, h, b):
            q = T.alloc_shared((block_M, D), T.bfloat16)
            k = T.alloc_shared((block_N, D), T.bfloat16)
            v = T.alloc_shared((block_N, D), T.bfloat16)
            scores = T.alloc_fragment((block_M, block_N), T.float32)
            weights = T.alloc_fragment((block_M, block_N), T.bfloat16)
            out = T.alloc_fragment((block_M, D), T.float32)
            largest = T.alloc_fragment((block_M,), T.float32)
            factor = T.alloc_fragment((block_M,), T.float32)
            total = T.alloc_fragment((block_M,), T.float32)

            start = Starts[b]
            length = Starts[b + 1] - start
            first = bx * block_M
            if first < length:
                T.copy(Q[start + first : start + first + block_M, h, :], q)
                T.clear(out)
                T.clear(total)
                T.fill(largest, -T.infinity(T.float32))
                end = T.min(first + block_M, length)
                for n in T.Pipelined(T.ceildiv(end, block_N), num_stages=stages):
                    at = start + n * block_N
                    T.copy(K[at : at + block_N, h // group, :], k)
                    # This also hides the next sequence's keys from every row that is stored.
                    for i, j in T.Parallel(block_M, block_N):
                        is_seen = n * block_N + j <= first + i
                        scores[i, j] = T.if_then_else(is_seen, 0, -T.infinity(T.float32))
                    T.gemm(q, k, scores, transpose_B=True, policy=BY_ROWS)
                    absorb(scores, largest, factor, total, scale)
                    T.copy(scores, weights)
                    for i, j in T.Parallel(block_M, D):
                        out[i, j] *= factor[i]
                    T.copy(V[at : at + block_N, h // group, :], v)
                    T.gemm(weights, v, out, policy=BY_ROWS)
                for i, j in T.Parallel(block_M, D):
                    if first + i < length:
                        Out[start + first + i, h, j] = out[i, j] / total[i]

    return main
