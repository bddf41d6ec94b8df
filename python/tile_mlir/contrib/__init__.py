"""Where TileLang keeps its questions about GPUs and their toolkits."""

import functools

from tile_mlir._support.places import refuse_name
from tile_mlir.contrib import nvcc

__all__ = ["nvcc"]
__getattr__ = functools.partial(refuse_name, "tilelang.contrib")
