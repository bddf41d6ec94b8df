"""Run-time scalars, as trees that are evaluated by the statement that holds them."""

import math
import numbers
import operator
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from tile_mlir._frontend.tree.dtypes import (
    DType,
    as_dtype,
    boolean,
    float32,
    float64,
    int32,
    int64,
    promote,
    tfloat32,
    uint32,
    uint64,
)
from tile_mlir._frontend.tree.recorder import current_recorder, is_recording
from tile_mlir._support.places import refuse

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_SHIFTS = ("lshift", "rshift")
_BIT_OPS = ("and_", "or_", "xor", *_SHIFTS)
DIVISIONS = ("floordiv", "mod", "truncdiv", "truncmod")


def _divide_toward_zero(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


# What each op of two integers computes.
INTEGER_OPS: dict[str, Callable[[int, int], int]] = {
    name: getattr(operator, name)
    for name in ("add", "sub", "mul", "floordiv", "mod", *_BIT_OPS, *COMPARISONS)
} | {"min": min, "max": max}
INTEGER_OPS["truncdiv"] = _divide_toward_zero
INTEGER_OPS["truncmod"] = lambda a, b: a - b * _divide_toward_zero(a, b)
_FLOAT_OPS: dict[str, Callable[..., float]] = {
    name: INTEGER_OPS[name] for name in ("add", "sub", "mul", "min", "max")
} | {"div": operator.truediv, "negf": operator.neg, "absf": abs, "cast": float}
_RIGHT_IDENTITIES = {"add": 0, "sub": 0, "mul": 1, "floordiv": 1, "lshift": 0, "rshift": 0}
# What follows a tree recurses, so an operator gives a deeper one a name.
_MAX_DEPTH = 48
_CLOSED_OPS = ("and_", "or_", "xor", "min", "max", *COMPARISONS)
_SIGNS = {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "mod": "%"}


def _operator(op: str, is_reflected: bool = False) -> Callable[["Expr", Any], Any]:
    def method(self: "Expr", other: Any) -> Any:
        if not is_scalar(other):
            return NotImplemented
        result = binary(op, other, self) if is_reflected else binary(op, self, other)
        return result if result.depth < _MAX_DEPTH else current_recorder().bind(result)

    return method


class Expr:
    """`op` of `operands`. Since `==` builds a tree, keep these in sets and dicts by `id`."""

    # NumPy's scalars then leave an operator to us.
    __array_ufunc__ = None

    def __init__(self, op: str, dtype: DType, *operands: "Expr") -> None:
        self.op = op
        self.dtype = dtype
        self.operands = operands
        # Whether its value depends on when it is evaluated.
        self.reads: bool = op == "load" or any(each.reads for each in operands)
        self.depth: int = 1 + max((each.depth for each in operands), default=0)

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", True)
    __floordiv__, __rfloordiv__ = _operator("floordiv"), _operator("floordiv", True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __and__, __rand__ = _operator("and_"), _operator("and_", True)
    __or__, __ror__ = _operator("or_"), _operator("or_", True)
    __xor__, __rxor__ = _operator("xor"), _operator("xor", True)
    __lshift__, __rlshift__ = _operator("lshift"), _operator("lshift", True)
    __rshift__, __rrshift__ = _operator("rshift"), _operator("rshift", True)
    __lt__, __le__ = _operator("lt"), _operator("le")
    __gt__, __ge__ = _operator("gt"), _operator("ge")

    def __eq__(self, other: Any) -> Any:
        return binary("eq", self, other) if is_scalar(other) else NotImplemented

    def __ne__(self, other: Any) -> Any:
        return binary("ne", self, other) if is_scalar(other) else NotImplemented

    def __hash__(self) -> int:
        # In a kernel, a lookup by a run-time value would find nothing. Elsewhere sizes are keys.
        if is_recording():
            raise refuse(
                "a run-time value cannot be a key of a dict or a set; "
                "compare it with each key, or index a T.alloc_local"
            )
        return id(self)

    def __neg__(self) -> "Expr":
        if not self.dtype.is_float:
            return binary("sub", cast(0, self.dtype), self)
        if isinstance(self, Const):
            return Const(-self.value, self.dtype)
        if self.dtype == "float8_e5m2":
            return _change_sign(self, "xor", 0x80)
        dtype = promote(self.dtype, self.dtype)
        return Expr("negf", dtype, cast(self, dtype))

    def __pos__(self) -> "Expr":
        return self

    def __abs__(self) -> "Expr":
        if not self.dtype.is_float:
            return binary("max", self, -self) if self.dtype.kind == "int" else self
        if self.dtype == "float8_e5m2":
            return _change_sign(self, "and_", 0x7F)
        dtype = promote(self.dtype, self.dtype)
        return Expr("absf", dtype, cast(self, dtype))

    def __invert__(self) -> "Expr":
        if self.dtype.lanes > 1:
            return map_lanes(operator.invert, self)
        return binary(
            "xor",
            self,
            cast(-1, self.dtype if self.dtype is boolean else promote(self.dtype, int32)),
        )

    def __bool__(self) -> bool:
        raise refuse(
            "Python cannot know whether a run-time value is true; use T.min, T.max, T.all_of or "
            "T.any_of for its builtins, and put a helper that has 'if' under @T.macro"
        )

    def __index__(self) -> int:
        raise refuse("this needs a number that is known at compile time, found a run-time value")

    def __float__(self) -> float:
        """Of arithmetic on constants, which is otherwise left to the compiler."""
        if self.op not in _FLOAT_OPS or not self.dtype.is_float or self.dtype.lanes > 1:
            raise refuse(
                "Python's float and math need a known number; use T.cast, T.log and the like"
            )
        return _fit(_FLOAT_OPS[self.op](*map(float, self.operands)), self.dtype)

    def split(self) -> Sequence["Expr"]:
        """Its lanes. A scalar has one."""
        if self.dtype.lanes == 1:
            return (self,)
        columns = zip(*(each.split() for each in self.operands), strict=True)
        return [Expr(self.op, self.dtype.element, *operands) for operands in columns]

    def astype(self, dtype: Any) -> "Expr":
        return cast(self, dtype)

    def same_as(self, other: object) -> bool:
        return self is other

    def __repr__(self) -> str:
        if self.op in _SIGNS:
            return f"({f' {_SIGNS[self.op]} '.join(map(repr, self.operands))})"
        return f"{self.op}({', '.join(map(repr, self.operands))})"


class Const(Expr):
    def __init__(self, value: float, dtype: DType) -> None:
        super().__init__("const", dtype)
        self.value: Any = _fit(value, dtype)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __index__(self) -> int:
        return operator.index(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        return repr(self.value)


class Vector(Expr):
    """A short vector, whose operands are its lanes. Statements take the lanes one by one."""

    def __init__(self, lanes: Sequence[Expr]) -> None:
        super().__init__("vector", lanes[0].dtype.with_lanes(len(lanes)), *lanes)

    def split(self) -> Sequence[Expr]:
        return self.operands


class Var(Expr):
    """A value that a statement defines, or that a call gives."""

    def __init__(self, name: str, dtype: DType, value: Expr | None = None) -> None:
        super().__init__("var", dtype)
        self.name = name
        # What a `Let` has evaluated to define it.
        self.value = value
        # Values that are written alike are equal only if no store or block lies between them.
        self.clock = 0

    def __repr__(self) -> str:
        return self.name


class Size(Var):
    """A size or a stride that each call reads from its tensors."""


class Counter(Var):
    """A loop's variable, or a block's or a thread's number, from `first` to below `stop`."""

    def __init__(self, first: Expr, stop: Expr) -> None:
        super().__init__("i", promote(int32, promote(first.dtype, stop.dtype)))
        self.first = first
        self.stop = stop


def _change_sign(value: Expr, op: str, mask: int) -> Expr:
    """On the bits, since an infinity would saturate on its way back from float32."""
    byte = as_dtype("uint8")
    bits = Expr(op, byte, Expr("bitcast", byte, value), Const(mask, byte))
    return Expr("bitcast", value.dtype, bits)


def _fit(value: float, dtype: DType) -> float:
    if dtype is boolean:
        return int(bool(value))
    if not dtype.is_float:
        low, high = dtype.limits
        return (int(value) - low) % (high - low + 1) + low
    if dtype.bits == 64 or not math.isfinite(value):
        return float(value)
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def is_scalar(value: object) -> bool:
    return isinstance(value, Expr | numbers.Real)


def is_run_time(value: object) -> bool:
    return isinstance(value, Expr) and not isinstance(value, Const)


def as_expr(value: Any) -> Expr:
    """Python's numbers are bool, int32, or int64 if they need it, and float32."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, bool):
        return Const(value, boolean)
    if isinstance(value, int | numbers.Integral):
        for dtype in (int32, int64, uint64):
            if dtype.holds(int(value), int(value)):
                return Const(int(value), dtype)
        raise refuse(f"{value} needs more than 64 bits")
    if isinstance(value, numbers.Real):
        return Const(float(value), float32)
    raise refuse(f"expected a number, found {value!r}")


def as_integer(value: Any) -> Expr:
    result = as_expr(value)
    if result.dtype.is_float or result.dtype.lanes > 1:
        raise refuse(f"expected an integer, found a {result.dtype}")
    return result


def is_vector(value: object) -> bool:
    return isinstance(value, Expr) and value.dtype.lanes > 1


def join_lanes(lanes: Sequence[Expr]) -> Expr:
    return lanes[0] if len(lanes) == 1 else Vector(lanes)


def spread(value: Any, lanes: int) -> Sequence[Any]:
    """That many lanes of a vector, or copies of a scalar."""
    if not is_vector(value):
        return [value] * lanes
    if value.dtype.lanes != lanes:
        raise refuse(f"expected {lanes} lanes, found a {value.dtype}")
    return list(value.split())


def map_lanes(function: Callable[..., Any], *values: Any) -> Expr:
    lanes = max(each.dtype.lanes if is_vector(each) else 1 for each in values)
    columns = zip(*(spread(each, lanes) for each in values), strict=True)
    return join_lanes([as_expr(function(*column)) for column in columns])


def _cast_lanes(value: Any, dtype: DType) -> Expr:
    """Takes a tuple of lanes too."""
    if dtype.lanes == 1:
        raise refuse(f"expected one {dtype}, found a {value.dtype}; use T.extract_lane")
    lanes = value if isinstance(value, tuple) else spread(value, dtype.lanes)
    if len(lanes) != dtype.lanes:
        raise refuse(f"a {dtype} has {dtype.lanes} lanes, found {len(lanes)}")
    return Vector([cast(each, dtype.element) for each in lanes])


def _round_to_tfloat32(value: Expr) -> Expr:
    """To 10 bits of fraction, with ties to even. Tensor cores would only drop the other 13."""
    bits = Expr("bitcast", uint32, value)
    rounded = (bits + 0xFFF + ((bits >> 13) & 1)) & 0xFFFFE000
    # A NaN could lose its whole fraction, or carry out of it.
    quiet = Const(0x7FC00000, uint32)
    return Expr("bitcast", tfloat32, select(Expr("isnan", boolean, value), quiet, rounded))


def cast(value: Any, to: Any) -> Expr:
    dtype = as_dtype(to)
    if dtype.lanes > 1 or is_vector(value):
        return _cast_lanes(value, dtype)
    # A Python float is an f32, unless that would lose bits which the type has.
    keeps_bits = dtype.bits == 64 or not dtype.is_float
    source = as_expr(Const(value, float64) if isinstance(value, float) and keeps_bits else value)
    if source.dtype is dtype:
        return source
    if dtype is tfloat32:
        return _round_to_tfloat32(cast(source, float32))
    # A narrow float's constant holds the f32 that the compiler will round.
    is_exact = not source.dtype.is_float or source.dtype.bits >= 32
    if isinstance(source, Const) and is_exact and (dtype.is_float or math.isfinite(source.value)):
        return Const(source.value, dtype)
    return Expr("cast", dtype, source)


DType.convert = cast


def unify(a: Any, b: Any) -> tuple[Expr, Expr]:
    dtype = promote(as_expr(a).dtype, as_expr(b).dtype)
    return cast(a, dtype), cast(b, dtype)


def _unify_bits(a: Any, b: Any) -> tuple[Expr, Expr]:
    """A mask or a shift that is written as a number takes the other side's type, if it fits."""
    for own, other in ((a, b), (b, a)):
        is_integer = as_integer(own).dtype is not boolean
        if isinstance(other, int) and is_integer and as_expr(own).dtype.holds(other, other):
            return cast(a, as_expr(own).dtype), cast(b, as_expr(own).dtype)
    return unify(a, b)


def _unify_shift(a: Any, b: Any) -> tuple[Expr, Expr]:
    """As in C, the count's type does not decide whether the value is signed."""
    is_small = isinstance(a, int) and 0 <= a < 2**31
    left, count = _unify_bits(a if is_small else as_integer(a), b)
    if is_small or left.dtype.bits < 32:
        return left, count
    dtype = as_dtype(f"{promote(as_integer(a).dtype, int32).kind}{left.dtype.bits}")
    return cast(a, dtype), cast(b, dtype)


def _fold_integers(op: str, a: Expr, b: Expr, dtype: DType) -> Expr | None:
    if isinstance(b, Const):
        if op in DIVISIONS and b.value == 0:
            raise refuse("this divides an integer by zero")
        if op in ("lshift", "rshift") and not 0 <= b.value < a.dtype.bits:
            raise refuse(f"a {a.dtype} cannot be shifted by {b.value} bits")
        if isinstance(a, Const):
            return Const(INTEGER_OPS[op](a.value, b.value), dtype)
        if _RIGHT_IDENTITIES.get(op) == b.value:
            return a
    if isinstance(a, Const) and (op, a.value) in (("add", 0), ("mul", 1)):
        return b
    return None


def _power(base: Any, exponent: Any) -> Expr:
    if isinstance(exponent, int) and 1 <= exponent <= 8:
        result = as_expr(base)
        for _ in range(exponent - 1):
            result = binary("mul", result, base)
        return result
    if isinstance(exponent, int) and exponent >= 0 and not as_expr(base).dtype.is_float:
        half = _power(base, exponent // 2) if exponent else cast(1, as_expr(base).dtype)
        return binary("mul", half * half, base if exponent % 2 else 1)
    base, exponent = unify(base, exponent)
    if not base.dtype.is_float:
        raise refuse("a power of integers needs a constant exponent from 0 up; else shift, or cast")
    return Expr("powf", base.dtype, base, exponent)


def _divide_floats(a: Expr, b: Expr) -> tuple[Expr, Expr]:
    """Python's `//` and `%`, from C's exact remainder."""
    dtype = a.dtype
    zero = Const(0, dtype)
    rest = Expr("remf", dtype, a, b)
    # C's remainder has the sign of `a`, and Python's that of `b`.
    is_across = (rest != zero) & ((rest < zero) != (b < zero))
    modulus = select(
        rest == zero, Expr("copysign", dtype, zero, b), select(is_across, rest + b, rest)
    )
    # This lies next to a whole number, which it may have missed by rounding.
    near = Expr("exact_div", dtype, a - rest, b) - cast(is_across, dtype)
    whole = Expr("floor", dtype, near)
    whole += cast(near - whole > 0.5, dtype)
    plain = Expr("exact_div", dtype, a, b)
    whole = select(near == zero, Expr("copysign", dtype, zero, plain), whole)
    return select(b == zero, plain, whole), modulus


def binary(op: str, lhs: Any, rhs: Any) -> Expr:
    if is_vector(lhs) or is_vector(rhs):
        return map_lanes(lambda a, b: binary(op, a, b), lhs, rhs)
    if op == "pow":
        return _power(lhs, rhs)
    a, b = (_unify_shift if op in _SHIFTS else _unify_bits if op in _BIT_OPS else unify)(lhs, rhs)
    # As in C, arithmetic on narrow integers is done in 32 bits.
    if not a.dtype.is_float and a.dtype.bits < 32 and op not in _CLOSED_OPS:
        a, b = cast(a, int32), cast(b, int32)
    dtype = boolean if op in COMPARISONS else a.dtype
    if not a.dtype.is_float:
        if op == "div":
            raise refuse("'/' of two integers is ambiguous; use '//', or cast one to a float")
        folded = _fold_integers(op, a, b, dtype)
        return Expr(op, dtype, a, b) if folded is None else folded
    if op in ("floordiv", "mod"):
        wide = promote(dtype, float32)
        return cast(_divide_floats(cast(a, wide), cast(b, wide))[op == "mod"], dtype)
    if op in DIVISIONS:
        raise refuse(f"T.{op} needs integers, found a {dtype}; use T.trunc or T.fmod")
    return Expr(op, dtype, a, b)


def select(condition: Any, a: Any, b: Any) -> Expr:
    if any(map(is_vector, (condition, a, b))):
        return map_lanes(select, condition, a, b)
    test = cast(condition, boolean)
    values = unify(a, b)
    if isinstance(test, Const):
        return values[not test.value]
    return Expr("select", values[0].dtype, test, *values)


def walk(roots: Iterable[Expr]) -> Iterator[Expr]:
    """Each node once, operands first."""
    seen: set[int] = set()
    stack = [(root, False) for root in roots]
    while stack:
        node, is_done = stack.pop()
        if is_done:
            yield node
        elif id(node) not in seen:
            seen.add(id(node))
            stack.append((node, True))
            stack.extend((each, False) for each in node.operands)
