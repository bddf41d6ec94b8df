# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=sm_80 -k convolution
"""The patches of a convolution, against a matrix that NumPy builds."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import (
    assert_same,
    each_space,
    gemm_instructions,
    integers,
    is_amd,
    matmul,
    numbered,
    program,
)

PAIRS = ("window", "strides", "dilations", "padding")


def patches(images, window, strides, dilations, padding):
    padded = np.pad(images, [(0, 0), *((each, each) for each in padding), (0, 0)])
    spans = [(size - 1) * step + 1 for size, step in zip(window, dilations, strict=True)]
    if any(np.greater(spans, padded.shape[1:3])):
        return np.zeros((0, 0))
    windows = sliding_window_view(padded, spans, (1, 2))
    windows = windows[:, :: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]]
    return np.moveaxis(windows, 3, 5).reshape(-1, np.prod(window) * images.shape[3])


@each_space
def test_any_geometry_at_run_time(build, space):
    scalars = ", ".join(f"{pair}{side}: index" for pair in PAIRS for side in "HW")
    words = " ".join(f"{pair}(%{pair}H, %{pair}W)" for pair in PAIRS)
    body = f"tile.im2col %X[%row, %column] to %t {words}\ntile.copy %t to %Y[%c0, %c0]"
    arguments = f"row: index, column: index, {scalars}, X: ?x?x?x?xf32, Y: 40x24xf32"
    kernel = build(program(arguments, body, threads=96, t=f"{space}<40x24xf32>"))
    for shape, *geometry in [
        ((2, 5, 6, 4), (3, 3), (1, 1), (1, 1), (1, 1)),
        ((3, 7, 9, 3), (2, 3), (2, 3), (3, 1), (0, 2)),
        ((2, 4, 5, 8), (1, 1), (1, 2), (1, 1), (0, 0)),
        ((1, 3, 3, 1), (5, 2), (1, 1), (1, 4), (3, 1)),
        ((2, 2, 6, 4), (3, 3), (2, 1), (1, 1), (0, 0)),
        ((2, 2, 2, 4), (5, 5), (1, 1), (1, 1), (0, 0)),
        ((2, 5, 5, 0), (3, 3), (1, 1), (1, 1), (1, 1)),
    ]:
        x = numbered(*shape)
        matrix = np.pad(patches(x, *geometry) if x.size else np.zeros((0, 0)), 80)
        for row, column in [(0, 0), (25, 16), (-7, -5)]:
            found = kernel(row, column, *np.ravel(geometry), x)
            assert_same(found, matrix[80 + row :, 80 + column :][:40, :24])


@pytest.mark.parametrize(("channels", "stages"), [(8, 0), (8, 3), (2, 2), (3, 2)])
def test_convolution(build, channels, stages):
    """Only channels that fill 4 bytes can be prefetched."""
    depth = 9 * channels
    geometry = "window(%c3, %c3) strides(%c2, %c2) dilations(%c1, %c1) padding(%c1, %c1)"
    body = f"""
        %m = arith.muli %x, %c64 : index
        tile.fill %sum, %zero
        tile.pipelined %k = %c0 to %c{depth} step %c16 stages(%stages) {{
          tile.im2col %X[%m, %k] to %a {geometry}
          tile.copy %W[%k, %c0] to %b
          tile.gemm %a, %b into %sum
        }}
        tile.copy %sum to %Y[%m, %c0]
    """
    tiles = {"a": "shared<64x16xf16>", "b": "shared<16x16xf16>", "sum": "fragment<64x16xf32>"}
    arguments = f"X: 3x9x11x{channels}xf16, W: {depth}x16xf16, Y: 90x16xf32"
    kernel = build(program(arguments, body, grid=(2,), **tiles), stages=stages)
    assert gemm_instructions(kernel)
    assert ("is not prefetched" in kernel.remarks) == (channels == 3 and not is_amd(kernel))
    x, w = integers(3, 9, 11, channels), integers(depth, 16)
    assert_same(kernel(x, w), matmul(patches(x, (3, 3), (2, 2), (1, 1), (1, 1)), w))
