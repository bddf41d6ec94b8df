"""Allocations, views, pointers, layouts and atomics."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np

from .machine import Machine
from .memory import Array, Ref
from .numbers import COMBINERS, apply, cast, demand, is_float, is_negative_zero


def _allocate(space: str, m: Machine, shape: tuple[int, ...], dtype: str) -> Array:
    return Array.allocate(space, shape, dtype, len(m.numbers))


def _declare(m: Machine, dtype: str, value: Any) -> Array:
    variable = _allocate("variable", m, (), dtype)
    m.store(variable, value)
    return variable


def _allocate_reducer(m: Machine, shape: tuple[int, ...], dtype: str, op: str) -> Array:
    return replace(_allocate("fragment", m, shape, dtype), combiner=op)


def _start_reducer(m: Machine, reducer: Array, init: Any = None) -> None:
    facts = (ml_dtypes.finfo if is_float(reducer.dtype) else ml_dtypes.iinfo)(reducer.dtype)
    if init is None:
        demand(reducer.combiner == "sum" or not is_float(reducer.dtype), "it is not finite")
        init = {"max": facts.min, "min": facts.max, "bitand": -1}.get(reducer.combiner, 0)
    reducer.write(reducer.places, cast(init, reducer.dtype))


def _make_tensor(
    m: Machine, pointer: Array | Ref, shape: tuple[int, ...], dtype: str, strides: Any = None
) -> Array:
    if isinstance(pointer, Ref):
        row = pointer.starts[0][m.threads[0]]
        pointer = replace(pointer.array, places=pointer.array.places[row])
    line = pointer.view(dtype, (-1,))
    steps = strides or [math.prod(shape[dim + 1 :]) for dim in range(len(shape))]
    return replace(line, places=line.places[np.tensordot(steps, np.indices(shape), 1)])


def _tabulate_owners(
    m: Machine, shape: tuple[int, ...], forward_thread_fn: Any, replicate: int = 1
) -> np.ndarray:
    replicas, *indices = np.indices((replicate, *shape))
    return forward_thread_fn(*indices, *[replicas] * (replicate > 1)) + 0 * replicas


def _tabulate_offsets(m: Machine, shape: tuple[int, ...], function: Any) -> np.ndarray:
    indices = function(*np.indices(shape))
    return np.ravel_multi_index(indices, [each.max() + 1 for each in indices])


def _annotate(m: Machine, layouts: dict[Array, np.ndarray]) -> None:
    for array, table in layouts.items():
        if array.space == "global":
            m.events.add("layout of a tensor")
            array.places = array.places.ravel()[table]
        elif array.space == "fragment" and table.max() < len(m.numbers):
            array.owners = table


def update_places(combiner: str, array: Array, places: np.ndarray, terms: np.ndarray) -> Any:
    """Gives the old values. A float's sum only grows, so if one order is exact then all are."""
    terms = np.broadcast_to(cast(terms, array.dtype), places.shape).ravel()
    if is_float(array.dtype):
        demand(~is_negative_zero(terms), "a zero's sign")
        demand(combiner != "sum" or ((terms >= 0) & (terms % 1 == 0)).all(), "a sum may round")
    olds, pending = np.empty_like(terms), np.arange(places.size)
    while len(pending):
        targets, firsts = np.unique(places.ravel()[pending], return_index=True)
        chosen, pending = pending[firsts], np.delete(pending, firsts)
        olds[chosen] = array.read(targets)
        array.write(targets, apply(COMBINERS[combiner], olds[chosen], terms[chosen]))
    return olds.reshape(places.shape)


def update(
    combiner: str,
    m: Machine,
    target: Ref,
    value: Any,
    memory_order: Any = None,
    return_prev: bool = False,
) -> Any:
    if isinstance(value, Array) and value.space != "variable":
        places = Ref.of(target, len(m.numbers)).stretch(value.shape).locate_region(m.threads)
        m.events.add("atomic on a region")
        array = getattr(target, "array", target)
        return update_places(combiner, array, places, value.read(value.places))
    terms = m.spread(value)[..., m.active]
    return m.scatter(
        update_places(combiner, target.array, target.locate_elements(m.threads), terms)
    )


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"alloc_{space}": partial(_allocate, space) for space in ("shared", "fragment", "local")},
    **{
        f"atomic_{op.removeprefix('bit').replace('sum', 'add')}": partial(update, op)
        for op in COMBINERS
    },
    "atomic_load": lambda m, source, memory_order: m.load(source),
    "atomic_store": lambda m, target, value, memory_order: m.store(target, value),
    "alloc_var": _declare,
    "alloc_barrier": lambda m, counts: _allocate("shared", m, (len(counts),), "int64"),
    "alloc_reducer": _allocate_reducer,
    "reducer_init": _start_reducer,
    "reducer_update": lambda m, target, value: update(target.array.combiner, m, target, value),
    "view": lambda m, array, shape, dtype: array.view(dtype, shape),
    "reshape": lambda m, array, shape: array.view(array.dtype, shape),
    "make_tensor": _make_tensor,
    "address_of": lambda m, element: element,
    "Fragment": _tabulate_owners,
    "Layout": _tabulate_offsets,
    "annotate_layout": _annotate,
}
