"""The suite's cases from an LLM server: their data, their right results and their tiles."""

import functools
import itertools
import random
from collections.abc import Iterator
from dataclasses import replace

import torch
from cases import Case, Expected, attend, expect_product, spell_shape
from timing import Call, Tensors, make_normal
from torch.nn import functional

# The heads of queries, those of keys and values, and the size of a head.
HEADS, KV_HEADS, HEAD = 32, 8, 128
VOCABULARY = 128256
# One step of bf16.
STEP = 2**-7

_attention_case, _gemm_case, _row_case = (
    functools.partial(Case, "Serving", module=f"serving_{kind}")
    for kind in ("attention", "gemms", "rows")
)
_make_bf16 = functools.partial(make_normal, dtype=torch.bfloat16)
_make_f32 = functools.partial(make_normal, dtype=torch.float32)


def _make_integers(end: int, *shape: int, dtype: torch.dtype = torch.int32) -> torch.Tensor:
    return torch.randint(end, shape, device="cuda", dtype=dtype)


def _to_indices(values: object) -> torch.Tensor:
    return torch.as_tensor(values, device="cuda", dtype=torch.int32)


def _against_copy(moved_bytes: int) -> dict[str, list[Call]]:
    """The copy has its own pair of tensors, which at these sizes the L2 cache cannot hold."""
    pair = functools.cache(lambda: _make_bf16(*[(moved_bytes // 4,)] * 2))
    return {"a copy": [lambda *_: torch.Tensor.copy_(*pair())]}


def _paged_decode(batch: int, longest: int, page: int) -> Case:
    lengths = random.Random(0).choices(range(longest // 3, longest), k=batch)
    pool, splits = batch * longest // page, 4
    queries, cache = (batch, HEADS, HEAD), (pool, page, KV_HEADS, HEAD)

    def make() -> Tensors:
        q, k, v, out = _make_bf16(queries, cache, cache, queries)
        pages = _to_indices(torch.randperm(pool).view(batch, -1))
        scratch = _make_f32((batch, HEADS, splits, HEAD), (batch, HEADS, splits))
        return [q, k, v, pages, _to_indices(lengths), *scratch, out]

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        found = []
        for q, pages, length in zip(tensors[0], tensors[3], lengths, strict=True):
            k, v = (each[pages].flatten(0, 1)[:length].transpose(0, 1) for each in tensors[1:3])
            found.append(attend(q.view(1, KV_HEADS, -1, HEAD), k[None], v[None], is_causal=False))
        # The weights are rounded to bf16, and their errors average out over the keys.
        return [Expected(7, torch.cat(found).view(queries), STEP, 4 * STEP / min(lengths) ** 0.5)]

    return _attention_case(
        f"paged decode {spell_shape((batch, longest))}, pages of {page}",
        "paged_decode",
        (HEADS, KV_HEADS, HEAD, page, splits),
        [(64, 2, 128), (64, 3, 128), (128, 2, 128)],
        make,
        expect,
        moved_bytes=4 * sum(lengths) * KV_HEADS * HEAD,
    )


def _varlen_attention(*lengths: int) -> Case:
    starts = [0, *itertools.accumulate(lengths)]
    queries, keys = (starts[-1], HEADS, HEAD), (starts[-1], KV_HEADS, HEAD)

    def make() -> Tensors:
        q, k, v, out = _make_bf16(queries, keys, keys, queries)
        # A sharper softmax keeps the results of late tokens well above the tolerance.
        return [3 * q, k, v, _to_indices(starts), out]

    def expect(q: torch.Tensor, *tensors: torch.Tensor) -> list[Expected]:
        k, v = (each.repeat_interleave(HEADS // KV_HEADS, 1) for each in tensors[:2])
        split = (each.transpose(0, 1)[None].split(lengths, 2) for each in (q, k, v))
        found = [attend(q, k, v, is_causal=True) for q, k, v in zip(*split, strict=True)]
        return [Expected(4, torch.cat(found, 2)[0].transpose(0, 1), STEP, 2 * STEP)]

    return _attention_case(
        f"varlen attention {starts[-1]} causal",
        "varlen_attention",
        (len(lengths), HEADS, KV_HEADS, HEAD, max(lengths)),
        [(128, 128, 2, 256), (192, 128, 2, 384), (128, 64, 3, 256)],
        make,
        expect,
        flops=2 * HEADS * HEAD * sum(length**2 for length in lengths),
    )


def _expert_gemm(m: int, n: int, k: int, experts: int, choices: int) -> Case:
    rows, count = 128, m * choices

    def make() -> Tensors:
        scores = torch.rand(m, experts, generator=torch.Generator().manual_seed(0))
        routes = scores.topk(choices).indices.flatten()
        groups = [
            (expert, functional.pad(slots, (0, rows - len(slots)), value=-1))
            for expert in routes.unique().tolist()
            for slots in torch.where(routes == expert)[0].split(rows)
        ]
        owners, padded = zip(*groups, strict=True)
        x, w, y = _make_bf16((m, k), (experts, n, k), (count, n))
        gates = torch.rand(count, device="cuda")
        return [x, w, _to_indices(torch.stack(padded)), _to_indices(owners), gates, y]

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        x, w, groups, owners, gates, y = tensors
        exact = torch.zeros_like(y, dtype=torch.float32)
        for expert in range(experts):
            slots = groups[owners == expert]
            slots = slots[slots >= 0]
            (product,) = expect_product(x[slots // choices], w[expert].T, y)
            exact[slots] = product.values * gates[slots, None]
        return [replace(product, place=5, values=exact)]

    return _gemm_case(
        f"MoE {spell_shape((m, n, k))}, {choices} of {experts} experts",
        "expert_gemm",
        (experts, n, k, choices),
        [(rows, 256, 64, 4, 256), (rows, 256, 64, 3, 256), (rows, 128, 64, 4, 256)],
        make,
        expect,
        flops=2 * count * n * k,
    )


def _block_scaled_gemm(m: int, n: int, k: int) -> Case:
    def make() -> Tensors:
        scales = [0.5 + torch.rand(rows, k // 128, device="cuda") for rows in (m, n // 128)]
        return make_normal((m, k), (n, k), dtype=torch.float8_e4m3fn) + scales + _make_bf16((m, n))

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        x_scales, w_scales = (each.repeat_interleave(128, 1) for each in tensors[2:4])
        x = tensors[0].double() * x_scales
        w = tensors[1].double() * w_scales.repeat_interleave(128, 0)
        # The four steps of a block's sum each keep 13 bits, and the blocks' errors are independent.
        return [Expected(4, (x @ w.T).float(), STEP, 2**-9 * k**0.5)]

    return _gemm_case(
        f"block-scaled fp8 {spell_shape((m, n, k))}",
        "block_scaled_gemm",
        (n, k),
        [(128, 4, 256), (128, 6, 256), (64, 4, 128)],
        make,
        expect,
        flops=2 * m * n * k,
    )


def _mxfp4_gemm(m: int, n: int, k: int) -> Case:
    def make() -> Tensors:
        x, y = _make_bf16((m, k), (m, n))
        packed = _make_integers(256, n, k // 2, dtype=torch.uint8)
        return [x, packed, 120 + _make_integers(6, n, k // 32, dtype=torch.uint8), y]

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        x, packed, exponents, y = tensors
        levels = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], device="cuda")
        codes = torch.stack([packed & 15, packed >> 4], -1).view(n, k).int()
        scales = torch.exp2(exponents.float() - 127).repeat_interleave(32, 1)
        (product,) = expect_product(x, (torch.cat([levels, -levels])[codes] * scales).T, y)
        return [replace(product, place=3)]

    return _gemm_case(
        f"MXFP4 weights {spell_shape((m, n, k))}",
        "mxfp4_gemm",
        (m, n, k),
        [(64, 256, 4, 128), (64, 512, 3, 128), (128, 256, 4, 256), (128, 512, 3, 256)],
        make,
        expect,
        moved_bytes=n * (k // 2 + k // 32),
    )


def _gemv(n: int, k: int) -> Case:
    return _gemm_case(
        f"gemv {spell_shape((n, k))}",
        "gemv",
        (n, k),
        [(4, 1024, 128), (8, 1024, 256), (2, 2048, 256)],
        lambda: _make_bf16((n, k), (k,), (n,)),
        expect_product,
        moved_bytes=2 * n * k,
    )


def _swiglu_gemm(m: int, n: int, k: int) -> Case:
    def make() -> Tensors:
        x, gate, up, y = _make_bf16((m, k), (n, k), (n, k), (m, n))
        return [x, gate / k**0.5, up / k**0.5, y]

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        x, gate, up = (each.double() for each in tensors[:3])
        return [Expected(3, (functional.silu(x @ gate.T) * (x @ up.T)).float(), STEP, 2**-9)]

    return _gemm_case(
        f"SwiGLU {spell_shape((m, n, k))}",
        "swiglu_gemm",
        (n, k),
        [(128, 128, 64, 4, 256), (128, 128, 64, 3, 256), (128, 64, 64, 6, 256)],
        make,
        expect,
        flops=4 * m * n * k,
    )


def _rope(m: int, is_interleaved: bool) -> Case:
    context, moved_bytes = 8192, 4 * m * (HEADS + KV_HEADS) * HEAD

    def make() -> Tensors:
        frequencies = 10000 ** -(torch.arange(0, HEAD, 2, device="cuda") / HEAD)
        angles = torch.outer(torch.arange(context, device="cuda"), frequencies)
        q, k = _make_bf16((m, HEADS, HEAD), (m, KV_HEADS, HEAD))
        return [q, k, _make_integers(context, m), torch.cat([angles.cos(), angles.sin()], 1)]

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        turns = torch.complex(*tensors[3][tensors[2], None].chunk(2, -1))
        shape, axis = ((-1, 2), -1) if is_interleaved else ((2, -1), -2)
        expected = []
        for place, x in enumerate(tensors[:2]):
            turned = torch.complex(*x.float().unflatten(-1, shape).unbind(axis)) * turns
            exact = torch.stack([turned.real, turned.imag], axis).view_as(x)
            expected.append(Expected(place, exact, STEP, 2**-18, before=x.clone()))
        return expected

    return _row_case(
        f"RoPE {m}, {'interleaved' if is_interleaved else 'by halves'}",
        "rope",
        (HEADS, KV_HEADS, HEAD, is_interleaved),
        [(64,), (128,), (256,)],
        make,
        expect,
        _against_copy(moved_bytes),
        moved_bytes=moved_bytes,
    )


def _draw_philox(seed: int, count: int) -> torch.Tensor:
    """The first words of Philox4x32-10. A product may wrap in int64, which keeps its bits."""
    mask = 2**32 - 1
    a = torch.arange(count // 4, device="cuda")
    b = c = d = torch.zeros_like(a)
    for step in range(10):
        left, right = c * 0xCD9E8D57, a * 0xD2511F53
        a = (left >> 32 ^ b ^ seed + step * 0x9E3779B9) & mask
        c = (right >> 32 ^ d ^ step * 0xBB67AE85) & mask
        b, d = left & mask, right & mask
    return torch.stack([a, b, c, d], 1).flatten()


def _dropout(n: int, rate: float) -> Case:
    def make() -> Tensors:
        x, y = _make_bf16((n,), (n,))
        return [x, _make_integers(2**31 - 1, 1), y]

    def expect(x: torch.Tensor, seed: torch.Tensor, _: torch.Tensor) -> list[Expected]:
        is_kept = _draw_philox(int(seed), n) >= int(rate * 2**32)
        return [Expected(2, x.float() * is_kept / (1 - rate), STEP, 0)]

    return _row_case(
        f"dropout {n}",
        "dropout",
        (rate,),
        [(8, 128), (8, 256), (16, 256)],
        make,
        expect,
        _against_copy(4 * n),
        moved_bytes=4 * n,
    )


def _add_norm_quantize(m: int, n: int) -> Case:
    moved_bytes = m * (7 * n + 4 * n // 128)

    def make() -> Tensors:
        y = make_normal((m, n), dtype=torch.float8_e4m3fn)
        return _make_bf16((m, n), (m, n), (n,)) + y + _make_f32((m, n // 128))

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        x, residual, weight = (each.double() for each in tensors[:3])
        groups = functional.rms_norm(x + residual, (n,), weight, 1e-6).view(m, -1, 128)
        scales = groups.abs().amax(-1).clamp(min=1e-4) / 448
        return [
            Expected(1, (x + residual).float(), STEP, 0, before=tensors[1].clone()),
            # Half a step of e4m3, and a step of its subnormals.
            Expected(3, (groups / scales[..., None]).view(m, n).float(), 2**-4, 2**-9),
            Expected(4, scales.float(), 2**-16, 0),
        ]

    return _row_case(
        f"add, RMS norm and quantize {spell_shape((m, n))}",
        "add_norm_quantize",
        (n,),
        [(128,), (256,), (448,)],
        make,
        expect,
        _against_copy(moved_bytes),
        moved_bytes=moved_bytes,
    )


def _transpose(m: int, n: int) -> Case:
    return _row_case(
        f"transpose {spell_shape((m, n))}",
        "transpose",
        (m, n),
        [(64, 64, 128), (128, 64, 256), (128, 128, 256)],
        lambda: _make_bf16((m, n), (n, m)),
        lambda x, _: [Expected(1, x.T.float(), 0, 0)],
        _against_copy(4 * m * n),
        moved_bytes=4 * m * n,
    )


def _cross_entropy(m: int, vocabulary: int) -> Case:
    def make() -> Tensors:
        logits, gradients = _make_bf16(*[(m, vocabulary)] * 2)
        labels = _make_integers(vocabulary, m, dtype=torch.int64)
        labels[1::64] = -100
        return [3 * logits, labels, *_make_f32((m,)), gradients]

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        logits = tensors[0].float().requires_grad_()
        losses = functional.cross_entropy(logits, tensors[1], reduction="none")
        (gradients,) = torch.autograd.grad(losses.sum(), logits)
        return [Expected(2, losses.detach(), 2**-16, 2**-14), Expected(3, gradients, STEP, 2**-30)]

    return _row_case(
        f"cross entropy {spell_shape((m, vocabulary))}",
        "cross_entropy",
        (vocabulary,),
        [(4096, 256), (8192, 512), (16384, 1024)],
        make,
        expect,
        moved_bytes=4 * m * vocabulary,
    )


def _argmax(m: int, vocabulary: int) -> Case:
    return _row_case(
        f"argmax {spell_shape((m, vocabulary))}",
        "argmax",
        (vocabulary,),
        [(4096, 512), (8192, 512), (8192, 1024)],
        lambda: [*_make_bf16((m, vocabulary)), _make_integers(1, m)],
        lambda logits, _: [Expected(1, logits.argmax(1).float(), 0, 0)],
        moved_bytes=2 * m * vocabulary,
    )


def _sample_top_p(m: int, vocabulary: int, top_p: float) -> Case:
    def find_shares(p: torch.Tensor) -> torch.Tensor:
        ranked = p.double().sort(descending=True).values
        cutoffs = ranked.gather(1, (ranked.cumsum(1) < top_p).sum(1, keepdim=True))
        return functional.normalize(p.double() * (p >= cutoffs), p=1)

    def make() -> Tensors:
        p = torch.softmax(3 * _make_f32((m, vocabulary))[0], 1)
        # A draw lies in the middle of a wide share, so rounding cannot change its token.
        shares = find_shares(p)
        tokens = torch.multinomial(shares * (shares > 1e-3), 1)
        draws = (shares.cumsum(1) - shares / 2).gather(1, tokens).flatten().float()
        return [p, torch.full_like(draws, top_p), draws, _make_integers(1, m)]

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        passed = find_shares(tensors[0]).cumsum(1) <= tensors[2][:, None]
        return [Expected(3, passed.sum(1).float(), 0, 0)]

    return _row_case(
        f"top-p {spell_shape((m, vocabulary))}",
        "sample_top_p",
        (vocabulary,),
        [(4096, 512), (8192, 512), (8192, 1024)],
        make,
        expect,
        moved_bytes=4 * m * vocabulary,
    )


def _top_k_gating(m: int, experts: int, choices: int) -> Case:
    def expect(logits: torch.Tensor, *_: torch.Tensor) -> list[Expected]:
        chosen = logits.argsort(dim=1, descending=True, stable=True)[:, :choices]
        gates = torch.softmax(logits.double(), 1).gather(1, chosen)
        return [Expected(1, gates.float(), 2**-16, 0), Expected(2, chosen.float(), 0, 0)]

    return _row_case(
        f"top-{choices} gating {spell_shape((m, experts))}",
        "top_k_gating",
        (experts, choices),
        [(4, 32), (4, 128), (16, 128)],
        lambda: [*_make_f32((m, experts), (m, choices)), _make_integers(1, m, choices)],
        expect,
        moved_bytes=4 * m * (experts + 2 * choices),
    )


def list_serving_cases() -> Iterator[Case]:
    yield from (_paged_decode(64, 6144, page) for page in (64, 16))
    yield _varlen_attention(3001, 517, 4096, 1290, 77, 2500, 3803, 1100)
    yield _expert_gemm(8192, 2048, 4096, experts=32, choices=4)
    yield _block_scaled_gemm(4096, 4096, 7168)
    yield _mxfp4_gemm(16, 14336, 8192)
    yield _gemv(14336, 8192)
    yield _swiglu_gemm(4096, 14336, 4096)
    yield from (_rope(16384, is_interleaved) for is_interleaved in (False, True))
    yield _dropout(2**27, rate=0.1)
    yield _add_norm_quantize(8192, 7168)
    yield _transpose(8192, 16384)
    yield from (_cross_entropy(4096, vocabulary) for vocabulary in (VOCABULARY, 50257))
    yield _argmax(256, VOCABULARY)
    yield _sample_top_p(64, VOCABULARY, top_p=0.9)
    yield _top_k_gating(16384, experts=256, choices=8)
