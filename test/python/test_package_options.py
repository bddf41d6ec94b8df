# RUN: %pytest %s
"""TileLang's pass configs, targets and other options of `jit` and `compile`."""

import numpy as np
import pytest

import tile_mlir
import tile_mlir.language as T
from tile_mlir import PassConfigKey, TileError
from tile_mlir.backend.target import Target, determine_target
from tile_mlir.contrib import nvcc


@pytest.fixture(autouse=True)
def no_chosen_target(monkeypatch):
    monkeypatch.delenv("TILE_TARGET", raising=False)
    monkeypatch.setenv("TILE_DEVICE", "sim")


@T.prim_func
def grow(X: T.Tensor((64,), "float32"), Y: T.Tensor((64,), "float32")):
    with T.Kernel(1, threads=64):
        for i in T.Parallel(64):
            Y[i] = T.exp(X[i])


def print_with(pass_configs):
    return tile_mlir.compile(grow, pass_configs=pass_configs).mlir


@pytest.mark.filterwarnings("ignore:.*reports nothing")
def test_only_the_switches_change_the_program():
    others = ("TL_ENABLE_FAST_MATH", "TL_DEVICE_COMPILE_FLAGS", "TIR_ADD_LOWER_PASS")
    keys = [key for key in PassConfigKey if key.name not in others]
    assert print_with(dict.fromkeys(keys, True)) == print_with({})
    assert print_with({key.value: True for key in keys}) == print_with({})
    assert print_with({"tir.disable_vectorize": True}) == print_with({})


@pytest.mark.parametrize(
    ("pass_configs", "is_fast"),
    [
        ({"tl.enable_fast_math": True}, True),
        ({"tl.enable_fast_math": False}, False),
        ({"tl.enable_fast_math": True, "tl.disable_fast_math": True}, False),
        ({PassConfigKey.TL_DEVICE_COMPILE_FLAGS: "-O3 --use_fast_math"}, True),
        ({PassConfigKey.TL_DEVICE_COMPILE_FLAGS: ["-O3"]}, False),
    ],
)
def test_fast_math(pass_configs, is_fast):
    assert ("afn" in print_with(pass_configs)) == is_fast


def test_a_report_says_where_to_look():
    with pytest.warns(UserWarning, match="TL_PASS_PROFILE reports nothing.*--mlir-timing"):
        print_with({PassConfigKey.TL_PASS_PROFILE: True})


@pytest.mark.parametrize(
    ("pass_configs", "message"),
    [
        ({PassConfigKey.TIR_ADD_LOWER_PASS: [(1, print)]}, "out of scope: .* T.macro"),
        ({PassConfigKey.TL_DEVICE_COMPILE_FLAGS: "--ftz=true"}, ".*compile flag '--ftz=true'"),
    ],
)
def test_refused_pass_configs(pass_configs, message):
    with pytest.raises(TileError, match=rf"options.py:\d+:\d+: error: {message}"):
        print_with(pass_configs)


@pytest.mark.parametrize(
    ("name", "chip"),
    [
        ("auto", "sm_90a"),
        ("cuda", "sm_90a"),
        ("cutedsl", "sm_90a"),
        ("cuda -arch=sm_90", "sm_90a"),
        ("cuda -arch=sm_87", "sm_86"),
        ({"kind": "cuda"}, "sm_90a"),
        ({"kind": "cuda", "arch": "sm_100a"}, "sm_100"),
        ({"kind": "cuda", "arch": "sm_103f"}, "sm_100"),
        ('{"kind": "cuda", "arch": "sm_121"}', "sm_120"),
        ("hip", "gfx942"),
        ("hip -mcpu=gfx90a:xnack-", "gfx90a"),
        ({"kind": "hip", "mcpu": "gfx950"}, "gfx950"),
    ],
)
def test_a_target_is_the_nearest_chip(name, chip):
    assert tile_mlir.compile(grow, target=name).target == chip
    assert Target(str(Target(name))).choose_chip() == chip


@pytest.mark.parametrize(("name", "chip"), [("sm_75", "sm_80"), ("gfx1200", "gfx1201")])
def test_a_chip_that_cannot_run_the_nearest_warns(name, chip):
    with pytest.warns(UserWarning, match=f"compiling for {chip}, whose code {name} cannot run"):
        assert tile_mlir.compile(grow, target=name).target == chip


@pytest.mark.parametrize("name", ["sm_35", "gfx803", "cuda -arch=hopper", {"kind": "metal"}, "{"])
def test_refused_targets(name):
    with pytest.raises(TileError, match=r"options.py:\d+:\d+: error: .*target"):
        tile_mlir.jit(target=name)


@pytest.mark.parametrize("name", ["c", "llvm -mcpu=native"])
def test_a_cpu_target_runs_in_the_reference(name):
    kernel = tile_mlir.compile(grow, out_idx=1, target=name)
    assert kernel.device == "cpu"
    assert (kernel(np.zeros(64, np.float32)) == 1).all()


def test_the_environment_chooses_the_chip_of_a_vendor(monkeypatch):
    monkeypatch.setenv("TILE_TARGET", "sm_86")
    target = determine_target(return_object=True)
    assert (target.kind.name, target.attrs["arch"]) == ("cuda", "sm_86")
    assert nvcc.get_target_compute_version() == nvcc.get_target_compute_version(target) == "8.6"
    monkeypatch.setenv("TILE_TARGET", "gfx950")
    assert tile_mlir.compile(grow, target="hip").target == "gfx950"
    assert determine_target().attrs["thread_warp_size"] == 64
    with pytest.raises(ValueError, match="no compute capability"):
        nvcc.get_target_compute_version()


def test_a_target_as_a_context():
    with Target({"kind": "cuda", "arch": "sm_120a"}) as target:
        assert determine_target() is target
        assert tile_mlir.compile(grow).target == "sm_120"
        assert nvcc.parse_compute_version(nvcc.get_target_compute_version()) == (12, 0)
    assert Target.current() is None
    assert determine_target("cuda") == "cuda"
    assert (nvcc.get_target_arch("9.0"), nvcc.get_target_arch((8, 6))) == ("90a", "86")


def test_the_default_target_of_tilelang_s_environment(monkeypatch):
    monkeypatch.setenv("TILELANG_DEFAULT_TARGET", '{"kind": "cuda", "arch": "sm_89"}')
    assert tile_mlir.compile(grow).target == determine_target().arch == "sm_89"
    assert tile_mlir.compile(grow, target="sm_80").target == "sm_80"


def test_a_builder_sees_the_target_of_its_decorator():
    seen = []

    @tile_mlir.jit(target="cuda -arch=sm_86", target_host="c", execution_backend="cython")
    def build():
        seen.append(nvcc.get_target_compute_version())
        return grow

    assert (build().target, seen) == ("sm_86", ["8.6"])


def test_flags_that_change_no_result():
    flags = ["-O3", "-DN=1", "-std=c++17", "-Xptxas", "-v", "--ptxas-options=-O3", "--fmad=true"]
    assert tile_mlir.compile(grow, compile_flags=flags).mlir == print_with({})
    with pytest.raises(TileError, match="compile flag '-Xptxas=--fmad=false'"):
        tile_mlir.compile(grow, compile_flags="-Xptxas --fmad=false")


def test_flags_that_limit_the_arithmetic():
    @T.prim_func
    def kernel(X: T.Tensor((4,), "float32")):
        with T.Kernel(1, threads=1):
            X[0] = X[0] * X[1] + X[2]
            X[3] /= X[1]

    def compile_with(*flags):
        return tile_mlir.compile(kernel, compile_flags=["--use_fast_math", *flags], target="sm_90a")

    assert "fma.rn" in compile_with("-include", "helpers.h").ptx
    assert "div.rn" not in compile_with().ptx
    assert "mul.rn" in compile_with("--fmad=false").ptx
    assert "fma." not in compile_with("--fmad=false").ptx
    assert "div.rn" in compile_with("--prec-div=true").ptx


def test_a_flag_is_refused_only_when_its_kernel_is_compiled():
    @tile_mlir.jit(compile_flags="--ftz=true")
    def make():
        return grow

    with pytest.raises(TileError, match="compile flag '--ftz=true'"):
        make()


def test_a_kernel_writes_its_code(tmp_path, capsys):
    kernel = tile_mlir.compile(grow, debug_root_path=tmp_path / "debug")
    kernel.export_ptx(tmp_path / "a.ptx")
    kernel.export_sources(tmp_path / "b.ptx")
    kernel.show_source()
    assert (tmp_path / "debug/grow.mlir").read_text() == kernel.mlir
    texts = {(tmp_path / name).read_text() for name in ("debug/grow.s", "a.ptx", "b.ptx")}
    assert texts == {kernel.kernel_source} == {capsys.readouterr().out[:-1]}


def test_a_kernel_describes_itself():
    kernel = tile_mlir.compile(grow, 1, pass_configs={"tl.enable_fast_math": True})
    assert [(each.dtype, each.shape) for each in kernel.params] == [("float32", [64])] * 2
    assert kernel.pass_configs == {"tl.enable_fast_math": True}
    assert kernel.run_once().shape == (64,)
    assert kernel.update_tuner_result(1.0, {"n": 2}, None).get_tuner_result()["config"] == {"n": 2}
    assert not hasattr(kernel, "adapter")
    with pytest.raises(TileError, match=r"options.py:\d+:\d+: error: out of scope: .*'mlir'"):
        kernel.get_host_source()


def test_a_kernel_names_the_kind_of_its_target():
    @T.prim_func
    def kernel(X: T.Tensor((1,), "int32")):
        with T.Kernel(1):
            X[0] = 1

    for chip, kind in (("sm_80", "cuda"), ("gfx942", "hip")):
        target = tile_mlir.compile(kernel, target=chip).target
        assert (target, target.kind.name) == (chip, kind)
        assert target.attrs["thread_warp_size"] == (32 if kind == "cuda" else 64)
