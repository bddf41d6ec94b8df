"""Clusters of blocks, and copies between their blocks. Keywords that go unused are hints."""

import math
from contextlib import AbstractContextManager
from typing import Any

from tile_mlir._frontend.tracing import copies
from tile_mlir._frontend.tracing.trace import current_launch
from tile_mlir._frontend.tree.buffers import Region
from tile_mlir._frontend.tree.expressions import Expr, as_expr, as_integer
from tile_mlir._frontend.tree.integers import as_constant
from tile_mlir._frontend.tree.statements import Index
from tile_mlir._support.places import refuse
from tile_mlir.language._manual import arrive, list_ranks, record_control, take_control
from tile_mlir.language._structure import Kernel
from tile_mlir.language._threads import get_block_extent


def ClusterKernel(*blocks: Any, cluster_dims: Any, **options: Any) -> AbstractContextManager[Any]:
    """A `T.Kernel` whose blocks run in clusters of that shape."""
    return Kernel(*blocks, cluster_dims=cluster_dims, **options)


def get_cluster_dims() -> list[int]:
    return [*current_launch("a cluster's shape").cluster, 1, 1, 1][:3]


def get_cluster_size() -> int:
    return math.prod(get_cluster_dims())


def get_cluster_ids() -> list[Expr]:
    counters = current_launch("a cluster's number").counters
    return [block // size for block, size in zip(counters, get_cluster_dims(), strict=False)]


def get_cluster_id(dim: int = 0) -> Expr:
    return [*get_cluster_ids(), as_expr(0), as_expr(0)][dim]


def get_cluster_extent(dim: int = 0) -> Any:
    size = get_cluster_dims()[dim]
    return (get_block_extent(dim) + size - 1) // size


def get_cluster_extents() -> list[Any]:
    return [get_cluster_extent(dim) for dim in range(3)]


def block_rank_in_cluster() -> Expr:
    launch = current_launch("T.block_rank_in_cluster")
    rank = as_expr(0)
    for dim, size in enumerate(launch.cluster):
        rank += launch.counters[dim] % size * math.prod(launch.cluster[:dim])
    return rank


def cluster_arrive() -> None:
    record_control("T.cluster_arrive", "tile.cluster_arrive")


def cluster_wait() -> None:
    record_control("T.cluster_wait", "tile.cluster_wait")


def cluster_sync() -> None:
    record_control("T.cluster_sync", "tile.cluster_sync")


def _copy_to_block(source: Region, dest: Region, rank: Any) -> None:
    shapes = [[as_constant(n, "an extent") for n in each.shape] for each in (source, dest)]
    short, long = sorted(shapes, key=len)
    if {source.buffer.space, dest.buffer.space} != {"shared"} or long[-len(short) :] != short:
        raise refuse(
            "a copy to another block needs regions of shared tiles whose last extents agree, "
            f"found {source} and {dest}"
        )
    numbers = iter(range(3, 3 + len(long) + len(short)))
    origins = [", ".join(f"{{{next(numbers)}}}" for _ in each) for each in shapes]
    text = f"tile.remote_copy {{0}}[{origins[0]}] to {{1}}[{origins[1]}] in {{2}} extents {short}"
    indices = map(Index, (as_integer(rank), *source.origin, *dest.origin))
    text += " : {0.type} to {1.type}"
    record_control("T.copy_cluster", text, source.buffer, dest.buffer, *indices)


def copy_cluster(
    src: Any,
    dst: Any,
    *,
    dst_block: Any = None,
    cluster_mask: Any = None,
    remote_barrier: Any = None,
    eviction_policy: str | None = None,
    coalesced_width: int | None = None,
    annotations: Any = None,
    loop_layout: Any = None,
) -> None:
    """A multicast to the blocks of `cluster_mask`, or a copy to a shared tile of `dst_block`.

    The latter then arrives once at that block's `remote_barrier`.
    """
    given = annotations or {}
    rank, mask = given.get("dst_block", dst_block), given.get("cluster_mask", cluster_mask)
    barrier = given.get("barrier", remote_barrier)
    if (rank is not None and mask) or (rank is None and barrier is not None):
        raise refuse("T.copy_cluster takes a cluster_mask, or a dst_block and its remote_barrier")
    if mask:
        take_control("T.copy_cluster")
        copies.multicast(src, dst, list_ranks(mask))
    elif rank is None:
        copies.copy(src, dst, layout=loop_layout)
    else:
        _copy_to_block(*copies.pair(src, dst), rank)
        if barrier is not None:
            arrive(barrier, rank, is_once=True)
