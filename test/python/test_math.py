# RUN: %pytest %s
"""The error bounds of docs/language.md, against NumPy in f64."""

import math

import numpy as np
import pytest
from support import assert_same, program

from tile_mlir import TileError

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EXACT = {
    "exp2": np.exp2,
    "exp": np.exp,
    "log2": np.log2,
    "log": np.log,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "tanh": np.tanh,
    "erf": np.vectorize(math.erf),
}
SPECIAL = [0, -0.0, 1, -1, 2, 4, np.inf, -np.inf, np.nan, 1e-45, 128, -149, 88.72, -103.9, 3.4e38]
# Every exponent, and closely the ranges where the functions bend.
INPUTS = np.concatenate(
    [
        np.array(SPECIAL, np.float32),
        np.arange(0, 2**32, 21_473, dtype=np.uint64).astype(np.uint32).view(np.float32),
        np.linspace(-4.5, 4.5, 200_001, dtype=np.float32),
        np.linspace(-152, 130, 100_001, dtype=np.float32),
    ]
)


def apply(build, name, x, flags="", **options):
    type_ = f"f{8 * x.itemsize}"
    body = f"""
        %first = arith.muli %x, %c16384 : index
        tile.parallel (%i) in (16384) {{
          %at = arith.addi %first, %i : index
          %value = tile.load %X[%at]
          %result = math.{name} %value {flags} : {type_}
          tile.store %result, %Y[%at]
        }}
    """
    y = np.empty_like(x)
    source = program(f"n: index, X: ?x{type_}, Y: ?x{type_}", body, grid=("%n",))
    kernel = build(source, **options)
    kernel(-(-len(x) // 16384), x, y)
    return kernel, y


@pytest.mark.parametrize(
    ("name", "ulps"),
    [("exp2", 1.5), ("exp", 1.5), ("log2", 2), ("log", 2), ("rsqrt", 1.5), ("tanh", 2), ("erf", 2)],
)
def test_accurate(build, name, ulps):
    kernel, found = apply(build, name, INPUTS)
    assert "call" not in kernel.ptx
    assert_same(found, apply(build, name, INPUTS, device="cpu")[1])

    exact = EXACT[name](INPUTS.astype(np.float64))
    rounded = exact.astype(np.float32)
    ordinary = np.isfinite(rounded)
    assert_same(found[~ordinary], rounded[~ordinary])
    assert_same(np.signbit(found[ordinary]), np.signbit(rounded[ordinary]))
    error = abs(found - exact)[ordinary] / np.spacing(abs(rounded[ordinary]))
    assert error.max() <= ulps


@pytest.mark.parametrize(
    ("name", "instruction", "relative", "absolute"),
    [
        ("exp2", "ex2.approx.ftz", 2**-22, 2**-126),
        ("exp", "ex2.approx.ftz", 2**-17, 2**-126),
        ("log2", "lg2.approx.ftz", 2**-22, 2**-22),
        ("log", "lg2.approx.ftz", 2**-22, 2**-22),
        ("rsqrt", "rsqrt.approx.ftz", 2**-22, 0),
        ("tanh", "tanh.approx", 2**-10, 0),
    ],
)
def test_approximate(build, name, instruction, relative, absolute):
    x = INPUTS[~(abs(INPUTS) < 2**-126)]
    kernel, found = apply(build, name, x, "fastmath<afn>")
    assert instruction in kernel.ptx
    exact = EXACT[name](x.astype(np.float64))
    exact[np.isinf(exact.astype(np.float32))] *= np.inf
    np.testing.assert_allclose(found, exact, rtol=relative, atol=absolute)


@pytest.mark.parametrize("name", EXACT)
def test_every_f16_is_within_one_ulp(build, name):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    exact = EXACT[name](x.astype(np.float64)).astype(np.float16)
    np.testing.assert_allclose(apply(build, name, x)[1], exact, rtol=2**-10, atol=2**-24)


def test_f64_is_refused(build):
    with pytest.raises(TileError, match=r"'math\.exp' op cannot run in a kernel"):
        build(program("v: f64", "%y = math.exp %v : f64"))
