"""Compile Tile programs, from MLIR or from TileLang's Python, and call them on tensors."""

import importlib
from typing import Any

from tile_mlir._cache import disable_cache, enable_cache
from tile_mlir._capi import TileError
from tile_mlir._explanation import Explanation, Picture
from tile_mlir._frontend.places import refuse_name as _refuse_name
from tile_mlir._jit import jit
from tile_mlir._jit_kernel import JITKernel, compile  # noqa: A004 (TileLang's name)
from tile_mlir._kernel import Kernel, load, loads
from tile_mlir._settings import PassConfigKey
from tile_mlir.autotuner import autotune
from tile_mlir.math import cdiv, next_power_of_2
from tile_mlir.profiler import Profiler, TensorSupplyType

__all__ = [
    "Explanation",
    "JITKernel",
    "Kernel",
    "PassConfigKey",
    "Picture",
    "Profiler",
    "TensorSupplyType",
    "TileError",
    "autotune",
    "cdiv",
    "compile",
    "disable_cache",
    "enable_cache",
    "jit",
    "load",
    "loads",
    "next_power_of_2",
]


def __getattr__(name: str) -> Any:
    if name not in ("carver", "language", "layout", "testing", "tileop", "transform", "utils"):
        _refuse_name("tilelang", name)
    return importlib.import_module(f"{__name__}.{name}")
