"""Where TileLang kept its targets before `backend.target`."""

import functools

from tile_mlir._support.names import find_name
from tile_mlir.backend.target import *  # noqa: F403

__getattr__ = functools.partial(find_name, "tilelang.utils.target")
