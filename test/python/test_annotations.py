# RUN: %pytest %s
# RUN: %pytest %s --target=sm_80
"""A layout that the author gives changes speed only."""

import pytest
from support import (
    assert_same,
    count,
    gemm_instructions,
    integers,
    is_hopper,
    matmul,
    numbered,
    program,
    warp_instruction,
)


def fragment(registers, threads):
    return f"#tile.fragment_layout<registers = [{registers}], threads = [{threads}]>"


# For 64x32 elements on 128 threads.
FRAGMENTS = {
    "rows": fragment("16:d1*1", "2:d1*16, 64:d0*1"),
    "columns": fragment("16:d0*1", "32:d1*1, 4:d0*16"),
    "replicas": fragment("32:d1*1", "2:replica, 64:d0*1"),
    "interleaved": fragment("2:d0*32, 4:d1*8, 4:d0*1", "8:d1*1, 8:d0*4, 2:replica"),
}
SHARED = {
    "row-major": "[32:d1*1, 64:d0*1], swizzle = 0",
    "column-major": "[64:d0*1, 32:d1*1], swizzle = 0",
    "swizzled": "[32:d1*1, 64:d0*1], swizzle = 64",
    "narrow-boxes": "[16:d1*1, 64:d0*1, 2:d1*16], swizzle = 32",
    "wide-swizzle": "[32:d1*1, 64:d0*1], swizzle = 128",
}
each_fragment = pytest.mark.parametrize("layout", FRAGMENTS.values(), ids=FRAGMENTS)


@each_fragment
def test_fragment_is_converted_reduced_and_added_once(build, layout):
    body = """
        tile.copy %X[%c0, %c0] to %first
        tile.copy %first to %second
        tile.reduce add %second along 0 into %sums clear
        tile.copy %sums to %Sums[%c0]
        tile.copy %second to %Y[%c0, %c0] atomic(add)
    """
    source = program(
        "X: 64x32xf32, Y: 64x32xf32, Sums: 32xf32",
        body,
        first=f"fragment<64x32xf32, {FRAGMENTS['rows']}>",
        second=f"fragment<64x32xf32, {layout}>",
        sums="fragment<32xf32>",
    )
    kernel = build(source)
    assert count(kernel, "atomic")
    assert ("goes through shared memory" in kernel.remarks) == (layout != FRAGMENTS["rows"])
    x, y = numbered(64, 32), numbered(64, 32)
    assert_same(kernel(x, y), x.sum(0))
    assert_same(y, 2 * x)


@each_fragment
def test_each_iteration_runs_once(build, layout):
    body = f"""
        tile.copy %X[%c0, %c0] to %f
        tile.parallel (%i, %j) in (64, 32) layout({layout}) {{
          %term = tile.load %f[%i, %j]
          %old = tile.load %Y[%i, %j]
          %new = arith.addf %old, %term : f32
          tile.store %new, %Y[%i, %j]
          tile.store %new, %f[%i, %j]
        }}
        tile.copy %f to %Z[%c0, %c0]
    """
    kernel = build(
        program("X: 64x32xf32, Y: 64x32xf32, Z: 64x32xf32", body, f="fragment<64x32xf32>")
    )
    x, y = numbered(64, 32), numbered(64, 32)
    assert_same(kernel(x, y), 2 * x)
    assert_same(y, 2 * x)


def check_product(build, a, sum_type="fragment<64x32xf32>"):
    body = """
        tile.fill %sum, %zero
        tile.pipelined %k = %c0 to %c128 step %c32 stages(%stages) {
          tile.copy %A[%c0, %k] to %a
          tile.copy %B[%k, %c0] to %b
          tile.gemm %a, %b into %sum
          tile.copy %a to %Back[%c0, %k]
        }
        tile.copy %sum to %C[%c0, %c0]
    """
    arguments = "A: 64x128xf16, B: 128x32xf16, Back: 64x128xf16, C: 64x32xf32"
    kernel = build(program(arguments, body, a=a, b="shared<32x32xf16>", sum=sum_type))
    a, b = integers(64, 128), integers(128, 32)
    back, c = kernel(a, b)
    assert_same(back, a)
    assert_same(c, matmul(a, b))
    return kernel


@pytest.mark.parametrize("name", SHARED)
def test_shared_operand(build, name):
    kernel = check_product(build, f"shared<64x32xf16, #tile.shared_layout<{SHARED[name]}>>")
    has_descriptor = is_hopper(kernel) and name in ("swizzled", "narrow-boxes")
    assert gemm_instructions(kernel) == {"wgmma" if has_descriptor else warp_instruction(kernel)}


@each_fragment
def test_fragment_operand_and_accumulator(build, layout):
    kernel = check_product(
        build, f"fragment<64x32xf16, {layout}>", f"fragment<64x32xf32, {layout}>"
    )
    assert gemm_instructions(kernel)
    assert "the given one is ignored" in kernel.remarks
