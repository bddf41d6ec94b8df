# RUN: %pytest %s
"""TileLang's helper modules."""

import ctypes
import os
from types import SimpleNamespace

import numpy as np
import pytest

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError, env, testing
from tile_mlir.carver.arch import driver, get_arch
from tile_mlir.contrib import nvcc
from tile_mlir.utils import device, target, tensor


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {"TILE_DEVICE": "cpu", "PATH": ""})


@T.prim_func
def double(X: T.Tensor((2, 32), "int32"), Y: T.Tensor((2, 32), "int32")):
    with T.Kernel(1, threads=64):
        for i, j in T.Parallel(2, 32):
            Y[i, j] = X[i, j] * 2


@pytest.mark.parametrize(("chip", "sms", "kib"), [("sm_90a", 132, 227), ("sm_80", 108, 163)])
def test_without_a_gpu_the_chip_s_table_answers(monkeypatch, chip, sms, kib):
    monkeypatch.setattr(driver, "find_torch_cuda", lambda: None)
    os.environ["TILE_TARGET"] = chip
    assert (driver.get_num_sms(), driver.get_device_name()) == (sms, None)
    assert device.get_max_dynamic_shared_memory() == get_arch().smem_cap == kib * 1024


def test_with_a_gpu_pytorch_answers(monkeypatch):
    cards = [None, SimpleNamespace(multi_processor_count=114, name="H100 PCIe")]
    cuda = SimpleNamespace(get_device_properties=cards.__getitem__, current_device=lambda: 1)
    for module in (driver, device):
        monkeypatch.setattr(module, "find_torch_cuda", lambda: cuda)
    assert (driver.get_num_sms(1), driver.get_device_name(1)) == (114, "H100 PCIe")
    assert (device.IS_CUDA, device.get_current_device()) == (True, 1)


def test_attributes_come_from_the_driver(monkeypatch):
    def get_attribute(value, attribute, _):
        value._obj.value = attribute << 10

    fake = SimpleNamespace(
        cuInit=lambda _: 0,
        cuDeviceGet=lambda _, number: 101 if number else 0,
        cuDeviceGetAttribute=get_attribute,
    )
    monkeypatch.setattr(ctypes, "CDLL", lambda _: fake)
    assert driver.get_max_dynamic_shared_size_bytes(format="kb") == 81
    assert driver.get_registers_per_block() == 12 << 10
    with pytest.raises(TileError, match="error 101 for attribute 8 of GPU 3"):
        driver.get_shared_memory_per_block(3)


@pytest.mark.parametrize(
    ("name", "families"),
    [
        ("sm_86", "cuda ampere"),
        ("cuda", "cuda hopper"),
        ("sm_120a", "cuda sm120"),
        ("gfx950", "hip cdna gfx950"),
        ("gfx1100", "hip rdna"),
        ("llvm", ""),
    ],
)
def test_families_of_targets(name, families):
    tests = {key: each for key, each in vars(target).items() if key.startswith("target_is_")}
    found = {key.removeprefix("target_is_") for key, test in tests.items() if test(name)}
    assert found == set(families.split())
    assert nvcc.is_hopper(name) == ("hopper" in found)
    assert nvcc.have_tma(name) == bool(found & {"hopper", "sm120"})


def test_types_by_capability():
    assert [nvcc.have_fp8(each) for each in ("8.6", "8.9", "10.0")] == [False, True, True]
    assert [nvcc.have_bf16(each) for each in ("7.5", "8.0")] == [False, True]


def test_the_cache_follows_tilelang_s_settings(tmp_path):
    env.TILELANG_CACHE_DIR = tmp_path
    assert str(tmp_path) == env.env.TILELANG_CACHE_DIR
    with testing.without_kernel_cache():
        assert not tile_mlir.is_cache_enabled()
        tile_mlir.compile(double, device="sim").ptx  # noqa: B018
    env.TILELANG_DISABLE_CACHE = "1"
    tile_mlir.compile(double, device="sim").ptx  # noqa: B018
    assert not list(tmp_path.iterdir())
    env.TILELANG_DISABLE_CACHE = "0"
    assert env.CacheState.is_enabled()
    tile_mlir.cache.cached(double, device="sim").ptx  # noqa: B018
    assert list((tmp_path / "tile_mlir").iterdir())


def test_toolkits():
    assert env.CUDA_HOME == ""
    os.environ["ROCM_PATH"] = "/somewhere"
    assert env.ROCM_HOME == "/somewhere"


def test_a_supply_makes_a_tensor_for_a_parameter():
    [first, _] = tile_mlir.compile(double).params
    made = tensor.get_tensor_supply(tile_mlir.TensorSupplyType.One)(first)
    assert made.tolist() == np.ones((2, 32)).tolist()


def test_marks_skip_what_is_out_of_scope():
    def is_skipped(decorate):
        def test(): ...

        return decorate(test).pytestmark[0].args[0]

    assert is_skipped(testing.requires_metal)
    assert is_skipped(testing.requires_ascend())
    assert not is_skipped(testing.requires_rocm(support_required="compile-only"))
    assert is_skipped(testing.requires_metal(support_required="compile-only"))
    assert not testing.requires_llvm.marks()[0].args[0]


def test_the_profiler_s_own_checks():
    torch = pytest.importorskip("torch")
    profiler, seen = tile_mlir.compile(double, 1).get_profiler(), []
    profiler.assert_consistent(2)
    profiler.manual_assert_close(lambda x: x + x, None, lambda *lists: seen.extend(lists))
    assert torch.equal(*seen[0], *seen[1])
    assert len(profiler._get_inputs(with_output=True)) == 2
    assert tensor.is_float8_dtype(tensor.map_torch_type("float8_e4m3"))


def test_timing_stops_early():
    pytest.importorskip("torch")
    calls = []
    time = tile_mlir.profiler.do_bench(
        lambda: calls.append(1), backend="wall", device="cpu", early_stop_baseline=0
    )
    assert (len(calls), time > 0) == (4, True)
