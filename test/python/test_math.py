# RUN: %pytest %s
# RUN: %pytest %s --target=gfx942 -k approximate
"""The error bounds of docs/language.md, against NumPy in f64."""

import math
import re

import numpy as np
import pytest
from support import assert_same, is_amd, program

from tile_mlir import TileError

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EXACT = {
    "exp2": np.exp2,
    "exp": np.exp,
    "log2": np.log2,
    "log": np.log,
    "expm1": np.expm1,
    "log1p": np.log1p,
    "log10": np.log10,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "tanh": np.tanh,
    "erf": np.vectorize(math.erf),
    "sinh": np.sinh,
    "cosh": np.cosh,
}
INVERSES = ("asin", "acos", "atan", "asinh", "acosh", "atanh")
EXACT |= {name: getattr(np, f"arc{name[1:]}") for name in INVERSES}
SPECIAL = [0, -0.0, 1, -1, 2, 4, np.inf, -np.inf, np.nan, 1e-45, 128, -149, 88.72, -103.9, 3.4e38]
# Every exponent, and closely the ranges where the functions bend.
INPUTS = np.concatenate(
    [
        np.array(SPECIAL, np.float32),
        np.arange(0, 2**32, 21_473, dtype=np.uint64).astype(np.uint32).view(np.float32),
        np.linspace(-4.5, 4.5, 200_001, dtype=np.float32),
        np.linspace(-152, 130, 100_001, dtype=np.float32),
        # Where reducing an angle cancels the most bits.
        (np.arange(1, 2000) * (np.pi / 2)).astype(np.float32),
        np.array([16367173 * 2.0**72, 10741887 * 2.0**11], np.float32),
        (10.0 ** np.arange(-45, 39)).astype(np.float32),
    ]
)


def apply(build, name, *operands, flags="", **options):
    x = operands[0]
    type_ = f"f{8 * x.itemsize}"
    body = f"""
        %first = arith.muli %x, %c16384 : index
        tile.parallel (%i) in (16384) {{
          %at = arith.addi %first, %i : index
          %a = tile.load %A[%at]
          %b = tile.load %B[%at]
          %result = math.{name} {", ".join(["%a", "%b"][: len(operands)])} {flags} : {type_}
          tile.store %result, %Y[%at]
        }}
    """
    y = np.full_like(x, 99)
    source = program(f"n: index, A: ?x{type_}, B: ?x{type_}, Y: ?x{type_}", body, grid=("%n",))
    kernel = build(source, **options)
    kernel(-(-len(x) // 16384), x, operands[-1], y)
    return kernel, y


def approximates(kernel, instruction):
    """With that PTX instruction, or AMD's like. AMD has no tanh, and computes it in full."""
    if not is_amd(kernel):
        return instruction in kernel.ptx
    likes = {"ex2": "exp", "lg2": "log", "rsqrt": "rsq", "sin": "sin", "cos": "cos", "tanh": "fma"}
    return f"v_{likes[instruction.split('.')[0]]}_f32" in kernel.assembly


def check_accuracy(build, name, operands, exact, ulps):
    kernel, found = apply(build, name, *operands)
    assert not re.search(r"\bcall\b|swappc", kernel.assembly)
    assert_same(found, apply(build, name, *operands, device="cpu")[1])
    check_error(found, exact, ulps)


def check_error(found, exact, ulps):
    rounded = exact.astype(np.float32)
    ordinary = np.isfinite(rounded)
    assert_same(found[~ordinary], rounded[~ordinary])
    assert_same(np.signbit(found[ordinary]), np.signbit(rounded[ordinary]))
    error = abs(found - exact)[ordinary] / np.spacing(abs(rounded[ordinary]))
    assert error.max() <= ulps


@pytest.mark.parametrize(
    ("name", "ulps"),
    [
        *[(name, 1) for name in ("expm1", "log1p", "log10", "sin", "cos", "tan")],
        *[(name, 1) for name in ("sinh", "cosh", *INVERSES)],
        *[(name, 1.5) for name in ("exp2", "exp", "rsqrt")],
        *[(name, 2) for name in ("log2", "log", "tanh", "erf")],
    ],
)
def test_accurate(build, name, ulps):
    check_accuracy(build, name, [INPUTS], EXACT[name](INPUTS.astype(np.float64)), ulps)


@pytest.mark.parametrize("name", ["exp", "exp2", "rsqrt"])
def test_native(build, name):
    kernel, found = apply(build, name, INPUTS, flags="fastmath<contract>")
    assert approximates(kernel, "rsqrt.approx" if name == "rsqrt" else "ex2.approx")
    check_error(found, EXACT[name](INPUTS.astype(np.float64)), 2.5)


@pytest.mark.parametrize("name", ["expm1", "log1p"])
def test_narrow(build, name):
    kernel, found = apply(build, name, INPUTS, flags="fastmath<contract>")
    assert "f64" not in kernel.assembly
    check_error(found, EXACT[name](INPUTS.astype(np.float64)), 2.5)


@pytest.mark.parametrize("name", ["exp", "exp2", "rsqrt"])
def test_native_functions_have_the_bits_of_pytorch(build, device, name):
    if device != "cuda":
        pytest.skip("the instructions' bits are not documented, so only a GPU has them")
    torch = pytest.importorskip("torch")
    _, found = apply(build, name, INPUTS, flags="fastmath<contract>")
    assert_same(found, getattr(torch, name)(torch.from_numpy(INPUTS).cuda()).cpu().numpy())


def powers(bases):
    """Exponents that spread the results over all of f32 and a little past it, and whole ones."""
    random = np.random.default_rng(0)
    spread = random.uniform(-155, 133, len(bases)) / np.log2(abs(bases))
    return np.where(bases < 0, np.rint(spread), spread).astype(np.float32)


def special_pairs():
    sizes = [0, 0.5, 1, 2, 3, 2.5, 2**23 + 1, 2**24, 2**31, 1e30, np.inf, np.nan]
    values = np.array(sizes + [-float(size) for size in sizes], np.float32)
    return [each.ravel() for each in np.meshgrid(values, values)]


def test_accurate_angle(build):
    scattered = INPUTS[::4], np.random.default_rng(0).permutation(INPUTS[::4])
    y, x = np.concatenate([special_pairs(), scattered], axis=1)
    check_accuracy(build, "atan2", [y, x], np.arctan2(y.astype(np.float64), x), 1)


def test_accurate_power(build):
    bases = np.concatenate([INPUTS[::4], 1 + np.arange(-500, 500, dtype=np.float32) * 2**-23])
    x, y = np.concatenate([special_pairs(), [bases, powers(bases)]], axis=1)
    # A signalling NaN is no special case of C's.
    x[np.isnan(x)] = np.nan
    check_accuracy(build, "powf", [x, y], np.power(x.astype(np.float64), y), 1)


@pytest.mark.parametrize(
    ("name", "instruction", "relative", "absolute"),
    [
        ("exp2", "ex2.approx.ftz", 2**-22, 2**-126),
        ("exp", "ex2.approx.ftz", 2**-17, 2**-126),
        ("log2", "lg2.approx.ftz", 2**-22, 2**-22),
        ("log", "lg2.approx.ftz", 2**-22, 2**-22),
        ("log10", "lg2.approx.ftz", 2**-22, 2**-22),
        ("rsqrt", "rsqrt.approx.ftz", 2**-22, 0),
        ("tanh", "tanh.approx", 2**-10, 0),
    ],
)
def test_approximate(build, name, instruction, relative, absolute):
    x = INPUTS[~(abs(INPUTS) < 2**-126)]
    kernel, found = apply(build, name, x, flags="fastmath<afn>")
    assert approximates(kernel, instruction)
    exact = EXACT[name](x.astype(np.float64))
    exact[np.isinf(exact.astype(np.float32))] *= np.inf
    np.testing.assert_allclose(found, exact, rtol=relative, atol=absolute)


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_approximate_within_a_turn(build, name):
    x = np.linspace(-2 * np.pi, 2 * np.pi, 100_001, dtype=np.float32)
    kernel, found = apply(build, name, x, flags="fastmath<afn>")
    assert approximates(kernel, f"{name}.approx")
    np.testing.assert_allclose(found, EXACT[name](x.astype(np.float64)), rtol=0, atol=2**-20.5)


def test_approximate_power(build):
    """The logarithm's error is multiplied by the exponent."""
    bases = INPUTS[np.isfinite(INPUTS) & (abs(INPUTS) >= 2**-126)][::4]
    x, y = np.concatenate([special_pairs(), [bases, powers(bases)]], axis=1)
    kernel, found = apply(build, "powf", x, y, flags="fastmath<afn>")
    assert approximates(kernel, "lg2.approx.ftz")
    assert approximates(kernel, "ex2.approx.ftz")

    exact = np.power(x.astype(np.float64), y)
    special = ~np.isfinite(x) | ~np.isfinite(y) | (x == 0) | (y == 0) | (x == 1) | np.isnan(exact)
    assert_same(found[special], exact[special])
    bounded = ~special & (abs(exact) > 2**-125) & (abs(exact) < 2**127) & (abs(y) < 2**16)
    x, y, found, exact = (each[bounded] for each in (x, y, found, exact))
    bound = 2**-22 * (1 + abs(y) + abs(np.log2(abs(exact))))
    assert (abs(found / exact - 1) / bound).max() <= 1


@pytest.mark.parametrize("name", EXACT)
def test_every_f16_is_within_one_ulp(build, name):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    exact = EXACT[name](x.astype(np.float64)).astype(np.float16)
    np.testing.assert_allclose(apply(build, name, x)[1], exact, rtol=2**-10, atol=2**-24)


def test_f64_is_refused(build):
    with pytest.raises(TileError, match=r"'math\.exp' op takes f32, f16 or bf16 in a kernel"):
        build(program("v: f64", "%y = math.exp %v : f64"))
