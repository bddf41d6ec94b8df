# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80 -k tensor_cores
"""What copies, gemms and parallel loops compute, on every path."""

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
    is_hopper,
    matmul,
    numbered,
    poison,
    program,
)


def gemm_program(m, n, k, *, type_="f16", transposes="", flags="", threads=128):
    """The tensors are f32, so that every type of operand can come from NumPy."""
    a = f"{k}x{m}" if "a" in transposes else f"{m}x{k}"
    b = f"{n}x{k}" if "b" in transposes else f"{k}x{n}"
    words = " ".join(f"transpose_{side}" for side in transposes)
    body = f"""
        tile.copy %A[%c0, %c0] to %a
        tile.copy %B[%c0, %c0] to %b
        tile.gemm %a, %b into %sum {words} clear {flags}
        tile.gemm %a, %b into %sum {words}
        tile.copy %sum to %C[%c0, %c0]
    """
    return program(
        f"A: {a}xf32, B: {b}xf32, C: {m}x{n}xf32",
        body,
        threads=threads,
        a=f"shared<{a}x{type_}>",
        b=f"shared<{b}x{type_}>",
        sum=f"fragment<{m}x{n}xf32>",
    )


def check_gemm(kernel, m, n, k, transposes=""):
    a, b = integers(m, k, dtype=np.float32), integers(k, n, dtype=np.float32, seed=1)
    found = kernel(a.T.copy() if "a" in transposes else a, b.T.copy() if "b" in transposes else b)
    assert_same(found, 2 * matmul(a, b))


@pytest.mark.parametrize("transposes", ["", "a", "b", "ab"])
@pytest.mark.parametrize(
    ("type_", "m", "n", "k"),
    [
        ("f16", 64, 8, 16),
        ("bf16", 128, 48, 32),
        ("f16", 64, 96, 48),
        ("bf16", 128, 128, 128),
        ("f16", 64, 24, 64),
    ],
)
def test_tensor_cores_read_every_layout(build, transposes, type_, m, n, k):
    kernel = build(gemm_program(m, n, k, type_=type_, transposes=transposes))
    form = "k16" if is_hopper(kernel) else "m16n8k16.row.col"
    assert f"{form}.f32.{type_}.{type_}" in kernel.ptx
    check_gemm(kernel, m, n, k, transposes)


@pytest.mark.parametrize("transposes", ["", "ab"])
@pytest.mark.parametrize(("policy", "n"), [("full_row", 192), ("full_col", 48), ("square", 192)])
def test_warp_policy_changes_only_the_split(build, transposes, policy, n):
    source = gemm_program(
        256, 192, 32, transposes=transposes, flags=f"policy({policy})", threads=512
    )
    kernel = build(source)
    assert (f"m64n{n}k16" if is_hopper(kernel) else "m16n8k16") in kernel.ptx
    check_gemm(kernel, 256, 192, 32, transposes)


@pytest.mark.parametrize("transposes", ["", "a", "b", "ab"])
@pytest.mark.parametrize(("type_", "m", "n", "k"), [("f32", 64, 64, 16), ("bf16", 9, 17, 5)])
def test_scalar_gemm(build, transposes, type_, m, n, k):
    kernel = build(gemm_program(m, n, k, type_=type_, transposes=transposes))
    assert not gemm_instructions(kernel)
    assert "scalar multiply-add" in kernel.remarks
    check_gemm(kernel, m, n, k, transposes)


@pytest.mark.parametrize(
    ("m", "n", "k", "threads"), [(8, 16, 64, 256), (64, 64, 8, 128), (64, 64, 24, 128)]
)
def test_gemm_too_small_for_an_instruction(build, m, n, k, threads):
    kernel = build(gemm_program(m, n, k, threads=threads))
    assert not gemm_instructions(kernel)
    assert "scalar multiply-add" in kernel.remarks
    check_gemm(kernel, m, n, k)


def test_f32_gemm_does_not_round_its_operands(build):
    a = np.full((64, 64), 1 + 2**-12, np.float32)
    assert_same(
        build(gemm_program(64, 64, 64, type_="f32"))(a, np.eye(64, dtype=np.float32)), 2 * a
    )


@each_space
@pytest.mark.parametrize("type_", ["i8", "i16", "i32", "i64", "f16", "f32"])
@pytest.mark.parametrize("shape", [(40, 64), (33, 48), (5, 7), (300, 16), (8, 320)], ids=str)
def test_copy_pads_and_drops_at_every_edge(build, space, type_, shape):
    rows, columns = shape
    body = """
        %left = arith.muli %step, %c16 : index
        tile.copy %X[%top, %left] to %t
        tile.copy %t to %Whole[%c0, %c0]
        tile.copy %t to %Y[%top, %left]
    """
    tensors = f"X: 50x80x{type_}, Y: 50x80x{type_}, Whole: {rows}x{columns}x{type_}"
    tile = f"{space}<{rows}x{columns}x{type_}>"
    kernel = build(program("top: index, step: index, " + tensors, body, t=tile))
    x = np.arange(1, 4001).reshape(50, 80).astype(DTYPES[type_])
    for top, left in [(0, 0), (30, 48), (-3, -16), (2**32, 0), (0, -(2**32)), (50, 80)]:
        y = poison(50, 80, dtype=x.dtype)
        expected_y, expected_whole = y.copy(), np.zeros(shape, x.dtype)
        for i, j in itertools.product(range(rows), range(columns)):
            if 0 <= top + i < 50 and 0 <= left + j < 80:
                expected_y[top + i, left + j] = expected_whole[i, j] = x[top + i, left + j]
        assert_same(kernel(top, left // 16, x, y), expected_whole)
        assert_same(y, expected_y)


@each_space
def test_store_far_outside_is_dropped(build, space):
    body = """
        %row = arith.maxsi %top, %c0 : index
        tile.fill %t, %zero
        tile.copy %t to %Y[%row, %c0]
    """
    kernel = build(program("top: index, Y: 8x32xf32", body, t=f"{space}<8x32xf32>"))
    y = np.ones((8, 32), np.float32)
    for top in (2**31 - 1, 2**31, 2**32, 2**32 + 2):
        kernel(top, y)
    assert_same(y, np.ones((8, 32)))


@each_space
def test_pad_value_and_conversion(build, space):
    body = """
        tile.copy %X[%c0, %c0] to %t pad(-7.5 : f16)
        tile.copy %t to %Y[%c0, %c0]
    """
    kernel = build(program("X: 3x8xf16, Y: 4x16xi16", body, t=f"{space}<4x16xf32>"))
    x = integers(3, 8) * np.float16(1.75)
    assert_same(kernel(x), np.trunc(np.pad(x, ((0, 1), (0, 8)), constant_values=-7.5)))


@each_space
def test_rounding_to_bf16(build, space):
    body = "tile.copy %X[%c0] to %t\ntile.copy %t to %Y[%c0]"
    kernel = build(program("X: 4xf32, Y: 4xf32", body, t=f"{space}<4xbf16>"))
    x = np.array([1 + 2**-8, 1 + 3 * 2**-8, 2**-130, np.nan], np.float32)
    assert_same(kernel(x), [1, 1 + 2**-6, 2**-130, np.nan])


@each_space
@pytest.mark.parametrize("along", [(1, 3), (0, 2), (2, 3)])
def test_region_with_unit_dimensions(build, space, along):
    origin = ", ".join("%c0" if dim in along else "%c1" for dim in range(4))
    body = f"tile.copy %X[{origin}] to %t along {list(along)}\ntile.copy %t to %Y[%c0, %c0]"
    kernel = build(program("X: 16x16x16x16xf32, Y: 16x16xf32", body, t=f"{space}<16x16xf32>"))
    x = np.arange(16**4, dtype=np.float32).reshape(16, 16, 16, 16)
    assert_same(kernel(x), x[tuple(slice(None) if dim in along else 1 for dim in range(4))])


@each_space
@pytest.mark.parametrize("width", [466, 464, 512])
def test_store_into_a_view_leaves_the_rest(build, space, width):
    body = """
        %n = arith.muli %x, %c128 : index
        tile.fill %t, %value
        tile.copy %t to %Y[%c0, %n]
    """
    arguments = "value: i8, Y: 32x?xi8, strided<[?, 1], offset: ?>"
    whole = poison(32, 512, dtype=np.int8)
    build(program(arguments, body, grid=(4,), t=f"{space}<32x128xi8>"))(3, whole[:, :width])
    assert_same(whole, np.broadcast_to(np.where(np.arange(512) < width, 3, 99), whole.shape))


def test_any_strides(build):
    body = "tile.copy %X[%c0, %c0] to %t\ntile.copy %t to %Y[%c0, %c0]"
    arguments = "X: ?x?xf32, strided<[?, ?], offset: ?>, Y: 16x16xf32"
    kernel = build(program(arguments, body, t="shared<16x16xf32>"))
    x = np.arange(1024, dtype=np.float32).reshape(32, 32)
    for view in (x[:16, :16], x[::2, 1::2], x.T[:16, :16], np.broadcast_to(x[0, :16], (16, 16))):
        assert_same(kernel(view), view)


@pytest.mark.parametrize("threads", [32, 96, 128, 1024])
@pytest.mark.parametrize("width", [1185, 1184])
def test_parallel_loop_with_control_flow(build, threads, width):
    body = """
        tile.parallel (%i, %j) in (3, 1200) {
          %left = arith.subi %c1200, %j : index
          %quotient = arith.divui %c4800, %left : index
          %count = arith.minui %quotient, %c6 : index
          %total = scf.for %n = %c0 to %count step %c1 iter_args(%partial = %zero) -> f32 {
            %term = tile.load %X[%i, %n]
            %next = arith.addf %partial, %term : f32
            scf.yield %next : f32
          }
          tile.store %total, %Y[%i, %j]
        }
    """
    x, y = integers(3, 5, dtype=np.float32), poison(3, width)
    build(program("X: 3x5xf32, Y: 3x?xf32", body, threads=threads))(x, y)
    assert_same(y, np.cumsum(x, 1)[:, np.minimum(4800 // (1200 - np.arange(width)), 5) - 1])


def test_transposed_use_of_a_fragment(build):
    body = """
        tile.copy %X[%c0, %c0] to %f
        tile.parallel (%i, %j) in (48, 48) {
          %own = tile.load %f[%i, %j]
          %mirror = tile.load %f[%j, %i]
          %difference = arith.subf %own, %mirror : f32
          tile.store %difference, %Y[%i, %j]
        }
    """
    kernel = build(program("X: 48x48xf32, Y: 48x48xf32", body, f="fragment<48x48xf32>"))
    x = integers(48, 48, dtype=np.float32)
    assert_same(kernel(x), x - x.T)
    assert kernel.assembly
    assert "goes through shared memory" in kernel.remarks


def test_replicated_fragment_counts_once(build):
    body = """
        tile.copy %X[%c0] to %row
        tile.parallel (%i, %j) in (8, 64) {
          %value = tile.load %row[%i]
          tile.store %value, %Y[%i, %j]
        }
        tile.parallel (%i) in (8) {
          %value = tile.load %row[%i]
          %old = tile.load %Total[%i]
          %new = arith.addf %old, %value : f32
          tile.store %new, %Total[%i]
        }
    """
    kernel = build(program("X: 8xf32, Total: 8xf32, Y: 8x64xf32", body, row="fragment<8xf32>"))
    x, total = np.arange(8, dtype=np.float32), np.full(8, 5, np.float32)
    assert_same(kernel(x, total), np.repeat(x[:, None], 64, 1))
    assert_same(total, x + 5)


def test_half_of_a_fragment_is_spread(build):
    body = """
        tile.copy %X[%c0] to %f
        tile.fill %t, %zero
        tile.parallel (%i) in (4) {
          %value = tile.load %f[%i]
          scf.for %j = %c0 to %c64 step %c1 {
            tile.store %value, %t[%i, %j]
          }
        }
        tile.copy %t to %Y[%c0, %c0]
    """
    kernel = build(
        program("X: 8xf32, Y: 8x64xf32", body, f="fragment<8xf32>", t="shared<8x64xf32>")
    )
    x = np.arange(1, 9, dtype=np.float32)
    assert_same(kernel(x), np.repeat((x * (x <= 4))[:, None], 64, 1))


def test_barriers_order_partial_overwrites(build):
    body = """
        tile.fill %t, %zero
        tile.parallel (%i, %j) in (40, 128) {
          %value = tile.load %X[%i, %j]
          tile.store %value, %t[%i, %j]
        }
        tile.reduce add %t along 0 into %sums clear
        tile.copy %sums to %Y[%c0]
    """
    x = integers(64, 128, dtype=np.float32)
    tiles = {"t": "shared<64x128xf32>", "sums": "fragment<128xf32>"}
    kernel = build(program("X: 64x128xf32, Y: 128xf32", body, threads=512, **tiles))
    assert_same(kernel(x), x[:40].sum(0))


def test_index_from_beyond_a_tensor_is_zero(build):
    body = """
        scf.for %n = %c0 to %count step %c1 {
          %loaded = tile.load %Rows[%n]
          %row = arith.index_cast %loaded : i32 to index
          %start = arith.muli %row, %c48 : index
          tile.copy %X[%start] to %f
          tile.copy %f to %Y[%n, %c0]
        }
    """
    rows, x = np.arange(8, 0, -1, dtype=np.int32), numbered(480)
    y = poison(13, 48)
    arguments = "Rows: 8xi32, X: 480xf32, Y: 13x48xf32, count: index"
    build(program(arguments, body, f="fragment<48xf32>"))(rows, x, y, 13)
    assert_same(y, x.reshape(10, 48)[np.pad(rows, (0, 5))])


def test_block_wide_load_and_store(build):
    body = """
        tile.copy %X[%c0, %c0] to %f
        scf.for %n = %c0 to %c5 step %c1 {
          %old = tile.load %Y[%c0]
          %term = tile.load %f[%n, %n]
          %new = arith.addf %old, %term : f32
          tile.store %new, %Y[%c0]
        }
    """
    x, y = np.arange(256, dtype=np.float32).reshape(16, 16), np.ones(1, np.float32)
    build(program("X: 16x16xf32, Y: 1xf32", body, threads=256, f="fragment<16x16xf32>"))(x, y)
    assert_same(y, [1 + np.trace(x[:5, :5])])


@pytest.mark.parametrize("width", [16, 32, 64])
@pytest.mark.parametrize("count", [1, 32])
def test_small_tile_does_not_misalign_the_next(build, width, count):
    body = """
        tile.copy %S[%c0] to %small
        tile.copy %X[%c0, %c0] to %t
        tile.copy %t to %Y[%c0, %c0]
        tile.copy %small to %T[%c0]
    """
    shape = f"128x{width}xf16"
    arguments = f"S: {count}xi32, X: {shape}, T: {count}xi32, Y: {shape}"
    kernel = build(program(arguments, body, small=f"shared<{count}xi32>", t=f"shared<{shape}>"))
    assert ("cp.async.bulk.tensor" in kernel.assembly) == is_hopper(kernel)
    x = integers(128, width)
    small, y = kernel(np.full(count, 7, np.int32), x)
    assert_same(small, [7] * count)
    assert_same(y, x)


@pytest.mark.parametrize(
    "launch", ["", "rasterize(rows 3)", "rasterize(columns 4)", "rasterize(rows 99)"]
)
def test_every_block_runs_once(build, launch):
    body = """
        %old = tile.load %Y[%z, %y, %x]
        %one = arith.constant 1 : i32
        %new = arith.addi %old, %one : i32
        tile.store %new, %Y[%z, %y, %x]
    """
    kernel = build(program("n: index, Y: 2x7x10xi32", body, grid=("%n", 7, 2), launch=launch))
    y = np.zeros((2, 7, 10), np.int32)
    for width in (0, -1, 10):
        kernel(width, y)
    assert_same(y, np.ones(y.shape))


def test_arithmetic_rounds_as_written(build):
    body = """
        tile.parallel (%i) in (512) {
          %value = tile.load %X[%i]
          %square = arith.mulf %value, %value : f32
          %total = arith.addf %square, %offset : f32
          %root = math.sqrt %total : f32
          %ratio = arith.divf %value, %root : f32
          %largest = arith.maximumf %ratio, %zero : f32
          %chosen = arith.select %clamp, %largest, %ratio : f32
          tile.store %chosen, %Y[%i]
        }
    """
    kernel = build(program("offset: f32, clamp: i1, X: 512xf32, Y: 512xf32", body))
    x = np.random.default_rng(0).standard_normal(512, np.float32)
    x[0] = np.nan
    ratio = x / np.sqrt(x * x + np.float32(0.3))
    assert_same(kernel(0.3, False, x), ratio)
    assert_same(kernel(0.3, True, x), np.maximum(ratio, 0))


def test_launches_run_in_order(build):
    source = """
      !vector = memref<256xf32>
      !half = memref<128xf32, strided<[1], offset: 128>>
      !tile = !tile.shared<128xf32>
      func.func @shift(%X: !vector, %Scratch: !vector, %Y: memref<128xf32>) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %upper = memref.subview %Scratch[128] [128] [1] : !vector to !half
        tile.launch (%x) in (%c1) threads(64) {
          %t = tile.shared : !tile
          tile.copy %X[%c0] to %t : !vector to !tile
          tile.copy %t to %upper[%c0] : !tile to !half
        }
        tile.launch (%x) in (%c1) threads(32) {
          %c128 = arith.constant 128 : index
          %t = tile.shared : !tile
          tile.copy %Scratch[%c128] to %t : !vector to !tile
          tile.copy %t to %Y[%c0] : !tile to memref<128xf32>
        }
        return
      }
    """
    x = np.arange(256, dtype=np.float32)
    assert_same(build(source)(x, poison(256)), x[:128])


@pytest.mark.parametrize("op", ["divsi", "divui", "remsi", "remui", "ceildivsi", "floordivsi"])
def test_spare_threads_do_not_divide(build, op):
    body = f"""
        tile.parallel (%i) in (100) {{
          %a = tile.load %A[%i]
          %b = tile.load %B[%i]
          %c = arith.{op} %a, %b : i32
          tile.store %c, %C[%i]
        }}
    """
    kernel = build(program("A: 100xi32, B: 100xi32, C: 100xi32", body))
    assert count(kernel, "comparison")
    a, b = np.arange(100, dtype=np.int32), np.arange(100, dtype=np.int32) % 7 + 1
    assert_same(kernel(a, b), {"rem": a % b, "cei": -(-a // b)}.get(op[:3], a // b))


@pytest.mark.parametrize("shape", [(1024, 1024), (128, 2048)], ids=str)
def test_long_loop_over_a_short_fragment(build, shape):
    rows, columns = shape
    body = f"""
        tile.copy %X[%c0] to %f
        tile.parallel (%i, %j) in ({rows}, {columns}) {{
          %value = tile.load %f[%j]
          tile.store %value, %Y[%i, %j]
        }}
    """
    arguments = f"X: {columns}xf32, Y: {rows}x{columns}xf32"
    kernel = build(program(arguments, body, f=f"fragment<{columns}xf32>"))
    assert len(kernel.assembly) < 100_000
    x = np.arange(columns, dtype=np.float32)
    assert_same(kernel(x), np.broadcast_to(x, shape))


def test_launch_in_a_host_loop_on_a_chosen_view(build):
    source = """
      !matrix = memref<8x8xf32>
      !flipped = memref<8x8xf32, strided<[1, 8]>>
      !row = !tile.shared<8xf32>
      func.func @rows(%first: i1, %A: !matrix, %B: !matrix, %C: !matrix) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %chosen = arith.select %first, %A, %B : !matrix
        %flipped = memref.transpose %chosen (i, j) -> (j, i) : !matrix to !flipped
        affine.for %i = 0 to 8 {
          tile.launch (%x) in (%c1) threads(32) {
            %t = tile.shared : !row
            tile.copy %flipped[%i, %c0] to %t : !flipped to !row
            tile.copy %t to %C[%i, %c0] : !row to !matrix
          }
          tile.launch (%x) in (%c1) threads(32) {}
        }
        return
      }
    """
    kernel = build(source)
    assert count(kernel, "kernel") == 2
    a, b = integers(8, 8, dtype=np.float32), integers(8, 8, dtype=np.float32, seed=1)
    assert_same(kernel(True, a, b), a.T)
    assert_same(kernel(False, a, b), b.T)


@pytest.mark.parametrize("op", ["isfinite", "isinf", "isnan"])
@pytest.mark.parametrize("type_", ["f16", "bf16", "f32"])
def test_classes_of_floats(build, op, type_):
    body = f"""tile.parallel (%i) in (6) {{
        %value = tile.load %X[%i]
        %holds = math.{op} %value : {type_}
        %number = arith.extui %holds : i1 to i32
        tile.store %number, %Y[%i]
    }}"""
    x = np.array([0, -1.5, 60000, np.inf, -np.inf, np.nan], np.float32)
    kernel = build(program(f"X: 6x{type_}, Y: 6xi32", body))
    assert_same(kernel(x.astype(DTYPES[type_])), getattr(np, op)(x))
