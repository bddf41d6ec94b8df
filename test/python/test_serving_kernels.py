# RUN: %pytest %s
"""The suite's kernels of an LLM server, at small sizes: their results and their fast paths."""

import itertools

import numpy as np
import pytest
import serving_attention
import serving_gemms
import serving_rows
from ml_dtypes import bfloat16, float4_e2m1fn, float8_e4m3fn
from support import assert_same, gemm_instructions, integers, is_hopper, matmul, poison, prefetches
from test_random import philox

import tile_mlir

pytestmark = pytest.mark.usefixtures("jit_here")
# One step of bf16.
STEP = 2**-7


def run(function, *arrays, is_aligned=True):
    """Compiles as the suite does. Only rows that are not aligned excuse narrow accesses."""
    kernel = tile_mlir.compile(function, pass_configs={"tl.enable_fast_math": True})
    assert "is not prefetched" not in kernel.remarks
    if is_aligned and is_hopper(kernel):
        assert "one element at a time" not in kernel.remarks
    kernel(*arrays)
    return kernel


def assert_tma_and_wgmma(kernel):
    if is_hopper(kernel):
        assert "cp.async.bulk.tensor" in kernel.ptx
        assert gemm_instructions(kernel) == {"wgmma"}


def assert_close(found, expected, relative=STEP, absolute=1e-6):
    np.testing.assert_allclose(np.float64(found), expected, relative, absolute, equal_nan=False)


def normal(*shape, dtype=bfloat16, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def softmax(x):
    terms = np.exp(np.float64(x) - np.float64(x).max(-1, keepdims=True))
    return terms / terms.sum(-1, keepdims=True)


def attend(q, k, v):
    """One token's heads, over all the given keys."""
    k, v = (np.float64(each).repeat(len(q) // each.shape[1], 1) for each in (k, v))
    scores = np.einsum("hd,nhd->hn", np.float64(q), k) / q.shape[1] ** 0.5
    return np.einsum("hn,nhd->hd", softmax(scores), v)


@pytest.mark.parametrize("page", [64, 16])
def test_paged_decode(page):
    lengths, width = np.int32([1, 330, 128]), 384 // page
    q, out = normal(3, 4, 64), poison(3, 4, 64, dtype=bfloat16)
    k, v = (normal(3 * width, page, 2, 64, seed=seed) for seed in (1, 2))
    pages = np.random.default_rng(0).permutation(3 * width).astype(np.int32).reshape(3, width)
    function = serving_attention.paged_decode(4, 2, 64, page, 2, 64, 2, 128)
    kernel = run(function, q, k, v, pages, lengths, poison(3, 4, 2, 64), poison(3, 4, 2), out)
    assert prefetches(kernel) or "cp.async.bulk.tensor" in kernel.ptx
    for b, length in enumerate(lengths):
        seen = (np.concatenate(each[pages[b]])[:length] for each in (k, v))
        assert_close(out[b], attend(q[b], *seen), absolute=STEP / 2)


def test_varlen_attention():
    starts = np.int32([0, 5, 5, 145, 209])
    q, out = normal(209, 2, 64), poison(209, 2, 64, dtype=bfloat16)
    k, v = (normal(209, 1, 64, seed=seed) for seed in (1, 2))
    function = serving_attention.varlen_attention(4, 2, 1, 64, 140, 64, 64, 2, 128)
    assert_tma_and_wgmma(run(function, q, k, v, starts, out))
    expected = [
        attend(q[token], k[start : token + 1], v[start : token + 1])
        for start, end in itertools.pairwise(starts)
        for token in range(start, end)
    ]
    assert_close(out, expected, absolute=STEP)


def test_expert_gemm():
    x, w = integers(50, 192, dtype=bfloat16), integers(3, 128, 192, dtype=bfloat16)
    gates, y = integers(100, dtype=np.float32) + 0.5, poison(100, 128, dtype=bfloat16)
    order = np.random.default_rng(0).permutation(100)
    slots, owners = np.full((3, 64), -1, np.int32), np.int32([0, 2, 2])
    slots[0, :30], slots[1], slots[2, :6] = np.split(order, [30, 94])
    function = serving_gemms.expert_gemm(3, 128, 192, 2, 64, 64, 64, 3, 128)
    kernel = run(function, x, w, slots, owners, gates, y)
    assert_tma_and_wgmma(kernel)
    assert prefetches(kernel)
    for group, expert in zip(slots, owners, strict=True):
        own = group[group >= 0]
        assert_same(y[own], matmul(x[own // 2], w[expert].T) * gates[own, None])


def test_block_scaled_gemm():
    x, w = (integers(rows, 384, dtype=float8_e4m3fn) for rows in (70, 256))
    x_scales, w_scales = (2 ** integers(rows, 3, dtype=np.float32) for rows in (70, 2))
    y = poison(70, 256, dtype=bfloat16)
    function = serving_gemms.block_scaled_gemm(256, 384, 64, 2, 128)
    assert_tma_and_wgmma(run(function, x, w, x_scales, w_scales, y))
    scaled = np.float32(w) * w_scales.repeat(128, 0).repeat(128, 1)
    assert_same(y, matmul(np.float32(x) * x_scales.repeat(128, 1), scaled.T))


def test_mxfp4_gemm():
    x, y = integers(16, 768, dtype=bfloat16), poison(16, 128, dtype=bfloat16)
    codes = np.random.default_rng(0).integers(16, size=(128, 768), dtype=np.uint8)
    powers = integers(128, 24, dtype=np.float32)
    packed = codes[:, ::2] | codes[:, 1::2] << 4
    function = serving_gemms.mxfp4_gemm(16, 128, 768, 64, 256, 2, 128)
    assert_tma_and_wgmma(run(function, x, packed, np.uint8(127 + powers), y))
    weights = np.float32(codes.view(float4_e2m1fn)) * 2 ** powers.repeat(32, 1)
    assert_same(y, matmul(x, weights.T))


def test_gemv():
    w, x = integers(10, 2048, dtype=bfloat16), integers(2048, dtype=bfloat16)
    y = poison(10, dtype=bfloat16)
    run(serving_gemms.gemv(10, 2048, 4, 1024, 128), w, x, y)
    assert_same(y, matmul(w, x))


def test_swiglu_gemm():
    x, y = normal(70, 192), poison(70, 128, dtype=bfloat16)
    gate, up = (bfloat16(1 / 16) * normal(128, 192, seed=seed) for seed in (1, 2))
    function = serving_gemms.swiglu_gemm(128, 192, 64, 64, 64, 2, 128)
    assert_tma_and_wgmma(run(function, x, gate, up, y))
    gated = matmul(x, gate.T)
    assert_close(y, gated / (1 + np.exp(-gated)) * matmul(x, up.T), absolute=1e-4)


@pytest.mark.parametrize("is_interleaved", [False, True])
def test_rope(is_interleaved):
    q, k = integers(3, 32, 128, dtype=bfloat16), integers(3, 8, 128, dtype=bfloat16)
    positions, table = np.int32([6, 0, 2]), integers(7, 128, dtype=np.float32)
    cos, sin = np.split(table[positions, None], 2, -1)
    real, imaginary = np.s_[::2, 1::2] if is_interleaved else np.s_[:64, 64:]
    turned = [
        (np.float32(x[..., real]) + 1j * np.float32(x[..., imaginary])) * (cos + 1j * sin)
        for x in (q, k)
    ]
    run(serving_rows.rope(32, 8, 128, is_interleaved, 128), q, k, positions, table)
    for x, expected in zip((q, k), turned, strict=True):
        assert_same(x[..., real], expected.real)
        assert_same(x[..., imaginary], expected.imag)


def test_dropout():
    x, y = normal(1100), poison(1100, dtype=bfloat16)
    run(serving_rows.dropout(0.25, 8, 128), x, np.int32([77]), y)
    words = np.ravel([philox(77, counter) for counter in range(1100 // 4)])
    assert_close(y, np.float64(x) * (words >= 2**30) / 0.75, absolute=0)


def test_add_norm_quantize():
    x, residual, weight = normal(3, 7168), normal(3, 7168, seed=1), normal(7168)
    weight[:128] = 0
    y, scales = poison(3, 7168, dtype=float8_e4m3fn), poison(3, 56)
    total = np.float32(x) + np.float32(residual)
    run(serving_rows.add_norm_quantize(7168, 128), x, residual, weight, y, scales)
    normed = total / np.sqrt(np.mean(total**2, 1, keepdims=True) + 1e-6) * np.float32(weight)
    assert_same(residual, total)
    largest = abs(normed).reshape(3, 56, 128).max(2)
    assert_close(scales, np.maximum(largest, 1e-4) / 448, 1e-5, 0)
    assert_close(y, normed / scales.repeat(128, 1), 2**-4, 2**-9)


def test_transpose():
    x, y = normal(72, 136), poison(136, 72, dtype=bfloat16)
    run(serving_rows.transpose(72, 136, 64, 64, 128), x, y)
    assert_same(y, x.T)


@pytest.mark.parametrize("vocabulary", [5000, 5001])
def test_cross_entropy(vocabulary):
    logits, labels = normal(3, vocabulary), np.int64([vocabulary - 1, -100, 0])
    losses, gradients = poison(3), poison(3, vocabulary, dtype=bfloat16)
    function = serving_rows.cross_entropy(vocabulary, 2048, 128)
    run(function, logits, labels, losses, gradients, is_aligned=vocabulary % 8 == 0)
    p, is_label = softmax(logits), labels[:, None] == np.arange(vocabulary)
    assert_close(losses, -(np.log(p) * is_label).sum(1), 1e-5)
    assert_close(gradients, (p - is_label) * (labels[:, None] >= 0), absolute=0)


def test_argmax_takes_the_first_of_equals():
    logits, tokens = -abs(normal(3, 5000)) - bfloat16(1), poison(3, dtype=np.int32)
    logits[0, [900, 2048 + 3, 2048 + 900]] = logits[1, -1] = -0.5
    logits[2] = -np.inf
    run(serving_rows.argmax(5000, 2048, 128), logits, tokens)
    assert_same(tokens, [900, 4999, 0])


def test_sample_top_p():
    # Whole weights with a total of 2^16, so every sum is exact.
    generator = np.random.default_rng(0)
    p = np.float32(generator.multinomial(2**16, softmax(3 * normal(4, 2504))) / 2**16)
    top_p, draws = np.float32([0.875, 0.5, 1, p[3].max()]), np.float32([0.75, 0, 255 / 256, 0.5])
    tokens = poison(4, dtype=np.int32)
    run(serving_rows.sample_top_p(2504, 1024, 128), p, top_p, draws, tokens)
    for row, mass, draw, token in zip(p, top_p, draws, tokens, strict=True):
        ranked = np.sort(row)[::-1]
        ends = np.cumsum(row * (row >= ranked[np.searchsorted(ranked.cumsum(), mass)]))
        assert token == np.searchsorted(ends, draw * ends[-1], side="right")


def test_top_k_gating_takes_the_first_of_equals():
    logits = np.round(4 * normal(20, 256, dtype=np.float32)) / 4
    gates, chosen = poison(20, 8), poison(20, 8, dtype=np.int32)
    run(serving_rows.top_k_gating(256, 8, 16, 128), logits, gates, chosen)
    assert_same(chosen, np.argsort(-logits, kind="stable")[:, :8])
    assert_close(gates, np.take_along_axis(softmax(logits), chosen, 1), 1e-5, 0)
