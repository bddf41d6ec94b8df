"""These kernels say `import tilelang`, so they run there and under `python -m tile_mlir`."""

import importlib.util
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest


def pytest_addoption(parser):
    parser.addoption("--record", type=Path, help="a folder for the results of each test")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def small(random):
    """Whole numbers, whose sums and products are exact in any order."""
    return lambda *shape, dtype="float16": random.integers(-2, 3, shape).astype(dtype)


@pytest.fixture
def normal(random):
    return lambda *shape, dtype="float32": random.standard_normal(shape).astype(dtype)


def call_on_gpu(kernel, values):
    import torch

    def upload(array):
        dtype = getattr(torch, array.dtype.name)
        return torch.from_numpy(array.view(np.uint8)).cuda().view(dtype)

    def download(tensor):
        name = str(tensor.dtype).removeprefix("torch.")
        return tensor.view(torch.uint8).cpu().numpy().view(getattr(ml_dtypes, name, name))

    copies = [upload(each) if isinstance(each, np.ndarray) else each for each in values]
    result = kernel(*copies)
    for value, copy in zip(values, copies, strict=True):
        if isinstance(value, np.ndarray):
            value[...] = download(copy)
    if isinstance(result, list | tuple):
        return [download(each) for each in result]
    return None if result is None else download(result)


@pytest.fixture
def run(request):
    """Calls a kernel on NumPy arrays, through PyTorch if that has a GPU."""
    has_gpu = importlib.util.find_spec("torch") and __import__("torch").cuda.is_available()
    arrays = []

    def call(kernel, *values):
        result = call_on_gpu(kernel, values) if has_gpu else kernel(*values)
        for each in [*values, *(result if isinstance(result, list) else [result])]:
            if isinstance(each, np.ndarray):
                arrays.append(each.astype(np.float64))
        return result

    yield call
    if folder := request.config.getoption("--record"):
        compiler = importlib.import_module("tilelang").__name__
        (folder / compiler).mkdir(exist_ok=True)
        np.savez(folder / compiler / request.node.name, *arrays)
