# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
"""Names, variables, loops and branches in Python kernels."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
X = np.random.default_rng(0).integers(-20, 20, 64).astype(np.int32)


def lower(kernel):
    """Its IR, once the compiler has decided what differs by thread."""
    names = "specialize normalize-loops flatten-locals privatize-locals promote-locals lower-simt"
    tool = Path(tile_mlir.__file__).parents[2] / "bin" / "tile-opt"
    command = [tool, *(f"--tile-{name}" for name in names.split())]
    return subprocess.check_output(command, input=kernel.compile().mlir, text=True)


def variable(value):
    return value


def swaps(x, variable):
    a, b = variable(x), variable(1)
    for _ in range(5):
        a, b = b, a + b
    before = a
    a += 1
    return before * 100 + a


def jumps(x, variable):
    total = variable(0)
    for i in range(8):
        if i == x:
            break
        for j in range(x, 0, -3):
            if j % 2 or i < 2:
                continue
            if j < i:
                break
            total += j
        total *= 2
    return total


def endless(x, variable):
    count = variable(0)
    while True:
        count += 1
        if count % 3 == 0:
            continue
        if not -count < x < count:
            x_is_far = count > 15
            if x_is_far:
                break
        else:
            break
    return count


def unrolled(x, variable):
    result, width = variable(0), 8
    while width > 1:
        width //= 2
        result += x % width
    for name, weight in {"a": 1, "b": 10, "stop": 0, "c": 100}.items():
        if name == "stop":
            break
        result += weight if x > weight else -1
    return result


def run_time_step(x, variable):
    total = variable(0)
    for i in range(3, x * 2, x if x != 0 else 1):
        total += i
    return total


def listed(x, variable):
    sums = [variable(0) for _ in range(2)]
    for i in range(4):
        sums[0] += x
        if x > i:
            sums[1] = i
    return sums[0] + sums[1]


def searches(x, variable):
    found = variable(0)
    for i in range(2_000_000_000):
        if i * i > x:
            found = i
            break
    return found


@pytest.mark.parametrize(
    "function", [swaps, jumps, endless, unrolled, run_time_step, listed, searches]
)
@pytest.mark.parametrize("where", ["parallel", "threads", "block"])
def test_a_macro_means_what_python_does(function, where):
    macro = T.macro(function)

    def new_variable(value):
        return T.alloc_var("int32", value)

    @tile_mlir.jit
    def kernel(X):
        X: T.Tensor((64,), T.int32)
        Y = T.empty(64, dtype=T.int32)
        with T.Kernel(1, threads=64):
            if where == "threads":
                Y[T.get_thread_binding()] = macro(X[T.get_thread_binding()], new_variable)
            else:
                for i in T.Parallel(64) if where == "parallel" else T.serial(64):
                    Y[i] = macro(X[i], new_variable)
        return Y

    assert_array_equal(kernel(X), [function(int(x), variable) for x in X])
    assert ("tile.threads" in lower(kernel)) == (where == "threads")


def test_scratch_at_the_top_is_private_to_each_iteration():
    @tile_mlir.jit
    def kernel(X):
        X: T.Tensor((64,), T.int32)
        Y = T.empty(16, dtype=T.int32)
        with T.Kernel(1):
            window, total = T.alloc_local((2, 2), T.int32), T.alloc_var(T.int32)
            for i in T.Parallel(16):
                total = 0
                for a, b in T.grid(2, 2):
                    window[a, b] = X[i * 4 + a * 2 + b]
                for k in T.serial(4):
                    total = total * 2 + window[k % 2, k // 2]
                Y[i] = total
        return Y

    assert_array_equal(kernel(X), X.reshape(16, 4) @ [8, 2, 4, 1])
    assert "tile.threads" not in lower(kernel)


def test_a_variable_that_outlives_its_iteration_belongs_to_the_thread():
    @tile_mlir.jit
    def kernel(X, Y):
        X: T.Tensor((64,), T.int32)
        Y: T.Tensor((2,), T.int32)
        with T.Kernel(1, threads=64):
            own = T.alloc_var(T.int32)
            for i, j in T.Parallel(3, 50):
                own += X[j] * i
            T.atomic_add(Y[0], own)
            Y[1] = Y[0] + 1

    y = np.zeros(2, np.int32)
    kernel(X, y)
    assert_array_equal(y, X[:50].sum() * 3 + np.arange(2))


@pytest.mark.parametrize("is_carried", [False, True])
def test_a_variable_in_a_pipelined_loop(is_carried):
    @tile_mlir.jit
    def kernel(X):
        X: T.Tensor((64,), T.int32)
        Y = T.empty(4, dtype=T.int32)
        with T.Kernel(1):
            tile, total = T.alloc_shared(16, T.int32), T.alloc_var(T.int32)
            for k in T.Pipelined(4, num_stages=2):
                T.copy(X[k * 16], tile)
                total = tile[3] + (total if is_carried else 0)
                Y[k] = total
        return Y

    assert_array_equal(kernel(X), X[3::16].cumsum() if is_carried else X[3::16])
    assert "tile.pipelined" in lower(kernel)


@pytest.mark.parametrize("n", [0, 5, 1300])
def test_run_time_extents(n):
    @tile_mlir.jit
    def kernel(Y, n: T.int32):
        Y: T.Tensor((3, 1400), T.int32)
        with T.Kernel(1):
            for i in T.Parallel(n):
                Y[0, i] = i
            for i in T.Parallel(T.min(n, 7)):
                Y[1, i] = 1
            T.copy(Y[0, 1 : n + 1], Y[2, 0:n])

    y, expected = np.full((2, 3, 1400), -1, np.int32)
    kernel(y, n)
    expected[0, :n], expected[1, : min(n, 7)] = range(n), 1
    expected[2, :n] = expected[0, 1 : n + 1]
    assert_array_equal(y, expected)


def test_nested_parallel_loops_are_one():
    @tile_mlir.jit
    def kernel(X):
        X: T.Tensor((64,), T.int32)
        Y = T.empty(64, 8, dtype=T.int32)
        with T.Kernel(1):
            for i in T.Parallel(64):
                x = X[i]
                for j in T.Parallel(8):
                    Y[i, j] = x * j
        return Y

    assert_array_equal(kernel(X), np.outer(X, range(8)))
    assert "in (64, 8)" in lower(kernel)


def test_a_name_keeps_the_value_that_it_read():
    @tile_mlir.jit
    def kernel(Y):
        Y: T.Tensor((4,), T.int32)
        with T.Kernel(1):
            first, rest = Y[0] + 1, [Y[1], Y[-1]]
            Y[0], Y[1] = Y[1], Y[0]
            Y[2] = first
            Y[3] = rest[0] * rest[1]

    y = np.int32([1, 20, 300, 4])
    kernel(y)
    assert_array_equal(y, [20, 1, 2, 80])


def test_barriers_between_iterations():
    @tile_mlir.jit
    def kernel(X):
        X: T.Tensor((64,), T.int32)
        Y = T.empty(64, dtype=T.int32)
        with T.Kernel(1, threads=64):
            ring, tx = T.alloc_shared(64, T.int32), T.get_thread_binding()
            ring[tx] = X[tx]
            for k in T.serial(3):
                ring[(tx + k + 1) % 64] += tx
            for _ in T.serial(2):
                left = ring[(tx + 63) % 64]
                ring[tx] = left
            Y[tx] = ring[tx]
        return Y

    added = sum(np.roll(np.arange(64), k) for k in (1, 2, 3))
    assert_array_equal(kernel(X), np.roll(X + added, 2))


def test_slices_of_tiles():
    @tile_mlir.jit
    def kernel(A, B):
        A: T.Tensor((2, 64, 32), T.float16)
        B: T.Tensor((1, 32, 1, 64), T.float16)
        Y = T.empty(64, 1, 64)
        with T.Kernel(1):
            a, b = T.alloc_shared((2, 64, 32), T.float16), T.alloc_shared((32, 64), T.float16)
            y = T.alloc_fragment((64, 64), T.float32)
            T.copy(A, a)
            T.copy(B, b)
            T.fill(b[:, 60:], 1)
            T.gemm(a[1, ...], b, y, clear_accum=True)
            T.gemm(a[0, :, 16:], b[:16, :], y)
            T.copy(y, Y)
        return Y

    a, b = np.resize(X % 3, (2, 64, 32)).astype("f2"), np.resize(X[:61] % 5, (32, 64)).astype("f2")
    found = kernel(a, b.reshape(1, 32, 1, 64))
    b[:, 60:] = 1
    assert_array_equal(found[:, 0], a[1] @ b + a[0, :, 16:] @ b[:16])


def test_host_code():
    @tile_mlir.jit
    def kernel(Y, count: T.int32):
        Y: T.Tensor((8,), T.int32)
        assert count < 10, 'count {0} is "too" large\n'
        for k in range(count):
            if k % 2:
                with T.Kernel(8) as bx:
                    Y[bx] += k

    y = np.zeros(8, np.int32)
    kernel(y, 6)
    assert_array_equal(y, [9] * 8)
    with pytest.raises(tile_mlir.TileError, match='count \\{0} is "too" large'):
        kernel(y, 10)


def test_print_and_assert(device, printed):
    @tile_mlir.jit
    def kernel(X):
        X: T.Tensor((2,), T.uint8)
        with T.Kernel(1):
            T.print(X[1], msg="100% of {é}:")
            T.print(X)
            T.device_assert(X[0] < 100, "too large")

    kernel(np.uint8([7, 200]))
    assert printed() == ["100% of {é}: 200", "X 0 7", "X 1 200"]
    if device != "cuda":
        with pytest.raises(tile_mlir.TileError, match=r"(?s)(?=.*control.py:\d+).*too large"):
            kernel(np.uint8([200, 0]))


def test_per_thread_code_prints_a_uniform_value_once(printed):
    @tile_mlir.jit
    def kernel(Y):
        Y: T.Tensor((64,), T.int32)
        with T.Kernel(1, threads=64) as bx:
            Y[T.get_thread_binding()] = 1
            T.print(bx, msg="block")

    kernel(np.zeros(64, np.int32))
    assert printed() == ["block 0"]


def run_in_place(function, threads=32):
    """Runs a macro of one tensor as a kernel, on the numbers from 0 to 63."""
    macro = T.macro(function)

    @T.prim_func
    def kernel(Y: T.Tensor((64,), T.int32)):
        with T.Kernel(1, threads=threads):
            macro(Y)

    y = np.arange(64, dtype=np.int32)
    tile_mlir.compile(kernel)(y)
    return y


def test_a_variable_that_is_read_twice_has_two_values():
    def slices(Y):
        position = T.alloc_var(T.int32, Y[2])
        start = position
        position += Y[4]
        T.copy(Y[start : position + 2], Y[32:40])

    assert_array_equal(run_in_place(slices)[32:40], [2, 3, 4, 5, 6, 7, 38, 39])

    def barriers(Y):
        ring, at = T.alloc_shared(32, T.int32), T.alloc_var(T.int32, T.get_thread_binding())
        own = at
        ring[own] = own
        at = (at + 1) % 32
        following = at
        Y[own] = ring[following]

    assert_array_equal(run_in_place(barriers)[:32], np.roll(range(32), -1))


def test_a_copy_reads_its_bounds_first():
    def function(Y):
        tile, own = T.alloc_shared(4, T.int32), T.alloc_local(4, T.int32)
        tile[0] = 3
        own[0] = 1
        T.copy(Y[1 : 1 + tile[0]], tile)
        T.copy(Y[own[0] + 1], own)
        T.copy(tile, Y[8])
        T.copy(own, Y[12])

    assert_array_equal(run_in_place(function)[8:16], [1, 2, 3, 0, 2, 3, 4, 5])


def test_a_macro_shares_variables_and_lists_with_its_caller():
    def function(Y):
        total, terms = T.alloc_var(T.int32), [Y[1]]

        @T.macro
        def add(value, seen):
            nonlocal total
            total += value
            seen.append(2)

        add(Y[5], terms)
        if Y[0] > 5:
            add(100, [])
        Y[0] = total + sum(terms)

    assert run_in_place(function)[0] == 8


def test_a_variable_is_an_array_of_one_element():
    def function(Y):
        own = T.alloc_var(T.int32, 5)
        own[Y[0]] = 7
        own[Y[1]] = 9
        Y[2] = own[0] + own[Y[3]]

    assert run_in_place(function)[2] == 7


def test_unsigned_bounds():
    def function(Y):
        count = T.alloc_var(T.int32)
        for _ in range(T.uint32(Y[6]), 0, -1):
            count += 1
        for _ in range(T.uint32(Y[6]), T.uint32(Y[2]), T.uint32(Y[1])):
            count += 100
        Y[0] = count

    assert run_in_place(function)[0] == 6


def test_the_whole_block_breaks_out_of_per_thread_code():
    def function(Y):
        tx, slots = T.get_thread_binding(), T.alloc_shared(32, T.int32)
        slots[tx] = Y[tx]
        for level in range(10):
            if level == 9:
                break
            if tx < 16 >> level:
                slots[tx] += slots[tx + (16 >> level)]
            if 16 >> level == 1:
                break
        Y[0] = slots[0]

    assert run_in_place(function)[0] == sum(range(32))


def test_extents_of_one_need_not_pair_up():
    def function(Y):
        source, dest = T.alloc_shared((4, 2, 8), T.int32), T.alloc_shared((4, 2), T.int32)
        T.copy(T.reshape(Y, (4, 2, 8)), source)
        T.clear(dest)
        T.cumsum(source[:2, :, 3], dest[2:, :], dim=0)
        T.copy(dest, T.reshape(Y, (32, 2))[0, 0])

    assert_array_equal(run_in_place(function)[:8], [0, 0, 0, 0, 3, 11, 22, 38])
