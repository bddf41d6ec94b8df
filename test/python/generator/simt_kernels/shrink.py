"""Makes a kernel smaller, for as long as it fails in the same way."""

import ast
import re
from collections.abc import Callable, Iterator

from ..python_kernels import Case
from . import make_case, model

_ORDERING = re.compile(r"T\.(sync_|named_barrier|mbarrier)")


def _list_bodies(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for each in ast.walk(node):
        for name in ("body", "orelse"):
            if isinstance(body := getattr(each, name, None), list) and body:
                yield body


def _edit_statements(launch: ast.With, is_kept: Callable[[], bool]) -> None:
    """Drops each, or else puts its body in its place. A barrier alone stays, lest a race arise."""
    for body in _list_bodies(launch):
        for at in reversed(range(len(body))):
            old, statement = list(body), body[at]
            if isinstance(statement, ast.Pass) and len(body) == 1:
                continue
            if isinstance(statement, ast.Expr) and _ORDERING.match(ast.unparse(statement)):
                continue
            for replacement in [[], *filter(None, [getattr(statement, "body", None)])]:
                body[:] = [*old[:at], *replacement, *old[at + 1 :]] or [ast.Pass()]
                if is_kept():
                    break
                body[:] = old


def _edit_values(launch: ast.With, is_kept: Callable[[], bool]) -> None:
    """Puts an operand, or 1, in the place of an assigned value."""
    for node in ast.walk(launch):
        while isinstance(node, ast.Assign | ast.AugAssign):
            old = node.value
            if isinstance(old, ast.Constant) or "T.alloc_" in ast.unparse(old):
                break
            operands = [old.left, old.right] if isinstance(old, ast.BinOp) else []
            operands += [x for x in getattr(old, "args", []) if not isinstance(x, ast.Constant)]
            for node.value in [ast.Constant(1), *operands]:
                if is_kept():
                    break
            else:
                node.value = old
                break


def shrink(case: Case, warp: int, still_fails: Callable[[Case], bool]) -> Case:
    module = ast.parse(case.source)
    function = module.body[-1]
    launch, parameters, arguments = function.body[0], function.args.args, case.arguments

    def is_kept() -> bool:
        nonlocal case
        used = {each.id for each in ast.walk(launch) if isinstance(each, ast.Name)}
        function.args.args = [each for each in parameters if each.arg in used]
        try:
            smaller = make_case(ast.unparse(module) + "\n", arguments, warp)
        except (model.UnfitError, LookupError, AttributeError, TypeError, ValueError):
            return False
        if still_fails(smaller):
            case = smaller
        return case is smaller

    before = None
    while before is not case:
        before = case
        _edit_statements(launch, is_kept)
        _edit_values(launch, is_kept)
    return case
