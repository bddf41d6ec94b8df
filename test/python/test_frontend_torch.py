# REQUIRES: torch
# RUN: %pytest %s --device=auto
"""Python kernels on PyTorch's tensors, on a GPU if there is one."""

import subprocess
import sys

import pytest
import torch
from support import EXAMPLES

import tile_mlir
import tile_mlir.language as T
from tile_mlir.profiler import do_bench

pytestmark = [pytest.mark.usefixtures("jit_here"), pytest.mark.filterwarnings("ignore:running")]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")


@pytest.fixture
def place(device):
    return "cuda" if torch.cuda.is_available() and device in ("auto", "cuda") else "cpu"


@pytest.fixture
def double():
    @tile_mlir.jit
    def double(X, dtype=torch.float32):
        N = T.const("N")
        X: T.Tensor((N,), dtype)
        Y = T.empty((N,), dtype)
        with T.Kernel(T.ceildiv(N, 128)) as bx:
            for i in T.Parallel(128):
                Y[bx * 128 + i] = X[bx * 128 + i] * 2
        return Y

    return double


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.uint8, torch.bool, torch.float8_e5m2])
def test_types(double, place, dtype):
    x = torch.arange(300, device=place).remainder(5).to(dtype)
    y = double(x, dtype)
    assert (y.dtype, y.device) == (dtype, x.device)
    assert torch.equal(y.float(), (x.float() * 2).to(dtype).float())


def test_a_repeated_call_sees_what_has_changed(place):
    @tile_mlir.jit
    def head(X, n: T.int32, offset: T.float32):
        size, step = T.dynamic("size, step")
        X: T.StridedTensor((size,), (step,), T.float32)
        Y = T.empty(n)
        with T.Kernel(n) as bx:
            Y[bx] = X[bx] + offset
        return Y

    x = torch.arange(20.0, device=place)
    calls = [(x[:8], 4, 0), (x[1:9], 4, 0.5), (x[:8], 6, 0), (x[:16:2], 6, 0), (x[:8], 4, 1)]
    results = [head(*each) for each in calls * 2]
    for (source, n, offset), found in zip(calls * 2, results, strict=True):
        assert torch.equal(found, source[:n] + offset)
    with pytest.raises(tile_mlir.TileError, match="'X' must hold float32, found int32"):
        head(x[:8].int(), 4, 0)
    with pytest.raises(tile_mlir.TileError, match="'offset' must be a number"):
        head(x[:8], 4, None)


def test_a_tensor_with_no_data_is_refused(double):
    with pytest.raises(tile_mlir.TileError, match=r"'X' must be a plain tensor .* on meta"):
        double(torch.empty(8, device="meta"))


def test_the_profiler(double):
    profiler = double.compile(N=1000).get_profiler(tile_mlir.TensorSupplyType.Normal)
    profiler.assert_allclose(lambda x: x * 2, atol=0, rtol=0)
    with pytest.raises(AssertionError, match=r"of 1000 elements differ"):
        profiler.assert_allclose(lambda x: x * 3)
    with pytest.warns(UserWarning, match="1 of 1000 elements differ"):
        profiler.assert_allclose(lambda x: torch.cat([x[:1] + 99, x[1:] * 2]))
    assert 0 < profiler.do_bench(warmup=1, rep=1) < 1000
    low, high = do_bench(profiler.run_once, warmup=1, _n_repeat=5, quantiles=[0.2, 0.8])
    assert 0 < low <= high


def test_the_custom_op():
    output = subprocess.check_output([sys.executable, EXAMPLES / "python" / "custom_op.py"])
    assert b"match PyTorch" in output


@needs_gpu
def test_streams_and_graphs(double):
    x = torch.zeros(4096, device="cuda")
    double(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        # On any other stream the kernel would overtake this.
        torch.cuda._sleep(200_000_000)
        y = double(x.fill_(1))
    torch.cuda.synchronize()
    assert (y == 2).all()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = double(x)
    x.fill_(4)
    graph.replay()
    assert (y == 8).all()


@needs_gpu
def test_dlpack_on_the_gpu(double):
    class Producer:
        def __init__(self, tensor):
            self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__

    kernel = tile_mlir.loads(double.compile(N=4096).mlir)
    x, y = torch.zeros(2, 4096, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        kernel(Producer(x.fill_(1)), Producer(y))
        assert (y == 2).all()
