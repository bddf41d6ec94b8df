"""What TileLang's test files use. It needs pytest."""

import contextlib
import functools
import importlib.util
import operator
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

from tile_mlir._runtime.cache import disable_cache, enable_cache, is_cache_enabled
from tile_mlir._runtime.pytorch import find_torch
from tile_mlir._support.names import find_name
from tile_mlir._support.places import here
from tile_mlir.backend.target import auto_detect_target, target_is_cdna, target_is_gfx950
from tile_mlir.profiler import torch_assert_close

__all__ = [
    "ascend_backend_compiled",
    "default_target_is_cutedsl",
    "main",
    "requires_ascend",
    "requires_cdna",
    "requires_cuda",
    "requires_cuda_compute_version",
    "requires_cuda_compute_version_eq",
    "requires_cuda_compute_version_ge",
    "requires_cuda_compute_version_gt",
    "requires_cuda_compute_version_le",
    "requires_cuda_compute_version_lt",
    "requires_cuda_or_cdna",
    "requires_cutedsl",
    "requires_gfx950",
    "requires_llvm",
    "requires_metal",
    "requires_package",
    "requires_rocm",
    "set_random_seed",
    "torch_assert_close",
    "without_kernel_cache",
]
__getattr__ = functools.partial(find_name, "tilelang.testing")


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


class _Requirement:
    """A decorator of tests, with or without a call. With no `holds`, it is out of scope."""

    def __init__(self, holds: Callable[[], object] | None, what: str) -> None:
        self._holds = holds
        self._what = what if holds else f"{what}, which is out of scope"

    def marks(self, support_required: str = "compile-and-run") -> list[Any]:
        """Tile compiles for each of its chips on any machine."""
        if support_required == "compile-and-run":
            return [_skip_unless(bool(self._holds and self._holds()), self._what)]
        return [_skip_unless(bool(self._holds) or support_required == "optional", self._what)]

    def __call__(self, test: Callable[..., Any] | None = None, **options: str) -> Any:
        [mark] = self.marks(**options)
        return mark if test is None else mark(test)


def _has_cdna() -> bool:
    return _find_gpu("hip") is not None and target_is_cdna(auto_detect_target())


def ascend_backend_compiled() -> bool:
    return False


def default_target_is_cutedsl() -> bool:
    """Tile never generates CuTe DSL, whatever the target's name."""
    return False


requires_cuda = _Requirement(lambda: _find_gpu("cuda"), "an NVIDIA GPU")
requires_rocm = _Requirement(lambda: _find_gpu("hip"), "an AMD GPU")
requires_cdna = _Requirement(_has_cdna, "a CDNA GPU")
requires_cuda_or_cdna = _Requirement(
    lambda: _find_gpu("cuda") or _has_cdna(), "an NVIDIA or a CDNA GPU"
)
requires_gfx950 = _Requirement(
    lambda: _has_cdna() and target_is_gfx950(auto_detect_target()), "a gfx950"
)
requires_ascend = _Requirement(None, "Ascend")
requires_cutedsl = _Requirement(None, "CuTe DSL")
requires_metal = _Requirement(None, "Metal")
# The reference runs kernels for a CPU.
requires_llvm = _Requirement(lambda: True, "a CPU")


@contextlib.contextmanager
def without_kernel_cache() -> Iterator[None]:
    was_enabled = is_cache_enabled()
    if was_enabled:
        disable_cache()
    try:
        yield
    finally:
        if was_enabled:
            enable_cache()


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
