# RUN: %pytest %s
# RUN: %pytest %s --target=gfx942 -k "top or extreme"
# RUN: %pytest %s --device=cpu
"""Sorting, top-k, argmax and argmin, against NumPy's stable sort."""

import ml_dtypes
import numpy as np
import pytest
from support import assert_same

import tile_mlir as tilelang
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")
TYPES = ["float32", "float16", "bfloat16", "float64", "int8", "uint16", "int32", "uint32", "int64"]


def make_keys(shape, dtype):
    """With many ties, and the values at the ends of the type's order."""
    dtype = np.dtype(getattr(ml_dtypes, dtype, dtype))
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        pool = [info.min, info.max, info.max - 1, info.max // 2 + 1, *range(20)]
    else:
        pool = [np.nan, -np.nan, np.inf, -np.inf, -0.0, 0.0, *np.arange(-9, 9) / 4]
    return np.random.default_rng(1).choice(np.array(pool, dtype), shape)


def order(x, axis, descending):
    """NumPy puts NaN last, and has no stable descending order."""
    x = x if x.dtype.kind in "iu" else x.astype(np.float64)
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def check_top(shape, axis, k, dtype, largest, allocate=T.alloc_fragment):
    short = (*shape[:axis], k, *shape[axis + 1 :])

    @T.prim_func
    def main(X: T.Tensor(shape, dtype), V: T.Tensor(short, dtype), P: T.Tensor(short, "int32")):
        with T.Kernel(1):
            x, values = allocate(shape, dtype), allocate(short, dtype)
            positions = allocate(short, "int32")
            T.copy(X, x)
            T.topk(x, values, positions, dim=axis, largest=largest)
            T.copy(values, V)
            T.copy(positions, P)

    x = make_keys(shape, dtype)
    values, positions = tilelang.compile(main, out_idx=[1, 2])(x)
    expected = np.take(order(x, axis, largest), range(k), axis)
    assert_same(positions, expected.astype(np.int32))
    found, wanted = values.astype(float), np.take_along_axis(x, expected, axis)
    assert_same(values, wanted)
    assert (np.signbit(found) == np.signbit(wanted.astype(float)))[found == 0].all()


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("k", "largest"), [(4, True), (3, False), (50, True), (37, False)])
def test_top(dtype, k, largest):
    check_top((6, 50), 1, k, dtype, largest)


@pytest.mark.parametrize("allocate", [T.alloc_fragment, T.alloc_shared])
@pytest.mark.parametrize(
    ("shape", "axis", "k"),
    [((512,), 0, 512), ((300,), 0, 8), ((16, 12), 0, 16), ((3, 9, 4), 1, 2), ((5, 1), 1, 1)],
)
def test_shapes(shape, axis, k, allocate):
    check_top(shape, axis, k, "float32", largest=True, allocate=allocate)


@pytest.mark.parametrize("dtype", ["float32", "float16", "float64", "uint32"])
@pytest.mark.parametrize("name", ["argmax", "argmin"])
@pytest.mark.parametrize("axis", [0, 1])
def test_extremes(dtype, name, axis):
    shape = (24, 40)
    count = shape[1 - axis]

    @T.prim_func
    def main(X: T.Tensor(shape, dtype), P: T.Tensor((count,), "int64")):
        with T.Kernel(1):
            x, positions = T.alloc_fragment(shape, dtype), T.alloc_fragment((count,), "int32")
            T.copy(X, x)
            getattr(T, name)(x, positions, dim=axis)
            T.copy(positions, P)

    x = make_keys(shape, dtype)
    assert_same(tilelang.compile(main, out_idx=-1)(x), getattr(np, name)(x, axis))


def test_a_row_is_sorted_in_place_and_tensors_need_no_tiles():
    @T.prim_func
    def main(
        X: T.Tensor((2, 33), "float"), Y: T.Tensor((2, 33), "float"), P: T.Tensor((5,), "int")
    ):
        with T.Kernel(1):
            x = T.alloc_shared((2, 33), "float")
            T.copy(X, x)
            T.sort(x[1, :])
            T.copy(x, Y)
            T.topk(X[0, :], indices=P)

    x = make_keys((2, 33), "float32")
    y, positions = tilelang.compile(main, out_idx=[1, 2])(x)
    assert_same(y, np.stack([x[0], np.sort(x[1])]))
    assert_same(positions, order(x[0], 0, descending=True)[:5].astype(np.int32))


def test_results_of_another_shape_are_refused():
    with pytest.raises(TileError, match="must lack dimension 1"):

        @T.prim_func
        def main():
            with T.Kernel(1):
                T.argmax(T.alloc_fragment((4, 8), "float"), T.alloc_fragment((4, 2), "int"))
