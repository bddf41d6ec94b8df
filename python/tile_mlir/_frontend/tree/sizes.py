"""Where a call's arguments show the sizes that a function names."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.expressions import Expr, Size, Var, walk
from tile_mlir._frontend.tree.integers import identify, linearize


@dataclass(frozen=True, eq=False)
class Measure:
    """A size or a stride of a parameter that the function gives as an expression."""

    parameter: int
    kind: Literal["shape", "strides"]
    dim: int
    value: Expr
    # 2 where a call counts bytes, and the function 4-bit elements.
    scale: int = 1


@dataclass(frozen=True, eq=False)
class Solution:
    """`size` is `(measure - offset) / factor`."""

    size: Size
    measure: Measure
    factor: int
    offset: int

    def find(self, measured: Sequence[int]) -> int:
        """Takes the shape or the strides of the measure's tensor."""
        return (measured[self.measure.dim] * self.measure.scale - self.offset) // self.factor


def list_measures(parameters: Sequence[Buffer | Var | None]) -> Iterator[Measure]:
    for number, tensor in enumerate(parameters):
        if isinstance(tensor, Buffer):
            last, scale = len(tensor.shape) - 1, 2 if tensor.dtype.is_packed else 1
            for dim, size in enumerate(tensor.shape):
                if isinstance(size, Expr):
                    yield Measure(number, "shape", dim, size, scale if dim == last else 1)
            for dim, stride in enumerate(tensor.given_strides or ()):
                if isinstance(stride, Expr):
                    yield Measure(number, "strides", dim, stride, 1 if dim == last else scale)


def solve(parameters: Sequence[Buffer | Var | None]) -> list[Solution]:
    """One for each size that can be found; from a measure that is just that size, if any is."""
    found: dict[Hashable, Solution] = {}
    for measure in sorted(list_measures(parameters), key=lambda m: not isinstance(m.value, Size)):
        terms = linearize(measure.value)
        unknown = [key for key in terms if key is not None and terms[key]]
        for size in walk([measure.value]):
            key = identify(size)
            if isinstance(size, Size) and unknown == [key] and terms[key] > 0:
                found.setdefault(key, Solution(size, measure, terms[key], terms.get(None, 0)))
    return list(found.values())
