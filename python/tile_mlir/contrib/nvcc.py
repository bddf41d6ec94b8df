"""Compute capabilities, which are texts such as "9.0". Tile does not use nvcc."""

import functools
from typing import Any

from tile_mlir._jit.targets import Target, get_capability
from tile_mlir._support.places import refuse_name

__all__ = ["get_target_arch", "get_target_compute_version", "parse_compute_version"]
__getattr__ = functools.partial(refuse_name, "tilelang.contrib.nvcc")


def get_target_compute_version(target: Any = None) -> str:
    """That of the target, or else of the chip that is compiled for."""
    target = Target(target)
    if target.kind.name != "cuda":
        raise ValueError(f"the target {target} has no compute capability; only NVIDIA's have")
    major, minor = get_capability(target.arch)
    return f"{major}.{minor}"


def parse_compute_version(compute_version: str) -> tuple[int, int]:
    major, minor, *_ = *compute_version.split("."), ""
    if not (major.isdigit() and minor.isdigit()):
        raise RuntimeError(f"a compute capability looks like '9.0', found {compute_version!r}")
    return int(major), int(minor)


def get_target_arch(compute_version: str | tuple[int, int]) -> str:
    """What follows "sm_". From Hopper on, that includes the chip's own features."""
    if isinstance(compute_version, str):
        compute_version = parse_compute_version(compute_version)
    major, minor = compute_version
    return f"{major}{minor}{'a' if major >= 9 else ''}"
