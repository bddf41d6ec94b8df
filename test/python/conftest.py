import functools

import pytest

import tile_mlir


def pytest_addoption(parser):
    parser.addoption("--device", default="sim", help="where the numerical tests run")
    parser.addoption("--target", default="sm_90a", help="the chip that they are compiled for")


@pytest.fixture
def device(request):
    return request.config.getoption("--device")


@pytest.fixture
def target(request):
    return request.config.getoption("--target")


@pytest.fixture
def build(device, target):
    """Compiles source text for the device and the chip under test."""
    return functools.partial(tile_mlir.loads, device=device, target=target)
