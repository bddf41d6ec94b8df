# RUN: %pytest %s
"""Copies and arrivals between the blocks of a cluster."""

import numpy as np
import pytest
from support import assert_same, integers, matmul

import tile_mlir as tilelang
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")


@pytest.fixture(autouse=True)
def hopper(target):
    if target != "sm_90a":
        pytest.skip("only Hopper has the controls")


def test_numbers_of_clusters():
    @T.prim_func
    def main(Y: T.Tensor((4, 6, 4), "int32")):
        with T.ClusterKernel(6, 4, cluster_dims=(3, 2)) as (x, y):
            Y[y, x, 0], Y[y, x, 1] = T.get_cluster_ids()
            Y[y, x, 2] = T.block_rank_in_cluster()
            Y[y, x, 3] = T.get_cluster_size() * 10 + T.get_cluster_extent(1)

    found = np.zeros((4, 6, 4), np.int32)
    tilelang.compile(main)(found)
    y, x = np.indices((4, 6), np.int32)
    assert_same(found, np.stack([x // 3, y // 2, y % 2 * 3 + x % 3, x * 0 + 62], -1))


@pytest.mark.parametrize(("mask", "sources"), [(0b0011, [0, 0, 2, 3]), (0b1110, [0, 1, 1, 1])])
def test_a_multicast_gives_all_the_first_ranks_tile(mask, sources):
    @T.prim_func
    def main(X: T.Tensor((8, 3, 32, 64), "half"), Y: T.Tensor((8, 3, 32, 64), "half")):
        with T.ClusterKernel(8, cluster_dims=4) as block:
            tile = T.alloc_shared((32, 64), "half")
            for k in T.Pipelined(3, num_stages=2):
                T.copy_cluster(X[block, k, 0, 0], tile, cluster_mask=mask)
                for i, j in T.Parallel(32, 64):
                    Y[block, k, i, j] = tile[i, j]

    x = integers(8, 3, 32, 64)
    kernel = tilelang.compile(main, out_idx=-1)
    assert_same(kernel(x), x[[*sources, *(4 + each for each in sources)]])
    assert "multicast::cluster" in kernel.get_kernel_source()


def test_a_ring_that_both_blocks_release():
    steps, slots = 6, 2

    @T.prim_func
    def main(
        A: T.Tensor((128, 64 * steps), "half"),
        B: T.Tensor((64 * steps, 64), "half"),
        C: T.Tensor((128, 64), "half"),
    ):
        with T.ClusterKernel(2, threads=256, cluster_dims=2) as block:
            a, b = T.alloc_shared((slots, 64, 64), "half"), T.alloc_shared((slots, 64, 64), "half")
            c = T.alloc_fragment((64, 64), "float")
            full, free = T.alloc_barrier([1] * slots), T.alloc_cluster_barrier([256] * slots)
            with T.ws(1):
                for k in range(steps):
                    slot = k % slots
                    T.mbarrier_wait_parity(free[slot], k // slots % 2 ^ 1)
                    T.tma_copy(A[block * 64, k * 64], a[slot, :, :], barrier=full[slot])
                    T.tma_copy(
                        B[k * 64, 0],
                        b[slot, :, :],
                        barrier=full[slot],
                        cluster_mask=0b11,
                        annotations={"emit_arrive": 1},
                    )
            with T.ws(0):
                for k in range(steps):
                    T.mbarrier_wait_parity(full[k % slots], k // slots % 2)
                    T.gemm(a[k % slots, :, :], b[k % slots, :, :], c, clear_accum=k == 0)
                    T.mbarrier_arrive(free[k % slots], 0)
                    T.mbarrier_arrive(free[k % slots], 1)
                T.copy(c, C[block * 64, 0])

    a, b = integers(128, 64 * steps), integers(64 * steps, 64)
    assert_same(tilelang.compile(main, out_idx=-1)(a, b), matmul(a, b))


@pytest.mark.parametrize(("dtype", "columns"), [("float32", 32), ("float16", 24), ("int8", 7)])
def test_parts_are_summed_in_the_first_block(dtype, columns):
    @T.prim_func
    def main(X: T.Tensor((4, 16, 40), dtype), Y: T.Tensor((16, columns), dtype)):
        with T.ClusterKernel(4, cluster_dims=4) as rank:
            own, parts = T.alloc_shared((16, 40), dtype), T.alloc_shared((4, 16, columns), dtype)
            full = T.alloc_cluster_barrier([4])
            T.copy(X[rank, 0, 0], own)
            T.copy_cluster(
                own[:, 8 : 8 + columns], parts[rank, :, :], dst_block=0, remote_barrier=full[0]
            )
            if rank == 0:
                T.mbarrier_wait_parity(full[0], 0)
                for i, j in T.Parallel(16, columns):
                    Y[i, j] = parts[0, i, j] + parts[1, i, j] + parts[2, i, j] + parts[3, i, j]

    x = integers(4, 16, 40).astype(dtype)
    assert_same(tilelang.compile(main, out_idx=-1)(x), x[..., 8 : 8 + columns].sum(0, dtype))


def test_a_gemm_reads_what_a_neighbour_has_sent():
    @T.prim_func
    def main(X: T.Tensor((2, 64, 64), "half"), Y: T.Tensor((2, 64, 64), "half")):
        with T.ClusterKernel(2, cluster_dims=2) as rank:
            own, other = T.alloc_shared((64, 64), "half"), T.alloc_shared((64, 64), "half")
            c = T.alloc_fragment((64, 64), "float")
            T.copy(X[rank, 0, 0], own)
            T.copy_cluster(own, other, dst_block=1 - rank)
            T.cluster_sync()
            T.gemm(own, other, c, clear_accum=True)
            T.copy(c, Y[rank, 0, 0])

    x = integers(2, 64, 64)
    expected = np.stack([matmul(x[0], x[1]), matmul(x[1], x[0])])
    assert_same(tilelang.compile(main, out_idx=-1)(x), expected)


def test_a_multicast_without_tma_is_refused():
    @T.prim_func
    def main(X: T.Tensor((32, 63), "half"), Y: T.Tensor((32, 64), "half")):
        with T.ClusterKernel(2, cluster_dims=2):
            tile = T.alloc_shared((32, 64), "half")
            T.copy_cluster(X[0, 0], tile, cluster_mask=0b11)
            T.copy(tile, Y)

    with pytest.raises(TileError, match="cannot multicast, which needs TMA, because the rows of"):
        tilelang.compile(main, out_idx=-1)(integers(32, 63))
