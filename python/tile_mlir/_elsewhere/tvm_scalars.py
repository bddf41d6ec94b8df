"""The scalar expressions of `tvm.tirx`, which was `tvm.tir`, as names for those of `T`."""

import itertools
import operator
from collections.abc import Callable
from typing import Any

from tile_mlir import language
from tile_mlir._frontend.tree import buffers
from tile_mlir._frontend.tree.expressions import Const, as_expr
from tile_mlir._support.names import find_name
from tile_mlir._support.places import refuse

# These take the same arguments in `T`.
_AS_IN_T = """
    And Cast Not Or PrimExpr PrimFunc Select Var abs acos acosh asin asinh atan atan2 atanh
    bitwise_and bitwise_not bitwise_or bitwise_xor call_extern call_pure_extern ceil ceildiv clz
    copysign cos cosh erf exp exp10 exp2 floor floordiv floormod fmod hypot if_then_else infinity
    isfinite isinf isnan ldexp likely log log10 log1p log2 max max_value min min_value nearbyint
    nextafter popcount pow reinterpret round rsqrt shift_left shift_right sigmoid sin sinh sqrt tan
    tanh trunc truncdiv truncmod call_intrin
"""
_NAMES_IN_T = {name: name for name in _AS_IN_T.split()} | {
    "FloorDiv": "floordiv",
    "FloorMod": "floormod",
    "Max": "max",
    "Min": "min",
    "Mod": "truncmod",
    "SizeVar": "Var",
    "all": "all_of",
    "any": "any_of",
    "indexdiv": "floordiv",
    "indexmod": "floormod",
    "power": "pow",
}

_numbers = itertools.count()

Buffer = buffers.Buffer
BufferLoad = buffers.Element
BufferRegion = buffers.Region


def _define_operator(apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: apply(as_expr(a), b)


Add, Sub, Mul = map(_define_operator, (operator.add, operator.sub, operator.mul))
EQ, NE, LT = map(_define_operator, (operator.eq, operator.ne, operator.lt))
LE, GT, GE = map(_define_operator, (operator.le, operator.gt, operator.ge))


def div(a: Any, b: Any) -> Any:
    """As in C, integers divide toward zero."""
    is_float = as_expr(a).dtype.is_float or as_expr(b).dtype.is_float
    return as_expr(a) / b if is_float else language.truncdiv(a, b)


Div = div


class Op:
    """An intrinsic, for `call_intrin`, is its name."""

    get = staticmethod(str)


def Let(var: Any, value: Any, body: Any) -> Any:  # noqa: N802
    """`body`, in which `var` stands for `value`."""
    # Integers of one name would be one size.
    var.name += f"_{next(_numbers)}"
    language.let(var, value)
    return body


def const(value: Any, dtype: Any = None) -> Any:
    return as_expr(value) if dtype is None else language.cast(value, dtype)


class _Node(type):
    """One of TVM's classes, for calls and `isinstance`. Its objects are this package's own."""

    make: Callable[..., Any]
    includes: Callable[[Any], bool]

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        return cls.make(*arguments, **keywords)

    def __instancecheck__(cls, value: Any) -> bool:
        return cls.includes(value)


def _define_constant(name: str, is_float: bool) -> _Node:
    def includes(value: Any) -> bool:
        return isinstance(value, Const) and value.dtype.is_float == is_float

    def make(dtype: Any, value: Any) -> Any:
        if not includes(made := const(value, dtype)):
            kind = "a float" if is_float else "an integer"
            raise refuse(f"{name} takes {kind} type and a known number, found {dtype} and {value}")
        return made

    return _Node(name, (), {"make": make, "includes": includes})


IntImm = _define_constant("IntImm", is_float=False)
FloatImm = _define_constant("FloatImm", is_float=True)


def __getattr__(name: str) -> Any:
    if name in _NAMES_IN_T:
        return getattr(language, _NAMES_IN_T[name])
    return find_name("tvm.tirx", name)
