# RUN: %pytest %s
# RUN: %pytest %s --target=gfx942
"""Parallel loops whose iterations update one element, against Python's own loops."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
ROWS, COLUMNS, SIZE = 12, 64, 80
X = np.random.default_rng(0).integers(-9, 10, (ROWS, COLUMNS)).astype(np.int32)


def columns(s, x, i, j, n):
    s[j] = T.max(s[j], x[i, j])


def rows(s, x, i, j, n):
    s[i] += x[i, j]


def everything(s, x, i, j, n):
    s[n] = T.min(x[i, j], s[n])


def groups(s, x, i, j, n):
    s[i // 4 * 8 + j // 8] += x[i, j]


def remainders(s, x, i, j, n):
    s[(i % 2 * 64 + j % 32) // 4] += x[i, j]


def diagonals(s, x, i, j, n):
    s[i + j] += x[i, j]


def shifted_groups(s, x, i, j, n):
    s[(n + j) // 4] += x[i, j]


def groups_of_unknown_size(s, x, i, j, n):
    s[j // n] += x[i, j]


def masked(s, x, i, j, n):
    if i < n and x[i, j] > 0:
        s[j] += x[i, j]


def counted(s, x, i, j, n):
    if x[i, j] == n:
        s[i] += 1


def in_order(s, x, i, j, n):
    s[j] = s[j] * 2 - x[i, j]


def by_a_test(s, x, i, j, n):
    if x[i, j] > s[i]:
        s[i] = x[i, j]
        s[i + 16] = j


def twice(s, x, i, j, n):
    s[i] += x[i, j]
    s[i] += 1


def in_an_inner_loop(s, x, i, j, n):
    for k in range(n):
        s[j + k] += x[i, j]


def one_column(s, x, i, j, n):
    if j == n:
        s[i] += x[i, j]


def histogram(s, x, i, j, n):
    s[(x[i, j] > 0) * 2 + (x[i, j] > n)] += 1


def segments(s, x, i, j, n):
    s[(x[i, 0] > 0) * 16 + j % 16] += x[i, j]


def wrapped(s, x, i, j, n):
    s[(i * COLUMNS + j) % n] += x[i, j]


def pooled(s, x, i, j, n):
    s[(i * COLUMNS + j) * n // 512] += x[i, j]


def clamped(s, x, i, j, n):
    s[T.min(i * COLUMNS + j, n)] += x[i, j]


def low_bits(s, x, i, j, n):
    s[(i * COLUMNS + j) & (n - 1)] += x[i, j]


def overlapping_runs(s, x, i, j, n):
    if j == 0:
        for k in range(n):
            s[2 * i + k] += x[i, j]


def two_offsets(s, x, i, j, n):
    if i == 0:
        s[j] += x[i, j]
        s[j + n] += 1


def every_nth_row(s, x, i, j, n):
    if i % n == 0:
        s[j] += x[i, j]


def window(s, x, i, j, n):
    if j >= n and j < n + 1:
        s[i] += x[i, j]


def rotated_window(s, x, i, j, n):
    if (j + n) % COLUMNS < 1:
        s[i] += x[i, j]


def bounded(s, x, i, j, n):
    if j < n:
        s[i] += x[i, j]


BY_A_SCALAR = [wrapped, pooled, clamped, low_bits, every_nth_row, window, rotated_window]
UPDATES = [
    *(columns, rows, everything, groups, remainders, diagonals, shifted_groups),
    *(groups_of_unknown_size, masked, counted, in_order, by_a_test, twice, in_an_inner_loop),
    *(one_column, histogram, segments, overlapping_runs, two_offsets, *BY_A_SCALAR),
]


def compile_update(update, allocate, dtype="int32"):
    step = T.macro(update)

    @T.prim_func
    def kernel(Source: T.Tensor(X.shape, dtype), n: T.int32, Out: T.Tensor((SIZE,), dtype)):
        with T.Kernel(1):
            x = T.alloc_fragment(X.shape, dtype)
            s = allocate((SIZE,), dtype) if allocate else Out
            T.copy(Source, x)
            T.fill(s, 1)
            for i, j in T.Parallel(ROWS, COLUMNS):
                step(s, x, i, j, n)
            if allocate:
                T.copy(s, Out)

    return tile_mlir.compile(kernel, out_idx=2)


def run_in_python(update, n):
    s = np.ones(SIZE, np.int32)
    for i, j in itertools.product(range(ROWS), range(COLUMNS)):
        update(s, X, i, j, n)
    return s


@pytest.mark.parametrize(
    ("allocate", "dtype"), [(T.alloc_shared, "int32"), (T.alloc_fragment, "float32")]
)
@pytest.mark.parametrize("update", UPDATES)
def test_every_update_counts(update, allocate, dtype):
    kernel = compile_update(update, allocate, dtype)
    for n in (3, 6):
        assert_array_equal(kernel(X.astype(dtype), n), run_in_python(update, n))


@pytest.mark.parametrize("update", [columns, rows, everything, groups, masked, one_column])
def test_reductions_stay_parallel(update):
    assert "in order" not in compile_update(update, T.alloc_fragment).remarks


@pytest.mark.parametrize(
    "update", [columns, rows, everything, groups, diagonals, in_order, bounded]
)
def test_a_tensor_is_refused(update):
    with pytest.raises(tile_mlir.TileError, match=r"test_updates.py:\d+.*would be lost"):
        compile_update(update, None)


@pytest.mark.parametrize(
    "update", [one_column, counted, by_a_test, groups_of_unknown_size, *BY_A_SCALAR]
)
def test_a_tensor_is_right_where_data_decides(update):
    assert_array_equal(compile_update(update, None)(X, 3), run_in_python(update, 3))


def offset(s, order, i, stage, n):
    s[i + n] += i


def flipped(s, order, i, stage, n):
    s[(i ^ n) + n] += i


def tree(s, order, i, stage, n):
    if i < (32 >> stage):
        s[i] += s[i + (32 >> stage)]


def butterfly(s, order, i, stage, n):
    half = 1 << stage
    low = i // half * 2 * half + i % half
    a, b = s[low], s[low + half]
    s[low] = a + b
    s[low + half] = a - b


def exchange(s, order, i, stage, n):
    other = i ^ (n + stage)
    if other > i:
        a, b = s[i], s[other]
        s[i] = T.max(a, b)
        s[other] = T.min(a, b)


def scatter(s, order, i, stage, n):
    s[order[i]] = s[64 + order[63 - i]]


def indexed(s, order, i, stage, n):
    s[order[i]] += i


def delinearized(s, order, i, stage, n):
    s[i // n * n + i % n] += i


def strided(s, order, i, stage, n):
    s[i // 2 * n + i % 2] += i


@pytest.mark.parametrize(
    ("update", "in_tile"),
    [(each, True) for each in (offset, flipped, tree, butterfly, exchange, scatter)]
    + [(each, False) for each in (butterfly, indexed, delinearized, strided)],
)
def test_independent_iterations_stay_parallel(update, in_tile):
    step = T.macro(update)

    @T.prim_func
    def kernel(Data: T.Tensor((128,), T.int32), Order: T.Tensor((64,), T.int32), n: T.int32):
        with T.Kernel(1):
            s = T.alloc_shared((128,), T.int32) if in_tile else Data
            if in_tile:
                T.copy(Data, s)
            for stage in T.serial(6):
                for i in T.Parallel(64):
                    step(s, Order, i, stage, n)
            if in_tile:
                T.copy(s, Data)

    order = np.random.default_rng(0).permutation(64).astype(np.int32)
    data, expected = X[:2].flatten(), X[:2].flatten()
    for stage, i in itertools.product(range(6), range(64)):
        update(expected, order, i, stage, 3)
    compiled = tile_mlir.compile(kernel)
    compiled(data, order, 3)
    assert_array_equal(data, expected)
    assert "in order" not in compiled.remarks


def test_a_loop_that_uses_a_threads_own_value():
    @T.prim_func
    def kernel(Source: T.Tensor(X.shape, T.int32), Out: T.Tensor((COLUMNS,), T.int32)):
        with T.Kernel(1):
            s = T.alloc_shared((COLUMNS,), T.int32)
            factor = T.alloc_var(T.int32, T.min(T.get_thread_binding(), 0) + 2)
            T.clear(s)
            for i, j in T.Parallel(ROWS, COLUMNS):
                s[j] += Source[i, j] * factor
            T.copy(s, Out)

    assert_array_equal(tile_mlir.compile(kernel, out_idx=1)(X), 2 * X.sum(0))


def test_slots_from_an_atomic_are_apart():
    @T.prim_func
    def kernel(Count: T.Tensor((1,), T.int32), Out: T.Tensor((64,), T.int32)):
        with T.Kernel(1):
            for _ in T.Parallel(64):
                Out[T.atomic_add(Count[0], 1, return_prev=True)] += 5

    count, out = tile_mlir.compile(kernel, out_idx=[0, 1])()
    assert (count[0], set(out.tolist())) == (64, {5})


@pytest.mark.parametrize("count", [1, 2])
def test_an_atomic_on_a_tile_is_made_once(count):
    @T.prim_func
    def kernel(Out: T.Tensor((3, count), T.int32)):
        with T.Kernel(2):
            total = T.alloc_fragment((count,), T.int32)
            T.fill(total, 7)
            T.atomic_add(Out[0, 0], total)
            T.atomic_add(Out[1, :], total)
            T.atomic_add(Out[2, :], 7)

    tile_mlir.compile(kernel)(out := np.zeros((3, count), np.int32))
    assert_array_equal(out, np.full((3, count), 14))
