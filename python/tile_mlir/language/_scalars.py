"""Functions of scalars. Those of Python's integers give Python's integers."""

import functools
import math
from collections.abc import Callable
from typing import Any

from tile_mlir._frontend.tree import expressions
from tile_mlir._frontend.tree.bits import bitcast, regroup_bits, unsigned
from tile_mlir._frontend.tree.buffers import as_value
from tile_mlir._frontend.tree.dtypes import (
    DType,
    as_dtype,
    boolean,
    float8_e8m0fnu,
    float32,
    int32,
    promote,
    uint8,
)
from tile_mlir._frontend.tree.expressions import (
    Const,
    Expr,
    as_expr,
    as_integer,
    binary,
    is_vector,
    map_lanes,
    select,
    unify,
)
from tile_mlir._frontend.tree.integers import ceildiv, count_written_bits
from tile_mlir._support.places import refuse, refuse_keywords
from tile_mlir.language._regions import fold_conditions, get_largest


def _simplify(result: Expr) -> Any:
    return result.value if isinstance(result, Const) and result.dtype == "int32" else result


def define_binary(op: str) -> Callable[[Any, Any], Any]:
    return lambda a, b: _simplify(binary(op, a, b))


def define_extreme(op: str) -> Callable[..., Any]:
    return lambda first, *rest: functools.reduce(define_binary(op), rest, first)


def _as_float(value: Any) -> Expr:
    dtype = as_expr(value).dtype
    return expressions.cast(value, promote(dtype, dtype) if dtype.is_float else float32)


def define_function(op: str, result: DType | None = None) -> Callable[[Any], Expr]:
    def function(x: Any) -> Expr:
        operand = _as_float(x)
        return Expr(op, (result or operand.dtype).with_lanes(operand.dtype.lanes), operand)

    return function


def define_rounding(op: str, fold: Callable[[float], int]) -> Callable[[Any], Any]:
    def function(x: Any) -> Any:
        operand = as_expr(x)
        if isinstance(operand, Const) and operand.dtype is float32 and math.isfinite(operand.value):
            return Const(math.copysign(fold(operand.value), operand.value), float32)
        return define_function(op)(x) if operand.dtype.is_float else x

    return function


def if_then_else(cond: Any, t: Any, f: Any) -> Any:
    return _simplify(select(cond, t, f))


def clamp(dst: Any, min_val: Any, max_val: Any) -> Any:
    return _simplify(binary("min", binary("max", dst, min_val), max_val))


def align_up(x: Any, y: Any) -> Any:
    return ceildiv(x, y) * y


def divide_as_c(a: Any, b: Any) -> Any:
    return define_binary("div" if unify(a, b)[0].dtype.is_float else "truncdiv")(a, b)


def absolute(x: Any) -> Any:
    return abs(x)


def sigmoid(x: Any) -> Expr:
    one = expressions.cast(1, _as_float(x).dtype)
    return binary("div", one, one + define_function("exp")(-_as_float(x)))


def copysign(x1: Any, x2: Any) -> Expr:
    """It has the type of `x1`, and all of its bits but the sign."""
    if is_vector(x1) or is_vector(x2):
        return map_lanes(copysign, x1, x2)
    a, b = (_as_float(x1), _as_float(x2)) if isinstance(x1, Expr) else unify(x1, _as_float(x2))
    if a.dtype is b.dtype and a.dtype.bits >= 32:
        return Expr("copysign", a.dtype, a, b)
    # A conversion, which 16 bits would take too, may change a NaN.
    own, other = (bitcast(each, unsigned(each.dtype.bits)) for each in (a, b))
    top = a.dtype.bits - 1
    sign = expressions.cast(other >> b.dtype.bits - 1, own.dtype) << top
    return bitcast(expressions.cast(own & (1 << top) - 1 | sign, own.dtype), a.dtype)


def popcount(x: Any) -> Expr:
    return Expr("ctpop", as_integer(x).dtype, as_integer(x))


def cast(value: Any, dtype: Any, round: str = "", sat: bool = True, rbits: Any = None) -> Expr:  # noqa: A002
    """To the nearest float, or toward zero to an integer. An 8-bit float saturates."""
    if round == "rs" or rbits is not None:
        raise refuse(
            "out of scope: stochastic rounding is for Blackwell; "
            "add random bits below the result's last place, and then drop those places"
        )
    is_unsaturated = not sat and as_dtype(dtype).is_float and as_dtype(dtype).bits <= 8
    refuse_keywords("T.cast", round=round not in ("", "rn"), sat=is_unsaturated)
    return expressions.cast(value, dtype)


def Cast(dtype: Any, value: Any) -> Expr:
    return expressions.cast(value, dtype)


def reinterpret(value: Any, dtype: Any) -> Expr:
    """The same bits as another type. The two arguments may come in either order."""
    if isinstance(value, str):
        value, dtype = dtype, value
    source, to = as_expr(as_value(value)), as_dtype(dtype)
    if source.dtype.lanes > 1 or to.lanes > 1:
        return regroup_bits(source, to)
    if source.dtype is int32 and count_written_bits(source) == to.bits < 32:
        source = expressions.cast(source, f"uint{to.bits}")
    if source.dtype.bits != to.bits or boolean in (source.dtype, to):
        raise refuse(f"a {source.dtype} cannot be reinterpreted as a {to}; cast it to that size")
    return Expr("bitcast", to, source)


def is_float4(value: Any) -> bool:
    return as_dtype(value).is_float4()


def infinity(dtype: Any) -> Expr:
    own = as_dtype(dtype)
    if not own.is_float or (own.is_narrow_float and own != "float8_e5m2"):
        raise refuse(f"{own} has no infinity")
    # A conversion to 8 bits would saturate.
    return reinterpret(Const(0x7C, uint8), own) if own.is_float8 else Const(math.inf, own)


def max_value(dtype: Any) -> Expr:
    own = as_dtype(dtype)
    return Const(get_largest(own) if own.is_float else own.limits[1], own)


def min_value(dtype: Any) -> Expr:
    own = as_dtype(dtype)
    if own is float8_e8m0fnu:
        return Const(1 / get_largest(own), own)
    return Const(-get_largest(own) if own.is_float else own.limits[0], own)


def all_of(*conditions: Any) -> Expr:
    """Of an array or a slice, each element is a condition."""
    conditions = tuple(fold_conditions("and_", each) for each in conditions)
    return functools.reduce(
        lambda a, b: select(a, Cast(boolean, b), False), conditions, as_expr(True)
    )


def any_of(*conditions: Any) -> Expr:
    conditions = tuple(fold_conditions("or_", each) for each in conditions)
    return functools.reduce(
        lambda a, b: select(a, True, Cast(boolean, b)), conditions, as_expr(False)
    )


def negate(condition: Any) -> Expr:
    return ~Cast(boolean, condition)
