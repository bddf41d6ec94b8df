"""An LLM server's kernels that have no matrix product: those between layers, and sampling."""

# mypy: ignore-errors

import math

from kernels import absorb

import tile_mlir.language as T

LOG2E = math.log2(math.e)


def rope(H, kv_heads, D, is_interleaved, threads):
    """Rotates Q and K in place. A row of `CosSin` holds a position's cosines and then its sines.

    An element pairs with its neighbour (GPT-J) if `is_interleaved`, or else with the one half a
    head away (NeoX).
    """
    M, context = T.dynamic("M"), T.dynamic("context")
    half = D // 2
    step, gap = (2, 1) if is_interleaved else (1, half)

    @T.macro
    def rotate_heads(X, CosSin, token, position):
        for h, j in T.Parallel(X.shape[1], half):
            cos = CosSin[position, j]
            sin = CosSin[position, half + j]
            real = T.cast(X[token, h, j * step], T.float32)
            imaginary = T.cast(X[token, h, j * step + gap], T.float32)
            X[token, h, j * step] = real * cos - imaginary * sin
            X[token, h, j * step + gap] = real * sin + imaginary * cos

    @T.prim_func
    def main(
        Q: T.Tensor((M, H, D), T.bfloat16),
        K: T.Tensor((M, kv_heads, D), T.bfloat16),
        Positions: T.Tensor((M,), T.int32),
        CosSin: T.Tensor((context, D), T.float32),
    ):
        with T.Kernel(M, threads=threads) as token:
            position = Positions[token]
            rotate_heads(Q, CosSin, token, position)
            rotate_heads(K, CosSin, token, position)

    return main


def dropout(rate, run, threads):
    """Element i is dropped if word i of Philox's stream is among the lowest `rate` of all words.

    A thread takes `run` neighbours.
    """
    N = T.dynamic("N")

    @T.prim_func
    def main(
        X: T.Tensor((N,), T.bfloat16),
        Seed: T.Tensor((1,), T.int32),
        Y: T.Tensor((N,), T.bfloat16),
    ):
        with T.Kernel(T.ceildiv(N, run * threads), threads=threads) as bx:
            values = T.alloc_local((run,), T.bfloat16)
            first = (bx * threads + T.get_thread_binding()) * run
            T.rng_init(Seed[0], seq=0, off=first)
            for j in T.vectorized(run):
                values[j] = X[first + j]
            for j in T.unroll(run):
                word = T.rng_rand()
                scaled = T.cast(values[j], T.float32) * (1 / (1 - rate))
                values[j] = T.if_then_else(word < T.uint32(int(rate * 2**32)), 0, scaled)
            for j in T.vectorized(run):
                Y[first + j] = values[j]

    return main


def add_norm_quantize(N, threads):
    """Adds X to `Residual`. Y is the sum's RMS norm in 8-bit floats, with a scale for each 128."""
    M = T.dynamic("M")
    group = 128
    groups = N // group

    @T.prim_func
    def main(
        X: T.Tensor((M, N), T.bfloat16),
        Residual: T.Tensor((M, N), T.bfloat16),
        W: T.Tensor((N,), T.bfloat16),
        Y: T.Tensor((M, N), T.float8_e4m3fn),
        Scales: T.Tensor((M, groups), T.float32),
    ):
        with T.Kernel(M, threads=threads) as token:
            x = T.alloc_fragment((groups, group), T.float32)
            squares = T.alloc_fragment((groups, group), T.float32)
            sums = T.alloc_fragment((groups,), T.float32)
            total = T.alloc_fragment((1,), T.float32)
            scales = T.alloc_fragment((groups,), T.float32)
            for g, j in T.Parallel(groups, group):
                at = g * group + j
                x[g, j] = T.cast(X[token, at], T.float32) + Residual[token, at]
                Residual[token, at] = x[g, j]
                squares[g, j] = x[g, j] * x[g, j]
            T.reduce_sum(squares, sums, dim=1)
            T.reduce_sum(sums, total, dim=0)
            for g, j in T.Parallel(groups, group):
                x[g, j] *= T.rsqrt(total[0] / N + 1e-6) * W[g * group + j]
            T.reduce_absmax(x, scales, dim=1)
            for g in T.Parallel(groups):
                scales[g] = T.max(scales[g], 1e-4) / 448
            for g, j in T.Parallel(groups, group):
                Y[token, g * group + j] = x[g, j] / scales[g]
            T.copy(scales, Scales[token, :])

    return main


def transpose(M, N, block_M, block_N, threads):
    """Y = X^T."""

    @T.prim_func
    def main(X: T.Tensor((M, N), T.bfloat16), Y: T.Tensor((N, M), T.bfloat16)):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=threads) as (bx, by):
            x = T.alloc_shared((block_M, block_N), T.bfloat16)
            T.copy(X[by * block_M, bx * block_N], x)
            for j, i in T.Parallel(block_N, block_M):
                Y[bx * block_N + j, by * block_M + i] = x[i, j]

    return main


def cross_entropy(V, block, threads):
    """Each row's loss, and its gradient by the logits. Both are 0 where the label is negative."""
    M = T.dynamic("M")

    @T.prim_func
    def main(
        Logits: T.Tensor((M, V), T.bfloat16),
        Labels: T.Tensor((M,), T.int64),
        Losses: T.Tensor((M,), T.float32),
        Gradients: T.Tensor((M, V), T.bfloat16),
    ):
        with T.Kernel(M, threads=threads) as row:
            x = T.alloc_fragment((1, block), T.float32)
            largest = T.alloc_fragment((1,), T.float32)
            factor = T.alloc_fragment((1,), T.float32)
            total = T.alloc_fragment((1,), T.float32)
            T.clear(total)
            T.fill(largest, -T.infinity(T.float32))
            for n in T.serial(T.ceildiv(V, block)):
                for i, j in T.Parallel(1, block):
                    at = n * block + j
                    x[i, j] = T.if_then_else(at < V, Logits[row, at], -T.infinity(T.float32))
                absorb(x, largest, factor, total, LOG2E)

            label = T.cast(Labels[row], T.int32)
            log_sum = largest[0] + T.log(total[0])
            Losses[row] = T.if_then_else(label >= 0, log_sum - Logits[row, label], 0)
            for n in T.serial(T.ceildiv(V, block)):
                for j in T.Parallel(block):
                    at = n * block + j
                    slope = T.exp(Logits[row, at] - log_sum) - T.if_then_else(at == label, 1, 0)
                    Gradients[row, at] = T.if_then_else(label >= 0, slope, 0)

    return main


def argmax(V, block, threads):
    """The first place of each row's largest logit."""
    M = T.dynamic("M")

    @T.prim_func
    def main(Logits: T.Tensor((M, V), T.bfloat16), Tokens: T.Tensor((M,), T.int32)):
        with T.Kernel(M, threads=threads) as row:
            best = T.alloc_fragment((block,), T.float32)
            places = T.alloc_fragment((block,), T.int32)
            largest = T.alloc_fragment((1,), T.float32)
            first = T.alloc_fragment((1,), T.int32)
            T.fill(best, -T.infinity(T.float32))
            T.clear(places)
            for n in T.serial(T.ceildiv(V, block)):
                for j in T.Parallel(block):
                    at = n * block + j
                    logit = T.if_then_else(at < V, Logits[row, at], -T.infinity(T.float32))
                    places[j] = T.if_then_else(logit > best[j], at, places[j])
                    best[j] = T.max(best[j], logit)
            T.reduce_max(best, largest, dim=0)
            for j in T.Parallel(block):
                places[j] = T.if_then_else(best[j] == largest[0], places[j], V)
            T.reduce_min(places, first, dim=0)
            Tokens[row] = first[0]

    return main


def sample_top_p(V, block, threads):
    """Draws from each row's nucleus, the likeliest tokens that together reach the mass `TopP`.

    The nucleus shares the range from 0 to 1 in the order of the vocabulary, and the token whose
    share holds `Draws` is chosen.
    """
    M = T.dynamic("M")

    @T.prim_func
    def main(
        P: T.Tensor((M, V), T.float32),
        TopP: T.Tensor((M,), T.float32),
        Draws: T.Tensor((M,), T.float32),
        Tokens: T.Tensor((M,), T.int32),
    ):
        with T.Kernel(M, threads=threads) as row:
            kept = T.alloc_fragment((block,), T.float32)
            mass = T.alloc_fragment((1,), T.float32)
            ends = T.alloc_shared((block,), T.float32)
            places = T.alloc_fragment((block,), T.int32)
            last = T.alloc_fragment((1,), T.int32)
            cutoff = T.alloc_var(T.int32)
            nucleus = T.alloc_var(T.float32)
            left = T.alloc_var(T.float32)

            # Floats from 0 to 1 have 30 bits and sort as those do, so this bisection is exact.
            cutoff = 0
            nucleus = 1
            for step in T.serial(30):
                trial = cutoff | 1 << 29 - step
                T.clear(kept)
                for n in T.serial(T.ceildiv(V, block)):
                    for j in T.Parallel(block):
                        p = P[row, n * block + j]
                        kept[j] += T.if_then_else(p >= T.reinterpret(trial, T.float32), p, 0)
                T.reduce_sum(kept, mass, dim=0)
                if mass[0] >= TopP[row]:
                    cutoff = trial
                    nucleus = mass[0]

            # The last share that starts by the draw is in the nucleus, however the sums round.
            left = Draws[row] * nucleus
            T.clear(places)
            for n in T.serial(T.ceildiv(V, block)):
                for j in T.Parallel(block):
                    p = P[row, n * block + j]
                    kept[j] = T.if_then_else(p >= T.reinterpret(cutoff, T.float32), p, 0)
                T.copy(kept, ends)
                T.cumsum(ends)
                for j in T.Parallel(block):
                    if kept[j] > 0 and ends[j] - kept[j] <= left:
                        places[j] = n * block + j
                left -= ends[block - 1]
            T.reduce_max(places, last, dim=0)
            Tokens[row] = last[0]

    return main


def top_k_gating(experts, choices, rows, threads):
    """Each token's likeliest experts and their probabilities by a softmax. The first wins a tie."""
    M = T.dynamic("M")

    @T.prim_func
    def main(
        Logits: T.Tensor((M, experts), T.float32),
        Gates: T.Tensor((M, choices), T.float32),
        Chosen: T.Tensor((M, choices), T.int32),
    ):
        with T.Kernel(T.ceildiv(M, rows), threads=threads) as bx:
            x = T.alloc_fragment((rows, experts), T.float32)
            terms = T.alloc_fragment((rows, experts), T.float32)
            places = T.alloc_fragment((rows, experts), T.int32)
            largest = T.alloc_fragment((rows,), T.float32)
            total = T.alloc_fragment((rows,), T.float32)
            best = T.alloc_fragment((rows,), T.float32)
            first = T.alloc_fragment((rows,), T.int32)
            gates = T.alloc_shared((rows, choices), T.float32)
            chosen = T.alloc_shared((rows, choices), T.int32)
            T.copy(Logits[bx * rows, 0], x)
            T.reduce_max(x, largest, dim=1)
            for i, j in T.Parallel(rows, experts):
                terms[i, j] = T.exp(x[i, j] - largest[i])
            T.reduce_sum(terms, total, dim=1)
            for k in T.serial(choices):
                T.reduce_max(x, best, dim=1)
                for i, j in T.Parallel(rows, experts):
                    places[i, j] = T.if_then_else(x[i, j] == best[i], j, experts)
                T.reduce_min(places, first, dim=1)
                for i, j in T.Parallel(rows, experts):
                    x[i, j] = T.if_then_else(j == first[i], -T.infinity(T.float32), x[i, j])
                for i in T.Parallel(rows):
                    gates[i, k] = T.exp(best[i] - largest[i]) / total[i]
                    chosen[i, k] = first[i]
            T.copy(gates, Gates[bx * rows, 0])
            T.copy(chosen, Chosen[bx * rows, 0])

    return main
