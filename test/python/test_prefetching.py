# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80
# RUN: %pytest %s --target=gfx950
"""Loads that are prefetched under conditions, at addresses from data and inside other loops."""

import numpy as np
from support import (
    assert_paths,
    assert_same,
    integers,
    is_hopper,
    matmul,
    prefetches,
    program,
    schedules,
)

pytestmark = schedules("2", "4", "3-roles", "2-tma")

# Eight steps of a product.
A = integers(8, 64, 16)
B = integers(8, 16, 32)
PRODUCTS = matmul(A, B)


def step(at):
    return f"""
        tile.copy %A[{at}, %c0, %c0] to %a
        tile.copy %B[{at}, %c0, %c0] to %b
        tile.gemm %a, %b into %sum
    """


def loop(body, first="%c0", end="%c8"):
    return f"tile.pipelined %k = {first} to {end} step %c1 stages(%stages) {{\n{body}\n}}\n"


def entry(name, at):
    """Loads an index from the table."""
    return f"""
        %{name}_i32 = tile.load %Table[{at}]
        %{name} = arith.index_cast %{name}_i32 : i32 to index
    """


def summing(build, options, body, **tiles):
    source = program(
        "Table: ?xi32, A: 8x64x16xf16, B: 8x16x32xf16, C: 64x32xf32",
        f"tile.fill %sum, %zero\n{body}\ntile.copy %sum to %C[%c0, %c0]",
        a="shared<64x16xf16>",
        b="shared<16x32xf16>",
        sum="fragment<64x32xf32>",
        **tiles,
    )
    return build(source, **options)


def check(kernel, table, steps):
    assert_same(kernel(np.int32(table), A, B), PRODUCTS[list(steps)].sum(0))


def test_addresses_and_conditions_from_a_table(build, options):
    body = f"""
        {entry("at", "%k")}
        %wanted = arith.cmpi sge, %at, %c0 : index
        scf.if %wanted {{ {step("%at")} }}
    """
    kernel = summing(build, options, loop(body))
    assert_paths(kernel, options)
    for table in ([7, 7, 0, 3, 9, 1, 2, 5], [-1] * 8, [-1] * 7 + [2], [4, -1, -1, -1, 1, 6, -1, 0]):
        check(kernel, table, [at for at in table if 0 <= at < 8])


def test_each_branch_loads_its_own_tile(build, options):
    body = f"""
        {entry("flag", "%k")}
        %wanted = arith.index_cast %flag : index to i1
        tile.copy %A[%k, %c0, %c0] to %a
        scf.if %wanted {{
          tile.copy %B[%k, %c0, %c0] to %b
          tile.gemm %a, %b into %sum
        }} else {{
          tile.copy %B[%c0, %c0, %c0] to %other
          tile.gemm %a, %other into %sum
        }}
    """
    kernel = summing(build, options, loop(body), other="shared<16x32xf16>")
    assert_paths(kernel, options)
    for flags in np.int32([[1, 0, 0, 0, 1, 1, 0, 1], [0] * 8, [1] * 8]):
        assert_same(kernel(flags, A, B), matmul(A, B[flags * np.arange(8)]).sum(0))


def test_tile_that_a_skipped_load_leaves_is_used(build, options):
    body = f"""
        {entry("flag", "%k")}
        %wanted = arith.index_cast %flag : index to i1
        tile.copy %A[%k, %c0, %c0] to %a
        scf.if %wanted {{
          tile.copy %B[%k, %c0, %c0] to %b
        }}
        tile.gemm %a, %b into %sum
    """
    kernel = summing(build, options, loop(body))
    assert_paths(kernel, options, staying=1)
    flags = np.int32([1, 0, 0, 1, 1, 0, 1, 0])
    assert_same(kernel(flags, A, B), matmul(A, B[[0, 0, 0, 3, 4, 4, 6, 6]]).sum(0))


def test_address_that_the_loop_changes(build, options):
    body = f"""
        {entry("at", "%c0")}
        {step("%at")}
        %next = tile.load %Table[%at]
        tile.store %next, %Table[%c0]
    """
    kernel = summing(build, options, loop(body, end="%c5"))
    assert kernel.assembly
    assert kernel.remarks.count("its indices depend on 'Table', which the loop may write") == 2
    check(kernel, [3, 7, 1, 5, 0, 2, 0, 4], [3, 5, 2, 1, 7])


def test_gathered_rows(build, options):
    body = f"""
        tile.parallel (%i, %j) in (64, 16) {{
          {entry("row", "%i")}
          %value = tile.load %A[%k, %row, %j]
          tile.store %value, %a[%i, %j]
        }}
        tile.copy %B[%k, %c0, %c0] to %b
        tile.gemm %a, %b into %sum
    """
    kernel = summing(build, options, loop(body))
    assert_paths(kernel, options)
    assert prefetches(kernel)
    rows = np.random.default_rng(0).integers(-4, 68, 64, np.int32)
    assert_same(kernel(rows, A, B), np.pad(PRODUCTS.sum(0), ((0, 8), (0, 0)))[rows])


def test_ragged_iterations_inside_a_for_loop(build, options):
    body = f"""
        scf.for %n = %c0 to %c7 step %c1 {{
          {entry("end", "%n")}
          {loop(step("%k"), "%c1", "%end")}
        }}
    """
    kernel = summing(build, options, body)
    assert_paths(kernel, options)
    ends = [2, 0, 8, 1, 3, 5, 4]
    check(kernel, ends, [k for end in ends for k in range(1, end)])


def test_inside_a_while_loop(build, options):
    body = f"""
        %count, %stop = scf.while (%n = %c0) : (index) -> (index, index) {{
          {entry("end", "%n")}
          %more = arith.cmpi sge, %end, %c0 : index
          scf.condition(%more) %n, %end : index, index
        }} do {{
        ^bb0(%n: index, %end: index):
          {loop(step("%k"), end="%end")}
          %next = arith.addi %n, %c1 : index
          scf.yield %next : index
        }}
    """
    kernel = summing(build, options, body)
    # No producer warp follows a while loop, so the first warp issues the loads.
    assert_paths(kernel, options, ahead=False)
    assert "is not prefetched" not in kernel.remarks
    for ends in ([], [4, 1, 0, 7, 2]):
        check(kernel, [*ends, -1], [k for end in ends for k in range(end)])


def test_pipelined_loop_inside_another(build, options):
    inner = loop("tile.copy %B[%k, %c0, %c0] to %b\ntile.gemm %a, %b into %sum", end="%n")
    body = f"""
        tile.pipelined %n = %c0 to %c6 step %c1 stages(%stages) {{
          tile.copy %A[%n, %c0, %c0] to %a
          {inner}
        }}
    """
    kernel = summing(build, options, body)
    assert_paths(kernel, options)
    assert_same(kernel(np.int32([0]), A, B), sum(matmul(A[n], B[:n].sum(0)) for n in range(6)))


def test_loaded_tiles_feed_several_gemms_and_registers(build, options):
    body = """
        tile.copy %A[%k, %c0, %c0] to %a
        tile.copy %B[%k, %c0, %c0] to %b
        tile.gemm %a, %b into %scores clear
        tile.copy %scores to %weights
        tile.gemm %weights, %b into %back transpose_b clear
        tile.copy %back to %held
        tile.gemm %held, %b into %sum
        tile.copy %a to %held
        tile.gemm %held, %b into %sum
    """
    tiles = {
        "scores": "fragment<64x32xf32>",
        "weights": "fragment<64x32xf16>",
        "back": "fragment<64x16xf32>",
        "held": "fragment<64x16xf16>",
    }
    kernel = summing(build, options, loop(body), **tiles)
    assert_paths(kernel, options)
    assert "shared memory" not in kernel.remarks
    # ptxas miscompiles this loop if it may unroll it.
    assert ('.pragma "nounroll"' in kernel.assembly) == is_hopper(kernel)
    expected = matmul(matmul(PRODUCTS, B.mT), B) + PRODUCTS
    assert_same(kernel(np.int32([0]), A, B), expected.sum(0))


def test_a_step_that_overflows_when_looked_ahead(build, options):
    body = f"""
        tile.fill %sum, %zero
        tile.pipelined %k = %c1 to %c8 step %n stages(%stages) {{ {step("%k")} }}
        tile.copy %sum to %C[%c0, %c0]
    """
    source = program(
        "n: index, A: 8x64x16xf16, B: 8x16x32xf16, C: 64x32xf32",
        body,
        a="shared<64x16xf16>",
        b="shared<16x32xf16>",
        sum="fragment<64x32xf32>",
    )
    assert_same(build(source, **options)(2**62, A, B), PRODUCTS[1])
