"""Which run-time indices Python would count from the end. Tile cannot, so it refuses them.

A negative index may also be padding, as the `i - 3` of a short convolution is. That reads zero.
"""

from collections.abc import Hashable
from fractions import Fraction

from tile_mlir._frontend.tree.expressions import Const, Counter, Expr, Size, Var
from tile_mlir._frontend.tree.integers import Count, find_bounds, is_inversion, linearize

# The coefficient of each size, by its name. The constant's key is None.
_Sum = dict[Hashable, Fraction]
# Trees share nodes, so a deep one would take exponential time.
_MAX_DEPTH = 12


def explain_negative(index: Expr) -> str:
    return (
        f"the index {index} is always negative, but only a constant counts from the end; "
        "add the size to it"
    )


def _add(a: _Sum, b: _Sum) -> _Sum:
    return {key: a.get(key, Fraction()) + b.get(key, Fraction()) for key in a | b}


def _find_greatest(node: Expr, factor: Fraction, depth: int = 0) -> _Sum:
    """Of `factor * node`, in terms of the sizes, if each is a whole number of tiles."""

    def find(part: Expr, times: Fraction | int = 1) -> _Sum:
        return _find_greatest(part, factor * times, depth + 1)

    last = node.operands[-1] if node.operands else None
    if isinstance(node, Size):
        return {node.name: factor}
    if depth < _MAX_DEPTH and node.dtype.kind == "int":
        if isinstance(node, Counter):
            return _add(find(node.stop), {None: -factor}) if factor > 0 else find(node.first)
        if isinstance(node, Var) and node.value is not None:
            return find(node.value)
        if node.op == "cast" and node.dtype.bits == 64 and node.operands[0].dtype.kind == "int":
            return find(node.operands[0])
        if node.op in ("add", "sub"):
            return _add(
                find(node.operands[0]), find(node.operands[1], -1 if node.op == "sub" else 1)
            )
        if node.op == "mul":
            for a, b in (node.operands, node.operands[::-1]):
                if isinstance(b, Const):
                    return find(a, b.value)
        if is_inversion(node):
            return _add(find(node.operands[0], -1), {None: -factor})
        if node.op == "floordiv" and isinstance(last, Const) and last.value > 0 and factor:
            terms = find(node.operands[0], Fraction(1, last.value))
            return terms | {None: terms.get(None, Fraction()) // factor * factor}
    return {None: max(factor * bound for bound in find_bounds(node))}


def is_always_negative(value: Expr) -> bool:
    if find_bounds(value)[1] < 0:
        return True
    if find_bounds(value)[0] >= 0:
        return False
    terms = _find_greatest(value, Fraction(1))
    return terms.pop(None, 0) < 0 and all(factor <= 0 for factor in terms.values())


def can_rise(index: Expr) -> bool:
    """Whether a longer loop or a larger size could make it positive."""
    return max(linearize(index).values()) > 0


def is_padding(index: Expr, size: Count) -> bool:
    """Whether it is negative at first, in a way that no index from the end could be."""
    low, high = find_bounds(index)
    if low >= 0 or not can_rise(index):
        return False
    is_too_low = isinstance(size, int) and high < 0 and low < -size
    return low == high or is_too_low or not is_always_negative(index)


def is_from_end(index: Expr, size: Count) -> bool:
    return is_always_negative(index) and not is_padding(index, size)
