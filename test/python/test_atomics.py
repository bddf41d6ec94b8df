# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80 -k "type or split"
"""Atomic updates, and accesses at indices that come from data."""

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
    numbered,
    poison,
    program,
)

COMBINERS = {"add": np.add, "max": np.maximum, "min": np.minimum}


@pytest.mark.parametrize("kind", COMBINERS)
@pytest.mark.parametrize("type_", ["i8", "i16", "i32", "i64", "f16", "bf16", "f32"])
def test_histogram_of_every_type(build, kind, type_):
    """Two blocks update one tensor, and each a tile of its own. Some bins are out of range."""
    body = f"""
        tile.copy %Start[%c0] to %t
        tile.parallel (%i) in (200) {{
          %bin = tile.load %Bins[%x, %i]
          %at = arith.index_cast %bin : i32 to index
          %value = tile.load %X[%x, %i]
          %a = tile.atomic {kind} %value, %All[%at]
          %b = tile.atomic {kind} %value, %t[%at]
        }}
        tile.copy %t to %Each[%x, %c0]
    """
    arguments = (
        f"Bins: 2x200xi32, X: 2x200x{type_}, Start: 40x{type_}, All: 40x{type_}, Each: 2x40x{type_}"
    )
    kernel = build(program(arguments, body, grid=(2,), threads=96, t=f"shared<40x{type_}>"))
    assert count(kernel, "atomic")
    random = np.random.default_rng(0)
    bins, x = random.integers(-2, 43, (2, 200), np.int32), random.integers(-12, 12, (2, 200))
    start = random.integers(-12, 12, 40)

    def expected(blocks):
        result, inside = start.copy(), (bins[blocks] >= 0) & (bins[blocks] < 40)
        COMBINERS[kind].at(result, bins[blocks][inside], x[blocks][inside])
        return result

    dtype = DTYPES[type_]
    total = start.astype(dtype)
    assert_same(
        kernel(bins, x.astype(dtype), start.astype(dtype), total), [expected(0), expected(1)]
    )
    assert_same(total, expected(slice(None)))


@pytest.mark.parametrize("kind", ["max", "min"])
@pytest.mark.parametrize("type_", ["f16", "bf16", "f32"])
def test_nan_infinity_and_signed_zero(build, kind, type_):
    body = f"tile.copy %X[%c0, %c0] to %t\ntile.copy %t to %Y[%c0, %c0] atomic({kind})"
    kernel = build(program(f"X: 8x8x{type_}, Y: 8x8x{type_}", body, t=f"fragment<8x8x{type_}>"))
    rising = np.array([-np.inf, -1, -0.0, 0, 1, np.inf, np.nan, -np.nan])
    rows, columns = np.indices((8, 8))
    expected = rising[COMBINERS[kind](rows, columns)]
    expected[6:] = expected[:, 6:] = np.nan
    y = rising[columns].astype(DTYPES[type_])
    kernel(rising[rows].astype(y.dtype), y)
    assert_same(y.astype(np.float32), expected)
    assert_same(np.signbit(y[:6, :6].astype(np.float32)), np.signbit(expected[:6, :6]))


@pytest.mark.parametrize("counter", ["Count", "shared", "fragment"])
def test_old_values_are_distinct_tickets(build, counter):
    """The tickets stay in a fragment whose replicas must agree."""
    body = f"""
        %one = arith.constant 1 : i32
        tile.copy %Count[%c0] to %shared
        tile.copy %Count[%c0] to %fragment
        tile.parallel (%i) in (24) {{
          %ticket = tile.atomic add %one, %{counter}[%c0]
          tile.store %ticket, %tickets[%i]
        }}
        tile.parallel (%i, %j) in (24, 64) {{
          %ticket = tile.load %tickets[%i]
          tile.store %ticket, %Y[%i, %j]
        }}
        %last = tile.load %{counter}[%c0]
        tile.store %last, %Count[%c0]
    """
    tiles = {
        "shared": "shared<1xi32>",
        "fragment": "fragment<1xi32>",
        "tickets": "fragment<24xi32>",
    }
    count = np.int32([5])
    found = build(program("Count: 1xi32, Y: 24x64xi32", body, **tiles))(count)
    assert_same(found[np.argsort(found[:, 0])], 5 + np.indices(found.shape)[0])
    assert_same(count, [29])


def test_out_of_range_gives_zero(build):
    body = """
        tile.parallel (%i) in (8) {
          %at = arith.subi %i, %c2 : index
          %old = tile.atomic max %value, %X[%at]
          tile.store %old, %Y[%i]
        }
    """
    whole = numbered(12)
    found = build(program("value: f32, X: 4xf32, Y: 8xf32", body))(6.5, whole[4:8])
    assert_same(found, [0, 0, 5, 6, 7, 8, 0, 0])
    assert_same(whole, [1, 2, 3, 4, 6.5, 6.5, 7, 8, 9, 10, 11, 12])


@pytest.mark.parametrize("stages", [0, 2])
def test_blocks_draw_work_from_a_queue(build, stages):
    """A block's atomic runs once, and all of its threads see the old value."""
    body = """
        %one = arith.constant 1 : i32
        scf.while : () -> index {
          %ticket = tile.atomic add %one, %Next[%c0]
          %job = arith.index_cast %ticket : i32 to index
          %exists = arith.cmpi ult, %job, %c5 : index
          scf.condition(%exists) %job : index
        } do {
        ^bb0(%job: index):
          tile.pipelined %k = %c0 to %c768 step %c256 stages(%stages) {
            tile.copy %X[%job, %k] to %t
            tile.copy %t to %Y[%job, %c0] atomic(add)
          }
          scf.yield
        }
    """
    source = program(
        "X: 5x768xf32, Next: 1xi32, Y: 5x256xf32", body, grid=(3,), t="shared<256xf32>"
    )
    x, following, y = numbered(5, 768), np.int32([0]), np.zeros((5, 256), np.float32)
    build(source, stages=stages)(x, following, y)
    assert_same(y, x.reshape(5, 3, 256).sum(1))
    assert_same(following, [8])


@each_space
@pytest.mark.parametrize("dest", ["shared", "fragment"])
def test_atomic_copy_between_tiles(build, space, dest):
    body = """
        tile.copy %X[%c0, %c0] to %t
        tile.copy %Y[%c0, %c0] to %sum
        tile.copy %t to %sum atomic(add)
        tile.copy %X[%c1, %c0] to %sum atomic(max)
        tile.copy %sum to %Y[%c0, %c0]
    """
    tiles = {"t": f"{space}<9x20xf16>", "sum": f"{dest}<9x20xf32>"}
    x, y = integers(10, 20), integers(9, 20, dtype=np.float32)
    expected = np.maximum(x[:9] + y, x[1:])
    build(program("X: 10x20xf16, Y: 9x20xf32", body, **tiles))(x, y)
    assert_same(y, expected)


@pytest.mark.parametrize(("type_", "rows"), [("f32", 64), ("f16", 64), ("f32", 16)])
def test_split_products_meet_in_a_view(build, type_, rows):
    """With 16 rows, spare warps hold replicas of the accumulator."""
    body = """
        %k = arith.muli %x, %c16 : index
        tile.copy %A[%c0, %k] to %a
        tile.copy %B[%k, %c0] to %b
        tile.gemm %a, %b into %sum clear
        tile.copy %sum to %C[%c0, %c0] atomic(add)
    """
    tiles = {
        "a": f"shared<{rows}x16xf16>",
        "b": "shared<16x16xf16>",
        "sum": f"fragment<{rows}x16xf32>",
    }
    arguments = f"A: {rows}x64xf16, B: 64x16xf16, C: ?x?x{type_}, strided<[?, 1]>"
    kernel = build(program(arguments, body, grid=(4,), **tiles))
    assert gemm_instructions(kernel)
    a, b, whole = integers(rows, 64), integers(64, 16), np.ones((rows, 16), DTYPES[type_])
    expected = whole.copy()
    expected[:-3, :13] += matmul(a, b)[:-3, :13]
    kernel(a, b, whole[:-3, :13])
    assert_same(whole, expected)


@each_space
def test_gather_and_scatter(build, space):
    body = """
        tile.copy %X[%c0, %c0] to %t
        tile.copy %Order[%c0] to %order
        tile.parallel (%i, %j) in (20, 32) {
          %number = tile.load %order[%i]
          %row = arith.index_cast %number : i64 to index
          %gathered = tile.load %t[%row, %j] pad(-1.0 : f32)
          tile.store %gathered, %Gathered[%i, %j]
          %own = tile.load %t[%i, %j]
          tile.store %own, %Scattered[%row, %j]
        }
    """
    arguments = "Order: 20xi64, X: 20x32xf32, Scattered: 20x32xf32, Gathered: 20x32xf32"
    kernel = build(program(arguments, body, t=f"{space}<20x32xf32>", order=f"{space}<20xi64>"))
    order, x, scattered = np.random.default_rng(0).permutation(20), numbered(20, 32), poison(20, 32)
    order[:3] = -1, 20, 2**32 + 1
    assert_same(kernel(order, x, scattered), np.vstack([np.full((3, 32), -1), x[order[3:]]]))
    expected = poison(20, 32)
    expected[order[3:]] = x[3:]
    assert_same(scattered, expected)


@pytest.mark.parametrize("through_tma", [False, True])
def test_subnormal_sums_in_a_tensor(build, through_tma):
    """NVIDIA's atomics take them for zero, but TMA keeps them."""
    body = f"""
        tile.copy %X[%c0, %c0] to %sum
        tile.fill %a, %half
        {"tile.gemm %a, %a into %sum" * through_tma}
        tile.copy %sum to %Y[%c0, %c0] atomic(add)
    """
    tiles = {"a": "shared<64x64xf16>", "sum": "fragment<64x64xf32>"}
    host = "%half = arith.constant 0.0 : f16\n"
    kernel = build(program("X: 64x64xf32, Y: 64x64xf32", body, host=host, **tiles))
    x, y = (
        np.resize(np.float32(each), (64, 64))
        for each in ([1e-40, 0, 3e-38, 1], [0, 1e-40, -2.5e-38, 1])
    )
    keeps = is_amd(kernel) or (kernel.device != "cpu" and "cp.reduce" in kernel.assembly)
    expected = x + y if keeps else np.resize(np.float32([0, 0, 0, 2]), (64, 64))
    kernel(x, y)
    assert_same(y, expected)
