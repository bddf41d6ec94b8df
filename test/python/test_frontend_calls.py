# RUN: %pytest %s
"""Defining Python kernels, and calling them."""

from __future__ import annotations

import linecache
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import EXAMPLES

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")
X = np.arange(24, dtype=np.float32).reshape(4, 6)


@pytest.fixture
def scale():
    dtype = "float32"

    @tile_mlir.jit
    def scale(X, factor: T.float32, *, offset=0):
        M, N = T.const("M"), T.dynamic("N")
        X: T.Tensor((M, N), dtype)
        Y = T.empty((M, N + 1))
        with T.Kernel(N + 1) as j:
            for i in T.Parallel(M):
                Y[i, j] = X[i, j] * factor + offset
        return Y

    return scale


def padded(x):
    return np.pad(x, ((0, 0), (0, 1)))


def test_what_specialises_an_eager_function(scale):
    assert_array_equal(scale(X, 2, offset=1), padded(X * 2) + 1)
    assert_array_equal(scale(factor=3, X=X.reshape(3, 8)), padded(X.reshape(3, 8) * 3))
    kernel = scale.compile(M=4)
    assert_array_equal(kernel(X[:, :2].copy(), 5), padded(X[:, :2] * 5))
    assert scale.compile(X) is kernel is scale.compile(X[:, :2], 7.0, offset=0)
    assert scale.compile(M=4, offset=0.0) is kernel
    assert len({kernel, scale.compile(M=3), scale.compile(M=4, offset=-0.0)}) == 3


def test_settings_that_change_give_new_kernels():
    class Settings:
        pass

    @tile_mlir.jit
    def fill(Y, Bias, settings, terms):
        N = T.const("N")
        Y: T.Tensor((N,))
        if Bias is not None:
            Bias: T.Tensor((1,))
        with T.Kernel(1):
            T.fill(Y, settings.factor * sum(terms) + (0 if Bias is None else Bias[0]))

    settings, terms, y = Settings(), [2], np.zeros(3, np.float32)
    settings.factor = 1
    fill(y[:1], None, settings, terms)
    terms[0] = 7
    fill(y[1:], None, settings, [2])
    settings.factor = 5
    fill(y[2:], X[1, :1], settings, [2])
    assert y.tolist() == [2, 2, 16]


def test_a_tensor_that_is_used_cannot_be_none():
    @tile_mlir.jit
    def kernel(Y):
        Y: T.Tensor((1,))
        with T.Kernel(1):
            Y[0] = 1

    with pytest.raises(
        TileError, match="argument 'Y', which must be a tensor or a number but is None"
    ):
        kernel(None)


def test_compile_needs_each_constant(scale):
    with pytest.raises(TileError, match=r"no tensor gives 'M' of T\.const"):
        scale.compile()
    with pytest.raises(TypeError, match=r"no parameter or T\.const 'K'"):
        scale.compile(M=1, K=2)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ((X.astype(np.int32), 1), "'X' must hold float32, found int32"),
        ((X[0], 1), "'X' must have rank 2, found 1"),
        ((X.T, 1), "'X' must be contiguous and row-major, but has stride"),
        ((X.tolist(), 1), "'X' must be a PyTorch tensor, .* found list"),
        ((X, None), "'factor' must be a number of type f32, found None"),
        ((X, "one"), "'factor' must be a number of type f32, found 'one'"),
    ],
)
def test_refused_arguments(scale, values, message):
    with pytest.raises(TileError, match=message):
        scale(*values)


def make_gather(width):
    count, length, pitch = T.dynamic("count length pitch")
    index_type = T.uint8

    def inner():
        @T.prim_func
        def gather(
            Pitch: T.Tensor((1,), T.int32),
            Ends: T.Tensor((count + 1,), index_type),
            Out: T.Tensor((count, width)),
            Source: T.StridedTensor((length, width), (pitch, 1)),
            Spare: T.Tensor((2 * count,)),
        ):
            with T.Kernel(count) as row:
                T.copy(Source[Ends[row + 1], :], Out[row, :])
                if row == 0:
                    Pitch[0] = pitch

        return gather

    return inner()


def test_sizes_and_strides_are_solved_and_checked():
    kernel = tile_mlir.compile(make_gather(3), out_idx=[2, -5])
    ends, spare = np.uint8([9, 3, 1]), np.zeros(4, np.float32)
    out, pitch = kernel(ends, X[:, 1:4], spare)
    assert_array_equal(out, X[[3, 1], 1:4])
    assert pitch == 6
    with pytest.raises(
        TileError, match=r"'Spare' must have the size \(2 \* count\) in dimension 0"
    ):
        kernel(ends, X[:, 1:4], spare[:3])
    with pytest.raises(TileError, match=r"'Source' must be \?x3, found 4x6"):
        kernel(ends, X, spare)
    with pytest.raises(TileError, match="'Ends' must hold uint8, found int8"):
        kernel(ends.view(np.int8), X[:, :3], spare)
    with pytest.raises(TypeError, match=r"gather takes \(Ends, Source, Spare\), but got 1"):
        kernel(ends)


@pytest.mark.parametrize("out_idx", [5, [0, -5]])
def test_refused_outputs(out_idx):
    with pytest.raises(TileError, match="'out_idx'"):
        tile_mlir.compile(make_gather(3), out_idx)


class Producer:
    """An array that has nothing but DLPack."""

    def __init__(self, array):
        self.array = array
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("wrap", [Producer, OldProducer])
def test_dlpack(wrap):
    kernel = tile_mlir.compile(make_gather(3))
    pitch, out, spare = np.zeros(1, np.int32), np.zeros((1, 3), np.float32), np.zeros(2, "f4")
    values = [pitch, np.uint8([0, 1]), out, X[::2, 2:5], spare]
    references = sys.getrefcount(out)
    kernel(*map(wrap, values))
    assert sys.getrefcount(out) == references
    assert_array_equal(out, X[2:3, 2:5])
    assert pitch == 12
    out.flags.writeable = False
    with pytest.raises(TileError, match=r"'Out' .*read-?only"):
        kernel(*map(wrap, values))


def test_a_kernel_gives_its_forms(scale):
    kernel = scale.compile(M=4)
    assert ".entry" in kernel.get_kernel_source() or ".amdhsa_kernel" in kernel.assembly
    assert_array_equal(tile_mlir.loads(kernel.mlir)(X, 2.0, y := padded(X)) or y, padded(X * 2))


@pytest.mark.parametrize(
    ("options", "lacks"),
    [
        ({}, "lg2.approx"),
        ({"pass_configs": {"tl.enable_fast_math": True}}, ""),
        ({"compile_flags": "-O3 --use_fast_math"}, ""),
        ({"pass_configs": {tile_mlir.PassConfigKey.TL_DISABLE_TMA_LOWER: 1}}, "bulk lg2.approx"),
    ],
)
def test_options_reach_the_compiler(options, lacks):
    @T.prim_func
    def kernel(X: T.Tensor((64, 64))):
        with T.Kernel(1):
            x = T.alloc_shared((64, 64), "float")
            T.copy(X, x)
            for i, j in T.Parallel(64, 64):
                X[i, j] = T.log2(x[63 - i, j])

    ptx = tile_mlir.compile(kernel, target="cuda -arch=sm_90", device="cpu", **options).ptx
    assert [word for word in ("bulk", "lg2.approx") if word not in ptx] == lacks.split()


SCRIPT = """import sys
import numpy
import tilelang.testing
import tilelang.language as T
from tilelang.utils.tensor import TensorSupplyType

@tilelang.jit(out_idx=0)
def fill(größe):
    @T.prim_func
    def main(Y: T.Tensor((größe,), "int32")):
        '''Text that
starts at the margin.'''
        with T.Kernel(1):
            T.fill(Y, 7)  # «sept»
    return main

print(__name__, sys.argv[1:], fill(2)())
"""


def run_script(path, *arguments):
    command = [sys.executable, "-m", "tile_mlir", path, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "data",
    [
        SCRIPT.encode(),
        SCRIPT.replace("\n", "\r\n").encode("utf-8-sig"),
        ("# coding: latin-1\n" + SCRIPT.replace("    ", "\t")).encode("latin-1"),
    ],
    ids=["plain", "windows", "latin-1"],
)
def test_a_script_runs_unchanged(tmp_path, data):
    (path := tmp_path / "a script.py").write_bytes(data)
    assert run_script(path, "--help").stdout == "__main__ ['--help'] [7 7]\n"


CHILDREN = """
import multiprocessing, subprocess, sys

def name():
    import tilelang.language as T
    return T.__name__

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(name), flush=True)
    subprocess.run([sys.executable, "-c", "import tilelang.carver as C; print(C.__name__)"])
"""


@pytest.mark.parametrize("place", ["installed", "."])
def test_the_children_of_a_script_get_tile_too(tmp_path, monkeypatch, place):
    (installed := tmp_path / "installed").mkdir()
    (tmp_path / place / "tilelang.py").write_text("raise SystemExit('TileLang itself')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(installed), *sys.path]))
    (path := tmp_path / "script.py").write_text(CHILDREN)
    assert run_script(path).stdout == "tile_mlir.language\ntile_mlir.carver\n"


def test_children_keep_their_own_start_up_module(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('started', flush=True)")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    script = "import subprocess, sys\nsubprocess.run([sys.executable, '-c', ''])"
    (path := tmp_path / "script.py").write_text(script)
    assert run_script(path).stdout == "started\n" * 2


def test_a_missing_module_is_named(tmp_path):
    (path := tmp_path / "script.py").write_text("\nimport tilelang.motor.callback\n")
    assert "script.py:2:1: error: Tile does not support 'tilelang.motor'" in run_script(path).stderr
    assert "tilelang" not in sys.modules


def test_notebook_cells(monkeypatch):
    """A notebook keeps each cell's text in linecache, and may run an edited one again."""
    for value in (3, 4):
        text = SCRIPT[SCRIPT.index("@tilelang") : SCRIPT.index("print")].replace("7", str(value))
        monkeypatch.setitem(linecache.cache, "<cell>", (0, None, text.splitlines(True), "<cell>"))
        names = {"tilelang": tile_mlir, "T": T}
        exec(compile(text, "<cell>", "exec"), names)
        assert names["fill"](1)().tolist() == [value]


def test_a_file_that_is_edited_while_it_runs(tmp_path):
    edit = "open(__file__, 'w').write('# Gone.\\n' * 40)\nprint("
    (path := tmp_path / "script.py").write_text(SCRIPT.replace("print(", edit))
    assert run_script(path).stdout == "__main__ [] [7 7]\n"


@pytest.mark.parametrize("example", ["gemm", "flash_attention", "rms_norm"])
def test_examples(example, monkeypatch):
    # Their tiles are Hopper's.
    monkeypatch.setenv("TILE_TARGET", "sm_90a")
    command = [sys.executable, EXAMPLES / "python" / f"{example}.py"]
    assert b"match" in subprocess.check_output(command)


def test_the_manual(tmp_path):
    page = (EXAMPLES.parent / "docs" / "python.md").read_text()
    (path := tmp_path / "script.py").write_text(page.split("```python")[1].split("```")[0])
    assert run_script(path).stdout == "[2. 2. 2.]\n"
    rows = re.findall(r"^\| (?:Structure|Storage|Tiles|Atomics|Scalars|Functions) \|.*", page, re.M)
    names = re.findall(r"`(\w+)`", "".join(rows))
    assert len(names) > 80
    assert [name for name in names if not hasattr(T, name)] == []


def test_a_tensor_that_is_not_used_may_overlap_an_output():
    @T.prim_func
    def kernel(unused: T.Tensor((8,), "int32"), Y: T.Tensor((8,), "int32")):
        with T.Kernel(1):
            T.fill(Y, 3)

    tile_mlir.compile(kernel)(y := np.zeros(8, "i4"), y)
    assert y.tolist() == [3] * 8
