# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80
# RUN: %pytest %s --target=gfx942
"""Pipelined loops that carry variables, leave early or load scales, against Python's own loops."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import integers

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
STEPS = 9
A, B = integers(64 * STEPS, 64), integers(64, 64)
TABLES = [
    [3, 0, 8, 8, 1, 2, 7, 4, 5],
    [3, 0, 8, 8, 1, -1, 7, -1, 5],
    [-1, 0, 8, 8, 1, 2, 7, 4, 5],
    [3, 0, 8, 8, 1, 2, 7, 4, -1],
]


def multiply(form):
    @T.prim_func
    def kernel(
        A: T.Tensor((64 * STEPS, 64), "half"),
        B: T.Tensor((64, 64), "half"),
        Table: T.Tensor((STEPS,), "int32"),
        C: T.Tensor((64, 64), "float"),
    ):
        with T.Kernel(1):
            a, b = T.alloc_shared((64, 64), "half"), T.alloc_shared((64, 64), "half")
            c = T.alloc_fragment((64, 64), "float")
            row, count, has_any = T.alloc_var("int32"), T.alloc_var("int32"), T.alloc_var("bool")
            row = 64 * (STEPS - 1)
            T.clear(c)
            T.copy(B, b)
            for k in T.Pipelined(STEPS, num_stages=3):
                if form == "break" and Table[k] < 0:
                    break
                if Table[k] >= 0:
                    T.copy(A[row if form in ("counter", "chain") else Table[k] * 64, 0], a)
                    T.gemm(a, b, c)
                    count += Table[k]
                    has_any = True
                    if form == "own work" and a[0, 0] == A[8 * 64, 0] and Table[k] == 8:
                        break
                row = (row * 5 + 64) % 512 if form == "chain" else row - 64
            for i, j in T.Parallel(64, 64):
                C[i, j] = c[i, j] + T.if_then_else(has_any, count, -7)

    return tile_mlir.compile(kernel, out_idx=-1)


def expect(form, table):
    c, row, used = np.zeros((64, 64)), 64 * (STEPS - 1), []
    for entry in table:
        if form == "break" and entry < 0:
            break
        if entry >= 0:
            c += A[row if form in ("counter", "chain") else entry * 64 :][:64].astype(float) @ B
            used.append(entry)
            if form == "own work" and entry == 8:
                break
        row = (row * 5 + 64) % 512 if form == "chain" else row - 64
    return c + (sum(used) if used else -7)


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("flags", ""),
        ("counter", ""),
        ("break", ""),
        ("chain", "depend on 'row', which earlier iterations decide"),
        ("own work", "its own work decides when it is left"),
    ],
)
def test_loads_are_prefetched_unless_they_depend_on_the_loop(form, cause, target):
    kernel = multiply(form)
    for table in TABLES:
        assert_array_equal(kernel(A, B, np.array(table, np.int32)), expect(form, table))
    if cause:
        assert cause in kernel.remarks
    elif target.startswith("sm_"):
        assert "software-pipelined" not in kernel.remarks
        assert "not prefetched" not in kernel.remarks
        assert "cp.async" in kernel.assembly


@pytest.mark.parametrize("stages", [1, 3])
def test_scales_that_arithmetic_loads(stages, target):
    @T.prim_func
    def kernel(
        A: T.Tensor((64 * STEPS, 64), "half"),
        B: T.Tensor((64, 64), "half"),
        Rows: T.Tensor((60,), "int32"),
        Scales: T.Tensor((7, STEPS), "float"),
        C: T.Tensor((64, 64), "float"),
    ):
        with T.Kernel(1):
            a, b = T.alloc_shared((64, 64), "half"), T.alloc_shared((64, 64), "half")
            part, c = T.alloc_fragment((64, 64), "float"), T.alloc_fragment((64, 64), "float")
            T.clear(c)
            T.copy(B, b)
            for k in T.Pipelined(STEPS, num_stages=stages):
                T.copy(A[k * 64, 0], a)
                T.gemm(a, b, part, clear_accum=True)
                for i, j in T.Parallel(64, 64):
                    c[i, j] += part[i, j] * Scales[Rows[i], k]
            T.copy(c, C)

    rows, scales = np.arange(60, dtype=np.int32) % 8, integers(7, STEPS).astype(np.float32)
    factors = np.pad(scales, ((0, 1), (0, 0)))[np.pad(rows, (0, 4))]
    products = A.reshape(STEPS, 64, 64).astype(float) @ B
    compiled = tile_mlir.compile(kernel, out_idx=-1)
    assert_array_equal(compiled(A, B, rows, scales), np.einsum("kij,ik->ij", products, factors))
    if target.startswith("sm_"):
        assert "one iteration ahead, in registers" in str(compiled.explain())


def test_a_break_waits_for_the_copy_that_decides_it():
    @T.prim_func
    def kernel(
        X: T.Tensor((STEPS, 128), "int32"),
        Table: T.Tensor((STEPS,), "int32"),
        Y: T.Tensor((128,), "int32"),
    ):
        with T.Kernel(1):
            row, queue = T.alloc_shared((128,), "int32"), T.alloc_shared((STEPS,), "int32")
            total = T.alloc_fragment((128,), "int32")
            T.clear(total)
            T.async_copy(Table, queue)
            for k in T.Pipelined(2**31 - 1, num_stages=2):
                T.ptx_wait_group(0)
                if queue[k] < 0:
                    break
                T.copy(X[k, :], row)
                for i in T.Parallel(128):
                    total[i] += row[i]
            T.copy(total, Y)

    x = integers(STEPS, 128).astype(np.int32)
    found = tile_mlir.compile(kernel, out_idx=-1)(x, np.array(TABLES[1], np.int32))
    assert_array_equal(found, x[:5].sum(0))


@pytest.mark.parametrize("by_copy", [False, True])
def test_no_load_passes_a_barrier_with_the_role_that_writes_its_tensor(by_copy, device, target):
    if device == "cpu" or target != "sm_90a":
        pytest.skip("roles need Hopper")

    @T.prim_func
    def kernel(
        B: T.Tensor((64, 64), "half"),
        Scales: T.Tensor((STEPS, 64), "float"),
        C: T.Tensor((64, 64), "float"),
    ):
        with T.Kernel(1, threads=256):
            b, scales = T.alloc_shared((64, 64), "half"), T.alloc_fragment((64,), "float")
            part, c = T.alloc_fragment((64, 64), "float"), T.alloc_fragment((64, 64), "float")
            with T.ws(1):
                for k in T.serial(STEPS):
                    for i in T.Parallel(64):
                        Scales[k, i] = k
                    T.sync_threads(3, 256)
            with T.ws(0):
                T.clear(c)
                T.copy(B, b)
                for k in T.Pipelined(STEPS, num_stages=2):
                    T.gemm(b, b, part, clear_accum=True)
                    T.sync_threads(3, 256)
                    if by_copy:
                        T.copy(Scales[k, :], scales)
                    for i, j in T.Parallel(64, 64):
                        c[i, j] += part[i, j] * (scales[i] if by_copy else Scales[k, i])
                T.copy(c, C)

    found = tile_mlir.compile(kernel, out_idx=-1)(B, np.zeros((STEPS, 64), np.float32))
    assert_array_equal(found, B.astype(float) @ B * sum(range(STEPS)))
