# RUN: %pytest %s
"""Small integers become 16-bit floats by arithmetic on their bits, which must be exact."""

import numpy as np
import pytest
from support import assert_same, program


@pytest.mark.parametrize("result", ["f16", "bf16"])
@pytest.mark.parametrize("op", ["sitofp", "uitofp"])
@pytest.mark.parametrize("mask", [15, 127, -1])
def test_small_integers_convert_exactly(build, result, op, mask):
    body = f"""
        tile.parallel (%i) in (256) {{
          %byte = tile.load %X[%i]
          %mask = arith.constant {mask} : i8
          %eight = arith.constant 8 : i8
          %bits = arith.andi %byte, %mask : i8
          %level = arith.subi %bits, %eight : i8
          %half = arith.{op} %{"level" if op == "sitofp" else "bits"} : i8 to {result}
          %wide = arith.extf %half : {result} to f32
          tile.store %wide, %Y[%i]
        }}
    """
    x = np.arange(256).astype(np.int8)
    bits = x & np.int8(mask)
    expected = bits - np.int8(8) if op == "sitofp" else bits.view(np.uint8)
    found = build(program("X: 256xi8, Y: 256xf32", body))(x)
    assert found.tobytes() == expected.astype(np.float32).tobytes()


@pytest.mark.parametrize("op", ["ceildivsi", "floordivsi", "divsi", "remsi", "shrsi"])
def test_quotients_of_the_least_integer_convert_exactly(build, op):
    body = f"""
        tile.parallel (%i) in (256) {{
          %byte = tile.load %X[%i]
          %four = arith.constant 4 : i8
          %small = arith.{op} %byte, %four : i8
          %half = arith.sitofp %small : i8 to f16
          tile.store %half, %Y[%i]
        }}
    """
    x = np.arange(256).astype(np.int8)
    expected = {
        "ceildivsi": np.ceil(x / 4),
        "floordivsi": x // 4,
        "divsi": np.trunc(x / 4),
        "remsi": np.fmod(x, 4),
        "shrsi": x >> 4,
    }[op]
    assert_same(build(program("X: 256xi8, Y: 256xf16", body))(x), expected)


@pytest.mark.parametrize("type_", ["i8", "i32"])
@pytest.mark.parametrize("op", ["sitofp", "uitofp"])
@pytest.mark.parametrize(
    ("mask", "offset"), [(15, -8), (3, 0), (1, 100), (5, -128), (127, 0), (127, 1), (15, 120)]
)
@pytest.mark.parametrize("shifts", ["by_place", "loaded"])
def test_fields_of_bytes_convert_exactly(build, type_, op, mask, offset, shifts):
    """Every byte meets every shift. Neighbours share a byte if its place gives the shift."""
    places = 8 if type_ == "i8" else 32
    by_place = shifts == "by_place"
    shift = f"arith.index_cast %j : index to {type_}" if by_place else "tile.load %S[%i, %j]"
    body = f"""
        tile.parallel (%i, %j) in (256, {places}) {{
          %byte = tile.load %X[%i, {"%c0" if by_place else "%j"}]
          {"%word = arith.extui %byte : i8 to i32" * (type_ == "i32")}
          %shift = {shift}
          %mask = arith.constant {mask} : {type_}
          %offset = arith.constant {offset} : {type_}
          %shifted = arith.shrui {"%word" if type_ == "i32" else "%byte"}, %shift : {type_}
          %bits = arith.andi %shifted, %mask : {type_}
          %level = arith.addi %bits, %offset : {type_}
          %half = arith.{op} %level : {type_} to f16
          tile.store %half, %Y[%i, %j]
        }}
    """
    i, j = np.indices((256, places))
    x = (i + 37 * j) % 256
    width = int(type_[1:]) // 8
    levels = ((i if by_place else x) >> j & mask) + offset
    with np.errstate(over="ignore"):
        expected = levels.astype(f"{op[0].replace('s', 'i')}{width}").astype(np.float16)
    shape = f"256x{places}x"
    kernel = build(program(f"X: {shape}i8, S: {shape}{type_}, Y: {shape}f16", body))
    assert kernel(x.astype(np.int8), j.astype(f"i{width}")).tobytes() == expected.tobytes()


def test_a_field_that_is_not_used_leaves_its_neighbour_alone(build):
    """Every odd field has a shift that is poison, and is replaced."""
    body = """
        tile.parallel (%i, %j) in (128, 2) {
          %byte = tile.load %X[%i]
          %place = arith.index_cast %j : index to i8
          %one = arith.constant 1 : i8
          %far = arith.constant 100 : i8
          %mask = arith.constant 15 : i8
          %length = arith.muli %place, %far : i8
          %shift = arith.shli %one, %length : i8
          %shifted = arith.shrui %byte, %shift : i8
          %bits = arith.andi %shifted, %mask : i8
          %half = arith.uitofp %bits : i8 to f16
          %is_even = arith.cmpi eq, %j, %c0 : index
          %other = arith.constant -1.0 : f16
          %chosen = arith.select %is_even, %half, %other : f16
          tile.store %chosen, %Y[%i, %j]
        }
    """
    x = np.arange(128).astype(np.int8)
    expected = np.stack([x >> 1 & 15, np.full(128, -1)], axis=1)
    assert_same(build(program("X: 128xi8, Y: 128x2xf16", body))(x), expected)
