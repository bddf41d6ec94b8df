"""Which target kernels are compiled for."""

import functools
from typing import Any

from tile_mlir._jit.targets import Target
from tile_mlir._support.places import refuse_name

__all__ = ["Target", "auto_detect_target", "determine_target"]
__getattr__ = functools.partial(refuse_name, "tilelang.backend.target")


def auto_detect_target() -> Target:
    """That of $TILE_TARGET, or else of the current GPU, or else Tile's default."""
    return Target(Target("cuda").arch)


def determine_target(target: Any = "auto", return_object: bool = False) -> Any:
    """Resolves "auto". Any other target is checked, and given back as it is or as an object."""
    if target == "auto":
        return Target.current() or auto_detect_target()
    checked = Target(target)
    return checked if return_object else target
