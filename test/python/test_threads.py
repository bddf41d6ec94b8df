# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80 -k pipelined
"""Per-thread code, its local arrays and its barriers."""

import numpy as np
import pytest
from support import (
    assert_loads,
    assert_same,
    each_schedule,
    gemm_instructions,
    integers,
    matmul,
    numbered,
    poison,
    program,
    warp_instruction,
)


def test_store_then_atomic_then_load(build):
    body = """
        %none = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        tile.threads (%t) {
          %neighbour = arith.xori %t, %c1 : index
          tile.store %none, %slots[%neighbour]
          tile.sync_threads
          %old = tile.atomic add %one, %slots[%t]
          tile.sync_threads
          %far = arith.xori %t, %c992 : index
          %count = tile.load %slots[%far]
          tile.store %count, %Y[%t]
        }
    """
    y = poison(1024, dtype=np.int32)
    build(program("Y: 1024xi32", body, threads=1024, slots="shared<1024xi32>"))(y)
    assert_same(y, np.ones(1024))


def test_first_warp_writes_under_a_condition(build):
    body = """
        tile.threads (%t) {
          %first = arith.cmpi ult, %t, %c32 : index
          scf.if %first {
            %number = arith.index_cast %t : index to i32
            tile.store %number, %slots[%t]
          }
          tile.sync_threads
          %slot = arith.remui %t, %c32 : index
          %number = tile.load %slots[%slot]
          tile.store %number, %Y[%t]
        }
    """
    y = poison(512, dtype=np.int32)
    build(program("Y: 512xi32", body, threads=512, slots="shared<32xi32>"))(y)
    assert_same(y, np.arange(512) % 32)


@each_schedule
def test_thread_numbers_round_a_pipelined_loop(build, options):
    """A producer warp takes no number from the author's threads."""
    body = """
        tile.threads (%t) {
          %row = arith.divui %t, %c16 : index
          %column = arith.remui %t, %c16 : index
          %sum = tile.local local<1xf32>
          tile.store %zero, %sum[%c0]
          tile.pipelined %k = %c0 to %c5 step %c1 stages(%stages) {
            tile.copy %X[%k, %c0, %c0] to %tile
            %term = tile.load %tile[%column, %row]
            %old = tile.load %sum[%c0]
            %new = arith.addf %old, %term : f32
            tile.store %new, %sum[%c0]
          }
          %total = tile.load %sum[%c0]
          tile.store %total, %Y[%row, %column]
          %number = arith.index_cast %t : index to i32
          %before = tile.atomic add %number, %Numbers[%t]
        }
    """
    source = program("X: 5x16x8xf32, Numbers: 256xi32, Y: 8x16xf32", body, tile="shared<16x8xf32>")
    kernel = build(source, **options)
    assert_loads(kernel, options)
    x, numbers = numbered(5, 16, 8), np.zeros(256, np.int32)
    assert_same(kernel(x, numbers), x.sum(0).T)
    assert_same(numbers, np.pad(np.arange(128), (0, 128)))


@pytest.mark.parametrize("threads", [32, 96, 512])
def test_scan_with_barriers_in_a_while_loop(build, threads):
    body = f"""
        tile.copy %X[%c0] to %slots
        tile.threads (%t) {{
          %end = scf.while (%reach = %c1) : (index) -> index {{
            %more = arith.cmpi ult, %reach, %c{threads} : index
            scf.condition(%more) %reach : index
          }} do {{
          ^bb0(%reach: index):
            %left = arith.subi %t, %reach : index
            %other = tile.load %slots[%left]
            %own = tile.load %slots[%t]
            tile.sync_threads
            %sum = arith.addf %own, %other : f32
            tile.store %sum, %slots[%t]
            tile.sync_threads
            %next = arith.addi %reach, %reach : index
            scf.yield %next : index
          }}
        }}
        tile.copy %slots to %Y[%c0]
    """
    type_ = f"{threads}xf32"
    kernel = build(
        program(f"X: {type_}, Y: {type_}", body, threads=threads, slots=f"shared<{type_}>")
    )
    assert_same(kernel(numbered(threads)), numbered(threads).cumsum())


@pytest.mark.parametrize("space", ["shared", "fragment"])
def test_barriers_under_a_loaded_count_and_condition(build, space):
    """What a thread loaded before a barrier is not loaded again after it."""
    body = """
        tile.copy %X[%c0] to %slots
        tile.threads (%t) {
          %first = tile.load %slots[%t]
          %loaded = tile.load %Counts[%x]
          %count = arith.index_cast %loaded : i32 to index
          scf.for %n = %c0 to %count step %c1 {
            %odd = arith.index_cast %n : index to i1
            %ahead = arith.addi %t, %c33 : index
            %other = arith.remui %ahead, %c96 : index
            scf.if %odd {
              %value = tile.load %slots[%other]
              tile.sync_threads
              tile.store %value, %slots[%t]
            } else {
              %value = tile.load %slots[%t]
              %more = arith.addf %value, %first : f32
              tile.store %more, %slots[%t]
            }
            tile.sync_threads
          }
          %last = tile.load %slots[%t]
          tile.store %last, %Y[%x, %t]
        }
    """
    arguments = "Counts: 4xi32, X: 96xf32, Y: 4x96xf32"
    kernel = build(program(arguments, body, grid=(4,), threads=96, slots=f"{space}<96xf32>"))
    x, counts = numbered(96), np.int32([0, 1, 2, 5])
    states = [x]
    for n in range(5):
        states.append(np.roll(states[-1], -33) if n % 2 else states[-1] + x)
    assert_same(kernel(counts, x), np.array(states)[counts])


def test_local_array_at_indices_from_data(build):
    """Threads leave the loop at different times, and the array outlives a barrier."""
    body = """
        %none = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        tile.threads (%t) {
          %counts = tile.local local<2x3xi32>
          scf.for %n = %c0 to %c6 step %c1 {
            %i = arith.divui %n, %c3 : index
            %j = arith.remui %n, %c3 : index
            tile.store %none, %counts[%i, %j]
          }
          scf.for %n = %c0 to %t step %c1 {
            %number = tile.load %X[%n]
            %j = arith.index_cast %number : i32 to index
            %i = arith.andi %n, %c1 : index
            %old = tile.load %counts[%i, %j]
            %new = arith.addi %old, %one : i32
            tile.store %new, %counts[%i, %j]
          }
          tile.sync_threads
          scf.for %j = %c0 to %c4 step %c1 {
            %count = tile.load %counts[%c1, %j] pad(-1 : i32)
            tile.store %count, %Y[%t, %j]
          }
        }
    """
    x = np.random.default_rng(0).integers(-1, 5, 64, np.int32)
    found = build(program("X: 64xi32, Y: 64x4xi32", body, threads=64))(x)
    assert_same(found, [[*(sum(x[1:t:2] == j) for j in range(3)), -1] for t in range(64)])


def test_values_of_every_type_cross_a_gemm(build):
    body = """
        tile.threads (%t) {
          %i = arith.divui %t, %c8 : index
          %j = arith.remui %t, %c8 : index
          %value = tile.load %X[%i, %j]
          %wide = arith.extf %value : f16 to f64
          %positive = arith.cmpf ogt, %value, %nothing : f16
          %whole = arith.fptosi %value : f16 to i32
          %place = arith.index_cast %whole : i32 to index
          tile.store %value, %a[%i, %j]
          %beside = arith.addi %j, %c8 : index
          tile.store %value, %a[%i, %beside]
          tile.gemm %a, %a into %sum clear
          %product = tile.load %sum[%place, %i]
          %narrow = arith.truncf %wide : f64 to f32
          %chosen = arith.select %positive, %product, %narrow : f32
          tile.store %chosen, %Y[%i, %j]
        }
    """
    tiles = {"a": "shared<16x16xf16>", "sum": "fragment<16x16xf32>"}
    kernel = build(program("nothing: f16, X: 16x8xf16, Y: 16x8xf32", body, **tiles))
    assert gemm_instructions(kernel) == {warp_instruction(kernel)}
    x = integers(16, 8)
    product = matmul(np.tile(x, 2), np.tile(x, 2))
    assert_same(kernel(0, x), np.where(x > 0, product[x.astype(int), np.arange(16)[:, None]], x))
