"""Annotations that cannot change a result. Tile checks their arguments, and decides for itself."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from tile_mlir._frontend.tree.buffers import Buffer, as_region
from tile_mlir._frontend.tree.integers import as_constant
from tile_mlir._support.places import refuse

# With what to write instead.
_CHANGING_KEYS = {
    **dict.fromkeys(("barrier", "emit_arrive", "is_tma_copy"), "use T.tma_copy"),
    **dict.fromkeys(("cluster_mask", "dst_block"), "use T.copy_cluster"),
    **dict.fromkeys(("is_gather4", "is_scatter4"), "copy the rows in T.Parallel"),
    "parallel_loop_predicate": "use 'if'",
    "seed": "give it to T.reducer_init",
}


def check_tensors(function: str, values: Iterable[Any]) -> None:
    for value in values:
        if not isinstance(value, Buffer) or value.space != "global":
            raise refuse(f"{function} needs tensors, found {value!r}")


def annotate_min_blocks_per_sm(n: int) -> None:
    if as_constant(n, "the number of blocks") < 1:
        raise refuse(f"the number of blocks must be positive, found {n}")


def annotate_l2_hit_ratio(l2_hit_ratio_map: Mapping[Buffer, float]) -> None:
    check_tensors("T.annotate_l2_hit_ratio", l2_hit_ratio_map)


def annotate_restrict_buffers(*buffers: Buffer) -> None:
    """A call still refuses a written tensor that overlaps another."""
    check_tensors("T.annotate_restrict_buffers", buffers)


def annotate_host_mapped_buffers(*buffers: Buffer) -> None:
    """A call still needs all its tensors on the host, or all on one GPU."""
    check_tensors("T.annotate_host_mapped_buffers", buffers)


def plan_registers(reg_count: int = 0) -> None:
    """The compiler shares out the registers among the roles that it has made."""


def warpgroup_arrive() -> None:
    """Each gemm has its own fence."""


def warpgroup_fence_operand(
    buffer_or_ptr: Any, offset: Any = 0, num_regs: Any = None, dtype: Any = None
) -> None:
    """The compiler pins the registers of a gemm that is in flight."""


def read_annotations(function: str, annotations: Mapping[str, Any] | None) -> Mapping[str, Any]:
    """Refuses the keys by which TileLang's own functions change what an op does."""
    for key, value in (annotations or {}).items():
        if key in _CHANGING_KEYS and value is not None and value is not False:
            raise refuse(f"{function} does not take the annotation {key!r}; {_CHANGING_KEYS[key]}")
    return annotations or {}


def reads(*regions: Any) -> None:
    """The compiler sees what a block accesses."""


def await_copies(count: Any = 0, read: bool = True, *, num: Any = 0) -> None:
    """The compiler orders each copy with the accesses that follow it."""


def delay_arrival(barrier: Any) -> None:
    """A thread's copies have landed before any arrival of its own."""


def order_launches() -> None:
    """The compiler decides where a kernel may overlap the one before it."""


def likely(cond: Any) -> Any:
    return cond


def evaluate(value: Any) -> None:
    """A call has recorded its effects before this gets its value."""


def prefetch(addr: Any, eviction_policy: str | None = None) -> None:
    if (buffer := as_region(addr).buffer).is_tile:
        raise refuse(f"only a tensor or a local array can be prefetched, found {buffer}")


def ws_op(op_id: str) -> AbstractContextManager[None]:
    """A label for a schedule of roles."""
    return nullcontext()
