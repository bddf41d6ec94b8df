# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
import functools

import numpy as np
import pytest
from support import (
    EXAMPLES,
    assert_paths,
    assert_same,
    each_schedule,
    integers,
    matmul,
    poison,
    resized,
)


def check_gemm(kernel, m, n, k):
    a, b, c = integers(m, k), integers(k, n, seed=1), poison(m, n, dtype=np.float16)
    kernel(a, b, c)
    assert_same(c, matmul(a, b))


@pytest.fixture
def build_gemm(build, target):
    """Four stages of the example's own tiles fit only Hopper."""
    sizes = {} if target == "sm_90a" else {"block_N": 128, "block_K": 32}
    return functools.partial(build, (EXAMPLES / "gemm.mlir").read_text(), **sizes)


@each_schedule
def test_gemm_with_every_number_of_iterations(build_gemm, options):
    kernel = build_gemm(**options)
    assert_paths(kernel, options)
    for iterations in range(1, 10):
        check_gemm(kernel, 200, 520, 64 * iterations - 8)


@pytest.mark.parametrize(
    "sizes",
    [(1, 8, 8), (512, 1024, 0), (0, 8, 8), (8, 0, 8), (77, 131, 511), (130, 260, 66), (1, 1, 1)],
)
def test_gemm_at_odd_sizes(build_gemm, sizes):
    check_gemm(build_gemm(), *sizes)


@pytest.mark.parametrize(
    ("block_m", "block_n", "block_k", "threads"),
    [
        *[(64, width, 32, 128) for width in (8, 24, 48, 96, 176, 192)],
        *[(192, 96, 48, threads) for threads in (32 * 3, 128, 256, 384, 512)],
        (128, 128, 16, 128),
        (128, 64, 128, 256),
        (256, 128, 64, 512),
        (256, 256, 32, 1024),
        (64, 512, 32, 256),
        (320, 64, 32, 128),
        (8, 16, 64, 256),
        (64, 64, 8, 128),
        (64, 64, 24, 128),
        (30, 10, 7, 32),
    ],
)
def test_gemm_with_any_tile(build, block_m, block_n, block_k, threads):
    kernel = build(
        (EXAMPLES / "gemm.mlir").read_text(),
        block_M=block_m,
        block_N=block_n,
        block_K=block_k,
        threads=threads,
        stages=2,
    )
    check_gemm(kernel, 336, 520, 200)


@pytest.mark.parametrize("stages", range(5))
@pytest.mark.parametrize(("m", "n", "k"), [(200, 136, 328), (128, 128, 32), (100, 50, 0)])
def test_gemm_relu(build, stages, m, n, k):
    kernel = build(resized("gemm_relu.mlir", A=(m, k), B=(k, n), C=(m, n)), stages=stages)
    a, b = integers(m, k), integers(k, n, seed=1)
    assert_same(kernel(a, b), np.maximum(matmul(a, b), 0))


@pytest.mark.parametrize("stages", [0, 1])
@pytest.mark.parametrize("rasterize", [0, 1])
def test_gemm_nt(build, stages, rasterize):
    kernel = build((EXAMPLES / "gemm_nt.mlir").read_text(), stages=stages, rasterize=rasterize)
    assert_paths(kernel, {})
    a, b = integers(1024, 1024), integers(1024, 1024, seed=1)
    assert_same(kernel(a, b), matmul(a, b.T))


def test_gemm_with_one_slot(build):
    kernel = build((EXAMPLES / "gemm.mlir").read_text(), block_N=128, threads=128, stages=1)
    assert_paths(kernel, {})
    check_gemm(kernel, 128, 128, 256)


def test_f32_gemm_with_odd_rows(build):
    source = (EXAMPLES / "gemm.mlir").read_text().replace("f16", "f32")
    kernel = build(source, block_M=16, block_N=64, block_K=16)
    a, b = integers(20, 32, dtype=np.float32), integers(32, 1733, dtype=np.float32)
    assert_same(kernel(a, b), matmul(a, b))
