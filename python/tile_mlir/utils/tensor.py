"""Making and comparing tensors."""

import functools
from collections.abc import Callable
from typing import Any

from tile_mlir._frontend.tree.dtypes import as_dtype
from tile_mlir._runtime.pytorch import find_torch_cuda
from tile_mlir._support.names import find_name
from tile_mlir.profiler import TensorSupplyType, torch_assert_close
from tile_mlir.profiler._supply import make_input

__all__ = [
    "TensorSupplyType",
    "get_tensor_supply",
    "is_float8_dtype",
    "map_torch_type",
    "torch_assert_close",
]
__getattr__ = functools.partial(find_name, "tilelang.utils.tensor")


def get_tensor_supply(
    supply_type: TensorSupplyType = TensorSupplyType.Integer,
) -> Callable[[Any], Any]:
    """Gives what makes a tensor for one of a kernel's `params`, on the GPU if there is one."""
    return lambda param: make_input(
        param, supply_type, find_torch_cuda() is not None, {}, "a tensor of your own"
    )


def is_float8_dtype(dtype: Any) -> bool:
    """Whether a type of PyTorch is e4m3 or e5m2, in any of their forms."""
    return str(dtype).startswith(("torch.float8_e4m3", "torch.float8_e5m2"))


def map_torch_type(intype: Any) -> Any:
    return as_dtype(intype).as_torch()
