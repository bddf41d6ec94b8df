# RUN: %python -m tile_mlir -m pytest -q %s
"""Kernels whose loops hold several gemms."""

import numpy as np
import pytest
import tilelang
import tilelang.language as T
from numpy.testing import assert_allclose, assert_array_equal

DIM = BLOCK = 64
SCALE = DIM**-0.5 * 1.44269504


def softmax_attention(q, k, v, visible):
    scores = np.where(visible, q.astype(float) @ k.astype(float).T * DIM**-0.5, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True) @ v.astype(float)


def assert_close(found, expected):
    """The weights are rounded to f16, and the values are about 1."""
    assert_allclose(found, expected, rtol=0, atol=2e-3)


@T.macro
def absorb(scores, v, largest, total, out):
    """One step of an online softmax."""
    previous = T.alloc_fragment([BLOCK], T.float32)
    part = T.alloc_fragment([BLOCK], T.float32)
    weights = T.alloc_fragment([BLOCK, BLOCK], T.float16)
    T.copy(largest, previous)
    T.reduce_max(scores, largest, dim=1, clear=False)
    for i, j in T.Parallel(BLOCK, BLOCK):
        scores[i, j] = T.exp2(scores[i, j] * SCALE - largest[i] * SCALE)
    T.reduce_sum(scores, part, dim=1)
    for i in T.Parallel(BLOCK):
        previous[i] = T.exp2((previous[i] - largest[i]) * SCALE)
        total[i] = total[i] * previous[i] + part[i]
    for i, j in T.Parallel(BLOCK, DIM):
        out[i, j] *= previous[i]
    T.copy(scores, weights)
    T.gemm(weights, v, out, policy=T.GemmWarpPolicy.FullRow)


@T.macro
def start():
    largest = T.alloc_fragment([BLOCK], T.float32)
    total = T.alloc_fragment([BLOCK], T.float32)
    out = T.alloc_fragment([BLOCK, DIM], T.float32)
    T.fill(largest, -T.infinity(T.float32))
    T.clear(total)
    T.clear(out)
    return largest, total, out


@tilelang.jit(out_idx=[3], pass_configs={tilelang.PassConfigKey.TL_ENABLE_FAST_MATH: True})
def attention(length, heads, is_causal):
    shape = [1, length, heads, DIM]

    @T.prim_func
    def main(
        Q: T.Tensor(shape, "float16"),
        K: T.Tensor([1, length, 1, DIM], "float16"),
        V: T.Tensor([1, length, 1, DIM], "float16"),
        Out: T.Tensor(shape, "float32"),
    ):
        with T.Kernel(T.ceildiv(length, BLOCK), heads, 1, threads=128) as (bx, h, b):
            q = T.alloc_shared([BLOCK, DIM], "float16")
            k = T.alloc_shared([BLOCK, DIM], "float16")
            v = T.alloc_shared([BLOCK, DIM], "float16")
            scores = T.alloc_fragment([BLOCK, BLOCK], "float")
            largest, total, out = start()
            T.copy(Q[b, bx * BLOCK : (bx + 1) * BLOCK, h, :], q)
            iterations = bx + 1 if is_causal else T.ceildiv(length, BLOCK)
            for n in T.Pipelined(iterations, num_stages=2):
                T.copy(K[b, n * BLOCK : (n + 1) * BLOCK, 0, :], k)
                T.copy(V[b, n * BLOCK : (n + 1) * BLOCK, 0, :], v)
                for i, j in T.Parallel(BLOCK, BLOCK):
                    key = n * BLOCK + j
                    sees = key <= bx * BLOCK + i if is_causal else key < length
                    scores[i, j] = T.if_then_else(sees, 0, -T.infinity(scores.dtype))
                T.gemm(q, k, scores, transpose_B=True, policy=T.GemmWarpPolicy.FullRow)
                absorb(scores, v, largest, total, out)
            for i, j in T.Parallel(BLOCK, DIM):
                out[i, j] /= total[i]
            T.copy(out, Out[b, bx * BLOCK : (bx + 1) * BLOCK, h, :])

    return main


@pytest.mark.parametrize("is_causal", [False, True])
def test_attention(run, normal, is_causal):
    q, k, v = (normal(1, 150, heads, DIM, dtype="float16") for heads in (2, 1, 1))
    found = run(attention(150, 2, is_causal), q, k, v)
    visible = np.tri(150, dtype=bool) | (not is_causal)
    for h in range(2):
        assert_close(found[0, :, h], softmax_attention(q[0, :, h], k[0, :, 0], v[0, :, 0], visible))


@tilelang.jit(pass_configs={tilelang.PassConfigKey.TL_DISABLE_WARP_SPECIALIZED: True})
def gathered_attention(Q, KV, Chosen):
    S, N = T.const("S, N")
    Q: T.Tensor((BLOCK, DIM), T.float16)
    KV: T.Tensor((S, DIM), T.float16)
    Chosen: T.Tensor((N,), T.int32)
    Out = T.empty((BLOCK, DIM), T.float32)
    with T.Kernel(1):
        q = T.alloc_shared([BLOCK, DIM], T.float16)
        kv = T.alloc_shared([BLOCK, DIM], T.float16)
        scores = T.alloc_fragment([BLOCK, BLOCK], T.float32)
        largest, total, out = start()
        T.copy(Q, q)
        for n in T.Pipelined(N // BLOCK, num_stages=2):
            for i, j in T.Parallel(BLOCK, DIM):
                kv[i, j] = KV[Chosen[n * BLOCK + i], j]
            T.clear(scores)
            T.gemm(q, kv, scores, transpose_B=True, policy=T.GemmWarpPolicy.FullRow)
            absorb(scores, kv, largest, total, out)
        for i, j in T.Parallel(BLOCK, DIM):
            Out[i, j] = out[i, j] / total[i]
    return Out


def test_gathered_keys(run, normal, random):
    q, kv = normal(BLOCK, DIM, dtype="float16"), normal(300, DIM, dtype="float16")
    chosen = random.permutation(300)[:192].astype(np.int32)
    expected = softmax_attention(q, kv[chosen], kv[chosen], True)
    assert_close(run(gathered_attention, q, kv, chosen), expected)


@tilelang.jit
def linear_attention(Q, K, V):
    S = T.const("S")
    Q: T.Tensor((S, DIM), T.float16)
    K: T.Tensor((S, DIM), T.float16)
    V: T.Tensor((S, DIM), T.float16)
    Out = T.empty((S, DIM), T.float32)
    State = T.empty((DIM, DIM), T.float32)
    with T.Kernel(1):
        q = T.alloc_shared([BLOCK, DIM], T.float16)
        k = T.alloc_shared([BLOCK, DIM], T.float16)
        v = T.alloc_shared([BLOCK, DIM], T.float16)
        masked = T.alloc_shared([BLOCK, BLOCK], T.float16)
        before = T.alloc_shared([DIM, DIM], T.float16)
        scores = T.alloc_fragment([BLOCK, BLOCK], T.float32)
        state = T.alloc_fragment([DIM, DIM], T.float32)
        out = T.alloc_fragment([BLOCK, DIM], T.float32)
        T.clear(state)
        for n in T.Pipelined(S // BLOCK):
            T.copy(Q[n * BLOCK : (n + 1) * BLOCK, :], q)
            T.copy(K[n * BLOCK : (n + 1) * BLOCK, :], k)
            T.copy(V[n * BLOCK : (n + 1) * BLOCK, :], v)
            T.gemm(q, k, scores, transpose_B=True, clear_accum=True)
            for i, j in T.Parallel(BLOCK, BLOCK):
                masked[i, j] = scores[i, j] if j <= i else 0
            T.copy(state, before)
            T.gemm(masked, v, out, clear_accum=True)
            T.gemm(q, before, out)
            T.gemm(k, v, state, transpose_A=True)
            T.copy(out, Out[n * BLOCK, 0])
        T.copy(state, State)
    return Out, State


def test_linear_attention(run, small):
    arrays = [small(192, DIM) for _ in range(3)]
    out, state = run(linear_attention, *arrays)
    q, k, v = (each.astype(float) for each in arrays)
    assert_array_equal(out, np.tril(q @ k.T) @ v)
    assert_array_equal(state, k.T @ v)
