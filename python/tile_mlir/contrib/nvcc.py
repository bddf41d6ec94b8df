"""Compute capabilities, which are texts such as "9.0". Tile does not use nvcc."""

import functools
from typing import Any

from tile_mlir._jit.targets import Target, get_capability
from tile_mlir._runtime.pytorch import find_torch
from tile_mlir._support.names import find_name
from tile_mlir._support.places import refuse

__getattr__ = functools.partial(find_name, "tilelang.contrib.nvcc")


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


def _get_target_capability(target: Any) -> tuple[int, int]:
    """Below that of any of NVIDIA's chips, if the target is another vendor's."""
    own = Target(target)
    return get_capability(own.arch) if own.kind.name == "cuda" else (0, 0)


def have_bf16(compute_version: str) -> bool:
    return parse_compute_version(compute_version) >= (8, 0)


def have_fp8(compute_version: str) -> bool:
    return parse_compute_version(compute_version) >= (8, 9)


def have_tma(target: Any) -> bool:
    return _get_target_capability(target) >= (9, 0)


have_mbarrier = have_pdl = have_tma


def is_hopper(target: Any) -> bool:
    return _get_target_capability(target) == (9, 0)


def get_cuda_version() -> tuple[int, ...]:
    """That which PyTorch was built with."""
    torch = find_torch()
    if not (torch and torch.version.cuda):
        raise refuse("only a PyTorch that was built for CUDA gives its version, and there is none")
    return tuple(map(int, torch.version.cuda.split(".")))
