"""Hopper's manual controls, each of which makes its kernel manual. Unused keywords are hints."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tile_mlir._frontend.tracing import copies
from tile_mlir._frontend.tracing.trace import current, current_launch, inside, pin, record
from tile_mlir._frontend.tree.buffers import Buffer, as_region
from tile_mlir._frontend.tree.dtypes import int64
from tile_mlir._frontend.tree.expressions import as_integer
from tile_mlir._frontend.tree.integers import as_constant, as_count, as_shape
from tile_mlir._frontend.tree.statements import Index, Launch, Op, Parallel, Specialized
from tile_mlir._support.places import refuse
from tile_mlir.language._gemms import GemmWarpPolicy, make_gemm

_WARPGROUP = 128


def take_control(what: str) -> Launch:
    launch = current_launch(what)
    launch.is_manual = True
    return launch


def record_control(what: str, text: str, *operands: Buffer | Index) -> None:
    take_control(what)
    record(Op(text, operands))


@contextmanager
def WarpSpecialize(*warp_group_idx: int) -> Iterator[None]:
    """Warp specialization: only the given warpgroups run the body. -1 stands for all."""
    count = int(take_control("T.ws").thread.stop)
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
    record_control("T.set_max_nreg", f"tile.register_budget {registers}")


def wgmma_gemm(
    A: Any,
    B: Any,
    C: Any,
    transpose_A: bool = False,
    transpose_B: bool = False,
    policy: GemmWarpPolicy = GemmWarpPolicy.Square,
    clear_accum: Any = False,
    annotations: Any = None,
) -> None:
    """A `T.gemm` that is in flight until `T.wait_wgmma`."""
    take_control("T.wgmma_gemm")
    record(make_gemm((A, B, C), transpose_A, transpose_B, policy, clear_accum, is_async=True))


def wait_wgmma(id: int) -> None:  # noqa: A002 (TileLang's name)
    """Waits until at most that many gemms are in flight."""
    pending = as_constant(id, "the number of pending gemms")
    record_control("T.wait_wgmma", f"tile.await_gemm pending {pending}")


def warpgroup_wait(num_mma: int) -> None:
    wait_wgmma(num_mma)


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


def as_mbarrier(value: Any) -> Mbarrier:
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
    take_control("T.alloc_barrier").mbarriers[group] = arrivals
    return Mbarriers(group)


def arrive(mbarrier: Any, rank: Any = None, is_once: bool = False) -> None:
    operands: list[Buffer | Index] = [*as_mbarrier(mbarrier)]
    text = "tile.arrive {0}[{1}]"
    if rank is not None:
        text = "tile.remote_arrive {0}[{1}] in {2}"
        operands.append(Index(as_integer(rank)))
    if is_once:
        text += f" count {{{len(operands)}}}"
        operands.append(Index(as_integer(1)))
    record_control("an arrival", text, *operands)


def mbarrier_arrive(mbarrier: Any, cta_id: Any = None) -> None:
    """`cta_id` is the rank in the cluster of the block whose mbarrier it is."""
    arrive(mbarrier, cta_id)


def mbarrier_wait_parity(mbarrier: Any, parity: Any) -> None:
    operands = *as_mbarrier(mbarrier), Index(as_integer(parity))
    record_control("T.mbarrier_wait_parity", "tile.await_phase {0}[{1}] parity {2}", *operands)


def list_ranks(cluster_mask: Any) -> list[int]:
    mask = as_constant(cluster_mask, "a cluster's mask")
    if mask <= 0:
        raise refuse(f"a cluster's mask must be positive, found {mask}")
    return [rank for rank in range(mask.bit_length()) if mask >> rank & 1]


def tma_copy(
    src: Any,
    dst: Any,
    *,
    barrier: Any = None,
    cluster_mask: Any = None,
    leader_scope_threads: int | None = None,
    eviction_policy: str | None = None,
    annotations: Any = None,
) -> None:
    """The phase of `barrier` cannot end until the load has landed. A store is a `T.copy`."""
    take_control("T.tma_copy")
    given = annotations or {}
    mask = given.get("cluster_mask", cluster_mask)
    spaces = as_region(src).buffer.space, as_region(dst).buffer.space
    if spaces == ("shared", "global") and mask is None:
        copies.copy(src, dst)
        return
    if spaces != ("global", "shared"):
        raise refuse(
            "T.tma_copy needs a tensor on one side, and a shared tile on the other; "
            "only a load takes a cluster_mask"
        )
    notice = as_mbarrier(given.get("barrier") if barrier is None else barrier)
    if mask is None:
        copies.copy(src, dst, notice=notice)
    else:
        copies.multicast(src, dst, list_ranks(mask), notice)
    if given.get("emit_arrive"):
        arrive(notice, is_once=True)


def cp_async_barrier_noinc(barrier: Any) -> None:
    """Each thread arrives once its copies have landed."""
    arrive(barrier)


def fence_proxy_async() -> None:
    record_control("T.fence_proxy_async", "tile.proxy_fence")
