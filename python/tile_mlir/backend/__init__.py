"""Where TileLang keeps its targets."""

import functools

from tile_mlir._support.names import find_name

__getattr__ = functools.partial(find_name, "tilelang.backend")
