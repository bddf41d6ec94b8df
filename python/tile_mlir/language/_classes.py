"""Classes whose objects keep a kernel's variables while it is traced."""

import ast
from types import FunctionType
from typing import TypeVar

from tile_mlir._frontend.syntax.source import Source
from tile_mlir._frontend.tracing.functions import Macro

_Class = TypeVar("_Class", bound=type)


def _stores(method: FunctionType) -> bool:
    nodes = ast.walk(Source(method).definition)
    return any(isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store) for n in nodes)


def meta_class(cls: _Class) -> _Class:
    """Makes a macro of each method that assigns to an element."""
    for name, method in list(vars(cls).items()):
        if isinstance(method, FunctionType) and not name.startswith("__") and _stores(method):
            setattr(cls, name, Macro(method))
    return cls
