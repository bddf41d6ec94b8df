"""Which 8-bit floats the GPU multiplies."""

import contextlib
from typing import Any

from tile_mlir._frontend.tree.dtypes import DType, as_dtype
from tile_mlir._runtime.kernel import describe_chip
from tile_mlir._runtime.pytorch import find_torch_cuda

__all__ = ["determine_fp8_type", "determine_torch_fp8_type"]


def determine_fp8_type(fp8_format: str = "e4m3", device: Any = None) -> DType:
    """The type of the format "e4m3" or "e5m2", for the chip that is compiled for on `device`."""
    cuda = None if device is None or str(device) == "cpu" else find_torch_cuda()
    with cuda.device(device) if cuda else contextlib.nullcontext():
        factor_types = describe_chip(None)["factor_types"]
    if "f8E4M3FNUZ" in factor_types:
        return as_dtype(f"float8_{fp8_format}fnuz")
    return as_dtype(f"float8_{fp8_format}")


def determine_torch_fp8_type(fp8_format: str = "e4m3", device: Any = None) -> Any:
    return determine_fp8_type(fp8_format, device).as_torch()
