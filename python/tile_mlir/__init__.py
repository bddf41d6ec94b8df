"""Compile Tile programs, and call them on PyTorch tensors and NumPy arrays."""

from tile_mlir._capi import TileError
from tile_mlir._kernel import Kernel, load, loads

__all__ = ["Kernel", "TileError", "load", "loads"]
