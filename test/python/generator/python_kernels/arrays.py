"""The oracle's tensors, tiles and local arrays, and the ops on their regions."""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import log
from .arithmetic import Scalar, binary, cast, use


@dataclass
class Run:
    """A slice that is written `start:start + extent`, so its length is known at compile time."""

    start: object
    extent: int


class Array:
    def __init__(self, space, shape, type_, data=None):
        self.space = space
        self.shape = tuple(shape)
        self.type = type_
        self.values = [None] * math.prod(shape) if data is None else data.ravel().tolist()
        # The positions that hold a rounded product, which a compiler may forward to a sum.
        self._rounded = set()
        # For each position, the sum of the magnitudes that atomics have added up there.
        self.masses = {}

    def locate(self, indices):
        position = 0
        for index, size in zip(indices, self.shape, strict=True):
            if not 0 <= index < size:
                return None
            position = position * size + index
        return position

    def load(self, indices):
        position = self.locate(indices)
        if position is None:
            log.events.add(f"load outside {self.space}")
            return Scalar(self.type, 0.0 if self.type.is_float else 0)
        return Scalar(self.type, self.values[position], position in self._rounded)

    def store(self, indices, x):
        x = use(cast(x, self.type))
        position = self.locate(indices)
        if position is None:
            log.events.add(f"store outside {self.space}")
            return
        self.values[position] = x.value
        if x.is_rounded:
            self._rounded.add(position)

    def __getitem__(self, key):
        keys = key if isinstance(key, tuple) else (key,)
        parts = [_select(each, size) for each, size in zip(keys, self.shape, strict=True)]
        region = Region(self, *zip(*parts, strict=True))
        return region if any(isinstance(each, slice | Run) for each in keys) else Element(region)

    def __setitem__(self, key, x):
        self.store(self[key].region.origin, x)

    def to_numpy(self):
        return np.array(self.values, self.type.numpy).reshape(self.shape)


def _find_position(index, size):
    """Only a constant counts from the end."""
    if isinstance(index, Scalar):
        return int(use(index).value)
    if index < 0:
        log.events.add("negative constant index")
    return index + size if index < 0 else index


def _select(key, size):
    """The start, the extent, and whether that is known only at run time."""
    if isinstance(key, Run):
        return _find_position(key.start, size), key.extent, False
    if not isinstance(key, slice):
        return _find_position(key, size), 1, False
    start = 0 if key.start is None else _find_position(key.start, size)
    stop = size if key.stop is None else _find_position(key.stop, size)
    is_run_time = isinstance(key.start, Scalar) or isinstance(key.stop, Scalar)
    if is_run_time:
        log.events.add("run-time length")
    return start, max(stop - start, 0), is_run_time


class Region(NamedTuple):
    array: Array
    origin: tuple
    shape: tuple
    is_run_time: tuple

    @property
    def dims(self):
        """Those that must match the other side's."""
        return [dim for dim, n in enumerate(self.shape) if n != 1 or self.is_run_time[dim]]

    def at(self, offsets):
        indices = list(self.origin)
        for dim, offset in zip(self.dims, offsets, strict=True):
            indices[dim] += offset
        return indices


class Element(Scalar):
    """A value that remembers its place, since a tile op takes it for an origin."""

    def __init__(self, region):
        x = region.array.load(region.origin)
        super().__init__(x.type, x.value, x.is_rounded)
        self.region = region


def _as_region(x):
    if isinstance(x, Array):
        return x[(slice(None),) * len(x.shape)]
    return x.region if isinstance(x, Element) else x


def _list_indices(*regions):
    """The indices into each region, for the offsets that all of them have."""
    shapes = [[region.shape[dim] for dim in region.dims] for region in regions]
    extents = map(min, zip(*shapes, strict=True))
    for offsets in itertools.product(*map(range, extents)):
        yield [region.at(offsets) for region in regions]


def _stretch(point, other):
    rank = len(point.shape)
    dims = range(len(other.shape)) if len(other.shape) <= rank else other.dims
    padding = rank - len(dims)
    if other.dims:
        log.events.add("point as an origin")
    return point._replace(
        shape=(1,) * padding + tuple(other.shape[dim] for dim in dims),
        is_run_time=(False,) * padding + tuple(other.is_run_time[dim] for dim in dims),
    )


def _pair(source, dest):
    a, b = _as_region(source), _as_region(dest)
    if isinstance(source, Element):
        return _stretch(a, b), b
    return a, _stretch(b, a) if isinstance(dest, Element) else b


def _note(op, *regions):
    for region in regions:
        if region.shape != region.array.shape:
            log.events.add(f"{op} of a slice of {region.array.space}")
    if not regions[0].dims:
        log.events.add(f"{op} of one element")


def fill(dest, x):
    region = _as_region(dest)
    _note("fill", region)
    for [indices] in _list_indices(region):
        region.array.store(indices, x)


def copy(source, dest):
    a, b = _pair(source, dest)
    _note("copy", a, b)
    if b.array.type.name == "tfloat32":
        log.events.add("copy to tfloat32")
    if any(a.is_run_time) and a.array.space == "tensor" != b.array.space:
        fill(b, 0)
    for here, there in _list_indices(a, b):
        b.array.store(there, a.array.load(here))


def _check_any_order(type_, terms, mass=0):
    """The sum of their magnitudes. If that is exact, so is each partial sum of whole numbers."""
    mass += sum(abs(each.value) for each in terms)
    if type_.is_float and (mass > 2 << type_.fraction_bits or any(x.value % 1 for x in terms)):
        log.mark_unfit()
    return mass


def _update_element(op, array, indices, x):
    old, x = use(array.load(indices)), use(cast(x, array.type))
    position = array.locate(indices)
    if op == "add" and position is not None:
        mass = max(array.masses.get(position, 0), abs(old.value))
        array.masses[position] = _check_any_order(array.type, [old, x], mass - abs(old.value))
    array.store(indices, binary(op, old, x))


def update(op, dest, source, thread_count):
    """An atomic. On a single element, each of `thread_count` threads makes it."""
    if isinstance(source, Array | Region):
        a, b = _pair(source, dest)
        _note("atomic", b)
        for here, there in _list_indices(a, b):
            _update_element(op, b.array, there, a.array.load(here))
        return
    region = _as_region(dest)
    if not isinstance(dest, Element):
        _note("atomic", region)
    elif thread_count > 1:
        log.events.add("atomic by every thread")
    for [indices] in _list_indices(region):
        for _ in range(thread_count if isinstance(dest, Element) else 1):
            _update_element(op, region.array, indices, source)


def reduce(op, is_abs, source, dest, dim=-1, clear=True):
    a, b = _as_region(source), _as_region(dest)
    _note("reduction", a, b)
    axis = dim % len(a.shape)
    firsts = a._replace(shape=(*a.shape[:axis], 1, *a.shape[axis + 1 :]))
    for here, there in _list_indices(firsts, b):
        terms = [] if clear else [use(b.array.load(there))]
        for _ in range(a.shape[axis]):
            x = a.array.load(here)
            terms.append(use(cast(abs(x) if is_abs else x, b.array.type)))
            here[axis] += 1
        if op == "add":
            _check_any_order(b.array.type, terms)
        b.array.store(there, functools.reduce(functools.partial(binary, op), terms))
