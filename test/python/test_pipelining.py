# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80 -k "not stage-stores"
# RUN: %pytest %s --target=gfx942 -k "not stage-stores"
"""A pipelined loop equals the serial loop, under software pipelining and warp specialization."""

import numpy as np
import pytest
from support import (
    assert_loads,
    assert_paths,
    assert_same,
    each_schedule,
    integers,
    is_amd,
    matmul,
    poison,
    prefetches,
    program,
)

from tile_mlir import TileError

GEMM = "A: 64x?xf16, B: ?x64xf16, C: 64x64xf32"
TILES = {"a": "shared<64x32xf16>", "b": "shared<32x64xf16>", "sum": "fragment<64x64xf32>"}
STEP = """
    tile.copy %A[%c0, %k] to %a
    tile.copy %B[%k, %c0] to %b
    tile.gemm %a, %b into %sum
"""
A = integers(64, 320)
B = integers(320, 64, seed=1)


def summing(body):
    return f"tile.fill %sum, %zero\n{body}\ntile.copy %sum to %C[%c0, %c0]"


def loop(body, first="%c0", end="%c320"):
    return f"tile.pipelined %k = {first} to {end} step %c32 stages(%stages) {{\n{body}\n}}\n"


def result(kernel, *inputs, scalars=()):
    c = poison(64, 64)
    kernel(*inputs, c, *scalars)
    return c


@each_schedule
def test_bounds_at_run_time(build, options):
    body = summing("%first = arith.muli %block, %c32 : index\n" + loop(STEP, "%first", "%end"))
    kernel = build(program(GEMM + ", block: index, end: index", body, **TILES), **options)
    assert_paths(kernel, options)
    for first, end in [(0, 0), (0, 32), (0, 64), (0, 96), (96, 288), (96, 64), (0, 320)]:
        found = result(kernel, A, B, scalars=(first // 32, end))
        assert_same(found, matmul(A[:, first:end], B[first:end]))


@each_schedule
def test_operand_computed_by_a_parallel_loop(build, options):
    body = """
        tile.copy %A[%c0, %k] to %a
        tile.parallel (%i, %j) in (32, 64) {
          %row = arith.addi %k, %i : index
          %one = tile.load %B[%row, %j]
          %two = arith.addf %one, %one : f16
          tile.store %two, %b[%i, %j]
        }
        tile.gemm %a, %b into %sum
    """
    kernel = build(program(GEMM, summing(loop(body)), **TILES), **options)
    assert_paths(kernel, options, staying=1)
    for _ in range(3):
        assert_same(result(kernel, A, B), 2 * matmul(A, B))


@each_schedule
def test_operand_copied_by_a_parallel_loop(build, options):
    body = """
        tile.copy %A[%c0, %k] to %a
        tile.parallel (%i, %j) in (32, 64) {
          %row = arith.addi %k, %i : index
          %value = tile.load %B[%row, %j]
          tile.store %value, %b[%i, %j]
        }
        tile.gemm %a, %b into %sum
    """
    kernel = build(program(GEMM, summing(loop(body)), **TILES), **options)
    assert_paths(kernel, options)
    assert is_amd(kernel) or prefetches(kernel) == (options["stages"] > 1)
    assert_same(result(kernel, A, B[:300]), matmul(A[:, :300], B[:300]))


@each_schedule
def test_loaded_tile_changed_in_place(build, options):
    body = """
        tile.copy %A[%c0, %k] to %a
        tile.copy %B[%k, %c0] to %b
        tile.parallel (%i, %j) in (32, 64) {
          %one = tile.load %b[%i, %j]
          %two = arith.addf %one, %one : f16
          tile.store %two, %b[%i, %j]
        }
        tile.gemm %a, %b into %sum
    """
    kernel = build(program(GEMM, summing(loop(body)), threads=256, **TILES), **options)
    assert_paths(kernel, options)
    assert_same(result(kernel, A, B), 2 * matmul(A, B))


@each_schedule
def test_one_tile_in_two_loops(build, options):
    body = summing(loop(STEP, end="%c160") + loop(STEP, "%c64"))
    kernel = build(program(GEMM, body, **TILES), **options)
    assert_paths(kernel, options)
    assert_same(result(kernel, A, B), matmul(A[:, :160], B[:160]) + matmul(A[:, 64:], B[64:]))


@each_schedule
def test_bias_lives_across_the_loop(build, options):
    epilogue = """
        tile.parallel (%i, %j) in (64, 64) {
          %product = tile.load %sum[%i, %j]
          %offset = tile.load %bias[%j]
          %biased = arith.addf %product, %offset : f32
          %positive = arith.maximumf %biased, %zero : f32
          tile.store %positive, %sum[%i, %j]
        }
    """
    body = summing("tile.copy %Bias[%c0] to %bias\n" + loop(STEP) + epilogue)
    kernel = build(
        program("Bias: 64xf32, " + GEMM, body, bias="shared<64xf32>", **TILES), **options
    )
    assert_paths(kernel, options)
    bias = 10 * integers(64, dtype=np.float32)
    assert_same(result(kernel, bias, A, B), np.maximum(matmul(A, B) + bias, 0))


@each_schedule
@pytest.mark.parametrize(
    ("rows", "keys", "threads"), [(64, 64, 128), (64, 64, 256), (64, 128, 256), (128, 64, 256)]
)
def test_two_chained_gemms(build, options, rows, keys, threads):
    body = f"""
        tile.copy %Q[%c0, %c0] to %q
        tile.fill %sum, %zero
        tile.pipelined %n = %c0 to %c320 step %c{keys} stages(%stages) {{
          tile.copy %K[%n, %c0] to %k
          tile.gemm %q, %k into %s transpose_b clear
          tile.copy %s to %p
          tile.copy %V[%n, %c0] to %v
          tile.gemm %p, %v into %sum
        }}
        tile.copy %sum to %O[%c0, %c0]
    """
    source = program(
        "Q: ?x64xf16, K: ?x64xf16, V: ?x64xf16, O: ?x64xf32",
        body,
        threads=threads,
        q=f"shared<{rows}x64xf16>",
        k=f"shared<{keys}x64xf16>",
        v=f"shared<{keys}x64xf16>",
        s=f"fragment<{rows}x{keys}xf32>",
        p=f"fragment<{rows}x{keys}xf16>",
        sum=f"fragment<{rows}x64xf32>",
    )
    kernel = build(source, **options)
    assert_paths(kernel, options)
    q, k, v, o = integers(rows, 64), integers(300, 64), integers(300, 64, seed=1), poison(rows, 64)
    kernel(q, k, v, o)
    assert_same(o, matmul(matmul(q, k.T), v))


@each_schedule
def test_two_accumulators(build, options):
    body = "tile.fill %other, %zero\n" + summing(loop(STEP + "tile.gemm %a, %b into %other"))
    body += "\ntile.copy %other to %D[%c0, %c0]"
    kernel = build(
        program("D: 64x64xf32, " + GEMM, body, other="fragment<64x64xf32>", **TILES), **options
    )
    d = poison(64, 64)
    assert_same(result(kernel, d, A, B), matmul(A, B))
    assert_same(d, matmul(A, B))


@each_schedule
def test_loop_reads_back_what_it_stored(build, options):
    body = """
        tile.copy %A[%c0, %k] to %a
        tile.copy %a to %Scratch[%c0, %k]
        tile.copy %Scratch[%c0, %k] to %back
        tile.parallel (%i, %j) in (64, 32) {
          %column = arith.addi %k, %j : index
          %stored = tile.load %a[%i, %j]
          %loaded = tile.load %back[%i, %j]
          %difference = arith.subf %stored, %loaded : f16
          tile.store %difference, %D[%i, %column]
        }
    """
    source = program(
        "A: 64x320xf16, Scratch: 64x320xf16, D: 64x320xf16",
        loop(body),
        a=TILES["a"],
        back=TILES["a"],
    )
    assert_same(build(source, **options)(A, poison(64, 320, dtype=np.float16)), np.zeros(A.shape))


@each_schedule
def test_mask_guards_the_iteration(build, options):
    body = f"""
        %block = arith.divui %k, %c32 : index
        %flag = tile.load %Mask[%block]
        %wanted = arith.trunci %flag : i8 to i1
        scf.if %wanted {{ {STEP} }}
    """
    kernel = build(program("Mask: 10xi8, " + GEMM, summing(loop(body)), **TILES), **options)
    assert_paths(kernel, options)
    mask = np.array([1, 0, 0, 1, 1, 1, 0, 1, 0, 0], np.int8)
    assert_same(result(kernel, mask, A, B), matmul(A * np.repeat(mask, 32), B))


@each_schedule
def test_blocks_walk_several_tiles(build, options):
    body = """
        scf.for %tile = %x to %c16 step %c4 {
          %row = arith.divui %tile, %c4 : index
          %column = arith.remui %tile, %c4 : index
          %m = arith.muli %row, %c64 : index
          %n = arith.muli %column, %c64 : index
          tile.pipelined %k = %c0 to %c160 step %c32 stages(%stages) {
            tile.copy %A[%m, %k] to %a
            tile.copy %B[%k, %n] to %b
            %first = arith.cmpi eq, %k, %c0 : index
            tile.gemm %a, %b into %sum clear_if(%first)
          }
          tile.copy %sum to %C[%m, %n]
        }
    """
    source = program("A: 256x160xf16, B: 160x256xf16, C: 256x256xf16", body, grid=(4,), **TILES)
    kernel = build(source, **options)
    assert_paths(kernel, options)
    a, b = integers(256, 160), integers(160, 256)
    assert_same(kernel(a, b), matmul(a, b))


@each_schedule
def test_tile_is_read_after_the_loop(build, options):
    body = summing(loop(STEP) + "tile.gemm %a, %b into %sum")
    kernel = build(program(GEMM, body, **TILES), **options)
    assert_same(result(kernel, A, B), matmul(A, B) + matmul(A[:, -32:], B[-32:]))


@each_schedule
def test_tile_from_before_the_loop_is_not_reused(build, options):
    step = """
        tile.copy %B[%k, %c0] to %b
        tile.gemm %a, %b into %sum
        tile.copy %sum to %late
        tile.copy %late to %Trace[%c0, %c0]
    """
    body = summing("tile.copy %A[%c0, %c0] to %a\n" + loop(step))
    source = program("Trace: 64x64xf32, " + GEMM, body, late="shared<64x64xf32>", **TILES)
    trace = poison(64, 64)
    expected = matmul(np.tile(A[:, :32], 10), B)
    assert_same(result(build(source, **options), trace, A, B), expected)
    assert_same(trace, expected)


@each_schedule
def test_ring_of_tiny_tiles(build, options):
    body = """
        tile.pipelined %k = %c0 to %c160 step %c16 stages(%stages) {
          tile.copy %X[%k] to %t
          tile.copy %t to %Y[%k]
        }
    """
    x = np.arange(160, dtype=np.float32)
    kernel = build(program("X: 160xf32, Y: 160xf32", body, t="shared<16xf32>"), **options)
    assert_loads(kernel, options)
    assert_same(kernel(x), x)


@each_schedule
def test_result_passes_through_global_scratch(build, options):
    body = summing(
        loop(STEP, end="%c64")
        + """
        tile.parallel (%i, %j) in (64, 64) {
          %product = tile.load %sum[%i, %j]
          %positive = arith.maximumf %product, %zero : f32
          tile.store %positive, %sum[%i, %j]
        }
        tile.copy %sum to %Scratch[%c0, %c0]
        tile.fill %sum, %zero
        """
        + loop(STEP.replace("%A", "%Scratch"), end="%c64")
    )
    kernel = build(program("Scratch: 64x64xf16, " + GEMM, body, **TILES), **options)
    found = result(kernel, poison(64, 64, dtype=np.float16), A, B)
    assert_same(found, matmul(np.maximum(matmul(A[:, :64], B[:64]), 0), B[:64]))


def test_stages_that_do_not_fit(build, target):
    if target.startswith("gfx"):
        pytest.skip("the stages are in registers")
    body = "tile.copy %Q[%c0, %c0] to %q\n" + loop("""
        tile.copy %K[%k, %c0] to %keys
        tile.gemm %q, %keys into %s transpose_b clear
        tile.copy %K[%k, %c0] to %values
        tile.gemm %q, %values into %s transpose_b
    """)
    tiles = dict.fromkeys(["q", "keys", "values"], "shared<128x256xf16>")
    source = program("Q: ?x256xf16, K: ?x256xf16", body, s="fragment<128x128xf32>", **tiles)
    limit = {"sm_80": 166912, "sm_90a": 232448}[target]
    with pytest.raises(TileError, match=f"but the limit on {target} is {limit}") as raised:
        build(source, stages=3, device="sim")
    assert str(raised.value).count("note: 128x256xf16 in 3 stages takes 196608 bytes") == 2
    assert "note: 128x256xf16 takes 65536 bytes" in str(raised.value)


@each_schedule
def test_loaded_tile_is_stored_by_tma(build, options):
    body = loop("tile.copy %A[%c0, %k] to %a\ntile.copy %a to %Y[%c0, %k]")
    kernel = build(program("A: 64x320xf16, Y: 64x320xf16", body, a=TILES["a"]), seed=7, **options)
    assert_same(kernel(A), A)
