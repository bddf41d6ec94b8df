# RUN: %pytest %s
# RUN: %pytest %s --target=sm_80
# RUN: %pytest %s --target=gfx1100
"""Tensors whose addresses and rows are too odd for TMA, cp.async or wide accesses."""

import numpy as np
import pytest
from support import (
    DTYPES,
    EXAMPLES,
    assert_same,
    gemm_instructions,
    integers,
    is_amd,
    matmul,
    poison,
    prefetches,
    program,
)


def embed(x, offset, gap):
    """A copy of `x` amid poison, `offset` elements past a multiple of 16 bytes, and all of that."""
    rows, columns = x.shape
    whole = poison(64 + rows * (columns + gap), dtype=x.dtype)
    first = -whole.ctypes.data % 16 // x.itemsize + 16 + offset
    view = whole[first:][: rows * (columns + gap)].reshape(rows, -1)[:, :columns]
    view[...] = x
    return view, whole


@pytest.mark.parametrize(("type_", "sum_type"), [("f16", "f16"), ("i8", "i32")])
def test_gemm_on_views(build, type_, sum_type):
    body = """
        tile.pipelined %k = %c0 to %c160 step %c32 stages(3) {
          tile.copy %A[%c0, %k] to %a
          tile.copy %B[%c0, %k] to %b
          %first = arith.cmpi eq, %k, %c0 : index
          tile.gemm %a, %b into %sum transpose_b clear_if(%first)
        }
        tile.copy %sum to %C[%c0, %c0]
    """
    view = "strided<[?, 1], offset: ?>"
    source = program(
        f"A: ?x?x{type_}, {view}, B: ?x?x{type_}, {view}, C: ?x?x{sum_type}, {view}",
        body,
        a=f"shared<64x32x{type_}>",
        b=f"shared<16x32x{type_}>",
        sum=f"fragment<64x16x{sum_type}>",
    )
    kernel = build(source)
    assert gemm_instructions(kernel)
    assert is_amd(kernel) or "cp.async" in kernel.ptx
    # In the last two, aligned rows end in the middle of a vector.
    for depth, offset, gap in [
        (144, 1, 0),
        (144, 0, 1),
        (144, 2, 2),
        (144, 4, 0),
        (139, 0, 5),
        (138, 0, 6),
    ]:
        a, b = (integers(rows, depth, dtype=DTYPES[type_]) for rows in (61, 11))
        c, whole = embed(poison(61, 11, dtype=DTYPES[sum_type]), offset, gap)
        kernel(embed(a, offset, gap)[0], embed(b, offset, gap)[0], c)
        assert_same(c, matmul(a, b.T))
        c[...] = poison(1, dtype=c.dtype)
        assert_same(whole, poison(len(whole), dtype=c.dtype))


@pytest.mark.parametrize(("type_", "n", "k"), [("bf16", 72, 511), ("f32", 1733, 32)])
def test_gemm_with_odd_rows(build, type_, n, k):
    source = (EXAMPLES / "gemm.mlir").read_text().replace("f16", type_)
    kernel = build(source, block_M=64, block_N=64, block_K=16, threads=128)
    a, b = integers(20, k, dtype=DTYPES[type_]), integers(k, n, dtype=DTYPES[type_])
    assert_same(kernel(a, b), matmul(a, b))


@pytest.mark.parametrize("step", [1, 2, 4, 8])
def test_loads_from_any_column(build, step):
    body = f"""
        tile.pipelined %k = %c0 to %c9 step %c1 stages(3) {{
          %shift = arith.muli %k, %c{step} : index
          %column = arith.subi %shift, %c{2 * step} : index
          tile.copy %X[%c0, %column] to %t
          tile.copy %t to %Y[%k, %c0, %c0]
        }}
    """
    kernel = build(program("X: 8x32xf16, Y: 9x8x32xf16", body, t="shared<8x32xf16>"))
    is_ahead = step > 1 or is_amd(kernel)
    assert (prefetches(kernel) or "mbarrier.try_wait" in kernel.assembly) == is_ahead
    assert ("is not prefetched" not in kernel.remarks) == is_ahead
    x = np.arange(1, 257, dtype=np.float16).reshape(8, 32)
    padded = np.pad(x, ((0, 0), (2 * step, 64)))
    assert_same(kernel(x), [padded[:, k * step :][:, :32] for k in range(9)])


@pytest.mark.parametrize(("shape", "is_aligned"), [((16, 32), True), ((128, 4), False)])
@pytest.mark.parametrize("offset", [0, 1])
def test_a_reshape_keeps_what_alignment_its_rows_allow(build, shape, is_aligned, offset):
    sizes = "x".join(map(str, shape))
    host = f"""%V = memref.reinterpret_cast %X to offset: [0], sizes: {list(shape)},
        strides: [{shape[1]}, 1] : memref<4x4x32xf16> to memref<{sizes}xf16>\n"""
    body = """tile.pipelined %k = %c0 to %c2 step %c1 stages(2) {
        tile.copy %X[%c0, %c0] to %t
        tile.copy %t to %Y[%k, %c0, %c0]
    }"""
    tile = f"shared<{sizes}xf16>"
    source = program(f"X: 4x4x32xf16, Y: 2x{sizes}xf16", body, host=host, t=tile)
    source = source.replace(
        "%X[%c0, %c0] to %t : memref<4x4x32x", f"%V[%c0, %c0] to %t : memref<{sizes}x"
    )
    kernel = build(source)
    if kernel.target == "sm_90a":
        assert ("bulk.tensor.2d.shared" in kernel.assembly) == is_aligned
    x = integers(513)[offset:][:512].reshape(4, 4, 32)
    assert_same(kernel(x), [x.reshape(shape)] * 2)
