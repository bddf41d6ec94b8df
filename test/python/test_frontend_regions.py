# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
"""Empty tiles, tests of whole regions, transposes, and what a load outside a tensor gives."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_frontend_vectors import draw, run

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")


@pytest.mark.parametrize(("head", "tail"), [(16, 16), (16, 0), (0, 16)])
def test_a_product_with_an_empty_part(head, tail):
    @T.prim_func
    def kernel(X: T.Tensor((32, head + tail), "float16"), Y: T.Tensor((32, 32), "float32")):
        with T.Kernel(1):
            first, rest = (T.alloc_shared((32, n), "float16") for n in (head, tail))
            sums, total = T.alloc_fragment(32, "float32"), T.alloc_fragment((32, 32), "float32")
            unused = T.alloc_local(tail, "int32")
            T.clear(unused)
            T.copy(X[:, :head], first)
            for i, j in T.Parallel(32, tail):
                rest[i, j] = X[i, head + j]
            T.gemm(first, first, total, transpose_B=True, clear_accum=True)
            T.gemm(rest, rest, total, transpose_B=True)
            T.reduce_sum(rest, sums)
            for i, j in T.Parallel(32, 32):
                Y[i, j] = total[i, j] + sums[i]

    x = draw("float16", 32, head + tail)
    wide = x.astype(np.float32)
    assert_array_equal(run(kernel, x), wide @ wide.T + wide[:, head:].sum(1, keepdims=True))


@pytest.mark.parametrize("count", [1, 3, 40])
@pytest.mark.parametrize("space", ["global", "shared", "local"])
def test_any_and_all_of_a_region(space, count):
    @T.prim_func
    def kernel(X: T.Tensor((4, count), "bool"), Y: T.Tensor((4, 2), "int32")):
        with T.Kernel(4) as row:
            mask = X[row, :]
            if space != "global":
                mask = T.alloc_buffer(count, "bool", scope=space)
                T.copy(X[row, :], mask)
            Y[row, 0] = T.any_of(mask)
            Y[row, 1] = T.all_of(mask)

    x = np.zeros((4, count), bool)
    x[1], x[2, -1], x[3, :-1] = True, True, True
    assert_array_equal(run(kernel, x), np.stack([x.any(1), x.all(1)], 1))


@pytest.mark.parametrize("dim", [0, 1])
def test_reductions_of_local_arrays(dim):
    @T.prim_func
    def kernel(X: T.Tensor((32, 4, 4), "float32"), Y: T.Tensor((32, 4, 4), "float32")):
        with T.Kernel(1, threads=32):
            t = T.get_thread_binding()
            own, results = T.alloc_local((4, 4), "float32"), T.alloc_local((4, 4), "float32")
            T.copy(X[t, :, :], own)
            T.fill(results, -3)
            T.reduce_abssum(own, results[0, :], dim)
            T.reduce_min(own, results[1, :], dim, clear=False)
            T.reduce_max(own, results[2, :], dim)
            T.reduce_max(own, results[3, :], dim, annotations={"nan_propagate": True})
            T.copy(results, Y[t, :, :])

    x, axis = draw("float32", 32, 4, 4), dim + 1
    x[::3, 0, 0] = np.nan
    want = [abs(x).sum(axis), np.nanmin(x, axis, initial=-3), np.nanmax(x, axis), x.max(axis)]
    assert_array_equal(run(kernel, x), np.stack(want, 1))


def test_copies_between_shapes_that_differ():
    @T.prim_func
    def kernel(X: T.Tensor((8, 12), "int32"), Y: T.Tensor((8, 20), "int32")):
        with T.Kernel(1):
            tile = T.alloc_shared((4, 16), "int32")
            T.fill(Y, 7)
            T.copy(X[4:, :], tile)
            T.copy(tile, Y[:6, 8:])
            T.copy(tile, Y[4:, :])

    x, want = draw("int32", 8, 12), np.full((8, 20), 7)
    want[:4, 8:], want[4:, :16] = x[4:], np.pad(x[4:], [(0, 0), (0, 4)])
    assert_array_equal(run(kernel, x), want)


@pytest.mark.parametrize("count", [1, 8])
def test_a_block_adds_a_local_array_once(count):
    @T.prim_func
    def kernel(X: T.Tensor((count,), "float32")):
        with T.Kernel(1):
            own = T.alloc_local(count, "float32")
            T.fill(own, 3)
            T.atomic_add(X, own)

    x = np.ones(count, np.float32)
    tile_mlir.compile(kernel)(x)
    assert_array_equal(x, 4)


def test_transposes():
    @T.prim_func
    def kernel(X: T.Tensor((2, 16, 32), "float16"), Y: T.Tensor((2, 32, 16), "float32")):
        with T.Kernel(1):
            tile = T.alloc_shared((2, 32, 16), "float32")
            T.transpose(X, tile)
            T.transpose(tile[1, 16:, :], tile[1, 16:, :])
            for n in T.Parallel(1024):
                at = T.index_to_coordinates(n, tile.shape)
                Y[at] = tile[at]

    x = draw("float16", 2, 16, 32)
    want = x.transpose(0, 2, 1).copy()
    want[1, 16:] = x[1, :, 16:]
    assert_array_equal(run(kernel, x), want)


@pytest.mark.parametrize(
    ("dtype", "pad", "want"),
    [
        ("float16", -np.inf, -np.inf),
        ("bfloat16", np.nan, np.nan),
        ("float32", 0.1, 0.1),
        ("float8_e4m3fn", 1000, 448),
        ("uint8", 200, 200),
        ("int64", -5, -5),
        ("bool", True, 1),
    ],
)
def test_safe_values(dtype, pad, want):
    @T.prim_func
    def kernel(X: T.Tensor((16,), dtype), Y: T.Tensor((4, 32), "float32")):
        with T.Kernel(1):
            tile = T.alloc_shared(32, "float32")
            for i in T.Parallel(32):
                Y[0, i] = X[i]
            T.annotate_safe_value({X: pad})
            with T.sblock():
                T.reads(X)
                T.annotate_safe_value({X: 0})
                T.copy(X[0], tile)
            T.copy(tile, Y[1, :])
            T.copy(X[0], tile, disable_tma=True)
            T.copy(tile, Y[2, :])
        with T.Kernel(1):
            T.copy(X[0], Y[3, :])

    x = draw(dtype, 16)
    pads = np.float32([[want], [0], [want], [0]]).repeat(16, 1)
    assert_array_equal(run(kernel, x), np.hstack([np.tile(x.astype(np.float32), (4, 1)), pads]))


def test_a_safe_value_follows_a_short_slice():
    @T.prim_func
    def kernel(X: T.Tensor((4,), "int32"), n: T.int32, Y: T.Tensor((4,), "int32")):
        with T.Kernel(1):
            tile = T.alloc_shared(4, "int32")
            T.annotate_safe_value({X: -1})
            T.copy(X[:n], tile)
            T.copy(tile, Y)

    assert_array_equal(run(kernel, np.int32([5, 6, 7, 8]), 2), [5, 6, -1, -1])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda X: T.transpose(X, X), "cannot hold the transpose"),
        (lambda X: T.annotate_safe_value({X: X[0, 0]}), "must be a constant int32"),
        (lambda X: T.annotate_safe_value({T.alloc_shared(1, "int8"): 0}), "needs tensors"),
        (lambda X: T.copy(T.alloc_shared((4, 4), "int32"), X[:2, :]), "shapes differ"),
        (lambda X: T.copy(X[:, :], T.alloc_shared((4, 4), "int32")), "shapes differ"),
        (lambda X: X[3:2, :], "cannot end before its start"),
        (lambda X: T.copy(X[0, :], T.alloc_shared(0, "int32")), "shapes differ"),
        (lambda X: T.reduce_max(*(T.alloc_shared(n, "int32") for n in (0, 1))), "has none"),
        (lambda X: T.gemm(*[T.alloc_fragment((16, 0), "float32")] * 3), "cannot add the product"),
    ],
)
def test_mistakes(mistake, message):
    def kernel(X: T.Tensor((8, 4), "int32")):
        with T.Kernel(1):
            mistake(X)

    with pytest.raises(TileError, match=rf"regions.py:\d+:\d+: error: .*{message}"):
        run(T.prim_func(kernel))


@pytest.mark.parametrize("atomic", ["add", "max"])
def test_a_region_of_one_element_updates_a_whole_region(atomic):
    @T.prim_func
    def kernel(X: T.Tensor((4,), "float32"), Y: T.Tensor((20,), "float32")):
        with T.Kernel(1):
            getattr(T, f"atomic_{atomic}")(Y[2:18], X[2:3])

    y = np.ones(20, np.float32)
    tile_mlir.compile(kernel)(np.float32([9, 8, 3, 7]), y)
    assert_array_equal(y, [1, 1, *[4 if atomic == "add" else 3] * 16, 1, 1])
