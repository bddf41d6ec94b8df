"""Functions of floats that choose their own rounding, or that C's library defines exactly."""

import functools
import math
from collections.abc import Callable
from typing import Any

from tile_mlir._frontend.tree.bits import bitcast, unsigned
from tile_mlir._frontend.tree.dtypes import DType, boolean, float32, float64, int64, promote
from tile_mlir._frontend.tree.expressions import (
    Const,
    Expr,
    as_expr,
    binary,
    cast,
    is_vector,
    map_lanes,
    select,
)
from tile_mlir._support.places import refuse
from tile_mlir.language._scalars import clamp, copysign, define_rounding

# As in PTX: to nearest, toward zero, up and down.
MODES = ("rn", "rz", "ru", "rd")
_round_to_even = define_rounding("roundeven", round)


def _on_floats(function: Callable[..., Any]) -> Callable[..., Expr]:
    """It gets scalars of one floating type. Python's numbers take that of the other operands."""

    @functools.wraps(function)
    def call(*values: Any) -> Expr:
        if any(map(is_vector, values)):
            return map_lanes(call, *values)
        types = [each.dtype for each in values if isinstance(each, Expr) and each.dtype.is_float]
        dtype = functools.reduce(promote, types, types[0]) if types else float32
        return cast(function(*(cast(each, dtype) for each in values)), dtype)

    return call


def apply(op: str, *values: Any) -> Expr:
    return _on_floats(lambda *operands: Expr(op, operands[0].dtype, *operands))(*values)


def _test(op: str, x: Expr) -> Expr:
    return Expr(op, boolean, x)


def _widen(x: Expr) -> Expr:
    """To a type in which its squares and its scalings are exact."""
    if x.dtype is float64:
        raise refuse("Tile has this function for float32 and narrower types, found a float64")
    return cast(x, float64)


def _is_directed(rounding_mode: str) -> bool:
    if rounding_mode not in MODES:
        raise refuse(
            f"the rounding mode must be one of {', '.join(MODES)}, found {rounding_mode!r}"
        )
    return rounding_mode != "rn"


def _round_sum(to: DType, mode: str, a: Expr, b: Expr) -> Expr:
    """Of two float64. Knuth's TwoSum gives what their own sum has lost."""
    add, subtract = (functools.partial(apply, op) for op in ("exact_add", "exact_sub"))
    # Terms that cancel give -0 when rounding down.
    total = -add(-a, -b) if mode == "rd" else add(a, b)
    part = subtract(total, a)
    return narrow(to, mode, total, add(subtract(a, subtract(total, part)), subtract(b, part)))


def _round_directed(op: str, mode: str, x: Expr, *others: Expr) -> Expr:
    """In float64 a product is exact, and a quotient or a root cannot round to a float32."""
    wide = [_widen(each) for each in (x, *others)]
    if op in ("add", "sub"):
        return _round_sum(x.dtype, mode, wide[0], wide[1] if op == "add" else -wide[1])
    if op == "fma":
        return _round_sum(x.dtype, mode, apply("exact_mul", *wide[:2]), wide[2])
    return narrow(x.dtype, mode, _round(op, "rn", *wide))


def _round(op: str, mode: str, *values: Any) -> Expr:
    if _is_directed(mode):
        return _on_floats(functools.partial(_round_directed, op, mode))(*values)
    return apply(op if op in ("fma", "sqrt") else f"exact_{op}", *values)


def define_ieee(op: str) -> Callable[..., Expr]:
    def function(x: Any, y: Any, rounding_mode: str = "rn") -> Expr:
        """Rounds once, and is neither fused nor approximated."""
        return _round(op, rounding_mode, x, y)

    return function


def fma(x: Any, y: Any, z: Any, rounding_mode: str = "rn") -> Expr:
    return _round("fma", rounding_mode, x, y, z)


def ieee_frcp(x: Any, rounding_mode: str = "rn") -> Expr:
    return _round("div", rounding_mode, 1, x)


def ieee_fsqrt(x: Any, rounding_mode: str = "rn") -> Expr:
    return _round("sqrt", rounding_mode, x)


@_on_floats
def ieee_frsqrt(x: Expr) -> Expr:
    """No float32 has a result so near a tie that the roundings in float64 could move it."""
    return ieee_frcp(ieee_fsqrt(_widen(x)))


def define_fast(op: str) -> Callable[..., Expr]:
    """The hardware's approximation, with or without fast math."""
    return lambda x: apply(f"fast_{op}", x)


def fast_rcp(x: Any) -> Expr:
    return apply("fast_div", 1, x)


@_on_floats
def fast_tan(x: Expr) -> Expr:
    wide = cast(x, float32)
    return apply("fast_div", apply("fast_sin", wide), apply("fast_cos", wide))


@_on_floats
def fast_exp10(x: Expr) -> Expr:
    return apply("fast_exp2", cast(x, float32) * math.log2(10))


def exp10(x: Any) -> Expr:
    return apply("powf", 10, x)


def atan2(x1: Any, x2: Any) -> Expr:
    return apply("atan2", x1, x2)


def fmod(x: Any, y: Any) -> Expr:
    """The remainder that has the sign of `x`."""
    return apply("remf", x, y)


@_on_floats
def hypot(x: Expr, y: Expr) -> Expr:
    a, b = _widen(x), _widen(y)
    return select(_test("isinf", x) | _test("isinf", y), math.inf, apply("sqrt", a * a + b * b))


def ldexp(x1: Any, x2: Any) -> Expr:
    """`x1 * 2**x2`, rounded once."""
    if is_vector(x1) or is_vector(x2):
        return map_lanes(ldexp, x1, x2)
    # Beyond this every float32 overflows or vanishes.
    exponent = clamp(cast(x2, int64), -300, 300)
    scale = bitcast(exponent + 1023 << 52, float64)
    return _on_floats(lambda x: _widen(x) * scale)(x1)


def _step(x: Expr, is_outward: Expr) -> Expr:
    """The next float away from zero, or toward it."""
    bits = unsigned(x.dtype.bits)
    return bitcast(cast(bitcast(x, bits) + select(is_outward, 1, -1), bits), x.dtype)


def nextafter(x1: Any, x2: Any) -> Expr:
    """It steps in the type of `x1`, toward `x2` as that is in its own."""
    if is_vector(x1) or is_vector(x2):
        return map_lanes(nextafter, x1, x2)
    own = _on_floats(lambda x: x)
    x, y = own(x1) if isinstance(x1, Expr) else _on_floats(lambda x, _: x)(x1, x2), own(x2)
    start = select(x == 0, copysign(x, y), x)
    moved = select(x == y, start, _step(start, (x == 0) | ((x < y) == (x > 0))))
    return select(_test("isnan", x) | _test("isnan", y), cast(x + y, x.dtype), moved)


@_on_floats
def clamp_symmetric(x: Expr, limit: Expr) -> Expr:
    """Clamps to a positive `limit` and its negation. A NaN in either gives NaN."""
    size = apply("copysign", binary("min", abs(x), abs(limit)), x)
    clamped = size * apply("copysign", 1, limit)
    return select(_test("isnan", x) | _test("isnan", limit), x + limit, clamped)


def round_to_integer(x: Any, rounding_mode: str | None = None) -> Any:
    if rounding_mode in (None, "ties-to-even"):
        return _round_to_even(x)
    if rounding_mode != "ties-away-from-zero":
        raise refuse(
            f"the mode must be 'ties-to-even' or 'ties-away-from-zero', found {rounding_mode!r}"
        )
    return apply("round", x) if as_expr(x).dtype.is_float else x


def narrow(to: DType, mode: str, x: Expr, rest: Expr | None = None) -> Expr:
    """To a narrower float. `rest` is what the true value has beyond the last place of `x`."""
    nearest = cast(x, to)
    if mode == "rn":
        return nearest
    back = cast(nearest, x.dtype)
    is_low, is_high = back < x, back > x
    if rest is not None:
        is_low, is_high = is_low | (back == x) & (rest > 0), is_high | (back == x) & (rest < 0)
    is_far = select(x < 0, is_low, is_high)
    return select(
        {"rz": is_far, "ru": is_low, "rd": is_high}[mode], _step(nearest, ~is_far), nearest
    )


def saturate_to_integer(to: DType, mode: str, x: Expr) -> Expr:
    """Of a float32, to an integer of 32 bits. A NaN gives 0."""
    whole = apply({"rn": "roundeven", "rz": "trunc", "ru": "ceil", "rd": "floor"}[mode], x)
    low, high = to.limits
    # The greatest float32 that fits.
    inside = cast(clamp(whole, float(low), float(high - (high >> 24))), to)
    above = select(whole >= float(high + 1), Const(high, to), inside)
    return select(_test("isnan", x), Const(0, to), above)
