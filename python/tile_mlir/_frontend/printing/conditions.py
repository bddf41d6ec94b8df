"""A condition in Python's notation, for a message."""

import ast

from tile_mlir._frontend.tree.buffers import Element
from tile_mlir._frontend.tree.dtypes import boolean
from tile_mlir._frontend.tree.expressions import Const, Expr

_OPERATORS = {"add": ast.Add, "sub": ast.Sub, "mul": ast.Mult, "floordiv": ast.FloorDiv}
_OPERATORS |= {"mod": ast.Mod, "lshift": ast.LShift, "rshift": ast.RShift}
_OPERATORS |= {"and_": ast.BitAnd, "or_": ast.BitOr, "xor": ast.BitXor}
_COMPARISONS = {"eq": ast.Eq, "ne": ast.NotEq, "lt": ast.Lt, "le": ast.LtE}
_COMPARISONS |= {"gt": ast.Gt, "ge": ast.GtE}
# A tree shares nodes, so its text may double at each level.
_MAX_DEPTH = 8


def _is_false(node: Expr) -> bool:
    return isinstance(node, Const) and not node.value


def _convert(node: Expr, depth: int) -> ast.expr:
    if depth == _MAX_DEPTH:
        return ast.Constant(...)
    if not node.operands:
        return ast.Name(repr(node))
    parts = [_convert(each, depth + 1) for each in node.operands]
    if node.op in _OPERATORS:
        return ast.BinOp(parts[0], _OPERATORS[node.op](), parts[1])
    if node.op in _COMPARISONS:
        return ast.Compare(parts[0], [_COMPARISONS[node.op]()], [parts[1]])
    if node.op == "select" and node.dtype is boolean and _is_false(node.operands[2]):
        return ast.BoolOp(ast.And(), parts[:2])
    if isinstance(node, Element):
        return ast.Subscript(
            ast.Name(node.buffer.name), ast.Tuple(parts) if parts[1:] else parts[0]
        )
    return parts[0] if node.op == "cast" else ast.Call(ast.Name(node.op), parts, [])


def spell_condition(condition: Expr) -> str:
    return ast.unparse(_convert(condition, 0))
