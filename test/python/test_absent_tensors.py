# RUN: %pytest %s
"""Passing None for a tensor that a kernel does not use."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")
X = np.arange(70, dtype=np.int32)


def refused_at(marker, message):
    """At the line of this file that ends with the marker."""
    with open(__file__) as file:  # noqa: PTH123
        [line] = [n for n, text in enumerate(file, 1) if text.endswith(f"# {marker}\n")]
    return pytest.raises(TileError, match=rf"absent_tensors.py:{line}:\d+: error: .*{message}")


@tile_mlir.jit(out_idx=[-1])
def build(use):
    n, rows, stride = T.dynamic("n, rows, stride")

    @T.prim_func
    def add(
        Bias: T.Tensor((n,), "int32"),
        X: T.Tensor((n,), "int32"),
        Table: T.StridedTensor((rows, 4), (stride, 1), "int32"),
        step: T.int32,
        Y: T.Tensor((n,), "int32"),
    ):
        with T.Kernel(T.ceildiv(n, 64), threads=64) as bx:
            T.assume(stride % 4 == 0)
            last = rows - 1
            tile = T.alloc_shared((1, 4), "int32")
            for i in T.Parallel(64):
                bias = Bias[bx * 64 + i]
                Y[bx * 64 + i] = X[bx * 64 + i] + step
                if use == "element":
                    Y[bx * 64 + i] += bias  # element
                if use == "size":
                    Y[bx * 64 + i] += last  # size
            if use == "copy":
                T.copy(Table[0:1, :], tile)  # copy
            if use == "store":
                Table[0, 0] = 1  # store

    return add


def test_any_unused_tensors_may_be_left_out():
    kernel, table = build(None), np.zeros((3, 4), np.int32)
    for bias, given in [(None, None), (X, None), (None, table), (X, table), (None, None)]:
        assert_array_equal(kernel(bias, X, given, 2), X + 2)
    assert_array_equal(kernel(None, X[:5], None, 3), X[:5] + 3)


def test_the_other_arguments_are_still_checked():
    kernel = build(None)
    with pytest.raises(TileError, match="'X'"):
        kernel(X[:3], X, None, 2)
    with pytest.raises(TypeError, match=r"takes \(Bias, X, Table, step\), but got 3"):
        kernel(None, X, None)
    with pytest.raises(TileError, match="'step' must be a number"):
        kernel(None, X, None, None)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        ("element", "uses 'Bias', but the call passes None"),
        ("size", "needs the size 'rows' of 'Table', but the call passes None"),
        ("copy", "uses 'Table'"),
        ("store", "uses 'Table'"),
    ],
)
def test_a_use_is_refused_at_its_line(use, message):
    with refused_at(use, message):
        build(use)(None, X, None, 2)


def test_an_output_needs_its_size():
    n = T.dynamic("n")

    @T.prim_func
    def clear(Like: T.Tensor((n,), "int32"), Y: T.Tensor((n,), "int32")):  # output
        with T.Kernel(1, threads=64):
            Y[0] = 0

    with refused_at("output", "needs the size 'n' of 'Like'"):
        tile_mlir.compile(clear, out_idx=1)(None)
    y = X.copy() + 1
    tile_mlir.compile(clear)(None, y)
    assert y[0] == 0


@tile_mlir.jit
def shift(X, Table, use):
    N, K = T.const("N, K")
    X: T.Tensor((N,), "int32")
    Table: T.Tensor((K,), "int32")
    Y = T.empty((N,), "int32")
    with T.Kernel(1, threads=64):
        for i in T.Parallel(N):
            Y[i] = X[i] + 1
            if use == "eager element":
                Y[i] += Table[0]  # eager element
            if use == "eager size":
                Y[i] += K  # eager size
        if use == "eager copy":
            T.copy(Table, T.alloc_shared((4,), "int32"))  # eager copy
    return Y


def test_a_constant_that_only_an_absent_tensor_gives():
    assert_array_equal(shift(X, None, None), X + 1)
    assert_array_equal(shift(X, X[:3], "eager size"), X + 4)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        ("eager element", "'Table'.* None"),
        ("eager copy", "'Table'.* None"),
        ("eager size", "no argument gives the size 'K'"),
    ],
)
def test_an_eager_use_is_refused_at_its_line(use, message):
    with refused_at(use, message):
        shift(X, None, use)


def test_every_tensor_of_an_eager_call_may_be_absent():
    @tile_mlir.jit
    def three(Unused):
        K = T.const("K")
        Unused: T.Tensor((K,), "int32")
        Y = T.empty((1,), "int32")
        with T.Kernel(1, threads=64):
            Y[0] = 3
        return Y

    assert three(None).tolist() == [3]


def test_an_eager_function_with_annotations_in_its_signature():
    n = T.dynamic("n")

    @tile_mlir.jit
    def bump(Bias: T.Tensor((n,), "int32"), Y: T.Tensor((n,), "int32"), has_bias):
        with T.Kernel(1, threads=64):
            Y[0] = Bias[1] if has_bias else n  # signature

    y = X.copy()
    bump(None, y, False)
    assert y[0] == 70
    bump(X, y, True)
    assert y[0] == 1
    with refused_at("signature", "uses 'Bias'"):
        bump(None, y, True)


def test_repeated_calls_on_pytorch_s_tensors():
    torch = pytest.importorskip("torch")
    kernel, x = build(None), torch.arange(70, dtype=torch.int32)
    for step, bias in enumerate([None, None, x, x, None]):
        assert torch.equal(kernel(bias, x + step, None, step), x + 2 * step)


@pytest.mark.filterwarnings("ignore:no GPU")
def test_tuning_on_inputs_with_none():
    def reference(bias, x):
        assert bias is None
        return x * 2

    @tile_mlir.autotune(configs=[{"factor": 3}, {"factor": 2}], ref_prog=reference)
    @tile_mlir.jit(out_idx=[2])
    def build_scale(factor=0):
        @T.prim_func
        def scale(
            Bias: T.Tensor((70,), "int32"), X: T.Tensor((70,), "int32"), Y: T.Tensor((70,), "int32")
        ):
            with T.Kernel(1, threads=64):
                for i in T.Parallel(70):
                    Y[i] = X[i] * factor

        return scale

    with tile_mlir.autotuner.set_autotune_inputs(None, X):
        assert_array_equal(build_scale()(None, X), X * 2)
