"""`tvm`, as far as kernels use it."""

import functools

from tile_mlir._frontend.tree.dtypes import DataType
from tile_mlir._support.errors import TileError as TVMError
from tile_mlir._support.names import find_name

__all__ = ["DataType", "TVMError"]
__getattr__ = functools.partial(find_name, "tvm")
