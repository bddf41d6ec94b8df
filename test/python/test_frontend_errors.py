# RUN: %pytest %s
"""Each mistake in a Python kernel is reported at its line, which a `# here` marks."""

import re
import runpy
import textwrap

import numpy as np
import pytest

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")
HEAD = """import tile_mlir as tilelang
import tile_mlir.language as T

@tilelang.jit
def kernel(X):
    X: T.Tensor((64, 64), "int32")
    with T.Kernel(2) as bx:
        s = T.alloc_shared((8, 8), "int32")
        f = T.alloc_fragment((8, 8), "int32")
"""


@pytest.fixture
def load(tmp_path):
    def load_body(body):
        text = HEAD + textwrap.indent(body.replace("; ", "\n"), " " * 8)
        path = tmp_path / 'my "kernel".py'
        path.write_text(text)
        line = text[: text.index("# here")].count("\n") + 1
        return runpy.run_path(str(path))["kernel"], re.escape(f"{path}:{line}:")

    return load_body


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("T.call_extern('int32', 'f') # here", "out of scope: 'f' is not among the CUDA functions"),
        ("T.call_extern('int32', '__popc') # here", "takes 1 arguments, found 0"),
        ("T.ieee_add(1.0, 2.0, 'up') # here", "one of rn, rz, ru, rd, found 'up'"),
        ("T.copy(X, X, annotations={'dst_block': 0}) # here", "annotation 'dst_block'; use T."),
        ("T.call_intrin('int32', 'tl.any_of') # here", "out of scope: 'tl.any_of'"),
        ("T.import_source('') # here", "out of scope: T.import_source injects CUDA C.*T.macro"),
        ("T.alloc_tmem # here", "out of scope: T.alloc_tmem is for Blackwell; use T.gemm"),
        ("T.attr(0, 'pragma_import_c', '') # here", "out of scope: the attribute"),
        ("with T.Kernel(1, prelude='int x;'): pass # here", "out of scope: 'prelude'"),
        ("T.reduce(s, f, 'product', 0, True) # here", "must be one of sum, "),
        ("T.frobnicate # here", "does not support 'T.frobnicate'"),
        ("T.wgmma_gemm(s, s, f, clear_accum=1) # here", "tile.gemm"),
        ("T.tma_copy(X[0, 0], s) # here", "expected one barrier of a T.alloc_barrier, found None"),
        ("T.tma_copy(s, f) # here", "needs a tensor on one side"),
        ("T.barrier_arrive(T.alloc_barrier([1, 1])) # here", "found 2 of them"),
        ("T.alloc_barrier([1, 1])[2] # here", "there are 2 mbarriers, found the index 2"),
        ("T.mbarrier_arrive(T.alloc_barrier(1), 1) # here", "needs a launch with clusters"),
        ("T.set_max_nreg(40, 0) # here", "this needs a T.ws"),
        ("with T.ws(1): pass # here", "has warpgroups 0 to 0"),
        ("with T.ws(0), T.ws(0): pass # here", "cannot stand inside another"),
        ("tilelang.tvm # here", "does not support 'tilelang.tvm'"),
        ("T.gemm(s, s, f, mbar=s) # here", "does not support 'mbar' of T.gemm"),
        ("T.sync_threads(1, 200) # here", "needs whole warps"),
        ("T.atomic_add(X[0, 0], 1, 'eager') # here", "memory order must be one of"),
        ("T.alloc_shared(8, 'int3') # here", "does not support the type 'int3'"),
        ("T.alloc_shared(bx, 'int8') # here", "can depend only on the sizes of tensors"),
        ("T.alloc_shared(8, 'int8', scope='shared.tmem') # here", "scope 'shared.tmem'"),
        ("T.copy(X[0:8, 0:4], s) # here", r"shapes differ: \[8, 4\] of 'X' and \[8, 8\] of 's'"),
        ("T.copy(X[0:16:2, :8], s) # here", "slices with a step"),
        ("T.reduce_sum(f, s) # here", r"gives \[8\], found \[8, 8\]"),
        ("T.view(s, (9, 8)) # here", "has 2048 bits, but the view would have 2304"),
        ("T.gemm(s, X, f) # here", "expected a shared tile or a fragment"),
        ("T.gemm(s, s, T.alloc_fragment((8, 9), T.int32)) # here", "tile.gemm"),
        ("X[0] = 1 # here", "takes 2 indices, found 1"),
        ("X[0, 0.5] = 1 # here", "expected an integer, found a float32"),
        ("X[0, 0] = bx / 2 # here", "'/' of two integers is ambiguous"),
        ("X[0, 0] = max(bx, 1) # here", "use T.min, T.max"),
        ("import math; X[0, 0] = math.log(bx) # here", "use T.cast, T.log"),
        ("X[0, 0] = T.reinterpret(bx, 'float16') # here", "cannot be reinterpreted"),
        ("a = 0; if bx:;   a = 1; X[0, 0] = a # here", "make it with T.alloc_var"),
        ("if bx:;   a = 1; else:;   a = 2; X[0, 0] = a # here", "make it with T.alloc_var"),
        ("for i in range(3):;   a = X[i, 0]; X[0, 0] = a # here", "make it with T.alloc_var"),
        ("a = []; for i in range(3):;   a.append(i); X[0, 0] = a[0] # here", "'a' was changed"),
        ("a = 0; if bx:;   a = 1; if X[0, 0]:;   a = 1; X[0, 0] = a # here", "with T.alloc_var"),
        ("a = [0]; if bx:;   a[0] = 1 # here", "cannot change a Python container"),
        ("a = {0: X[0, 0]}; X[0, 0] = 1; X[0, 1] = a[0] # here", "is held while that is written"),
        ("a = {0: X[0, 0]}; for i in range(2):;   X[i, 0] = a[0] + 1 # here", "is held while"),
        ("if s: # here;   pass", "neither true nor false"),
        ("if bx:;   return # here", "'return' in a run-time loop or branch"),
        ("for i in T.Parallel(8):;   break # here", "'break' in this loop"),
        ("for i in (1, 2):;   if bx:;     break # here", "Python runs this loop"),
        ("a = [i for i in T.serial(3)] # here", "only a 'for' statement"),
        ("a = 1; while a: # here;   pass", "unrolled this loop 4096 times"),
        ("if X[T.get_thread_binding(), 0] < 32:;   T.clear(s) # here", "may depend on the thread"),
    ],
)
def test_refused_kernels(load, body, message):
    kernel, place = load(body)
    with pytest.raises(TileError, match=rf"{place}\d+: error: .*{message}"):
        kernel.compile()


def test_an_index_outside_a_tile_is_a_warning(load):
    kernel, place = load(
        "T.clear(f); for i in T.Parallel(8):;   f[0, i + 1] = i + 1 # here; T.copy(f, X[bx * 8, 0])"
    )
    x = np.full((64, 64), -1, np.int32)
    message = "reaches 8 in dimension 1 of 'f' .* where a store is dropped"
    assert re.search(rf"{place}\d+: warning: .*{message}", kernel.compile().remarks)
    kernel(x)
    assert x[:2, :9].tolist() == [[*range(8), -1], [*[0] * 8, -1]]


@pytest.mark.parametrize("iteration", ["X[bx, i] = a;   a += 1", "T.clear(b);   a, b = b, a"])
def test_a_value_that_no_later_iteration_sees_is_refused(load, iteration):
    kernel, _ = load(
        f"a, b = {'f' if 'b)' in iteration else 0}, s; for i in range(3):;   {iteration} # here"
    )
    with pytest.raises(TileError, match=r"next iteration would not see this value of '[ab]'"):
        kernel.compile()


def test_a_race_shows_the_line(load, monkeypatch):
    monkeypatch.setenv("TILE_DEVICE", "sim")
    kernel, place = load("for i in T.Parallel(128):;   s[0, 0] = i # here; T.copy(s, X[0, 0])")
    with pytest.raises(TileError, match=rf"{place}\d+: error: .*\n +s\[0, 0\] = i # here"):
        kernel(np.zeros((64, 64), np.int32))


def test_a_remark_shows_the_macro_and_its_call(load):
    kernel, place = load(
        "@T.macro; def turn(a, b):;   for i, j in T.Parallel(8, 8):;     b[i, j] = a[i ^ j, i]; "
        "T.copy(X[0, 0], f); turn(f, s) # here; T.copy(s, X[bx * 8 + 8, 0])"
    )
    compiled = kernel.compile()
    assert re.search(rf"remark: .*\n +for i, j (?s:.*){place}\d+: note: called", compiled.remarks)
    assert re.search(r'%f = tile.fragment(?s:.*)loc\("f"\(".*kernel\\22.py":9:9', compiled.mlir)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pass_configs": {"tl.anything": True}}, "pass config 'tl.anything'"),
        ({"target": "metal"}, "the target must be"),
        ({"target_host": "cuda"}, "the host's target must be"),
        ({"colour": None}, "the option 'colour'"),
    ],
)
def test_refused_options(options, message):
    with pytest.raises(TileError, match=rf"errors.py:\d+:\d+: error: .*{message}"):
        tile_mlir.jit(**options)


@pytest.mark.parametrize("name", ["max", "reduce_max", "exp", "copy"])
def test_a_wrong_keyword_names_the_function(name):
    with pytest.raises(TypeError, match=rf"^{name}\(\) got an unexpected keyword"):
        getattr(T, name)(axis=1)


def test_a_target_may_be_in_capitals(load):
    kernel, _ = load("T.clear(f) # here")
    assert tile_mlir.jit(target="SM_80", device="sim")(kernel.function).compile().target == "sm_80"


@pytest.mark.parametrize("device", ["sim", "cpu"])
def test_a_fragment_that_is_never_cleared_shows(load, monkeypatch, device):
    monkeypatch.setenv("TILE_DEVICE", device)
    kernel, _ = load(
        "g = T.alloc_fragment(64, 'float32') # here; "
        "for i in T.Parallel(64):;   X[bx, i] = T.isnan(g[i] + X[bx, i])"
    )
    x = np.zeros((64, 64), np.int32)
    kernel(x)
    assert x[:2].all()


def test_missing_names_are_not_there():
    assert not hasattr(T, "alloc_tmem")
    with pytest.raises(TileError, match=r"does not support 'PassConfigKey\.TL_ANYTHING'"):
        _ = tile_mlir.PassConfigKey.TL_ANYTHING


def test_a_function_needs_its_text():
    names = {}
    exec("def kernel(): pass", names)
    with pytest.raises(TileError, match="does not have the text of 'kernel'"):
        T.prim_func(names["kernel"])


@pytest.mark.parametrize(
    "body",
    [
        "if bx == 0: X[0, 0] = 0; " + "elif bx == 1: X[0, 0] = 1; " * 300,
        "X[0, 0] = " + " + ".join(["X[1, 1]"] * 600),
    ],
    ids=["branches", "operators"],
)
def test_what_overflows_pythons_stack_is_refused(load, body):
    kernel, _ = load(f"{body} # here")
    with pytest.raises(TileError, match=r"kernel\".py:5:1: error: this nests too deep"):
        kernel(np.zeros((64, 64), np.int32))


def decrement(n):
    return n - 1


def factorial(n):
    return n * factorial(decrement(n))


def recurs_in_a_statement(X: T.Tensor((1,), T.int32)):
    with T.Kernel(1):
        X[0] = factorial(3)


def recurs_in_an_annotation(X):
    X: T.Tensor((factorial(3),), T.int32)
    with T.Kernel(1):
        X[0] = 1


@pytest.mark.parametrize("kernel", [recurs_in_a_statement, recurs_in_an_annotation])
def test_a_helper_without_end_is_refused_at_its_line(kernel):
    line = factorial.__code__.co_firstlineno + 1
    with pytest.raises(TileError, match=rf"errors.py:{line}:5: error: this nests too deep"):
        tile_mlir.jit(kernel)(np.zeros(1, np.int32))
