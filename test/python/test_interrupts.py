# RUN: %pytest %s
"""Ctrl-C ends a call that runs on the CPU, whichever loop it is in."""

import signal

import numpy as np
import pytest

import tile_mlir
import tile_mlir.language as T


@T.prim_func
def spins(A: T.Tensor((1,), T.int32), n: T.int64):
    with T.Kernel(1, threads=64):
        while A[0] < n:
            A[0] = 0


@T.prim_func
def counts(A: T.Tensor((1,), T.int32), n: T.int64):
    with T.Kernel(1, threads=64):
        state = T.alloc_var(T.uint32, 1)
        for _ in range(n):
            state = state * state + 3
        A[0] = state


@T.prim_func
def has_many_blocks(A: T.Tensor((1,), T.int32), n: T.int64):
    with T.Kernel(T.min(n, 2**31 - 1), threads=64):
        for _ in T.Parallel(4096):
            T.atomic_add(A[0], 0)


@T.prim_func
def launches_often(A: T.Tensor((1,), T.int32), n: T.int64):
    scratch = T.alloc_global((1,), T.int32)
    for _ in range(n):
        with T.Kernel(1, threads=64):
            scratch[0] = 1
            A[0] = scratch[0]


@pytest.mark.parametrize("where", ["sim", "cpu"])
@pytest.mark.parametrize("function", [spins, counts, has_many_blocks, launches_often])
def test_the_call_ends_and_the_kernel_still_works(function, where):
    kernel, a = tile_mlir.compile(function, device=where), np.zeros(1, np.int32)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            kernel(a, 2**62)
    finally:
        signal.signal(signal.SIGALRM, previous)
    kernel(a, 0)
