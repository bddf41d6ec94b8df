# RUN: %pytest %s
"""`AutoTuner` and `@autotune`, on NumPy's arrays or, where it is installed, PyTorch's."""

import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import assert_same, integers, matmul

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError, autotune, jit
from tile_mlir.autotuner import AutoTuner, get_autotune_inputs, set_autotune_inputs

pytestmark = [pytest.mark.usefixtures("jit_here"), pytest.mark.filterwarnings("ignore:no GPU")]
BLOCKS = [{"block": size} for size in (32, 64, 128, 256)]


def doubling(size=1000, wrong_block=None):
    def kernel(block=None):
        factor = 3 if block == wrong_block else 2

        @T.prim_func
        def main(X: T.Tensor((size,), T.float32), Y: T.Tensor((size,), T.float32)):
            with T.Kernel(T.ceildiv(size, block)) as bx:
                for i in T.Parallel(block):
                    Y[bx * block + i] = X[bx * block + i] * factor

        return main

    return kernel


def tuner(kernel, configs=BLOCKS, **options):
    return AutoTuner.from_kernel(kernel, configs).set_compile_args(-1).set_profile_args(**options)


def read_trials(path):
    (search,) = json.loads(path.read_text())["searches"]
    return {next(iter(each["set"].values())): each for each in search["trials"]}


def list_wrong(path):
    return [value for value, trial in read_trials(path).items() if trial["outcome"] == "wrong"]


def test_a_result(capsys):
    result = tuner(doubling(), ref_prog=lambda x: 2 * x).run(warmup=3, rep=20)
    assert result.config in BLOCKS
    assert result.kernel.config == result.config
    assert 0 < result.latency < 1
    assert result.libcode == result.kernel.assembly
    x = integers(1000, dtype=np.float32)
    assert_same(result.kernel(x), 2 * x)
    assert "checked against the caller's reference" in capsys.readouterr().err


def test_an_estimate_is_not_passed_off_as_a_time(monkeypatch):
    monkeypatch.setenv("TILE_DEVICE", "sim")
    with pytest.warns(UserWarning, match="the choice and latency are the model's"):
        assert tuner(doubling(), ref_prog=lambda x: 2 * x).run().ref_latency is None


def test_atomics_leave_no_trace_of_the_search():
    """Hazard 38."""

    @autotune(configs=BLOCKS)
    @jit
    def total(X, Sum, block=None):
        N = T.const("N")
        X: T.Tensor((N,), T.float32)
        Sum: T.Tensor((1,), T.float32)
        with T.Kernel(T.ceildiv(N, block)) as bx:
            for i in T.Parallel(block):
                T.atomic_add(Sum[0], X[bx * block + i])

    x, found = np.arange(1000, dtype=np.float32), np.zeros(1, np.float32)
    total(x, found)
    assert found[0] == x.sum()


def test_misses_of_the_cache(tmp_path, monkeypatch, capsys):
    """Hazard 39."""
    monkeypatch.setenv("TILE_CACHE_DIR", str(tmp_path))

    def is_hit(kernel, **options):
        tuner(kernel, BLOCKS[:2], **options).run()
        return "is taken from" in capsys.readouterr().err

    assert [is_hit(doubling(), skip_check=True) for _ in range(2)] == [False, True]
    assert not is_hit(doubling(2000), skip_check=True)
    assert [is_hit(doubling()) for _ in range(2)] == [False, True]
    assert [is_hit(doubling(), ref_prog=lambda x: 2 * x) for _ in range(2)] == [False, True]
    assert not is_hit(doubling(), ref_prog=lambda x: 2 * x, atol=0)
    with pytest.raises(TileError, match="no candidate is usable"):
        is_hit(doubling(), ref_prog=lambda x: 3 * x)
    assert not is_hit(doubling(), supply_type=tile_mlir.TensorSupplyType.Zero)


def test_a_winner_must_suit_todays_reference(tmp_path):
    def find_block(factor):
        kernel = doubling(wrong_block=64)
        return tuner(kernel, BLOCKS[:2], ref_prog=lambda x: factor * x).run(tuning=path).config

    path = tmp_path / "file.json"
    assert [find_block(factor)["block"] for factor in (2, 3, 2)] == [32, 64, 32]


@pytest.mark.parametrize(
    ("dtype", "factor"), [("float8_e5m2", 0.0), ("float8_e4m3fn", 0.5), ("bfloat16", 1.02)]
)
def test_narrow_types_excuse_no_bias(tmp_path, dtype, factor):
    def kernel(block):
        @T.prim_func
        def main(X: T.Tensor((1024,), T.float32), Y: T.Tensor((1024,), dtype)):
            with T.Kernel(1024 // block) as bx:
                for i in T.Parallel(block):
                    Y[bx * block + i] = X[bx * block + i] * (factor if block == 64 else 1.0)

        return main

    tuner(kernel).run(tuning=tmp_path / "file.json")
    assert list_wrong(tmp_path / "file.json") == [64]


def test_an_input_must_survive(tmp_path):
    def kernel(block):
        @T.prim_func
        def main(X: T.Tensor((1024,), T.float32), Y: T.Tensor((1024,), T.float32)):
            with T.Kernel(1024 // block) as bx:
                for i in T.Parallel(block):
                    Y[bx * block + i] = 2 * X[bx * block + i]
                    if block == 32:
                        X[bx * block + i] = 0

        return main

    tuner(kernel, ref_prog=lambda x: 2 * x).run(tuning=tmp_path / "file.json")
    assert list_wrong(tmp_path / "file.json") == [32]


def test_checks_that_prove_little_say_so(capsys):
    with pytest.warns(UserWarning, match="configs whose parameters differ cannot be compared"):
        tuner(lambda block: doubling(block)(block)).run(supply_type=tile_mlir.TensorSupplyType.Zero)
    assert "all inputs are zero" in capsys.readouterr().err


@pytest.mark.parametrize("reference", [None, lambda a, b: a @ b], ids=["peers", "reference"])
def test_two_wrong_tiles_are_rejected(tmp_path, reference):
    """Hazard 40. They are 0.8% of the output, which `max_mismatched_ratio` would let pass."""

    def kernel(stages):
        @T.prim_func
        def main(
            A: T.Tensor((1024, 32), T.float16),
            B: T.Tensor((32, 1024), T.float16),
            C: T.Tensor((1024, 1024), T.float16),
        ):
            with T.Kernel(16, 16) as (bx, by):
                a, b = T.alloc_shared((64, 16), T.float16), T.alloc_shared((16, 64), T.float16)
                c = T.alloc_fragment((64, 64), T.float32)
                T.clear(c)
                for k in T.Pipelined(2, num_stages=stages):
                    T.copy(A[by * 64, k * 16], a)
                    T.copy(B[k * 16, bx * 64], b)
                    T.gemm(a, b, c)
                if stages == 2 and by == 9 and bx < 2:
                    T.clear(c)
                T.copy(c, C[by * 64, bx * 64])

        return main

    path = tmp_path / "file.json"
    configs = [{"stages": stages} for stages in (0, 2, 3)]
    result = tuner(kernel, configs, ref_prog=reference, tuning=path).run()
    assert read_trials(path)[2]["outcome"] == "wrong"
    assert "C[576, " in read_trials(path)[2]["reason"]
    a, b = integers(1024, 32), integers(32, 1024)
    assert_same(result.kernel(a, b), matmul(a, b))


def test_a_first_config_that_most_contradict(tmp_path):
    with pytest.raises(TileError, match="most candidates disagree with the reference of block=32"):
        tuner(doubling(wrong_block=32)).run(tuning=tmp_path / "file.json")
    assert json.loads((tmp_path / "file.json").read_text())["searches"] == []


def test_a_config_that_cannot_be_traced(tmp_path):
    def kernel(block):
        assert block != 32, "too small"
        return doubling()(block)

    assert tuner(kernel).run(tuning=tmp_path / "file.json").config != {"block": 32}
    assert read_trials(tmp_path / "file.json")[32]["reason"].startswith("AssertionError: too small")
    with pytest.raises(TileError, match=r"(?s)no candidate is usable.*too small.*TypeError"):
        tuner(kernel, [{"block": 32}, {}]).run()


@pytest.mark.parametrize("verdict", ["raise", "return"])
def test_a_check_of_the_users_own(tmp_path, verdict):
    def check(found, expected):
        is_right = bool((found[0] == expected[0]).all())
        assert is_right or verdict == "return"
        return is_right

    path = tmp_path / "file.json"
    kernel = doubling(wrong_block=64)
    tuner(kernel, ref_prog=lambda x: 2 * x, manual_check_prog=check, tuning=path).run()
    assert list_wrong(path) == [64]


def test_a_reference_that_works_in_place(tmp_path):
    def reference(x, y):
        return np.multiply(2, x, out=y)

    path = tmp_path / "file.json"
    x, y = integers(1000, dtype=np.float32), np.zeros(1000, np.float32)
    with set_autotune_inputs(x, y):
        AutoTuner(doubling(wrong_block=64), BLOCKS).run(ref_prog=reference, tuning=path)
    assert get_autotune_inputs() is None
    assert list_wrong(path) == [64]
    assert not y.any()


def test_supplied_inputs():
    seen = []

    def supply(params):
        return [np.full(each.shape, 5, each.dtype) for each in params]

    tuner(doubling(), supply_prog=supply, ref_prog=lambda x: seen.append(x) or 2 * x).run()
    assert_same(*seen, np.full(1000, 5))


def test_the_lazy_style(capsys):
    @autotune(configs=lambda size, **_: BLOCKS[:2] if size < 64 else BLOCKS[2:])
    @jit(out_idx=-1)
    def double(size, block=16):
        return doubling(size)(block)

    kernel = double(40)
    assert kernel.config in BLOCKS[:2]
    assert kernel.latency > 0
    assert_same(kernel(np.ones(40, np.float32)), np.full(40, 2))
    assert double(400).config in BLOCKS[2:]
    assert capsys.readouterr().err.count("tuning main") == 2
    assert double(size=40).config == kernel.config
    assert double(40, block=8).config is None
    assert not capsys.readouterr().err


@pytest.mark.parametrize(("ignored", "searches"), [((), 2), (["X"], 1)])
def test_the_eager_style(capsys, ignored, searches):
    configs = [{"block": 32}, {"block": 64, "pass_configs": {"tl.disable_tma_lower": True}}]

    @autotune(configs=configs, do_not_specialize=ignored, ref_prog=lambda x, factor: x * factor)
    @jit
    def scale(X, factor: T.float32, block):
        N = T.dynamic("N")
        X: T.Tensor((N,), T.float32)
        Y = T.empty((N,), T.float32)
        with T.Kernel(T.ceildiv(N, block)) as bx:
            for i in T.Parallel(block):
                Y[bx * block + i] = X[bx * block + i] * factor
        return Y

    for size, factor in [(100, 2.0), (100, 3.0), (300, 2.0)]:
        x = integers(size, dtype=np.float32)
        assert_same(scale(x, factor), x * factor)
    assert capsys.readouterr().err.count("tuning scale") == searches


# The fake driver runs nothing, so these are not checked.
SCRIPT = """
import os, signal
# The workers of lit ignore Ctrl-C, and their children inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
from test_autotuner import doubling, tuner
kernel = doubling(wrong_block=int(os.environ.get("WRONG", 0)))
result = tuner(kernel, skip_check=True, tuning="file.json").run()
print(result.config["block"], round(result.latency, 3))
"""


def start_script(folder, **environment):
    fake = Path(tile_mlir.__file__).parents[2] / "test" / "fake-cuda"
    if not fake.exists():
        pytest.skip("the self-contained build has no fake driver")
    usual = {"LD_LIBRARY_PATH": str(fake), "TILE_PTXAS": "", "FAKE_CUDA_BLOCK_US": "10"}
    usual |= {"PYTHONPATH": os.pathsep.join(sys.path), "TILE_DEVICE": "", "TILE_TARGET": ""}
    # PyTorch would talk to the fake driver too.
    command = [sys.executable, "-c", f"import sys; sys.modules['torch'] = None{SCRIPT}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=folder, env=os.environ | usual | environment, **pipes)


def test_a_machine_with_no_gpu_takes_the_measured_choice(tmp_path):
    # The fastest has 4 blocks, and the next 8.
    assert start_script(tmp_path, FAKE_CUDA_FAULT="4").communicate()[0] == "128 0.18\n"
    found = start_script(tmp_path, LD_LIBRARY_PATH="", CUDA_VISIBLE_DEVICES="").communicate()
    assert found[0] == "128 0.18\n"
    assert "is taken from file.json" in found[1]
    edited = start_script(tmp_path, LD_LIBRARY_PATH="", CUDA_VISIBLE_DEVICES="", WRONG="128")
    assert "nothing was measured" in edited.communicate()[1]

    # As in a file of 4d2c653, whose hash is that of other IR.
    stored = json.loads((tmp_path / "file.json").read_text())
    for search in stored["searches"]:
        del search["printer"]
        search["program"] = "0"
    (tmp_path / "file.json").write_text(json.dumps(stored))
    found = start_script(tmp_path, LD_LIBRARY_PATH="", CUDA_VISIBLE_DEVICES="").communicate()
    assert found[0] == "128 0.18\n"
    assert "is taken from file.json" in found[1]


def test_ctrl_c_ends_a_search(tmp_path):
    with start_script(tmp_path, FAKE_CUDA_HANG="4") as process:
        next(line for line in process.stderr if " grid 4 " in line or line.startswith("4 of 4"))
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=20)[1]


@pytest.mark.parametrize(
    ("configs", "options", "message"),
    [
        ([], {}, "'configs' is empty"),
        ({"block": [32]}, {}, "must be a list of dicts, but holds 'block'"),
        ([{"blok": 32}], {}, "unknown parameter 'blok' in 'configs'; the function has block"),
        (itertools.repeat({"block": 32}), {}, "more than 4096 configs"),
        (BLOCKS, {"ref_prog": lambda x: x[:5]}, r"gives \[5\] for 'Y', which is \[1000\]"),
        (BLOCKS, {"ref_prog": lambda x: (x, x)}, "returns 1 tensors, and 'ref_prog' 2"),
        (BLOCKS, {"ref_prog": lambda x: [None]}, "so it checks nothing"),
        (BLOCKS, {"supply_prog": lambda _: []}, r"takes \(X\), but there are 0 inputs"),
        (BLOCKS, {"supply_prog": lambda _: np.ones(1000)}, "'X' must hold float32"),
        (BLOCKS, {"supply_prog": lambda _: np.full(1000, np.nan, "f")}, "would prove nothing"),
        (BLOCKS, {"ref_prog": lambda x: x * np.nan}, "would prove nothing"),
        (BLOCKS, {"manual_check_prog": print}, "needs a 'ref_prog'"),
        (BLOCKS, {"atoll": 1}, r"test_autotuner.py:.* the tuner has no option 'atoll'"),
        (BLOCKS, {"atol": np.nan}, "'atol' must be 0 or more"),
        (BLOCKS, {"timeout": 0}, "'timeout' must be above 0"),
    ],
)
def test_refusals(configs, options, message):
    with pytest.raises(TileError, match=message):
        tuner(doubling(), configs, **options).run()


def test_autotune_needs_jit():
    with pytest.raises(TileError, match="directly above @jit"):
        autotune(configs=BLOCKS)(doubling)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("adds", [False, True])
def test_configs_that_leave_outputs_unwritten_lose(tmp_path, dtype, adds):
    def kernel(block):
        @T.prim_func
        def main(X: T.Tensor((512,), dtype), Y: T.Tensor((512,), dtype)):
            with T.Kernel(512 // block) as bx:
                for i in T.Parallel(block):
                    Y[bx * block + i] = X[bx * block + i] + 9 + (Y[bx * block + i] if adds else 0)

        return main

    configs = [{"block": size} for size in (384, 160, 128, 200)]
    result = tuner(kernel, configs).run(tuning=tmp_path / "found.json")
    assert result.config == {"block": 128}
    assert "leaves outputs unwritten" in read_trials(tmp_path / "found.json")[384]["reason"]


@pytest.mark.parametrize("blocks", [(32, 64, 128), (128, 32, 64)])
def test_configs_that_write_different_parts_need_a_reference(blocks):
    """Rounding 192 up to whole blocks overwrites a part that may be meant to stay."""

    def kernel(block):
        @T.prim_func
        def main(X: T.Tensor((512,)), Y: T.Tensor((512,))):
            with T.Kernel(T.ceildiv(192, block)) as bx:
                T.copy(X[bx * block : (bx + 1) * block], Y[bx * block : (bx + 1) * block])

        return main

    with pytest.raises(TileError, match="none writes them whole, so a reference must say"):
        tuner(kernel, [{"block": size} for size in blocks]).run()


def test_an_output_that_is_added_to_starts_at_zero():
    def kernel(block):
        @T.prim_func
        def main(X: T.Tensor((512,), T.int32), Y: T.Tensor((1,), T.int32)):
            with T.Kernel(512 // block) as bx:
                for i in T.Parallel(block):
                    T.atomic_add(Y[0], X[bx * block + i])

        return main

    result = tuner(kernel, ref_prog=lambda x: x.sum()[None], atol=0, rtol=0).run()
    assert result.kernel(np.ones(512, np.int32))[0] == 512
