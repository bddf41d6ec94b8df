"""What the model recommends."""

import functools
from dataclasses import dataclass

from tile_mlir._support.names import find_name
from tile_mlir.carver.roller.rasterization import NoRasterization, Rasterization2DRow

__all__ = ["Hint", "NoRasterization", "Rasterization2DRow"]
__getattr__ = functools.partial(find_name, "tilelang.carver.roller")


@dataclass
class Hint:
    # The rows and columns of C that a block holds, and that one warp does.
    block: list[int]
    warp: list[int]
    # The step along K.
    rstep: list[int]
    pipeline_stage: int
    rasterization_plan: Rasterization2DRow | type[NoRasterization]
    # Tile's own. The latency is the model's estimate, in milliseconds.
    threads: int
    latency: float
