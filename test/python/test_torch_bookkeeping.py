# REQUIRES: torch
# RUN: %pytest %s --device=auto
"""What PyTorch knows of a call: versions, gradients, traces, memory and contexts."""

import subprocess
import sys

import pytest
import torch
import torch.utils.flop_counter
from torch.fx.experimental.proxy_tensor import make_fx

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError
from tile_mlir.profiler import torch_assert_close

pytestmark = [pytest.mark.usefixtures("jit_here"), pytest.mark.filterwarnings("ignore")]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")
PLACE = "cuda" if torch.cuda.is_available() else "cpu"


def ones(*shape, **options):
    return torch.ones(*shape, device=PLACE, **options)


@T.prim_func
def doubling(X: T.Tensor((4,), T.float32), Y: T.Tensor((4,), T.float32)):
    with T.Kernel(1):
        for i in T.Parallel(4):
            Y[i] = X[i] * 2


@pytest.fixture(params=["first", "repeated"])
def kernels(request):
    """One that returns its result, and one that writes it."""
    made = tile_mlir.compile(doubling, out_idx=1), tile_mlir.compile(doubling)
    if request.param == "repeated":
        for needs_grad in (False, True):
            made[0](ones(4, requires_grad=needs_grad))
            made[1](ones(4, requires_grad=needs_grad), ones(4))
    return made


def test_a_write_is_a_new_version(kernels):
    w, x = ones(4, requires_grad=True), ones(4)
    loss = (w * x).sum()
    kernels[1](ones(4), x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_backward_through_a_bare_call_raises(kernels):
    w, whole = ones(4, requires_grad=True), ones(8)
    kernels[1](w, whole[4:])
    for y in (kernels[0](w), whole[4:]):
        assert y.tolist() == [2] * 4
        with pytest.raises(TileError, match="'doubling' has no backward pass"):
            (w + y).sum().backward()
    with pytest.raises(TileError, match="writes a leaf tensor that requires grad"):
        kernels[1](ones(4), w)
    assert w.tolist() == [1] * 4


def test_views_that_autograd_cannot_write(kernels):
    w = ones(4, requires_grad=True)
    for view in (ones(8).chunk(2)[0], ones(2, 4).unbind()[1]):
        with pytest.raises(TileError, match=r"bookkeeping.py:\d+.*chunk, split, unbind"):
            kernels[1](w, view)
        with torch.no_grad():
            kernels[1](w, view)
        assert view.tolist() == [2] * 4


def test_forward_mode_raises(kernels):
    with torch.autograd.forward_ad.dual_level(), pytest.raises(TileError, match="no backward"):
        kernels[0](torch.autograd.forward_ad.make_dual(ones(4), ones(4)))


def test_wrapped_calls_work(kernels):
    class Double(torch.autograd.Function):
        forward = staticmethod(lambda _, x: kernels[0](x))
        backward = staticmethod(lambda _, grad: kernels[0](grad.contiguous()))

    w = ones(4, requires_grad=True)
    Double.apply(w).sum().backward()
    assert w.grad.tolist() == [2] * 4
    with torch.no_grad():
        assert not kernels[0](w).requires_grad
        kernels[1](w.grad, w)
    with torch.inference_mode():
        kernels[1](w, y := ones(4))
    assert y.tolist() == [8] * 4


@pytest.mark.parametrize(
    "trace",
    [lambda f, x: make_fx(f)(x), lambda f, x: make_fx(f, pre_dispatch=True)(x), torch.jit.trace],
    ids=["make_fx", "pre_dispatch", "jit"],
)
def test_tracers_need_a_custom_op(kernels, trace):
    with pytest.raises(TileError, match="its graph would lack the kernel 'doubling'"):
        trace(lambda x: kernels[0](x), ones(4))

    @torch.library.custom_op("tile_test::double", mutates_args=())
    def double(x: torch.Tensor) -> torch.Tensor:
        return kernels[0](x)

    double.register_fake(torch.empty_like)
    assert trace(lambda x: double(x), ones(4))(3 * ones(4)).tolist() == [6] * 4


def test_other_modes_are_no_tracers(kernels):
    with torch.device(PLACE), torch.utils.flop_counter.FlopCounterMode(display=False):
        assert kernels[0](ones(4)).tolist() == [2] * 4


def test_slices_with_no_memory(kernels):
    whole = ones(16)
    tail = whole[8:12]
    whole.untyped_storage().resize_(0)
    with torch._subclasses.FakeTensorMode():
        fake = ones(16)[8:12]
    for tensor in (tail, fake):
        with pytest.raises(TileError, match=r"argument 'X' (is a .* no memory|must be a plain)"):
            kernels[0](tensor)


def test_an_output_that_is_added_to_starts_at_zero():
    @tile_mlir.jit
    def total(X):
        X: T.Tensor((4,), T.float32)
        Y = T.empty((1,), T.float32)
        with T.Kernel(1):
            for i in T.Parallel(4):
                T.atomic_add(Y[0], X[i])
        return Y

    assert [total(ones(4)).item() for _ in range(4)] == [4] * 4


def test_a_module_follows_its_mode():
    class Layer(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.inner, self.calls = torch.nn.Dropout(0.5), 0

        @tile_mlir.jit
        def scale(self, X):
            X: T.Tensor((4,), T.float32)
            Y = T.empty((4,), T.float32)
            traces.append(self.training)
            with T.Kernel(1):
                for i in T.Parallel(4):
                    Y[i] = X[i] * (self.inner.p if self.training else 1.0)
            return Y

        def forward(self, x):
            self.calls += 1
            return self.scale(x)[0].item()

    layer, traces = Layer(), []
    assert [layer.train(mode)(ones(4)) for mode in (True, False)] == [0.5, 1]
    count = len(traces)
    assert [layer.train(mode)(ones(4)) for mode in (True, False)] == [0.5, 1]
    assert len(traces) == count
    layer.inner.p = 0.25
    assert layer.train()(ones(4)) == 0.25


@pytest.mark.parametrize("broken", [torch.nan, torch.inf])
def test_no_share_of_mismatches_excuses_nan(broken):
    found = ones(1000, 8)
    found[5] = broken
    with pytest.raises(AssertionError, match=r"at \(5, 0\)"):
        torch_assert_close(found, ones(1000, 8), max_mismatched_ratio=0.01)


def test_jax_arrays_are_not_written():
    jax = pytest.importorskip("jax")
    x, y = (jax.device_put(jax.numpy.ones(4), jax.devices("cpu")[0]) for _ in range(2))
    with pytest.raises(TileError, match=r"'Y' is written, but .* is immutable"):
        tile_mlir.compile(doubling)(x, y)
    assert tile_mlir.compile(doubling, out_idx=1)(x).tolist() == [2] * 4


def test_tile_may_be_imported_first():
    subprocess.run([sys.executable, "-c", "import tile_mlir, torch"], check=True)


@needs_gpu
def test_a_forked_child_can_use_the_gpu():
    script = f"""
import os, torch, tile_mlir
tile_mlir.loads({doubling.script()!r}, target="sm_90a")
if os.fork() == 0:
    os._exit(torch.ones(1, device="cuda").item() != 1)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@needs_gpu
def test_a_green_context(kernels):
    x, y = ones(4), ones(4)
    green = torch.cuda.green_contexts.GreenContext.create(num_sms=16, device_id=0)
    torch.cuda.synchronize()
    green.set_context()
    try:
        for value in (3, 4):
            torch.cuda._sleep(100_000_000)
            kernels[1](x.fill_(value), y)
            assert y.tolist() == [2 * value] * 4
    finally:
        green.pop_context()
    with torch.cuda.stream(green.Stream()):
        torch.cuda._sleep(100_000_000)
        kernels[1](x.fill_(5), y)
        assert y.tolist() == [10] * 4


@needs_gpu
def test_workspaces_come_from_pytorch():
    @tile_mlir.jit
    def through(X, size: T.int64):
        X: T.Tensor((4,), T.float32)
        Y, scratch = T.empty((4,), T.float32), T.alloc_global((size,), T.float32)
        with T.Kernel(1):
            T.copy(X, scratch[:4])
        with T.Kernel(1):
            T.copy(scratch[:4], Y)
        return Y

    x = ones(4)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert through(x, 1 << 20).tolist() == [1] * 4
    assert torch.cuda.max_memory_allocated() >= before + (4 << 20)
    assert torch.cuda.memory_allocated() == before
    with pytest.raises(torch.OutOfMemoryError):
        through(x, 1 << 40)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = through(x, 1 << 20)
    x.fill_(3)
    graph.replay()
    assert y.tolist() == [3] * 4
