"""Which 8-bit floats the GPU multiplies."""

import os
from typing import Any

from tile_mlir._frontend.dtypes import DType, as_dtype

__all__ = ["determine_fp8_type", "determine_torch_fp8_type"]


def _find_amd_chip() -> str:
    import torch

    is_amd = torch.version.hip and torch.cuda.is_available()
    return str(torch.cuda.get_device_properties(0).gcnArchName) if is_amd else ""


def determine_fp8_type(fp8_format: str = "e4m3") -> DType:
    """The type of the format "e4m3" or "e5m2", for $TILE_TARGET or else PyTorch's GPU."""
    if (os.environ.get("TILE_TARGET") or _find_amd_chip()).startswith("gfx942"):
        return as_dtype(f"float8_{fp8_format}fnuz")
    return as_dtype(f"float8_{fp8_format}")


def determine_torch_fp8_type(fp8_format: str = "e4m3") -> Any:
    return determine_fp8_type(fp8_format).as_torch()
