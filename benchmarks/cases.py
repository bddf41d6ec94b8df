"""The suite's cases: their data, their right results, their tiles and their peers."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import torch
import triton_peers
from timing import Call, Tensors, make_normal
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

GEMMS = [
    *[(size, size, size) for size in (1024, 2048, 4096, 8192)],
    (4096, 14336, 4096),
    (4096, 4096, 14336),
    (8192, 8192, 256),
    (8192, 8192, 1024),
    (16, 8192, 8192),
    (128, 8192, 8192),
    (1024, 1024, 16384),
    (4000, 4040, 4104),
]
ATTENTIONS = [
    (16, 16, 1024, 128),
    (4, 16, 4096, 128),
    (1, 16, 16384, 128),
    (4, 32, 4096, 64),
    (4, 8, 4096, 256),
]
# M, N and K of a tile, stages and threads.
GEMM_TILES = [
    (128, 256, 64, 4, 256),
    (128, 256, 64, 3, 256),
    (256, 128, 64, 4, 256),
    (128, 192, 64, 5, 256),
    (128, 128, 64, 6, 256),
    (128, 128, 64, 3, 128),
    (128, 64, 64, 8, 256),
    (128, 64, 128, 4, 256),
    (64, 128, 64, 8, 128),
    (64, 128, 128, 4, 128),
    (64, 64, 128, 6, 128),
    (16, 64, 128, 8, 128),
]
# For each size of a head: queries and keys of a tile, stages and threads.
ATTENTION_TILES = {
    64: [(192, 128, 2, 384), (192, 128, 4, 384), (128, 128, 3, 256), (128, 256, 2, 256)],
    128: [(192, 128, 2, 384), (128, 128, 2, 256), (128, 176, 2, 256), (128, 128, 1, 256)],
    256: [(128, 80, 2, 256), (128, 64, 2, 256)],
}


@dataclass
class Expected:
    """The tensor that a call must write, by its place among the arguments."""

    place: int
    values: torch.Tensor
    relative: float
    absolute: float
    # What the tensor holds before the call, if the call updates it in place.
    before: torch.Tensor | None = None


@dataclass
class Case:
    family: str
    name: str
    # A function of `module`, its first arguments, and the choices for the rest.
    kernel: str
    sizes: tuple[object, ...]
    tiles: list[tuple[int, ...]]
    make: Callable[[], Tensors]
    expect: Callable[..., list[Expected]]
    # The forms of each peer, of which the fastest counts.
    peers: dict[str, list[Call]] = field(default_factory=dict)
    flops: int = 0
    moved_bytes: int = 0
    is_fast_math: bool = True
    module: str = "kernels"


def spell_shape(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def _cublas(library: str, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
    torch.backends.cuda.preferred_blas_library(library)
    torch.matmul(a, b, out=c)


CUBLAS: list[Call] = [functools.partial(_cublas, library) for library in ("cublas", "cublaslt")]


def expect_product(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> list[Expected]:
    """One step of the result's type, and what an f32 sum of normal terms can lose."""
    exact = a.double() @ b.double()
    return [Expected(2, exact.float(), torch.finfo(c.dtype).eps, a.shape[1] ** 1.5 * 2**-23)]


def _gemm(m: int, n: int, k: int, dtype: str) -> Case:
    """Tiles that leave most of the chip or of their rows idle, or give it many waves of small
    blocks, are left out."""

    def suits(rows: int, columns: int) -> bool:
        blocks = math.ceil(m / rows) * math.ceil(n / columns)
        return rows <= max(m, 64) and (rows * columns >= 128 * 128 or blocks <= 2 * 132)

    tiles: list[tuple[int, ...]] = [tile for tile in GEMM_TILES if suits(*tile[:2])]
    return Case(
        f"GEMM, {dtype}",
        spell_shape((m, n, k)),
        "gemm",
        (m, n, k, dtype),
        tiles,
        lambda: make_normal((m, k), (k, n), (m, n), dtype=getattr(torch, dtype)),
        expect_product,
        {"cuBLAS": CUBLAS, "Triton": [triton_peers.make_gemm(*tile) for tile in tiles]},
        flops=2 * m * n * k,
    )


def _gemm_fp8(size: int) -> Case:
    def make() -> Tensors:
        factors = make_normal(*[(size, size)] * 2, dtype=torch.float8_e4m3fn)
        return factors + make_normal((size, size), dtype=torch.bfloat16)

    def expect(a: torch.Tensor, b: torch.Tensor, _: torch.Tensor) -> list[Expected]:
        exact = (a.double() @ b.double().T).float()
        # Each step of 32 terms may cut the sum to 13 bits.
        return [Expected(2, exact, 2**-7, size / 32 * 2**-13 * size**0.5)]

    one = functools.cache(lambda: torch.ones((), device="cuda"))

    def cublaslt(is_fast: bool, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
        torch._scaled_mm(a, b.T, one(), one(), out_dtype=c.dtype, use_fast_accum=is_fast, out=c)

    return Case(
        "GEMM, fp8",
        spell_shape((size,) * 3),
        "gemm",
        (size, size, size, "float8_e4m3fn"),
        [(m, n, 2 * k, *rest) for m, n, k, *rest in GEMM_TILES if m * n >= 128 * 128],
        make,
        expect,
        {"cuBLASLt": [functools.partial(cublaslt, is_fast) for is_fast in (True, False)]},
        flops=2 * size**3,
    )


def attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, is_causal: bool) -> torch.Tensor:
    """In f32, a head at a time."""
    with sdpa_kernel(SDPBackend.MATH):
        heads = zip(*(each.flatten(0, 1).float() for each in (q, k, v)), strict=True)
        found = [
            functional.scaled_dot_product_attention(*head, is_causal=is_causal) for head in heads
        ]
    return torch.stack(found).view(*q.shape[:-1], -1)


def _attend_by(backend: SDPBackend, is_causal: bool, *tensors: torch.Tensor) -> torch.Tensor:
    with sdpa_kernel(backend):
        return functional.scaled_dot_product_attention(*tensors[:3], is_causal=is_causal)


def _count_attention_flops(shape: tuple[int, ...], is_causal: bool) -> int:
    return (2 if is_causal else 4) * math.prod(shape) * shape[2]


def _attention(shape: tuple[int, ...], is_causal: bool) -> Case:
    backends = {"cuDNN": SDPBackend.CUDNN_ATTENTION, "PyTorch": SDPBackend.FLASH_ATTENTION}
    return Case(
        "Attention forward",
        spell_shape(shape) + " causal" * is_causal,
        "attention",
        (*shape, is_causal),
        list(ATTENTION_TILES[shape[3]]),
        lambda: make_normal(*[shape] * 4),
        lambda q, k, v, _: [Expected(3, attend(q, k, v, is_causal), 2**-9, 2**-10)],
        {name: [functools.partial(_attend_by, each, is_causal)] for name, each in backends.items()},
        flops=_count_attention_flops(shape, is_causal),
    )


def _attention_backward(shape: tuple[int, ...], is_causal: bool) -> Case:
    def make() -> Tensors:
        q, k, v, d_out, *gradients = make_normal(*[shape] * 7)
        out, log_sums = torch.ops.aten._scaled_dot_product_flash_attention(
            q, k, v, is_causal=is_causal
        )[:2]
        scratch = make_normal(shape[:3], shape, dtype=torch.float32)
        return [q, k, v, out.contiguous(), d_out, log_sums.contiguous(), *scratch, *gradients]

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        heads = []
        for *inputs, _, d_out in zip(*(each.flatten(0, 1) for each in tensors[:5]), strict=True):
            q, k, v = (each[None, None].float().requires_grad_() for each in inputs)
            out = attend(q, k, v, is_causal)
            heads.append(torch.autograd.grad(out, (q, k, v), d_out[None, None].float()))
        gradients = [torch.cat(each).view(shape) for each in zip(*heads, strict=True)]
        return [Expected(8 + n, each, 2**-9, 2**-8) for n, each in enumerate(gradients)]

    # A backward pass runs on the stream of its forward pass, so each is made on first use.
    passes: dict[int, tuple[torch.Tensor, Tensors]] = {}

    def cudnn(*tensors: torch.Tensor) -> None:
        key = tensors[0].data_ptr()
        if key not in passes:
            inputs = [each.detach().requires_grad_() for each in tensors[:3]]
            passes[key] = _attend_by(SDPBackend.CUDNN_ATTENTION, is_causal, *inputs), inputs
        torch.autograd.grad(*passes[key], tensors[4], retain_graph=True)

    return Case(
        "Attention backward",
        spell_shape(shape) + " causal" * is_causal,
        "attention_backward",
        (*shape, is_causal),
        [(64, 128, 2, 256), (64, 128, 3, 256)],
        make,
        expect,
        {"cuDNN": [cudnn]},
        flops=_count_attention_flops(shape, is_causal) * 5 // 2,
    )


def _latent_decode(batch: int, heads: int, length: int, size: int, rotary: int) -> Case:
    keys = (batch, length, size + rotary)

    def expect(q: torch.Tensor, cache: torch.Tensor, _: torch.Tensor) -> list[Expected]:
        exact = attend(q[:, None], cache[:, None], cache[:, None, :, :size], is_causal=False)
        return [Expected(2, exact[:, 0], 2**-9, 2**-10)]

    return Case(
        "MLA decode",
        spell_shape((batch, heads, length)),
        "latent_decode",
        (batch, heads, length, size, rotary),
        [(64, 64, 2, 256), (64, 32, 4, 256)],
        lambda: make_normal((batch, heads, size + rotary), keys, (batch, heads, size)),
        expect,
        moved_bytes=2 * math.prod(keys),
    )


def _gemm_4bit(m: int, n: int, k: int) -> Case:
    def make() -> Tensors:
        x, scales, y = make_normal((m, k), (k // 128, n), (m, n))
        packed = torch.randint(256, (n, k // 2), device="cuda", dtype=torch.uint8)
        return [x, packed, scales / 8, y]

    def unpack(packed: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
        levels = torch.stack([packed & 15, packed >> 4], -1).view(n, k).half() - 8
        return levels * scales.T.repeat_interleave(128, 1)

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        x, packed, scales, y = tensors
        (product,) = expect_product(x, unpack(packed, scales).T, y)
        return [Expected(3, product.values, product.relative, product.absolute)]

    unpacked: dict[int, Tensors] = {}

    def with_f16_weights(multiply: Call, form: int, *tensors: torch.Tensor) -> None:
        x, packed, scales, y = tensors
        if packed.data_ptr() not in unpacked:
            weights = unpack(packed, scales).T
            unpacked[packed.data_ptr()] = [weights, weights.contiguous()]
        multiply(x, unpacked[packed.data_ptr()][form], y)

    forms = [functools.partial(with_f16_weights, each, form) for each in CUBLAS for form in (0, 1)]
    return Case(
        "4-bit weights",
        spell_shape((m, n, k)),
        "gemm_4bit",
        (m, n, k),
        [
            (rows, *rest, 2 * rows)
            for rows in (64, 128)
            for rest in [(1, 4), (1, 6), (2, 3), (2, 4)]
        ],
        make,
        expect,
        {"cuBLAS": list(forms)},
        moved_bytes=n * k // 2,
    )


def _rows(kind: str, m: int, n: int) -> Case:
    def formula(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        if kind == "softmax":
            return torch.softmax(x, 1)
        if kind == "rms_norm":
            return functional.rms_norm(x, (n,), weight, 1e-5)
        return functional.layer_norm(x, (n,), weight, bias, 1e-5)

    def expect(*tensors: torch.Tensor) -> list[Expected]:
        exact = formula(*(each.double() for each in tensors[:3]))
        return [Expected(3, exact.float(), 2**-10, 2**-18)]

    compiled = functools.cache(lambda: torch.compile(formula, dynamic=False))
    return Case(
        "Rows",
        f"{kind} {spell_shape((m, n))}",
        "normalize",
        (m, n, kind),
        [(1, 256), (1, 512)],
        lambda: make_normal((m, n), (n,), (n,), (m, n)),
        expect,
        {
            "a copy": [lambda *tensors: tensors[3].copy_(tensors[0])],
            "torch.compile": [lambda *tensors: compiled()(*tensors[:3])],
        },
        moved_bytes=4 * m * n,
    )


def list_cases() -> Iterator[Case]:
    yield from (_gemm(*shape, dtype) for dtype in ("float16", "bfloat16") for shape in GEMMS)
    yield from map(_gemm_fp8, (4096, 8192))
    yield from (_attention(shape, is_causal) for shape in ATTENTIONS for is_causal in (False, True))
    yield from (_attention_backward(ATTENTIONS[1], is_causal) for is_causal in (False, True))
    yield _latent_decode(128, 128, 8192, 512, 64)
    yield _gemm_4bit(16, 8192, 8192)
    yield from (_rows(kind, 16384, 8192) for kind in ("softmax", "rms_norm", "layer_norm"))


def check(call: Call, tensors: Tensors, expected: list[Expected]) -> None:
    """Raises an AssertionError unless every element of every output is right."""
    for each in expected:
        output = tensors[each.place]
        if each.before is None:
            output.fill_(torch.nan if output.is_floating_point() else -1)
        else:
            output.copy_(each.before)
    call(*tensors)
    for each in expected:
        error = (tensors[each.place].float() - each.values).abs()
        wrong = (~(error <= each.absolute + each.relative * each.values.abs())).sum().item()
        if wrong:
            raise AssertionError(f"{wrong} elements are wrong, by up to {error.max().item():.3g}")
