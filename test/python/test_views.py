# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80 -k gemm
# RUN: %pytest %s --target=gfx942 -k gemm
"""Slices, reshapes and bit views share the elements of their tile."""

import numpy as np
import pytest
from support import (
    DTYPES,
    assert_paths,
    assert_same,
    each_space,
    gemm_instructions,
    integers,
    matmul,
    numbered,
    origin,
    program,
    spell,
    warp_instruction,
)

READS_COPY = "gemm reads a copy of its operand"
CORNERS = [
    (0, 0),
    (4, 8),
    (3, 5),
    (12, 20),
    (-3, -5),
    (16, 0),
    (0, -16),
    (2**32, 0),
    (1, 2**32 + 1),
]


def region(corner, shape, whole):
    """Which elements of a region lie inside `whole`, and where."""
    rows, columns = np.indices(shape) + np.reshape(corner, (2, 1, 1))
    inside = (rows >= 0) & (rows < whole[0]) & (columns >= 0) & (columns < whole[1])
    return inside, (rows[inside], columns[inside])


@each_space
def test_slice_pads_and_drops_at_every_edge(build, space):
    body = f"""
        tile.copy %X[%c0, %c0] to %t
        %part = tile.slice %t[%top, %left] {space}<8x16xf32>
        tile.copy %part to %Copied[%c0, %c0]
        tile.parallel (%i, %j) in (9, 17) {{
          %value = tile.load %part[%i, %j] pad(-1.0 : f32)
          tile.store %value, %Loaded[%i, %j]
        }}
        tile.copy %New[%c0, %c0] to %part
        tile.store %zero, %part[%c8, %c0]
        tile.copy %t to %Y[%c0, %c0]
    """
    arguments = "top: index, left: index, X: 16x32xf32, New: 8x16xf32, "
    arguments += "Copied: 8x16xf32, Loaded: 9x17xf32, Y: 16x32xf32"
    kernel = build(program(arguments, body, t=f"{space}<16x32xf32>"))
    x, new = numbered(16, 32), -numbered(8, 16)
    for corner in CORNERS:
        inside, places = region(corner, new.shape, x.shape)
        part, whole = np.zeros(new.shape), x.copy()
        part[inside], whole[places] = x[places], new[inside]
        copied, loaded, y = kernel(*corner, x, new)
        assert_same(copied, part)
        assert_same(loaded, np.pad(np.where(inside, part, -1), (0, 1), constant_values=-1))
        assert_same(y, whole)


@each_space
@pytest.mark.parametrize("along", [(0, 1), (0, 2), (1, 2)], ids=str)
def test_slice_of_a_slice_with_fewer_dimensions(build, space, along):
    body = f"""
        tile.copy %X[%c0, %c0, %c0] to %t
        %plane = tile.slice %t[%c1, %c2, %c3] along {list(along)} {space}<4x4xf32>
        %column = tile.slice %plane[%c2, %c1] along [0] {space}<3xf32>
        tile.fill %column, %zero
        tile.copy %t to %Y[%c0, %c0, %c0]
    """
    x = numbered(8, 8, 8)
    found = build(program("X: 8x8x8xf32, Y: 8x8x8xf32", body, t=f"{space}<8x8x8xf32>"))(x)
    plane = x[tuple(slice(d + 1, d + 5) if d in along else d + 1 for d in range(3))]
    plane[2:, 1] = 0
    assert_same(found, x)


@each_space
@pytest.mark.parametrize(
    ("op", "expected"),
    [("tile.copy %from to %onto", lambda x: x), ("tile.cumsum %from along 0 to %onto", np.cumsum)],
    ids=["copy", "cumsum"],
)
def test_overlapping_slices_are_read_first(build, space, op, expected):
    body = f"""
        tile.copy %X[%c0] to %t
        %from = tile.slice %t[%source] {space}<500xf32>
        %onto = tile.slice %t[%dest] {space}<500xf32>
        {op}
        tile.copy %t to %Y[%c0]
    """
    arguments = "source: index, dest: index, X: 512xf32, Y: 512xf32"
    kernel = build(program(arguments, body, t=f"{space}<512xf32>"))
    for source, dest in [(0, 7), (7, 0)]:
        x = numbered(512)
        found = kernel(source, dest, x)
        x[dest : dest + 500] = expected(x[source : source + 500])
        assert_same(found, x)


@pytest.mark.parametrize(
    ("type_", "transposes"),
    [("f16", ""), ("f16", "transpose_a transpose_b"), ("i8", "transpose_b")],
)
@pytest.mark.parametrize("corner", [(0, 0), (8, 16), (64, 32), (24, 48)], ids=str)
def test_gemm_reads_an_aligned_slice_in_place(build, type_, transposes, corner):
    top, left = corner
    sum_type = "64x64x" + ("i32" if type_ == "i8" else "f32")
    body = f"""
        tile.copy %X[%c0, %c0] to %t
        %a = tile.slice %t[%c{top}, %c{left}] shared<64x64x{type_}>
        %b = tile.slice %t[%c{left}, %c64] shared<64x64x{type_}>
        tile.gemm %a, %b into %sum clear {transposes}
        tile.copy %sum to %C[%c0, %c0]
    """
    tiles = {"t": f"shared<128x128x{type_}>", "sum": f"fragment<{sum_type}>"}
    kernel = build(program(f"X: 128x128x{type_}, C: {sum_type}", body, **tiles))
    assert gemm_instructions(kernel)
    assert READS_COPY not in kernel.remarks
    x = integers(128, 128, dtype=DTYPES[type_])
    a, b = x[top:, left:][:64, :64], x[left:, 64:][:64]
    assert_same(kernel(x), matmul(a.T if "_a" in transposes else a, b.T if transposes else b))


@pytest.mark.parametrize("stages", [0, 3])
def test_gemm_walks_the_slices_of_loaded_tiles(build, stages):
    body = """
        tile.fill %sum, %zero
        tile.pipelined %k = %c0 to %c5 step %c1 stages(%stages) {
          tile.copy %A[%k, %c0, %c0] to %a
          tile.copy %B[%k, %c0, %c0, %c0] to %b
          scf.for %n = %c0 to %c4 step %c1 {
            %left = arith.muli %n, %c16 : index
            %columns = tile.slice %a[%c0, %left] shared<64x16xf16>
            %plane = tile.slice %b[%n, %c0, %c0] shared<16x32xf16>
            tile.gemm %columns, %plane into %sum
          }
        }
        tile.copy %sum to %C[%c0, %c0]
    """
    tiles = {"a": "shared<64x64xf16>", "b": "shared<4x16x32xf16>", "sum": "fragment<64x32xf32>"}
    source = program("A: 5x64x64xf16, B: 5x4x16x32xf16, C: 64x32xf32", body, **tiles)
    kernel = build(source, stages=stages)
    assert_paths(kernel, {"stages": stages})
    assert READS_COPY not in kernel.remarks
    a, b = integers(5, 64, 64), integers(5, 4, 16, 32)
    assert_same(kernel(a, b), matmul(a, b.reshape(5, 64, 32)).sum(0))


@each_space
def test_gemm_on_slices_anywhere(build, space):
    body = f"""
        tile.copy %X[%c0, %c0] to %t
        tile.copy %X[%c0, %c0] to %sums
        %a = tile.slice %t[%top, %left] {space}<16x16xf16>
        %sum = tile.slice %sums[%left, %top] fragment<16x16xf32>
        tile.gemm %a, %a into %sum
        tile.copy %sums to %C[%c0, %c0]
    """
    tiles = {"t": f"{space}<32x32xf16>", "sums": "fragment<32x32xf32>"}
    kernel = build(program("top: index, left: index, X: 32x32xf16, C: 32x32xf32", body, **tiles))
    assert gemm_instructions(kernel) == {warp_instruction(kernel)}
    assert (READS_COPY in kernel.remarks) == (space == "shared")
    x = integers(32, 32)
    for corner in CORNERS:
        a, expected = np.zeros((16, 16)), x.astype(np.float32)
        inside, places = region(corner, a.shape, x.shape)
        a[inside] = x[places]
        inside, places = region(corner[::-1], a.shape, x.shape)
        expected[places] += matmul(a, a)[inside]
        assert_same(kernel(*corner, x), expected)


def test_gemm_on_a_reshaped_tile(build):
    body = """
        tile.copy %X[%c0] to %words
        %a = tile.view %words shared<64x16xf16>
        %b = tile.view %words shared<16x64xf16>
        tile.gemm %a, %b into %sum clear
        tile.copy %sum to %C[%c0, %c0]
    """
    tiles = {"words": "shared<512xi32>", "sum": "fragment<64x64xf32>"}
    kernel = build(program("X: 512xi32, C: 64x64xf32", body, **tiles))
    assert gemm_instructions(kernel)
    x = integers(64, 16)
    assert_same(kernel(x.ravel().view(np.int32)), matmul(x, x.reshape(16, 64)))


@each_space
@pytest.mark.parametrize(
    ("shape", "type_", "seen", "seen_type"),
    [
        ((6, 40), "i32", (5, 3, 16), "i32"),
        ((7, 9), "f32", (63,), "i32"),
        ((16, 64), "f16", (512,), "i32"),
        ((16, 16), "i32", (32, 32), "i8"),
        ((8, 3), "i16", (6,), "i64"),
        ((24,), "i64", (3, 32), "bf16"),
        ((4, 32), "i8", (128,), "f8E5M2"),
    ],
    ids=str,
)
def test_view_reads_and_writes_the_same_bits(build, space, shape, type_, seen, seen_type):
    whole, view = spell(shape, type_), spell(seen, seen_type)
    body = f"""
        tile.copy %X[{origin(shape)}] to %t
        %v = tile.view %t {space}<{view}>
        tile.copy %v to %Seen[{origin(seen)}]
        tile.copy %New[{origin(seen)}] to %v
        tile.copy %t to %Y[{origin(shape)}]
    """
    arguments = f"X: {whole}, New: {view}, Seen: {view}, Y: {whole}"
    kernel = build(program(arguments, body, t=f"{space}<{whole}>"))
    size = np.prod(shape) * np.dtype(DTYPES[type_]).itemsize
    old, new = np.random.default_rng(0).integers(0, 256, (2, size), np.uint8)
    found = kernel(
        old.view(DTYPES[type_]).reshape(shape), new.view(DTYPES[seen_type]).reshape(seen)
    )
    assert_same(found[0].ravel().view(np.uint8), old)
    assert_same(found[1].ravel().view(np.uint8), new)


@each_space
def test_threads_write_the_bytes_of_one_word(build, space):
    body = f"""
        tile.copy %X[%c0, %c0] to %t
        %row = tile.slice %t[%c1, %c4] {space}<24xi32>
        %bytes = tile.view %row {space}<96xi8>
        tile.parallel (%i) in (90) {{
          %at = arith.subi %c92, %i : index
          %number = arith.index_cast %i : index to i8
          tile.store %number, %bytes[%at]
        }}
        tile.copy %t to %Y[%c0, %c0]
    """
    x = -numbered(3, 32, dtype=np.int32)
    found = build(program("X: 3x32xi32, Y: 3x32xi32", body, t=f"{space}<3x32xi32>"))(x)
    x[1, 4:28].view(np.int8)[92:2:-1] = np.arange(90)
    assert_same(found, x)


@each_space
def test_groups_are_reduced_through_a_reshape(build, space):
    body = f"""
        tile.copy %X[%c0, %c0] to %t
        %groups = tile.view %t {space}<8x4x16xf32>
        %half = tile.slice %both[%c0, %c4] {space}<8x4xf32>
        tile.fill %both, %zero
        tile.reduce add %groups along 2 into %half clear
        tile.copy %both to %Y[%c0, %c0]
    """
    tiles = {"t": f"{space}<8x64xf32>", "both": f"{space}<8x8xf32>"}
    x = numbered(8, 64)
    found = build(program("X: 8x64xf32, Y: 8x8xf32", body, **tiles))(x)
    assert_same(found, np.pad(x.reshape(8, 4, 16).sum(2), ((0, 0), (4, 0))))
