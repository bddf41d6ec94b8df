# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
"""Other spellings of kernels, loops and branches, and annotations."""

import pytest
from numpy.testing import assert_array_equal

import tile_mlir
import tile_mlir.language as T
from tile_mlir import TileError

pytestmark = pytest.mark.usefixtures("jit_here")


def run(kernel, *arrays):
    return tile_mlir.compile(kernel, out_idx=-1)(*arrays)


def test_one_block_number_in_a_tuple_and_hints():
    @T.prim_func
    def kernel(Y: T.Tensor((4,), "int32")):
        T.annotate_restrict_buffers(Y)
        with T.Kernel(4) as (pid,):
            T.annotate_min_blocks_per_sm(2)
            T.annotate_l2_hit_ratio({Y: 0.5})
            Y[pid] = pid
            if T.likely(pid > 0):
                T.evaluate(T.atomic_max(Y[pid], 2))

    assert_array_equal(run(kernel), [0, 2, 2, 3])


def test_a_block_number_is_no_sequence():
    def kernel():
        with T.Kernel(4) as pid:
            list(pid)

    with pytest.raises(TypeError, match="not iterable"):
        T.prim_func(kernel)


def test_a_hint_checks_its_arguments():
    with pytest.raises(TileError, match="must be positive, found 0"):
        T.annotate_min_blocks_per_sm(0)
