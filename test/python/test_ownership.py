# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80
# RUN: %pytest %s --target=gfx942 -k "not different_splits"
"""Values that cross threads: sums, maxima and broadcasts count each element once."""

import numpy as np
import pytest
from support import assert_paths, assert_same, count, each_schedule, integers, matmul, program


def reduce_vector(build, kind, x):
    body = f"""
        tile.copy %X[%c0] to %f
        tile.reduce {kind} %f along 0 into %total clear
        tile.copy %total to %Y[%c0]
    """
    tiles = {"f": f"fragment<{len(x)}xf32>", "total": "fragment<1xf32>"}
    return build(program(f"X: {len(x)}xf32, Y: 1xf32", body, **tiles))(x)


def test_sum_of_fewer_elements_than_threads(build):
    assert_same(reduce_vector(build, "add", np.arange(1, 9, dtype=np.float32)), [36])


def test_maximum_with_a_nan(build):
    x = np.arange(64, dtype=np.float32)
    x[20] = np.nan
    assert_same(reduce_vector(build, "max", x), [np.nan])


@pytest.mark.parametrize(("op", "expected"), [("maximumf", np.nan), ("maxnumf", 63)])
def test_serial_maximum_with_a_nan(build, op, expected):
    body = f"""
        tile.copy %X[%c0] to %f
        %total = scf.for %n = %c0 to %c64 step %c1 iter_args(%partial = %zero) -> f32 {{
          %term = tile.load %f[%n]
          %next = arith.{op} %partial, %term : f32
          scf.yield %next : f32
        }}
        tile.store %total, %Y[%c0]
    """
    x = np.arange(64, dtype=np.float32)
    x[20] = np.nan
    assert_same(build(program("X: 64xf32, Y: 1xf32", body, f="fragment<64xf32>"))(x), [expected])


def test_row_sums_are_added_atomically_once(build):
    body = """
        %one = arith.constant 1.0 : f32
        tile.fill %t, %one
        tile.reduce add %t along 1 into %sums clear
        tile.parallel (%i) in (32) {
          %sum = tile.load %sums[%i]
          %old = tile.atomic add %sum, %Y[%c0, %i]
        }
        tile.copy %sums to %Y[%c1, %c0] atomic(add)
    """
    y = np.zeros((2, 32), np.float32)
    build(program("Y: 2x32xf32", body, t="fragment<32x32xf32>", sums="fragment<32xf32>"))(y)
    assert_same(y, np.full((2, 32), 32))


def test_row_sums_add_to_their_destination(build):
    body = """
        %one = arith.constant 1.0 : f32
        %five = arith.constant 5.0 : f32
        tile.fill %t, %one
        tile.fill %sums, %five
        tile.reduce add %t along 1 into %sums
        tile.copy %sums to %Y[%x]
    """
    source = program(
        "unused: 1xf32, Y: 16xf32", body, t="shared<16x64xf32>", sums="fragment<16xf32>"
    )
    assert_same(build(source)(np.zeros(1, np.float32)), np.full(16, 69))


def test_one_warp_writes_what_all_read(build):
    body = """
        tile.parallel (%i) in (32) {
          %number = arith.index_cast %i : index to i32
          tile.store %number, %t[%i]
        }
        tile.parallel (%i) in (512) {
          %slot = arith.remui %i, %c32 : index
          %number = tile.load %t[%slot]
          tile.store %number, %Y[%i]
        }
    """
    y = np.zeros(512, np.int32)
    build(program("Y: 512xi32", body, threads=512, t="shared<32xi32>"))(y)
    assert_same(y, np.arange(512) % 32)


def test_a_value_is_not_loaded_again_after_a_store(build):
    body = """
        %one = arith.constant 1.0 : f32
        %two = arith.constant 2.0 : f32
        tile.parallel (%i) in (300) {
          %old = tile.load %A[%i]
          %t = arith.maximumf %old, %one : f32
          %double = arith.mulf %t, %two : f32
          tile.store %double, %A[%i]
          %half = arith.divf %t, %two : f32
          tile.store %half, %B[%i]
        }
    """
    a = integers(300, dtype=np.float32)
    t = np.maximum(a, 1)
    assert_same(build(program("A: 300xf32, B: 300xf32", body))(a), t / 2)
    assert_same(a, 2 * t)


@each_schedule
def test_row_maxima_across_warps_in_a_loop(build, options):
    body = """
        tile.copy %Q[%c0, %c0] to %q
        tile.fill %largest, %zero
        tile.pipelined %first = %c0 to %c320 step %c64 stages(%stages) {
          tile.copy %K[%first, %c0] to %k
          tile.gemm %q, %k into %s transpose_b clear policy(full_col)
          tile.reduce max %s along 1 into %largest
        }
        tile.copy %largest to %Y[%c0]
    """
    source = program(
        "Q: 64x32xf16, K: 320x32xf16, Y: 64xf32",
        body,
        threads=256,
        q="shared<64x32xf16>",
        k="shared<64x32xf16>",
        s="fragment<64x64xf32>",
        largest="fragment<64xf32>",
    )
    kernel = build(source, **options)
    assert_paths(kernel, options)
    assert count(kernel, "shuffle")
    q, k = integers(64, 32), integers(320, 32)
    assert_same(kernel(q, k), matmul(q, k.T).max(1))


@each_schedule
def test_scales_computed_in_the_loop(build, options):
    body = """
        tile.fill %sum, %zero
        tile.pipelined %k = %c0 to %c160 step %c32 stages(%stages) {
          tile.copy %A[%c0, %k] to %a
          tile.copy %B[%k, %c0] to %b
          tile.parallel (%i) in (128) {
            %first = tile.load %a[%i, %c0]
            %scale = arith.extf %first : f16 to f32
            tile.store %scale, %scales[%i]
          }
          tile.gemm %a, %b into %part clear
          tile.parallel (%i, %j) in (128, 64) {
            %term = tile.load %part[%i, %j]
            %scale = tile.load %scales[%i]
            %old = tile.load %sum[%i, %j]
            %new = math.fma %term, %scale, %old : f32
            tile.store %new, %sum[%i, %j]
          }
        }
        tile.copy %sum to %C[%c0, %c0]
    """
    source = program(
        "A: 128x160xf16, B: 160x64xf16, C: 128x64xf32",
        body,
        threads=256,
        a="shared<128x32xf16>",
        b="shared<32x64xf16>",
        scales="shared<128xf32>",
        part="fragment<128x64xf32>",
        sum="fragment<128x64xf32>",
    )
    kernel = build(source, **options)
    assert_paths(kernel, options)
    a, b = integers(128, 160), integers(160, 64)
    assert_same(kernel(a, b), matmul(a * np.repeat(a[:, ::32], 32, 1), b))


def test_f32_gemm_with_an_operand_in_registers(build):
    body = """
        tile.copy %A[%c0, %c0] to %a
        tile.copy %B[%c0, %c0] to %b
        tile.gemm %a, %b into %sum transpose_a clear
        tile.copy %sum to %C[%c0, %c0]
    """
    tiles = {"a": "shared<16x32xf32>", "b": "fragment<16x64xf32>", "sum": "fragment<32x64xf32>"}
    kernel = build(program("A: 16x32xf32, B: 16x64xf32, C: 32x64xf32", body, **tiles))
    a, b = integers(16, 32, dtype=np.float32), integers(16, 64, dtype=np.float32)
    assert_same(kernel(a, b), matmul(a.T, b))


def test_accumulators_with_different_splits(build):
    body = """
        tile.copy %A[%c0, %c0] to %a
        tile.gemm %a, %a into %rows clear policy(full_row)
        tile.copy %rows to %columns
        tile.gemm %a, %a into %columns policy(full_col)
        tile.copy %columns to %C[%c0, %c0]
    """
    sums = dict.fromkeys(["rows", "columns"], "fragment<128x128xf32>")
    source = program(
        "A: 128x128xf16, C: 128x128xf32", body, threads=256, a="shared<128x128xf16>", **sums
    )
    a = integers(128, 128)
    assert_same(build(source)(a), 2 * matmul(a, a))


@pytest.mark.parametrize("stages", [0, 2])
def test_attention_ignores_keys_past_the_end(build, stages):
    """The padding scores 0, whose weight would be 1 without the mask."""
    body = """
        tile.copy %Q[%c0, %c0] to %q
        tile.fill %o, %zero
        tile.fill %sums, %zero
        tile.pipelined %first = %c0 to %c100 step %c64 stages(%stages) {
          tile.copy %K[%first, %c0] to %k
          tile.copy %V[%first, %c0] to %v
          tile.gemm %q, %k into %s transpose_b clear
          tile.parallel (%i, %j) in (64, 64) {
            %key = arith.addi %first, %j : index
            %exists = arith.cmpi ult, %key, %c100 : index
            %score = tile.load %s[%i, %j]
            %power = math.exp %score : f32
            %weight = arith.select %exists, %power, %zero : f32
            tile.store %weight, %s[%i, %j]
          }
          tile.reduce add %s along 1 into %sums
          tile.copy %s to %p
          tile.gemm %p, %v into %o
        }
        tile.parallel (%i, %j) in (64, 32) {
          %weighted = tile.load %o[%i, %j]
          %sum = tile.load %sums[%i]
          %mean = arith.divf %weighted, %sum : f32
          tile.store %mean, %O[%i, %j]
        }
    """
    source = program(
        "Q: 64x32xf16, K: 100x32xf16, V: 100x32xf16, O: 64x32xf32",
        body,
        **dict.fromkeys("qkv", "shared<64x32xf16>"),
        s="fragment<64x64xf32>",
        p="shared<64x64xf16>",
        sums="fragment<64xf32>",
        o="fragment<64x32xf32>",
    )
    q, k, v = integers(64, 32) / 16, integers(100, 32), integers(100, 32, seed=1) + 3
    weights = np.exp(matmul(q, k.T).astype(np.float64))
    expected = weights @ v / weights.sum(1, keepdims=True)
    # Each weight is rounded to f16, and all terms are positive.
    np.testing.assert_allclose(build(source, stages=stages)(q, k, v), expected, rtol=2**-10)
