# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=gfx942
"""Atomics with memory orders, bit ops, loads and stores."""

import re

import numpy as np
import pytest
from support import assert_same, integers, is_amd, numbered

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
BIT_OPS = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}


@pytest.mark.parametrize(
    ("op", "dtype"),
    [("and", "int32"), ("or", "uint64"), ("xor", "uint32"), ("or", "int8"), ("and", "uint16")],
)
@pytest.mark.parametrize("space", ["tensor", "shared"])
def test_bit_ops_on_elements(op, dtype, space):
    atomic = getattr(T, f"atomic_{op}")

    @T.prim_func
    def kernel(X: T.Tensor((128,), dtype), Y: T.Tensor((50,), dtype)):
        with T.Kernel(1, threads=128):
            t = T.get_thread_binding()
            if space == "tensor":
                atomic(Y[t % 50], X[t])
            else:
                s = T.alloc_shared((50,), dtype)
                T.copy(Y, s)
                atomic(s[t % 50], X[t])
                T.copy(s, Y)

    x, y = np.split(np.random.default_rng(0).integers(0, 2**64, 178, "u8").astype(dtype), [128])
    expected, y = y.copy(), y.copy()
    BIT_OPS[op].at(expected, np.arange(128) % 50, x)
    tile_mlir.compile(kernel)(x, y)
    assert_same(y, expected)


@pytest.mark.parametrize("op", BIT_OPS)
def test_bit_ops_on_tiles(op):
    @T.prim_func
    def kernel(X: T.Tensor((3, 8, 32), "int32"), Y: T.Tensor((8, 32), "int32")):
        with T.Kernel(3, threads=128) as block:
            s = T.alloc_shared((8, 32), "int32")
            T.copy(X[block, :, :], s)
            getattr(T, f"atomic_{op}")(Y, s)

    x = np.random.default_rng(0).integers(-(2**31), 2**31, (4, 8, 32), "i4")
    y = x[3].copy()
    tile_mlir.compile(kernel)(x[:3], y)
    assert_same(y, BIT_OPS[op].reduce(x))


def test_one_thread_finds_each_bit_clear():
    @T.prim_func
    def kernel(Seen: T.Tensor((1,), "uint32"), Firsts: T.Tensor((32,), "int32")):
        with T.Kernel(2, threads=96):
            bit = T.get_thread_binding() % 32
            old = T.atomic_or(Seen[0], T.uint32(1) << bit, "acq_rel", return_prev=True)
            if (old >> bit) & 1 == 0:
                T.atomic_add(Firsts[bit], 1)

    seen, firsts = np.uint32([0xF0]), np.zeros(32, "i4")
    tile_mlir.compile(kernel)(seen, firsts)
    assert_same(seen, [2**32 - 1])
    assert_same(firsts, np.arange(32) // 4 != 1)


@pytest.mark.parametrize("dtype", ["int32", "uint64", "float32", "float16", "float64", "int8"])
def test_loads_and_stores_keep_every_bit(dtype):
    @T.prim_func
    def kernel(X: T.Tensor((64,), dtype), Y: T.Tensor((64,), dtype)):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            T.atomic_store(Y[63 - t], T.atomic_load(X[t], "acquire"), "release")

    x = (numbered(64) - 32).astype("i8").astype(dtype)
    if x.dtype.kind == "f":
        x[:5] = -0.0, np.inf, -np.inf, np.nan, np.finfo(dtype).smallest_subnormal
    before, y = x.copy(), np.ones(64, dtype)
    tile_mlir.compile(kernel)(x, y)
    assert x.tobytes() == y[::-1].tobytes() == before.tobytes()


@pytest.mark.parametrize(
    ("order", "expected"),
    [(None, "a"), ("relaxed", "a"), ("acquire", "af"), ("release", "fa"), ("seq_cst", "faf")],
)
def test_an_order_puts_fences_round_the_atomic(order, expected, device):
    @T.prim_func
    def kernel(Y: T.Tensor((4,), "int32")):
        with T.Kernel(3, threads=64):
            t = T.get_thread_binding()
            T.atomic_add(Y[t % 4], t, memory_order=order)

    compiled, y = tile_mlir.compile(kernel), np.zeros(4, "i4")
    compiled(y)
    assert_same(y, 3 * np.arange(64).reshape(16, 4).sum(0))
    if device != "cpu" and not is_amd(compiled):
        found = re.findall(r"\b(fence\.sc\.gpu|atom|red)\b", compiled.ptx)
        assert "".join("f" if "fence" in each else "a" for each in found) == expected


def test_the_last_block_sums_what_the_others_have_released():
    blocks = 5

    @T.prim_func
    def kernel(
        X: T.Tensor((blocks, 8, 64), "float32"),
        Partial: T.Tensor((blocks, 64), "float32"),
        Done: T.Tensor((1,), "int32"),
        Y: T.Tensor((64,), "float32"),
    ):
        with T.Kernel(blocks, threads=128) as block:
            x, parts = (T.alloc_fragment((rows, 64), "float32") for rows in (8, blocks))
            sums, ticket = T.alloc_fragment((64,), "float32"), T.alloc_shared((1,), "int32")
            T.copy(X[block, :, :], x)
            T.reduce_sum(x, sums, dim=0)
            T.copy(sums, Partial[block, :])
            if T.get_thread_binding() == 0:
                ticket[0] = T.atomic_add(Done[0], 1, memory_order="acq_rel", return_prev=True)
            if ticket[0] == blocks - 1:
                T.copy(Partial, parts)
                T.reduce_sum(parts, sums, dim=0)
                T.copy(sums, Y)

    x, y = integers(blocks, 8, 64, dtype="f4"), np.zeros(64, "f4")
    tile_mlir.compile(kernel)(x, np.full((blocks, 64), np.nan, "f4"), np.zeros(1, "i4"), y)
    assert_same(y, x.sum((0, 1)))


def test_blocks_wait_for_their_turn():
    """A block's turn is the order in which it started, so it never waits for a later one."""

    @T.prim_func
    def kernel(State: T.Tensor((2,), "int32"), Y: T.Tensor((100,), "int32")):
        with T.Kernel(4, threads=128):
            t, turn = T.get_thread_binding(), T.alloc_shared((1,), "int32")
            if t == 0:
                turn[0] = T.atomic_add(State[0], 1, return_prev=True)
                while T.atomic_load(State[1], "acquire") != turn[0]:
                    pass
            T.sync_threads()
            for i in T.Parallel(100):
                Y[i] = Y[i] * 3 + turn[0]
            T.sync_threads()
            if t == 0:
                T.atomic_store(State[1], turn[0] + 1, "release")

    state, y = np.zeros(2, "i4"), numbered(100, dtype="i4")
    tile_mlir.compile(kernel)(state, y)
    assert_same(y, numbered(100) * 81 + 9 + 2 * 3 + 3)
    assert_same(state, [4, 4])
