"""Where TileLang keeps its helpers for tensors, devices and targets."""

import functools

from tile_mlir._support.names import find_name
from tile_mlir.profiler import TensorSupplyType, torch_assert_close

__all__ = ["TensorSupplyType", "torch_assert_close"]
__getattr__ = functools.partial(find_name, "tilelang.utils")
