# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
"""Short vectors, and loads and stores of a given number of bits."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_frontend_scalars import as_numpy

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")


def run(kernel, *arrays):
    return tile_mlir.compile(kernel, out_idx=-1)(*arrays)


def draw(dtype, *shape):
    return np.random.default_rng(0).integers(-9, 10, shape).astype(as_numpy(dtype))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_packed_pairs(dtype):
    pair = getattr(T, f"{dtype}x2")

    @T.prim_func
    def kernel(X: T.Tensor((3, 128), dtype), Y: T.Tensor((9, 128), dtype)):
        pairs = T.view(Y, (9, 64), pair)
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            a, b, c = [pair(X[n, 2 * t], X[n, 2 * t + 1]) for n in (0, 1, 2)]
            results = [f(a, b) for f in (T.add2, T.sub2, T.mul2, T.max2, T.min2)]
            results += [T.abs2(a), T.fma2(a, b, c), -a * 2, T.if_then_else(a < b, c, 0)]
            for row, result in enumerate(results):
                pairs[row, t] = result

    x = draw(dtype, 3, 128)
    a, b, c = x.astype(np.float32)
    want = [a + b, a - b, a * b, np.maximum(a, b), np.minimum(a, b), abs(a), a * b + c, -2 * a]
    assert_array_equal(run(kernel, x).astype(np.float32), [*want, np.where(a < b, c, 0)])


def test_arrays_and_variables_of_pairs():
    @T.prim_func
    def kernel(X: T.Tensor((64, 8), "bfloat16"), Y: T.Tensor((64, 6), "bfloat16")):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            peaks = T.alloc_local((2,), T.bfloat16x2)
            lanes = T.view(peaks, (4,), T.bfloat16)
            total = T.alloc_var("bfloat16x2")
            shared = T.alloc_shared((64,), T.bfloat16x2)
            T.clear(peaks)
            for n in T.serial(4):
                peaks[n % 2] = T.max2(T.abs2(X[t, 2 * n : 2 * n + 2]), peaks[n % 2])
                total += T.bfloat16x2(X[t, 2 * n], X[t, 2 * n + 1])
            shared[63 - t] = total
            T.copy(lanes, Y[t, :4])
            Y[t, 4:] = shared[t]

    x = draw("bfloat16", 64, 8)
    want = [abs(x).reshape(64, 2, 4).max(1), x.astype(np.float32).reshape(64, 4, 2).sum(1)[::-1]]
    assert_array_equal(run(kernel, x).astype(np.float32), np.hstack(want))


def test_every_lane_is_read_before_any_is_written():
    @T.prim_func
    def kernel(X: T.Tensor((64, 4), "int32")):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            old = X[t, T.Ramp(0, 1, 4)]
            X[t, T.Ramp(0, 1, 4)] = X[t, T.Ramp(3, -1, 4)]
            X[t, 0:2] = X[t, 1:3]
            halves = T.vectorhigh("int32x2", old), T.vectorlow("int32x2", old)
            X[t, T.Ramp(0, 1, 4)] += T.vectorcombine("int32x4", *halves) * T.Broadcast(100, 4)
            X[t, 3] += T.extract_lane(T.Shuffle([old, t], [4, 0]), 0)

    x = draw("int32", 64, 4)
    want = x[:, [2, 1, 1, 0]] + 100 * x[:, [2, 3, 0, 1]] + np.outer(np.arange(64), [0, 0, 0, 1])
    tile_mlir.compile(kernel)(x)
    assert_array_equal(x, want)


@pytest.mark.parametrize("source", ["int8", "bfloat16", "float32", "int64"])
@pytest.mark.parametrize("to", ["uint8", "int16", "int32", "uint64"])
def test_reinterpreting_between_widths(source, to):
    x = draw(source, 64, 8 // as_numpy(source).itemsize)
    want = x.view(to)
    lanes = T.dtype(to).with_lanes(want.shape[1])

    @T.prim_func
    def kernel(X: T.Tensor(x.shape, source), Y: T.Tensor(want.shape, to)):
        with T.Kernel(1):
            for i in T.Parallel(64):
                Y[i, T.Ramp(0, 1, lanes.lanes)] = T.reinterpret(X[i, :], lanes)

    assert_array_equal(run(kernel, x), want)


@pytest.mark.parametrize("bits", [32, 64, 128, 256])
@pytest.mark.parametrize(("dtype", "row"), [("float16", 16), ("int8", 3), ("float32", 1)])
def test_words_of_tensors(bits, dtype, row):
    count = bits // 8 // as_numpy(dtype).itemsize
    x = draw(dtype, 192 * count // row, row)
    load, store = getattr(T, f"ldg{bits}"), getattr(T, f"stg{bits}")

    @T.prim_func
    def kernel(X: T.Tensor(x.shape, dtype), Y: T.Tensor((192, bits // 16), "int16")):
        with T.Kernel(1, threads=192):
            t = T.get_thread_binding()
            store(Y[t, :], load(X[t * count // row, t * count % row], t % 2 == 0), pred=t > 3)

    y = np.ones((192, bits // 16), np.int16)
    tile_mlir.compile(kernel)(x, y)
    want = x.reshape(192, -1).view(np.int16).copy()
    want[1::2], want[:4] = 0, 1
    assert_array_equal(y, want)


@pytest.mark.parametrize("bits", [32, 64, 128])
def test_words_of_shared_tiles(bits):
    load, store, n = getattr(T, f"lds{bits}"), getattr(T, f"sts{bits}"), bits // 32

    @T.prim_func
    def kernel(X: T.Tensor((64, n), "float32"), Y: T.Tensor((64, n), "uint32")):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            shared = T.alloc_shared((64, 2 * n), "float16")
            store(shared[63 - t, 0], T.__ldg(X[t, :]))
            Y[t, T.Ramp(0, 1, n)] = load(shared[t, 0])

    x = draw("float32", 64, n)
    assert_array_equal(run(kernel, x), x[::-1].view(np.uint32))


def test_atomics_of_vectors():
    @T.prim_func
    def kernel(X: T.Tensor((32, 8), "int32"), Y: T.Tensor((32, 8), "int32")):
        with T.Kernel(1, threads=32):
            t = T.get_thread_binding()
            Y[t, :4] = T.atomic_addx4(X[t, 0], X[t, 4:], return_prev=True)
            Y[t, 4:6] = T.atomic_addx2(X[t, T.Ramp(4, 1, 2)], T.int32x2(1, t), return_prev=True)
            Y[t, 6:] = T.atomic_max(T.view(X, (32, 4), "int32x2")[t, 3], 0, return_prev=True)

    x = draw("int32", 32, 8)
    old = x.copy()
    assert_array_equal(run(kernel, x), old)
    added = old[:, 4:6] + [[1, t] for t in range(32)]
    assert_array_equal(x, np.hstack([old[:, :4] + old[:, 4:], added, old[:, 6:].clip(0)]))


def test_dp4a():
    @T.prim_func
    def kernel(X: T.Tensor((2, 64, 8), "int8"), Y: T.Tensor((64,), "int32")):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            own, total = T.alloc_local(8, "int8"), T.alloc_local(1, "int32")
            T.copy(X[0, t, :], own)
            total[0] = 5
            for k in T.serial(2):
                T.dp4a(own[4 * k], X[1, t, 4 * k], total)
            Y[t] = total[0]

    x = draw("int8", 2, 64, 8) * 14
    assert_array_equal(run(kernel, x), 5 + x.astype(np.int32).prod(0).sum(1))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda X: X.__setitem__(0, T.Ramp(0, 1, 2)), "expected one int64, found a int32x2"),
        (lambda X: T.Ramp(0, 1, 2) + T.Ramp(0, 1, 4), "expected 4 lanes"),
        (lambda X: T.float32x2(1, 2, 3), "has 2 lanes, found 3"),
        (lambda X: T.extract_lane(T.Ramp(0, 1, 2), 2), "lanes 0 to 1, found .2."),
        (lambda X: T.add2(T.float16x2(1), T.float32x2(1)), "found float16x2, float32x2"),
        (lambda X: T.reinterpret(T.float16x2(1), "int64"), "cannot be reinterpreted"),
        (lambda X: T.ldg32(X[0]), "no whole number of int64"),
        (lambda X: T.lds64(X[0]), "needs shared memory"),
        (lambda X: T.print(T.Ramp(0, 1, 2)), "needs a scalar"),
        (lambda X: T.cumsum(T.alloc_shared(8, "int32x2")), "needs scalars"),
        (lambda X: T.Broadcast(0, 65), "2 to 64 lanes"),
    ],
)
def test_mistakes(mistake, message):
    def kernel(X: T.Tensor((8,), "int64")):
        with T.Kernel(1):
            mistake(X)

    with pytest.raises(TileError, match=rf"test_frontend_vectors.py:\d+:\d+: error: .*{message}"):
        tile_mlir.compile(T.prim_func(kernel))


def test_a_negative_lane_of_an_index_counts_from_the_end():
    @T.prim_func
    def kernel(X: T.Tensor((16,), "int32"), Y: T.Tensor((4, 4), "int32")):
        with T.Kernel(4, threads=1) as row:
            Y[row, T.Ramp(0, 1, 4)] = X[T.Ramp(row - 2, 1, 4)]

    x = np.arange(16, dtype=np.int32)
    assert_array_equal(run(kernel, x), [x[np.arange(4) + row - 2] for row in range(4)])


def test_an_output_of_pairs_of_4_bits():
    @T.prim_func
    def kernel(X: T.Tensor((8,), "float32")):
        Y = T.empty((4,), T.float4_e2m1fnx2)
        with T.Kernel(1, threads=1):
            for i in range(4):
                Y[i] = T.float4_e2m1fnx2(X[2 * i], X[2 * i + 1])
        return Y

    found = tile_mlir.compile(kernel)(np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6]))
    assert_array_equal(found, [0x10, 0x32, 0x54, 0x76])


@pytest.mark.parametrize("is_transposed", [False, True])
def test_ldmatrix(is_transposed):
    @T.prim_func
    def kernel(X: T.Tensor((16, 16), "float16"), Y: T.Tensor((32, 8), "float16")):
        with T.Kernel(1, threads=32):
            tile, own = T.alloc_shared((16, 16), "float16"), T.alloc_local((8,), "float16")
            lane = T.get_thread_binding()
            T.copy(X, tile)
            row = T.access_ptr(tile[lane % 16, lane // 16 * 8], "r")
            T.ptx_ldmatrix(is_transposed, 4, row, T.access_ptr(own, "w"))
            T.copy(own, Y[lane, :])

    x = np.arange(256, dtype=np.float16).reshape(16, 16)
    matrices = [x[:8, :8], x[8:, :8], x[:8, 8:], x[8:, 8:]]
    pairs = [(each.T if is_transposed else each).reshape(32, 2) for each in matrices]
    assert_array_equal(run(kernel, x), np.hstack(pairs))
