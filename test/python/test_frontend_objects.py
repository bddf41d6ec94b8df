# RUN: %pytest %s
"""What libraries ask of functions, arrays and types, in TVM's words."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError
from tile_mlir._elsewhere import tvm_scalars as tirx
from tile_mlir.transform import apply_simplify, simplify_prim_func

pytestmark = pytest.mark.usefixtures("jit_here")


@T.prim_func
def halve(X: T.Tensor((8,), "float32"), divisor: T.float32):
    T.annotate_compile_flags("-O3")
    Y = T.empty((8,), "float32")
    with T.Kernel(1):
        for i in T.Parallel(8):
            Y[i] = X[i] / divisor
    return Y


def test_a_function_has_attributes_and_buffers():
    assert halve.attrs == {
        "global_symbol": "halve",
        "tilelang_out_idx": [-1],
        "tilelang_compile_flags": ["-O3"],
    }
    assert [each.name for each in halve.buffer_map.values()] == ["X", "Y"]
    assert halve.buffer_map[halve.params[0]].shape == (8,)


def test_attributes_make_a_copy_that_is_compiled_with_them():
    fast = {"tl.enable_fast_math": True}
    other = halve.with_attr("global_symbol", "other").with_attrs({"tilelang_pass_configs": fast})
    kernel = tile_mlir.compile(apply_simplify(other))
    assert kernel.name == "other"
    assert "afn" in kernel.mlir
    assert "afn" not in tile_mlir.compile(halve).mlir
    with pytest.raises(TileError, match="out of scope: the attribute 'target'"):
        halve.with_attr("target", "cuda")


@pytest.mark.parametrize("has_bias", [False, True])
def test_simplifying_removes_unused_tensors(has_bias):
    @simplify_prim_func
    def build():
        vector = T.Tensor((32,), T.int32)

        @T.prim_func
        def add(Viewed: vector, Bias: vector, unused: T.int32, Addressed: vector):
            Y = T.empty((32,), T.int32)
            with T.Kernel(1, threads=32):
                i = T.get_thread_binding()
                Y[i] = T.reshape(Viewed, (4, 8))[i // 8, i % 8] + T.atomic_load(Addressed[i])
                if has_bias:
                    Y[i] += Bias[i]
            return Y

        return add

    x = np.arange(32, dtype=np.int32)
    kernel = tile_mlir.compile(build())
    got = kernel(x, *[100 * x] * has_bias, 0, 10 * x)
    assert_array_equal(got, (11 + 100 * has_bias) * x)


def test_arrays_and_the_launch():
    seen = []

    @T.prim_func
    def kernel(X: T.Tensor((4, 8), "int32")):
        seen.append(T.KernelLaunchFrame.Current())
        with T.Kernel(2, threads=(32, 2)):
            arrays = [X, T.alloc_shared(4, "int32"), T.alloc_fragment(4, "int32")]
            seen.append([each.scope() for each in arrays])
            seen.append([(each.min, each.extent) for each in X[1, 2:6].region])
            seen.append([int(each) for each in X[1, 2].indices])
            seen.append(X.get_flattened_buffer().shape)
            seen.append(T.KernelLaunchFrame.Current().num_threads)

    scopes = ["global", "shared.dyn", "local.fragment"]
    assert seen == [None, scopes, [(1, 1), (2, 4)], [1, 2], (32,), 64]


def test_types():
    assert isinstance(T.float16, T.dtype | None)
    assert not isinstance("float16", T.dtype)
    assert T.dtype(np.float16).itemsize == 2
    assert [T.is_float4(each) for each in ("float4_e2m1fn", T.int4)] == [True, False]


def test_let_as_an_expression():
    def square(value):
        name = tirx.Var("name", "int32")
        return tirx.Let(name, value, name * name)

    @T.prim_func
    def kernel(X: T.Tensor((2,), "int32"), Y: T.Tensor((1,), "int32")):
        with T.Kernel(1):
            Y[0] = square(X[0]) - square(X[1])

    assert_array_equal(tile_mlir.compile(kernel, out_idx=1)(np.int32([5, 3])), [16])


def test_the_state_of_the_cache(monkeypatch):
    assert tile_mlir.is_cache_enabled()
    monkeypatch.setattr(tile_mlir.env.CacheState, "_enabled", False)
    assert not tile_mlir.is_cache_enabled()


def test_python_takes_arithmetic_on_constants_for_a_number():
    assert float(T.max_value(T.float4_e2m1fn) * 2**-126) == 6 * 2**-126
    assert float(-T.float32(1) / 3) == float(np.float32(-1) / np.float32(3))
    with pytest.raises(TileError, match="need a known number"):
        float(T.float32(T.dynamic("n")) * 2)
