"""Which 8-bit floats the GPU multiplies."""

from typing import Any

from tile_mlir._frontend.tree.dtypes import DType, as_dtype
from tile_mlir._runtime.kernel import describe_chip

__all__ = ["determine_fp8_type", "determine_torch_fp8_type"]


def determine_fp8_type(fp8_format: str = "e4m3") -> DType:
    """The type of the format "e4m3" or "e5m2", for the chip that is compiled for."""
    if "f8E4M3FNUZ" in describe_chip(None)["factor_types"]:
        return as_dtype(f"float8_{fp8_format}fnuz")
    return as_dtype(f"float8_{fp8_format}")


def determine_torch_fp8_type(fp8_format: str = "e4m3") -> Any:
    return determine_fp8_type(fp8_format).as_torch()
