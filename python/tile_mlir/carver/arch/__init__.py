"""The chips that hints can be for."""

import functools
from typing import Any

from tile_mlir._jit.targets import Target
from tile_mlir._runtime.kernel import describe_chip
from tile_mlir._support.names import find_name
from tile_mlir._support.places import refuse

__all__ = ["CDNA", "CUDA", "RDNA", "TileDevice", "auto_infer_current_arch", "get_arch"]
__getattr__ = functools.partial(find_name, "tilelang.carver.arch")


class TileDevice:
    """The chip that `target` names, or else the one that a kernel would be compiled for."""

    # How the names of its chips start, and which one stands in if the machine has none.
    _family = ""
    _usual = ""

    def __init__(self, target: Any = "auto") -> None:
        named = Target(target).choose_chip()
        facts = describe_chip(named)
        if not facts["name"].startswith(self._family):
            if named:
                raise refuse(f"{named} is no {type(self).__name__} chip")
            facts = describe_chip(self._usual)
        self.name: str = facts["name"]
        self.warp_size: int = facts["warp_size"]
        self.smem_cap: int = facts["shared_bytes"]
        self.compute_max_core: int = facts["multiprocessors"]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


class CUDA(TileDevice):
    _family, _usual = "sm_", "sm_90a"


class CDNA(TileDevice):
    _family, _usual = "gfx9", "gfx942"


class RDNA(TileDevice):
    _family, _usual = "gfx1", "gfx1100"


def get_arch(target: Any = "cuda") -> TileDevice:
    name = TileDevice(target).name
    return next(kind for kind in (CUDA, CDNA, RDNA) if name.startswith(kind._family))(name)


def auto_infer_current_arch() -> TileDevice:
    return get_arch("auto")
