# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80
# RUN: %pytest %s --target=gfx942
"""What `T.assume`, conditions, `min` and `max` let the compiler do, and who checks them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import integers, is_amd, is_hopper, matmul

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")


def has_wide_stores(kernel):
    return ("global_store_dwordx4" if is_amd(kernel) else "st.global.v4") in kernel.assembly


@pytest.fixture
def checked_device(device):
    if device not in ("sim", "cpu"):
        pytest.skip("a GPU checks only what the call can")


def shift_by_argument(assumes):
    @T.prim_func
    def kernel(A: T.Tensor((512,), T.float32), B: T.Tensor((1024,), T.float32), at: T.int32):
        with T.Kernel(1, threads=128):
            if assumes:
                T.assume(at % 4 == 0)  # the promise
            for i in T.Parallel(512):
                B[at + i] = A[i]

    return tile_mlir.compile(kernel)


def test_an_assumption_on_arguments_spares_a_test_of_alignment():
    kernel, tested = shift_by_argument(True), shift_by_argument(False)
    assert has_wide_stores(kernel)
    assert has_wide_stores(tested)
    assert len(kernel.assembly) < len(tested.assembly)
    a = np.arange(1, 513, dtype=np.float32)
    for at in (-8, 12, 600):
        kernel(a, b := np.zeros(1024, np.float32), at)
        padded = np.zeros(2048, np.float32)
        padded[8 + at : 520 + at] = a
        assert_array_equal(b, padded[8:1032])


def test_the_call_checks_an_assumption_on_arguments():
    b = np.zeros(1024, np.float32)
    with pytest.raises(tile_mlir.TileError, match=r"(?s)assumptions.py:\d+.*Assume: "):
        shift_by_argument(True)(np.ones(512, np.float32), b, 3)
    assert not b.any()


@pytest.mark.parametrize("inside", [False, True], ids=["in-host-code", "in-the-kernel"])
def test_the_call_checks_an_assumption_on_sizes(inside):
    n = T.dynamic("n")

    @T.prim_func
    def kernel(A: T.Tensor((n,), T.int32)):
        if not inside:
            T.assume(n % 6 == 0 and n < 100)
        with T.Kernel(1):
            if inside:
                T.assume(n % 6 == 0 and n < 100)
            for i in T.Parallel(n):
                A[i] = i

    compiled = tile_mlir.compile(kernel)
    compiled(a := np.zeros(96, np.int32))
    assert_array_equal(a, np.arange(96))
    for size in (7, 102):
        with pytest.raises(tile_mlir.TileError, match="Assume: n % 6 == 0 and n < 100"):
            compiled(np.zeros(size, np.int32))


@pytest.mark.usefixtures("checked_device")
@pytest.mark.parametrize("where", ["block", "iteration", "thread", "branch"])
def test_assumptions_on_data_are_checked(where):
    @T.prim_func
    def kernel(At: T.Tensor((100,), T.int32), B: T.Tensor((100,), T.int32)):
        with T.Kernel(1, threads=128):
            if where == "block":
                T.assume(At[99] >= 0)
            elif where == "thread":
                T.assume(At[T.get_thread_binding()] >= 0)
            for i in T.Parallel(100):
                if where == "iteration":
                    T.assume(At[i] > 0)
                if where == "branch" and i % 2:
                    T.assume(At[i] > 0)
                B[i] = At[i] // 3

    compiled = tile_mlir.compile(kernel, out_idx=1)
    at = np.arange(1, 101, dtype=np.int32)
    assert_array_equal(compiled(at), at // 3)
    at[99] = -1
    with pytest.raises(tile_mlir.TileError, match=r"(?s)assumptions.py:\d+.*assumption must hold"):
        compiled(at)


def test_an_assumption_in_a_branch_that_is_not_taken():
    @T.prim_func
    def kernel(B: T.Tensor((1,), T.int32), n: T.int32, wanted: T.bool):
        with T.Kernel(1):
            if wanted:
                T.assume(n >= 0)
            B[0] = n // 3

    tile_mlir.compile(kernel)(b := np.zeros(1, np.int32), -7, False)
    assert b[0] == -3


def gemm_at_offsets(knowledge):
    @T.prim_func
    def kernel(
        A: T.Tensor((64, 512), T.float16),
        B: T.Tensor((512, 64), T.float16),
        Starts: T.Tensor((4,), T.int32),
        C: T.Tensor((256, 64), T.float32),
    ):
        with T.Kernel(1, threads=128):
            a, b = T.alloc_shared((64, 64), T.float16), T.alloc_shared((64, 64), T.float16)
            total = T.alloc_fragment((64, 64), T.float32)
            T.clear(total)
            for k in T.Pipelined(3, num_stages=2):
                start = Starts[k]
                if knowledge == "assumed":
                    T.assume(start % 8 == 0)
                T.copy(A[0, start // 8 * 8 if knowledge == "computed" else start], a)
                T.copy(B[k * 64, 0], b)
                T.gemm(a, b, total)
            row = Starts[3]
            if knowledge == "assumed":
                T.assume(row >= 0)
            T.copy(total, C[T.max(row, 0) if knowledge == "computed" else row, 0])

    compiled = tile_mlir.compile(kernel)
    # The reference alone would make no remark.
    assert compiled.assembly
    return compiled


@pytest.mark.parametrize("knowledge", ["assumed", "computed"])
def test_offsets_from_memory_take_the_fast_paths(knowledge):
    kernel = gemm_at_offsets(knowledge)
    assert not kernel.remarks
    if is_hopper(kernel):
        assert "does not use TMA" in gemm_at_offsets("none").remarks
        assert "cp.async.bulk.commit_group" in kernel.ptx
        assert "cp.async.cg" not in kernel.ptx

    a, b, c = integers(64, 512), integers(512, 64, seed=1), np.zeros((256, 64), np.float32)
    starts = np.int32([8, 200, 448, 70])
    kernel(a, b, starts, c)
    expected = np.zeros_like(c)
    expected[70:134] = matmul(np.hstack([a[:, s : s + 64] for s in starts[:3]]), b[:192])
    assert_array_equal(c, expected)


def test_an_assumption_that_teaches_nothing_costs_nothing():
    def compile_gemm(assumes):
        @T.prim_func
        def kernel(A: T.Tensor((256, 256), T.float16), C: T.Tensor((256, 256), T.float32)):
            with T.Kernel(4, 4, threads=128) as (bx, by):
                a, b = T.alloc_shared((64, 64), T.float16), T.alloc_shared((64, 64), T.float16)
                total = T.alloc_fragment((64, 64), T.float32)
                T.clear(total)
                for k in T.Pipelined(4, num_stages=2):
                    T.assume(not assumes or k * k != 7 * bx + 3)
                    T.copy(A[by * 64, k * 64], a)
                    for i, j in T.Parallel(64, 64):
                        T.assume(not assumes or i * i != 7 * j + 3)
                        b[i, j] = A[k * 64 + i, bx * 64 + j]
                    T.gemm(a, b, total)
                T.copy(total, C[by * 64, bx * 64])

        lines = tile_mlir.compile(kernel).assembly.splitlines()
        return sum(line.startswith("\t") and line[1] not in "./" for line in lines)

    assert compile_gemm(True) == compile_gemm(False)


def test_a_condition_proves_alignment():
    @T.prim_func
    def kernel(A: T.Tensor((512,), T.float32), B: T.Tensor((1024,), T.float32), at: T.int32):
        with T.Kernel(1, threads=128):
            if at % 4 == 0:
                for i in T.Parallel(512):
                    B[at + i] = A[i]
            else:
                for i in T.Parallel(512):
                    B[at + i] = -A[i]

    compiled, a = tile_mlir.compile(kernel), np.arange(1, 513, dtype=np.float32)
    assert has_wide_stores(compiled)
    for at, sign in ((4, 1), (5, -1)):
        compiled(a, b := np.zeros(1024, np.float32), at)
        assert_array_equal(b[at : at + 512], sign * a)


def test_an_assumption_on_a_sum():
    @T.prim_func
    def kernel(
        A: T.Tensor((512,), T.float32), B: T.Tensor((1024,), T.float32), s: T.int32, t: T.int32
    ):
        with T.Kernel(1, threads=128):
            T.assume((s + t) % 4 == 0)
            T.assume(np.True_)
            for i in T.Parallel(512):
                B[s + t + i] = A[i]

    compiled, a = tile_mlir.compile(kernel), np.arange(1, 513, dtype=np.float32)
    assert has_wide_stores(compiled)
    compiled(a, b := np.zeros(1024, np.float32), 9, -1)
    assert_array_equal(b[8:520], a)


def test_an_assumption_between_two_parallel_loops():
    @T.prim_func
    def kernel(
        Rows: T.Tensor((8,), T.int32),
        A: T.Tensor((16, 128), T.float32),
        B: T.Tensor((8, 128), T.float32),
    ):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(8):
                row = Rows[i]
                T.assume(0 <= row < 16)
                for j in T.Parallel(128):
                    B[i, j] = A[row, j]

    compiled = tile_mlir.compile(kernel, out_idx=2)
    assert has_wide_stores(compiled)
    rows, a = np.arange(15, 0, -2, dtype=np.int32), integers(16, 128, dtype=np.float32)
    assert_array_equal(compiled(rows, a), a[rows])


def test_host_code_does_not_rely_on_an_assumption():
    @T.prim_func
    def kernel(B: T.Tensor((1,), T.int32), n: T.int64):
        T.assume(n >= 0)
        for _ in T.serial(n // 4):
            with T.Kernel(1):
                B[0] += 1

    with pytest.raises(tile_mlir.TileError, match="Assume: n >= 0"):
        tile_mlir.compile(kernel)(np.zeros(1, np.int32), -4)


def test_a_loose_bound_does_not_lengthen_a_loop():
    @T.prim_func
    def kernel(B: T.Tensor((8, 4, 4), T.int32), m: T.int32, n: T.int32):
        with T.Kernel(1):
            T.assume(m <= 4096 and n <= 4096)
            for h, i, j in T.Parallel(8, m, n):
                B[h, i, j] = 1

    tile_mlir.compile(kernel)(b := np.zeros((8, 4, 4), np.int32), 2, 3)
    assert b.sum() == b[:, :2, :3].sum() == 48
