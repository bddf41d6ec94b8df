"""The oracle's typed scalars, computed with Python's own integers and floats.

A result that is not exactly defined has the value None. That spreads like LLVM's poison, and makes
a line unfit only once it is used, so the arm that a condition skips may divide by zero.
"""

import math
import operator
from fractions import Fraction

import numpy as np

from . import log
from .formats import BOOL, TYPES

INT32, INT64, UINT32, UINT64 = (TYPES[name] for name in ("int32", "int64", "uint32", "uint64"))
FLOAT32, FLOAT64 = TYPES["float32"], TYPES["float64"]
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
BIT_OPS = ("and", "or", "xor")
SHIFTS = ("lshift", "rshift")
ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod")
FUNCTIONS = {
    name: getattr(operator, f"__{name}__")
    for name in (*COMPARISONS, *BIT_OPS, *SHIFTS, *ARITHMETIC)
} | {"min": min, "max": max}


class Scalar:
    def __init__(self, type_, value, is_rounded=False):
        self.type = type_
        self.value = value
        # Whether it is a product that was rounded, which a fused multiply-add would not do.
        self.is_rounded = is_rounded

    def __bool__(self):
        return bool(use(self).value)

    def __neg__(self):
        if not self.type.is_float:
            return binary("sub", Scalar(self.type, 0), self)
        return self._change_sign(operator.neg)

    def __pos__(self):
        return self

    def __abs__(self):
        if self.type.is_float:
            return self._change_sign(abs)
        return binary("max", self, -self) if self.type.low < 0 else self

    def _change_sign(self, function):
        value = None if self.value is None else function(self.value)
        return Scalar(promote(self.type, self.type), value, self.is_rounded)

    def __invert__(self):
        """Of a bool, it is NumPy's."""
        return binary("xor", self, True if self.type is BOOL else -1)

    def __pow__(self, exponent):
        return self if exponent == 1 else self ** (exponent - 1) * self

    __hash__ = None


for _op in (*COMPARISONS, *BIT_OPS, *SHIFTS, *ARITHMETIC):
    setattr(Scalar, f"__{_op}__", lambda a, b, op=_op: binary(op, a, b))
    if _op not in COMPARISONS:
        setattr(Scalar, f"__r{_op}__", lambda a, b, op=_op: binary(op, b, a))


def as_scalar(x):
    if isinstance(x, Scalar):
        return x
    if isinstance(x, float):
        return Scalar(FLOAT32, FLOAT32.round(x))
    if isinstance(x, bool):
        return Scalar(BOOL, int(x))
    return Scalar(next(each for each in (INT32, INT64, UINT64) if each.holds(x)), x)


def use(x):
    """A copy of a value on which the kernel's result depends."""
    x = as_scalar(x)
    if x.value is None:
        log.mark_unfit()
        return Scalar(x.type, 1.0 if x.type.is_float else 1)
    return Scalar(x.type, x.value, x.is_rounded)


def cast(x, to):
    # A Python float that meets a float64 keeps all its digits.
    if to is FLOAT64 and isinstance(x, float):
        return Scalar(to, x)
    x = as_scalar(x)
    value = x.value
    if value is None or x.type is to:
        return Scalar(to, value, x.is_rounded)
    if to.is_float:
        return Scalar(to, to.round(value), x.is_rounded)
    if to is BOOL:
        return Scalar(to, int(value != 0))
    if x.type.is_float:
        return Scalar(to, int(value) if math.isfinite(value) and to.holds(int(value)) else None)
    return Scalar(to, to.wrap(value))


def promote(a, b):
    """C's usual arithmetic conversions.

    Where Tile keeps a narrow integer type, as for the maximum of two int8, no value shows it.
    """
    if a.is_float or b.is_float:
        floats = {FLOAT32 if each.is_storage else each for each in (a, b) if each.is_float}
        if len(floats) == 1:
            return floats.pop()
        return FLOAT64 if FLOAT64 in floats else FLOAT32
    if a is BOOL and b is BOOL:
        return BOOL
    a, b = (INT32 if each.bits < 32 else each for each in (a, b))
    return a if (a.bits, a.low == 0) > (b.bits, b.low == 0) else b


def _find_type(op, a, b):
    left, right = as_scalar(a).type, as_scalar(b).type
    if op in SHIFTS:
        # As in TileLang, a small value that is written as a number takes the count's type.
        is_natural = isinstance(a, int) and 0 <= a < 2**31
        is_signed = promote(right if is_natural else left, INT32).low < 0
        return TYPES[f"{'int' if is_signed else 'uint'}{max(32, left.bits, right.bits)}"]
    # As in TileLang, a mask that is written as a number takes the other side's type, if it fits.
    is_mask = op in BIT_OPS and UINT32 in (left, right)
    if is_mask and any(isinstance(each, int) and UINT32.holds(each) for each in (a, b)):
        return UINT32
    common = promote(left, right)
    if not common.is_float and (left.low < 0) != (right.low < 0):
        log.events.add("mixed signs")
    return INT32 if common is BOOL and op in ARITHMETIC else common


def _compute_integer(op, type_, a, b):
    if (op in ("floordiv", "mod") and b == 0) or (op in SHIFTS and not 0 <= b < type_.bits):
        return None
    if op == "mod" and not type_.holds(a // b):
        return None
    value = FUNCTIONS[op](a, b)
    if type_.holds(value):
        return value
    return type_.wrap(value) if type_.low == 0 else None


def _compute_float(op, type_, x, y):
    a, b = x.value, y.value
    if op in ("min", "max"):
        if a == b == 0 and math.copysign(1, a) != math.copysign(1, b):
            return Scalar(type_, None)
        value = b if math.isnan(a) else a if math.isnan(b) else FUNCTIONS[op](a, b)
        return Scalar(type_, value, x.is_rounded or y.is_rounded)
    if op in ("add", "sub") and (x.is_rounded or y.is_rounded):
        return Scalar(type_, None)
    # A float32 has enough digits that a narrower result may be rounded twice.
    wide = np.float64 if type_ is FLOAT64 else np.float32
    value = type_.round(float(FUNCTIONS[op](wide(a), wide(b))))
    # A division by a power of two may become a product.
    is_product = op == "mul" or (op == "truediv" and abs(math.frexp(b)[0]) == 0.5)
    if is_product and math.isfinite(a) and math.isfinite(b):
        is_exact = math.isfinite(value) and FUNCTIONS[op](Fraction(a), Fraction(b)) == value
        return Scalar(type_, value, not is_exact or x.is_rounded or y.is_rounded)
    return Scalar(type_, value)


def binary(op, a, b):
    type_ = _find_type(op, a, b)
    x, y = cast(a, type_), as_scalar(b) if op in SHIFTS else cast(b, type_)
    if x.value is None or y.value is None:
        return Scalar(BOOL if op in COMPARISONS else type_, None)
    log.events.add(f"{'float' if type_.is_float else 'integer'} {op}")
    if op in COMPARISONS:
        return Scalar(BOOL, int(FUNCTIONS[op](x.value, y.value)))
    if type_.is_float:
        return _compute_float(op, type_, x, y)
    return Scalar(type_, _compute_integer(op, type_, x.value, y.value))


def select(condition, a, b):
    if not isinstance(condition, Scalar):
        return a if condition else b
    type_ = promote(as_scalar(a).type, as_scalar(b).type)
    if condition.value is None:
        return Scalar(type_, None)
    return cast(a if condition.value else b, type_)


def negate(x):
    return ~cast(x, BOOL) if isinstance(x, Scalar) else not x


def contains(key, items):
    """It is undefined where C's `==` and Python's disagree, as on -1 and the largest uint32."""
    found = False
    for item in map(as_scalar, items):
        is_equal = binary("eq", key, item).value
        if is_equal is None or is_equal != (key.value == item.value):
            return Scalar(BOOL, None)
        found |= bool(is_equal)
    log.events.add("key found" if found else "key not found")
    return Scalar(BOOL, int(found))


def reinterpret(x, to):
    """Only of a float64 as an int64, which is how a tensor can hold all its bits."""
    is_defined = x.value is not None and not math.isnan(x.value)
    return Scalar(to, int(np.float64(x.value).view(np.int64)) if is_defined else None)
