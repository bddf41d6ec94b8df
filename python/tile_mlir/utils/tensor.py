import functools

from tile_mlir._support.places import refuse_name
from tile_mlir.profiler import TensorSupplyType, torch_assert_close

__all__ = ["TensorSupplyType", "torch_assert_close"]
__getattr__ = functools.partial(refuse_name, "tilelang.utils.tensor")
