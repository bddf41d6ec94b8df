# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
"""The scalars of Python kernels, against NumPy."""

import operator

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float8_e4m3fn", "float8_e5m2"]


def apply(functions, dtype, *arrays):
    """A row for each function of the arrays' elements."""
    a, b = arrays[0], arrays[-1]

    @T.prim_func
    def kernel(
        A: T.Tensor(a.shape, a.dtype),
        B: T.Tensor(b.shape, b.dtype),
        Y: T.Tensor((len(functions), len(a)), dtype),
    ):
        with T.Kernel(1):
            for i in T.Parallel(len(a)):
                for row, function in enumerate(functions):
                    Y[row, i] = function(*[A[i], B[i]][: len(arrays)])

    return tile_mlir.compile(kernel, out_idx=-1)(a, b)


def sample(dtype, seed=0):
    limits = np.iinfo(dtype)
    values = np.random.default_rng(seed).integers(limits.min, limits.max, 64, dtype, True)
    values[:32] >>= limits.bits - 6
    return np.where(values == 0, limits.max, values).astype(dtype)


def as_numpy(name):
    return np.dtype(getattr(ml_dtypes, name, name))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_ops(dtype):
    names = "add sub mul floordiv mod and_ or_ xor lt le gt ge eq ne"
    functions = [getattr(operator, name) for name in names.split()]
    functions += [lambda a, b: a >> 3, lambda a, b: a << 2, lambda a, b: ~a, lambda a, b: -b]
    a, b = sample(dtype), sample(dtype, 1)
    expected = [f(a, b) for f in functions] + [np.minimum(a, b), np.maximum(a, b)]
    found = apply([*functions, T.min, T.max], dtype, a, b)
    assert_array_equal(found, np.array(expected, dtype))


def test_division_rounds_down():
    x = np.arange(-40, 40, dtype=np.int32)
    functions = [
        lambda a, op=op, n=n: op(a, n)
        for op in (operator.floordiv, operator.mod)
        for n in (1, 3, 8, -1, -3, -8)
    ]
    found = apply([*functions, lambda a: T.ceildiv(a, 4)], "int32", x)
    assert_array_equal(found, [*(f(x) for f in functions), -(-x // 4)])


@pytest.mark.parametrize("source", ["bool", *INTEGERS, *FLOATS])
def test_conversions(source):
    """By a cast, and by a copy."""
    values = [0, 1, 2, 7, 96] + [192] * (source != "int8") + [-3] * (source[0] in "if")
    x = np.array(values).astype(as_numpy(source))
    fits = ["bool", "int16", "int64", *FLOATS] + ["uint8", "uint64"] * (min(values) >= 0)
    casts = [lambda a, t=t: T.cast(T.cast(a, t), "float32") for t in fits]
    exact = x.astype(np.float32)
    assert_array_equal(apply(casts, "float32", x), [exact != 0] + [exact] * (len(fits) - 1))

    @tile_mlir.jit
    def copy(X):
        X: T.Tensor((len(x),), source)
        Y = T.empty(len(x))
        with T.Kernel(1):
            tile = T.alloc_shared(len(x), "float32")
            T.copy(X, tile)
            T.copy(tile, Y)
        return Y

    assert_array_equal(copy(x), exact)


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [
        ("int8", "int32", "int32"),
        ("uint32", "int32", "uint32"),
        ("uint32", "int64", "int64"),
        ("bool", "uint8", "int32"),
        ("int64", "float16", "float16"),
        ("float16", "float32", "float32"),
        ("float16", "bfloat16", "float32"),
        ("float8_e5m2", "float8_e5m2", "float32"),
    ],
)
def test_promotion(a, b, result):
    assert (T.cast(1, a) * T.cast(T.dynamic("n"), b)).dtype == result


def test_narrow_integers_compute_in_32_bits():
    a, b = np.uint8([200, 60]), np.uint8([100, 0])
    functions = [lambda a, b: a << 8 | b, operator.add, lambda a, b: ~a >> 4]
    assert_array_equal(apply(functions, "int32", a, b), [f(a.astype(int), b) for f in functions])
    as_half = [lambda a, b: T.reinterpret(T.uint16(a) << 8 | b, "float16")]
    assert_array_equal(apply(as_half, "float16", a, b)[0], (a.astype("u2") << 8 | b).view("f2"))


def test_a_long_sum():
    x = np.int32([1, -2])
    assert_array_equal(apply([lambda a: sum([a] * 1000)], "int32", x)[0], x * 1000)


def test_numbers_in_the_text():
    x = np.array([200, 255, 3], np.uint8)
    functions = [lambda a: a + 100, lambda a: a * 0.5, lambda a: a - 2**40, lambda a: a & 0x1F0]
    assert_array_equal(
        apply(functions, "float32", x), np.float32([f(x.astype(int)) for f in functions])
    )


def test_functions():
    x = np.linspace(0.1, 3, 64, dtype=np.float32)
    names = "exp exp2 expm1 log log2 log10 log1p sqrt sin cos tanh ceil floor trunc round abs"
    pairs = [(getattr(T, name), getattr(np, name)) for name in names.split()]
    pairs += [(T.rsqrt, lambda a: a**-0.5), (T.sigmoid, lambda a: 1 / (1 + np.exp(-a)))]
    pairs += [(f, f) for f in (lambda a: a**3, lambda a: 2.0**a, lambda a: -a // 0.25)]
    found = apply([own for own, _ in pairs], "float32", x)
    assert_allclose(found, [other(x.astype(float)) for _, other in pairs], rtol=2**-21)


def test_nan():
    a, b = np.float32([np.nan, 1, np.nan]), np.float32([2, np.nan, np.nan])
    found = apply([T.max, T.min, operator.ne, operator.le], "float32", a, b)
    assert_array_equal(found, [[2, 1, np.nan], [2, 1, np.nan], [1] * 3, [0] * 3])


def test_a_guarded_division_is_not_evaluated():
    a, b = np.int32([6, 7, 8]), np.int32([2, 0, -3])
    found = apply([lambda a, b: T.if_then_else(b != 0, a // b, 99)], "int32", a, b)
    assert_array_equal(found, [[3, 99, -3]])


def test_positions_do_not_overflow():
    @tile_mlir.jit
    def kernel():
        Y = T.empty((3, 8), T.int64)
        with T.Kernel(1):
            for i in T.Parallel(8):
                position = i * 2**30 + 5
                Y[0, i] = position
                Y[1, i] = position // 3 % 1000
                Y[2, i] = (position > 2**31 - 1) + ((i % 4) * 2**30 > 2**30) * 2
        return Y

    i = np.arange(8)
    position = i * 2**30 + 5
    assert_array_equal(
        kernel().tolist(), [position, position // 3 % 1000, (i > 1) + (i % 4 > 1) * 2]
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint32", "bool"])
def test_reductions_of_unsigned_types(dtype):
    @tile_mlir.jit
    def kernel(X):
        X: T.Tensor((8, 8), dtype)
        Y, Z = T.empty(8, dtype=dtype), T.empty(8, dtype="int64")
        with T.Kernel(1):
            x, y = T.alloc_fragment((8, 8), dtype), T.alloc_fragment(8, dtype)
            z = T.alloc_fragment(8, "int64")
            T.copy(X, x)
            T.reduce_max(x, y)
            T.reduce_sum(x, z, dim=0)
            T.copy(y, Y)
            T.copy(z, Z)
        return Y, Z

    x = (sample("int8") > 30 if dtype == "bool" else sample(dtype)).reshape(8, 8)
    assert_array_equal(kernel(x), [x.max(1), x.sum(0, np.int64)])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_float_remainders_are_exact(dtype):
    own = as_numpy(dtype)
    bits = np.random.default_rng(0).integers(0, 256, (2, 1024 * own.itemsize), np.uint8)
    edges = np.array([0.0, -0.0, 1, -1, 0.1, 7, 1e9, 6e4, 0.5, np.inf, -np.inf, np.nan, 1e-40])
    pairs = np.stack(np.meshgrid(edges, edges)).reshape(2, -1).astype(own)
    a, b = np.concatenate([bits.view(own), pairs], axis=1)
    found = apply([operator.mod, operator.floordiv], dtype, a, b).astype(np.float32)
    expected = np.array(np.divmod(a.astype(np.float32), b.astype(np.float32))[::-1])
    expected = expected.astype(own).astype(np.float32)
    assert_array_equal(found, expected)
    assert_array_equal(np.signbit(found)[found == 0], np.signbit(expected)[found == 0])


def test_float64_remainders():
    a, b = np.float32([1e38, -1e30, 5.5]), np.float32([1e-30, 7, -2])
    found = apply([lambda x, y: T.float64(x) * x % y], "float32", a, b)
    assert_array_equal(found[0], (a.astype(float) ** 2 % b).astype(np.float32))


@pytest.mark.parametrize(
    ("left", "right"), [("uint8", "int8"), ("int8", "uint16"), ("int16", "uint16")]
)
def test_narrow_integers_of_mixed_signs(left, right):
    names = "add sub mul floordiv mod and_ xor lt ge eq"
    functions = [getattr(operator, name) for name in names.split()]
    a, b = sample(left), sample(right, 1)
    wide = a.astype(np.int64), b.astype(np.int64)
    expected = [f(*wide) for f in functions] + [np.minimum(*wide), np.maximum(*wide)]
    assert_array_equal(apply([*functions, T.min, T.max], "int64", a, b), expected)


def test_a_shift_keeps_the_sign_of_its_value():
    a, b = np.int32([-64, 64]), np.uint32([2, 3])
    found = apply([operator.rshift, lambda _, y: -64 >> y], "int64", a, b)
    assert found.tolist() == [[-16, 8], [-16, -8]]


def test_the_least_int16_is_its_own_negation():
    functions = [lambda x: T.int16(-x), lambda x: T.int16(abs(x))]
    found = apply(functions, "int32", np.int16([-32768, -5, 7]))
    assert found.tolist() == [[-32768, 5, -7], [-32768, 5, 7]]


def test_a_bfloat16_keeps_its_range_beside_a_float16():
    a, b = np.float16([2**-10, 2**15]), np.array([2**20, 2**-30], ml_dtypes.bfloat16)
    assert apply([operator.mul], "float16", a, b).tolist() == [[2**10, 2**-15]]


def test_a_large_integer_overflows_float16():
    functions = [
        lambda x: T.float16(x << 20),
        lambda x: T.float16(-(x << 9)),
        lambda x: T.float16(T.uint64(x) << 40),
    ]
    found = apply(functions, "float32", np.uint8([0, 127, 128]))
    assert found.tolist() == [[0, np.inf, np.inf], [0, -65024, -np.inf], [0, np.inf, np.inf]]


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_an_integer_becomes_a_bfloat16_through_float32(dtype):
    """The first lies just above a tie, and on it as a float32."""
    x = np.array([2**30 + 2**22 + 1, 2**30 + 2**22 + 128], dtype)
    assert apply([T.bfloat16], "float32", x).tolist() == [[2**30, 2**30 + 2**23]]

    @T.prim_func
    def kernel(X: T.Tensor((2,), dtype), Y: T.Tensor((2,), T.bfloat16)):
        with T.Kernel(1):
            T.copy(X, Y)

    assert "cvt.rn.bf16.f32" in tile_mlir.compile(kernel, target="sm_90a", device="sim").assembly


def test_four_bit_fields_are_unpacked_in_pairs():
    @T.prim_func
    def kernel(W: T.Tensor((128, 32), T.uint8), Y: T.Tensor((128, 64), T.float16)):
        with T.Kernel(1):
            for i, j in T.Parallel(128, 64):
                Y[i, j] = (T.int32(W[i, j // 2]) >> j % 2 * 4 & 15) - 8

    assembly = tile_mlir.compile(kernel, target="sm_90a", device="sim").assembly
    assert "add.rn.f16x2" in assembly
    assert "shr.u16" not in assembly


def test_conversions_to_tfloat32_round():
    step = 2.0**-10
    pairs = [(1 + step / 2, 1), (1 + 3 * step / 2, 1 + 2 * step), (-1 - step * 0.75, -1 - step)]
    pairs += [(3.4028e38, np.inf), (np.inf, np.inf), (np.nan, np.nan), (0, 0), (2049.5, 2050)]
    x, expected = np.float32(pairs).T.copy()

    @T.prim_func
    def kernel(X: T.Tensor((8,), T.float32), Y: T.Tensor((4, 8), T.tfloat32)):
        with T.Kernel(1):
            rounded, plain = T.alloc_shared((8,), T.tfloat32), T.alloc_fragment((8,), T.float32)
            T.copy(X, rounded)
            T.copy(rounded, Y[0, :])
            T.copy(X, plain)
            T.copy(plain, Y[1, :])
            for i in T.Parallel(8):
                Y[2, i] = X[i]
                Y[3, i] = T.float32(T.tfloat32(X[i]))

    assert_array_equal(tile_mlir.compile(kernel, out_idx=1)(x), [expected] * 4)
