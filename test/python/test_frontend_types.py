# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=gfx942
"""Arrays of 4-bit elements, of powers of two and of float64."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")

SIZES = [0, 0.5, 1, 1.5, 2, 3, 4, 6]
# The value of each code.
VALUES = {
    "float4_e2m1fn": np.array([*SIZES, *(-np.array(SIZES))], np.float32),
    "int4": np.array([*range(8), *range(-8, 0)], np.float32),
    "uint4": np.arange(16, dtype=np.float32),
}
ALLOCATORS = [T.alloc_shared, T.alloc_fragment]


def run(kernel, *arrays):
    return tile_mlir.compile(kernel, out_idx=-1)(*arrays)


def draw_codes(*shape):
    return np.random.default_rng(0).integers(0, 16, shape, np.uint8)


def pack(codes):
    return codes[..., 0::2] | codes[..., 1::2] << 4


@pytest.mark.parametrize("dtype", VALUES)
@pytest.mark.parametrize("allocate", ALLOCATORS)
def test_copies_unpack_and_pack(dtype, allocate):
    def convert(source, dest):
        @T.prim_func
        def kernel(X: T.Tensor((12, 64), source), Y: T.Tensor((12, 64), dest)):
            with T.Kernel(2) as b:
                tile = allocate((8, 64), dtype)
                T.copy(X[8 * b, 0], tile)
                T.copy(tile, Y[8 * b, 0])

        return kernel

    codes = draw_codes(12, 64)
    values = VALUES[dtype][codes]
    for carrier in (np.uint8, np.int8):
        assert_array_equal(run(convert(dtype, "float32"), pack(codes).view(carrier)), values)
    assert_array_equal(run(convert("float32", dtype), values).view(np.uint8), pack(codes))


def test_four_bit_floats_beside_each_tie_and_at_the_ends():
    @T.prim_func
    def kernel(X: T.Tensor((128,), "float32"), Y: T.Tensor((128,), T.float4_e2m1fn)):
        with T.Kernel(1):
            for i in T.Parallel(128):
                Y[i] = X[i]

    marks = np.array([*SIZES, *np.convolve(SIZES, [0.5, 0.5], "valid"), 7, 1e30], np.float32)
    sizes = np.r_[marks, np.nextafter(marks, 0), np.nextafter(marks, np.inf), np.inf, np.nan]
    x = np.resize(np.r_[sizes, -sizes], 128).astype(np.float32)
    codes = np.where(np.isnan(x), 6, x).clip(-6, 6).astype(ml_dtypes.float4_e2m1fn).view(np.uint8)
    assert_array_equal(run(kernel, x).view(np.uint8), pack(codes))


def test_iterations_that_update_one_element_of_four_bits():
    @T.prim_func
    def kernel(X: T.Tensor((3, 32), "uint4"), Y: T.Tensor((32,), "int32")):
        with T.Kernel(1):
            largest = T.alloc_shared((32,), "uint4")
            T.fill(largest, 3)
            for i, j in T.Parallel(3, 32):
                largest[j] = T.max(largest[j], X[i, j])
            T.copy(largest, Y)

    codes = draw_codes(3, 32)
    assert_array_equal(run(kernel, pack(codes)), codes.max(0, initial=3))


@pytest.mark.parametrize("first", [0, 1, 2])
def test_a_shared_tile_of_four_bits_is_read_and_written_anywhere(first):
    """It is packed unless `first` is odd."""

    @T.prim_func
    def kernel(X: T.Tensor((8, 64), "uint4"), Y: T.Tensor((64, 8), "int32")):
        with T.Kernel(1):
            tile = T.alloc_shared((8, 64), "uint4")
            T.copy(X, tile)
            for i, j in T.Parallel(4, 30):
                tile[2 * i, first + j] = X[i, 63 - j]
            for j, i in T.Parallel(64, 8):
                Y[j, i] = tile[i, j]

    codes = draw_codes(8, 64)
    expected = codes.copy()
    expected[::2, first : first + 30] = codes[:4, :33:-1]
    assert_array_equal(run(kernel, pack(codes)), expected.T)


@pytest.mark.parametrize("source", ["float32", "float16", "float64"])
def test_rounding_to_four_bit_floats(source):
    @T.prim_func
    def kernel(X: T.Tensor((128,), source), Y: T.Tensor((128,), source)):
        with T.Kernel(1):
            for i in T.Parallel(128):
                Y[i] = T.cast(X[i], T.float4_e2m1fn)

    x = (np.arange(-64, 64) / 8).astype(source)
    assert_array_equal(run(kernel, x), x.clip(-6, 6).astype(ml_dtypes.float4_e2m1fn).astype(source))


@pytest.mark.parametrize("dtype", VALUES)
def test_local_arrays_fills_and_limits(dtype):
    @T.prim_func
    def kernel(X: T.Tensor((64, 4), dtype), Y: T.Tensor((64, 7), "float32")):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            own, tile = T.alloc_local((4,), dtype), T.alloc_shared((64,), dtype)
            T.fill(tile, 3)
            T.copy(X[t, :], own)
            for n in range(4):
                Y[t, n] = own[n] * own[3 - n]
            Y[t, 4], Y[t, 5], Y[t, 6] = tile[t], T.max_value(dtype), T.min_value(dtype)

    codes, table = draw_codes(64, 4), VALUES[dtype]
    y = run(kernel, pack(codes))
    assert_array_equal(y[:, :4], table[codes] * table[codes[:, ::-1]])
    assert_array_equal(y[:, 4:], [[3, table.max(), table.min()]] * 64)


@pytest.mark.parametrize("declare", [T.dynamic, T.const])
def test_sizes_and_strides_count_elements(declare):
    @tile_mlir.jit
    def flip(X):
        M, N, S = declare("M, N, S")
        X: T.StridedTensor((M, N), (S, 1), T.int4)
        Y = T.empty((M, N), T.int4)
        with T.Kernel(M) as row:
            for i in T.Parallel(N):
                Y[row, i] = X[row, N - 1 - i]
        return Y

    for columns in (6, 40):
        codes = draw_codes(3, 64)
        y = flip(pack(codes)[:, : columns // 2])
        assert_array_equal(y.view(np.uint8), pack(codes[:, columns - 1 :: -1]))


def test_workspace_and_tensor_of_pairs():
    @T.prim_func
    def kernel(X: T.Tensor((64,), T.float4_e2m1fnx2), Y: T.Tensor((128,), "float32")):
        between = T.alloc_global((128,), T.float4_e2m1fn)
        with T.Kernel(1, threads=64):
            for i in T.Parallel(64):
                between[2 * i : 2 * i + 2] = X[i]
        with T.Kernel(1, threads=64):
            T.copy(between, Y)

    codes = draw_codes(128)
    assert_array_equal(run(kernel, pack(codes)), VALUES["float4_e2m1fn"][codes])


@pytest.mark.parametrize("allocate", ALLOCATORS)
def test_tiles_viewed_between_widths(allocate):
    @T.prim_func
    def kernel(X: T.Tensor((8, 32), "uint8"), Y: T.Tensor((8, 8), "uint32")):
        with T.Kernel(1):
            given, negated = allocate((8, 32), "uint8"), allocate((8, 64), T.float4_e2m1fn)
            T.copy(X, given)
            floats = T.view(given, (8, 64), T.float4_e2m1fn)
            for i, j in T.Parallel(8, 64):
                negated[i, j] = -floats[i, j]
            T.copy(T.view(negated, (8, 8), "uint32"), Y)

    x = pack(draw_codes(8, 64))
    assert_array_equal(run(kernel, x).view(np.uint8), x ^ 0x88)


def test_wrong_tensors_of_four_bits():
    with pytest.raises(TileError, match="whole bytes"):
        T.Tensor((4, 7), T.int4)
    N = T.dynamic("N")

    @T.prim_func
    def kernel(X: T.Tensor((N,), "int8"), Y: T.Tensor((N,), T.int4)):
        with T.Kernel(1):
            for i in T.Parallel(N):
                Y[i] = X[i]

    with pytest.raises(TileError, match="'Y' must have the size N"):
        run(kernel, np.zeros(7, np.int8))
    with pytest.raises(TileError, match="pairs of 4 bits"):
        tile_mlir.compile(kernel)(np.zeros(8, np.int8), np.zeros(4, np.int16))


@pytest.mark.parametrize("allocate", ALLOCATORS)
def test_powers_of_two(allocate):
    @T.prim_func
    def kernel(X: T.Tensor((128,), T.float8_e8m0fnu), Y: T.Tensor((128,), T.float8_e8m0fnu)):
        with T.Kernel(1):
            tile = allocate((128,), T.float8_e8m0fnu)
            T.copy(X, tile)
            for i in T.Parallel(128):
                Y[i] = tile[i] * 4

    codes = np.arange(60, 188, dtype=np.uint8)
    assert_array_equal(run(kernel, codes.view(ml_dtypes.float8_e8m0fnu)).view(np.uint8), codes + 2)


@pytest.mark.parametrize("dtype", [*VALUES, "float8_e4m3fn"])
def test_maximum_into_a_narrow_type(dtype):
    @T.prim_func
    def kernel(X: T.Tensor((8, 4), "float32"), Y: T.Tensor((8,), "float32")):
        with T.Kernel(1):
            tile, peaks = T.alloc_fragment((8, 4), dtype), T.alloc_fragment((8,), dtype)
            T.copy(X, tile)
            T.reduce_max(tile, peaks)
            T.copy(peaks, Y)

    x = VALUES.get(dtype, VALUES["int4"])[draw_codes(8, 4)]
    assert_array_equal(run(kernel, x), x.max(1))


def test_infinity_of_eight_bits():
    @T.prim_func
    def kernel(Y: T.Tensor((8,), T.float8_e5m2)):
        with T.Kernel(1):
            T.fill(Y, T.infinity(T.float8_e5m2))
            T.fill(Y[:4], -T.infinity(T.float8_e5m2))
            Y[0] = T.abs(Y[1])

    assert_array_equal(
        run(kernel).astype(np.float32), np.array([1, -1, -1, -1, 1, 1, 1, 1]) * np.inf
    )


@pytest.mark.parametrize("allocate", ALLOCATORS)
def test_float64(allocate):
    @T.prim_func
    def kernel(X: T.Tensor((8, 64), "float64"), Y: T.Tensor((8,), "float64")):
        with T.Kernel(1):
            tile, sums = allocate((8, 64), "float64"), T.alloc_fragment((8,), "float64")
            T.copy(X, tile)
            T.fill(sums, 2.0**-10 + 2.0**30)
            T.reduce_sum(tile, sums, clear=False)
            T.copy(sums, Y)

    x = draw_codes(8, 64) + 2.0**30
    assert_array_equal(run(kernel, x), x.sum(1) + 2.0**-10 + 2.0**30)
