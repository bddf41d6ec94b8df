# RUN: %pytest %s
# RUN: %pytest %s --target=gfx942
"""A program and its other spellings give one result, with accesses as wide, and prefetch alike.

The program copies tiles of rows, which may be gathered, in a pipelined loop.
A mask may leave out rows or columns.
"""

import random
import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
from support import assert_same, integers, is_amd

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")

STEPS = 3
LOOPS = ("plain", "flat", "split", "parts")
MASKS = ("select", "branch", "negated")
STORES = ("branch", "nested", "pairs", "threads")


@dataclass(frozen=True)
class Program:
    dtype: str
    rows: int
    columns: int
    threads: int
    stages: int
    masked: str | None
    is_gathered: bool
    loop: str = "plain"
    mask: str = "select"
    store: str = "branch"


def draw(seed):
    choose = random.Random(seed).choice
    return Program(
        dtype=choose(["float16", "float32", "int8"]),
        rows=choose([16, 32]),
        columns=choose([128, 256]),
        threads=choose([64, 128]),
        stages=choose([2, 3]),
        masked=choose([None, "rows", "columns"]),
        is_gathered=choose([False, True]),
    )


def respell(program, seed):
    choose = random.Random(seed).choice
    is_copy = not (program.masked or program.is_gathered)
    loops = (*LOOPS, "copy", "slices") if is_copy else LOOPS
    return replace(program, loop=choose(loops), mask=choose(MASKS), store=choose(STORES))


def define(p):
    rows, columns, run = p.rows, p.columns, 16 // np.dtype(p.dtype).itemsize

    def is_wanted(i, j, n):
        return {None: True, "rows": i < n, "columns": j < n}[p.masked]

    @T.macro
    def load(tile, X, Rows, n, k, i, j):
        row = Rows[k * rows + i] if p.is_gathered else k * rows + i
        if p.mask == "select":
            tile[i, j] = T.if_then_else(is_wanted(i, j, n), X[row, j], T.cast(0, p.dtype))
        elif p.mask == "branch":
            if is_wanted(i, j, n):
                tile[i, j] = X[row, j]
            else:
                tile[i, j] = 0
        elif not is_wanted(i, j, n):
            tile[i, j] = 0
        else:
            tile[i, j] = X[row, j]

    @T.macro
    def fill(tile, X, Rows, n, k):
        if p.loop == "copy":
            T.copy(X[k * rows, 0], tile)
        elif p.loop == "slices":
            for part in T.serial(4):
                first = part * (rows // 4)
                T.copy(X[k * rows + first, 0], tile[first : first + rows // 4, :])
        elif p.loop == "flat":
            for at in T.Parallel(rows * columns):
                load(tile, X, Rows, n, k, at // columns, at % columns)
        elif p.loop == "split":
            for i, high, low in T.Parallel(rows, columns // 32, 32):
                load(tile, X, Rows, n, k, i, high * 32 + low)
        elif p.loop == "parts":
            for part in T.serial(2):
                for i, j in T.Parallel(rows // 2, columns):
                    load(tile, X, Rows, n, k, part * (rows // 2) + i, j)
        else:
            for i, j in T.Parallel(rows, columns):
                load(tile, X, Rows, n, k, i, j)

    @T.macro
    def store(Y, tile, n, k, i, j):
        if is_wanted(i, j, n):
            Y[k, i, j] = tile[i, j]

    @T.macro
    def drain(Y, tile, n, k):
        if p.store == "nested":
            for i in T.Parallel(rows):
                for j in T.Parallel(columns):
                    store(Y, tile, n, k, i, j)
        elif p.store == "pairs":
            for i, j in T.Parallel(rows, columns // 2):
                if is_wanted(i, 2 * j, n):
                    Y[k, i, 2 * j] = tile[i, 2 * j]
                    Y[k, i, 2 * j + 1] = tile[i, 2 * j + 1]
        elif p.store == "threads":
            for turn in T.serial(rows * columns // (run * p.threads)):
                at = (turn * p.threads + T.get_thread_binding()) * run
                i, first = at // columns, at % columns
                if is_wanted(i, first, n):
                    for j in T.vectorized(run):
                        Y[k, i, first + j] = tile[i, first + j]
        else:
            for i, j in T.Parallel(rows, columns):
                store(Y, tile, n, k, i, j)

    @T.prim_func
    def kernel(
        X: T.Tensor((STEPS * rows, columns), p.dtype),
        Rows: T.Tensor((STEPS * rows,), T.int32),
        n: T.int32,
        Y: T.Tensor((STEPS, rows, columns), p.dtype),
    ):
        with T.Kernel(1, threads=p.threads):
            tile = T.alloc_shared((rows, columns), p.dtype)
            for k in T.Pipelined(STEPS, num_stages=p.stages):
                fill(tile, X, Rows, n, k)
                drain(Y, tile, n, k)

    return tile_mlir.compile(kernel)


def find_paths(kernel):
    """Whether it has loads and stores of 16 bytes, and whether it prefetches every load."""
    if is_amd(kernel):
        patterns = (r"_load_(lds_)?dwordx4", r"global_store_dwordx4")
    else:
        patterns = (
            r"cp\.async\.(cg|bulk\.tensor)",
            r"st\.global\.(v4\.[bf]32|v2\.b64)",
        )
    wide = [bool(re.search(pattern, kernel.assembly)) for pattern in patterns]
    return *wide, "is not prefetched" not in kernel.remarks, "at a time" not in kernel.remarks


def check(kernel, p):
    x = integers(STEPS * p.rows, p.columns, dtype=p.dtype)
    order = np.random.default_rng(0).permutation(len(x)).astype(np.int32)
    # The spellings that mask whole vectors agree with the others at such a bound.
    n = 11 if p.masked == "rows" else 48
    kernel(x, order, n, y := np.full((STEPS, p.rows, p.columns), 99, p.dtype))
    expected = (x[order] if p.is_gathered else x).reshape(y.shape).copy()
    if p.masked == "rows":
        expected[:, n:] = 99
    elif p.masked == "columns":
        expected[:, :, n:] = 99
    assert_same(y, expected)


@pytest.mark.parametrize("seed", range(12))
def test_spellings_agree(seed):
    program = draw(seed)
    for each in [program, *(respell(program, 3 * seed + number) for number in range(3))]:
        kernel = define(each)
        check(kernel, each)
        assert find_paths(kernel) == (True,) * 4, f"{each}\n{kernel.remarks}"
