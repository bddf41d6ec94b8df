"""Where TileLang keeps `GemmWarpPolicy`."""

import functools

from tile_mlir._support.names import find_name
from tile_mlir.tileop.base import GemmWarpPolicy

__all__ = ["GemmWarpPolicy"]
__getattr__ = functools.partial(find_name, "tilelang.tileop")
