import ctypes

import numpy as np
import pytest
from support import SCHEDULES, poison

import tile_mlir


def pytest_addoption(parser):
    parser.addoption("--device", default="sim", help="where the numerical tests run")
    parser.addoption("--target", default="sm_90a", help="the chip that they are compiled for")


def repeats_another_schedule(item):
    options = item.callspec.params.get("options") if hasattr(item, "callspec") else None
    if not any(options is each for each in SCHEDULES.values()):
        return False
    # The reference runs the serial loop, and only Hopper has TMA and a producer warp to disable.
    if item.config.getoption("--device") == "cpu":
        return options is not SCHEDULES["2"]
    is_portable = item.config.getoption("--target") != "sm_90a"
    return is_portable and options.get("disable") in ("tma", "roles")


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not repeats_another_schedule(item)]


@pytest.fixture(autouse=True)
def poisoned_outputs(monkeypatch):
    """An array that a call allocates could otherwise hold an earlier call's right answer."""
    allocate = tile_mlir._runtime.arrays.allocate

    def allocate_poisoned(*arguments, is_zeroed=False):
        output = allocate(*arguments, is_zeroed)
        if isinstance(output, np.ndarray) and not is_zeroed:
            output[...] = poison(dtype=output.dtype)
        return output

    monkeypatch.setattr(tile_mlir._runtime.arrays, "allocate", allocate_poisoned)


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.setenv("TILE_CACHE_DIR", "")


@pytest.fixture
def printed(capfd):
    """The lines so far, sorted. The driver leaves a GPU's in C's buffer."""

    def read():
        ctypes.CDLL(None).fflush(None)
        return sorted(capfd.readouterr().out.splitlines())

    return read


@pytest.fixture
def device(request):
    return request.config.getoption("--device")


@pytest.fixture
def target(request):
    return request.config.getoption("--target")


@pytest.fixture
def jit_here(device, target, monkeypatch):
    """Python kernels are compiled for the device and the chip under test."""
    monkeypatch.setenv("TILE_DEVICE", device)
    monkeypatch.setenv("TILE_TARGET", target)


@pytest.fixture
def build(device, target):
    """Compiles source text for the device and the chip under test."""

    def build_here(source, **options):
        return tile_mlir.loads(source, **{"device": device, "target": target} | options)

    return build_here
