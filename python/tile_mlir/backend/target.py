"""Which target kernels are compiled for."""

import functools
import re
from collections.abc import Callable
from typing import Any

from tile_mlir._jit.targets import Target
from tile_mlir._support.names import find_name

__getattr__ = functools.partial(find_name, "tilelang.backend.target")


def auto_detect_target() -> Target:
    """That of a `with` or the environment, or else the current GPU's, or else Tile's default."""
    return Target(Target().arch)


def determine_target(target: Any = "auto", return_object: bool = False) -> Any:
    """Resolves "auto". Any other target is checked, and given back as it is or as an object."""
    if target == "auto":
        return Target.current() or auto_detect_target()
    checked = Target(target)
    return checked if return_object else target


def check_cuda_availability() -> bool:
    """Whether kernels are compiled for one of NVIDIA's chips, unless they name another."""
    return target_is_cuda(auto_detect_target())


def check_hip_availability() -> bool:
    return target_is_hip(auto_detect_target())


def _define_family(pattern: str) -> Callable[[Any], bool]:
    """The pattern is for the names of its chips."""

    def includes(target: Any) -> bool:
        own = Target(target)
        return own.kind.name != "llvm" and re.fullmatch(pattern, own.arch) is not None

    return includes


target_is_cuda = _define_family(r"sm_.*")
target_is_volta = _define_family(r"sm_7[0-4]")
target_is_turing = _define_family(r"sm_75")
target_is_ampere = _define_family(r"sm_8\d")
target_is_hopper = _define_family(r"sm_9\da?")
target_is_sm120 = _define_family(r"sm_12\d[af]?")
target_is_hip = _define_family(r"gfx.*")
target_is_cdna = _define_family(r"gfx9..")
target_is_rdna = _define_family(r"gfx1[12]..")
target_is_gfx950 = _define_family(r"gfx950")


def target_get_warp_size(target: Any) -> int:
    return int(Target(target).describe()["warp_size"])
