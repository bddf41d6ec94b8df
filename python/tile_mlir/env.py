"""TileLang's settings, each of which reads and writes the environment variable of its name."""

import os
import shutil
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from tile_mlir._jit.targets import get_default_target
from tile_mlir._runtime.cache import (
    CacheState,
    disable_cache,
    enable_cache,
    find_root,
    is_cache_enabled,
)
from tile_mlir._support.names import find_name

__all__ = [
    "CacheState",
    "disable_cache",
    "enable_cache",
    "env",
    "get_default_target",
    "is_cache_enabled",
]

_DEFAULTS = {
    "TILELANG_DEFAULT_TARGET": "auto",
    "TILELANG_DISABLE_CACHE": "0",
    # These have no effect.
    "TILELANG_AUTO_TUNING_CPU_COUNTS": "-1",
    "TILELANG_AUTO_TUNING_DISABLE_CACHE": "0",
    "TILELANG_CLEANUP_TEMP_FILES": "1",
    "TILELANG_PRINT_ON_COMPILATION": "0",
}
# The other variable that may name each toolkit's folder, and the compiler that lies in it.
_TOOLKITS = {"CUDA_HOME": ("CUDA_PATH", "nvcc"), "ROCM_HOME": ("ROCM_PATH", "hipcc")}


def _find_toolkit(name: str) -> str:
    """Empty if there is none. Tile needs neither."""
    other, compiler = _TOOLKITS[name]
    if named := os.environ.get(name) or os.environ.get(other):
        return named
    found = shutil.which(compiler)
    return str(Path(found).parents[1]) if found else ""


class _Environment(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name in _TOOLKITS:
            return _find_toolkit(name)
        if name == "TILELANG_CACHE_DIR":
            return find_root()
        if name in _DEFAULTS:
            return os.environ.get(name, _DEFAULTS[name])
        return find_name("tilelang.env", name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("TILELANG_") or name in _TOOLKITS:
            os.environ[name] = str(value)
        else:
            super().__setattr__(name, value)


# In TileLang, `tilelang.env` is both this module and an object in it.
env: Any = sys.modules[__name__]
env.__class__ = _Environment
