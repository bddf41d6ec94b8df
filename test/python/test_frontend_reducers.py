# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=gfx942
"""Reducers, bitwise reductions and running maxima."""

import numpy as np
import pytest
from support import assert_same, integers

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
OPS = {
    "sum": np.add,
    "max": np.maximum,
    "min": np.minimum,
    "bitand": np.bitwise_and,
    "bitor": np.bitwise_or,
    "bitxor": np.bitwise_xor,
}


def sample(op, shape, dtype):
    """A bitwise reduction of these keeps both ones and zeros."""
    random = np.random.default_rng(0)
    bits = np.dtype(dtype).itemsize * 8
    if not op.startswith("bit"):
        return random.integers(-40, 40, shape).astype(dtype)
    ones = np.uint64(1) << random.integers(0, bits, shape).astype("u8")
    ones *= random.random(shape) < 0.1
    return (~ones if op == "bitand" else ones).astype(dtype)


def run(kernel, *inputs):
    return tile_mlir.compile(kernel, out_idx=-1)(*inputs)


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        ("sum", "float32"),
        ("sum", "int64"),
        ("max", "float16"),
        ("max", "uint32"),
        ("min", "uint8"),
        ("min", "float64"),
        ("bitand", "uint16"),
        ("bitor", "int64"),
        ("bitxor", "int32"),
    ],
)
def test_a_reducer_counts_every_update(op, dtype):
    @T.prim_func
    def kernel(X: T.Tensor((12, 48), dtype), Y: T.Tensor((12,), dtype)):
        with T.Kernel(1, threads=128):
            reducer = T.alloc_reducer((12,), dtype, op=op)
            T.reducer_init(reducer)
            for k in range(2):
                for i, j in T.Parallel(12, 24):
                    T.reducer_update(reducer[i], X[i, k * 24 + j])
            T.finalize_reducer(reducer, Y)

    x = sample(op, (12, 48), dtype)
    assert_same(run(kernel, x), OPS[op].reduce(x, 1))


def test_a_first_value_counts_once_in_each_round():
    @T.prim_func
    def kernel(X: T.Tensor((3, 200), "float32"), Y: T.Tensor((3, 200), "float32")):
        with T.Kernel(1, threads=64):
            total = T.alloc_reducer((1,), "float32", replication="all")
            for row in range(3):
                T.reducer_init(total, 100)
                for j in T.Parallel(200):
                    if X[row, j] > 0:
                        total[0] += X[row, j]
                T.finalize_reducer(total)
                for j in T.Parallel(200):
                    Y[row, j] = total[0] + j

    x = integers(3, 200, dtype="f4")
    assert_same(run(kernel, x), 100 + x.clip(0).sum(1)[:, None] + np.arange(200))


@pytest.mark.parametrize(
    "place",
    [
        lambda i, j: j % 16,
        lambda i, j: i % 2 * 8 + j // 8,
        lambda i, j: j // 16 * 4 + j % 4,
        lambda i, j: (i + j) % 16,
        lambda i, j: i * j % 13,
    ],
    ids=["low", "both", "ends", "sum", "product"],
)
def test_the_element_is_any_function_of_the_iteration(place):
    @T.prim_func
    def kernel(X: T.Tensor((8, 64), "int32"), Y: T.Tensor((16,), "int32")):
        with T.Kernel(1, threads=128):
            x, sums = T.alloc_fragment((8, 64), "int32"), T.alloc_reducer((16,), "int32")
            T.copy(X, x)
            T.reducer_init(sums)
            for i, j in T.Parallel(8, 64):
                T.reducer_update(sums[place(i, j)], x[i, j])
            T.finalize_reducer(sums, Y)

    x, expected = sample("sum", (8, 64), "i4"), np.zeros(16)
    np.add.at(expected, place(*np.indices(x.shape)), x)
    assert_same(run(kernel, x), expected)


def test_two_reducers_beside_an_inner_loop():
    @T.prim_func
    def kernel(X: T.Tensor((4, 256), "float32"), Y: T.Tensor((2, 4), "float32")):
        with T.Kernel(1, threads=128):
            sums, peaks = (T.alloc_reducer((4,), "float32", op=op) for op in ("sum", "max"))
            T.reducer_init(sums)
            T.reducer_init(peaks)
            for i, j in T.Parallel(4, 64):
                for v in T.vectorized(4):
                    T.reducer_update(sums[i], X[i, j * 4 + v])
                    T.reducer_update(peaks[i], X[i, j * 4 + v] - j)
            T.finalize_reducer(sums, Y[0, :])
            T.finalize_reducer(peaks, Y[1, :])

    x = sample("sum", (4, 256), "f4")
    assert_same(run(kernel, x), [x.sum(1), (x - np.arange(256) // 4).max(1)])


@pytest.mark.parametrize(
    ("op", "dtype", "dim", "allocate"),
    [
        ("bitand", "int32", 1, T.alloc_fragment),
        ("bitand", "uint8", 0, T.alloc_shared),
        ("bitor", "uint64", 1, T.alloc_shared),
        ("bitxor", "int16", 0, T.alloc_fragment),
    ],
)
@pytest.mark.parametrize("clear", [True, False])
def test_bitwise_reductions(op, dtype, dim, allocate, clear):
    shape = (20, 50)

    @T.prim_func
    def kernel(X: T.Tensor(shape, dtype), Y: T.Tensor((shape[1 - dim],), dtype)):
        with T.Kernel(1, threads=128):
            x, y = allocate(shape, dtype), allocate(Y.shape, dtype)
            T.copy(X, x)
            T.fill(y, 0x55)
            getattr(T, f"reduce_{op}")(x, y, dim=dim, clear=clear)
            T.copy(y, Y)

    x = sample(op, shape, dtype)
    expected = OPS[op].reduce(x, dim)
    assert_same(run(kernel, x), expected if clear else OPS[op](expected, 0x55))


@pytest.mark.parametrize(
    ("dtype", "shape", "dim", "reverse"),
    [
        ("float32", (3, 300), 1, False),
        ("float16", (70, 5), 0, True),
        ("int32", (1, 1000), 1, True),
        ("uint8", (2, 100), 1, False),
    ],
)
def test_running_maximum(dtype, shape, dim, reverse):
    @T.prim_func
    def kernel(X: T.Tensor(shape, dtype), Y: T.Tensor(shape, dtype)):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment(shape, dtype)
            T.copy(X, x)
            T.cummax(x, dim=dim, reverse=reverse)
            T.copy(x, Y)

    # The maximum is negative at first, and rises throughout.
    rising = (sample("max", shape, "i4") + np.indices(shape)[dim] * 2 - 120).astype(dtype)
    x, expected = (
        np.flip(each, dim).copy() if reverse else each
        for each in (rising, np.maximum.accumulate(rising, dim))
    )
    assert_same(run(kernel, x), expected)
