"""`in`, where the key or the members are known only at run time."""

from collections.abc import Iterable, Set
from typing import Any

from tile_mlir._frontend.tree.expressions import Expr, as_expr, is_run_time, is_scalar


def _holds_run_time(value: Any) -> bool:
    return any(map(_holds_run_time, value)) if type(value) in (tuple, list) else is_run_time(value)


def _join(tests: Iterable[Any], needs_all: bool) -> Any:
    result = as_expr(needs_all)
    for test in tests:
        if is_run_time(test):
            # An operator names a deep tree, which a long list would make.
            result = (
                (result & test if needs_all else result | test) if is_run_time(result) else test
            )
        elif bool(test) != needs_all:
            return not needs_all
    return result if is_run_time(result) else needs_all


def _equal(a: Any, b: Any) -> Any:
    if type(a) is type(b) and type(a) in (tuple, list):
        return len(a) == len(b) and _join(map(_equal, a, b), needs_all=True)
    return (is_scalar(a) == is_scalar(b)) and a == b


def contains(key: Any, members: Any) -> Any:
    if not (_holds_run_time(key) or _holds_run_time(members)):
        return key in members
    if isinstance(members, range) and isinstance(key, Expr) and not key.dtype.is_float and members:
        low, high = sorted([members[0], members[-1]])
        # An unsigned key cannot be compared with a negative number.
        if key.dtype.kind == "int" or low >= 0:
            return (
                (key >= low) & (key <= high) & (key % abs(members.step) == low % abs(members.step))
            )
    # A set's order may differ from run to run, and the kernel must not.
    listed = sorted(members, key=repr) if isinstance(members, Set) else members
    return _join((_equal(key, each) for each in listed), needs_all=False)
