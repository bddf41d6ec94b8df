"""What TileLang's test files use. It needs pytest."""

import functools
import importlib.util
import operator
import random
import sys
from collections.abc import Callable
from typing import Any

from tile_mlir._support.places import here, refuse_name
from tile_mlir.profiler import torch_assert_close
from tile_mlir.profiler._supply import find_torch

__all__ = [
    "main",
    "requires_cuda",
    "requires_cuda_compute_version",
    "requires_cuda_compute_version_eq",
    "requires_cuda_compute_version_ge",
    "requires_cuda_compute_version_gt",
    "requires_cuda_compute_version_le",
    "requires_cuda_compute_version_lt",
    "requires_package",
    "requires_rocm",
    "set_random_seed",
    "torch_assert_close",
]
__getattr__ = functools.partial(refuse_name, "tilelang.testing")


def main() -> None:
    """Runs the tests of the file that calls it."""
    import pytest

    sys.exit(pytest.main([here().file, *sys.argv[1:]]))


def set_random_seed(seed: int = 42) -> None:
    random.seed(seed)
    if importlib.util.find_spec("numpy"):
        importlib.import_module("numpy").random.seed(seed)
    if torch := find_torch():
        torch.manual_seed(seed)


def _skip_unless(holds: bool, what: str) -> Any:
    import pytest

    return pytest.mark.skipif(not holds, reason=f"it needs {what}")


def _find_gpu(toolkit: str) -> tuple[int, int] | None:
    """Its compute capability, if PyTorch has one through this toolkit."""
    torch = find_torch()
    if not (torch and torch.cuda.is_available() and getattr(torch.version, toolkit)):
        return None
    major, minor = torch.cuda.get_device_capability()
    return major, minor


def requires_cuda(test: Callable[..., Any]) -> Any:
    return _skip_unless(_find_gpu("cuda") is not None, "an NVIDIA GPU")(test)


def requires_rocm(test: Callable[..., Any]) -> Any:
    return _skip_unless(_find_gpu("hip") is not None, "an AMD GPU")(test)


def requires_package(*packages: str) -> Any:
    return _skip_unless(all(map(importlib.util.find_spec, packages)), " and ".join(packages))


def requires_cuda_compute_version(
    major_version: int, minor_version: int = 0, mode: str = "ge"
) -> Any:
    found = _find_gpu("cuda")
    holds = found is not None and getattr(operator, mode)(found, (major_version, minor_version))
    return _skip_unless(holds, f"a compute capability {mode} {major_version}.{minor_version}")


requires_cuda_compute_version_eq = functools.partial(requires_cuda_compute_version, mode="eq")
requires_cuda_compute_version_ge = functools.partial(requires_cuda_compute_version, mode="ge")
requires_cuda_compute_version_gt = functools.partial(requires_cuda_compute_version, mode="gt")
requires_cuda_compute_version_le = functools.partial(requires_cuda_compute_version, mode="le")
requires_cuda_compute_version_lt = functools.partial(requires_cuda_compute_version, mode="lt")
