"""Layouts that an author gives, as expressions of the indices."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tile_mlir._frontend.tree.expressions import (
    INTEGER_OPS,
    Const,
    Counter,
    Expr,
    as_expr,
    as_integer,
    binary,
    cast,
    select,
    walk,
)
from tile_mlir._frontend.tree.integers import Count, are_equal, as_constant, as_count, as_shape
from tile_mlir._support.places import refuse


def substitute(root: Expr, variables: Sequence[Expr], values: Sequence[Any]) -> Expr:
    made = {id(each): as_integer(value) for each, value in zip(variables, values, strict=True)}
    for node in (each for each in walk([root]) if id(each) not in made):
        operands = [made[id(each)] for each in node.operands]
        if all(new is old for new, old in zip(operands, node.operands, strict=True)):
            made[id(node)] = node
        elif node.op in INTEGER_OPS:
            made[id(node)] = binary(node.op, *operands)
        elif node.op in ("select", "cast"):
            is_choice = node.op == "select"
            made[id(node)] = select(*operands) if is_choice else cast(operands[0], node.dtype)
        else:
            raise refuse(f"a layout needs integer arithmetic on its indices, found {node}")
    return made[id(root)]


def _tabulate_node(node: Expr, count: int, columns: Mapping[int, list[int]]) -> list[int]:
    operands = [columns[id(each)] for each in node.operands]
    if not node.dtype.is_float:
        if isinstance(node, Const):
            return [node.value] * count
        if node.op in INTEGER_OPS:
            return list(map(INTEGER_OPS[node.op], *operands))
        if node.op == "select":
            return [a if test else b for test, a, b in zip(*operands, strict=True)]
        if node.op == "cast":
            wrapped = {each: Const(each, node.dtype).value for each in set(operands[0])}
            return [wrapped[each] for each in operands[0]]
    raise refuse(f"a layout needs integer arithmetic on its indices and constants, found {node}")


def tabulate(roots: Sequence[Expr], variables: Sequence[Counter]) -> list[list[int]]:
    """The value of each root at every point of the variables, in row-major order."""
    extents = [as_constant(each.stop, "this extent of a layout") for each in variables]
    columns: dict[int, list[int]] = {}
    for dim, variable in enumerate(variables):
        runs = (itertools.repeat(n, math.prod(extents[dim + 1 :])) for n in range(extents[dim]))
        columns[id(variable)] = [*itertools.chain(*runs)] * math.prod(extents[:dim])
    for node in (each for each in walk(roots) if id(each) not in columns):
        try:
            columns[id(node)] = _tabulate_node(node, math.prod(extents), columns)
        except (ZeroDivisionError, ValueError):
            raise refuse(f"a layout has no value for {node} at some index") from None
    return [columns[id(each)] for each in roots]


def list_variables(root: Expr, variables: Sequence[Counter]) -> list[Counter]:
    """Those that it uses."""
    used = set(map(id, walk([root])))
    return [each for each in variables if id(each) in used]


def _find_extent(root: Expr, variables: Sequence[Counter]) -> Count:
    """One more than its largest value."""
    if isinstance(root, Counter):
        return as_count(root.stop)
    return max(tabulate([root], list_variables(root, variables))[0], default=-1) + 1


def _make_variable(extent: Any, name: str) -> Counter:
    variable = Counter(as_expr(0), as_integer(extent))
    variable.name = name
    return variable


def _as_index(value: Any) -> tuple[Expr, ...]:
    return tuple(map(as_integer, as_shape(value)))


def split_line(line: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Guesses the digits of an index from a function's values along it, each as long as can be.

    It gives the extent of each, and what a step of it adds to the index and to the value.
    """
    stride = 1
    while stride < len(line):
        steps = line[::stride]
        extent = next((n for n, each in enumerate(steps) if each != n * steps[1]), len(steps))
        yield extent, stride, steps[1]
        stride *= extent


def _invert(outputs: Sequence[Expr], variables: Sequence[Counter]) -> Layout:
    shape = [_find_extent(each, variables) for each in outputs]

    def find_offset(*at: Any) -> Expr:
        return as_integer(sum(each * math.prod(shape[dim + 1 :]) for dim, each in enumerate(at)))

    def find_digits(variable: Counter) -> list[tuple[int, int, int]]:
        along = [each if each is variable else 0 for each in variables]
        [line] = tabulate([substitute(find_offset(*outputs), variables, along)], [variable])
        return [each for each in split_line([n - line[0] for n in line]) if each[2] > 0]

    def backward(*at: Any) -> list[Any]:
        offset = find_offset(*at)
        return [
            sum(offset // weight % extent * stride for extent, stride, weight in find_digits(each))
            for each in variables
        ]

    if tabulate(_as_index(backward(*outputs)), variables) != tabulate(variables, variables):
        raise refuse("only a one-to-one layout that rearranges its indices' digits has an inverse")
    return Layout(shape, backward)


class Layout:
    """Maps the indices of `shape` to those of a dense array, which is where the element lies."""

    def __init__(self, shape: Any, forward_fn: Callable[..., Any] | None) -> None:
        self.shape = as_shape(shape)
        self.variables = [_make_variable(n, f"i{dim}") for dim, n in enumerate(self.shape)]
        index = None if forward_fn is None else forward_fn(*self.variables)
        # None where it is left to the compiler.
        self.given_index = None if index is None else _as_index(index)

    @property
    def index(self) -> list[Expr]:
        if self.given_index is None:
            raise refuse("the compiler chooses this layout's indices; give a function for them")
        return list(self.given_index)

    def get_forward_index(self) -> list[Expr]:
        return self.index

    def get_forward_vars(self) -> list[Counter]:
        return list(self.variables)

    def get_input_shape(self) -> list[Count]:
        return list(self.shape)

    def get_output_shape(self) -> list[Count]:
        return [_find_extent(each, self.variables) for each in self.index]

    def _check_rank(self, indices: Sequence[Any]) -> None:
        if len(indices) != len(self.shape):
            raise refuse(f"{self} takes {len(self.shape)} indices, found {len(indices)}")

    def map_forward_index(self, indices: Sequence[Any]) -> list[Count]:
        self._check_rank(indices)
        return [as_count(substitute(each, self.variables, indices)) for each in self.index]

    def __call__(self, *indices: Any) -> list[Count]:
        return self.map_forward_index(indices)

    def map_linearized_forward_index(self, indices: Sequence[Any]) -> Count:
        """The element's offset in the dense array."""
        offset: Any = 0
        for index, extent in zip(self(*indices), self.get_output_shape(), strict=True):
            offset = offset * extent + index
        return as_count(offset)

    def get_linearized_forward_index(self) -> Count:
        return self.map_linearized_forward_index(self.variables)

    def _tabulate(self) -> list[list[int]]:
        return tabulate(self.index, self.variables)

    def is_equal(self, other: Layout) -> bool:
        """Whether both agree at every index."""
        if not isinstance(other, Layout) or len(self.shape) != len(other.shape):
            return False
        return (
            all(map(are_equal, self.shape, other.shape)) and self._tabulate() == other._tabulate()
        )

    def inverse(self) -> Layout:
        return _invert(self.index, self.variables)

    def _derive(self, shape: Sequence[Any], forward_fn: Callable[..., Any]) -> Layout:
        return Layout(shape, None if self.given_index is None else forward_fn)

    def repeat(self, dim: int, factor: int) -> Layout:
        """That many copies along a dimension, one after another in memory."""
        if factor < 1 or not -len(self.shape) <= dim < len(self.shape):
            raise refuse(f"{self} cannot be repeated {factor} times along dimension {dim}")
        shape, extent = list(self.shape), self.shape[dim]
        shape[dim] *= factor

        def forward(*indices: Any) -> list[Any]:
            inner = list(indices)
            inner[dim] %= extent
            return [indices[dim] // extent, *self(*inner)]

        return self if factor == 1 else self._derive(shape, forward)

    def expand(self, leading_shape: Any) -> Layout:
        """With more dimensions in front, which it leaves as they are."""
        leading = as_shape(leading_shape)
        count = len(leading)
        if any(isinstance(each, int) and each < 1 for each in leading):
            raise refuse(f"a layout needs positive extents, found {list(leading)}")
        if not leading:
            return self
        return self._derive([*leading, *self.shape], lambda *at: [*at[:count], *self(*at[count:])])

    def _prepare_reshape(self, shape: Any) -> Callable[[Sequence[Any]], list[Any]]:
        """Gives what takes indices of `shape` to its own, in row-major order."""
        sizes = as_shape(shape)
        if not are_equal(math.prod(sizes), math.prod(self.shape)):
            raise refuse(f"{self} cannot take the shape {list(sizes)}")

        def convert(at: Sequence[Any]) -> list[Any]:
            offset = sum(each * math.prod(sizes[dim + 1 :]) for dim, each in enumerate(at))
            return [offset // math.prod(self.shape[d + 1 :]) % n for d, n in enumerate(self.shape)]

        return convert

    def reshape(self, shape: Any) -> Layout:
        convert = self._prepare_reshape(shape)
        return self._derive(shape, lambda *at: self(*convert(at)))

    def __repr__(self) -> str:
        return f"the layout of {list(self.shape)}"


class Fragment(Layout):
    """Maps each index to the thread that holds it, or with `replicate` to that many threads.

    The functions that give a thread then also take the number of the replica.
    """

    def __init__(
        self,
        shape: Any,
        forward_fn: Callable[..., Any] | None = None,
        forward_thread_fn: Callable[..., Any] | None = None,
        replicate: int = 1,
        forward_index_fn: Callable[..., Any] | None = None,
    ) -> None:
        super().__init__(shape, None if forward_fn else forward_index_fn)
        self.replicas = as_constant(replicate, "the number of replicas")
        if self.replicas < 1 or not (forward_fn or forward_thread_fn):
            raise refuse("a T.Fragment needs a function for its threads, and 1 replica or more")
        self.replica = _make_variable(self.replicas, "replica")
        given = [*self.variables, *[self.replica] * (self.replicas > 1)]
        if forward_fn:
            thread, index = forward_fn(*given)
            self.given_index = None if index is None else _as_index(index)
        elif forward_thread_fn:
            thread = forward_thread_fn(*given)
        self.thread = as_integer(thread)

    def get_thread_size(self) -> Count:
        return _find_extent(self.thread, [*self.variables, self.replica])

    def _tabulate(self) -> list[list[int]]:
        return tabulate([self.thread, *(self.given_index or ())], [*self.variables, self.replica])

    def inverse(self) -> Layout:
        """Maps the register and the thread to the indices and the replica."""
        return _invert([*self.index, self.thread], [*self.variables, self.replica])

    def _find_thread(self, indices: Sequence[Any], replica: Any) -> Expr:
        self._check_rank(indices)
        return substitute(self.thread, [*self.variables, self.replica], [*indices, replica])

    def map_forward_thread(self, indices: Sequence[Any]) -> list[Count]:
        """A list of one thread."""
        return [as_count(self._find_thread(indices, self.replica))]

    def _rebuild(
        self, shape: Any, replicas: int, thread: Callable[..., Any], index: Callable[..., Any]
    ) -> Fragment:
        """`thread` takes a list of indices and the replica."""
        rank = len(self.shape)
        return Fragment(
            shape,
            forward_thread_fn=lambda *at: thread(at[:rank], at[rank] if replicas > 1 else 0),
            replicate=replicas,
            forward_index_fn=None if self.given_index is None else index,
        )

    def repeat(  # type: ignore[override]
        self, repeats: Sequence[int], repeat_on_thread: bool = False, lower_dim_first: bool = True
    ) -> Fragment:
        """Copies side by side, in further registers or on further threads."""
        self._check_rank(repeats)
        dims = range(len(self.shape))

        def split(at: Sequence[Any]) -> tuple[list[Any], Any]:
            """The indices within a copy, and the number of that copy."""
            number = 0
            for dim in dims if lower_dim_first else reversed(dims):
                number = number * repeats[dim] + at[dim] // self.shape[dim]
            return [at[dim] % self.shape[dim] for dim in dims], number

        def thread(at: Sequence[Any], replica: Any) -> Any:
            inner, number = split(at)
            own = self._find_thread(inner, replica)
            return own + number * self.get_thread_size() if repeat_on_thread else own

        def index(*at: Any) -> Any:
            inner, number = split(at)
            first, *rest = self(*inner)
            return [first + (0 if repeat_on_thread else number * self.get_output_shape()[0]), *rest]

        shape = [size * count for size, count in zip(self.shape, repeats, strict=True)]
        return self._rebuild(shape, self.replicas, thread, index)

    def reshape(self, shape: Any) -> Fragment:
        convert = self._prepare_reshape(shape)
        return self._rebuild(
            shape,
            self.replicas,
            lambda at, replica: self._find_thread(convert(at), replica),
            lambda *at: self(*convert(at)),
        )

    def replicate(self, replicate: int) -> Fragment:
        """The same elements on that many times as many threads."""

        def thread(at: Sequence[Any], replica: Any) -> Any:
            own = self._find_thread(at, replica % self.replicas)
            return own + replica // self.replicas * self.get_thread_size()

        return self._rebuild(self.shape, self.replicas * replicate, thread, self)
