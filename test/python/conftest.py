import functools

import pytest

import tile_mlir


def pytest_addoption(parser):
    parser.addoption("--device", default="sim", help="where the numerical tests run")


@pytest.fixture
def device(request):
    return request.config.getoption("--device")


@pytest.fixture
def build(device):
    """Compiles source text for the device under test."""
    return functools.partial(tile_mlir.loads, device=device)
