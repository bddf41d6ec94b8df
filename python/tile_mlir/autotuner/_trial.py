"""How candidates are to be tried."""

import dataclasses
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tile_mlir._support.places import refuse
from tile_mlir.profiler._supply import TensorSupplyType


@dataclass(frozen=True)
class Trial:
    """The keywords of `autotune`."""

    ref_prog: Callable[..., Any] | None = None
    manual_check_prog: Callable[..., Any] | None = None
    skip_check: bool = False
    rtol: float = 1e-2
    atol: float = 1e-2
    max_mismatched_ratio: float = 0.01
    supply_type: TensorSupplyType = TensorSupplyType.Auto
    supply_prog: Callable[..., Any] | None = None
    # In seconds, for one run.
    timeout: float = 30
    # In milliseconds, for timing the reference.
    warmup: float = 25
    rep: float = 100
    # Tile's own: a tuning file, and how many of the model's best to try.
    tuning: str | os.PathLike[str] | None = None
    limit: int = 0
    # Hints, which have no effect.
    backend: str = "event"
    cache_input_tensors: bool = False
    early_stop: bool = False
    early_stop_factor: float = 2.0
    enable_grouped_compile: bool = False
    group_compile_size: int = 2
    use_pipeline: bool = False

    def change(self, **options: Any) -> "Trial":
        """None leaves a keyword as it is."""
        if unknown := [name for name in options if name not in vars(self)]:
            raise refuse(f"the tuner has no option '{unknown[0]}'")
        trial = dataclasses.replace(self, **{k: v for k, v in options.items() if v is not None})
        for name in ("rtol", "atol", "max_mismatched_ratio", "limit"):
            if not 0 <= (value := getattr(trial, name)) < math.inf:
                raise refuse(f"'{name}' must be 0 or more, and finite, found {value}")
        if not trial.timeout > 0:
            raise refuse(f"'timeout' must be above 0, found {trial.timeout}")
        return trial
