"""Atomics, on elements and on regions. Keywords that go unused are hints."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tile_mlir._frontend.tracing import copies
from tile_mlir._frontend.tracing.copies import hold_region
from tile_mlir._frontend.tree.buffers import (
    Buffer,
    Element,
    Region,
    as_region,
    as_value,
    find_element,
)
from tile_mlir._frontend.tree.expressions import Expr, Vector, is_vector
from tile_mlir._support.places import refuse, refuse_keywords
from tile_mlir.language._barriers import fence

# Whether each order needs a fence before the atomic, and one after it.
_FENCES = {
    "relaxed": (False, False),
    "consume": (False, True),
    "acquire": (False, True),
    "release": (True, False),
    "acq_rel": (True, True),
    "seq_cst": (True, True),
}


def _find_target(dst: Any) -> Expr | None:
    """The element, or the vector of elements, that `dst` is."""
    if not isinstance(dst, Vector):
        return find_element(dst)
    return Vector([as_region(lane).at([]) for lane in dst.split()])


@contextmanager
def _ordered(memory_order: Any) -> Iterator[None]:
    """A fence before a relaxed atomic makes it a release, and one after it an acquire."""
    order = memory_order or "relaxed"
    # TileLang also numbers them, in C++'s order.
    order = dict(enumerate(_FENCES)).get(order, order) if isinstance(order, int) else order
    if order not in _FENCES:
        raise refuse(f"the memory order must be one of {', '.join(_FENCES)}, found {order!r}")
    before, after = _FENCES[order]
    if before:
        fence()
    yield
    if after:
        fence()


def _update(
    combiner: str,
    dst: Any,
    value: Any,
    memory_order: Any,
    return_prev: bool,
    annotations: Any = None,
) -> Any:
    target = _find_target(dst)
    with _ordered(memory_order or (annotations or {}).get("memory_order")):
        if target is not None and not isinstance(value, Buffer | Region):
            old = copies.update_element(combiner, target, value)
            return old if return_prev else None
        refuse_keywords("an atomic on a tile", return_prev=return_prev)
        return copies.update_region(combiner, dst, value)


def atomic_add(
    dst: Any,
    value: Any,
    memory_order: Any = None,
    return_prev: bool = False,
    use_tma: bool = False,
    annotations: Any = None,
) -> Any:
    """Adds to an element, or to a region as `copy` would write. A number is added to all."""
    return _update("add", dst, value, memory_order, return_prev, annotations)


def define_atomic(combiner: str) -> Callable[..., Any]:
    def atomic(
        dst: Any,
        value: Any,
        memory_order: Any = None,
        return_prev: bool = False,
        annotations: Any = None,
    ) -> Any:
        """Like `atomic_add`."""
        return _update(combiner, dst, value, memory_order, return_prev, annotations)

    return atomic


def _get_first(place: Any) -> Element:
    region = hold_region(place)
    return Element(region.buffer, region.origin)


def atomic_load(src: Any, memory_order: str = "seq_cst") -> Any:
    """An update that changes nothing, so the tensor counts as written."""
    element = _get_first(src)
    combiner, neutral = ("max", -math.inf) if element.dtype.is_float else ("or", 0)
    return _update(combiner, element, neutral, memory_order, return_prev=True)


def atomic_store(dst: Any, src: Any, memory_order: str = "seq_cst") -> None:
    _update("exchange", _get_first(dst), src, memory_order, return_prev=False)


def _follow(start: Any, count: int) -> Any:
    if is_vector(start):
        return start
    region = hold_region(start)
    return as_value(Region(region.buffer, region.origin, (*[1] * (len(region.shape) - 1), count)))


def _add_run(count: int, dst: Any, value: Any, return_prev: bool) -> Any:
    target = _follow(dst, count)
    if target.dtype.lanes != count:
        raise refuse(f"expected {count} lanes, found a {target.dtype}")
    return _update("add", target, _follow(value, count), None, return_prev)


def atomic_addx2(dst: Any, value: Any, return_prev: bool = False) -> Any:
    """Adds the two elements that start at `value` to those at `dst`. Each sum is atomic."""
    return _add_run(2, dst, value, return_prev)


def atomic_addx4(dst: Any, value: Any, return_prev: bool = False) -> Any:
    return _add_run(4, dst, value, return_prev)
