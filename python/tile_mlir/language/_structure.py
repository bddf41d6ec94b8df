"""Functions, kernels and their sizes."""

import functools
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tile_mlir._frontend.tracing import functions
from tile_mlir._frontend.tracing.allocations import back_with_scalars, describe
from tile_mlir._frontend.tracing.annotations import ArrayKind
from tile_mlir._frontend.tracing.control import make_counter, one_or_all
from tile_mlir._frontend.tracing.trace import current, current_launch, inside, record
from tile_mlir._frontend.tree.buffers import Buffer as _Buffer
from tile_mlir._frontend.tree.dtypes import as_dtype, boolean
from tile_mlir._frontend.tree.expressions import Size, cast, is_run_time, is_scalar
from tile_mlir._frontend.tree.integers import as_constant, as_shape
from tile_mlir._frontend.tree.statements import Assume, Launch
from tile_mlir._support.places import refuse

Tensor = Buffer = ArrayKind("global")
StridedTensor = ArrayKind("global", is_strided=True)
SharedBuffer = ArrayKind("shared")
FragmentBuffer = ArrayKind("fragment")
LocalBuffer = ArrayKind("local")


def prim_func(func: Any = None) -> Any:
    """Traces a function whose parameters are all annotated as tensors or scalars."""
    return prim_func if func is None else functions.prim_func(func)


def macro(func: Any = None) -> Any:
    """Lets a function hold run-time control flow, for kernels to call."""
    return macro if func is None else functions.Macro(func)


def _split_names(names: str) -> list[str]:
    return [name for name in re.split(r"[,\s]+", names) if name]


def dynamic(name: str, dtype: Any = "int32") -> Any:
    """Sizes that each call reads from its tensors. Equal names are one size."""
    if as_dtype(dtype) not in ("int32", "int64"):
        raise refuse(f"a size must be an int32 or an int64, found {as_dtype(dtype)}")
    return one_or_all([Size(each, as_dtype(dtype)) for each in _split_names(name)])


def const(name: str, dtype: Any = "int32") -> Any:
    """Sizes that a call reads from its tensors, and compiles a kernel for."""
    trace, names = current(), _split_names(name)
    trace.declared += names
    if trace.constants is None:
        return dynamic(name, dtype)
    if unknown := [each for each in names if each not in trace.constants]:
        raise refuse(f"T.const('{unknown[0]}') must come before a tensor's annotation, under @jit")
    return one_or_all([trace.constants[each] for each in names])


def empty(*shape: Any, dtype: Any = "float32") -> _Buffer:
    """A tensor that each call allocates, and that the function must return."""
    sizes = list(shape)
    if len(sizes) == 2 and not is_scalar(sizes[1]):
        dtype = sizes.pop()
    if current().scope.owner is not None:
        raise refuse("T.empty must stand outside T.Kernel, loops and run-time branches")
    tensor = describe("global", sizes[0] if len(sizes) == 1 else sizes, dtype)
    if (tensor.dtype.bits, tensor.dtype.lanes) == (4, 2):
        back_with_scalars(tensor, functools.partial(describe, "global"))
    elif tensor.dtype.lanes > 1:
        raise refuse(
            f"T.empty cannot make {tensor.dtype}; make {tensor.dtype.element}, and use T.view"
        )
    current().outputs.append(tensor)
    return tensor


def _form_clusters(launch: Launch, cluster_dims: Any) -> None:
    shape = [as_constant(each, "a cluster's size") for each in as_shape(cluster_dims)]
    rank = len(launch.counters)
    if any(each != 1 for each in shape[rank:]):
        raise refuse(f"a cluster of {shape} has more dimensions than its grid")
    launch.cluster = (*shape, 1, 1, 1)[:rank]
    launch.is_manual = True


@contextmanager
def Kernel(
    *blocks: Any,
    threads: Any = None,
    prelude: Any = None,
    cluster_dims: Any = None,
    name: str | None = None,
) -> Iterator[Any]:
    """Runs the body on a grid of one to three dimensions, and gives the block's numbers."""
    if prelude:
        raise refuse("out of scope: 'prelude' injects CUDA C++; write the code as a T.macro")
    if current().find_owner(Launch):
        raise refuse("a T.Kernel cannot stand inside another")
    shape = tuple(as_constant(n, "threads") for n in as_shape(128 if threads is None else threads))
    if len(blocks) > 3 or not 1 <= len(shape) <= 3 or min(shape) < 1:
        raise refuse("a grid has at most 3 dimensions, and a block 1 to 3 positive ones")
    counters = [make_counter(0, count) for count in blocks or [1]]
    launch = record(Launch(counters, shape, make_counter(0, math.prod(shape))))
    launch.thread.name = "thread"
    if cluster_dims is not None:
        _form_clusters(launch, cluster_dims)
    with inside(launch, launch.body):
        yield one_or_all(counters)


def use_swizzle(panel_size: int, order: str = "row", enable: bool = True) -> None:
    """Block swizzling: starts blocks in panels, so that concurrent blocks share cache lines."""
    launch = current_launch("T.use_swizzle")
    if order not in ("row", "col", "column"):
        raise refuse(f"the order must be 'row' or 'column', found {order!r}")
    if enable and len(launch.counters) > 1:
        size = as_constant(panel_size, "the panel size")
        launch.rasterization = f" rasterize({'rows' if order == 'row' else 'columns'} {size})"


def assume(cond: Any) -> None:
    """Lets the compiler rely on `cond`. The simulator checks it, and so does a call if it can."""
    if is_run_time(cond) or not cond:
        record(Assume(cast(cond if is_run_time(cond) else False, boolean)))
