# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=gfx942
"""What kernels print, and assertions that hold and that fail."""

import numpy as np
import pytest
from support import assert_same, count, each_space, numbered, poison, program

from tile_mlir import TileError


def test_each_block_prints_scalars_once(build, printed):
    body = """
        %element = tile.load %X[%x]
        tile.print "100%d of" (%x, %flag, %byte, %long : index, i1, i8, i64)
        tile.print "floats" (%element, %single, %double : f16, f32, f64)
        tile.print "bare"
    """
    arguments = "flag: i1, byte: i8, long: i64, single: f32, double: f64, X: 2xf16"
    build(program(arguments, body, grid=(2,)))(
        True, -3, -(2**40), 0.1, 0.1, np.float16([1.5, -np.inf])
    )
    assert printed() == [
        *[f"100%d of {block} 1 -3 -1099511627776" for block in range(2)],
        *["bare"] * 2,
        *[f"floats {element} 0.100000001 0.10000000000000001" for element in ("-inf", "1.5")],
    ]


@each_space
def test_tile_is_printed_once_for_each_element(build, printed, space):
    body = f'tile.copy %X[%c0, %c0] to %t\ntile.print "t" (%t : !tile.{space}<3x5xf32>)'
    x = numbered(3, 5)
    build(program("X: 3x5xf32", body, t=f"{space}<3x5xf32>"))(x)
    assert printed() == [f"t {i} {j} {value:g}" for (i, j), value in np.ndenumerate(x)]


def test_iterations_threads_and_iterations_print_once(build, printed):
    body = """
        tile.parallel (%i) in (5) {
          tile.print "iteration" (%i : index)
        }
        tile.threads (%t) {
          tile.print "thread" (%t : index)
        }
        tile.pipelined %k = %c0 to %c3 step %c1 stages(3) {
          tile.copy %X[%k, %c0] to %row
          %first = tile.load %row[%c0]
          tile.print "iteration" (%k, %first : index, f32)
        }
    """
    build(program("X: 3x8xf32", body, threads=64, row="shared<8xf32>"))(numbered(3, 8))
    assert printed() == sorted(
        [f"iteration {i}" for i in range(5)]
        + [f"thread {t}" for t in range(64)]
        + [f"iteration {k} {8 * k + 1}" for k in range(3)]
    )


CHECKED = """
    tile.parallel (%i) in (100) {
      %value = tile.load %X[%i]
      %positive = arith.cmpf ogt, %value, %zero : f32
      tile.assert %positive, "an element is not positive"
      tile.store %value, %Y[%i]
    }
"""


def test_spare_threads_do_not_assert(build):
    kernel = build(program("X: 100xf32, Y: 100xf32", CHECKED))
    assert count(kernel, "assertion")
    assert_same(kernel(numbered(100)), numbered(100))


def test_failure_in_a_kernel_names_its_place(build, device):
    if device == "cuda":
        pytest.skip("the context would be unusable afterwards")
    source = program("X: 100xf32, Y: 100xf32", CHECKED)
    line = source[: source.index("tile.assert")].count("\n") + 1
    kernel, x = build(source), numbered(100)
    x[77] = 0
    with pytest.raises(
        TileError, match=rf"(?s)(?=.*<string>:{line}\b).*an element is not positive"
    ):
        kernel(x)
    assert_same(kernel(x + 1), x + 1)


def test_failure_in_host_code_launches_nothing(build):
    host = '%W = tile.workspace : memref<4xf32>\ntile.assert %allowed, "not allowed"\n'
    body = "tile.store %zero, %W[%c0]\n%v = tile.load %W[%c0]\ntile.store %v, %Y[%c0]"
    kernel = build(program("allowed: i1, Y: 1xf32", body, host=host))
    assert not count(kernel, "assertion")
    y = poison(1)
    with pytest.raises(TileError, match="not allowed"):
        kernel(False, y)
    assert_same(y, [np.nan])
    kernel(True, y)
    assert_same(y, [0])
