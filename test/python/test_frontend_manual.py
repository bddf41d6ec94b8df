# RUN: %pytest %s
"""Hopper's manual controls, as TileLang's users write them."""

import numpy as np
import pytest
from support import assert_same, integers, matmul, numbered

import tile_mlir as tilelang
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
M, N, K = 128, 128, 320


@pytest.fixture(autouse=True)
def hopper(target):
    if target != "sm_90a":
        pytest.skip("only Hopper has the controls")


def check_product(kernel):
    a, b = integers(M, K), integers(K, N)
    assert_same(kernel(a, b), matmul(a, b))
    assert "does not use TMA" not in kernel.remarks


def test_roles_round_their_own_loops():
    stages = 2

    @T.prim_func
    def main(A: T.Tensor((M, K), "half"), B: T.Tensor((K, N), "half"), C: T.Tensor((M, N), "half")):
        with T.Kernel(N // 64, threads=384) as bx:
            A_s = T.alloc_shared((stages, M, 64), "half")
            B_s = T.alloc_shared((stages, 64, 64), "half")
            C_l = T.alloc_fragment((M, 64), "float")
            bars = T.alloc_barrier([128] * stages + [256] * stages)
            with T.WarpSpecialize(0):
                T.set_max_nreg(24, 0)
                for k in range(K // 64):
                    T.mbarrier_wait_parity(bars[stages + k % stages], (k // stages % 2) ^ 1)
                    T.tma_copy(A[0, k * 64], A_s[k % stages, :, :], barrier=bars[k % stages])
                    T.tma_copy(B[k * 64, bx * 64], B_s[k % stages, :, :], barrier=bars[k % stages])
                    T.mbarrier_arrive(bars[k % stages])
            with T.ws(1, 2):
                T.set_max_nreg(240, 1)
                for k in range(K // 64):
                    T.barrier_wait(bars[k % stages], k // stages % 2)
                    T.wgmma_gemm(
                        A_s[k % stages, :, :], B_s[k % stages, :, :], C_l, clear_accum=k == 0
                    )
                    T.wait_wgmma(0)
                    T.barrier_arrive(bars[stages + k % stages])
                T.copy(C_l, C[0, bx * 64])

    kernel = tilelang.compile(main, out_idx=-1)
    check_product(kernel)
    assert "setmaxnreg.dec.sync.aligned.u32 24" in " ".join(kernel.ptx.split())
    assert "mbarrier.expect_tx" in kernel.ptx


def test_roles_inside_a_loop_with_common_code_round_it():
    @T.prim_func
    def main(A: T.Tensor((M, K), "half"), B: T.Tensor((K, N), "half"), C: T.Tensor((M, N), "half")):
        with T.Kernel(M // 64, threads=256) as by:
            A_s = T.alloc_shared((64, 64), "half")
            B_s = T.alloc_shared((K, N), "half")
            C_l = T.alloc_fragment((64, N), "float")
            C_h = T.alloc_fragment((64, N), "half")
            ready, done = T.alloc_barrier(128), T.alloc_barrier(128)
            T.copy(B, B_s)
            T.clear(C_l)
            for k in T.Pipelined(K // 64):
                with T.ws(0):
                    T.barrier_wait(done, (k + 1) % 2)
                    T.copy(A[by * 64, k * 64], A_s, disable_tma=True)
                    T.fence_proxy_async()
                    T.barrier_arrive(ready)
                with T.ws(1):
                    T.barrier_wait(ready, k % 2)
                    T.gemm(A_s, B_s[k * 64 : k * 64 + 64, :], C_l)
                    T.barrier_arrive(done)
            T.copy(C_l, C_h)
            T.copy(C_h, C[by * 64, 0])

    check_product(tilelang.compile(main, out_idx=-1))


def test_asynchronous_gemms_without_roles():
    @T.prim_func
    def main(A: T.Tensor((M, K), "half"), B: T.Tensor((K, N), "half"), C: T.Tensor((M, N), "half")):
        with T.Kernel(1):
            A_s, B_s = T.alloc_shared((M, 64), "half"), T.alloc_shared((64, N), "half")
            C_l = T.alloc_fragment((M, N), "float")
            T.clear(C_l)
            for k in T.Pipelined(K // 64, num_stages=2):
                T.copy(A[0, k * 64], A_s)
                T.copy(B[k * 64, 0], B_s)
                T.wgmma_gemm(A_s, B_s, C_l)
                T.wait_wgmma(0)
            T.tma_copy(B[0, 0], B_s, barrier=(landed := T.alloc_barrier(128)))
            T.barrier_arrive(landed)
            T.barrier_wait(landed, 0)
            T.copy(C_l, C)

    kernel = tilelang.compile(main, out_idx=-1)
    check_product(kernel)
    assert "the loop has manual controls" in kernel.remarks


@pytest.mark.parametrize("stages", [1, 3, 4])
def test_a_variable_picks_the_stage(stages):
    @T.prim_func
    def main(A: T.Tensor((M, K), "half"), B: T.Tensor((K, N), "half"), C: T.Tensor((M, N), "half")):
        with T.Kernel(1):
            A_s = T.alloc_shared((stages, M, 64), "half")
            B_s = T.alloc_shared((stages, 64, N), "half")
            C_l = T.alloc_fragment((M, N), "float")
            full, k = T.alloc_barrier([128] * stages), T.alloc_var("int32")
            T.clear(C_l)
            while k < K // 64:
                s = (k - 1) % stages
                T.tma_copy(A[0, k * 64], A_s[s, :, :], barrier=full[s])
                T.tma_copy(B[k * 64, 0], B_s[s, :, :], barrier=full[s])
                T.barrier_arrive(full[s])
                T.barrier_wait(full[s], k // stages)
                T.wgmma_gemm(A_s[s, :, :], B_s[s, :, :], C_l)
                T.wait_wgmma(0)
                k += 1
            T.copy(C_l, C)

    check_product(tilelang.compile(main, out_idx=-1))


def test_a_thread_keeps_its_number_in_the_block():
    @T.prim_func
    def main(Y: T.Tensor((2, 416), "int32")):
        with T.Kernel(1, threads=416):
            tx = T.get_thread_binding()
            slots = T.alloc_shared(128, "int32")
            with T.ws(1):
                slots[tx - 128] = 2 * tx
            T.sync_threads()
            with T.ws(3):
                Y[0, tx] = slots[tx - 384]
            with T.ws(0):
                Y[1, tx] = slots[127 - tx]

    y, expected = np.zeros((2, 416), np.int32), np.zeros((2, 416), np.int32)
    expected[0, 384:], expected[1, :128] = 2 * np.arange(128, 160), 2 * np.arange(255, 127, -1)
    tilelang.compile(main)(y)
    assert_same(y, expected)


def names_across_blocks(reader):
    @T.prim_func
    def main(Y: T.Tensor((256,), "int32")):
        with T.Kernel(1, threads=256):
            tx = T.get_thread_binding()
            with T.ws(1):
                old, count = Y[tx], T.alloc_local(1, "int32")
                count[0] = 1
            for _ in range(3):
                with T.ws(reader):
                    count[0] += old
            with T.ws(reader):
                Y[tx] = count[0]

    return main


def test_a_name_lasts_into_a_later_block_of_its_role():
    y = np.arange(256, dtype=np.int32)
    tilelang.compile(names_across_blocks(1))(y)
    assert_same(y, np.int32([*range(128), *range(385, 769, 3)]))
    with pytest.raises(tilelang.TileError, match=r"'count' .* is used outside"):
        tilelang.compile(names_across_blocks(0))


@pytest.mark.parametrize("launch", [T.ClusterKernel, T.Kernel])
def test_clusters(launch):
    @T.prim_func
    def main(X: T.Tensor((4, 2, 64), "float"), Y: T.Tensor((4, 2, 64), "float")):
        with launch(4, 2, cluster_dims=(2, 2, 1)) as (bx, by):
            for i in T.Parallel(64):
                X[bx, by, i] += T.block_rank_in_cluster()
            T.cluster_arrive()
            T.cluster_wait()
            for i in T.Parallel(64):
                Y[bx, by, i] = X[bx ^ 1, 1 - by, i]
            T.cluster_sync()

    x = numbered(4, 2, 64)
    ranked = x + (np.arange(4)[:, None] % 2 + 2 * np.arange(2))[..., None]
    assert_same(tilelang.compile(main, out_idx=-1)(x), ranked[[1, 0, 3, 2], ::-1])


def two_roles(first, second, groups=(1,)):
    @T.prim_func
    def main(Y: T.Tensor((64,), "float")):
        with T.Kernel(1, threads=384):
            f = T.alloc_fragment(64, "float")
            with T.ws(0):
                first(f, Y)
            with T.ws(*groups):
                second(f, Y)

    return main


def ignore(*_):
    pass


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((T.copy, T.copy), "two roles use the fragment 'f'"),
        ((ignore, T.copy, (0, 1)), "another T.ws or branch has only some of these threads"),
        ((T.copy, ignore, (0, 2)), "must be neighbours"),
        ((T.copy, lambda *_: T.set_max_nreg(40, 0)), "then each must, but threads 0 to 127 do not"),
    ],
)
def test_roles_that_make_no_sense(arguments, message):
    with pytest.raises(tilelang.TileError, match=rf"test_frontend_manual\.py:\d+:.*{message}"):
        tilelang.compile(two_roles(*arguments))


@pytest.mark.parametrize("chip", ["sm_80", "gfx942"])
def test_another_chip_gives_a_located_error(chip, monkeypatch):
    monkeypatch.setenv("TILE_DEVICE", "sim")
    with pytest.raises(tilelang.TileError, match=rf"\.py:\d+:.*warp roles, which {chip} lacks"):
        tilelang.compile(two_roles(T.copy, ignore), target=chip)


@pytest.mark.parametrize(("length", "uses_tma"), [(1024, True), (192, True), (40, False)])
def test_parts_of_rows_by_tma(length, uses_tma):
    @T.prim_func
    def main(X: T.Tensor((6 * length - 8,), "half"), Y: T.Tensor((6, length), "half")):
        with T.Kernel(1):
            ring, landed = T.alloc_shared((2, 2 * length), "half"), T.alloc_barrier(128)
            for k in T.serial(6):
                first = k // 2 % 2 * length
                T.tma_copy(
                    X[k * length : (k + 1) * length],
                    ring[k % 2, first : first + length],
                    barrier=landed,
                )
                T.mbarrier_arrive(landed)
                T.mbarrier_wait_parity(landed, k % 2)
                for j in T.Parallel(length):
                    Y[k, j] = ring[k % 2, first + j]

    kernel, x = tilelang.compile(main, out_idx=-1), integers(6 * length - 8)
    assert_same(kernel(x), np.pad(x, (0, 8)).reshape(6, length))
    assert ("cp.async.bulk.tensor" in kernel.ptx) == uses_tma
