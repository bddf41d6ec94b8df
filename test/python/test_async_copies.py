# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80
# RUN: %pytest %s --target=gfx950
"""Copies that stay in flight: those that the author awaits, and masked or offset prefetches."""

import numpy as np
import pytest
from support import assert_same, integers, is_amd

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")


def double_buffer(pending):
    @T.prim_func
    def kernel(X: T.Tensor((6, 1024), T.float16), Y: T.Tensor((6, 1024), T.float16)):
        with T.Kernel(1, threads=128):
            slots = T.alloc_shared((2, 1024), T.float16)
            T.async_copy(X[0, :], slots[0, :])
            for k in T.serial(6):
                T.async_copy(X[k + 1, :], slots[(k + 1) % 2, :])
                T.ptx_wait_group(pending)
                for j in T.Parallel(1024):
                    Y[k, j] = slots[k % 2, 1023 - j]

    return tile_mlir.compile(kernel, out_idx=1)


@pytest.mark.parametrize("pending", [0, 1])
def test_a_double_buffer(pending):
    kernel, x = double_buffer(pending), integers(6, 1024)
    assert_same(kernel(x), x[:, ::-1])
    assert (f"cp.async.wait_group \t{pending}" in kernel.assembly) != is_amd(kernel)


def test_the_simulator_sees_a_wait_that_comes_too_late(device, target):
    if device != "sim" or target.startswith("gfx"):
        pytest.skip("the copies finish at once, or nothing checks them")
    with pytest.raises(tile_mlir.TileError, match="in flight"):
        double_buffer(2)(integers(6, 1024))


def test_a_commit_counts_as_a_group():
    @T.prim_func
    def kernel(X: T.Tensor((1024,), T.float16), Y: T.Tensor((1024,), T.float16)):
        with T.Kernel(1, threads=128):
            tile = T.alloc_shared((1024,), T.float16)
            T.async_copy(X, tile)
            T.ptx_commit_group()
            T.ptx_wait_group(1)
            for j in T.Parallel(1024):
                Y[j] = tile[1023 - j]

    x = integers(1024)
    assert_same(tile_mlir.compile(kernel, out_idx=1)(x), x[::-1])


def test_a_copy_that_is_left_in_flight_spoils_no_other_tile():
    @T.prim_func
    def kernel(X: T.Tensor((2, 1024), T.float16), Y: T.Tensor((1024,), T.float16)):
        with T.Kernel(1, threads=128):
            early = T.alloc_shared((1024,), T.float16)
            late = T.alloc_shared((1024,), T.float16)
            T.async_copy(X[0, :], early)
            T.ptx_wait_group(1)
            T.copy(X[1, :], late)
            for j in T.Parallel(1024):
                Y[j] = late[1023 - j]

    x = integers(2, 1024)
    assert_same(tile_mlir.compile(kernel, out_idx=1)(x), x[1, ::-1])


@pytest.mark.parametrize("length", [0, 37, 64, 500])
@pytest.mark.parametrize("offsets", [(0, 8, 512), (3, -5, 1021)], ids=["aligned", "unaligned"])
def test_a_masked_prefetch_at_any_offset(offsets, length):
    @T.prim_func
    def kernel(
        X: T.Tensor((1024,), T.float16),
        At: T.Tensor((3,), T.int32),
        n: T.int32,
        Y: T.Tensor((3, 512), T.float16),
    ):
        with T.Kernel(1, threads=64):
            tile = T.alloc_shared((512,), T.float16)
            for k in T.Pipelined(3, num_stages=3):
                for j in T.Parallel(512):
                    tile[j] = T.if_then_else(j < n, X[At[k] + j], T.float16(0))
                for j in T.Parallel(512):
                    Y[k, j] = tile[511 - j]

    compiled, x = tile_mlir.compile(kernel, out_idx=3), integers(1024)
    assert "is not prefetched" not in compiled.remarks
    padded = np.pad(x, 512)
    rows = np.array([padded[512 + at :][:512] for at in offsets]) * (np.arange(512) < length)
    assert_same(compiled(x, np.array(offsets, np.int32), length), rows[:, ::-1])


@pytest.mark.parametrize("first", [-70, -3, 0, 100])
@pytest.mark.parametrize("space", ["shared", "accumulator"])
def test_a_store_at_a_row_from_memory(space, first, target):
    @T.prim_func
    def kernel(
        A: T.Tensor((64, 64), T.float16),
        At: T.Tensor((1,), T.int32),
        Y: T.Tensor((128, 64), T.float16),
    ):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((64, 64), T.float16)
            T.copy(A, a)
            if space == "shared":
                T.copy(a, Y[At[0], 0])
            else:
                product = T.alloc_fragment((64, 64), T.float32)
                T.gemm(a, a, product, clear_accum=True)
                T.copy(product, Y[At[0], 0])

    compiled, a = tile_mlir.compile(kernel), integers(64, 64)
    assert ("bulk_group" in compiled.assembly) == (target == "sm_90a")
    compiled(a, np.array([first], np.int32), y := np.zeros((128, 64), np.float16))
    padded = np.zeros((328, 64))
    padded[100 + first :][:64] = a if space == "shared" else a.astype(float) @ a
    assert_same(y, padded[100:228])


@pytest.mark.parametrize("where", ["iteration", "branch", "count"])
def test_commits_and_waits_that_the_block_does_not_run_together(where):
    @T.prim_func
    def kernel(X: T.Tensor((2, 1024), T.float16), n: T.int32, Y: T.Tensor((1024,), T.float16)):
        with T.Kernel(1, threads=128):
            tile = T.alloc_shared((1024,), T.float16)
            other = T.alloc_shared((1024,), T.float16)
            T.async_copy(X[0, :], tile)
            if where == "iteration":
                for j in T.Parallel(128):
                    T.async_copy(X[1, 8 * j : 8 * j + 8], other[8 * j : 8 * j + 8])
            elif where == "branch" and T.get_thread_binding() < n + 128:
                T.ptx_commit_group()
            T.ptx_wait_group(n if where == "count" else 1)
            for j in T.Parallel(1024):
                Y[j] = tile[1023 - j]

    x = integers(2, 1024)
    assert_same(tile_mlir.compile(kernel, out_idx=2)(x, 0), x[0, ::-1])


def test_tiles_that_have_been_awaited_share_memory(target):
    size = 20 << 10 if target.startswith("gfx") else 60 << 10

    @T.prim_func
    def kernel(X: T.Tensor((2, size), T.float16), Y: T.Tensor((2, size), T.float16)):
        with T.Kernel(1, threads=128):
            for k in (0, 1):
                tile = T.alloc_shared((size,), T.float16)
                T.async_copy(X[k, :], tile)
                T.ptx_wait_group(0)
                for j in T.Parallel(size):
                    Y[k, j] = tile[size - 1 - j]

    x = integers(2, size)
    assert_same(tile_mlir.compile(kernel, out_idx=1)(x), x[:, ::-1])


def test_a_mask_guards_a_null_pointer():
    @T.prim_func
    def kernel(Pointers: T.Tensor((2,), T.ptr), Y: T.Tensor((2, 256), T.float32)):
        with T.Kernel(1, threads=128):
            tile = T.alloc_shared((256,), T.float32)
            for k in T.Pipelined(2, num_stages=2):
                X = T.make_tensor(Pointers[k], (256,), T.float16)
                for j in T.Parallel(256):
                    if T.reinterpret(Pointers[k], T.int64) != 0:
                        tile[j] = X[j]
                    else:
                        tile[j] = 7
                T.copy(tile, Y[k, :])

    y = tile_mlir.compile(kernel, out_idx=1)(np.zeros(2, np.int64))
    assert_same(y, np.full((2, 256), 7))
