"""Compiling several kernels at once."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from tile_mlir._frontend.tracing.functions import PrimFunc
from tile_mlir._jit.jit_kernel import JITKernel
from tile_mlir._jit.plan import Plan
from tile_mlir._support.log import logger
from tile_mlir._support.places import refuse

_Result = TypeVar("_Result")


def get_available_cpu_count() -> int:
    return len(os.sched_getaffinity(0))


def _attempt(step: Callable[[], _Result], number: int, ignore_error: bool) -> _Result | None:
    try:
        return step()
    except Exception as error:
        if not ignore_error:
            raise
        logger.warning("kernel %d was not compiled: %s", number, error)
        return None


def compile_each(
    planners: Iterable[Callable[[], Plan]],
    num_workers: int | None,
    ignore_error: bool,
    executor: str,
) -> list[JITKernel | None]:
    """Python makes each plan in this thread. The compiler runs in others, without the GIL."""
    if executor not in ("thread", "process"):
        raise refuse(f"the executor must be 'thread' or 'process', found {executor!r}")
    if num_workers is not None and num_workers < 1:
        raise refuse(f"'num_workers' must be 1 or more, found {num_workers}")
    pool = ThreadPoolExecutor(num_workers or get_available_cpu_count())
    try:
        futures: list[Future[JITKernel] | None] = []
        for number, planner in enumerate(planners):
            plan = _attempt(planner, number, ignore_error)
            futures.append(pool.submit(JITKernel.from_plan, plan) if plan else None)
        return [
            _attempt(each.result, number, ignore_error) if each else None
            for number, each in enumerate(futures)
        ]
    finally:
        pool.shutdown(cancel_futures=True)


def par_compile(
    funcs: Iterable[PrimFunc],
    out_idx: Sequence[int] | int | None = None,
    *,
    num_workers: int | None = None,
    ignore_error: bool = False,
    executor: str = "thread",
    **options: Any,
) -> list[JITKernel | None]:
    """`compile` of each function. With `ignore_error`, one that fails is logged and gives None."""
    planners = [functools.partial(Plan.make, each, out_idx, **options) for each in funcs]
    return compile_each(planners, num_workers, ignore_error, executor)
