# RUN: %pytest %s
"""Warp specialization that is written as branches on the thread."""

import numpy as np
import pytest
from support import assert_same, integers, matmul, numbered

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")


@pytest.fixture(autouse=True)
def hopper(target):
    if target != "sm_90a":
        pytest.skip("only Hopper has roles")


def hand_over(producers, consumers):
    threads = producers + consumers

    @T.prim_func
    def kernel(X: T.Tensor((5, 64), "int32"), Y: T.Tensor((consumers,), "int32")):
        with T.Kernel(1, threads=threads):
            t, s = T.get_thread_binding(), T.alloc_shared((64,), "int32")
            if t >= consumers:
                for k in range(5):
                    T.copy(X[k, :], s)
                    T.named_barrier_arrive(3, threads)
                    T.sync_threads(14, threads)
            else:
                total = T.alloc_var("int32")
                for _ in range(5):
                    T.sync_threads(3, threads)
                    total = total * 2 + s[t % 64]
                    T.named_barrier_arrive(14, threads)
                Y[t] = total

    return kernel


@pytest.mark.parametrize(("producers", "consumers"), [(32, 64), (128, 128), (96, 32)])
def test_named_barriers_between_branches(producers, consumers):
    x = numbered(5, 64, dtype="i4")
    found = tile_mlir.compile(hand_over(producers, consumers), out_idx=1)(x)
    assert_same(found, np.resize([16, 8, 4, 2, 1] @ x, consumers))


def test_a_barrier_that_two_of_three_branches_meet_at():
    @T.prim_func
    def kernel(Y: T.Tensor((96,), "int32")):
        with T.Kernel(1, threads=96):
            t, s = T.get_thread_binding(), T.alloc_shared((96,), "int32")
            if t < 32:
                s[t] = t
                T.sync_threads(1, 64)
                Y[t] = s[t + 64]
            elif t < 64:
                Y[t] = -1
            else:
                s[t] = t
                T.sync_threads(1, 64)
                Y[t] = s[t - 64]

    assert_same(tile_mlir.compile(kernel, out_idx=0)(), [*range(64, 96), *[-1] * 32, *range(32)])


@pytest.mark.parametrize("arrivals", [1, 32])
def test_a_producer_warpgroup_with_a_warp_for_each_operand(arrivals):
    @T.prim_func
    def kernel(
        A: T.Tensor((64, 320), "half"),
        B: T.Tensor((320, 64), "half"),
        C: T.Tensor((64, 64), "half"),
    ):
        with T.Kernel(1, threads=256):
            t = T.get_thread_binding()
            a, b = T.alloc_shared((2, 64, 64), "half"), T.alloc_shared((2, 64, 64), "half")
            c = T.alloc_fragment((64, 64), "float")
            full, empty = T.alloc_barrier([32 + arrivals] * 2), T.alloc_barrier([128] * 2)
            if t < 128:
                T.set_max_nreg(232, 1)
                T.clear(c)
                for k in range(5):
                    T.barrier_wait(full[k % 2], k // 2 % 2)
                    T.gemm(a[k % 2, :, :], b[k % 2, :, :], c)
                    T.barrier_arrive(empty[k % 2])
                T.copy(c, C)
            else:
                T.set_max_nreg(40, 0)
                if t < 160:
                    for k in range(5):
                        T.barrier_wait(empty[k % 2], (k // 2 + 1) % 2)
                        T.tma_copy(A[0, k * 64], a[k % 2, :, :], barrier=full[k % 2])
                        T.barrier_arrive(full[k % 2])
                elif t < 192:
                    for k in range(5):
                        T.barrier_wait(empty[k % 2], (k // 2 + 1) % 2)
                        T.tma_copy(B[k * 64, 0], b[k % 2, :, :], barrier=full[k % 2])
                        if t < 160 + arrivals:
                            T.barrier_arrive(full[k % 2])

    compiled, a, b = tile_mlir.compile(kernel, out_idx=2), integers(64, 320), integers(320, 64)
    assert_same(compiled(a, b), matmul(a, b))
    assert compiled.ptx.count("setmaxnreg") == 2


@pytest.mark.parametrize("threads", [128, 48])
def test_one_thread_arrives_for_a_block_without_roles(threads):
    @T.prim_func
    def kernel(X: T.Tensor((3, 8, 64), "float"), Y: T.Tensor((3, 8, 64), "float")):
        with T.Kernel(1, threads=threads):
            s = T.alloc_shared((8, 64), "float")
            loaded, used = T.alloc_barrier(1), T.alloc_barrier(threads)
            for k in range(3):
                if T.get_thread_binding() == 0:
                    T.tma_copy(X[k, :, :], s, barrier=loaded)
                    T.barrier_arrive(loaded)
                T.barrier_wait(loaded, k % 2)
                for i, j in T.Parallel(8, 64):
                    Y[k, i, j] = s[7 - i, j]
                T.barrier_arrive(used)
                T.barrier_wait(used, k % 2)

    x = numbered(3, 8, 64)
    assert_same(tile_mlir.compile(kernel, out_idx=1)(x), x[:, ::-1])


def test_warp_ops_and_returns_in_a_role():
    @T.prim_func
    def kernel(X: T.Tensor((64,), "int32"), Y: T.Tensor((96,), "int32")):
        with T.Kernel(1, threads=96):
            t, s = T.get_thread_binding(), T.alloc_shared((64,), "int32")
            if t < 32:
                T.copy(X, s)
                T.named_barrier_arrive(1, 96)
            else:
                T.sync_threads(1, 96)
                if s[t - 32] % 2 == 0:
                    T.thread_return()
                Y[t] = T.warp_reduce_sum(s[t - 32]) * 10 + T.get_warp_idx()

    x, y = numbered(64, dtype="i4"), np.zeros(96, "i4")
    tile_mlir.compile(kernel)(x, y)
    sums = (x * (x % 2)).reshape(2, 32).sum(1) * 10 + [1, 2]
    assert_same(y, [*[0] * 32, *np.repeat(sums, 32) * (x % 2)])


@pytest.mark.parametrize("chip", ["sm_80", "gfx1201"])
def test_a_chip_without_roles_gives_a_located_error(chip, monkeypatch):
    monkeypatch.setenv("TILE_DEVICE", "sim")
    with pytest.raises(tile_mlir.TileError, match=rf"\.py:\d+:.*chip with roles; .* on {chip}"):
        tile_mlir.compile(hand_over(32, 64), target=chip)


def test_stores_beside_roles():
    @T.prim_func
    def kernel(X: T.Tensor((256,), "int32"), Y: T.Tensor((257,), "int32")):
        with T.Kernel(1, threads=256):
            t, s = T.get_thread_binding(), T.alloc_shared((256,), "int32")
            s[t] = X[t]
            Y[256] += 1
            with T.ws(0):
                Y[t] = s[255 - t]
            with T.ws(1):
                Y[t] = -s[255 - t]

    x, y = numbered(256, dtype="i4"), np.zeros(257, "i4")
    tile_mlir.compile(kernel)(x, y)
    assert_same(y, [*x[:127:-1], *-x[127::-1], 1])


def test_a_lone_producer_runs_beside_the_code_that_waits_for_it():
    @T.prim_func
    def kernel(X: T.Tensor((3, 64), "int32"), Y: T.Tensor((3, 64), "int32")):
        with T.Kernel(1, threads=256):
            t, s = T.get_thread_binding(), T.alloc_shared((64,), "int32")
            full, free = T.alloc_barrier(128), T.alloc_barrier(128)
            if t >= 128:
                for k in range(3):
                    T.mbarrier_wait_parity(free, (k + 1) % 2)
                    T.copy(X[k, :], s)
                    T.mbarrier_arrive(full)
            else:
                for k in range(3):
                    T.mbarrier_wait_parity(full, k % 2)
                    if t < 64:
                        Y[k, t] = s[63 - t]
                    T.mbarrier_arrive(free)

    x, y = numbered(3, 64, dtype="i4"), np.zeros((3, 64), "i4")
    tile_mlir.compile(kernel)(x, y)
    assert_same(y, x[:, ::-1])
