# REQUIRES: torch
# RUN: %pytest %s
"""`jit` follows the tensors that a trace has read, and PyTorch's settings, and no more."""

import gc
import weakref

import pytest
import torch

import tile_mlir
import tile_mlir.language as T

pytestmark = [pytest.mark.usefixtures("jit_here"), pytest.mark.filterwarnings("ignore")]


def follow(get, decorate=lambda function: function):
    """Gives a call that returns the traced value of `get()`, and a list with an item a trace."""
    traces = []

    @decorate
    @tile_mlir.jit
    def scale(X, threads=32):
        X: T.Tensor((1,), T.float32)
        Y = T.empty((1,), T.float32)
        traces.append(threads)
        with T.Kernel(1, threads=threads):
            Y[0] = X[0] * get()
        return Y

    return lambda: scale(torch.ones(1, dtype=torch.float32)).item(), traces


@pytest.mark.parametrize(
    "change",
    [
        lambda module: torch.nn.init.constant_(module.factor, 3),
        lambda module: module.factor.data.fill_(3),
        lambda module: setattr(module.factor, "data", torch.tensor(3.0)),
        lambda module: setattr(module, "factor", torch.nn.Parameter(torch.tensor(3.0))),
    ],
)
def test_a_parameter_that_is_read(change):
    module = torch.nn.Module()
    module.factor = torch.nn.Parameter(torch.tensor(2.0))
    call, _ = follow(lambda: float(module.factor))
    assert call() == 2
    change(module)
    assert call() == 3


def test_global_settings():
    call, _ = follow(lambda: 2 if torch.is_grad_enabled() else 3)
    assert call() == 2
    with torch.no_grad():
        assert call() == 3


def test_a_tensor_that_is_only_measured():
    module = torch.nn.Module()
    module.cache = torch.zeros(2)
    call, traces = follow(lambda: module.cache.shape[0])
    assert call() == 2
    count, first = len(traces), weakref.ref(module.cache.add_(1))
    module.cache = torch.ones(2)
    gc.collect()
    assert (call(), len(traces), first()) == (2, count, None)
    module.cache = torch.ones(3)
    assert call() == 3


def test_the_same_kernel_is_not_tuned_again(capsys):
    settings = {"factor": 2, "other": 0}
    tune = tile_mlir.autotune(configs=[{"threads": 32}, {"threads": 64}])
    call, _ = follow(lambda: settings["factor"], tune)
    assert call() == 2
    assert capsys.readouterr().err
    settings["other"] = 1
    assert call() == 2
    assert not capsys.readouterr().err
    settings["factor"] = 3
    assert call() == 3
