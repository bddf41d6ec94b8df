# RUN: env %fake_cuda TILE_PTXAS= %pytest %s
"""A process that launches and compiles for long holds no more memory, on the host or the GPU."""

import ctypes
import gc
import resource
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from support import OnGpu, program

import tile_mlir
from tile_mlir._runtime import capi

MIB = 1 << 20
THREADS = 4
pool = ThreadPoolExecutor(THREADS)
try:
    cuda = ctypes.CDLL("libcuda.so.1")
except OSError:
    pytest.skip("it needs a CUDA driver, or the fake one", allow_module_level=True)
IS_FAKE = hasattr(cuda, "fakeNextUnload")
# It has tensor maps and a workspace.
SOURCE = program(
    "X: 64x64xf32, Y: 64x64xf32",
    """
    tile.copy %X[%c0, %c0] to %t
    tile.copy %t to %W[%c0, %c0]
    tile.copy %W[%c0, %c0] to %t
    tile.copy %t to %Y[%c0, %c0]
    """,
    host="%W = tile.workspace : memref<64x64xf32>\n",
    t="shared<64x64xf32>",
)


def load(_=None):
    return tile_mlir.loads(SOURCE, device="cuda")


def allocate():
    """NumPy only carries the address."""
    context, address = ctypes.c_void_p(), ctypes.POINTER(ctypes.c_float)()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(MIB)) == 0
    return OnGpu(np.ctypeslib.as_array(address, (64, 64)))


def measure():
    """The bytes that the process holds on the host, and those that are free on the GPU."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuCtxSynchronize() == 0
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize(), free.value


@contextmanager
def growing_at_most(host, gpu):
    held, free = measure()
    yield
    now_held, now_free = measure()
    print(f"grew by {now_held - held} bytes on the host, and {free - now_free} on the GPU")
    assert now_held - held <= host
    assert free - now_free <= gpu


def launch_on(stream, patch):
    """Calls then return without waiting, as they do under PyTorch."""
    patch.setattr(capi, "launch_and_wait", lambda *values: capi.launch(*values, stream))


def test_launches(monkeypatch):
    launch_on(None, monkeypatch)
    kernel, x, y = load(), allocate(), allocate()
    for _ in range(1000):
        kernel(x, y)
    with growing_at_most(host=MIB, gpu=0):
        for _ in range(100_000):
            kernel(x, y)


def compile_and_drop(count, *tensors):
    for _ in range(count // THREADS):
        for kernel in pool.map(load, range(THREADS)):
            kernel(*tensors)


def test_compiles():
    x, y = allocate(), allocate()
    compile_and_drop(64, x, y)
    # A batch of modules may be waiting to be unloaded.
    with growing_at_most(host=4 * MIB, gpu=16 * MIB):
        compile_and_drop(500, x, y)


def test_a_graph_keeps_its_code_and_a_capture_does_not_wait(monkeypatch):
    x, y = allocate(), allocate()
    stream, graph, replay = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    dropped = list(pool.map(load, range(20)))
    for kernel in dropped:
        kernel(x, y)
    assert cuda.cuStreamCreate(ctypes.byref(stream), 1) == 0
    assert cuda.cuStreamBeginCapture_v2(stream, 0) == 0
    del dropped, kernel
    with monkeypatch.context() as patch:
        launch_on(stream, patch)
        load()(x, y)
    assert cuda.cuStreamEndCapture(stream, ctypes.byref(graph)) == 0
    compile_and_drop(40, x, y)
    assert cuda.cuGraphInstantiateWithFlags(ctypes.byref(replay), graph, ctypes.c_uint64(0)) == 0
    assert cuda.cuGraphLaunch(replay, stream) == cuda.cuCtxSynchronize() == 0


def test_another_streams_capture_survives_unloading_and_workspaces(monkeypatch):
    x, y = allocate(), allocate()
    own, captured, graph = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    assert cuda.cuStreamCreate(ctypes.byref(own), 1) == 0
    assert cuda.cuStreamCreate(ctypes.byref(captured), 1) == 0
    launch_on(own, monkeypatch)
    compile_and_drop(40, x, y)
    with growing_at_most(host=4 * MIB, gpu=20 * MIB):
        assert cuda.cuStreamBeginCapture_v2(captured, 0) == 0
        compile_and_drop(60, x, y)
        assert cuda.cuStreamEndCapture(captured, ctypes.byref(graph)) == 0


@pytest.mark.skipif(not IS_FAKE, reason="it steers the fake driver")
def test_unloading_neither_stops_nor_fails_a_launch(monkeypatch):
    launch_on(None, monkeypatch)
    x, y = allocate(), allocate()
    warm, cold, *dropped = pool.map(load, range(18))
    for kernel in (warm, *dropped):
        kernel(x, y)
    del dropped, kernel
    gc.collect()
    finished = []

    @ctypes.CFUNCTYPE(ctypes.c_int)
    def fail_after_another_thread_has_launched():
        finished.extend(wait([pool.submit(warm, x, y)], timeout=10).done)
        return 900

    cuda.fakeNextUnload(fail_after_another_thread_has_launched)
    cold(x, y)
    assert [each.exception() for each in finished] == [None]


def test_a_kernel_is_loaded_again_after_a_reset(capfd):
    kernel, x = load(), np.ones((64, 64), np.float32)
    kernel(x)
    assert cuda.cuDevicePrimaryCtxReset_v2(0) == 0
    capfd.readouterr()
    result = kernel(x)
    assert "load ptx" in capfd.readouterr().err if IS_FAKE else np.array_equal(result, x)
