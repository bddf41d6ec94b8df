# RUN: %pytest %s
# RUN: %pytest %s --target=sm_80 -k products
# RUN: %pytest %s --target=gfx942 -k "products or reductions"
"""What linalg ops compute once they are converted, against NumPy."""

import numpy as np
import pytest
from generator.linalg import generate
from support import (
    DTYPES,
    EXAMPLES,
    assert_same,
    count,
    gemm_instructions,
    integers,
    is_hopper,
    matmul,
    poison,
    warp_instruction,
)

from tile_mlir import TileError


def generic(maps, kinds, ins, out, body):
    """`ins` and `out` map names to types. The body gets %a, %b, ... and %old, and yields %r."""
    loops = ", ".join("ijkl"[: len(kinds)])
    spelled = ", ".join(f"affine_map<({loops}) -> ({each})>" for each in maps)
    iterators = ", ".join('"parallel"' if kind == "p" else '"reduction"' for kind in kinds)
    element = [type_.rsplit("x", 1)[1] for type_ in [*ins.values(), *out.values()]]
    names = [*"abc"[: len(ins)], "old"]

    def listed(operands):
        types = ", ".join(f"memref<{type_}>" for type_ in operands.values())
        return f"({', '.join('%' + name for name in operands)} : {types})"

    return f"""linalg.generic {{indexing_maps = [{spelled}], iterator_types = [{iterators}]}}
        ins{listed(ins)} outs{listed(out)} {{
        ^bb0({", ".join(f"%{n}: {t}" for n, t in zip(names, element, strict=True))}):
        {body}
        linalg.yield %r : {element[-1]}
    }}"""


def function(body, **arguments):
    spelled = ", ".join(f"%{name}: memref<{type_}>" for name, type_ in arguments.items())
    return f"func.func @test({spelled}) {{\n{body}\nreturn\n}}"


@pytest.mark.parametrize(("m", "n", "k"), [(200, 264, 136), (1, 7, 3), (5, 8, 0)])
def test_the_example(build, m, n, k):
    kernel = build((EXAMPLES / "linalg_matmul.mlir").read_text(), stages=2)
    assert count(kernel, "kernel") == 1
    assert kernel.remarks == ""
    a, b, bias = integers(m, k), integers(k, n), integers(n)
    assert_same(kernel(a, b, bias), np.maximum(matmul(a, b) + bias, 0))


@pytest.mark.parametrize(
    ("factor", "total"),
    [("f16", "f32"), ("f16", "f16"), ("bf16", "bf16"), ("i8", "i32"), ("f32", "f32")],
)
@pytest.mark.parametrize("transposes", ["", "a", "b", "abc"])
def test_products(build, factor, total, transposes):
    a, b = integers(70, 48, dtype=DTYPES[factor]), integers(48, 96, dtype=DTYPES[factor])
    c = integers(70, 96, dtype=DTYPES[total], seed=1)
    expected = matmul(a, b) + c.astype(np.float32)
    maps = ["i, k", "k, j", "i, j"]
    tensors = [a, b, c]
    for index in map("abc".index, transposes):
        tensors[index], maps[index] = tensors[index].T.copy(), maps[index][::-1].replace(" ,", ",")
    a_type, b_type, c_type = (
        "{}x{}x{}".format(*tensor.shape, type_)
        for tensor, type_ in zip(tensors, [factor, factor, total], strict=True)
    )
    spelled = ", ".join(f"affine_map<(i, j, k) -> ({each})>" for each in maps)
    body = f"""linalg.contract indexing_maps = [{spelled}]
        ins(%A, %B : memref<{a_type}>, memref<{b_type}>) outs(%C : memref<{c_type}>)"""
    kernel = build(function(body, A=a_type, B=b_type, C=c_type))
    kernel(*tensors)
    assert_same(tensors[2], expected.T if "c" in transposes else expected)
    if factor in ("f16", "bf16"):
        best = "wgmma" if is_hopper(kernel) else warp_instruction(kernel)
        assert gemm_instructions(kernel) == {best}


def test_batched_products_with_a_transposed_factor(build):
    body = """linalg.batch_matmul indexing_maps = [affine_map<(b, i, j, k) -> (b, i, k)>,
        affine_map<(b, i, j, k) -> (b, j, k)>, affine_map<(b, i, j, k) -> (b, i, j)>]
        ins(%A, %B : memref<?x?x?xf16>, memref<?x?x?xf16>) outs(%C : memref<?x?x?xf32>)"""
    kernel = build(function(body, A="?x?x?xf16", B="?x?x?xf16", C="?x?x?xf32"))
    a, b, c = integers(3, 130, 40), integers(3, 24, 40), np.ones((3, 130, 24), np.float32)
    kernel(a, b, c)
    assert_same(c, matmul(a, b.swapaxes(1, 2)) + 1)
    with pytest.raises(TileError, match=r"batch_matmul must have one size along its loop 3"):
        kernel(a, integers(3, 24, 48), c)


def test_unsigned_products_are_not_taken_for_signed(build):
    body = """linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
        ins(%A, %B : memref<4x32xi8>, memref<32x8xi8>) outs(%C : memref<4x8xi32>)"""
    a, b = integers(4, 32, dtype=np.int8), integers(32, 8, dtype=np.int8)
    c = np.zeros((4, 8), np.int32)
    build(function(body, A="4x32xi8", B="32x8xi8", C="4x8xi32"))(a, b, c)
    assert_same(c, a.view(np.uint8).astype(np.int32) @ b.view(np.uint8).astype(np.int32))


@pytest.mark.parametrize(
    ("op", "combine"),
    [
        ("addf", np.add),
        ("maximumf", np.maximum),
        ("minimumf", np.minimum),
        ("maxnumf", np.fmax),
        ("minnumf", np.fmin),
    ],
)
@pytest.mark.parametrize("axis", [0, 1])
def test_reductions(build, op, combine, axis):
    x = integers(5, 2100, dtype=np.float32) - 3
    x[1, 7] = x[2] = np.nan
    x[3] = np.inf
    start = np.array([-2, 0, np.nan, 1, np.nan], np.float32)
    expected = combine(combine.reduce(x, 1), start)
    body = f"""linalg.reduce {{ arith.{op} }} ins(%X : memref<?x?xf32>) outs(%Y : memref<?xf32>)
        dimensions = [{axis}]"""
    build(function(body, X="?x?xf32", Y="?xf32"))(x if axis else x.T.copy(), start)
    assert_same(start, expected)


@pytest.mark.parametrize(("kinds", "result"), [("pp", "i, j"), ("pr", "i, 0")])
def test_nothing_divides_past_the_edges(build, kinds, result):
    out = "3x5xi32" if kinds == "pp" else "3x1xi32"
    body = "%q = arith.divsi %a, %b : i32\n%r = arith.addi %old, %q : i32"
    op = generic(
        ["i, j", "i, j", result], kinds, {"X": "3x5xi32", "D": "3x5xi32"}, {"Y": out}, body
    )
    x = np.arange(15, dtype=np.int32).reshape(3, 5)
    y = np.zeros((3, int(out[2])), np.int32)
    build(function(op, X="3x5xi32", D="3x5xi32", Y=out))(6 * x, np.full_like(x, 3), y)
    assert_same(y, 2 * x if kinds == "pp" else 2 * x.sum(1, keepdims=True))


def test_a_temporary_that_a_loop_carries_is_kept(build):
    add = generic(["i", "i"], "p", {"X": "9xf32"}, {"T": "9xf32"}, "%r = arith.addf %a, %old : f32")
    body = f"""%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c3 = arith.constant 3 : index
        %zero = arith.constant 0.0 : f32
        %T = memref.alloc() : memref<9xf32>
        linalg.fill ins(%zero : f32) outs(%T : memref<9xf32>)
        scf.for %iteration = %c0 to %c3 step %c1 {{
          {add}
          memref.copy %T, %Y : memref<9xf32> to memref<9xf32>
        }}
        memref.dealloc %T : memref<9xf32>"""
    x = integers(9, dtype=np.float32)
    assert_same(build(function(body, X="9xf32", Y="9xf32"))(x), 3 * x)


def test_a_view_of_a_result_is_read_in_another_launch(build):
    view = "memref<8xf32, strided<[1], offset: 1>>"
    body = f"""%one = arith.constant 1.0 : f32
        %low = memref.subview %X[0] [8] [1] : memref<9xf32> to memref<8xf32, strided<[1]>>
        %high = memref.subview %X[1] [8] [1] : memref<9xf32> to {view}
        linalg.fill ins(%one : f32) outs(%low : memref<8xf32, strided<[1]>>)
        linalg.copy ins(%high : {view}) outs(%Y : memref<8xf32>)"""
    x, y = np.full(9, 5, np.float32), poison(8)
    build(function(body, X="9xf32", Y="8xf32"))(x, y)
    assert_same(y, [1] * 7 + [5])


def test_a_result_that_is_read_under_another_name(build):
    add = generic(
        ["0, i", "i"], "p", {"X": "1x8xf32"}, {"Y": "8xf32"}, "%r = arith.addf %a, %one : f32"
    )
    body = f"""%one = arith.constant 1.0 : f32
        %row = memref.expand_shape %Y [[0, 1]] output_shape [1, 8]
            : memref<8xf32> into memref<1x8xf32>
        %X = arith.select %is_same, %row, %Z : memref<1x8xf32>
        linalg.fill ins(%one : f32) outs(%Y : memref<8xf32>)
        {add}"""
    source = function(body, Y="8xf32", Z="1x8xf32").replace("@test(", "@test(%is_same: i1, ")
    y = np.full(8, 7, np.float32)
    build(source)(True, y, poison(1, 8))
    assert_same(y, [2] * 8)


def test_inputs_are_not_overwritten_and_splats_need_no_memory(build):
    source = """func.func @test(%X: tensor<6xf32>) -> tensor<6xf32> {
        %two = arith.constant dense<2.0> : tensor<6xf32>
        %Y = linalg.mul ins(%X, %two : tensor<6xf32>, tensor<6xf32>)
            outs(%X : tensor<6xf32>) -> tensor<6xf32>
        return %Y : tensor<6xf32>
    }"""
    x = np.arange(6, dtype=np.float32)
    assert_same(build(source)(x), 2 * np.arange(6))
    assert_same(x, np.arange(6))


def test_an_op_that_stays_is_refused_with_its_reason(build):
    op = generic(
        ["i, j", "i"], "pr", {"X": "4x4xf32"}, {"Y": "4xf32"}, "%r = arith.mulf %a, %old : f32"
    )
    with pytest.raises(TileError, match=r"(?s)cannot run in host code.*reduces by 'arith.mulf'"):
        build(function(op, X="4x4xf32", Y="4xf32"))


@pytest.mark.parametrize("seed", range(24))
def test_generated_chains(build, seed):
    source, inputs, expected = generate(seed)
    results = [poison(*each.shape, dtype=each.dtype) for each in expected]
    build(source)(*inputs, *results)
    for found, wanted in zip(results, expected, strict=True):
        assert_same(found, wanted)
