"""Hopper's manual controls, each of which makes its kernel manual. Unused keywords are hints."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tile_mlir._frontend.tracing import copies
from tile_mlir._frontend.tracing.trace import current, current_launch, inside, pin, record
from tile_mlir._frontend.tree.buffers import Buffer, as_region
from tile_mlir._frontend.tree.dtypes import int64
from tile_mlir._frontend.tree.expressions import Expr, as_expr, as_integer
from tile_mlir._frontend.tree.integers import as_constant, as_count, as_shape
from tile_mlir._frontend.tree.statements import Index, Launch, Op, Parallel, Specialized
from tile_mlir._support.places import refuse, refuse_keywords
from tile_mlir.language._structure import Kernel
from tile_mlir.language._tiles import GemmWarpPolicy, make_gemm

_WARPGROUP = 128


def _take_control(what: str) -> Launch:
    launch = current_launch(what)
    launch.is_manual = True
    return launch


def _record_control(what: str, text: str, *operands: Buffer | Index) -> None:
    _take_control(what)
    record(Op(text, operands))


@contextmanager
def WarpSpecialize(*warp_group_idx: int) -> Iterator[None]:
    """Warp specialization: only the given warpgroups run the body. -1 stands for all."""
    count = int(_take_control("T.ws").thread.stop)
    groups = sorted({as_constant(each, "a warpgroup's number") for each in warp_group_idx})
    if groups == [-1]:
        yield
        return
    if current().find_owner((Specialized, Parallel)):
        raise refuse("a T.ws cannot stand inside another, or inside T.Parallel")
    if not groups or groups[0] < 0 or groups[-1] * _WARPGROUP >= count:
        raise refuse(f"the block has warpgroups 0 to {(count - 1) // _WARPGROUP}, found {groups}")
    if groups[-1] - groups[0] >= len(groups):
        raise refuse(f"a role's warpgroups must be neighbours, found {groups}")
    threads = range(groups[0] * _WARPGROUP, min((groups[-1] + 1) * _WARPGROUP, count))
    block = record(Specialized(threads))
    with inside(block, block.body):
        yield


def set_max_nreg(reg_count: int, is_inc: int = 1) -> None:
    """Sets the registers of each thread of this role, from the role's start."""
    registers = as_constant(reg_count, "the number of registers")
    _record_control("T.set_max_nreg", f"tile.register_budget {registers}")


def wgmma_gemm(
    A: Any,
    B: Any,
    C: Any,
    transpose_A: bool = False,
    transpose_B: bool = False,
    policy: GemmWarpPolicy = GemmWarpPolicy.Square,
    clear_accum: Any = False,
) -> None:
    """A `T.gemm` that is in flight until `T.wait_wgmma`."""
    _take_control("T.wgmma_gemm")
    record(make_gemm((A, B, C), transpose_A, transpose_B, policy, clear_accum, is_async=True))


def wait_wgmma(id: int) -> None:  # noqa: A002 (TileLang's name)
    """Waits until at most that many gemms are in flight."""
    pending = as_constant(id, "the number of pending gemms")
    _record_control("T.wait_wgmma", f"tile.await_gemm pending {pending}")


class Mbarrier(NamedTuple):
    group: Buffer
    number: Index


class Mbarriers:
    def __init__(self, group: Buffer) -> None:
        self.group = group

    def __len__(self) -> int:
        return self.group.extents[0]

    def __iter__(self) -> Iterator[Mbarrier]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> Mbarrier:
        index = as_count(key)
        if isinstance(index, int):
            if not -len(self) <= index < len(self):
                raise refuse(f"there are {len(self)} mbarriers, found the index {index}")
            index %= len(self)
        return Mbarrier(self.group, Index(pin(as_integer(index))))


def _as_mbarrier(value: Any) -> Mbarrier:
    if isinstance(value, Mbarriers) and len(value) == 1:
        return value[0]
    if not isinstance(value, Mbarrier):
        found = f"{len(value)} of them" if isinstance(value, Mbarriers) else repr(value)
        raise refuse(f"expected one barrier of a T.alloc_barrier, found {found}")
    return value


def alloc_barrier(arrive_count: Any) -> Mbarriers:
    """An mbarrier for each count. Each thread that arrives counts once."""
    arrivals = [as_constant(each, "a count of arrivals") for each in as_shape(arrive_count)]
    group = Buffer("mbarriers", [len(arrivals)], int64)
    _take_control("T.alloc_barrier").mbarriers[group] = arrivals
    return Mbarriers(group)


def mbarrier_arrive(mbarrier: Any, cta_id: Any = None) -> None:
    refuse_keywords("T.mbarrier_arrive", cta_id=cta_id)
    _record_control("T.mbarrier_arrive", "tile.arrive {0}[{1}]", *_as_mbarrier(mbarrier))


def mbarrier_wait_parity(mbarrier: Any, parity: Any) -> None:
    operands = *_as_mbarrier(mbarrier), Index(as_integer(parity))
    _record_control("T.mbarrier_wait_parity", "tile.await_phase {0}[{1}] parity {2}", *operands)


def tma_copy(
    src: Any,
    dst: Any,
    *,
    barrier: Any = None,
    cluster_mask: Any = None,
    eviction_policy: str | None = None,
    annotations: Any = None,
) -> None:
    """The phase of `barrier` cannot end until the load has landed. A store is a `T.copy`."""
    refuse_keywords("T.tma_copy", cluster_mask=cluster_mask)
    _take_control("T.tma_copy")
    spaces = as_region(src).buffer.space, as_region(dst).buffer.space
    if spaces == ("global", "shared"):
        copies.copy(src, dst, notice=_as_mbarrier(barrier))
    elif spaces == ("shared", "global"):
        copies.copy(src, dst)
    else:
        raise refuse("T.tma_copy needs a tensor on one side, and a shared tile on the other")


def fence_proxy_async() -> None:
    _record_control("T.fence_proxy_async", "tile.proxy_fence")


@contextmanager
def ClusterKernel(*blocks: Any, cluster_dims: Any, threads: Any = None) -> Iterator[Any]:
    """A `T.Kernel` whose blocks run in clusters of that shape."""
    shape = [as_constant(each, "a cluster's size") for each in as_shape(cluster_dims)]
    with Kernel(*blocks, threads=threads) as numbers:
        launch = _take_control("T.ClusterKernel")
        rank = len(launch.counters)
        if any(each != 1 for each in shape[rank:]):
            raise refuse(f"a cluster of {shape} has more dimensions than its grid")
        launch.cluster = (*shape, 1, 1, 1)[:rank]
        yield numbers


def block_rank_in_cluster() -> Expr:
    launch = current_launch("T.block_rank_in_cluster")
    rank = as_expr(0)
    for dim, size in enumerate(launch.cluster):
        rank += launch.counters[dim] % size * math.prod(launch.cluster[:dim])
    return rank


def cluster_arrive() -> None:
    _record_control("T.cluster_arrive", "tile.cluster_arrive")


def cluster_wait() -> None:
    _record_control("T.cluster_wait", "tile.cluster_wait")


def cluster_sync() -> None:
    _record_control("T.cluster_sync", "tile.cluster_sync")
