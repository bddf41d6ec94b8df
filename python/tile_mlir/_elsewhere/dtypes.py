"""`tilelang.language.dtypes`: the types of `T`."""

from typing import Any

from tile_mlir import language
from tile_mlir._frontend.tree.dtypes import BY_NAME, DataType, DType, as_dtype
from tile_mlir._support.names import find_name

__all__ = ["AnyDType", "dtype", "get_tvm_dtype", "is_float4", "is_float4_e2m1fn"]
_all_dtypes = [name for name, value in vars(language).items() if isinstance(value, DType)]
__all__ += _all_dtypes

AnyDType = Any
dtype = DataType
get_tvm_dtype = as_dtype
is_float4 = is_float4_e2m1fn = language.is_float4


def __getattr__(name: str) -> Any:
    if name == "_TORCH_DTYPE_TO_STR":
        import torch

        kinds = (each for each in vars(torch).values() if isinstance(each, torch.dtype))
        names = {each: str(each).removeprefix("torch.") for each in kinds}
        return {each: text for each, text in names.items() if text in BY_NAME}
    return find_name("tilelang.language.dtypes", name)
