# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=gfx942
# RUN: %pytest %s --target=gfx1201
"""Warp ops, under every kind of control flow."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
THREADS = 128
NUMBERS = np.arange(THREADS)


@pytest.fixture
def warp(target):
    return 64 if target.startswith("gfx9") else 32


def per_thread(function, x, dtype=None, threads=THREADS):
    """What the macro `function` makes of each thread's number and element."""

    @T.prim_func
    def kernel(X: T.Tensor(x.shape, x.dtype), Y: T.Tensor((threads,), dtype or x.dtype)):
        with T.Kernel(1, threads=threads):
            t = T.get_thread_binding()
            Y[t] = function(t, X[t])

    y = np.full(threads, 99, dtype or x.dtype)
    tile_mlir.compile(kernel)(x, y)
    return y


def sample(dtype="int32", high=100, count=THREADS):
    return np.random.default_rng(0).integers(0, high, count).astype(dtype)


def bits_of(flags, warp):
    masks = (flags.reshape(-1, warp).astype("u8") << np.arange(warp, dtype="u8")).sum(1)
    return np.repeat(masks, warp)


@pytest.mark.parametrize(
    "dtype",
    ["bool", "int8", "uint16", "int64", "float16", "float32", "float64", ml_dtypes.bfloat16],
)
def test_shuffles_move_every_type(dtype):
    x = sample(high=2 if dtype == "bool" else 100).astype(dtype)
    x = x * x.dtype.type(2**33 + 1) if x.itemsize == 8 else x
    assert_array_equal(per_thread(lambda t, v: T.shfl_xor(v, 5), x), x[NUMBERS ^ 5])


@pytest.mark.parametrize("width", [4, 32])
def test_shuffles_stay_within_their_width(width):
    x, own = sample(), NUMBERS % width
    first = NUMBERS - own
    found = per_thread(lambda t, v: T.shfl_sync(v, v - 50, width), x)
    assert_array_equal(found, x[first + (x - 50) % width])
    found = per_thread(lambda t, v: T.shfl_down(v, 3, width), x)
    assert_array_equal(found, x[np.where(own + 3 < width, NUMBERS + 3, NUMBERS)])
    found = per_thread(lambda t, v: T.shfl_up(v, 3, width), x)
    assert_array_equal(found, x[np.where(own >= 3, NUMBERS - 3, NUMBERS)])
    found = per_thread(lambda t, v: T.shfl_xor(v, 9, width), x)
    assert_array_equal(found, x[np.where(first + width > (NUMBERS ^ 9), NUMBERS ^ 9, NUMBERS)])


def test_lane_and_warp_numbers(warp):
    found = per_thread(lambda t, v: T.get_warp_idx() * 100 + T.get_lane_idx(), sample())
    assert_array_equal(found, NUMBERS // warp * 100 + NUMBERS % warp)
    assert_array_equal(per_thread(lambda t, v: T.get_lane_idx(8), sample()), NUMBERS % 8)


def test_votes(warp):
    x = sample()
    x[:warp] = 1
    assert_array_equal(
        per_thread(lambda t, v: T.ballot(v < 50), x, "uint64"), bits_of(x < 50, warp)
    )
    groups = x.reshape(-1, warp)
    found = per_thread(lambda t, v: T.all_sync(v < 50) * 2 + T.any_sync(v > 50), x)
    assert_array_equal(found, np.repeat((groups < 50).all(1) * 2 + (groups > 50).any(1), warp))
    found = per_thread(lambda t, v: T.ballot_sync(v < 50, 0xF0), x, "uint64")
    assert_array_equal(found, bits_of(x < 50, warp) & 0xF0)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32"])
def test_match(dtype):
    x = sample(dtype, 5)
    x[32:64] = 3
    same = x.reshape(-1, 32, 1) == x.reshape(-1, 1, 32)
    expected = (same << np.arange(32)).sum(2).ravel()
    assert_array_equal(per_thread(lambda t, v: T.match_any_sync(v), x, "uint32"), expected)
    found = per_thread(lambda t, v: T.match_all_sync(v), x, "uint32")
    assert_array_equal(found, np.where(NUMBERS // 32 == 1, 2**32 - 1, 0))


@pytest.mark.parametrize(
    ("name", "reference", "dtype"),
    [
        ("sum", np.add, "float32"),
        ("sum", np.add, "int64"),
        ("max", np.maximum, "float16"),
        ("max", np.maximum, "uint32"),
        ("min", np.minimum, "uint8"),
        ("bitor", np.bitwise_or, "int32"),
        ("bitand", np.bitwise_and, "int16"),
    ],
)
def test_reductions(name, reference, dtype, warp):
    x = (sample() - 50 | 1).astype(dtype)
    found = per_thread(lambda t, v: getattr(T, f"warp_reduce_{name}")(v), x)
    assert_array_equal(found, np.repeat(reference.reduce(x.reshape(-1, warp), 1), warp))


def test_only_the_lanes_of_a_branch_take_part(warp):
    @T.macro
    def split(t, v):
        result = T.alloc_var("int32")
        if v % 3 == 0:
            result = T.warp_reduce_sum(v)
        elif v % 3 == 1:
            result = T.popcount(T.activemask()) + 1000 // (v % 3)
        else:
            result = -T.warp_reduce_min(v)
        return result

    x = sample()
    groups = x.reshape(-1, warp)
    sums = np.where(groups % 3 == 0, groups, 0).sum(1)
    counts = (groups % 3 == 1).sum(1) + 1000
    least = np.where(groups % 3 == 2, groups, 999).min(1)
    expected = np.choose(x % 3, [np.repeat(each, warp) for each in (sums, counts, -least)])
    assert_array_equal(per_thread(split, x), expected)


def test_lanes_leave_a_loop_at_different_times(warp):
    @T.macro
    def count(t, v):
        total = T.alloc_var("int32")
        for k in range(v):
            total += T.warp_reduce_sum(k)
        left = T.alloc_var("int32", v)
        while left > 0:
            left -= 2
            if left == 3:
                break
            total += T.popcount(T.ballot(True)) * 1000
        return total

    x = sample(high=9)
    expected = np.zeros(THREADS, int)
    for step in range(9):
        for runs, weight in (
            (x > step, step),
            ((x > 2 * step) & ~((x >= 5) & (x % 2 == 1) & (x - 2 * step <= 5)), 1000),
        ):
            expected += runs * weight * np.repeat(runs.reshape(-1, warp).sum(1), warp)
    assert_array_equal(per_thread(count, x), expected)


def test_sync_warp_orders_shared_memory():
    @T.macro
    def rotate(t, v):
        slots = T.alloc_shared((THREADS,), "int32")
        result = T.alloc_var("int32", -1)
        if t % 32 < 20:
            slots[t] = v
            T.sync_warp()
            result = slots[t // 32 * 32 + (t % 32 + 1) % 20]
        return result

    x = sample()
    rotated = x[NUMBERS // 32 * 32 + (NUMBERS % 32 + 1) % 20]
    assert_array_equal(per_thread(rotate, x), np.where(NUMBERS % 32 < 20, rotated, -1))


@pytest.mark.parametrize("threads", [1, 5, 48, 100])
def test_a_block_need_not_have_whole_warps(threads, warp):
    x = sample(count=threads)
    found = per_thread(
        lambda t, v: T.warp_reduce_sum(v) + T.syncthreads_count(True), x, threads=threads
    )
    sums = np.add.reduceat(x, np.arange(0, threads, warp))
    assert_array_equal(found, np.repeat(sums, warp)[:threads] + threads)


def test_threads_that_have_returned_take_no_part(warp):
    @T.macro
    def survive(t, v):
        slots = T.alloc_shared((THREADS,), "int32")
        if t >= 40:
            T.thread_return()
        slots[t] = v
        return T.warp_reduce_sum(v) + slots[39 - t] * 10000

    x = sample()
    sums = np.repeat(np.add.reduceat(x[:40], np.arange(0, 40, warp)), warp)[:40]
    assert_array_equal(per_thread(survive, x), [*(sums + x[39::-1] * 10000), *[99] * 88])


@pytest.mark.parametrize("stride", [0, 1])
def test_warp_ops_in_a_pipelined_loop_of_a_partial_warp(stride, warp):
    """The count comes from memory, and is the same for all threads or their own."""

    @T.prim_func
    def kernel(X: T.Tensor((48,), "int32"), Y: T.Tensor((3, 48), "int32")):
        with T.Kernel(1, threads=48):
            t = T.get_thread_binding()
            for k in T.Pipelined(X[t * stride], num_stages=2):
                Y[k, t] = T.warp_reduce_sum(1)

    counts = (np.arange(48, dtype=np.int32) + 2) % 4
    tile_mlir.compile(kernel)(counts, y := np.zeros((3, 48), np.int32))
    runs = np.arange(3)[:, None] < counts[np.arange(48) * stride]
    sums = np.add.reduceat(runs.astype(int), np.arange(0, 48, warp), 1).repeat(warp, 1)
    assert_array_equal(y, runs * sums[:, :48])


def test_warp_ops_in_a_parallel_loop():
    @T.prim_func
    def kernel(X: T.Tensor((256,), "int32"), Y: T.Tensor((256,), "int32")):
        with T.Kernel(1, threads=64):
            for i in T.Parallel(256):
                Y[i] = T.shfl_xor(X[i], 1)

    x = sample(count=256)
    assert_array_equal(tile_mlir.compile(kernel, out_idx=1)(x), x[np.arange(256) ^ 1])


def test_intrinsics_by_their_cuda_names():
    def spelled(t, v):
        below = T.call_extern("int32", "__shfl_up_sync", 0xFFFFFFFF, v, 1)
        T.call_extern("void", "__syncwarp")
        return below + T.call_extern("int32", "__shfl_sync", 0xFFFFFFFF, v, 0, 8)

    x = sample()
    expected = x[NUMBERS - (NUMBERS % 32 > 0)] + x[NUMBERS // 8 * 8]
    assert_array_equal(per_thread(spelled, x), expected)


@pytest.mark.parametrize(
    ("dtype", "k"),
    [("float16", 16), ("float16", 8), ("bfloat16", 16), ("float32", 8), ("int8", 32)],
)
def test_mma_on_local_arrays(dtype, k, target):
    each, total = 4 // np.dtype(dtype).itemsize, "int32" if dtype == "int8" else "float32"
    halves = k // (4 * each)

    @T.prim_func
    def kernel(
        A: T.Tensor((16, k), dtype), B: T.Tensor((k, 8), dtype), C: T.Tensor((16, 8), total)
    ):
        with T.Kernel(1, threads=32):
            row, member = T.get_lane_idx() // 4, T.get_lane_idx() % 4
            a, b = T.alloc_local((k // 2,), dtype), T.alloc_local((k // 4,), dtype)
            c = T.alloc_local((4,), total)
            T.fill(c, 1)
            for half, part in T.grid(halves, each):
                depth = (half * 4 + member) * each + part
                b[half * each + part] = B[depth, row]
                for lower in range(2):
                    a[(half * 2 + lower) * each + part] = A[row + 8 * lower, depth]
            shape = f"m16n8k{k}"
            T.ptx_mma(
                total,
                shape,
                "row",
                "col",
                dtype,
                dtype,
                total,
                a.data,
                0,
                b.data,
                0,
                c.data,
                0,
                False,
            )
            for n in range(4):
                C[row + n // 2 * 8, member * 2 + n % 2] = c[n]

    if target.startswith("gfx"):
        with pytest.raises(tile_mlir.TileError, match=r"needs an mma\.sync of"):
            tile_mlir.compile(kernel)
        return
    a, b = (sample(count=16 * k) % 7 - 3).reshape(16, k), (sample(count=8 * k) % 5).reshape(k, 8)
    found = tile_mlir.compile(kernel, out_idx=2)(a.astype(dtype), b.astype(dtype))
    assert_array_equal(found, a @ b + 1)


@pytest.mark.parametrize(
    ("dtype", "total"),
    [("float16", "float16"), ("float8_e4m3fn", "float32"), ("float8_e5m2", "float32")],
)
def test_some_warps_sum_mmas_at_offsets_in_their_arrays(dtype, total, target):
    if target.startswith("gfx") or (dtype != "float16" and target in ("sm_80", "sm_86")):
        pytest.skip("the chip lacks the instruction")
    each = 4 // np.dtype(dtype).itemsize
    k = 8 * each

    @T.prim_func
    def kernel(
        A: T.Tensor((48, 2 * k), dtype), B: T.Tensor((2 * k, 8), dtype), C: T.Tensor((48, 8), total)
    ):
        with T.Kernel(1, threads=96):
            row, member = T.get_lane_idx() // 4, T.get_lane_idx() % 4
            top = T.get_warp_idx() * 16
            a, b = T.alloc_local((k,), dtype), T.alloc_local((k // 2,), dtype)
            c = T.alloc_local((8,), total)
            T.clear(c)
            for half, part in T.grid(4, each):
                depth = (half * 4 + member) * each + part
                b[half * each + part] = B[depth, row]
                for lower in range(2):
                    a[(half * 2 + lower) * each + part] = A[top + row + 8 * lower, depth]
            for step in range(T.get_warp_idx()):
                operands = a.data, step * k // 2, b.data, step * k // 4, c.data, 4
                T.ptx_mma(total, f"m16n8k{k}", "row", "col", dtype, dtype, total, *operands, False)
            for n in range(4):
                C[top + row + n // 2 * 8, member * 2 + n % 2] = c[4 + n]

    a, b = (sample(count=96 * k) % 7 - 3).reshape(48, -1), (sample(count=16 * k) % 5).reshape(-1, 8)
    found = tile_mlir.compile(kernel, out_idx=2)(a.astype(dtype), b.astype(dtype))
    assert_array_equal(found, (a * (np.arange(2 * k) // k < np.arange(48)[:, None] // 16)) @ b)
