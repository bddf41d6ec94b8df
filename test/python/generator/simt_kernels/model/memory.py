"""Arrays as places in a row of nibbles, so that views and layouts only change the places."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .numbers import as_dtype, count_bits, demand, is_float

# A nibble that nothing has written.
_UNDEFINED = 255
# The place of an element that is out of range.
OUTSIDE = -1


@dataclass(eq=False)
class Array:
    nibbles: np.ndarray
    # The first nibble of each element.
    places: np.ndarray
    dtype: np.dtype
    space: str
    # The nibbles between one thread's copy and the next.
    stride: int = 0
    # The threads of each element, with the replicas in the first dimension.
    owners: np.ndarray | None = None
    combiner: str = ""

    @staticmethod
    def allocate(space: str, shape: tuple[int, ...], dtype: Any, threads: int = 1) -> "Array":
        width, count = count_bits(dtype) // 4, math.prod(shape)
        stride = width * count * (space in ("local", "variable"))
        nibbles = np.full(width * count * (threads if stride else 1), _UNDEFINED, np.uint8)
        places = (np.arange(count) * width).reshape(shape)
        return Array(nibbles, places, as_dtype(dtype), space, stride)

    @staticmethod
    def holding(data: np.ndarray) -> "Array":
        array = Array.allocate("global", data.shape, data.dtype)
        array.write(array.places, data)
        return array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.places.shape

    def _spread(self, places: np.ndarray) -> np.ndarray:
        return np.asarray(places)[..., None] + np.arange(count_bits(self.dtype) // 4)

    def view(self, dtype: Any, shape: tuple[int, ...]) -> "Array":
        places = self._spread(self.places).ravel()[:: count_bits(dtype) // 4].reshape(shape)
        return replace(self, places=places, dtype=as_dtype(dtype), owners=None)

    def read(self, places: np.ndarray) -> np.ndarray:
        is_inside = np.asarray(places != OUTSIDE)[..., None]
        parts = np.where(is_inside, self.nibbles[self._spread(places)], np.uint8(0))
        demand(parts != _UNDEFINED, "an element is unwritten")
        if parts.shape[-1] > 1:
            parts = parts[..., 0::2] | parts[..., 1::2] << 4
        values = np.ascontiguousarray(parts).view(self.dtype)[..., 0]
        if is_float(self.dtype):
            size = abs(values.astype("f8"))
            demand((size == 0) | ((size > 2.0**-40) & (size < 2.0**40)), "a float is extreme")
        return values

    def write(self, places: np.ndarray, values: np.ndarray) -> None:
        is_inside = np.asarray(places != OUTSIDE)
        kept = np.broadcast_to(values, is_inside.shape)[is_inside].reshape(-1, 1).view(np.uint8)
        width = count_bits(self.dtype) // 4
        parts = np.stack([kept & 15, kept >> 4], -1).reshape(len(kept), max(width, 2))[:, :width]
        targets = self._spread(np.asarray(places)[is_inside])
        self.nibbles[targets] = parts
        demand(self.nibbles[targets] == parts, "two stores differ")

    def locate(self, indices: list[np.ndarray], threads: np.ndarray) -> np.ndarray:
        demand(len(indices) == len(self.shape), "the rank is wrong")
        is_inside = np.True_
        for index, extent in zip(indices, self.shape, strict=True):
            demand(index >= 0, "an index is negative")
            is_inside = is_inside & (index < extent)
        demand(is_inside.all() or self.space == "global", "an index leaves its tile")
        places = self.places[tuple(each * is_inside for each in indices)] + threads * self.stride
        return np.where(is_inside, places, OUTSIDE)


@dataclass
class Ref:
    """A subscript. Each start has a number for each thread, and an extent of None is a point."""

    array: Array
    starts: list[np.ndarray]
    extents: list[int | None]

    @staticmethod
    def of(value: "Array | Ref", threads: int) -> "Ref":
        if isinstance(value, Ref):
            return value
        return Ref(value, [np.zeros(threads, int) for _ in value.shape], list(value.shape))

    @property
    def is_point(self) -> bool:
        return not any(self.extents)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(filter(None, self.extents))

    def stretch(self, shape: tuple[int, ...]) -> "Ref":
        """A point takes the other side's extents in its last dimensions."""
        extents = [*[None] * (len(self.starts) - len(shape)), *shape]
        return replace(self, extents=extents) if self.is_point else self

    def locate_elements(self, threads: np.ndarray) -> np.ndarray:
        """With the threads in the last dimension, after a vector's lanes."""
        return self.array.locate([each[..., threads] for each in self.starts], threads)

    def locate_region(self, threads: np.ndarray) -> np.ndarray:
        """With the threads in the first dimension, which is 1 if they all mean the same."""
        starts = [each[threads] for each in self.starts]
        count = 1 if all((each == each[0]).all() for each in starts) else len(threads)
        count = len(threads) if self.array.stride else count
        column = (-1, *[1] * len(self.shape))
        offsets = iter(np.indices(self.shape))
        indices = [
            start[:count].reshape(column) + (next(offsets) if extent else 0)
            for start, extent in zip(starts, self.extents, strict=True)
        ]
        return self.array.locate(indices, threads[:count].reshape(column))
