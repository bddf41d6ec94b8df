# RUN: %pytest %s
"""The harness in benchmarks/libraries, on a small library of its own."""

import dataclasses
import hashlib
import os
import subprocess
import sys
import tarfile
import textwrap
from pathlib import Path

import pytest
from libraries import causes, kernels, packages, planning, report
from libraries.records import Case, Launch, Result, Store

ROOT = Path(__file__).parents[2]
FILE = "testing/python/kernel/test_small.py"
HEAD = """
import os, re, time
import numpy as np
import pytest
import tilelang
import tilelang.language as T

@tilelang.jit(out_idx=[1])
def make(n):
    @T.prim_func
    def add_one(A: T.Tensor((n,), "float32"), B: T.Tensor((n,), "float32")):
        with T.Kernel(1):
            for i in T.Parallel(n):
                B[i] = A[i] + 1
    return add_one

def total(kernel, n=4):
    return kernel(np.zeros(n, np.float32)).sum()
"""


class Harness:
    def __init__(self, folder):
        self.results = folder / "results"
        self.packages = folder / "packages"

    def write(self, tests, file=FILE):
        path = self.packages / packages.TILELANG.folder / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(HEAD + textwrap.dedent(tests))

    def call(self, *arguments, **environment):
        command = [sys.executable, "-m", "benchmarks.libraries", *arguments]
        command += ["--suite=kernel", f"--results={self.results}"]
        environment = os.environ | {"TILE_DEVICE": "cpu", "TILE_TARGET": "sm_90a"} | environment
        return subprocess.run(
            command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False
        )

    def run(self, *arguments):
        done = self.call(
            "run", "--side=tile", "--workers=1", f"--packages={self.packages}", *arguments
        )
        assert done.returncode == 0, done.stderr
        return done

    def read(self):
        found = Store(self.results / "tile.jsonl").list_results("kernel")
        return {each.case.function + each.case.parameters: each for each in found}


@pytest.fixture
def harness(tmp_path):
    return Harness(tmp_path)


def test_kernels_are_saved_and_compile_again(harness):
    harness.write("""
        @tilelang.jit
        def double(A):
            A: T.Tensor((8,), "float32")
            with T.Kernel(1):
                for i in T.Parallel(8):
                    A[i] *= 2

        def test_both():
            assert total(make(4)) == total(make(4)) == 4
            double(np.ones(8, np.float32))
    """)
    harness.run()
    lazy, eager = harness.read()["test_both"].launches
    assert (lazy.name, lazy.tensors) == ("add_one", ["float32[4]", "float32[4]"])
    assert eager.tensors == ["float32[8]"]
    assert "tile.launch" in (harness.results / "kernels" / lazy.saved).read_text()

    done = harness.call("compile", "--target", "sm_80", "gfx942", TILE_PTXAS="")
    assert done.returncode == 0, done.stderr
    assert "| sm_80 | 2 | 0 | 0 |  |" in done.stdout
    assert "| gfx942 | 2 | 0 | 0 | 0 |" in done.stdout

    (harness.results / "kernels" / "kernel" / "broken.mlir").write_text("tile.nothing")
    done = harness.call("compile", "-k", "broken")
    assert done.returncode == 1
    assert "| sm_90a | 1 | 1 |" in done.stdout


def test_a_crash_or_a_hang_costs_one_case(harness):
    harness.write("""
        def test_a(): os.abort()
        def test_b(): time.sleep(1000)
        def test_c(): pass
    """)
    harness.write("import no_such_module", FILE.replace("small", "other"))
    assert "No module named 'no_such_module'" in harness.run("--patience=8").stdout
    assert {name: each.error for name, each in harness.read().items()} == {
        "test_a": "the process ended with SIGABRT",
        "test_b": "it took more than 8 seconds",
        "test_c": "",
    }


def test_subsets_limits_and_resuming(harness):
    harness.write("""
        @pytest.mark.parametrize("n", range(20))
        def test_many(n): pass
        def test_fails(): assert 0
        @pytest.mark.benchmark
        def test_slow(): pass
    """)
    assert "ran 1 of 1 " in harness.run("-k", "many", "--cases=1").stderr
    assert "the time ran out" in harness.run("--seconds=0.01", "--resume").stderr
    assert "ran 3 of 3 " in harness.run("--resume").stderr
    assert "ran 1 of 1 " in harness.run("--retry").stderr
    assert "ran 21 of 21 " in harness.run("--cases=0").stderr


def test_only_assertions_on_generated_text_are_passed_over(harness):
    harness.write("""
        def build():
            kernel = make(4)
            return kernel, kernel.get_kernel_source()

        def check_text(text):
            assert text.count("__syncthreads") == 7

        def text_of_wrong_kernel():
            assert total(make(4)) == 5
            return make(4).get_kernel_source()

        def test_passes():
            kernel, source = build()
            assert "tl::gemm" in source and total(kernel) == 4
            assert "clusterDim" in kernel.get_host_source()
            body = source[source.index("__global__"):]
            assert re.search("float4", body).group(0)
            check_text(source)

        def test_value_after():
            kernel, source = build()
            assert "tl::gemm" in source
            assert total(kernel) == 5

        def test_value_beside():
            assert "tl::gemm" in make(4).get_kernel_source() and total(make(4)) == 5

        def test_value_in_helper():
            assert "tl::gemm" in text_of_wrong_kernel()

        def test_variable_used_again():
            source = make(4).get_kernel_source()
            source = np.zeros(4, np.float32)
            assert np.array_equal(make(4)(source), source)

        def test_error_of_tile():
            source = make(4).get_kernel_source()
            found = make(4)(source, source)
    """)
    harness.run()
    results = harness.read()
    assert len(results) == 6
    assert [name for name, each in results.items() if each.outcome == "passed"] == ["test_passes"]
    assert results["test_passes"].passed_over == 5


def make_result(function, outcome="passed", time=10.0, number=0, parameters="", **fields):
    launches = [Launch("k", [f"{function}[4]"], microseconds=time)] if time else []
    case = Case("kernel", FILE, function, number, parameters)
    return Result(case, outcome, launches=launches, **fields)


def make_store(path, *results):
    store = Store(path)
    for result in results:
        store.add(result)
    return Store(path)


def test_a_baseline_chooses_the_cases(harness, tmp_path):
    harness.write("""
        @pytest.mark.parametrize("n", [4, 8])
        def test_counts(n): assert total(make(n), n) == 8
        def test_launches_nothing(): pass
        def test_fails_there(): pass
        def test_emitter():
            from tilelang.intrinsics import TensorCoreIntrinEmitter
            TensorCoreIntrinEmitter()
    """)
    baseline = make_store(
        tmp_path / "baseline.jsonl",
        make_result("test_counts", number=1, parameters="[spelt-otherwise]"),
        make_result("test_launches_nothing", time=None),
        make_result("test_fails_there", "failed"),
        make_result("test_emitter"),
        make_result("test_absent"),
    )
    printed = harness.run(f"--baseline={baseline.path}").stdout
    assert set(harness.read()) == {"test_counts[spelt-otherwise]", "test_emitter", "test_absent"}
    assert "| 1 | Out of scope: emitter classes |" in printed
    assert "| kernel | 5 | 3 | 1 | 1 | 1 | 0 |" in printed


def test_times_and_outputs_are_compared(tmp_path):
    baseline = make_store(
        tmp_path / "tilelang.jsonl",
        *(make_result(name, sketches={"out": [3, 4]}) for name in ("near", "far", "nan", "absent")),
        make_result("fast", time=80),
        make_result("tiny", time=1),
        make_result("elsewhere", gpu="one"),
    )
    tile = make_store(
        tmp_path / "tile.jsonl",
        make_result("near", "failed"),
        make_result("near", time=20, sketches={"out": [3, 4.01]}),
        make_result("far", sketches={"out": [3, 4.5]}),
        make_result("nan", sketches={"out": [3, float("nan")]}),
        make_result("fast"),
        make_result("tiny", time=2),
        make_result("elsewhere", gpu="another"),
    )
    printed = report.format_report([report.compare("kernel", tile, baseline)])
    assert "| kernel | 7 | 7 | 4 | 2 | 0 | 1 | 2 | 2.00 | 1 | 0.50 |" in printed
    assert "Times on another are not compared with TileLang's on one." in printed


@pytest.mark.parametrize(
    ("error", "text", "is_out_of_scope"),
    [
        ("E: /a.py:1:2: error: Tile does not support 'T.x'", "Tile does not support 'T.x'", False),
        ("E: /a.py:1:2: error: 'tmem' needs 64 bytes\nout of scope", "'_' needs N bytes", False),
        (
            "E: error: out of scope: 'f' works on TVM's IR; no Blackwell",
            "TVM's IR and passes",
            True,
        ),
        ("E: error: out of scope: 'f' is new; write g", "'f' is new", True),
        ("AssertionError: off by 1.5e-3 in f16", "AssertionError: off by N in f16", False),
    ],
)
def test_causes(error, text, is_out_of_scope):
    assert causes.find_cause(error) == (text, is_out_of_scope)


def test_more_cases_include_fewer():
    cases = [Case("kernel", FILE, "test", number, "") for number in range(96)]
    one, three, every = (set(planning.sample(cases, count)) for count in (1, 3, 0))
    assert one < three < every == set(cases)
    assert {case.number % 2 for case in three} == {0, 1}


def test_a_saved_kernel_keeps_what_it_disables(tmp_path):
    saved = kernels.save(tmp_path, "kernel", "<f>", "module {}", ["tma", "roles"])
    assert kernels.read(tmp_path / saved)[1] == ["tma", "roles"]


def test_an_archive_is_checked_and_unpacked_in_part(tmp_path):
    archive = tmp_path / "small-1.tar.gz"
    with tarfile.open(archive, "w:gz") as file:
        for part in ("tests", "other"):
            file.add(__file__, f"small-1/{part}/a.py")
    package = packages.Package("small", "1", archive.name, "0" * 64, ("tests",))
    with pytest.raises(packages.PackageError, match="is pinned"):
        packages.provide(package, tmp_path)
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    root = packages.provide(dataclasses.replace(package, sha256=digest), tmp_path)
    assert [path.name for path in root.iterdir()] == ["tests"]
