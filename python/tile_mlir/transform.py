"""Where TileLang keeps `PassConfigKey`, beside its passes."""

import functools
from typing import TypeVar

from tile_mlir._jit.pass_configs import PassConfigKey
from tile_mlir._support.names import find_name

__all__ = ["PassConfigKey", "apply_simplify", "simplify_prim_func"]
__getattr__ = functools.partial(find_name, "tilelang.transform")

_Builder = TypeVar("_Builder")


def simplify_prim_func(func: _Builder) -> _Builder:
    """A hint, as every compilation simplifies."""
    return func


def apply_simplify(func: _Builder, inline_let: bool = False) -> _Builder:
    return simplify_prim_func(func)
