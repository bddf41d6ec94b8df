"""Integer expressions as shapes and types need them: equality, differences and limits."""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

from tile_mlir._frontend.tree.dtypes import DType, int32
from tile_mlir._frontend.tree.expressions import (
    DIVISIONS,
    INTEGER_OPS,
    Const,
    Counter,
    Expr,
    Size,
    Var,
    as_integer,
    walk,
)
from tile_mlir._support.places import refuse

Count = int | Expr
Limits = tuple[int, int]
# The coefficient of each term of a sum. The constant's key is None.
Terms = dict[Hashable, int]
_Fact = TypeVar("_Fact")


def as_count(value: Any) -> Count:
    """A Python integer, if it is known."""
    result = as_integer(value)
    return int(result.value) if isinstance(result, Const) else result


def as_shape(value: Any) -> tuple[Count, ...]:
    return tuple(map(as_count, value if isinstance(value, Sequence) else [value]))


def as_constant(value: Any, what: str) -> int:
    result = as_count(value)
    if isinstance(result, Expr):
        raise refuse(f"{what} must be known at compile time")
    return result


def ceildiv(a: Any, b: Any) -> Any:
    return (a + (b - 1)) // b


def _memoize(rule: Callable[[Expr], _Fact]) -> Callable[[Expr], _Fact]:
    """Trees share nodes, so a rule that is asked again would take exponential time."""

    @functools.wraps(rule)
    def ask(node: Expr) -> _Fact:
        facts: dict[str, _Fact] = vars(node)
        if rule.__name__ not in facts:
            facts[rule.__name__] = rule(node)
        return facts[rule.__name__]

    return ask


@_memoize
def identify(node: Expr) -> Hashable:
    """Equal for trees that have one value, if their own loads are evaluated together."""
    if isinstance(node, Const):
        return node.dtype, node.value
    if isinstance(node, Size):
        return node.name
    if isinstance(node, Var):
        return id(node) if node.value is None else frozenset([(identify(node.value), node.clock)])
    parts = (node.op, node.dtype, id(getattr(node, "buffer", None)), *map(identify, node.operands))
    # A set keeps its hash, which a tuple would compute again at each level.
    return frozenset([parts])


def _is_inversion(node: Expr) -> bool:
    """Whether it is `~x`, which is `-1 - x`."""
    return node.op == "xor" and isinstance(mask := node.operands[1], Const) and mask.value == -1


def _keeps_value(source: Expr, to: DType) -> bool:
    is_wide = not to.is_float and to.bits >= 32
    return to.holds(*get_limits(source)) or (is_wide and is_position(source))


@_memoize
def linearize(node: Expr) -> Terms:
    if isinstance(node, Const):
        return {None: node.value}
    if isinstance(node, Var) and node.value is not None:
        terms = linearize(node.value)
        return {key and frozenset([(key, node.clock)]): terms[key] for key in terms}
    if node.op == "cast" and _keeps_value(node.operands[0], node.dtype):
        return dict(linearize(node.operands[0]))
    if node.op in ("add", "sub"):
        a, b = map(linearize, node.operands)
        return {key: INTEGER_OPS[node.op](a.get(key, 0), b.get(key, 0)) for key in a | b}
    if _is_inversion(node):
        terms = {key: -value for key, value in linearize(node.operands[0]).items()}
        return terms | {None: terms.get(None, 0) - 1}
    if node.op == "mul":
        a, b = map(linearize, node.operands)
        for factor, other in ((a, b), (b, a)):
            if set(factor) == {None}:
                return {key: value * factor[None] for key, value in other.items()}
    return {identify(node): 1}


def subtract(a: Count, b: Count) -> Count:
    """A Python integer where the run-time terms cancel."""
    difference: Expr = as_integer(a) - b
    terms = linearize(difference)
    return difference if any(terms[key] for key in terms if key is not None) else terms.get(None, 0)


def are_equal(a: Count, b: Count) -> bool:
    difference = subtract(a, b)
    return isinstance(difference, int) and difference == 0


@_memoize
def is_position(node: Expr) -> bool:
    """Whether it is made of counters and sizes. Such a tree is exact in 64 bits; others wrap."""
    if node.dtype.kind != "int" or node.dtype.bits < 32:
        return False
    if isinstance(node, Const | Counter | Size):
        return True
    if node.op == "cast":
        return node.dtype.bits == 64 and is_position(node.operands[0])
    parts = node.operands[1:] if node.op == "select" else node.operands
    return node.op in (*INTEGER_OPS, "select") and all(map(is_position, parts))


@_memoize
def get_limits(node: Expr) -> Limits:
    """Those of the narrowest type or the constant that it is written with. They decide types."""
    if node.dtype.is_float:
        return -(1 << 64), 1 << 64
    if isinstance(node, Const):
        return node.value, node.value
    if isinstance(node, Size | Counter):
        return get_limits(node.first)[0] if isinstance(node, Counter) else 0, node.dtype.limits[1]
    if isinstance(node, Var) and node.value is not None:
        return get_limits(node.value)
    if node.op == "cast" and node.dtype.holds(*get_limits(node.operands[0])):
        return get_limits(node.operands[0])
    if node.op == "min":
        lows, highs = zip(*map(get_limits, node.operands), strict=True)
        return min(lows), min(highs)
    return node.dtype.limits


def is_negated(node: Expr) -> bool:
    """Whether it is written like `-1 - i`, with counters and sizes that start at 0 or above."""
    terms = linearize(node)
    naturals = {None} | {identify(each) for each in walk([node]) if get_limits(each)[0] >= 0}
    return None in terms and terms.keys() <= naturals and max(terms.values()) < 0


@_memoize
def count_written_bits(node: Expr) -> int:
    """The size of its type in TileLang, which does not show that C widens narrow integers."""
    if isinstance(node, Var) and node.value is not None:
        return count_written_bits(node.value)
    if node.dtype is int32 and node.op in (*INTEGER_OPS, "cast", "select"):
        parts = node.operands[1:] if node.op == "select" else node.operands
        return max((count_written_bits(n) for n in parts if not isinstance(n, Const)), default=32)
    return node.dtype.bits


def learn(var: Var) -> None:
    """Caches a new variable's facts, so that later queries do not recurse through a long chain."""
    identify(var)
    if not var.dtype.is_float:
        for rule in (linearize, get_limits, count_written_bits):
            rule(var)


def evaluate(value: Count, known: Mapping[Hashable, int]) -> int | None:
    """The value, if `known` gives its variables by their `identify`."""
    if isinstance(value, int):
        return value
    if isinstance(value, Const):
        return None if value.dtype.is_float else int(value.value)
    if isinstance(value, Var):
        return known.get(identify(value))
    operands = [evaluate(each, known) for each in value.operands]
    numbers = [each for each in operands if each is not None]
    if len(numbers) < len(operands) or value.dtype.is_float:
        return None
    if value.op == "select":
        return numbers[1] if numbers[0] else numbers[2]
    if value.op == "cast":
        return int(Const(numbers[0], value.dtype).value)
    if value.op not in INTEGER_OPS or (value.op in DIVISIONS and numbers[1] == 0):
        return None
    return int(INTEGER_OPS[value.op](*numbers))
