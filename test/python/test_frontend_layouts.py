# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=gfx942
"""Layouts that an author gives to loops, fragments, shared tiles and tensors."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError, layout

pytestmark = pytest.mark.usefixtures("jit_here")

# The shape, the block's threads, and the thread of each element.
OWNERS = {
    "columns": ((8, 128), 128, lambda i, j: j),
    "transposed": ((16, 32), 128, lambda i, j: (j * 16 + i) % 128),
    "vectors": ((32, 64), 128, lambda i, j: (i * 64 + j) // 4 % 128),
    "accumulator": ((32, 16), 64, lambda i, j: i // 16 * 32 + i % 8 * 4 + j // 2 % 4),
    "ragged": ((3, 24), 128, lambda i, j: i * 32 + j),
    "fewer threads": ((16, 4), 128, lambda i, j: i + j % 2 * 16),
    "in order": ((2, 7), 6, lambda i, j: (i * 7 + j) % 6),
}


def run(kernel, *arrays):
    return tile_mlir.compile(kernel, out_idx=-1)(*arrays)


def count(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


def note_threads(given, threads, is_inherited=False):
    shape = given.get_input_shape()

    @T.prim_func
    def kernel(Y: T.Tensor(shape, "int32")):
        with T.Kernel(1, threads=threads):
            owners = T.alloc_fragment(shape, "int32")
            T.annotate_layout({owners: given} if is_inherited else {})
            for i, j in T.Parallel(*shape, loop_layout=None if is_inherited else given):
                owners[i, j] = T.get_thread_binding()
            T.copy(owners, Y)

    return kernel


@pytest.mark.parametrize("name", OWNERS)
@pytest.mark.parametrize("is_inherited", [False, True])
def test_iterations_run_on_their_threads(name, is_inherited):
    shape, threads, owner = OWNERS[name]
    kernel = note_threads(T.Fragment(shape, forward_thread_fn=owner), threads, is_inherited)
    assert_array_equal(run(kernel), owner(*np.indices(shape)))


def test_a_loop_inherits_with_its_variables_in_any_order():
    shape, threads, owner = OWNERS["vectors"]

    @T.prim_func
    def kernel(Y: T.Tensor(shape, "int32")):
        with T.Kernel(1, threads=threads):
            owners = T.alloc_fragment(shape, "int32")
            T.annotate_layout({owners: T.Fragment(shape, forward_thread_fn=owner)})
            for j, i in T.Parallel(*shape[::-1]):
                owners[i, j] = T.get_thread_binding()
            T.copy(owners, Y)

    assert_array_equal(run(kernel), owner(*np.indices(shape)))


def test_repeated_fragment():
    warps = layout.make_gemm_fragment_8x8().repeat([2, 2], True, lower_dim_first=False)
    given = warps.repeat([1, 2])
    i, j = np.indices((16, 32))
    want = i % 8 * 4 + j % 8 // 2 + i // 8 * 32 + j // 8 % 2 * 64
    assert_array_equal(run(note_threads(given, 128)), want)
    assert_array_equal(run(note_threads(given.reshape((4, 128)), 128)), want.reshape(4, 128))
    assert given.map_forward_thread([9, 27]) == [want[9, 27]]
    assert (given(9, 27), given.get_output_shape(), given.get_thread_size()) == ([3], [4], 128)


def test_derived_layouts():
    given = T.Layout((4, 8), lambda i, j: [j, i]).repeat(1, 2).expand(3)
    assert given.is_equal(T.Layout((3, 4, 16), lambda s, i, j: [s, j // 8, j % 8, i]))
    assert not given.is_equal(T.Layout((3, 4, 16), lambda s, i, j: [s, j % 2, j // 2, i]))
    assert given.map_linearized_forward_index([1, 2, 11]) == 64 + 32 + 3 * 4 + 2


def test_a_captured_layout_is_no_changing_state():
    given, traces = T.Fragment((128,), lambda i: (i // 2 + i % 2 * 64, 0)), []

    @tile_mlir.jit
    def note(Y):
        Y: T.Tensor((2, 128), "int32")
        with T.Kernel(1):
            for row in range(2):
                for i in T.Parallel(128, loop_layout=given):
                    Y[row, i] = T.get_thread_binding() + given.map_forward_thread([i])[0]
        traces.append(None)

    y = np.zeros((2, 128), np.int32)
    for _ in range(3):
        note(y)
    assert_array_equal(y, [2 * count(2, 64).T.ravel()] * 2)
    assert len(traces) == 1


def test_each_replica_runs_the_iteration():
    given = T.Fragment((64,), lambda i: (i // 2, i % 2)).replicate(2)

    @T.prim_func
    def kernel(X: T.Tensor((64,), "int32"), Y: T.Tensor((64,), "int32")):
        with T.Kernel(1, threads=64):
            total = T.alloc_var("int32")
            for i in T.Parallel(64, loop_layout=given):
                total += X[i]
            Y[T.get_thread_binding()] = total

    assert_array_equal(run(kernel, count(64)), np.tile(count(32, 2).sum(1), 2))


@pytest.mark.parametrize("owner", [lambda i, j: j, lambda i, j: i ^ j, lambda i, j: j % 16])
def test_any_layout_keeps_a_fragment_right(owner):
    @T.prim_func
    def kernel(X: T.Tensor((8, 64), "int32"), Y: T.Tensor((64,), "int32")):
        with T.Kernel(1, threads=64):
            x, sums = T.alloc_fragment((8, 64), "int32"), T.alloc_fragment((64,), "int32")
            given = T.Fragment((8, 64), forward_thread_fn=owner)
            T.annotate_layout({x: given})
            T.copy(X, x, loop_layout=given)
            for i, j in T.Parallel(8, 64, loop_layout=given):
                x[i, j] *= 2
            T.reduce_sum(x, sums, dim=0)
            t = T.get_thread_binding()
            Y[t] = sums[t] + x[3, t]

    x = count(8, 64)
    assert_array_equal(run(kernel, x), 2 * x.sum(0) + 2 * x[3])


@pytest.mark.parametrize(
    ("owner", "message"), [(lambda i, j: i ^ j, "digits"), (lambda i, j: i * 64 + j, "512 threads")]
)
@pytest.mark.parametrize("is_inherited", [False, True])
def test_a_visible_layout_is_never_dropped(owner, message, is_inherited):
    with pytest.raises(TileError, match=f"cannot be honoured.*{message}"):
        run(note_threads(T.Fragment((8, 64), forward_thread_fn=owner), 64, is_inherited))


def test_layout_under_a_condition_on_the_thread():
    def build(uses_thread):
        @T.prim_func
        def kernel(Y: T.Tensor((128,), "int32")):
            with T.Kernel(1):
                t, start = T.get_thread_binding(), T.alloc_var("int32")
                if t < 64:
                    start = t if uses_thread else 5
                    for i in T.Parallel(128, loop_layout=T.Fragment((128,), lambda i: (i // 2, 0))):
                        Y[i] = start + i

        return kernel

    assert_array_equal(run(build(False)), count(128) + 5)
    with pytest.raises(TileError, match="under a condition on the thread"):
        run(build(True))


def test_views_follow_the_layout_of_a_shared_tile():
    @T.prim_func
    def kernel(X: T.Tensor((8, 32), "int32"), Y: T.Tensor((256,), "int32")):
        with T.Kernel(1):
            tile = T.alloc_shared((8, 32), "int32")
            T.annotate_layout({tile: lambda i, j: layout.get_swizzle_layout(i, j, 32, "int32")})
            T.copy(X, tile)
            T.copy(T.reshape(tile, (256,)), Y)

    assert_array_equal(run(kernel, count(8, 32)), count(256))
    assert layout.get_swizzle_layout(3, 45, 64, "float16", 64) == (1, 3, 5)


@pytest.mark.parametrize(
    ("forward", "store"),
    [
        (lambda i, j: [j, i], lambda x: x.T),
        (
            lambda i, j: [i // 4, j % 2, 16 * (i % 4) + j // 2],
            lambda x: x.reshape(3, 4, 16, 2).transpose(0, 3, 1, 2),
        ),
    ],
)
def test_layout_of_a_tensor(forward, store):
    @T.prim_func
    def scatter(X: T.Tensor((12, 32), "int32"), Y: T.Tensor((12, 32), "int32")):
        with T.Kernel(2) as b:
            tile = T.alloc_shared((8, 32), "int32")
            T.annotate_layout({Y: T.Layout(Y.shape, forward)})
            T.copy(X[8 * b, 0], tile)
            T.atomic_add(Y[8 * b, 0], tile)

    @T.prim_func
    def gather(X: T.Tensor((12, 32), "int32"), Y: T.Tensor((16, 40), "int32")):
        with T.Kernel(1):
            T.annotate_layout({X: forward})
            for i, j in T.Parallel(16, 40):
                Y[i, j] = X[i, j]

    x = count(12, 32)
    stored = run(scatter, x)
    assert_array_equal(stored.ravel(), store(x).ravel())
    assert_array_equal(run(gather, stored), np.pad(x, ((0, 4), (0, 8))))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda X: T.Layout(X.shape, lambda i, j: [i // 2, j]), "one-to-one"),
        (lambda X: T.Layout(X.shape, lambda i, j: i * 9 + j), "as many elements"),
        (lambda X: T.Layout(X.shape, lambda i, j: [j]), "one-to-one"),
        (lambda X: T.Layout((8, 4), lambda i, j: [i, j]), "cannot have the layout"),
        (layout.make_swizzled_layout, "with a function"),
    ],
)
def test_refused_layouts_of_a_tensor(make, message):
    with pytest.raises(TileError, match=message):

        @T.prim_func
        def kernel(X: T.Tensor((4, 8), "int32")):
            with T.Kernel(1):
                T.annotate_layout({X: make(X)})


def test_inverses():
    blocked = T.Layout((4, 12), lambda i, j: [j // 4, i * 4 + j % 4])
    points = [[i, j] for i in range(4) for j in range(12)]
    assert [blocked.inverse()(*blocked(*each)) for each in points] == points
    # Lane 13 holds columns 2 and 3 of row 3.
    assert layout.make_gemm_fragment_8x8().inverse()(1, 13) == [3, 3, 0]
    for function in (lambda i: (i + 1) % 8, lambda i: i // 2):
        with pytest.raises(TileError, match="has an inverse"):
            T.Layout((8,), function).inverse()
