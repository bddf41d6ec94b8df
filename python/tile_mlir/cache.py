"""Where TileLang keeps its cache of kernels. Here every compilation goes through the cache."""

import functools

from tile_mlir._jit.jit_kernel import compile as cached
from tile_mlir._support.names import find_name

__all__ = ["cached"]
__getattr__ = functools.partial(find_name, "tilelang.cache")
