"""Arithmetic that is exact, or else unfit. Both sides of an operator have one type."""

from typing import Any

import ml_dtypes
import numpy as np

FP4, E8M0, E4M3 = "float4_e2m1fn", "float8_e8m0fnu", "float8_e4m3fn"
COMBINERS = {
    "sum": np.add,
    "max": np.maximum,
    "min": np.minimum,
    "bitand": np.bitwise_and,
    "bitor": np.bitwise_or,
    "bitxor": np.bitwise_xor,
}
_MAY_OVERFLOW = (np.add, np.subtract, np.multiply, np.divide)


class UnfitError(Exception):
    """The language does not define the result exactly."""


def demand(condition: Any, reason: str) -> None:
    if not np.all(condition):
        raise UnfitError(reason)


def as_dtype(name: Any) -> np.dtype:
    return np.dtype(getattr(ml_dtypes, name, name) if isinstance(name, str) else name)


_NAMES = ["float16", "bfloat16", "float32", "float64", FP4, E8M0, E4M3, "float8_e5m2"]
_FLOATS = {as_dtype(name) for name in _NAMES}
_PACKED = {as_dtype(name) for name in (FP4, "int4", "uint4")}


def is_float(dtype: Any) -> bool:
    return as_dtype(dtype) in _FLOATS


def count_bits(dtype: Any) -> int:
    return 4 if as_dtype(dtype) in _PACKED else 8 * as_dtype(dtype).itemsize


def as_array(value: Any) -> np.ndarray:
    """A Python number is a float32, or an int32 if it fits."""
    if isinstance(value, int) and value >= 2**31:
        return np.asarray(value, np.int64)
    return np.asarray(value, {int: np.int32, float: np.float32}.get(type(value)))


def _round(wide: np.ndarray, to: np.dtype) -> np.ndarray:
    if to.itemsize < 4:
        demand(wide.astype("f4") == wide, "a conversion may round twice")
    if to == as_dtype(E8M0):
        demand((wide > 2.0**-100) & (wide < 2.0**100), "a scale is out of range")
        wide = 2 ** np.ceil(np.log2(wide))
    elif to.itemsize == 1:
        largest = float(ml_dtypes.finfo(to).max)
        wide = wide.clip(-largest, largest)
    result = wide.astype(to)
    demand(np.isfinite(result.astype("f8")), "a conversion overflows")
    return result


def cast(value: Any, dtype: Any) -> np.ndarray:
    x, to = np.asarray(value), as_dtype(dtype)
    if x.dtype == to:
        return x
    if not is_float(x.dtype) and not is_float(to):
        return x.astype("i8").astype(to)
    wide = x.astype("f8")
    if is_float(to):
        demand(is_float(x.dtype) or (abs(wide) < 2**53).all(), "a large integer rounds")
        return _round(wide, to)
    if to.kind == "b":
        return wide != 0
    limits = ml_dtypes.iinfo(to)
    demand((wide >= limits.min) & (wide < limits.max + 1), "a float does not fit an integer")
    return wide.astype("i8").astype(to)


def unify(a: Any, b: Any) -> tuple[np.ndarray, np.ndarray]:
    if not hasattr(a, "dtype") and hasattr(b, "dtype"):
        a = cast(a, b.dtype)
    a = as_array(a)
    b = np.asarray(b) if hasattr(b, "dtype") else cast(b, a.dtype)
    demand(a.dtype == b.dtype, f"a {a.dtype} meets a {b.dtype}")
    return a, b


def is_negative_zero(x: np.ndarray) -> np.ndarray:
    wide = x.astype("f8")
    return (wide == 0) & np.signbit(wide)


def apply(op: np.ufunc, left: Any, right: Any) -> np.ndarray:
    """No float may round, so that it makes no difference which operations are fused."""
    a, b = unify(left, right)
    result = np.asarray(op(a, b))
    if op in _MAY_OVERFLOW and a.dtype.kind != "u":
        exact = op(a.astype("f8"), b.astype("f8"))
        demand((result.astype("f8") == exact) & (abs(exact) < 2**40), "it rounds or overflows")
        if a.dtype == np.float64 and op is np.multiply:
            demand(exact * 2**12 % 1 == 0, "a product may round")
    if op in (np.maximum, np.minimum) and is_float(a.dtype):
        demand((a != b) | (is_negative_zero(a) == is_negative_zero(b)), "either zero may win")
    return result


def check_terms(combiner: str, terms: np.ndarray, axis: int) -> None:
    """That the result is the same in any order."""
    wide = terms.astype("f8")
    if not is_float(terms.dtype):
        if combiner == "sum" and terms.dtype.kind != "u":
            demand(abs(wide).sum(axis) <= ml_dtypes.iinfo(terms.dtype).max, "a sum overflows")
    elif combiner == "sum":
        demand(wide * 2**12 % 1 == 0, "a term is too fine")
        used = int(np.bitwise_or.reduce((abs(wide) * 2**12).astype("i8"), None))
        limit = (used & -used) * 2.0 ** (ml_dtypes.finfo(terms.dtype).nmant + 1 - 12)
        demand(abs(wide).sum(axis) <= min(limit, 60000), "a sum may round")


def combine(combiner: str, terms: np.ndarray, axis: int, is_scan: bool = False) -> np.ndarray:
    check_terms(combiner, terms, axis)
    is_native = terms.dtype.kind in "iub"
    wide = terms if is_native else terms.astype("f8" if is_float(terms.dtype) else "i8")
    op = COMBINERS[combiner]
    result = op.accumulate(wide, axis) if is_scan else op.reduce(wide, axis, keepdims=True)
    if is_float(terms.dtype):
        demand(~is_negative_zero(terms).any(axis, keepdims=True) | (result != 0), "a zero's sign")
    return result.astype(terms.dtype)
