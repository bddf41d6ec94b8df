# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80 -k accumulator
# RUN: %pytest %s --target=gfx942 -k accumulator
"""Reductions and running sums, wherever their elements lie."""

import itertools

import numpy as np
import pytest
from support import (
    DTYPES,
    assert_same,
    count,
    each_space,
    gemm_instructions,
    integers,
    is_amd,
    matmul,
    origin,
    program,
    spell,
)

COMBINERS = {"add": np.add, "max": np.maximum, "min": np.minimum}
COMBINERS |= {"max_num": np.fmax, "min_num": np.fmin}
SPACES = list(itertools.product(["shared", "fragment"], repeat=2))


def reduction(kind, shape, dim, kept, *, types=("f32", "f32"), spaces=SPACES[-1], threads=128):
    """Reduces X once into the old Y, and once more with `clear` into Z."""
    source, dest = spell(shape, types[0]), spell(kept, types[1])
    body = f"""
        tile.copy %X[{origin(shape)}] to %source
        tile.copy %Y[{origin(kept)}] to %dest
        tile.reduce {kind} %source along {dim} into %dest
        tile.copy %dest to %Y[{origin(kept)}]
        tile.reduce {kind} %source along {dim} into %dest clear
        tile.copy %dest to %Z[{origin(kept)}]
    """
    tiles = {"source": f"{spaces[0]}<{source}>", "dest": f"{spaces[1]}<{dest}>"}
    return program(f"X: {source}, Y: {dest}, Z: {dest}", body, threads=threads, **tiles)


def check_reduction(kernel, kind, x, dim, old):
    combine = COMBINERS[kind.split()[0]]
    terms = x.astype(np.float64)
    cleared = combine.reduce(abs(terms) if "abs" in kind else terms, dim).reshape(old.shape)
    y = old.copy()
    assert_same(kernel(x, y), cleared)
    assert_same(y, combine(cleared, old.astype(np.float64)))


def varied(*shape, low=-100, high=100, dtype=np.float32):
    """Wide enough that lines differ in their extremes."""
    return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)


@pytest.mark.parametrize(
    "kind", ["add", "max", "min", "add abs", "max abs", "min abs", "max_num abs", "min_num"]
)
@pytest.mark.parametrize("type_", ["f32", "i32"])
def test_every_kind(build, kind, type_):
    """The columns cross registers, lanes and warps. Some have one sign, where 0 is no identity."""
    kernel = build(reduction(kind, (32, 32), 0, (32,), types=(type_, type_)))
    assert count(kernel, "shuffle")
    x = varied(32, 32, dtype=DTYPES[type_])
    x[:, :4] -= 200
    x[:, -4:] += 200
    check_reduction(kernel, kind, x, 0, 3 * varied(32, dtype=x.dtype))


@pytest.mark.parametrize(
    ("kind", "combine", "dtype"),
    [
        ("add", np.add, np.int32),
        ("max", np.maximum, np.int32),
        ("min", np.minimum, np.int32),
        ("max_unsigned", np.maximum, np.uint32),
        ("min_unsigned", np.minimum, np.uint32),
        ("and", np.bitwise_and, np.int32),
        ("or", np.bitwise_or, np.int32),
        ("xor", np.bitwise_xor, np.int32),
    ],
)
def test_integers_of_a_whole_warp(build, kind, combine, dtype):
    kernel = build(reduction(kind, (4, 32), 1, (4,), types=("i32", "i32")))
    assert is_amd(kernel) or "redux.sync" in kernel.assembly
    x = varied(4, 32, low=-(2**31), high=2**31, dtype=np.int32)
    # So that neither `and` nor `or` gives the same bit everywhere.
    x = x & ~0x5500 | 0x0055
    found = kernel(x, np.zeros(4, np.int32))
    assert_same(found.view(dtype), combine.reduce(x.view(dtype), 1, dtype))


@pytest.mark.parametrize("spaces", SPACES, ids="-".join)
@pytest.mark.parametrize(("dim", "kept"), [(0, (40,)), (1, (24,)), (0, (1, 40)), (1, (24, 1))])
def test_either_space_on_either_side(build, spaces, dim, kept):
    kernel = build(reduction("add", (24, 40), dim, kept, spaces=spaces))
    check_reduction(kernel, "add", varied(24, 40), dim, varied(*kept))


@pytest.mark.parametrize(
    ("shape", "dim", "threads"),
    [
        ((1,), 0, 32),
        ((1000,), 0, 96),
        ((4096,), 0, 1024),
        ((7, 13), 0, 32),
        ((7, 13), 1, 96),
        ((33, 1), 1, 128),
        ((4, 24), 1, 96),
        ((48, 48), 0, 96),
        ((3, 192), 1, 384),
        ((2, 2048), 1, 256),
        ((129, 3), 0, 160),
        ((3, 5, 7), 0, 64),
        ((4, 16, 8), 1, 128),
        ((6, 2, 50), 2, 96),
        ((2, 3, 8, 4), 2, 256),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("kind", "space"), [("add", "fragment"), ("max", "fragment"), ("min", "shared")]
)
def test_any_shape_and_threads(build, kind, space, shape, dim, threads):
    """The sign keeps a padding of zeros from passing for a maximum or a minimum."""
    kept = shape[:dim] + shape[dim + 1 :] or (1,)
    kernel = build(reduction(kind, shape, dim, kept, spaces=(space, "fragment"), threads=threads))
    sign = -1 if kind == "max" else 1
    x, old = (sign * varied(*each, low=1, high=2000) for each in (shape, kept))
    check_reduction(kernel, kind, x, dim, old)


@pytest.mark.parametrize(
    ("kind", "types"),
    [
        ("add", ("f16", "f32")),
        ("add", ("f16", "f16")),
        ("add", ("bf16", "bf16")),
        ("max", ("f32", "bf16")),
        ("min", ("f16", "f16")),
        ("max abs", ("f8E4M3FN", "f32")),
        ("min", ("f8E5M2", "f16")),
        ("add", ("i8", "i32")),
        ("add abs", ("i8", "i16")),
        ("min", ("i8", "i8")),
        ("max", ("i16", "i16")),
        ("add", ("i32", "f32")),
        ("add", ("f32", "i64")),
    ],
    ids=str,
)
def test_types(build, kind, types):
    """The sums of 16-bit floats are not exact in those, so they must be rounded only once."""
    kernel = build(reduction(kind, (64, 16), 0, (16,), types=types))
    x = varied(64, 16, low=-20, high=120, dtype=DTYPES[types[0]])
    x[5, 5] = -128
    check_reduction(kernel, kind, x, 0, varied(16, dtype=DTYPES[types[1]]))


@pytest.mark.parametrize("type_", ["i8", "i64"])
def test_integer_sums_wrap(build, type_):
    limits = np.iinfo(DTYPES[type_])
    x = varied(64, 16, low=limits.min, high=limits.max, dtype=limits.dtype)
    kernel = build(reduction("add", x.shape, 0, (16,), types=(type_, type_)))
    assert_same(kernel(x, x[0].copy()), x.sum(0, dtype=x.dtype))


@pytest.mark.parametrize(
    ("kind", "type_"),
    [("add", "f32"), ("max", "f32"), ("min", "f16"), ("max_num", "f32"), ("min_num", "f16")],
)
def test_nan_and_infinity_in_any_place(build, kind, type_):
    kernel = build(reduction(kind, (32, 64), 0, (64,), types=(type_, type_)))
    x, old = varied(32, 64, dtype=DTYPES[type_]), varied(64, dtype=DTYPES[type_])
    np.fill_diagonal(x, np.nan)
    x[:, 40], x[:, 41], old[42], x[:, 43] = np.inf, -np.inf, np.nan, np.nan
    check_reduction(kernel, kind, x, 0, old)


@pytest.mark.parametrize(("kind", "winner"), [("max", 0.0), ("min", -0.0)])
def test_negative_zero_is_the_smaller(build, kind, winner):
    x = np.full((32, 64), -winner, np.float32)
    np.fill_diagonal(x, winner)
    found = build(reduction(kind, x.shape, 0, (64,)))(x, x[0].copy())
    assert_same(found.view(np.int32), np.repeat(np.float32([winner, -winner]), 32).view(np.int32))


@pytest.mark.parametrize(
    ("rows", "threads", "policy"),
    [
        (64, 128, "square"),
        (128, 256, "full_row"),
        (64, 256, "full_col"),
        (48, 96, "square"),
        (16, 128, "full_row"),
    ],
)
@pytest.mark.parametrize("dim", [0, 1])
def test_accumulator_is_reduced_and_the_result_broadcast(build, rows, threads, policy, dim):
    body = f"""
        tile.copy %A[%c0, %c0] to %a
        tile.copy %B[%c0, %c0] to %b
        tile.gemm %a, %b into %s clear policy({policy})
        tile.reduce max %s along {dim} into %largest clear
        tile.parallel (%i, %j) in ({rows}, 16) {{
          %score = tile.load %s[%i, %j]
          %top = tile.load %largest[{"%i" if dim else "%j"}]
          %gap = arith.subf %score, %top : f32
          tile.store %gap, %s[%i, %j]
        }}
        tile.reduce add %s along {dim} into %sums clear
        tile.copy %s to %S[%c0, %c0]
        tile.copy %sums to %Sums[%c0]
    """
    line = f"{rows if dim else 16}xf32"
    source = program(
        f"A: {rows}x32xf16, B: 32x16xf16, S: {rows}x16xf32, Sums: {line}",
        body,
        threads=threads,
        a=f"shared<{rows}x32xf16>",
        b="shared<32x16xf16>",
        s=f"fragment<{rows}x16xf32>",
        **dict.fromkeys(["largest", "sums"], f"fragment<{line}>"),
    )
    kernel = build(source)
    assert gemm_instructions(kernel)
    assert count(kernel, "shuffle")
    assert "goes through shared memory" not in kernel.remarks
    a, b = integers(rows, 32), integers(32, 16)
    gaps = matmul(a, b) - matmul(a, b).max(dim, keepdims=True)
    found, sums = kernel(a, b)
    assert_same(found, gaps)
    assert_same(sums, gaps.sum(dim))


def test_rows_and_columns_of_one_fragment(build):
    body = """
        tile.copy %X[%c0, %c0] to %t
        tile.reduce add %t along 1 into %rows clear
        tile.reduce min %t along 0 into %columns clear
        tile.reduce max %rows along 0 into %top clear
        tile.parallel (%i, %j) in (24, 64) {
          %row = tile.load %rows[%i]
          %column = tile.load %columns[%c0, %j]
          %largest = tile.load %top[%c0]
          %result = math.fma %row, %column, %largest : f32
          tile.store %result, %Y[%i, %j]
        }
    """
    source = program(
        "X: 24x64xf32, Y: 24x64xf32",
        body,
        t="fragment<24x64xf32>",
        rows="fragment<24xf32>",
        columns="fragment<1x64xf32>",
        top="fragment<1xf32>",
    )
    x = varied(24, 64)
    assert_same(build(source)(x), np.outer(x.sum(1), x.min(0)) + x.sum(1).max())


def test_reduction_into_its_own_source(build):
    body = """
        tile.copy %X[%c0, %c0] to %t
        %first = tile.slice %t[%c0, %c0] shared<32xf32>
        tile.reduce add %t along 0 into %first
        tile.copy %t to %Y[%c0, %c0]
    """
    x = varied(32, 32)
    found = build(program("X: 32x32xf32, Y: 32x32xf32", body, t="shared<32x32xf32>"))(x)
    assert_same(found, np.vstack([x[0] + x.sum(0), x[1:]]))


def running_sum(x, dim, reverse):
    x = x.astype(np.float64)
    return np.flip(np.flip(x, dim).cumsum(dim), dim) if reverse else x.cumsum(dim)


@pytest.mark.parametrize("reverse", ["", "reverse"])
@pytest.mark.parametrize(
    ("shape", "dim", "threads", "spaces", "types"),
    [
        ((1,), 0, 32, SPACES[0], ("f32", "f32")),
        ((1000,), 0, 96, SPACES[1], ("i8", "i32")),
        ((256,), 0, 256, SPACES[3], ("i64", "i64")),
        ((64, 16), 0, 128, SPACES[2], ("bf16", "bf16")),
        ((16, 64), 1, 128, SPACES[3], ("f16", "f32")),
        ((5, 37), 1, 96, SPACES[0], ("f32", "f16")),
        ((3, 9, 50), 1, 64, SPACES[3], ("f32", "f32")),
    ],
    ids=str,
)
def test_cumsum(build, reverse, shape, dim, threads, spaces, types):
    source, dest = (spell(shape, type_) for type_ in types)
    body = f"""
        tile.copy %X[{origin(shape)}] to %source
        tile.cumsum %source along {dim} to %dest {reverse}
        tile.copy %dest to %Y[{origin(shape)}]
    """
    tiles = {"source": f"{spaces[0]}<{source}>", "dest": f"{spaces[1]}<{dest}>"}
    kernel = build(program(f"X: {source}, Y: {dest}", body, threads=threads, **tiles))
    x = varied(*shape, low=-20, high=120, dtype=DTYPES[types[0]])
    assert_same(kernel(x), running_sum(x, dim, reverse))


@each_space
def test_cumsum_in_place_in_a_loop(build, space):
    body = """
        tile.copy %X[%c0, %c0] to %t
        scf.for %n = %c0 to %c2 step %c1 {
          tile.cumsum %t along 0 to %t
          tile.cumsum %t along 1 to %t reverse
        }
        tile.copy %t to %Y[%c0, %c0]
    """
    kernel = build(program("X: 12x40xi32, Y: 12x40xi32", body, t=f"{space}<12x40xi32>"))
    x = expected = varied(12, 40, dtype=np.int32)
    for _ in range(2):
        expected = running_sum(expected.cumsum(0), 1, reverse=True)
    assert_same(kernel(x), expected)
