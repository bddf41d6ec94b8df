"""What a kernel must compute, from its text and NumPy alone.

A block's threads run each statement together, under a mask. That is one legal order, so it gives
the result of any kernel that is free of races. A result that is not exactly defined, such as a
rounded sum or a read of an unwritten element, raises `UnfitError`.
"""

import ast
from typing import Any

import numpy as np

from . import scalars, storage, tiles, warps
from .machine import Machine
from .memory import Array, Ref
from .numbers import UnfitError

__all__ = ["FUNCTIONS", "UnfitError", "run"]

FUNCTIONS = scalars.FUNCTIONS | storage.FUNCTIONS | tiles.FUNCTIONS | warps.FUNCTIONS


def _bind(annotation: ast.expr, array: Array) -> Array | Ref:
    """Entry n of a table of pointers is the address of row n of its data."""
    if not isinstance(annotation, ast.Call) or not isinstance(annotation.args[1], ast.Constant):
        return array
    return array.view(annotation.args[1].value, (*array.shape[:-1], -1) if array.shape else ())


def run(source: str, arguments: dict[str, Any], warp: int) -> tuple[dict[str, Any], set[str]]:
    """Each tensor as the kernel leaves it, and the functions of `T` that some thread has called."""
    function = ast.parse(source).body[-1]
    arrays = {name: Array.holding(data) for name, data in arguments.items() if data is not None}
    launch = function.body[0]
    call = launch.items[0].context_expr
    events: set[str] = set()
    for block in range(ast.literal_eval(call.args[0])):
        machine = Machine(FUNCTIONS, ast.literal_eval(call.keywords[0].value), block, warp, events)
        for each in function.args.args:
            if each.arg in arrays:
                machine.names[each.arg] = _bind(each.annotation, arrays[each.arg])
        with np.errstate(all="ignore"):
            machine.run(launch.body)
    return {name: array.read(array.places) for name, array in arrays.items()}, events
