# RUN: %pytest %s
# RUN: %pytest %s --target=sm_80
# RUN: %pytest %s --target=gfx90a
# RUN: %pytest %s --target=gfx942
# RUN: %pytest %s --target=gfx950
# RUN: %pytest %s --target=gfx1100
# RUN: %pytest %s --target=gfx1201
"""The examples beyond plain GEMMs, on normal data, against what they say they compute.

The formulas run in f64 on PyTorch where that is installed, and else on NumPy.
"""

import importlib.util
import re

import numpy as np
import pytest
from support import (
    DTYPES,
    EXAMPLES,
    assert_same,
    gemm_instructions,
    is_amd,
    is_hopper,
    poison,
    sizes_for_amd,
    warp_instruction,
)

from tile_mlir import TileError

xp = importlib.import_module("torch" if importlib.util.find_spec("torch") else "numpy")

# What fits the 163 KiB of an A100.
SMALLER = {
    "flash_attention": {"block_M": 128, "block_N": 64, "threads": 128},
    "mla_decode": {"block_H": 32, "block_N": 32, "threads": 128},
}
# These read one tile both ways, which AMD does slowly.
BOTH_WAYS = {"flash_attention_backward", "linear_attention", "mla_decode"}
SPILLING = {
    "gfx1100": BOTH_WAYS,
    "gfx1201": {*BOTH_WAYS, "gemm_fp8"},
}


def is_expected(kernel, name, remark):
    if "spills" in remark:
        return name in SPILLING.get(kernel.target, ())
    # A lane of RDNA holds many queries' statistics, and their rows may have any length.
    if "load moves one element at a time" in remark:
        return name == "flash_attention_backward" and kernel.target in SPILLING
    return "element by element" in remark and is_amd(kernel) and name in BOTH_WAYS


@pytest.fixture
def load(build, target):
    def load_example(name, float8="f8E4M3FN", **parameters):
        smaller = {} if target == "sm_90a" else SMALLER.get(name, {})
        if target.startswith("gfx"):
            smaller = sizes_for_amd(name, target)
        source = (EXAMPLES / f"{name}.mlir").read_text().replace("f8E4M3FN", float8)
        kernel = build(source, **smaller | parameters)
        if "norm" not in name and name != "softmax":
            best = "wgmma" if is_hopper(kernel) else warp_instruction(kernel)
            assert gemm_instructions(kernel) == {best}
        remarks = re.findall("remark: (.*)", kernel.remarks)
        assert all(is_expected(kernel, name, remark) for remark in remarks), kernel.remarks
        if is_amd(kernel):
            stores = re.search(r"scratch_store|buffer_store.* s\[0:3\]", kernel.assembly)
            assert bool(stores) == ("spills" in kernel.remarks)
        return kernel

    return load_example


def normal(*shape, dtype=np.float16, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def wide(*arrays):
    return [xp.asarray(array.astype(np.float64)) for array in arrays]


def transposed(array):
    return xp.swapaxes(array, -1, -2)


def assert_close(found, exact, steps=1):
    """Within so many steps of f16, at the size of the element or of a typical one."""
    exact = np.asarray(exact)
    bound = steps * 2**-10
    np.testing.assert_allclose(found, exact, rtol=bound, atol=bound * np.sqrt(np.mean(exact**2)))


def softmax(x):
    """Also gives the log-sum-exp."""
    largest = xp.amax(x, axis=-1, keepdims=True)
    weights = xp.exp(x - largest)
    total = xp.sum(weights, axis=-1, keepdims=True)
    return weights / total, (largest + xp.log(total))[..., 0]


def attend(q, k, causal):
    scores = q @ transposed(k) / q.shape[-1] ** 0.5
    is_seen = xp.asarray(np.tri(*scores.shape[-2:], dtype=bool) | (not causal))
    return softmax(xp.where(is_seen, scores, -np.inf))


@pytest.mark.parametrize("causal", [0, 1])
def test_flash_attention(load, causal):
    kernel = load("flash_attention", causal=causal)
    for heads, queries, keys, size in [(4, 300, 300, 128), (2, 70, 411, 96), (2, 200, 1, 128)]:
        q = normal(1, heads, queries, size)
        k, v = (normal(1, 2, keys, size, seed=seed) for seed in (1, 2))
        o, lse = kernel(q, k, v)
        q, k, v = wide(q, *(np.repeat(each, heads // 2, axis=1) for each in (k, v)))
        weights, exact_lse = attend(q, k, causal)
        assert_close(o, weights @ v, steps=2)
        np.testing.assert_allclose(lse, exact_lse, rtol=1e-5, atol=1e-5)


def test_flash_attention_refuses_larger_heads(load):
    q = normal(1, 1, 8, 136)
    with pytest.raises(TileError, match="D must be at most block_D"):
        load("flash_attention")(q, q, q)


@pytest.mark.parametrize("causal", [0, 1])
def test_flash_attention_backward(load, causal):
    inputs = [
        normal(2, 1, length, 64, seed=seed) for seed, length in enumerate([200, 264, 264, 200])
    ]
    q, k, v, do = wide(*inputs)
    p, lse = attend(q, k, causal)
    o = np.asarray(p @ v).astype(np.float16)
    dq, dk, dv = poison(*q.shape), *(poison(*k.shape, dtype=np.float16) for _ in "kv")
    kernel = load("flash_attention_backward", causal=causal)
    kernel(*inputs[:3], o, np.asarray(lse).astype(np.float32), inputs[3], dq, dk, dv)

    dp = do @ transposed(v)
    ds = p * (dp - xp.sum(wide(o)[0] * do, axis=-1, keepdims=True)) / 8
    assert_close(dq, ds @ k, steps=4)
    assert_close(dk, transposed(ds) @ q, steps=4)
    assert_close(dv, transposed(p) @ do, steps=4)


def test_mla_decode(load):
    q, kv, o = normal(2, 80, 576), normal(2, 150, 576), poison(2, 80, 512, dtype=np.float16)
    load("mla_decode")(q, kv, 576**-0.5, o)
    q, kv = wide(q, kv)
    assert_close(o, attend(q, kv, causal=False)[0] @ kv[..., :512], steps=2)


def test_gemm_fp8(load, target):
    if target in ("gfx90a", "gfx1100"):
        pytest.skip("the chip multiplies no 8-bit floats")
    float8 = "f8E4M3FNUZ" if target == "gfx942" else "f8E4M3FN"
    a, b = (normal(rows, 400, dtype=DTYPES[float8]) for rows in (200, 264))
    scale_a, scale_b = normal(200, 4, dtype=np.float32), normal(3, 4, dtype=np.float32)
    # The first chips with 8-bit floats take the path of sm_80.
    c = load("gemm_fp8", float8, **{"sm_80": {"target": "sm_89", "stages": 2}}.get(target, {}))(
        a, b, scale_a, scale_b
    )
    scale_a = np.repeat(scale_a, 128, axis=1)[:, :400]
    scale_b = np.kron(scale_b, np.ones((128, 128)))[:264, :400]
    a, b, scale_a, scale_b = wide(a, b, scale_a, scale_b)
    assert_close(c, (a * scale_a) @ (b * scale_b).T, steps=2)


def test_gemm_w4a16(load):
    x, scales = normal(20, 640), normal(136, 5)
    levels = np.random.default_rng(0).integers(0, 16, (136, 640), dtype=np.uint8)
    packed = (levels[:, 0::2] | levels[:, 1::2] << 4).view(np.int8)
    y = load("gemm_w4a16")(x, packed, scales)
    x, weights = wide(x, (levels.astype(np.float16) - 8) * np.repeat(scales, 128, axis=1))
    assert_close(y, x @ weights.T)


def test_gemm_splitk(load):
    a, b, c = normal(70, 1000), normal(1000, 136), poison(70, 136)
    load("gemm_splitk")(a, b, c)
    a, b = wide(a, b)
    np.testing.assert_allclose(c, a @ b, rtol=1e-5, atol=1e-3)


def test_grouped_gemm(load):
    sizes = np.array([70, 0, 1, 128, 0, 33], np.int32)
    a, b, c = normal(240, 136), normal(6, 136, 200), poison(240, 200, dtype=np.float16)
    load("grouped_gemm")(a, b, sizes, c)
    a, b = wide(a, b)
    for group, end in enumerate(np.cumsum(sizes)):
        if rows := sizes[group]:
            assert_close(c[end - rows : end], a[end - rows : end] @ b[group])
    assert_same(c[232:], poison(8, 200))


def test_block_sparse_gemm(load):
    a, b = normal(256, 704), normal(704, 256)
    mask = np.random.default_rng(0).integers(0, 2, (2, 2, 11), dtype=np.int8)
    mask[0, 0] = 0
    c = load("block_sparse_gemm")(a, b, mask)
    for row, column in np.ndindex(2, 2):
        rows, columns = (slice(128 * index, 128 * index + 128) for index in (row, column))
        kept, other = wide(a[rows] * np.repeat(mask[row, column], 64), b[:, columns])
        assert_close(c[rows, columns], kept @ other)


@pytest.mark.parametrize(
    ("window", "stride", "dilation", "padding"), [(3, 1, 1, 1), (3, 2, 2, 0), (1, 1, 1, 0)]
)
def test_conv2d(load, window, stride, dilation, padding):
    x, filters = normal(2, 13, 11, 24), normal(window, window, 24, 72)
    padded, weights = wide(np.pad(x, [(0, 0), *[(padding, padding)] * 2, (0, 0)]), filters)
    reach = dilation * (window - 1)
    height, width = padded.shape[1] - reach, padded.shape[2] - reach
    exact = sum(
        padded[:, i * dilation :, j * dilation :][:, :height:stride, :width:stride] @ weights[i, j]
        for i, j in np.ndindex(window, window)
    ).reshape(-1, 72)
    y = poison(*exact.shape, dtype=np.float16)
    kernel = load("conv2d", window=window, stride=stride, dilation=dilation, padding=padding)
    assert is_amd(kernel) or "cp.async.cg" in kernel.ptx
    kernel(x, filters.reshape(-1, 72), y)
    assert_close(y, exact)


def test_linear_attention(load):
    q, k, v = normal(1, 2, 200, 64), normal(1, 2, 200, 64, seed=1), normal(1, 2, 200, 96)
    o = load("linear_attention")(q, k, v)
    q, k, v = wide(q, k, v)
    assert_close(o, xp.tril(q @ transposed(k)) @ v, steps=2)


@pytest.mark.parametrize("options", [{}, {"width": 1000, "block_M": 4, "threads": 128}], ids=str)
@pytest.mark.parametrize("length", [1000, 333])
class TestRows:
    def test_softmax(self, load, options, length):
        x = normal(7, length)
        assert_close(load("softmax", **options)(x), softmax(*wide(x))[0])

    def test_rms_norm(self, load, options, length):
        x, w = normal(7, length), normal(length)
        y = load("rms_norm", **options)(x, w, 0.25)
        x, w = wide(x, w)
        assert_close(y, x / xp.sqrt(xp.mean(x * x, axis=1, keepdims=True) + 0.25) * w)

    def test_layer_norm(self, load, options, length):
        x, w, b = normal(7, length) + 100, normal(length), normal(length, seed=1)
        y = load("layer_norm", **options)(x, w, b, 0.25)
        x, w, b = wide(x, w, b)
        x = x - xp.mean(x, axis=1, keepdims=True)
        assert_close(y, x / xp.sqrt(xp.mean(x * x, axis=1, keepdims=True) + 0.25) * w + b)
