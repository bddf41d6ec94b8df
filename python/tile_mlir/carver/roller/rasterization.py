"""The order in which a grid's blocks start."""

import functools
from dataclasses import dataclass

from tile_mlir._support.names import find_name

__all__ = ["NoRasterization", "Rasterization2DRow"]
__getattr__ = functools.partial(find_name, "tilelang.carver.roller.rasterization")


class _OwnInstance(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return instance is cls or super().__instancecheck__(instance)


class NoRasterization(metaclass=_OwnInstance):
    """Row-major order. A hint holds the class itself, since callers test it by `is` as well."""


@dataclass(frozen=True)
class Rasterization2DRow:
    """Panels of so many rows, as `T.use_swizzle(panel_width)` gives."""

    panel_width: int
