"""Annotations that cannot change a result. Tile checks their arguments, and decides for itself."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from tile_mlir._frontend.tree.buffers import Buffer, as_region
from tile_mlir._frontend.tree.integers import as_constant
from tile_mlir._support.places import refuse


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


def reads(*regions: Any) -> None:
    """The compiler sees what a block accesses."""


def await_copies(*pending: Any, read: bool = True) -> None:
    """The compiler orders each copy with the accesses that follow it."""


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
