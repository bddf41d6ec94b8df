# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
"""Other spellings of kernels, loops and branches, and annotations."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")


def run(kernel, *arrays):
    return tile_mlir.compile(kernel, out_idx=-1)(*arrays)


def test_one_block_number_in_a_tuple_and_hints():
    @T.prim_func
    def kernel(Y: T.Tensor((4,), "int32")):
        T.annotate_restrict_buffers(Y)
        with T.Kernel(4) as (pid,):
            T.annotate_min_blocks_per_sm(2)
            T.annotate_l2_hit_ratio({Y: 0.5})
            Y[pid] = pid
            if T.likely(pid > 0):
                T.evaluate(T.atomic_max(Y[pid], 2))

    assert_array_equal(run(kernel), [0, 2, 2, 3])


def test_a_block_number_is_no_sequence():
    def kernel():
        with T.Kernel(4) as pid:
            list(pid)

    with pytest.raises(TypeError, match="not iterable"):
        T.prim_func(kernel)


def test_a_hint_checks_its_arguments():
    with pytest.raises(TileError, match="must be positive, found 0"):
        T.annotate_min_blocks_per_sm(0)


def collatz(start, Y, at):
    """No macro, since its statements are calls."""
    n, steps = T.alloc_var("int32", start), T.alloc_var("int32")
    with T.While(n[0] != 1):
        with T.If(steps[0] == 20), T.Then():
            T.loop_break()
        steps[0] += 1
        with T.If(n[0] % 2 == 0):
            with T.Then():
                n[0] //= 2
                T.continue_loop()
            with T.Else():
                n[0] *= 3
        T.buffer_store(n.buffer, T.BufferLoad(n.buffer, [0]) + 1, [0])
    T.Assert(steps[0] <= 20, "too many steps")
    Y[at] = steps[0]


def test_statements_as_calls():
    @T.prim_func
    def kernel(Y: T.Tensor((32,), "int32")):
        with T.Kernel(1, threads=32):
            t = T.launch_thread("threadIdx.x", 32)
            start = T.int32()
            T.let(start, T.bind(t) + T.meta_var(1))
            collatz(start, Y, t)

    def count(n):
        return 0 if n == 1 else 1 + count(3 * n + 1 if n % 2 else n // 2)

    assert_array_equal(run(kernel), [min(count(n), 20) for n in range(1, 33)])


def test_a_macro_in_the_condition_of_while_runs_each_time():
    @T.macro
    def is_small(v: T.Var):
        return v < 5

    @T.prim_func
    def kernel(Y: T.Tensor((1,), "int32")):
        with T.Kernel(1):
            v = T.alloc_var("int32")
            with T.While(is_small(v)):
                v += 2
                if v > 50:
                    T.loop_break()
            Y[0] = v

    assert_array_equal(run(kernel), [6])


def test_handles_and_declarations():
    @T.prim_func
    def kernel(x: T.handle, y: T.handle):
        T.func_attr({"tir.noalias": True})
        m, n = T.int32(), T.Var("n", "int32")
        X = T.match_buffer(x, (m, n), "int32", strides=["row", 1])
        Y = T.match_buffer(y, (n,), "int32")
        middle = T.alloc_buffer((n,), "int32")
        with T.Kernel(n) as column:
            total = T.alloc_buffer((1,), "int32", scope="local.var")
            for row in range(m):
                total[0] += X[row, column]
            middle[column] = total[0] + T.get_block_extent()
        with T.Kernel(n) as column:
            Y[column] = T.decl_buffer((1, n), "int32", middle.data)[0, column]

    x = np.arange(24, dtype=np.int32).reshape(3, 8)[:, :4]
    assert_array_equal(run(kernel, x), x.sum(0) + 4)


def test_options_in_the_body():
    def make(annotate):
        @T.prim_func
        def kernel(X: T.Tensor((1,), "float32"), Y: T.Tensor((1,), "float32")):
            annotate()
            with T.Kernel(1):
                Y[0] = T.exp2(X[0])

        return kernel

    fast = {"tl.enable_fast_math": True}
    by_config = make(lambda: T.annotate_pass_configs(fast))
    by_flag = make(lambda: T.annotate_compile_flags("--use_fast_math"))
    assert all("afn" in tile_mlir.compile(each).mlir for each in (by_config, by_flag))
    slow = {tile_mlir.PassConfigKey.TL_ENABLE_FAST_MATH: False}
    assert "afn" not in tile_mlir.compile(by_config, pass_configs=slow).mlir
    assert_array_equal(run(by_config, np.float32([3])), [8])


def test_the_name_of_a_finished_loops_variable():
    @T.prim_func
    def kernel(Y: T.Tensor((6,), "int32")):
        with T.Kernel(1):
            squares = T.alloc_shared(6, "int32")
            for step in T.serial(6):
                n = T.alloc_var("int32")
                n = step * step
                squares[step] = n
            for n in T.Parallel(6):
                Y[n] = squares[n] + 10 * n

    assert_array_equal(run(kernel), np.arange(6) ** 2 + 10 * np.arange(6))


@pytest.mark.parametrize("column_major", [False, True])
def test_persistent_scheduler(column_major):
    @T.prim_func
    def kernel(Y: T.Tensor((3, 5, 2), "int32")):
        with T.Kernel(4) as worker:
            tiles = T.PersistentTileScheduler(3, 5, 4, swizzle_size=2, column_major=column_major)
            tiles.init(worker)
            while tiles.valid():
                Y[tiles.m_idx, tiles.n_idx, 0] = tiles.linear_idx
                Y[tiles.m_idx, tiles.n_idx, 1] = tiles.current_iter
                tiles.next_tile()

    by_columns = [[0, 1, 6, 7, 12], [2, 3, 8, 9, 13], [4, 5, 10, 11, 14]]
    by_rows = [[0, 2, 4, 6, 8], [1, 3, 5, 7, 9], [10, 11, 12, 13, 14]]
    order = np.array(by_columns if column_major else by_rows)
    assert_array_equal(run(kernel), np.stack([order, order // 4], -1))


@pytest.mark.parametrize("num_stages", [0, 2])
def test_a_persistent_loop_whose_last_group_is_short(num_stages):
    n = T.dynamic("n")

    @T.prim_func
    def kernel(Y: T.Tensor((2, n), "int32")):
        with T.Kernel(3) as worker:
            for i, j in T.Persistent([2, n], 3, worker, 2, num_stages):
                T.atomic_max(Y[i, j], worker)

    y = np.full((2, 3), -1, np.int32)
    tile_mlir.compile(kernel)(y)
    assert_array_equal(y, np.array([[0, 1, 4], [2, 3, 6]]) % 3)


def test_annotations_in_the_body_and_range_by_another_name():
    loop = range

    @T.prim_func
    def kernel(X):
        n = T.dynamic("n")
        X: T.Tensor((n,), "float32", scope="global")
        Y = T.empty((n,), "float32")
        with T.Kernel(1):
            for i in loop(n):
                Y[i] = T.cast(X[i], T.tfloat32, round="rn", sat=False)
        return Y

    assert_array_equal(tile_mlir.compile(kernel)(np.float32([1, 2049, 2051])), [1, 2048, 2052])


def test_a_scheduler_of_ones_own():
    @T.meta_class
    class Diagonal(T.BaseTileScheduler):
        def __init__(self, count):
            super().__init__()
            self._total_tiles = count

        def update_current_idx(self, linear_idx):
            self._m_idx[0] = linear_idx
            if linear_idx > 1:
                self._n_idx[0] = self._n_idx[0] + 1

    @T.prim_func
    def kernel(Y: T.Tensor((4,), "int32")):
        with T.Kernel(1):
            tiles = Diagonal(4)
            tiles.init(0)
            while tiles.valid():
                Y[tiles.m_idx] = tiles.n_idx
                tiles.next_tile(1)

    assert_array_equal(run(kernel), [0, 0, 1, 2])


@pytest.mark.parametrize("dims", [(0,), (1,), (0, 1)])
def test_a_reduction_across_threads(dims):
    @T.prim_func
    def kernel(X: T.Tensor((2, 8, 12), "int32"), Y: T.Tensor((2, 8, 12, 2), "int32")):
        with T.Kernel(1, threads=(12, 8)):
            x, y, _ = at = T.get_thread_bindings()
            results = T.alloc_local(2, "int32")
            reducer = T.comm_reducer(lambda a, b, c, d: (a + c, T.max(b, d)), [0, -99])
            for n in range(2):
                own = X[n, y, x]
                with T.attr(reducer, "reduce_scope", T.reinterpret(T.uint64(0), dtype="handle")):
                    axes = [at[dim] for dim in dims]
                    T.tvm_thread_allreduce(2, own, own, own != 4, results[0], results[1], *axes)
                T.copy(results, Y[n, y, x, :])

    x = np.random.default_rng(0).integers(-5, 5, (2, 8, 12), np.int32)
    over = {"axis": tuple(2 - dim for dim in dims), "keepdims": True, "where": x != 4}
    want = np.stack([x.sum(**over), x.max(**over, initial=-99)], -1)
    assert_array_equal(run(kernel, x), np.broadcast_to(want, (2, 8, 12, 2)))


def test_a_reduction_by_its_name_among_hints():
    @T.prim_func
    def kernel(X: T.Tensor((4, 8), "float32"), Y: T.Tensor((4,), "float32")):
        with T.Kernel(1, name="peaks"), T.ws_op("all"):
            tile, peaks = T.alloc_shared((4, 8), "float32"), T.alloc_fragment(4, "float32")
            T.prefetch_l2(X[0, 0])
            T.copy(X, tile, annotations={T.WSID: "load"})
            T.tvm_storage_sync("shared")
            T.reduce(tile, peaks, "absmax", 1, True)
            T.copy(peaks, Y)

    assert_array_equal(run(kernel, -np.arange(32, dtype=np.float32).reshape(4, 8)), [7, 15, 23, 31])


def test_no_name_that_tile_has_is_out_of_scope():
    patterns = " ".join(T._lookup.OUT_OF_SCOPE.values()).split()
    assert not [name for name in dir(T) if re.fullmatch("|".join(patterns), name)]


def store_outside_an_arm(X):
    with T.If(X[0] > 0):
        X[0] = 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (store_outside_an_arm, "must stand in the T.Then"),
        (lambda X: T.Else(), "directly in a T.If"),
        (lambda X: T.loop_break(), "in a serial loop"),
        (lambda X: T.let(X[0], 1), "T.let needs"),
        (lambda X: T.print(T.float32()), "is used outside"),
        (lambda X: T.launch_thread("threadIdx.x", 64), "the extent 128, found 64"),
        (lambda X: T.match_buffer(X[0:4], (4,)), "needs a T.handle"),
        (lambda X: T.func_attr({"calling_conv": 2}), "out of scope: the attribute"),
    ],
)
def test_mistakes(mistake, message):
    def kernel(X: T.Tensor((8,), "int32")):
        with T.Kernel(1):
            mistake(X)

    with pytest.raises(TileError, match=rf"statements.py:\d+:\d+: error: .*{message}"):
        tile_mlir.compile(T.prim_func(kernel))


@pytest.mark.parametrize("make", [range, lambda n: range(n)])
def test_a_range_from_elsewhere_takes_a_run_time_break(make):
    @T.prim_func
    def kernel(stop: T.int32, Y: T.Tensor((2,), "int32")):
        with T.Kernel(1):
            for scale in (1, 2):
                total = T.alloc_var("int32")
                for i in make(8):
                    if i == stop:
                        break
                    total += i * scale
                Y[scale - 1] = total

    assert_array_equal(run(kernel, 4), [6, 12])


def test_a_grid_barrier_in_a_parallel_loop():
    @T.prim_func
    def kernel(X: T.Tensor((192,), "int32")):
        with T.Kernel(3) as block:
            held = T.alloc_fragment((64,), "int32")
            for i in T.Parallel(64):
                held[i] = X[191 - block * 64 - i]
                T.sync_grid()
                X[block * 64 + i] = held[i]

    x = np.arange(192, dtype=np.int32)
    tile_mlir.compile(kernel)(x)
    assert_array_equal(x, np.arange(192)[::-1])


def test_the_warp_ops_of_tvm():
    @T.prim_func
    def kernel(Y: T.Tensor((3, 32), "int32")):
        with T.Kernel(1, threads=32):
            lane, mask = T.get_thread_binding(), T.tvm_warp_activemask()
            Y[0, lane] = T.tvm_warp_shuffle(mask, lane, 3, 8, 32)
            Y[1, lane] = T.tvm_warp_shuffle_up(mask, lane, 2, 32, 32)
            T.tvm_storage_sync("warp")
            Y[2, lane] = T.tvm_warp_shuffle_down(mask, lane, 1, 32, 32)

    lanes = np.arange(32)
    expected = [lanes // 8 * 8 + 3, np.where(lanes < 2, lanes, lanes - 2), (lanes + 1).clip(0, 31)]
    assert_array_equal(run(kernel), expected)


def test_an_assumption_carries_its_condition():
    @T.prim_func
    def kernel(X: T.Tensor((T.dynamic("N"),), "int32")):
        T.assume(X.shape[0] % 4 == 0 and (X.shape[0] + 1) * 2 > 3)

    assert "Assume: N % 4 == 0 and (N + 1) * 2 > 3" in kernel.script()
