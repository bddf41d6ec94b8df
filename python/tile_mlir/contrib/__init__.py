"""Where TileLang keeps its questions about GPUs and their toolkits."""

import functools

from tile_mlir._support.names import find_name
from tile_mlir.contrib import nvcc

__all__ = ["nvcc"]
__getattr__ = functools.partial(find_name, "tilelang.contrib")
