# RUN: %pytest %s
"""Turning the alias on inside a running process."""

import subprocess
import sys


def run(folder, text):
    """A stand-in for TileLang itself lies beside the script."""
    (folder / "tilelang.py").write_text("is_real = True")
    (path := folder / "script.py").write_text(text)
    return subprocess.run([sys.executable, path], capture_output=True, text=True, cwd=folder)


def test_the_alias_gives_the_same_modules(tmp_path):
    script = """
import sys, tile_mlir
tile_mlir.install_alias()
finders = len(sys.meta_path)
import tilelang
tile_mlir.install_alias()
from tilelang.profiler.bench import do_bench
from tilelang.utils.target import determine_target
print(tilelang is tile_mlir, do_bench is tile_mlir.profiler.do_bench, len(sys.meta_path) - finders)
print(tilelang.contrib.nvcc.get_target_compute_version(determine_target("cuda -arch=sm_89")))
"""
    assert run(tmp_path, script).stdout == "True True 0\n8.9\n"


def test_children_get_the_alias_only_on_request(tmp_path):
    script = """
import subprocess, sys, tile_mlir
for children in (False, True):
    tile_mlir.install_alias(children=children)
    subprocess.run([sys.executable, "-c", "import tilelang; print(tilelang.__name__)"])
"""
    assert run(tmp_path, script).stdout == "tilelang\ntile_mlir\n"


def test_it_is_too_late_once_tilelang_is_imported(tmp_path):
    result = run(tmp_path, "import tilelang, tile_mlir\ntile_mlir.install_alias()")
    assert "script.py:2:1: error: TileLang itself is already imported, from" in result.stderr


def test_modules_under_other_paths(tmp_path):
    script = """
import tile_mlir
tile_mlir.install_alias()
import tilelang.cuda.language as T
from tilelang.language import dtypes
from tilelang.layout import cute
from tilelang.jit import JITKernel
from tilelang.jit.kernel import JITKernel as Same
from tilelang.language.dtypes import dtype, float16
from tilelang.language.kernel import Kernel
from tilelang.transform.pass_config import PassConfigKey
from tilelang.cuda.intrinsics.sparse_layout import get_e_factor
from tilelang.env import env
import tilelang
print(T is tile_mlir.language, Kernel is T.Kernel, Same is JITKernel, env is tilelang.env)
print(tilelang.jit.__name__, dtype("half") is dtypes.half, get_e_factor(float16, "int16"))
print(tilelang.rocm.target.target_is_cdna("gfx942"), tilelang.__version__)
"""
    assert run(tmp_path, script).stdout == "True True True True\njit True 16\nTrue 0.1.16\n"


def test_tvm_s_scalars_in_a_kernel(tmp_path):
    script = """
import tile_mlir
tile_mlir.install_alias()
import numpy as np, tilelang.language as T
from tilelang import DataType, tvm
from tvm import tir
from tvm.tirx import IntImm, PrimExpr, Var

def to_float(bits: PrimExpr | int):
    assert isinstance(bits, PrimExpr) and not isinstance(bits, IntImm)
    moved = tir.Cast("uint32", bits) << tvm.tirx.const(23, "uint32")
    return tir.reinterpret("float32", moved)

n = Var("n", "int32")

@T.prim_func
def main(X: T.Tensor((n,), "int32"), Y: T.Tensor((n,), "float32")):
    with T.Kernel(1, threads=64):
        for i in T.Parallel(3):
            is_small = tir.all(tir.LT(X[i], IntImm("int32", 130)), X[i] > 0)
            other = tir.Min(tir.Div(X[i], 2), 99) * tir.FloatImm("float32", 0.5)
            Y[i] = tir.Select(is_small, to_float(X[i]), other)

print(tile_mlir.compile(main, 1, device="cpu")(np.array([128, 300, -7], np.int32)).tolist())
print(DataType("bfloat16").bits, isinstance(T.int8, tvm.DataType), isinstance(n, Var))
print(isinstance(tir.const(1), IntImm), tvm.target.Target("sm_80").kind.name)
"""
    result = run(tmp_path, script)
    assert result.stdout == "[2.0, 49.5, -1.5]\n16 True True\nTrue cuda\n", result.stderr


def test_a_real_tvm_is_left_alone(tmp_path):
    (tmp_path / "tvm").mkdir()
    (tmp_path / "tvm/__init__.py").write_text("")
    (tmp_path / "tvm/tirx.py").write_text("")
    script = """
import tile_mlir
print(hasattr(tile_mlir, "tvm"))
import tvm
tile_mlir.install_alias()
import tvm.tirx, tilelang
print(tvm.tirx.__name__, tilelang.tvm.tirx.const(3).value)
"""
    assert run(tmp_path, script).stdout == "False\ntvm.tirx 3\n"


def test_what_is_out_of_scope_imports_but_is_refused_in_use(tmp_path):
    head = """
import pytest, tile_mlir
tile_mlir.install_alias()
import tilelang, tilelang.ascend.language as A, tilelang.engine.lower, tvm
from tilelang.cuda.intrinsics.macro.mma_macro_generator import TensorCoreIntrinEmitter
from tilelang.cuda.language.intrinsics import TCGEN05TensorCoreIntrinEmitter
from tilelang.engine.callback import register_cuda_postproc_callback
from tilelang.jit.adapter.base import BaseKernelAdapter
from tilelang.tools import Analyzer
from tilelang.transform import LayoutInference
from tvm.tirx.stmt_functor import post_order_visit

class Mine(TensorCoreIntrinEmitter):
    def visit(self, module: tvm.IRModule | None): ...

assert getattr(BaseKernelAdapter, "_legalize_result_idx_patched", False)
"""
    uses = {
        "Mine(a_dtype='float16')": "TensorCoreIntrinEmitter' .* write T.gemm",
        "TCGEN05TensorCoreIntrinEmitter()": "Blackwell",
        "register_cuda_postproc_callback(print)": "C\\\\+\\\\+",
        "Analyzer.analysis(1)": "explain",
        "LayoutInference()": "TVM",
        "tilelang.lower(1)": "tilelang.compile",
        "tilelang.engine.lower(1)": "tilelang.compile",
        "post_order_visit(1, 2)": "TVM",
        "isinstance(1, tvm.tirx.Call)": "TVM",
        "tvm.transform.PassContext()": "TVM",
        "A.Kernel(1)": "no target",
        "BaseKernelAdapter.func = 1": "own compiler",
    }
    tests = "".join(
        f"def test_{n}():\n"
        f"    message = rf'script.py:[0-9]+:9: error: out of scope: .*' + \"{message}\"\n"
        f"    with pytest.raises(tile_mlir.TileError, match=message):\n        {use}\n"
        for n, (use, message) in enumerate(uses.items())
    )
    main = "if __name__ == '__main__':\n    tilelang.testing.main()\n"
    assert f"{len(uses)} passed" in (output := run(tmp_path, head + tests + main).stdout), output
