"""Where TileLang keeps `PassConfigKey`."""

import functools

from tile_mlir._jit.pass_configs import PassConfigKey
from tile_mlir._support.places import refuse_name

__all__ = ["PassConfigKey"]
__getattr__ = functools.partial(refuse_name, "tilelang.transform")
