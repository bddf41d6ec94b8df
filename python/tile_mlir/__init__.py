"""Compile Tile programs, from MLIR or from TileLang's Python, and call them on tensors.

The layers, from the top. Each imports only those below it, as pyproject.toml requires:

    autotuner, carver, testing, ...   TileLang's tools
    _jit                              `jit`, `compile` and their caches
    language, profiler                what kernels are written in, and timing them
    layout, math                      hints, and arithmetic on sizes
    _frontend, _runtime, _launcher    Python to tile IR; calling a program; running a script
    _support                          errors and source locations
"""

import importlib
import importlib.util
from typing import Any

from tile_mlir._jit.decorator import jit
from tile_mlir._jit.jit_kernel import JITKernel, compile  # noqa: A004 (TileLang's name)
from tile_mlir._jit.pass_configs import PassConfigKey
from tile_mlir._launcher.aliases import install_alias
from tile_mlir._runtime.cache import disable_cache, enable_cache
from tile_mlir._runtime.explanation import Explanation, Picture
from tile_mlir._runtime.kernel import Kernel, load, loads
from tile_mlir._support.errors import TileError
from tile_mlir._support.places import refuse_name as _refuse_name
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
    "install_alias",
    "jit",
    "load",
    "loads",
    "next_power_of_2",
]


def __getattr__(name: str) -> Any:
    if name.startswith("_") or not importlib.util.find_spec(f"{__name__}.{name}"):
        _refuse_name("tilelang", name)
    return importlib.import_module(f"{__name__}.{name}")
