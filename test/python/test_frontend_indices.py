# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
"""Indices and loop bounds at the edges of their arrays and their types."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
X = np.arange(1, 9, dtype=np.int32)


def run(body, blocks=1):
    step = T.macro(body)

    @T.prim_func
    def kernel(A: T.Tensor((8,), T.int32), C: T.Tensor((4,), T.int32)):
        with T.Kernel(blocks) as bx:
            step(A, C, T.alloc_shared((4,), T.int32), bx)

    tile_mlir.compile(kernel)(X, result := np.zeros(4, np.int32))
    return result.tolist()


def reversed_from_the_end(A, C, tile, bx):
    for i in T.Parallel(4):
        C[i] = A[-1 - i]


def last_ones(A, C, tile, bx):
    for i in T.Parallel(4):
        if A[i] > 0:
            C[i] = A[i - 4]


def inverted(A, C, tile, bx):
    for i in T.Parallel(4):
        C[i] = A[~i]


def origin_from_the_end(A, C, tile, bx):
    T.copy(A[-4 - bx * 4], tile)


def point_before_zero(A, C, tile, bx):
    T.copy(A[-1], tile)


def slice_before_zero(A, C, tile, bx):
    T.copy(A[-1:3], tile)


def past_the_start(A, C, tile, bx):
    C[0] = A[-9]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (reversed_from_the_end, "is always negative"),
        (last_ones, "is always negative"),
        (inverted, "is always negative"),
        (origin_from_the_end, "is always negative"),
        (point_before_zero, "crosses zero"),
        (slice_before_zero, "crosses zero"),
        (past_the_start, "counts from the end of only 8 elements"),
    ],
)
def test_negative_indices_are_refused(body, message):
    with pytest.raises(tile_mlir.TileError, match=rf"test_frontend_indices.py:\d+.*{message}"):
        run(body)


def constants_from_the_end(A, C, tile, bx):
    T.copy(A[-4], tile)
    T.copy(tile[-3:-1], C[:2])
    C[-1] = A[-8]


def halo(A, C, tile, bx):
    T.copy(A[bx * 4 - 1], tile)
    T.copy(tile, C)


def guarded(A, C, tile, bx):
    for i in T.Parallel(4):
        C[i] = A[i - 4] if i >= 4 else A[bx - 1] + 5
        if i >= 4:
            C[i] = A[i - 4]


@pytest.mark.parametrize(
    ("body", "expected"),
    [(constants_from_the_end, [6, 7, 0, 1]), (halo, [0, 1, 2, 3]), (guarded, [5, 5, 5, 5])],
)
def test_negative_indices_that_mean_one_thing(body, expected):
    assert run(body) == expected


@pytest.mark.parametrize("loop", [T.serial, T.Parallel])
@pytest.mark.parametrize("tile", [1, 4])
def test_an_index_less_a_dynamic_size(loop, tile):
    n = T.dynamic("n")

    def build(shift):
        @T.prim_func
        def kernel(A: T.Tensor((n,), T.int32), C: T.Tensor((n,), T.int32)):
            with T.Kernel(1):
                for b in loop(T.ceildiv(n, tile)):
                    for i in range(tile):
                        if b * tile + i < n:
                            C[b * tile + i] = A[b * tile + i - n + shift]

        return tile_mlir.compile(kernel, out_idx=1)

    with pytest.raises(tile_mlir.TileError, match=r"indices.py:\d+.*is always negative"):
        build(0)
    assert build(2)(X).tolist() == [0] * 6 + [1, 2]


@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_a_convolution_longer_than_its_input(length):
    @T.prim_func
    def kernel(A: T.Tensor((length,), T.int32), C: T.Tensor((length,), T.int32)):
        with T.Kernel(1):
            for i in T.Parallel(length):
                C[i] = A[i] + A[i - 1] + A[i - 2]
                C[i] += A[i - 3]

    assert_array_equal(tile_mlir.compile(kernel, out_idx=1)(X[:length]), X[:length].cumsum())


@pytest.mark.parametrize("rows", [2, 40], ids=["in-values", "in-memory"])
@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64"])
def test_a_local_array_has_rows(rows, dtype):
    @T.prim_func
    def kernel(At: T.Tensor((2,), dtype), C: T.Tensor((5,), T.int32)):
        with T.Kernel(1):
            local = T.alloc_local((rows, 2), T.int32)
            T.fill(local, 1)
            local[At[0], At[1]] = 5
            for k in range(4):
                C[k] = local[k // 2, k % 2]
            C[4] = local[At[0], At[1]]

    compiled = tile_mlir.compile(kernel, out_idx=1)
    assert compiled(np.array([1, 0], dtype)).tolist() == [1, 1, 5, 1, 5]
    for at in ([0, 2], [1, -1], [np.iinfo(dtype).max // 2 + 1, 1]):
        assert compiled(np.array(at).astype(dtype)).tolist() == [1, 1, 1, 1, 0]


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("step", [1, 2, -1, -3])
@pytest.mark.parametrize("stages", [None, 3])
def test_loops_at_the_ends_of_a_type(dtype, step, stages):
    if stages and step != 1:
        pytest.skip("a pipelined loop has no step")

    @T.prim_func
    def kernel(
        Ends: T.Tensor((2,), dtype), A: T.Tensor((8, 4), T.int32), Seen: T.Tensor((8, 2), dtype)
    ):
        with T.Kernel(1):
            first, row = Ends[0], T.alloc_shared((4,), T.int32)
            for k in (
                T.Pipelined(first, Ends[1], stages) if stages else T.serial(first, Ends[1], step)
            ):
                place = k - first if step > 0 else first - k
                T.copy(A[place, 0], row)
                Seen[place, 0] = k
                Seen[place, 1] = row[0]

    compiled, limits = tile_mlir.compile(kernel), np.iinfo(dtype)
    a = np.arange(32, dtype=np.int32).reshape(8, 4)
    middle = limits.max // 2
    for low in (limits.min, middle - 2, limits.max - 8):
        for ends in ([low, low + 5], [low + 5, low]):
            seen, expected = np.zeros((2, 8, 2), dtype)
            for k in range(*ends, step):
                expected[abs(k - ends[0])] = k, 4 * abs(k - ends[0])
            compiled(np.array(ends, dtype), a, seen)
            assert_array_equal(seen, expected)


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_updates_through_an_index_that_wraps(dtype):
    @T.prim_func
    def kernel(A: T.Tensor((512,), T.int32), C: T.Tensor((128,), T.int32)):
        with T.Kernel(1):
            sums = T.alloc_shared((256,), T.int32)
            T.clear(sums)
            for i in T.Parallel(512):
                if i % 256 < 128:
                    sums[T.cast(i, dtype)] += A[i]
            T.copy(sums[:128], C)

    a = np.arange(512, dtype=np.int32)
    assert_array_equal(tile_mlir.compile(kernel, out_idx=1)(a), a[:128] + a[256:384])


def test_a_fragment_holds_what_a_longer_loop_stores():
    @T.prim_func
    def kernel(X: T.Tensor((64,), "int32"), Y: T.Tensor((64,), "int32")):
        with T.Kernel(1):
            f = T.alloc_fragment((1,), "int32")
            for i in T.Parallel(64):
                f[i] = X[i] + 1
            for i in T.Parallel(64):
                Y[i] = f[i]

    compiled = tile_mlir.compile(kernel)
    compiled(np.arange(64, dtype="i4"), y := np.zeros(64, "i4"))
    assert y.tolist() == [*range(1, 65)]
    assert "grows to [64]" in compiled.remarks
