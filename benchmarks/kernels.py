"""The suite's kernels, written plainly. TileLang runs the same text, with its own import."""

# mypy: ignore-errors

import math

import tile_mlir.language as T

BY_ROWS = T.GemmWarpPolicy.FullRow
BY_COLUMNS = T.GemmWarpPolicy.FullCol


def gemm(M, N, K, dtype, block_M, block_N, block_K, stages, threads, by_hand=False):
    """C = A @ B, or with 8-bit floats A @ B^T. `by_hand` adds what TileLang does not do itself."""
    is_transposed = dtype.startswith("float8")
    result = "bfloat16" if is_transposed else dtype

    @T.prim_func
    def main(
        A: T.Tensor((M, K), dtype),
        B: T.Tensor((N, K) if is_transposed else (K, N), dtype),
        C: T.Tensor((M, N), result),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=threads) as (bx, by):
            a = T.alloc_shared((block_M, block_K), dtype)
            b = T.alloc_shared((block_N, block_K) if is_transposed else (block_K, block_N), dtype)
            total = T.alloc_fragment((block_M, block_N), T.float32)
            T.use_swizzle(panel_size=8, enable=by_hand)
            T.clear(total)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=stages):
                T.copy(A[by * block_M, k * block_K], a)
                if is_transposed:
                    T.copy(B[bx * block_N, k * block_K], b)
                else:
                    T.copy(B[k * block_K, bx * block_N], b)
                T.gemm(a, b, total, transpose_B=is_transposed)
            if by_hand:
                c = T.alloc_shared((block_M, block_N), result)
                T.copy(total, c)
                T.copy(c, C[by * block_M, bx * block_N])
            else:
                T.copy(total, C[by * block_M, bx * block_N])

    return main


def gemm_4bit(M, N, K, block_N, groups, stages, threads):
    """Y = X @ W^T. A byte holds two weights, and 128 in a row share a scale."""
    block_K = 128 * groups

    @T.prim_func
    def main(
        X: T.Tensor((M, K), T.float16),
        W: T.Tensor((N, K // 2), T.uint8),
        Scales: T.Tensor((K // 128, N), T.float16),
        Y: T.Tensor((M, N), T.float16),
    ):
        with T.Kernel(N // block_N, threads=threads) as bx:
            x = T.alloc_shared((M, block_K), T.float16)
            packed = T.alloc_shared((block_N, block_K // 2), T.uint8)
            scales = T.alloc_shared((groups, block_N), T.float16)
            weights = T.alloc_fragment((block_N, block_K), T.float16)
            total = T.alloc_fragment((block_N, M), T.float32)
            T.clear(total)
            for k in T.Pipelined(K // block_K, num_stages=stages):
                T.copy(W[bx * block_N, k * (block_K // 2)], packed)
                T.copy(Scales[k * groups, bx * block_N], scales)
                T.copy(X[0, k * block_K], x)
                for i, j in T.Parallel(block_N, block_K):
                    bits = T.cast(packed[i, j // 2], T.int32) >> j % 2 * 4 & 15
                    weights[i, j] = T.cast(bits - 8, T.float16) * scales[j // 128, i]
                T.gemm(weights, x, total, transpose_B=True, policy=BY_ROWS)
            for i, j in T.Parallel(block_N, M):
                Y[j, bx * block_N + i] = total[i, j]

    return main


@T.macro
def absorb(scores, largest, factor, total, scale):
    """One step of an online softmax. The caller must rescale its sums so far by `factor`."""
    rows, columns = scores.shape
    part = T.alloc_fragment((rows,), T.float32)
    T.copy(largest, factor)
    T.reduce_max(scores, largest, dim=1, clear=False)
    for i in T.Parallel(rows):
        factor[i] = T.exp2((factor[i] - largest[i]) * scale)
    for i, j in T.Parallel(rows, columns):
        scores[i, j] = T.exp2(scores[i, j] * scale - largest[i] * scale)
    T.reduce_sum(scores, part, dim=1)
    for i in T.Parallel(rows):
        total[i] = total[i] * factor[i] + part[i]


def attention(B, H, S, D, is_causal, block_M, block_N, stages, threads, by_hand=False):
    """O = softmax(Q K^T / sqrt(D)) V."""
    scale = math.log2(math.e) / math.sqrt(D)
    shape = (B, H, S, D)

    @T.prim_func
    def main(
        Q: T.Tensor(shape, T.float16),
        K: T.Tensor(shape, T.float16),
        V: T.Tensor(shape, T.float16),
        Out: T.Tensor(shape, T.float16),
    ):
        with T.Kernel(T.ceildiv(S, block_M), H, B, threads=threads) as (bx, h, b):
            q = T.alloc_shared((block_M, D), T.float16)
            k = T.alloc_shared((block_N, D), T.float16)
            v = T.alloc_shared((block_N, D), T.float16)
            scores = T.alloc_fragment((block_M, block_N), T.float32)
            weights = T.alloc_fragment((block_M, block_N), T.float16)
            out = T.alloc_fragment((block_M, D), T.float32)
            largest = T.alloc_fragment((block_M,), T.float32)
            factor = T.alloc_fragment((block_M,), T.float32)
            total = T.alloc_fragment((block_M,), T.float32)

            T.copy(Q[b, h, bx * block_M : (bx + 1) * block_M, :], q)
            T.clear(out)
            T.clear(total)
            T.fill(largest, -T.infinity(T.float32))
            end = T.min((bx + 1) * block_M, S) if is_causal else S
            for n in T.Pipelined(T.ceildiv(end, block_N), num_stages=stages):
                T.copy(K[b, h, n * block_N : (n + 1) * block_N, :], k)
                is_masked = is_causal or S % block_N != 0
                if is_masked:
                    for i, j in T.Parallel(block_M, block_N):
                        last = bx * block_M + i if is_causal else S - 1
                        is_seen = n * block_N + j <= last
                        scores[i, j] = T.if_then_else(is_seen, 0, -T.infinity(T.float32))
                T.gemm(q, k, scores, transpose_B=True, clear_accum=not is_masked, policy=BY_ROWS)
                absorb(scores, largest, factor, total, scale)
                T.copy(scores, weights)
                for i, j in T.Parallel(block_M, D):
                    out[i, j] *= factor[i]
                T.copy(V[b, h, n * block_N : (n + 1) * block_N, :], v)
                T.gemm(weights, v, out, policy=BY_ROWS)
            for i, j in T.Parallel(block_M, D):
                out[i, j] /= total[i]
            if by_hand:
                staged = T.alloc_shared((block_M, D), T.float16)
                T.copy(out, staged)
                T.copy(staged, Out[b, h, bx * block_M : (bx + 1) * block_M, :])
            else:
                T.copy(out, Out[b, h, bx * block_M : (bx + 1) * block_M, :])

    return main


def attention_backward(B, H, S, D, is_causal, block_M, block_N, stages, threads):
    """The gradients, from each row's log-sum-exp `L`. `Delta` and `Sums` are scratch.

    A block owns some keys and walks over the queries. Scores are held keys by queries.
    """
    scale = 1 / math.sqrt(D)
    log2e = math.log2(math.e)
    shape = (B, H, S, D)
    rows = 32

    @T.prim_func
    def main(
        Q: T.Tensor(shape, T.float16),
        K: T.Tensor(shape, T.float16),
        V: T.Tensor(shape, T.float16),
        Out: T.Tensor(shape, T.float16),
        dOut: T.Tensor(shape, T.float16),
        L: T.Tensor(shape[:3], T.float32),
        Delta: T.Tensor(shape[:3], T.float32),
        Sums: T.Tensor(shape, T.float32),
        dQ: T.Tensor(shape, T.float16),
        dK: T.Tensor(shape, T.float16),
        dV: T.Tensor(shape, T.float16),
    ):
        with T.Kernel(S // rows, H, B, threads=256) as (bx, h, b):
            products = T.alloc_fragment((rows, D), T.float32)
            sums = T.alloc_fragment((rows,), T.float32)
            for i, j in T.Parallel(rows, D):
                at = bx * rows + i
                products[i, j] = T.cast(Out[b, h, at, j], T.float32) * dOut[b, h, at, j]
                Sums[b, h, at, j] = 0
            T.reduce_sum(products, sums, dim=1)
            T.copy(sums, Delta[b, h, bx * rows : (bx + 1) * rows])

        with T.Kernel(S // block_N, H, B, threads=threads) as (bx, h, b):
            k = T.alloc_shared((block_N, D), T.float16)
            v = T.alloc_shared((block_N, D), T.float16)
            q = T.alloc_shared((block_M, D), T.float16)
            do = T.alloc_shared((block_M, D), T.float16)
            lse = T.alloc_shared((block_M,), T.float32)
            delta = T.alloc_shared((block_M,), T.float32)
            ds_shared = T.alloc_shared((block_N, block_M), T.float16)
            p = T.alloc_fragment((block_N, block_M), T.float32)
            dp = T.alloc_fragment((block_N, block_M), T.float32)
            p_half = T.alloc_fragment((block_N, block_M), T.float16)
            ds = T.alloc_fragment((block_N, block_M), T.float16)
            dk = T.alloc_fragment((block_N, D), T.float32)
            dv = T.alloc_fragment((block_N, D), T.float32)
            dq = T.alloc_fragment((block_M, D), T.float32)

            T.copy(K[b, h, bx * block_N : (bx + 1) * block_N, :], k)
            T.copy(V[b, h, bx * block_N : (bx + 1) * block_N, :], v)
            T.clear(dk)
            T.clear(dv)
            first = bx * block_N // block_M if is_causal else 0
            for m in T.Pipelined(first, S // block_M, num_stages=stages):
                T.copy(Q[b, h, m * block_M : (m + 1) * block_M, :], q)
                T.copy(L[b, h, m * block_M : (m + 1) * block_M], lse)
                T.copy(dOut[b, h, m * block_M : (m + 1) * block_M, :], do)
                T.copy(Delta[b, h, m * block_M : (m + 1) * block_M], delta)
                T.gemm(k, q, p, transpose_B=True, clear_accum=True, policy=BY_ROWS)
                T.gemm(v, do, dp, transpose_B=True, clear_accum=True, policy=BY_ROWS)
                for i, j in T.Parallel(block_N, block_M):
                    p[i, j] = T.exp2(p[i, j] * (scale * log2e) - lse[j] * log2e)
                    if is_causal:
                        p[i, j] = T.if_then_else(bx * block_N + i <= m * block_M + j, p[i, j], 0)
                for i, j in T.Parallel(block_N, block_M):
                    ds[i, j] = p[i, j] * (dp[i, j] - delta[j])
                T.copy(p, p_half)
                T.gemm(p_half, do, dv, policy=BY_ROWS)
                T.copy(ds, ds_shared)
                T.gemm(ds_shared, k, dq, transpose_A=True, clear_accum=True)
                T.gemm(ds, q, dk, policy=BY_ROWS)
                T.atomic_add(Sums[b, h, m * block_M : (m + 1) * block_M, :], dq)
            for i, j in T.Parallel(block_N, D):
                dk[i, j] *= scale
            T.copy(dk, dK[b, h, bx * block_N : (bx + 1) * block_N, :])
            T.copy(dv, dV[b, h, bx * block_N : (bx + 1) * block_N, :])

        with T.Kernel(S // rows, H, B, threads=256) as (bx, h, b):
            for i, j in T.Parallel(rows, D):
                dQ[b, h, bx * rows + i, j] = Sums[b, h, bx * rows + i, j] * scale

    return main


def latent_decode(B, H, S, D, R, block_H, block_N, stages, threads):
    """One step of multi-head latent attention. A key is a value plus R positional columns."""
    scale = math.log2(math.e) / math.sqrt(D + R)

    @T.prim_func
    def main(
        Q: T.Tensor((B, H, D + R), T.float16),
        KV: T.Tensor((B, S, D + R), T.float16),
        Out: T.Tensor((B, H, D), T.float16),
    ):
        with T.Kernel(H // block_H, B, threads=threads) as (bx, b):
            q = T.alloc_shared((block_H, D), T.float16)
            q_place = T.alloc_shared((block_H, R), T.float16)
            v = T.alloc_shared((block_N, D), T.float16)
            place = T.alloc_shared((block_N, R), T.float16)
            weights = T.alloc_shared((block_H, block_N), T.float16)
            scores = T.alloc_fragment((block_H, block_N), T.float32)
            out = T.alloc_fragment((block_H, D), T.float32)
            largest = T.alloc_fragment((block_H,), T.float32)
            factor = T.alloc_fragment((block_H,), T.float32)
            total = T.alloc_fragment((block_H,), T.float32)

            T.copy(Q[b, bx * block_H : (bx + 1) * block_H, :D], q)
            T.copy(Q[b, bx * block_H : (bx + 1) * block_H, D:], q_place)
            T.clear(out)
            T.clear(total)
            T.fill(largest, -T.infinity(T.float32))
            for n in T.Pipelined(S // block_N, num_stages=stages):
                T.copy(KV[b, n * block_N : (n + 1) * block_N, :D], v)
                T.copy(KV[b, n * block_N : (n + 1) * block_N, D:], place)
                T.gemm(q, v, scores, transpose_B=True, clear_accum=True, policy=BY_COLUMNS)
                T.gemm(q_place, place, scores, transpose_B=True, policy=BY_COLUMNS)
                absorb(scores, largest, factor, total, scale)
                T.copy(scores, weights)
                for i, j in T.Parallel(block_H, D):
                    out[i, j] *= factor[i]
                T.gemm(weights, v, out, policy=BY_COLUMNS)
            for i, j in T.Parallel(block_H, D):
                out[i, j] /= total[i]
            T.copy(out, Out[b, bx * block_H : (bx + 1) * block_H, :])

    return main


def normalize(M, N, kind, rows, threads):
    """Each row of X by "softmax", "rms_norm" or "layer_norm". Not all use `W` and `Bias`."""

    @T.prim_func
    def main(
        X: T.Tensor((M, N), T.float16),
        W: T.Tensor((N,), T.float16),
        Bias: T.Tensor((N,), T.float16),
        Y: T.Tensor((M, N), T.float16),
    ):
        with T.Kernel(M // rows, threads=threads) as bx:
            x = T.alloc_fragment((rows, N), T.float32)
            terms = T.alloc_fragment((rows, N), T.float32)
            total = T.alloc_fragment((rows,), T.float32)
            T.copy(X[bx * rows, 0], x)
            if kind == "softmax":
                T.reduce_max(x, total, dim=1)
                for i, j in T.Parallel(rows, N):
                    x[i, j] = T.exp(x[i, j] - total[i])
                T.reduce_sum(x, total, dim=1)
                for i, j in T.Parallel(rows, N):
                    x[i, j] /= total[i]
            else:
                if kind == "layer_norm":
                    T.reduce_sum(x, total, dim=1)
                    for i, j in T.Parallel(rows, N):
                        x[i, j] -= total[i] / N
                for i, j in T.Parallel(rows, N):
                    terms[i, j] = x[i, j] * x[i, j]
                T.reduce_sum(terms, total, dim=1)
                for i, j in T.Parallel(rows, N):
                    x[i, j] *= T.rsqrt(total[i] / N + 1e-5) * W[j]
                    if kind == "layer_norm":
                        x[i, j] += Bias[j]
            T.copy(x, Y[bx * rows, 0])

    return main
