"""How candidates are to be tried."""

import functools
import hashlib
import marshal
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.places import refuse
from tile_mlir._supply import TensorSupplyType


def _identify(function: Any) -> object:
    """Differs between functions, and is the same in each process where that is simple."""
    if isinstance(function, functools.partial):
        return _identify(function.func), function.args, function.keywords
    if not hasattr(function, "__code__"):
        return function
    # Later versions of the format depend on which objects have other references.
    code = hashlib.sha256(marshal.dumps(function.__code__, 2)).hexdigest()
    cells = [each.cell_contents for each in function.__closure__ or ()]
    return code, function.__defaults__, [each for each in cells if isinstance(each, int | float)]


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

    def __post_init__(self) -> None:
        for name in ("rtol", "atol", "max_mismatched_ratio", "limit"):
            if not 0 <= (value := getattr(self, name)) < math.inf:
                raise refuse(f"'{name}' must be 0 or more, and finite, found {value}")
        if not self.timeout > 0:
            raise refuse(f"'timeout' must be above 0, found {self.timeout}")

    def name_check(self) -> str:
        """Changes when the way to check does, and so makes an earlier search a miss."""
        functions = self.ref_prog, self.manual_check_prog, self.supply_prog
        return ascii([*map(_identify, functions), self.supply_type])
