# RUN: %pytest %s
"""Hopper's schedules of plain programs: each applies where it should, and changes no result."""

import numpy as np
import pytest
from support import EXAMPLES, assert_same, integers, list_applied, matmul, poison, program

GEMM = (EXAMPLES / "gemm.mlir").read_text()
SMALL = {"block_M": 64, "block_N": 64, "block_K": 32, "stages": 2, "threads": 128}


@pytest.fixture
def grown(device):
    """The simulator gives a persistent grid few blocks, but a GPU needs many points for that."""
    return 21 if device == "cuda" else 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("off", ["", "pair-blocks", "group-blocks", "store-pieces", "persist-grid"])
def test_every_point_of_a_product_runs_once(build, grown, off, seed):
    """Grids with multicast and without, whole and ragged panels, and empty loops."""
    disable = [off] if off else []
    wanted = {"persist-grid", "pair-blocks", "group-blocks", "store-pieces", "overlap-launches"}
    wanted -= {off, "pair-blocks"} if off == "persist-grid" else {off}
    assert list_applied(GEMM, disable, **SMALL) == wanted
    kernel = build(GEMM, disable=disable, seed=seed, **SMALL)
    for rows, columns, k in [(2, 2, 96), (3, 2, 8), (18, 1, 40), (1, 3, 0)]:
        a, b = integers(64 * rows * grown - 5, k), integers(k, 64 * columns * grown - 8)
        assert_same(kernel(a, b), matmul(a, b))


@pytest.mark.parametrize("order", ["rises", "falls"])
@pytest.mark.parametrize("off", ["", "persist-grid"])
@pytest.mark.parametrize("dim", range(3))
def test_every_point_of_an_uneven_grid_runs_once(build, grown, order, off, dim):
    index = "xyz"[dim]
    bounds = f"%c0 to %{index}" if order == "rises" else f"%{index} to %c4"
    body = f"""
        tile.fill %sum, %zero
        tile.pipelined %k = {bounds} step %c1 stages(2) {{
          tile.copy %A[%k, %c0] to %a
          tile.gemm %a, %a into %sum transpose_b
        }}
        tile.copy %sum to %C[%x, %y, %z, %c0, %c0] atomic(add)
    """
    source = program(
        "A: 80x16xf16, C: ?x?x?x64x64xf32, w: index, h: index, d: index",
        body,
        grid=("%w", "%h", "%d"),
        a="shared<64x16xf16>",
        sum="fragment<64x64xf32>",
    )
    disable = [off] if off else []
    assert "balance-blocks" in list_applied(source, disable)
    kernel = build(source, disable=disable)
    a = integers(80, 16)
    terms = np.array([matmul(a[k : k + 64], a[k : k + 64].T) for k in range(5)])
    for own in (4, 5):
        grid = [2, 3 * grown**2]
        grid.insert(dim, own)
        c = np.zeros((*grid, 64, 64), np.float32)
        kernel(a, c, *grid)
        for at in range(own):
            expected = (terms[:at] if order == "rises" else terms[at:4]).sum(0)
            assert (c.take(at, dim) == expected).all()


@pytest.mark.parametrize("splits", [2, 3, 8])
def test_splits_share_the_iterations(build, splits):
    """Both sums start at what the tensor holds, and some blocks have no iteration."""
    body = """
        %m = arith.muli %x, %c64 : index
        tile.copy %C[%m, %c0] to %sum
        tile.copy %C[%m, %c0] to %other
        tile.pipelined %k = %c0 to %end step %c32 stages(2) {
          tile.copy %A[%m, %k] to %a
          tile.copy %B[%k, %c0] to %b
          tile.gemm %a, %b into %sum
          tile.gemm %a, %b into %other
        }
        tile.copy %sum to %C[%m, %c0]
        tile.copy %other to %C[%m, %c0] atomic(add)
    """
    tiles = {"a": "shared<64x32xf16>", "b": "shared<32x64xf16>"}
    tiles |= dict.fromkeys(["sum", "other"], "fragment<64x64xf32>")
    arguments = "A: 128x320xf16, B: 320x64xf16, C: 128x64xf32, end: index"
    source = program(arguments, body, grid=(2,), launch=f"splits({splits})", **tiles)
    assert "split-sums" in list_applied(source)
    kernel = build(source)
    a, b = integers(128, 320), integers(320, 64)
    for end in (0, 64, 320):
        c = integers(128, 64, dtype=np.float32)
        expected = 2 * (c + matmul(a[:, :end], b[:end]))
        kernel(a, b, c, end)
        assert_same(c, expected)


ATTENTION = """
    %m = arith.muli %x, %c128 : index
    tile.copy %Q[%m, %c0] to %q
    tile.fill %out, %zero
    tile.fill %total, %zero
    %two = arith.constant 2.0 : f32
    %hidden = arith.constant -3.0 : f32
    tile.pipelined %n = %c0 to %end step %c32 stages(%stages) {{
      tile.copy %K[%n, %c0] to %k
      tile.copy %V[%n, %c0] to %v
      tile.parallel (%i, %j) in (128, 32) {{
        %row = arith.addi %m, %i : index
        %query = arith.addi %row, %shift : index
        %key = arith.addi %n, %j : index
        %left = arith.index_cast %key : index to {type}
        %right = arith.index_cast %query : index to {type}
        %is_seen = arith.cmpi {predicate}, %left, %right : {type}
        %start = arith.select %is_seen, %zero, %hidden : f32
        tile.store %start, %scores[%i, %j]
      }}
      tile.gemm %q, %k into %scores transpose_b
      tile.parallel (%i) in (128) {{
        %old = tile.load %total[%i]
        %new = arith.mulf %old, %two fastmath<reassoc> : f32
        tile.store %new, %total[%i]
      }}
      tile.reduce add %scores along 1 into %total
      tile.copy %scores to %weights
      tile.gemm %weights, %v into %out
    }}
    tile.copy %total to %Total[%m]
    tile.copy %out to %O[%m, %c0]
"""
COMPARISONS = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}


def check_attention(build, disable=(), type_="i64", predicate="sle", stages=2, shifts=(0,)):
    source = program(
        "Q: 256x16xf16, K: 224x16xf16, V: 224x16xf16, O: 256x16xf32, Total: 256xf32, "
        "end: index, shift: index",
        ATTENTION.format(type=type_, predicate=predicate),
        grid=(2,),
        threads=256,
        q="shared<128x16xf16>",
        k="shared<32x16xf16>",
        v="shared<32x16xf16>",
        scores="fragment<128x32xf32>",
        weights="fragment<128x32xf16>",
        out="fragment<128x16xf32>",
        total="fragment<128xf32>",
    )
    kernel = build(source, disable=disable, stages=stages)
    q, k, v = integers(256, 16), integers(224, 16), integers(224, 16, seed=1)
    dtype = f"{'u' * (predicate[0] == 'u')}int{type_[1:]}"
    for end, shift in [(0, 0), (32, 0), *((224, shift) for shift in shifts)]:
        keys, queries = np.arange(end).astype(dtype), (np.arange(256) + shift).astype(dtype)
        is_seen = COMPARISONS[predicate[1:]](keys, queries[:, None])
        scores = matmul(q, k[:end].T) + np.where(is_seen, 0, -3)
        out, total = poison(256, 16), poison(256)
        kernel(q, k, v, out, total, end, shift)
        assert_same(out, scores @ v[:end])
        assert_same(total, scores @ 2.0 ** ((end - 1 - np.arange(end)) // 32))
    return list_applied(source, disable, stages=stages)


LOOP_SCHEDULES = {"defer-sums", "peel-masks", "delay-gemms", "take-turns"}


@pytest.mark.parametrize("off", sorted(LOOP_SCHEDULES))
def test_attention_without_each_schedule(build, off):
    # Unless the second gemm is delayed, arithmetic stands on both sides of it.
    lost = {off, "take-turns"} if off == "delay-gemms" else {off}
    assert check_attention(build, [off]) & LOOP_SCHEDULES == LOOP_SCHEDULES - lost


def test_one_stage_leaves_no_room_to_overlap(build):
    assert check_attention(build, stages=1) & LOOP_SCHEDULES == {"defer-sums", "peel-masks"}


@pytest.mark.parametrize(
    ("type_", "predicate"),
    [("i64", "sle"), ("i64", "ugt"), ("i32", "slt"), ("i32", "uge"), ("i8", "ule"), ("i16", "sge")],
)
def test_masks_that_wrap_round(build, type_, predicate):
    top = 2 ** (int(type_[1:]) - 1)
    shifts = [0, 31, 32, -1, -97, top - 300, -top + 5]
    assert "peel-masks" in check_attention(build, (), type_, predicate, shifts=shifts)


@pytest.mark.parametrize("type_", ["f16", "f32"])
@pytest.mark.parametrize("columns", [16, 48, 96, 192])
def test_stores_in_a_loop_reuse_their_buffers(build, type_, columns):
    """Odd and even numbers of pieces, in every swizzle. The last store overwrites the first."""
    body = """
        tile.copy %B[%c0, %c0] to %b
        tile.pipelined %k = %c0 to %c192 step %c64 stages(2) {
          tile.copy %A[%k, %c0] to %a
          tile.gemm %a, %b into %sum clear
          %row = arith.remui %k, %c128 : index
          tile.copy %sum to %C[%row, %c0]
          tile.copy %sum to %D[%c0, %c0] atomic(add)
        }
    """
    source = program(
        f"A: 192x16xf16, B: 16x{columns}xf16, C: 120x{columns}x{type_}, D: 64x{columns}xf32",
        body,
        a="shared<64x16xf16>",
        b=f"shared<16x{columns}xf16>",
        sum=f"fragment<64x{columns}xf32>",
    )
    kernel = build(source)
    assert ("cp.reduce.async.bulk" in kernel.assembly) == (kernel.target == "sm_90a")
    a, b = integers(192, 16), integers(16, columns)
    c, d = poison(120, columns, dtype=f"float{type_[1:]}"), np.ones((64, columns), np.float32)
    kernel(a, b, c, d)
    product = matmul(a, b)
    assert_same(c, np.concatenate([product[128:], product[64:120]]))
    assert_same(d, 1 + product.reshape(3, 64, columns).sum(0))


def test_reductions_keep_their_order_without_fast_math(build):
    body = """
        tile.fill %total, %zero
        scf.for %k = %c0 to %c32 step %c16 {
          tile.copy %X[%c0, %k] to %terms
          tile.reduce add %terms along 1 into %total
        }
        tile.copy %total to %Y[%c0]
    """
    tiles = {"terms": "fragment<64x16xf32>", "total": "fragment<64xf32>"}
    x = np.zeros((64, 32), np.float32)
    x[:, [0, 15, 16]] = 1e8, -1e8, 1
    assert_same(build(program("X: 64x32xf32, Y: 64xf32", body, **tiles))(x), np.ones(64))


@pytest.mark.parametrize("type_", ["f16", "f32"])
def test_only_wide_sums_are_split_unasked(build, type_):
    """The iterations add and subtract 8192 in turn, so every other one alone overflows f16."""
    body = f"""
        %none = arith.constant 0.0 : {type_}
        tile.fill %sum, %none
        tile.pipelined %k = %c0 to %c2048 step %c32 stages(2) {{
          tile.copy %A[%c0, %k] to %a
          tile.copy %B[%k, %c0] to %b
          tile.gemm %a, %b into %sum
        }}
        tile.copy %sum to %C[%c0, %c0]
    """
    tiles = {"a": "shared<64x32xf16>", "b": "shared<32x64xf16>", "sum": f"fragment<64x64x{type_}>"}
    source = program("A: 64x2048xf16, B: 2048x64xf16, C: 64x64xf32", body, **tiles)
    assert ("split-sums" in list_applied(source)) == (type_ == "f32")
    a = np.full((64, 2048), 16, np.float16)
    b = np.tile(np.repeat([16, -16], 32), (64, 32)).T.astype(np.float16, order="C")
    assert_same(build(source)(a, b), np.zeros((64, 64)))
