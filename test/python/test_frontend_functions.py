# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
"""C's and CUDA's functions of scalars, against NumPy."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_frontend_scalars import apply, as_numpy, sample

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64"])
def test_division_toward_zero(dtype):
    a, b = sample(dtype), sample(dtype, 1)[::-1].copy()
    rest = np.fmod(a, b)
    assert_array_equal(apply([T.truncdiv, T.truncmod], dtype, a, b), [(a - rest) // b, rest])
    assert (T.truncdiv(-7, 2), T.truncmod(-7, 2)) == (-3, -1)


def test_division_of_counters_toward_zero():
    def divide(_):
        n = T.get_block_binding() - 7
        return T.truncdiv(n, 2) * 10 + T.truncmod(n, 4)

    assert_array_equal(apply([divide], "int32", np.zeros(1, np.int32)), [[-33]])


SPECIAL = [
    0,
    -0.0,
    1,
    -1.5,
    2.5,
    1e-45,
    -1e-39,
    3e-8,
    65519,
    -7e4,
    3e9,
    5e9,
    3.4e38,
    np.inf,
    np.nan,
]


def pair_floats(dtype="float32"):
    values = np.array([*SPECIAL, *np.random.default_rng(0).normal(0, 4, 17)], np.float32)
    with np.errstate(all="ignore"):
        values = values.astype(as_numpy(dtype))
    return values.repeat(len(values)), np.tile(values, len(values))


def extern(dtype, name, *constants):
    return lambda *values: T.call_extern(dtype, name, *values, *constants)


def check(cases, dtype, *arrays):
    """Each case is a function and its results, whose zeros must have the right sign."""
    found = apply([function for function, _ in cases], dtype, *arrays)
    for number, (row, (_, want)) in enumerate(zip(found, cases, strict=True)):
        want = np.array(want).astype(row.dtype)
        if row.dtype.kind not in "iu":
            row, want = row.astype(np.float32), want.astype(np.float32)
            assert_array_equal(np.signbit(row[want == 0]), np.signbit(want[want == 0]))
        assert_array_equal(row, want, f"case {number}")


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@np.errstate(all="ignore")
def test_exact_functions_of_floats(dtype):
    a, b = pair_floats(dtype)
    wide = a.astype(np.float64)
    cases = [
        (T.ieee_add, a + b),
        (T.ieee_sub, a - b),
        (T.ieee_fdiv, a / b),
        (lambda x, y: T.fmul(x, y) - x, a * b - a),
        (lambda x, y: T.fma(x, y, -T.ieee_mul(x, y)), wide * b - a * b),
        (lambda x, _: T.ieee_frcp(x), 1 / a),
        (lambda x, _: T.ieee_fsqrt(x), np.sqrt(a)),
        (lambda x, _: T.ieee_frsqrt(x), 1 / np.sqrt(wide)),
        (T.fmod, np.fmod(a, b)),
        (T.hypot, np.hypot(wide, b)),
        (T.nextafter, np.where(a == b, b, np.nextafter(a, b))),
        (lambda x, y: T.clamp_symmetric(x, abs(y)), np.copysign(np.minimum(abs(a), abs(b)), a)),
        (lambda x, _: T.round(x, "ties-away-from-zero"), np.trunc(wide + np.copysign(0.5, wide))),
        (T.Div, a / b),
    ]
    check(cases, dtype, a, b)
    exponents = np.resize(np.int32([-2000, -151, -24, -1, 0, 3, 40, 276, 2**31 - 1]), len(a))
    check([(T.ldexp, np.ldexp(wide, exponents))], dtype, a, exponents)


def test_fast_math_leaves_the_chosen_rounding():
    @T.prim_func
    def kernel(X: T.Tensor((1,), "float32")):
        with T.Kernel(1):
            X[0] = T.ieee_fdiv(T.ieee_add(T.ieee_mul(X[0], 3), 1), 7)

    assert "fastmath" not in tile_mlir.compile(kernel, compile_flags="--use_fast_math").mlir


def test_approximations_and_the_library():
    x = np.linspace(0.1, 1.4, 64, dtype=np.float32)
    wants = {
        name: getattr(np, name)(x) for name in ("exp", "log", "log2", "log10", "sin", "cos", "tan")
    }
    wants["exp10"] = 10**x
    functions = [getattr(T, f"__{name}") for name in wants]
    functions += [
        extern("float32", form.format(n)) for form in ("{}f", "__{}f", "{}") for n in wants
    ]
    found = apply([*functions, T.exp10, T.fast_rcp], "float32", x)
    assert_allclose(found, [*[*wants.values()] * 4, 10**x, 1 / x], 1e-5, 1e-6)


@pytest.mark.parametrize(("name", "dtype"), [("half", "float16"), ("bfloat16", "bfloat16")])
@np.errstate(all="ignore")
def test_directed_narrowing(name, dtype):
    x = pair_floats()[1][:32]
    x = np.concatenate([x, -x])
    every = np.arange(2**16, dtype=np.uint16).view(as_numpy(dtype)).astype(np.float32)
    every = np.unique(every[~np.isnan(every)])
    down = every[np.searchsorted(every, x, "right") - 1]
    up = every[np.minimum(np.searchsorted(every, x), len(every) - 1)]
    down, up = (np.where(np.isnan(x), x, np.copysign(each, x)) for each in (down, up))
    wants = {"rn": x, "rd": down, "ru": up, "rz": np.where(x < 0, up, down)}
    check([(extern(dtype, f"__float2{name}_{mode}"), wants[mode]) for mode in wants], dtype, x)


@pytest.mark.parametrize("name", ["int", "uint"])
def test_saturating_conversions(name):
    x = pair_floats()[1][:32]
    x = np.concatenate([x, -x, np.float32([2**31, 2**31 - 128, 2**32, 2**32 - 256])])
    limits, wide = np.iinfo(f"{name}32"), np.nan_to_num(x.astype(np.float64))
    modes = {"rn": np.rint, "rz": np.trunc, "ru": np.ceil, "rd": np.floor}
    cases = [
        (extern(name, f"__float2{name}_{mode}"), function(wide).clip(limits.min, limits.max))
        for mode, function in modes.items()
    ]
    check(cases, f"{name}32", x)


@pytest.mark.parametrize(("dtype", "suffix"), [("uint32", ""), ("int64", "ll")])
def test_counting_bits(dtype, suffix):
    x = np.append(sample(dtype), np.zeros(1, dtype))
    texts = [f"{int(n) % 2 ** (8 * x.itemsize):0{8 * x.itemsize}b}" for n in x]
    leading = [len(text) - len(text.lstrip("0")) for text in texts]
    first = [text[::-1].find("1") + 1 for text in texts]
    cases = [
        (T.clz, leading),
        (T.__ffs, first),
        (extern("int32", f"__clz{suffix}"), leading),
        (extern("int32", f"__ffs{suffix}"), first),
        (extern("int32", f"__popc{suffix}"), [text.count("1") for text in texts]),
        (extern(dtype, f"__brev{suffix}"), np.uint64([int(text[::-1], 2) for text in texts])),
    ]
    check(cases, dtype, x)


def test_the_nth_set_bit():
    def find(mask, base, offset):
        places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
        found = [place for place in places if mask >> place & 1]
        return [*found[max(abs(offset), 1) - 1 :], -1][0]

    masks, bases = sample("uint32").repeat(4), np.resize(np.int32([0, 31, 5, 16, 30]), 256)
    cases = [
        (
            lambda m, b, n=n: T.__fns(m, b, n),
            list(map(find, masks.tolist(), bases.tolist(), [n] * 256)),
        )
        for n in (-33, -7, -1, 0, 1, 2, 16)
    ]
    check(cases, "int32", masks, bases)


def test_integer_intrinsics():
    a, b = sample("uint32")[::-1].copy(), sample("uint32", 1)
    both = b.astype(np.uint64) << 32 | a
    x, y = (each.view(np.int8).reshape(-1, 4).astype(np.int32) for each in (a, b))

    def pack(lanes):
        return lanes.astype(np.int8, order="C").view(np.uint32)[:, 0]

    cases = [
        (extern("uint32", "__byte_perm", 0x705A), pack(np.hstack([x, y])[:, [2, 5, 0, 7]])),
        (extern("uint32", "__funnelshift_l", 37), both << 5 >> 32),
        (extern("uint32", "__funnelshift_r", 37), both >> 5),
        (extern("uint32", "__funnelshift_lc", 37), a),
        (extern("uint32", "__funnelshift_rc", 37), b),
        (extern("uint32", "__umulhi"), a.astype(np.uint64) * b >> 32),
        (extern("uint32", "__mulhi"), a.view(np.int32).astype(np.int64) * b.view(np.int32) >> 32),
        (extern("uint32", "__dp4a", 3), ((x & 255) * (y & 255)).sum(1) + 3),
        (extern("uint32", "__vsub4"), pack(x - y)),
        (extern("uint32", "__vaddss4"), pack((x + y).clip(-128, 127))),
        (extern("uint32", "__vsubus4"), pack(((x & 255) - (y & 255)).clip(0, 255))),
        (extern("uint32", "__vmaxs4"), pack(np.maximum(x, y))),
        (extern("uint32", "__vcmplts4"), pack(np.where(x < y, -1, 0))),
        (extern("uint32", "__vsetgeu4"), pack((x & 255) >= (y & 255))),
        (extern("uint32", "__vcmpeq4"), pack(np.where(x == y, -1, 0))),
        (extern("uint32", "__vabsdiffs4"), pack(abs(x - y))),
        (extern("uint32", "__umul24"), (a & 0xFFFFFF) * (b & 0xFFFFFF)),
        (extern("uint32", "__mul24"), (a.view("i4") << 8 >> 8) * (b.view("i4") << 8 >> 8)),
        (lambda m, _: T.pow(m, 11) + T.pow(m, 0), a**11 + 1),
        (lambda m, _: T.align_up(m & 255, 24), ((a & 255) + 23) // 24 * 24),
        (lambda m, n: T.Add(T.LT(m, n), T.IntImm("int32", 2)), (a < b) + 2),
    ]
    check(cases, "uint32", a, b)


def test_every_cuda_function_compiles_and_runs():
    def call(name, parameters):
        dtype = "float16" if name.startswith("__h") else "int32" if "dp4a" in name else "float32"

        def function(x):
            given = [T.cast(x, dtype if each == "any" else each) for each in parameters]
            result = T.call_extern("float32x2" if name in pairs else "float32", name, *given)
            return T.Shuffle([0.0 if result is None else result], [0])

        return function

    externs = dict(T._externs._EXTERNS)
    pairs = [name for name in externs if name.endswith(("half2_rn", "162_rn", "2float2"))]
    names = [name for name in externs if externs[name].parameters and "_sync" not in name]
    # test_frontend_pointers.py runs those that update memory.
    names = [name for name in names if "pointer" not in externs[name].parameters]
    found = apply([call(n, externs[n].parameters) for n in names], "float32", np.float32([1]))
    assert not np.isnan(found).any()


@pytest.mark.parametrize(("dtype", "other"), [("float16", "float16"), ("bfloat16", "float64")])
def test_copysign_keeps_every_other_bit(dtype, other):
    bits = np.uint16([0, 1, 0x7C01, 0x7F81, 0xFC01, 0xFF81, 0xFFFF, 0x8000]).repeat(4)
    signs = np.resize([-0.0, 2.0, -np.inf, 1e-300], len(bits)).astype(other)
    found = apply(
        [lambda x, y: T.reinterpret(T.copysign(T.reinterpret(x, dtype), y), "uint16")],
        "uint16",
        bits,
        signs,
    )
    assert_array_equal(found, [bits & 0x7FFF | np.signbit(signs) * 0x8000])


def test_nextafter_steps_in_the_type_of_its_first_operand():
    x, y = np.float16([1, 1, 1, 0, 0]), np.float32([1.0001, 0.9999, 1, -1e-30, -0.0])
    check([(T.nextafter, [1 + 2.0**-10, 1 - 2.0**-11, 1, -(2.0**-24), -0.0])], "float32", x, y)


def test_extremes_that_keep_nan():
    a, b = np.float16([1, np.nan, 3]), np.float16([2, 0, np.nan])
    cases = [
        (extern("float16", "__hmin_nan"), np.minimum(a, b)),
        (lambda x, y: T.call_intrin("float16", "tl.max_nan", x, y), np.maximum(a, b)),
    ]
    check(cases, "float16", a, b)


def round_directed(mode, near, compare):
    """`compare` gives the sign of a fraction less the true result, which is beside `near`."""
    side = compare(Fraction(float(near))) if np.isfinite(near) else np.sign(near)
    is_down = mode == "rd" or (mode == "rz" and compare(0) < 0)
    return (
        np.nextafter(near, np.float32(-side * np.inf)) if side == (1 if is_down else -1) else near
    )


@pytest.mark.parametrize("mode", ["rz", "ru", "rd"])
def test_directed_rounding(mode):
    a, b = pair_floats()
    kept = np.isfinite(a) & np.isfinite(b) & (a != 0) & (b != 0) & (a != -b)
    a, b = a[kept], b[kept]
    pairs = [(Fraction(float(x)), Fraction(float(y))) for x, y in zip(a, b, strict=True)]

    def expect(exact):
        results = [exact(x, y) for x, y in pairs]
        with np.errstate(all="ignore"):
            return [
                round_directed(mode, np.float32(float(r)), lambda n, r=r: np.sign(n - r))
                for r in results
            ]

    roots = [
        round_directed(
            mode, np.sqrt(abs(x)), lambda n, x=x: np.sign(n * n - abs(Fraction(float(x))))
        )
        for x in a
    ]
    cases = [
        (lambda x, y: T.ieee_add(x, y, mode), expect(lambda x, y: x + y)),
        (lambda x, y: T.ieee_sub(x, -y, mode), expect(lambda x, y: x + y)),
        (extern("float32", f"__fmul_{mode}"), expect(lambda x, y: x * y)),
        (lambda x, y: T.ieee_fdiv(x, y, mode), expect(lambda x, y: x / y)),
        (lambda x, y: T.ieee_frcp(y, mode), expect(lambda x, y: 1 / y)),
        (lambda x, y: T.ieee_fmaf(x, y, x, mode), expect(lambda x, y: x * y + x)),
        (lambda x, y: T.ieee_fsqrt(abs(x), mode), roots),
        (lambda x, y: T.ieee_sub(x, x, mode), [-0.0 if mode == "rd" else 0.0] * len(a)),
    ]
    check(cases, "float32", a, b)
