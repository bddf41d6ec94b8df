# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80
"""Conversions of 8-bit floats, against ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
from support import DTYPES, assert_same, program

pytestmark = [
    pytest.mark.parametrize("narrow", ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"]),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


def every_value(type_):
    bits = np.dtype(f"u{np.dtype(DTYPES[type_]).itemsize}")
    return np.arange(256**bits.itemsize).astype(bits).view(DTYPES[type_])


def convert(build, x, source, dest, op=None):
    """By a copy, or by an op of `arith`."""
    copy = "tile.copy %X[%first] to %t\ntile.copy %t to %Y[%first]"
    loop = f"""
        tile.parallel (%i) in (1024) {{
          %at = arith.addi %first, %i : index
          %old = tile.load %X[%at]
          %new = arith.{op} %old : {source} to {dest}
          tile.store %new, %Y[%at]
        }}
    """
    body = "%first = arith.muli %x, %c1024 : index\n" + (loop if op else copy)
    arguments = f"X: {len(x)}x{source}, Y: {len(x)}x{dest}"
    return build(program(arguments, body, grid=(-(-len(x) // 1024),), t=f"fragment<1024x{dest}>"))(
        x
    )


def saturate(x, type_):
    largest = float(ml_dtypes.finfo(DTYPES[type_]).max)
    return np.clip(x.astype(np.float32), -largest, largest).astype(DTYPES[type_])


def assert_same_numbers(found, expected):
    """The sign of a zero counts, but not the bits of a NaN."""
    found, expected = found.astype(np.float32), expected.astype(np.float32)
    assert_same(found, expected)
    assert_same(np.signbit(found[found == 0]), np.signbit(expected[found == 0]))


@pytest.mark.parametrize(
    ("wide", "op"), [("f32", None), ("f16", None), ("bf16", None), ("f32", "extf")]
)
def test_every_value_widens_exactly(build, narrow, wide, op):
    x = every_value(narrow)
    assert_same_numbers(convert(build, x, narrow, wide, op), x)


@pytest.mark.parametrize("op", [None, "truncf"])
def test_rounding_at_every_tie_and_saturation(build, narrow, op):
    values = every_value(narrow).astype(np.float32)
    finite = np.unique(values[np.isfinite(values)])
    ties = (finite[1:] + finite[:-1]) / 2
    beside = [np.nextafter(ties, np.float32(side)) for side in (-np.inf, np.inf)]
    extremes = np.float32([1e-45, 1e-38, 464, 465, 480, 61439, 61440, 65536, 3e38, np.inf])
    x = np.concatenate([values, ties, *beside, extremes, -extremes])
    assert_same_numbers(convert(build, x, "f32", narrow, op), saturate(x, narrow))


@pytest.mark.parametrize("wide", ["f16", "bf16"])
def test_every_16_bit_float_is_rounded_once(build, narrow, wide):
    x = every_value(wide)
    assert_same_numbers(convert(build, x, wide, narrow), saturate(x, narrow))


def test_from_the_other_8_bit_float(build, narrow):
    other = "f8E5M2" if narrow == "f8E4M3FN" else "f8E4M3FN"
    x = every_value(other)
    assert_same_numbers(convert(build, x, other, narrow), saturate(x, narrow))


def test_to_and_from_integers(build, narrow):
    whole = np.arange(-70000, 70000, 37, dtype=np.int32)
    assert_same_numbers(convert(build, whole, "i32", narrow), saturate(whole, narrow))
    x = every_value(narrow)
    x = x[np.isfinite(x)]
    assert_same(convert(build, x, narrow, "i32"), np.trunc(x.astype(np.float32)))


def test_copy_keeps_the_bits_and_pads(build, narrow):
    body = f"tile.copy %X[%c0] to %t pad(-1.5 : {narrow})\ntile.copy %t to %Y[%c0]"
    kernel = build(program(f"X: 256x{narrow}, Y: 272x{narrow}", body, t=f"shared<272x{narrow}>"))
    x = every_value(narrow)
    expected = np.concatenate([x, np.full(16, -1.5, x.dtype)])
    assert_same(kernel(x).view(np.uint8), expected.view(np.uint8))


def test_conversions_saturate_even_when_folded(build, narrow):
    """Upstream would fold the first to NaN or infinity, and the second to its source."""
    body = f"""
        %million = arith.constant 1000000 : i32
        %large = arith.sitofp %million : i32 to {narrow}
        tile.store %large, %Y[%c0]
        %x0 = tile.load %X[%c0]
        %wide = arith.extf %x0 : f8E5M2 to f32
        %back = arith.truncf %wide : f32 to {narrow}
        tile.store %back, %Y[%c1]
    """
    kernel = build(program(f"X: 1xf8E5M2, Y: 2x{narrow}", body))
    largest = ml_dtypes.finfo(DTYPES[narrow]).max
    assert list(kernel(np.array([-np.inf], ml_dtypes.float8_e5m2))) == [largest, -largest]
