"""Where TileLang kept its targets before `backend.target`."""

import functools

from tile_mlir._support.places import refuse_name
from tile_mlir.backend.target import Target, determine_target

__all__ = ["Target", "determine_target"]
__getattr__ = functools.partial(refuse_name, "tilelang.utils.target")
