# RUN: %pytest %s
"""The model's hints. Each must be a tile that the compiler takes."""

import numpy as np
import pytest
from support import AMD_CHIPS, assert_same, gemm_instructions, integers, matmul

import tile_mlir
import tile_mlir.language as T
from tile_mlir.carver._matmul import trace_matmul
from tile_mlir.carver.arch import CDNA, CUDA, RDNA, TileDevice, auto_infer_current_arch
from tile_mlir.carver.roller.rasterization import NoRasterization
from tile_mlir.carver.template import MatmulTemplate
from tile_mlir.language.fp8 import determine_fp8_type

CHIPS = ("sm_80", "sm_86", "sm_89", "sm_90a", *AMD_CHIPS)


def make(*sizes, chip="sm_90a", **options):
    return MatmulTemplate(*sizes, **{"accum_dtype": "float32"} | options).with_arch(
        TileDevice(chip)
    )


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("sizes", [(8192, 8192, 8192), (16, 8192, 8192), (1000, 1000, 72)], ids=str)
def test_the_first_hints_compile(chip, sizes):
    template = make(*sizes, chip=chip)
    for hint in template.recommend_hints(2):
        (rows, columns), (warp_rows, warp_columns) = hint.block, hint.warp
        warps = rows * columns // (warp_rows * warp_columns)
        assert warps * template.arch.warp_size == hint.threads
        kernel = tile_mlir.compile(trace_matmul(template, hint), target=chip, device="sim")
        assert gemm_instructions(kernel)
        assert "spill" not in kernel.remarks


@pytest.mark.parametrize(("trans_A", "trans_B"), [(False, True), (True, False)])
@pytest.mark.parametrize("with_bias", [False, True])
def test_the_equivalent_function(device, target, trans_A, trans_B, with_bias):
    template = make(72, 40, 56, chip=target, trans_A=trans_A, trans_B=trans_B, with_bias=with_bias)
    kernel = tile_mlir.compile(template.equivalent_function(), -1, device=device, target=target)
    a, b, bias = integers(72, 56), integers(56, 40), [integers(40, dtype=np.float32)] * with_bias
    found = kernel(a.T.copy() if trans_A else a, b.T.copy() if trans_B else b, *bias)
    assert_same(found, matmul(a, b) + sum(bias))


def test_hints_are_ranked():
    hints = make(1024, 1024, 1024).recommend_hints(topk=20)
    assert len(hints) == 20
    assert hints == sorted(hints, key=lambda hint: hint.latency)


def test_only_large_grids_are_rasterised():
    small, large = (make(n, n, n).recommend_hints(1)[0].rasterization_plan for n in (1024, 16384))
    assert small is NoRasterization
    assert isinstance(small, NoRasterization)
    assert not isinstance(large, NoRasterization)
    assert large.panel_width > 1


@pytest.mark.parametrize(("chip", "suffix"), [("GFX942", "fnuz"), ("gfx950", ""), ("sm_90", "")])
def test_the_chip_decides_the_8_bit_floats(monkeypatch, chip, suffix):
    monkeypatch.setenv("TILE_TARGET", chip)
    assert determine_fp8_type("e5m2") == getattr(T, f"float8_e5m2{suffix}")


def test_chips(monkeypatch):
    monkeypatch.setenv("TILE_TARGET", "gfx90a")
    names = [kind().name for kind in (CUDA, CDNA, RDNA)]
    assert names == ["sm_90a", "gfx90a", "gfx1100"]
    assert isinstance(auto_infer_current_arch(), CDNA)
    assert CUDA("cuda -arch=sm_80").name == "sm_80"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CUDA("gfx942"), "gfx942 is no CUDA chip"),
        (lambda: CUDA("sm_35"), "sm_35"),
        (lambda: make(0, 8, 8), "M must be a whole number from 1"),
        (lambda: make(8, 8, 2**64), "K must be a whole number from 1"),
        (lambda: make(8, 8, 8, in_dtype="float64"), "not float64"),
        (lambda: make(8, 8, 8).recommend_hints(0), "'topk' must be 1 or more"),
        (lambda: tile_mlir.carver.ConvTemplate, "does not support 'tilelang.carver.ConvTemplate'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(tile_mlir.TileError, match=message):
        call()
