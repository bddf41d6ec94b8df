"""Where TileLang keeps `PassConfigKey`."""

import functools

from tile_mlir._frontend.places import refuse_name
from tile_mlir._settings import PassConfigKey

__all__ = ["PassConfigKey"]
__getattr__ = functools.partial(refuse_name, "tilelang.transform")
