# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=gfx942
"""Tile ops and barriers that only some threads of a block reach."""

import numpy as np
import pytest
from support import assert_same, integers, matmul, numbered, poison

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")


def run(kernel, *arrays):
    """Gives the last array, which the kernel writes."""
    tile_mlir.compile(kernel)(*arrays)
    return arrays[-1]


@pytest.mark.parametrize(("first", "end"), [(0, 32), (64, 128), (5, 6), (100, 128), (200, 300)])
def test_tile_ops_run_if_any_thread_is_selected(first, end):
    @T.prim_func
    def kernel(X: T.Tensor((8, 40), "float32"), Y: T.Tensor((8,), "float32")):
        with T.Kernel(1, threads=128):
            t = T.get_thread_binding()
            s, f = T.alloc_shared((8, 40), "float32"), T.alloc_fragment((8, 40), "float32")
            sums = T.alloc_fragment((8,), "float32")
            if t >= first and t < end:
                T.copy(X, s)
                for i, j in T.Parallel(8, 40):
                    f[i, j] = s[i, 39 - j] * j
                T.reduce_sum(f, sums)
                T.copy(sums, Y)

    x = integers(8, 40, dtype="f4")
    expected = x[:, ::-1] @ np.arange(40) if first < 128 else poison(8)
    assert_same(run(kernel, x, poison(8)), expected)


def test_each_branch_has_its_own_tile_ops():
    @T.prim_func
    def kernel(A: T.Tensor((64, 64), "half"), C: T.Tensor((3, 64, 64), "float32")):
        with T.Kernel(1, threads=256):
            t = T.get_thread_binding()
            a, c = T.alloc_shared((64, 64), "half"), T.alloc_fragment((64, 64), "float32")
            T.copy(A, a)
            if t < 128:
                T.gemm(a, a, c, clear_accum=True)
                T.copy(c, C[0, :, :])
            elif t < 192:
                T.copy(a, C[1, :, :])
            else:
                T.fill(C[2, :, :], 7)

    a = integers(64, 64)
    assert_same(run(kernel, a, poison(3, 64, 64)), [matmul(a, a), a, np.full((64, 64), 7)])


@pytest.mark.parametrize(("first", "end"), [(0, 64), (32, 128), (3, 10)])
def test_the_selected_threads_share_a_parallel_loop(first, end):
    @T.prim_func
    def kernel(X: T.Tensor((200,), "int32"), Y: T.Tensor((128,), "int32")):
        with T.Kernel(1, threads=128):
            t = T.get_thread_binding()
            own = T.alloc_var("int32")
            if first <= t < end:
                for i in T.Parallel(200):
                    own += X[i]
            Y[t] = own

    x = numbered(200, dtype="i4")
    expected = np.zeros(128)
    np.add.at(expected, first + np.arange(200) % (end - first), x)
    assert_same(run(kernel, x, poison(128, dtype="i4")), expected)


def test_scalars_round_a_tile_op_keep_their_condition():
    @T.prim_func
    def kernel(X: T.Tensor((4, 16), "int32"), Y: T.Tensor((130,), "int32")):
        with T.Kernel(1, threads=128):
            t = T.get_thread_binding()
            s = T.alloc_shared((16,), "int32")
            total = T.alloc_var("int32", -1)
            if t // 32 == 2:
                total = 0
                for k in range(4):
                    T.copy(X[k, :], s)
                    total += s[t % 16]
                    T.atomic_add(Y[128], 1)
                T.atomic_add(Y[129:130], s[3:4])
            Y[t] = total

    x = numbered(4, 16, dtype="i4")
    expected = [*[-1] * 64, *x.sum(0), *x.sum(0), *[-1] * 32, 4 * 32, x[3, 3]]
    assert_same(run(kernel, x, np.zeros(130, "i4")), expected)


def test_a_condition_on_the_thread_and_on_the_block():
    @T.prim_func
    def kernel(Y: T.Tensor((4, 64), "int32")):
        with T.Kernel(4, threads=128) as block:
            if block % 2 == 1 and T.get_thread_binding() < 32:
                T.fill(Y[block, :], block)

    assert_same(run(kernel, np.zeros((4, 64), "i4")), np.repeat([[0], [1], [0], [3]], 64, 1))


@pytest.mark.parametrize("count", [None, 64])
def test_a_barrier_among_the_threads_of_a_branch(count):
    @T.prim_func
    def kernel(X: T.Tensor((128,), "int32"), Y: T.Tensor((128,), "int32")):
        with T.Kernel(1, threads=128):
            t = T.get_thread_binding()
            s = T.alloc_shared((128,), "int32")
            if t < 64:
                s[t] = X[t]
                T.sync_threads(1, count)
                Y[t] = s[63 - t]
            else:
                s[t] = -X[t]
                T.sync_threads(2, count)
                Y[t] = s[191 - t]

    x = numbered(128, dtype="i4")
    assert_same(run(kernel, x, poison(128, dtype="i4")), [*x[63::-1], *-x[:63:-1]])


def test_groups_pass_their_own_barrier_a_different_number_of_times():
    @T.prim_func
    def kernel(Turns: T.Tensor((2,), "int32"), Y: T.Tensor((2, 64), "int32")):
        with T.Kernel(1, threads=128):
            group, t = T.get_thread_binding() // 64, T.get_thread_binding() % 64
            s = T.alloc_shared((2, 64), "int32")
            own = T.alloc_var("int32", t)
            for _ in range(Turns[group]):
                s[group, t] = own
                T.sync_threads(group + 1, 64)
                own = s[group, (t + 1) % 64]
                T.sync_threads(group + 1, 64)
            Y[group, t] = own

    found = run(kernel, np.int32([2, 5]), poison(2, 64, dtype="i4"))
    assert_same(found, (np.arange(64) + np.int32([[2], [5]])) % 64)


@pytest.mark.parametrize("threads", [128, 70])
def test_votes_of_the_block(threads):
    @T.prim_func
    def kernel(X: T.Tensor((threads,), "int32"), Y: T.Tensor((threads, 4), "int32")):
        with T.Kernel(1, threads=threads):
            t = T.get_thread_binding()
            left, rounds = T.alloc_var("int32", X[t]), T.alloc_var("int32")
            while T.syncthreads_or(left > 0):
                left -= 1
                rounds += 1
            Y[t, 0] = rounds
            Y[t, 1] = T.syncthreads_count(X[t] % 3 == 0)
            Y[t, 2] = T.syncthreads_and(X[t] > 0)
            Y[t, 3] = T.syncthreads_and(X[t] > 1)

    x = np.arange(threads, dtype="i4") % 7 + 1
    expected = np.tile([7, (x % 3 == 0).sum(), 1, 0], (threads, 1))
    assert_same(run(kernel, x, poison(threads, 4, dtype="i4")), expected)


@pytest.mark.parametrize("loop", ["for", "while"])
def test_a_return_leaves_every_loop(loop):
    @T.macro
    def visit(X, Y, t, i):
        for j in range(3):
            if X[t] == i * 3 + j:
                T.thread_return()
            Y[t] += 1

    @T.prim_func
    def kernel(X: T.Tensor((64,), "int32"), Y: T.Tensor((64,), "int32")):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            if loop == "for":
                for i in range(4):
                    visit(X, Y, t, i)
            else:
                step = T.alloc_var("int32")
                while step < 4:
                    visit(X, Y, t, step)
                    step += 1
            Y[t] += 100

    x = np.arange(64, dtype="i4") % 15
    assert_same(run(kernel, x, np.zeros(64, "i4")), np.where(x < 12, x, 112))


def test_barriers_go_on_without_threads_that_have_returned():
    @T.prim_func
    def kernel(count: T.int32, Y: T.Tensor((128,), "int32")):
        with T.Kernel(1, threads=128):
            t = T.get_thread_binding()
            s = T.alloc_shared((128,), "int32")
            if t >= count:
                T.thread_return()
            s[t] = t
            T.sync_threads()
            Y[t] = s[count - 1 - t] + 1000 * T.syncthreads_count(True)

    found = run(kernel, 75, poison(128, dtype="i4"))
    assert_same(found, [*range(75074, 74999, -1), *[99] * 53])


def test_tile_ops_after_a_return_of_the_whole_block():
    @T.prim_func
    def kernel(
        Lengths: T.Tensor((4,), "int32"),
        A: T.Tensor((64, 128), "half"),
        C: T.Tensor((4, 64, 64), "float32"),
    ):
        with T.Kernel(4, threads=128) as block:
            a, c = T.alloc_shared((64, 32), "half"), T.alloc_fragment((64, 64), "float32")
            if Lengths[block] == 0:
                T.thread_return()
            T.clear(c)
            for k in T.Pipelined(Lengths[block], num_stages=2):
                T.copy(A[0, k * 32], a)
                T.gemm(a, a, c, transpose_B=True)
            T.copy(c, C[block, :, :])

    a, lengths = integers(64, 128), np.int32([3, 0, 4, 1])
    expected = [matmul(a[:, :k], a[:, :k].T) if k else poison(64, 64) for k in lengths * 32]
    assert_same(run(kernel, lengths, a, poison(4, 64, 64)), expected)


@pytest.mark.parametrize("threads", [1, 33, 100, (5, 3)], ids=str)
def test_tile_ops_in_a_block_of_any_size(threads):
    @T.prim_func
    def kernel(A: T.Tensor((16, 64), "half"), Y: T.Tensor((16, 16), "float32")):
        with T.Kernel(1, threads=threads):
            a, c = T.alloc_shared((16, 32), "half"), T.alloc_fragment((16, 16), "float32")
            peaks = T.alloc_fragment((16,), "float32")
            T.clear(c)
            for k in T.Pipelined(2, num_stages=2):
                T.copy(A[0, k * 32], a)
                T.gemm(a, a, c, transpose_B=True)
            T.reduce_max(c, peaks)
            for i, j in T.Parallel(16, 16):
                c[i, j] -= peaks[i]
            T.cumsum(c, dim=1)
            T.copy(c, Y)

    a = integers(16, 64)
    product = matmul(a, a.T)
    assert_same(run(kernel, a, poison(16, 16)), (product - product.max(1)[:, None]).cumsum(1))


@pytest.mark.parametrize("threads", [1, 33, 100])
def test_only_the_threads_of_the_block_run_its_scalars(threads):
    @T.prim_func
    def kernel(X: T.Tensor((150,), "int32"), Y: T.Tensor((129,), "int32")):
        with T.Kernel(1, threads=threads):
            t = T.get_thread_binding()
            s = T.alloc_shared((threads,), "int32")
            own = T.alloc_var("int32")
            for i in T.Parallel(150):
                own += X[i]
            s[t] = own
            Y[t] = s[threads - 1 - t]
            T.atomic_add(Y[128], 1)

    x, expected = numbered(150, dtype="i4"), np.zeros(129)
    np.add.at(expected, threads - 1 - np.arange(150) % threads, x)
    expected[128] = threads
    assert_same(run(kernel, x, np.zeros(129, "i4")), expected)


def test_selected_threads_get_barriers_between_their_accesses():
    @T.prim_func
    def kernel(X: T.Tensor((3, 64), "int32"), Y: T.Tensor((3, 64), "int32")):
        with T.Kernel(1, threads=128):
            t, s = T.get_thread_binding(), T.alloc_shared((64,), "int32")
            if t < 64:
                for k in T.serial(3):
                    s[t] = X[k, t]
                    Y[k, t] = s[63 - t]

    x = numbered(3, 64, dtype="i4")
    assert_same(run(kernel, x, np.zeros_like(x)), x[:, ::-1])


@pytest.mark.parametrize("threads", [1, 48])
def test_a_padded_block_makes_a_uniform_update_once(threads):
    @T.prim_func
    def kernel(Y: T.Tensor((65,), "int32")):
        with T.Kernel(1, threads=threads):
            Y[0] += 100
            Y[1 + T.get_thread_binding()] = Y[0]

    assert_same(run(kernel, np.zeros(65, "i4")), 100 * (np.arange(65) <= threads))


def test_a_vote_of_the_block_does_not_tie_a_loop_to_its_layout():
    @T.prim_func
    def kernel(Y: T.Tensor((6,), "int32")):
        with T.Kernel(1, threads=128):
            count = T.syncthreads_count(T.get_thread_binding() < 5)
            layout = T.Fragment((6,), forward_thread_fn=lambda i, r: i * 21 + r, replicate=21)
            for i in T.Parallel(6, loop_layout=layout):
                Y[i] = count * i

    assert_same(run(kernel, np.zeros(6, "i4")), 5 * np.arange(6))


def test_a_long_test_of_a_region_on_the_right_of_and():
    @T.prim_func
    def kernel(X: T.Tensor((64, 40), "int32"), Y: T.Tensor((64,), "int32")):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            if t % 2 == 0 and T.all_of(X[t, :]):
                Y[t] = 1

    x = (np.arange(64 * 40).reshape(64, 40) % 97).astype("i4")
    assert_same(run(kernel, x, np.zeros(64, "i4")), x.all(1) & (np.arange(64) % 2 == 0))


def test_only_the_chosen_arm_of_an_expression_has_effects():
    @T.prim_func
    def kernel(Y: T.Tensor((66,), "int32")):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            Y[t] = T.atomic_add(Y[64], 1, return_prev=True) if t % 4 == 0 else -1
            if t >= 60 and T.atomic_add(Y[65], 1, return_prev=True) > 100:
                Y[t] = 1000

    y = run(kernel, np.zeros(66, "i4"))
    assert sorted(y[:64]) == [*[-1] * 48, *range(16)]
    assert_same(y[64:], [16, 4])


def test_selected_threads_make_a_uniform_store_once():
    @T.prim_func
    def kernel(X: T.Tensor((2,), T.int32), Y: T.Tensor((65,), T.int32)):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            one = T.alloc_shared((1,), T.int32)
            if t >= 16:
                T.copy(X[1:2], one)
                Y[t] = one[0] + t
                Y[64] = X[0]

    tile_mlir.compile(kernel)(np.int32([5, 100]), y := np.zeros(65, np.int32))
    assert y.tolist() == [0] * 16 + list(range(116, 164)) + [5]


def test_idle_threads_do_not_read_what_the_only_thread_updates():
    @T.prim_func
    def kernel(X: T.Tensor((1,), "int32"), Y: T.Tensor((4, 2), "int32")):
        with T.Kernel(1, threads=1):
            t, sums = T.get_thread_binding(), T.alloc_fragment((4, 2), "int32")
            vote = T.syncthreads_or(X[t] > 0)
            for i, j in T.Parallel(4, 2):
                sums[i, j] = vote
            for n in T.unroll(8):
                sums[n // 2, n % 2] += X[t] - vote
            T.copy(sums, Y)

    assert_same(
        run(kernel, np.int32([5]), np.zeros((4, 2), np.int32)), np.full((4, 2), 5, np.int32)
    )
