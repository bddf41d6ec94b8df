"""A `T.Fragment` as the digits of a `#tile.fragment_layout`.

Only its threads count: no program can tell which register holds an element.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from tile_mlir._frontend.tree.layouts import Fragment, split_line, tabulate


class Digit(NamedTuple):
    extent: int
    # None for replicas.
    dim: int | None
    # What a step of it adds to that index, and to the thread's number.
    stride: int
    weight: int

    def __str__(self) -> str:
        return f"{self.extent}:" + ("replica" if self.dim is None else f"d{self.dim}*{self.stride}")


class Digits(NamedTuple):
    """Each list starts with the fastest."""

    registers: list[Digit]
    threads: list[Digit]

    @property
    def thread_count(self) -> int:
        return math.prod(each.extent for each in self.threads)

    @property
    def register_count(self) -> int:
        return math.prod(each.extent for each in self.registers)

    def spread_over(self, threads: int) -> "Digits | None":
        """The same layout in a larger block, whose further threads lie past the last element."""
        if threads <= self.thread_count:
            return self if threads == self.thread_count else None
        lower, top = self.threads, Digit(1, 0, self._find_span(0), self.thread_count)
        last = lower[-1] if lower else top
        if (
            lower
            and last.dim is not None
            and last.extent * last.stride == self._find_span(last.dim)
        ):
            lower, top = lower[:-1], last
        if threads % top.weight:
            return None
        return Digits(self.registers, [*lower, top._replace(extent=threads // top.weight)])

    def _find_span(self, dim: int) -> int:
        return math.prod(each.extent for each in self.registers + self.threads if each.dim == dim)

    def __str__(self) -> str:
        registers, threads = (", ".join(map(str, each)) for each in self)
        return f"#tile.fragment_layout<registers = [{registers}], threads = [{threads}]>"


def _list_threads(digits: Sequence[Digit], extents: dict[int | None, int]) -> list[int]:
    """What the digits make of every point, in row-major order."""
    table = [0]
    for dim, extent in extents.items():
        own = [each for each in digits if each.dim == dim]
        line = [sum(n // d.stride % d.extent * d.weight for d in own) for n in range(extent)]
        table = [start + step for start in table for step in line]
    return table


def find_digits(layout: Fragment, shape: Sequence[int]) -> Digits | None:
    """For a shape that differs from the layout's by extents of 1 at most."""
    extents: dict[int | None, int] = {dim: n for dim, n in enumerate(shape) if n != 1}
    if [*extents.values()] != [
        n if isinstance(n, int) else -1 for n in layout.shape if _is_long(n)
    ]:
        return None
    extents[None] = layout.replicas
    [table] = tabulate([layout.thread], [*layout.variables, layout.replica])
    if not table or table[0] != 0:
        return None
    digits: list[Digit] = []
    step = len(table)
    for dim, extent in extents.items():
        step //= extent
        found = split_line(table[: step * extent : step])
        digits += (Digit(count, dim, stride, weight) for count, stride, weight in found)
    threads = sorted((each for each in digits if each.weight), key=lambda each: each.weight)
    # The top digit of an index may reach past its end, up to the next digit of the thread.
    for n, (digit, following) in enumerate(list(itertools.pairwise(threads))):
        if digit.dim is not None and digit.extent * digit.stride >= shape[digit.dim]:
            threads[n] = digit._replace(extent=max(digit.extent, following.weight // digit.weight))
    weights = [math.prod(each.extent for each in threads[:n]) for n in range(len(threads))]
    replicas = math.prod(each.extent for each in digits if each.dim is None)
    if (
        [each.weight for each in threads] != weights
        or replicas != layout.replicas
        or _list_threads(threads, extents) != table
    ):
        return None
    registers = [each for each in digits if not each.weight and each.dim is not None]
    return Digits(sorted(registers, key=lambda each: (-(each.dim or 0), each.stride)), threads)


def _is_long(extent: object) -> bool:
    return not isinstance(extent, int) or extent != 1
