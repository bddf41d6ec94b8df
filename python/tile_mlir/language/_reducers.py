"""TileLang's reducers. Each is a fragment, since every update of a tile counts."""

import math
from typing import Any

from tile_mlir._frontend.tracing import copies
from tile_mlir._frontend.tracing.allocations import allocate
from tile_mlir._frontend.tree.buffers import Buffer, find_element
from tile_mlir._support.places import refuse
from tile_mlir.language._hints import read_annotations

_COMBINERS = {
    "sum": "add",
    "max": "max",
    "min": "min",
    "bitand": "and",
    "bitor": "or",
    "bitxor": "xor",
}


def alloc_reducer(
    shape: Any, dtype: Any, op: str = "sum", replication: str | None = None
) -> Buffer:
    if op not in _COMBINERS:
        raise refuse(f"a reducer's op must be one of {', '.join(_COMBINERS)}, found {op!r}")
    if replication not in (None, "all", "none"):
        raise refuse(f"the replication must be 'all' or 'none', found {replication!r}")
    reducer = allocate("fragment", shape, dtype)
    if reducer.dtype.is_float and op.startswith("bit"):
        raise refuse(f"a reducer by {op} needs integers, found {reducer.dtype}")
    reducer.combiner = _COMBINERS[op]
    return reducer


def _get_combiner(reducer: Any) -> str:
    if not isinstance(reducer, Buffer) or not reducer.combiner:
        raise refuse(f"expected a T.alloc_reducer, found {reducer!r}")
    return reducer.combiner


def reducer_init(reducer: Buffer, init: Any = None) -> None:
    """Starts from `init`, which counts once, or else from the op's identity."""
    combiner, dtype = _get_combiner(reducer), reducer.dtype
    least, greatest = (-math.inf, math.inf) if dtype.is_float else dtype.limits
    identity = {"max": least, "min": greatest, "and": -1}.get(combiner, 0)
    copies.fill(reducer, identity if init is None else init)


def reducer_update(target: Any, value: Any) -> None:
    element = find_element(target)
    if element is None:
        raise refuse(f"expected an element of a T.alloc_reducer, found {target!r}")
    element.store(copies.combine(_get_combiner(element.buffer), element, element.dtype(value)))


def finalize_reducer(
    reducer: Buffer, dst: Any = None, batch: int = 1, annotations: Any = None
) -> None:
    """The reducer holds its result already. With `dst`, that is copied there."""
    _get_combiner(reducer)
    read_annotations("T.finalize_reducer", annotations)
    if dst is not None:
        copies.copy(reducer, dst)
