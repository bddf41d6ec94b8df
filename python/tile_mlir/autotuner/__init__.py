"""Choosing a kernel's compile-time values by trying them."""

import functools

from tile_mlir._support.names import find_name
from tile_mlir.autotuner._decorator import autotune
from tile_mlir.autotuner._tuner import AutoTuner, AutotuneResult
from tile_mlir.autotuner.capture import get_autotune_inputs, set_autotune_inputs

__all__ = ["AutoTuner", "AutotuneResult", "autotune", "get_autotune_inputs", "set_autotune_inputs"]
__getattr__ = functools.partial(find_name, "tilelang.autotuner")
