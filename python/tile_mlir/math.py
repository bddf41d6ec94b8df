"""Arithmetic on sizes."""

from typing import Any

from tile_mlir._frontend.tree.integers import ceildiv

__all__ = ["cdiv", "next_power_of_2"]


def cdiv(a: Any, b: Any) -> Any:
    return ceildiv(a, b)


def next_power_of_2(x: int) -> int:
    """The least that is not below `x`."""
    return 1 << max(x - 1, 0).bit_length()
