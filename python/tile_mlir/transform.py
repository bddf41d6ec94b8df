"""Where TileLang keeps `PassConfigKey`, beside its passes."""

import functools
from collections.abc import Callable
from typing import Any

from tile_mlir._frontend.tracing.functions import PrimFunc, as_prim_func, drop_unused_tensors
from tile_mlir._jit.pass_configs import PassConfigKey
from tile_mlir._support.names import find_name

__all__ = ["PassConfigKey", "apply_simplify", "simplify_prim_func"]
__getattr__ = functools.partial(find_name, "tilelang.transform")


def apply_simplify(stmt: PrimFunc, inline_let: bool = False) -> PrimFunc:
    """A copy without the tensor parameters that it never uses. Every compilation does the rest."""
    return drop_unused_tensors(as_prim_func(stmt))


def simplify_prim_func(func: Callable[..., PrimFunc]) -> Callable[..., PrimFunc]:
    """Applies `apply_simplify` to what a function returns."""

    @functools.wraps(func)
    def build(*arguments: Any, **keywords: Any) -> PrimFunc:
        return apply_simplify(func(*arguments, **keywords))

    return build
