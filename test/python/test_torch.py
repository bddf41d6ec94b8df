# REQUIRES: gpu, torch
# RUN: %pytest %s --device=cuda
"""The examples against PyTorch, on random data, streams and graphs."""

import pytest
import torch
from support import EXAMPLES, program, resized

import tile_mlir

SIZES = [(1024, 1024, 1024), (200, 136, 328), (77, 131, 99), (136, 264, 0), (136, 264, 24)]


def normal(*shape):
    return torch.randn(shape, device="cuda", dtype=torch.float16)


def run_guarded(kernel, a, b, m, n):
    """Into a poisoned output with sentinels on both sides."""
    memory = torch.full((m * n + 2048,), torch.nan, device="cuda", dtype=torch.float16)
    c = memory[1024:-1024].view(m, n)
    kernel(a, b, c)
    assert memory[:1024].isnan().all()
    assert memory[-1024:].isnan().all()
    return c


def assert_close(found, exact):
    """Within one step of f16, and what an f32 sum of normal terms can lose."""
    torch.testing.assert_close(found.double(), exact, rtol=2**-10, atol=1e-3)


@pytest.mark.parametrize("stages", range(5))
@pytest.mark.parametrize(("m", "n", "k"), SIZES)
class TestExamples:
    def test_gemm(self, stages, m, n, k):
        kernel = tile_mlir.load(EXAMPLES / "gemm.mlir", stages=stages)
        a, b = normal(m, k), normal(k, n)
        assert_close(run_guarded(kernel, a, b, m, n), a.double() @ b.double())

    def test_gemm_relu(self, stages, m, n, k):
        source = resized("gemm_relu.mlir", A=(m, k), B=(k, n), C=(m, n))
        a, b = normal(m, k), normal(k, n)
        found = run_guarded(tile_mlir.loads(source, stages=stages), a, b, m, n)
        assert_close(found, torch.relu(a.double() @ b.double()))

    def test_gemm_nt(self, stages, m, n, k):
        source = resized("gemm_nt.mlir", A=(m, k), B=(n, k), C=(m, n))
        kernel = tile_mlir.loads(source, stages=stages, rasterize=stages % 2)
        a, b = normal(m, k), normal(n, k)
        assert_close(run_guarded(kernel, a, b, m, n), a.double() @ b.double().T)


def test_bf16():
    kernel = tile_mlir.loads((EXAMPLES / "gemm.mlir").read_text().replace("f16", "bf16"))
    a, b = (torch.randint(-2, 3, s, device="cuda").bfloat16() for s in [(300, 264), (264, 520)])
    assert torch.equal(kernel(a, b), (a.float() @ b.float()).bfloat16())


def test_misaligned_address():
    kernel = tile_mlir.load(EXAMPLES / "gemm.mlir")
    a, b = normal(64 * 64 + 1)[1:].view(64, 64), normal(64, 64)
    assert_close(kernel(a, b), a.double() @ b.double())


def test_current_stream():
    kernel = tile_mlir.load(EXAMPLES / "gemm.mlir")
    a, b = torch.zeros(256, 256, device="cuda", dtype=torch.float16), normal(256, 256)
    kernel(a, b)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        # On any other stream the kernel would overtake this.
        torch.cuda._sleep(200_000_000)
        a.fill_(1)
        c = kernel(a, b)
    torch.cuda.synchronize()
    assert_close(c, a.double() @ b.double())


def test_graph_outlives_the_kernel():
    kernel = tile_mlir.load(EXAMPLES / "gemm.mlir")
    a, b = normal(256, 256), normal(256, 256)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        c = kernel(a, b)
    del kernel
    a.normal_()
    graph.replay()
    assert_close(c, a.double() @ b.double())


def test_tensors_on_two_devices():
    with pytest.raises(tile_mlir.TileError, match="all lie on one GPU"):
        tile_mlir.load(EXAMPLES / "gemm.mlir")(normal(8, 8), normal(8, 8).cpu())


@pytest.mark.parametrize("space", ["shared", "fragment"])
def test_past_two_to_the_31_elements(space):
    body = """
        %first = arith.muli %x, %c1024 : index
        tile.fill %t, %value
        tile.copy %t to %Y[%first]
    """
    source = program("value: f16, n: index, Y: ?xf16", body, grid=("%n",), t=f"{space}<1024xf16>")
    y = torch.zeros(3_270_680_000, device="cuda", dtype=torch.float16)
    tile_mlir.loads(source)(3.0, -(-len(y) // 1024), y)
    assert y.min() == y.max() == 3
