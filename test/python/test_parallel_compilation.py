# RUN: %pytest %s
"""`par_compile`, of functions and of a jitted function's configs."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError
from tile_mlir._runtime import capi
from tile_mlir.backend.target import Target

pytestmark = pytest.mark.usefixtures("jit_here")
X = np.arange(64, dtype=np.int32)


def make(factor, scratch=64):
    @T.prim_func
    def scale(X: T.Tensor((64,), "int32"), Y: T.Tensor((64,), "int32")):
        with T.Kernel(1, threads=64):
            tile = T.alloc_shared((scratch,), "int32")
            T.copy(X[0], tile)
            for i in T.Parallel(64):
                Y[i] = tile[i] * factor

    return scale


def test_functions_keep_their_order():
    kernels = tile_mlir.par_compile(map(make, range(5)), out_idx=[1], num_workers=2)
    assert_array_equal([kernel(X) for kernel in kernels], np.outer(range(5), X))


def test_compilations_overlap(monkeypatch):
    create, meeting = capi.create, threading.Barrier(2, timeout=60)
    monkeypatch.setattr(capi, "create", lambda *each: (meeting.wait(), create(*each))[1])
    with Target("sm_86"):
        kernels = tile_mlir.par_compile([make(1), make(2)], num_workers=2, device="sim")
    assert [kernel.target for kernel in kernels] == ["sm_86"] * 2


def test_a_later_call_reuses_the_kernel():
    build = tile_mlir.jit(make, out_idx=[1])
    kernels = build.par_compile([{"factor": 2}, (3, 128)], executor="process")
    assert_array_equal(kernels[1](X), X * 3)
    assert build(2) is kernels[0]


def test_the_eager_style():
    @tile_mlir.jit
    def fill(Y, value):
        N = T.const("N")
        Y: T.Tensor((N,), "int32")
        with T.Kernel(1, threads=64):
            for i in T.Parallel(N):
                Y[i] = value

    y = X.copy()
    for kernel, n in zip(
        fill.par_compile({"N": n, "value": n} for n in (4, 2)), (4, 2), strict=True
    ):
        kernel(y[:n])
    assert y[:5].tolist() == [2, 2, 4, 4, 4]


def test_failures(caplog):
    build = tile_mlir.jit(make, out_idx=[1], device="sim")
    configs = [(1, 1 << 20), (2,), (None,)]
    kernels = build.par_compile(configs, ignore_error=True)
    assert [each is None for each in kernels] == [True, False, True]
    assert "kernel 0 was not compiled" in caplog.text
    caplog.clear()
    tile_mlir.set_log_level("error")
    build.par_compile(configs[2:], ignore_error=True)
    tile_mlir.set_log_level(0)
    assert not caplog.text
    with pytest.raises(TileError, match="shared memory"):
        build.par_compile(configs[:2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"configs": [2]}, "a dict or a tuple"),
        ({"configs": [], "num_workers": 0}, "1 or more"),
        ({"configs": [], "executor": "fiber"}, "'thread' or 'process'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(TileError, match=rf"compilation.py:\d+:\d+: error: .*{message}"):
        tile_mlir.jit(make).par_compile(**options)
