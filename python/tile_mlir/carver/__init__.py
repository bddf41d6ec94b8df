"""The hardware model's tiles for a GEMM. It needs no GPU."""

import functools

from tile_mlir._support.names import find_name
from tile_mlir.carver.arch import CDNA, CUDA, RDNA
from tile_mlir.carver.roller import Hint, NoRasterization, Rasterization2DRow
from tile_mlir.carver.template import MatmulTemplate

__all__ = [
    "CDNA",
    "CUDA",
    "RDNA",
    "Hint",
    "MatmulTemplate",
    "NoRasterization",
    "Rasterization2DRow",
]
__getattr__ = functools.partial(find_name, "tilelang.carver")
