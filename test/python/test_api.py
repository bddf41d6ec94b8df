# RUN: %pytest %s
"""Loading and calling from Python, and what a call refuses."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import EXAMPLES, assert_same, integers, matmul, poison, program

import tile_mlir
from tile_mlir import TileError

GEMM = EXAMPLES / "gemm.mlir"
A = integers(6, 8)
B = integers(8, 8)


@pytest.fixture(scope="module")
def gemm(request):
    return tile_mlir.load(GEMM, device=request.config.getoption("--device"), block_M=np.int64(64))


def test_output_is_allocated_or_given(gemm):
    assert_same(gemm(A, B), matmul(A, B))
    c = poison(6, 8, dtype=np.float16)
    assert gemm(A, B, c) is None
    assert_same(c, matmul(A, B))


def test_inputs_may_be_one_array(gemm):
    assert_same(gemm(B, B), matmul(B, B))


def test_threads_share_a_kernel(gemm):
    inputs = [integers(8, width) for width in range(1, 9)]
    with ThreadPoolExecutor(4) as pool:
        for b, c in zip(inputs, pool.map(lambda b: gemm(A, b), inputs), strict=True):
            assert_same(c, matmul(A, b))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((A, A), "sizes disagree: K is 8 in dimension 1 of 'A' but 6 in dimension 0 of 'B'"),
        ((A, B, B.copy()), "sizes disagree: M is 6"),
        ((A.astype(np.float32), B), "'A' must hold float16, found float32"),
        ((A.astype(">f2"), B), "'A' must hold float16, found >f2"),
        ((A[0], B), "'A' must have rank 2, found 1"),
        ((A, B.T), "'B' must be contiguous and row-major, but has stride 8 in dimension 1"),
        ((A[::-1], B), "'A' must be contiguous"),
        ((A, B, B[:6]), "'C' is written, but its addresses overlap those of 'B'"),
        ((A, B, np.broadcast_to(A, A.shape)), "'C' is written, but the array is read-only"),
        ((A.tolist(), B), "'A' must be a PyTorch tensor, a NumPy array or .*, found list"),
    ],
)
def test_refused_arguments(gemm, arguments, message):
    with pytest.raises(TileError, match=message):
        gemm(*arguments)


def test_argument_count(gemm):
    for arguments in [(A,), (A, B, A, B)]:
        with pytest.raises(TypeError, match=r"gemm takes \(A, B, C\)"):
            gemm(*arguments)


def test_static_sizes_and_strides(build):
    body = "tile.store %zero, %Y[%c0, %c0]"
    with pytest.raises(TileError, match="'Y' must be 4x\\?, found 3x4"):
        build(program("Y: 4x?xf32", body))(poison(3, 4))
    with pytest.raises(TileError, match="stride 4 in dimension 0, but its type gives 8"):
        build(program("Y: 4x4xf32, strided<[8, 1]>", body))(poison(4, 4))
    kernel = build(program("Y: 4x4xf32, strided<[?, ?]>", body))
    with pytest.raises(TileError, match="no stride may be negative"):
        kernel(poison(4, 4)[::-1])
    with pytest.raises(TileError, match="let its elements overlap"):
        kernel(np.lib.stride_tricks.as_strided(poison(16), (4, 4), (4, 4)))


@pytest.mark.parametrize(
    ("type_", "value", "expected"),
    [
        ("i8", -128, -128),
        ("i32", 70000, 70000),
        ("f16", 0.1, np.float16(0.1)),
        ("bf16", 257, 256),
        ("bf16", np.uint32(0x7FFFFFFF).view(np.float32), np.nan),
    ],
)
def test_scalars(build, type_, value, expected):
    body = "tile.fill %t, %value\ntile.copy %t to %Y[%c0]"
    kernel = build(program(f"value: {type_}, Y: 1xf32", body, t=f"fragment<1x{type_}>"))
    y = poison(1)
    kernel(value, y)
    assert_same(y, [expected])
    with pytest.raises(TileError, match=f"'value' must be a number of type {type_}"):
        kernel(10**40, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"block": 64}, "unknown parameter 'block'; the program has block_M, block_N"),
        ({"block_M": 1.5}, "parameter 'block_M' needs a whole number"),
        ({"block_M": 0}, r"gemm.mlir:\d+:\d+: error: .*extents must be positive"),
        ({"target": "sm_1"}, "the known targets are sm_80, sm_86, sm_89, sm_90a"),
        ({"disable": "everything"}, "'disable' must be one of tma, roles"),
        ({"stages": 9}, "bytes of shared memory"),
    ],
)
def test_refused_options(options, message):
    with pytest.raises(TileError, match=message):
        tile_mlir.load(GEMM, **options)


def test_defaults_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("TILE_DEVICE", "cpu")
    assert tile_mlir.load(GEMM).device == "cpu"
    monkeypatch.setenv("TILE_TARGET", "sm_1")
    with pytest.raises(TileError, match="unknown target 'sm_1'"):
        tile_mlir.load(GEMM)


def test_choosing_a_function(build):
    first = program("Y: 1xf32", "tile.store %zero, %Y[%c0]")
    source = first + "\n" + first.replace("@test", "@malloc").replace("0.0", "2.0")
    with pytest.raises(TileError, match="choose the function to run, from test, malloc"):
        build(source)
    y = poison(1)
    build(source, function="malloc")(y)
    assert_same(y, [2])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no public 'func.func'"),
        ("func.func @f(%x: f32) -> f32 { return %x : f32 }", "cannot return values"),
        ("func.func @f(%x: tensor<4xf32>) { return }", "an argument must be a scalar, or a memref"),
        (
            "func.func @f(%x: memref<f32>) { %y = memref.load %x[] : memref<f32> \n return }",
            "'memref.load' op cannot run in host code",
        ),
        (
            "func.func @f(%x: f32) { %y = math.erf %x : f32 \n %z = arith.cmpf oeq, %x, %y : f32 \n"
            'tile.assert %z, "equal" \n return }',
            "'math.erf' op cannot run in host code, since LLVM has no intrinsic",
        ),
        (
            """func.func @f(%x: f32) {
              %y = arith.truncf %x : f32 to f8E5M2
              %z = arith.addf %y, %y : f8E5M2
              return
            }""",
            "'arith.addf' op cannot compute with 'f8E5M2'",
        ),
        (
            """memref.global @g : memref<4xf32> = uninitialized
            func.func @f() { %g = memref.get_global @g : memref<4xf32> \n return }""",
            "'memref.get_global' op cannot run in host code",
        ),
        (
            """func.func @f(%x: memref<?xf32>, %n: index) {
              %y = memref.expand_shape %x [[0, 1]] output_shape [%n, %n]
                  : memref<?xf32> into memref<?x?xf32>
              return
            }""",
            "only one dynamic size",
        ),
    ],
)
def test_refused_programs(build, source, message):
    with pytest.raises(TileError, match=message):
        build(source)


@pytest.mark.parametrize("device", ["cpu", "sim"])
@pytest.mark.parametrize("operands", [(1, 0), (-(2**31), -1)])
def test_undefined_division_is_reported(device, operands, capfd):
    body = "%q = arith.divsi %a, %b : i32\ntile.store %q, %Y[%c0]"
    kernel = tile_mlir.loads(program("a: i32, b: i32, Y: 1xi32", body), device=device)
    y = np.zeros(1, np.int32)
    with pytest.raises(TileError, match=r"(?s)(?=.*<string>:7\b).*zero, or overflows"):
        kernel(*operands, y)
    kernel(-7, 2, y)
    assert_same(y, [-3])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("device", ["cpu", "sim"])
@pytest.mark.parametrize("space", ["shared", "fragment"])
def test_past_two_to_the_31_elements(device, space, tmp_path):
    """The file is sparse, and only its last rows are touched."""
    body = "tile.fill %t, %value\ntile.copy %t to %Y[%c3194020, %c0]"
    source = program("value: f16, Y: ?x1024xf16", body, t=f"{space}<1x1024xf16>")
    y = np.memmap(tmp_path / "y", np.float16, "w+", shape=(3_194_022, 1024))
    tile_mlir.loads(source, device=device)(3.0, y)
    assert_same(np.array(y[-3:]), np.repeat([[0], [3], [0]], 1024, 1))
