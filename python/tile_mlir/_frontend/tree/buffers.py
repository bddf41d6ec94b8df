"""Tensors, tiles and local arrays, and the parts of them that indices name."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

from tile_mlir._frontend.tree.dtypes import MAX_LANES, DType
from tile_mlir._frontend.tree.expressions import (
    Const,
    Expr,
    Var,
    as_integer,
    cast,
    is_scalar,
    is_vector,
    join_lanes,
    map_lanes,
    select,
)
from tile_mlir._frontend.tree.integers import (
    Count,
    are_equal,
    as_count,
    get_limits,
    is_negated,
    subtract,
)
from tile_mlir._frontend.tree.recorder import current_recorder
from tile_mlir._support.places import here, refuse

Space = Literal["global", "shared", "fragment", "local", "mbarriers"]
_SCOPES = {"shared": "shared.dyn", "fragment": "local.fragment", "mbarriers": "shared.barrier"}


class Buffer:
    # A view starts where its allocation does.
    elem_offset = 0
    # `allocations` supplies it, as a view's shape may need statements.
    reshape: ClassVar[Callable[["Buffer", Any], "Buffer"]]

    def __init__(
        self,
        space: Space,
        shape: Sequence[Count],
        dtype: DType,
        strides: Sequence[Count] | None = None,
        base: "Buffer | None" = None,
    ) -> None:
        self.space = space
        self.shape = tuple(shape)
        self.dtype = dtype
        # None if it is dense.
        self.given_strides = None if strides is None else tuple(strides)
        # The allocation whose bits it views, which may be itself.
        self.base: Buffer = self if base is None else base
        # The first name that the author assigns it to.
        self.name = ""
        self.place = here()
        # Whether it is the one element of a T.alloc_var.
        self.is_variable = False
        # Of a T.alloc_reducer: how it combines, as the dialect names that.
        self.combiner = ""
        # If its elements are vectors, the array that holds their lanes along its last dimension.
        self.scalars: Buffer | None = None
        # Of a local array's view in another width: the allocation as a line of unsigned integers.
        self.words: Buffer | None = None
        # Of a tensor that no call passes or allocates.
        self.address: Expr | None = None
        # Whether the author has given it no dimensions. It has the shape (1,) all the same.
        self.has_rank_0 = False

    @property
    def strides(self) -> tuple[Count, ...]:
        dense = (math.prod(self.shape[dim + 1 :]) for dim in range(len(self.shape)))
        return self.given_strides or tuple(dense)

    @property
    def is_dense(self) -> bool:
        """Whether its strides are known to be those of row-major order."""
        dense = (math.prod(self.shape[dim + 1 :]) for dim in range(len(self.shape)))
        found = zip(self.shape, self.strides, dense, strict=True)
        return all(are_equal(size, 1) or are_equal(a, b) for size, a, b in found)

    @property
    def data(self) -> "Buffer":
        """What `T.Tensor(shape, dtype, data)` takes, to make a view."""
        return self

    def scope(self) -> str:
        """TileLang's name for its space."""
        return "local.var" if self.is_variable else _SCOPES.get(self.space, self.space)

    def same_as(self, other: object) -> bool:
        return self is other

    def get_flattened_buffer(self) -> "Buffer":
        return self if len(self.shape) == 1 else Buffer.reshape(self, [math.prod(self.shape)])

    def access_ptr(
        self,
        access_mask: Any,
        ptr_type: Any = "handle",
        content_lanes: int = 1,
        offset: Any = 0,
        extent: Any = None,
    ) -> "Pointer":
        """To the element that lies `offset` elements after the first."""
        start = as_integer(offset * content_lanes)
        if are_equal(start, 0):
            return Pointer(Element(self, as_region(self).origin))
        held = current_recorder().bind(start) if start.reads else start
        return Pointer(Element(self.get_flattened_buffer(), [held]))

    @property
    def extents(self) -> tuple[int, ...]:
        """The shape of anything but a tensor, which is known at compile time."""
        return tuple(map(int, self.shape))

    @property
    def is_tile(self) -> bool:
        return self.space in ("shared", "fragment")

    @property
    def is_empty(self) -> bool:
        """Whether it is a tile or a local array of no elements, which the IR leaves out."""
        return self.space != "global" and 0 in self.extents

    def __repr__(self) -> str:
        return f"'{self.name or self.space}' of shape {list(self.shape)}"

    def __getitem__(self, key: Any) -> "Expr | Region":
        keys = list(key) if isinstance(key, tuple | list) else [key]
        if any(map(is_vector, keys)):
            return map_lanes(lambda *indices: self[indices], *_wrap_lanes(keys, self.shape))
        if any(each is Ellipsis for each in keys):
            at = [each is Ellipsis for each in keys].index(True)
            keys[at : at + 1] = [slice(None)] * (len(self.shape) - len(keys) + 1)
        if self.has_rank_0 and not keys:
            keys = [0]
        if len(keys) != len(self.shape):
            raise refuse(f"{self} takes {len(self.shape)} indices, found {len(keys)}")
        parts = [_select(each, size) for each, size in zip(keys, self.shape, strict=True)]
        origin = tuple(as_integer(start) for start, _ in parts)
        if not any(isinstance(each, slice) for each in keys):
            element = Element(self, origin)
            element.read_at = current_recorder().clock
            element.from_end = tuple(map(_count_from_end, keys))
            return element
        return Region(self, origin, tuple(extent for _, extent in parts))

    def __setitem__(self, key: Any, value: Any) -> None:
        target = self[key]
        if isinstance(target, Region) and not (is_vector(value) or isinstance(value, Region)):
            raise refuse("a slice cannot be assigned to, except a vector; use T.copy or T.fill")
        place = as_value(target)
        current_recorder().store(place, cast(as_value(value), place.dtype))

    def __bool__(self) -> bool:
        raise refuse(f"{self} is neither true nor false; test an element, or use 'is None'")

    def __eq__(self, other: object) -> bool:
        if is_scalar(other):
            raise refuse(f"{self} cannot be compared with a number; compare an element")
        return self is other

    def __hash__(self) -> int:
        return id(self)

    def __iter__(self) -> Any:
        raise refuse(f"Python cannot iterate over {self}; loop over its indices")


def refuse_crossing(origin: Count) -> Exception:
    return refuse(
        f"the constant {origin} counts from the end, but the region from there crosses zero; "
        "to read padding before the first element, load the elements in T.Parallel, "
        "with the offset added to the loop's variable"
    )


def _wrap_lanes(keys: Sequence[Any], shape: Sequence[Count]) -> list[Any]:
    """A negative lane of a vector index counts from the end, even if it is no constant."""

    def wrap(lane: Expr, size: Count) -> Expr:
        is_settled = isinstance(lane, Const) or get_limits(lane)[0] >= 0
        return lane if is_settled else select(lane < 0, lane + size, lane)

    wrapped = list(keys)
    for dim, size in enumerate(shape[: len(keys)]):
        if is_vector(keys[dim]):
            wrapped[dim] = join_lanes([wrap(as_integer(n), size) for n in keys[dim].split()])
    return wrapped


def _count_from_end(key: Any) -> int:
    index = as_count(key)
    return max(-index, 0) if isinstance(index, int) else 0


def _select(key: Any, size: Count) -> tuple[Count, Count]:
    """The start and the extent. A negative constant counts from the end."""

    def position(value: Any) -> Count:
        index, distance = as_count(value), _count_from_end(value)
        if isinstance(size, int) and distance > size:
            raise refuse(f"the index {index} counts from the end of only {size} elements")
        return as_count(size + index) if distance else index

    if not isinstance(key, slice):
        return position(key), 1
    if key.step is not None and not (isinstance(key.step, int) and key.step == 1):
        raise refuse("Tile does not support slices with a step")
    start = 0 if key.start is None else position(key.start)
    if key.start is not None and key.stop is not None and _count_from_end(key.start):
        stop = as_count(key.stop)
        if isinstance(stop, int) and stop >= 0:
            raise refuse_crossing(as_count(key.start))
    # The compiler sees the start, but of the end only the length that it gives.
    if isinstance(stop := as_count(0 if key.stop is None else key.stop), Expr) and is_negated(stop):
        raise refuse(
            f"the index {stop} is always negative, but only a constant counts from the end; "
            "add the size to it"
        )
    extent = subtract(size if key.stop is None else position(key.stop), start)
    if isinstance(extent, int) and extent < 0:
        raise refuse(f"a slice cannot end before its start, found {extent} elements")
    return start, extent


class Element(Expr):
    """One element, whose operands are its indices. As a value, it is a load."""

    def __init__(self, buffer: Buffer, indices: Sequence[Expr]) -> None:
        super().__init__("load", buffer.dtype, *indices)
        self.buffer = buffer
        # The trace's clock when the author read it. None if it stands for the place itself.
        self.read_at: int | None = None
        # For each index, how far from the end the author has put it, or 0.
        self.from_end: tuple[int, ...] = ()

    @property
    def indices(self) -> list[Expr]:
        return list(self.operands)

    def split(self) -> Sequence[Expr]:
        if self.buffer.scalars is None:
            return (self,)
        *outer, last = self.operands
        count = self.dtype.lanes
        lanes = [Element(self.buffer.scalars, [*outer, last * count + n]) for n in range(count)]
        for lane in lanes:
            lane.read_at = self.read_at
        return lanes

    def store(self, value: Any) -> None:
        stored = cast(value, self.dtype)
        current_recorder().store(self, stored)

    def __repr__(self) -> str:
        return f"{self.buffer.name}{list(self.operands)}"


class Span(NamedTuple):
    """TVM's `Range`."""

    min: Count
    extent: Count


@dataclass(frozen=True, eq=False)
class Region:
    buffer: Buffer
    origin: tuple[Expr, ...]
    shape: tuple[Count, ...]

    @property
    def dtype(self) -> DType:
        return self.buffer.dtype

    @property
    def region(self) -> list[Span]:
        return list(map(Span, map(as_count, self.origin), self.shape))

    @property
    def dims(self) -> list[int]:
        """Those whose extent is not 1."""
        return [d for d, n in enumerate(self.shape) if isinstance(n, Expr) or n != 1]

    @property
    def is_empty(self) -> bool:
        return any(isinstance(n, int) and n == 0 for n in self.shape)

    def at(self, offsets: Sequence[Count]) -> Element:
        """The element that has an offset for each of `dims`."""
        indices = list(self.origin)
        for dim, offset in zip(self.dims, offsets, strict=True):
            indices[dim] += offset
        return Element(self.buffer, indices)

    def __repr__(self) -> str:
        return f"{list(self.shape)} of '{self.buffer.name}'"


@dataclass(frozen=True, eq=False)
class Pointer:
    """What `T.address_of` gives. It names an element, and is no number."""

    element: Element

    def __repr__(self) -> str:
        return f"the address of {self.element}"


def find_offset(element: Element) -> Expr:
    """From the first element of its array."""
    terms = zip(element.operands, element.buffer.strides, strict=True)
    return as_integer(sum(index * stride for index, stride in terms))


def as_value(value: Any) -> Any:
    """A short slice along one dimension as a vector. Anything else stays as it is."""
    if not isinstance(value, Region):
        return value
    count = math.prod(value.shape)
    if len(value.dims) > 1 or isinstance(count, Expr) or not 1 <= count <= MAX_LANES:
        raise refuse(
            f"a vector needs 1 to {MAX_LANES} elements in a line, found {value}; use T.copy"
        )
    elements = [value.at([n] * len(value.dims)) for n in range(count)]
    for element in elements:
        element.read_at = current_recorder().clock
    return join_lanes([lane for element in elements for lane in element.split()])


def find_element(value: Any) -> Element | None:
    """The element that a value is, points to, or was read from when it got its name."""
    if isinstance(value, Pointer):
        return value.element
    source = value.value if isinstance(value, Var) else value
    return source if isinstance(source, Element) else None


def as_region(value: Any) -> Region:
    if isinstance(value, Region):
        return value
    if isinstance(value, Buffer):
        return Region(value, tuple(as_integer(0) for _ in value.shape), value.shape)
    if (element := find_element(value)) is not None:
        return Region(element.buffer, element.operands, (1,) * len(element.operands))
    raise refuse(f"expected a tensor, a tile or a slice of one, found {value!r}")
