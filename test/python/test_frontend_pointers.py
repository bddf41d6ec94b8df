# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=gfx942
"""Views in other types, tensors at addresses, pointers to elements, and tensors of rank 0."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")


@pytest.fixture
def in_host_memory(device):
    if device not in ("sim", "cpu"):
        pytest.skip("a GPU cannot follow NumPy's addresses")


def run(kernel, *arrays):
    return tile_mlir.compile(kernel, out_idx=-1)(*arrays)


def draw(dtype, *shape):
    return np.random.default_rng(0).integers(0, 100, shape).astype(dtype)


@pytest.mark.parametrize(("source", "dest"), [("int8", "int32"), ("int64", "float16")])
def test_tensor_in_another_width(source, dest):
    N, columns = T.dynamic("N"), 32 * np.dtype(source).itemsize // np.dtype(dest).itemsize

    @T.prim_func
    def kernel(X: T.Tensor((N, 32), source), Y: T.Tensor((N, 32), source)):
        given, result = T.view(X, (N, columns), dest), T.view(Y, (N, columns), dest)
        with T.Kernel(T.ceildiv(N, 4)) as b:
            tile = T.alloc_shared((4, columns), dest)
            T.copy(given[4 * b, 0], tile)
            for i, j in T.Parallel(4, columns):
                result[4 * b + i, j] = tile[i, columns - 1 - j]

    x = draw(source, 6, 32)
    assert_array_equal(run(kernel, x).view(dest), x.view(dest)[:, ::-1])


@pytest.mark.parametrize("dtype", ["int16", "int32"])
def test_view_with_strides(dtype):
    S, ratio = T.dynamic("S"), np.dtype(dtype).itemsize // 2

    @T.prim_func
    def kernel(X: T.StridedTensor((2, 3, 8), (3 * S, S, 1), "int16"), Y: T.Tensor((6, 4), dtype)):
        with T.Kernel(1):
            T.copy(T.view(X, (6, 8 // ratio), dtype, strides=(S // ratio, 1))[:, :4], Y)

    x = draw("int16", 2, 3, 12)
    assert_array_equal(run(kernel, x[..., :8]), x.view(dtype).reshape(6, -1)[:, :4])


def test_strides_must_stay_inside():
    @T.prim_func
    def kernel(X: T.Tensor((4, 8), "int32"), step: T.int32, Y: T.Tensor((8, 4), "int32")):
        with T.Kernel(1):
            T.copy(T.view(X, (8, 4), strides=(1, step)), Y)

    x = draw("int32", 4, 8)
    assert_array_equal(run(kernel, x, 8), x.T)
    with pytest.raises(TileError, match="inside that tensor"):
        run(kernel, x, 9)


@pytest.mark.parametrize(("own", "seen"), [("uint8", "int32"), ("int64", "int16")])
def test_local_array_in_another_width(own, seen):
    count, other = (16 // np.dtype(each).itemsize for each in (own, seen))

    @T.prim_func
    def kernel(X: T.Tensor((64, count), own), Y: T.Tensor((64, count), own)):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            array = T.alloc_local((count,), own)
            T.copy(X[t, :], array)
            parts = T.view(array, (2, other // 2), seen)
            for n in range(other // 2):
                parts[1, n] -= parts[0, n] + 200
            T.copy(array, Y[t, :])

    x = draw("uint8", 64, 16).view(own)
    want = x.view(seen).copy()
    want[:, other // 2 :] -= want[:, : other // 2] + 200
    assert_array_equal(run(kernel, x).view(seen), want)


@pytest.mark.usefixtures("in_host_memory")
def test_pointer_parameters():
    @tile_mlir.jit
    def double(x: T.ptr, y: T.ptr, rows: T.int32):
        X = T.make_tensor(x, (rows, 16), "float32")
        Y = T.make_tensor(y, (rows, 16), "float32", strides=(1, rows))
        with T.Kernel(T.ceildiv(rows, 4)) as b:
            for i, j in T.Parallel(4, 16):
                Y[4 * b + i, j] = 2 * X[4 * b + i, j]

    x, y = draw("float32", 6, 16), np.zeros((2, 16, 6), np.float32)
    double(x, y[0], 6)
    double(x.ctypes.data, y[1].ctypes.data, 6)
    assert_array_equal(y, [2 * x.T] * 2)


@pytest.mark.usefixtures("in_host_memory")
@pytest.mark.parametrize("stages", [0, 2])
def test_table_of_pointers(stages):
    @T.prim_func
    def kernel(Table: T.Tensor[(2, 3), T.ptr], Y: T.Tensor((2, 64, 64), "float32")):
        with T.Kernel(2) as b:
            tile, total = T.alloc_shared((64, 64), "float16"), T.alloc_fragment((64, 64), "float32")
            T.clear(total)
            for k in T.Pipelined(3, num_stages=stages):
                T.copy(T.make_tensor_from_addr(Table[b, k], (60, 64), "float16")[0, 0], tile)
                T.gemm(tile, tile, total, transpose_A=True)
            T.copy(total, Y[b, :, :])

    x = draw("float16", 2, 3, 60, 64)
    table = np.array([[each.ctypes.data for each in row] for row in x])
    assert_array_equal(run(kernel, table), np.einsum("bkri,bkrj->bij", *[x.astype("float32")] * 2))


def test_atomics_through_pointers():
    @T.prim_func
    def kernel(Y: T.Tensor((2, 3), "int32")):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            first = T.address_of(Y[0, 0])
            T.atomic_add(first, 1)
            T.atomic_max(T.access_ptr(Y[0, 2], "rw", offset=1), t)
            T.call_extern("int32", "atomicSub", T.access_ptr(Y[1, 1], "rw"), 2)
            if T.call_extern("int32", "atomicAdd", T.address_of(Y[0, 1]), 1) < 5:
                T.call_extern("handle", "atomicAdd", T.address_of(Y[1, 2]), 1)

    assert_array_equal(run(kernel), [[64, 64, 0], [63, -128, 5]])


@pytest.mark.parametrize("suffix", ["", "_block"])
def test_every_atomic_of_cuda(suffix):
    results = {"Add": 17, "Sub": 7, "Max": 12, "Min": 5, "And": 4, "Or": 13, "Xor": 9, "Exch": 5}

    @T.prim_func
    def kernel(Y: T.Tensor((2, 8), "int32")):
        with T.Kernel(1, threads=64):
            if T.get_thread_binding() == 0:
                for n, name in enumerate(results):
                    Y[1, n] = T.call_extern(
                        "int32", f"atomic{name}{suffix}", T.address_of(Y[0, n]), 5
                    )

    y = np.full((2, 8), 12, np.int32)
    tile_mlir.compile(kernel)(y)
    assert_array_equal(y, [list(results.values()), [12] * 8])


def test_cp_async():
    @T.prim_func
    def kernel(X: T.Tensor((16, 32), "float16"), Y: T.Tensor((16, 32), "float16")):
        with T.Kernel(1, threads=64):
            t, tile = T.get_thread_binding(), T.alloc_shared((16, 32), "float16")
            T.ptx_cp_async(
                T.access_ptr(tile[t // 4, t % 4 * 8], "w", 8),
                T.access_ptr(X[15 - t // 4, t % 4 * 8], "r", 8),
                8,
                predicate=t < 40,
            )
            T.ptx_commit_group()
            T.ptx_wait_group(0)
            T.copy(tile, Y)

    x = draw("float16", 16, 32)
    assert_array_equal(run(kernel, x), x[::-1] * (np.arange(16) < 10)[:, None])


def test_a_pointer_to_an_element_is_no_number():
    with pytest.raises(TileError, match="expected a number, found the address of X"):

        @T.prim_func
        def kernel(X: T.Tensor((2,), "int64")):
            with T.Kernel(1):
                X[0] = T.address_of(X[1])


def test_rank_0():
    @T.prim_func
    def kernel(X: T.Tensor((), "float32"), Y: T.Tensor((), "float32")):
        with T.Kernel(1):
            Y[()] = X[()] + 1

    y = run(kernel, np.array(2, np.float32))
    assert (y.shape, y) == ((), 3)


def test_pointers_by_offsets():
    @T.prim_func
    def kernel(X: T.Tensor((2, 8), "int32"), Y: T.Tensor((2, 4), "int32")):
        with T.Kernel(1, threads=1):
            tile = T.alloc_shared((2, 4), "int32")
            halves = T.tvm_access_ptr(T.type_annotation("int16"), X.data, 24, 8, 1)
            T.ptx_cp_async(tile.access_ptr("w"), halves, 4)
            T.ptx_cp_async(tile.access_ptr("w", offset=4), X.access_ptr("r", offset=4), 4)
            T.copy(tile, Y)

    x = np.arange(16, dtype=np.int32).reshape(2, 8)
    assert_array_equal(tile_mlir.compile(kernel, out_idx=1)(x), [x[1, 4:], x[0, 4:]])


@pytest.mark.usefixtures("in_host_memory")
def test_arithmetic_on_addresses():
    @T.prim_func
    def kernel(p: T.ptr("int32"), Y: T.Tensor((1,), "int32")):
        with T.Kernel(1):
            Y[0] = -1
            if not T.isnullptr(p):
                Y[0] = T.Tensor.from_ptr(T.handle_add_byte_offset(p, 8), (1,), "int32")[0]

    compiled, x = tile_mlir.compile(kernel, out_idx=1), np.int32([5, 6, 7])
    assert (compiled(0), compiled(x)) == (-1, 7)


def test_a_tile_is_copied_from_a_view_in_another_type():
    @T.prim_func
    def kernel(
        P: T.Tensor((1,), "int64"),
        X: T.Tensor((2, 64, 64), "int32"),
        Y: T.Tensor((64, 64), "float32"),
    ):
        with T.Kernel(1):
            s = T.alloc_shared((64, 64), "float32")
            T.copy(T.view(X, (2, 64, 64), "float32")[P[0], :, :], s)
            T.copy(s, Y)

    x = np.arange(2 * 64 * 64, dtype="f4").reshape(2, 64, 64)
    tile_mlir.compile(kernel)(np.ones(1, "i8"), x.view("i4"), y := np.zeros((64, 64), "f4"))
    assert_array_equal(y, x[1])
