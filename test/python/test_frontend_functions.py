# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
"""C's and CUDA's functions of scalars, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_frontend_scalars import apply, sample

import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64"])
def test_division_toward_zero(dtype):
    a, b = sample(dtype), sample(dtype, 1)[::-1].copy()
    rest = np.fmod(a, b)
    assert_array_equal(apply([T.truncdiv, T.truncmod], dtype, a, b), [(a - rest) // b, rest])
    assert (T.truncdiv(-7, 2), T.truncmod(-7, 2)) == (-3, -1)


def test_division_of_counters_toward_zero():
    def divide(_):
        n = T.get_block_binding() - 7
        return T.truncdiv(n, 2) * 10 + T.truncmod(n, 4)

    assert_array_equal(apply([divide], "int32", np.zeros(1, np.int32)), [[-33]])
