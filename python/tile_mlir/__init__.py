"""Compile Tile programs, from MLIR or from TileLang's Python, and call them on tensors.

The layers, from the top. Each imports only those below it, as pyproject.toml requires:

    autotuner, carver, testing, ...   TileLang's tools
    backend, contrib                  questions about targets
    _jit                              `jit`, `compile` and their caches
    language, profiler                what kernels are written in, and timing them
    layout, math                      hints, and arithmetic on sizes
    _frontend, _runtime, _launcher    Python to tile IR; calling a program; the alias
    _support                          errors, source locations, and the names that are out of scope
"""

from typing import Any

from tile_mlir._jit.decorator import jit
from tile_mlir._jit.jit_kernel import JITKernel, compile  # noqa: A004 (TileLang's name)
from tile_mlir._jit.parallel import par_compile
from tile_mlir._jit.pass_configs import PassConfigKey
from tile_mlir._launcher.aliases import install_alias
from tile_mlir._runtime.cache import disable_cache, enable_cache, is_cache_enabled
from tile_mlir._runtime.explanation import Explanation, Picture
from tile_mlir._runtime.kernel import Kernel, load, loads
from tile_mlir._support.errors import TileError
from tile_mlir._support.log import set_log_level
from tile_mlir._support.names import find_name as _find_name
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
    "is_cache_enabled",
    "jit",
    "load",
    "loads",
    "next_power_of_2",
    "par_compile",
    "set_log_level",
]


# That of TileLang whose surface this is, which libraries test. pip knows Tile's own.
__version__ = "0.1.16"


def __getattr__(name: str) -> Any:
    if name in ("Fragment", "Layout"):
        return getattr(_find_name("tilelang", "layout"), name)
    return _find_name("tilelang", name)
