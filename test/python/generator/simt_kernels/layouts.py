"""Layouts that are put together from the digits of indices."""

import math
from typing import NamedTuple

from .draft import Draft, Shape

INDICES = "ijk"


class Digit(NamedTuple):
    dim: int
    unit: int
    radix: int

    def spell(self, shape: Shape) -> str:
        is_top = self.unit * self.radix == shape[self.dim]
        quotient = INDICES[self.dim] + f" // {self.unit}" * (self.unit > 1)
        return quotient + f" % {self.radix}" * (not is_top)


def _draw_digits(d: Draft, shape: Shape) -> list[Digit]:
    digits = []
    for dim, extent in enumerate(shape):
        unit = 1
        while unit < extent:
            rest = extent // unit
            radix = d.pick([n for n in range(2, rest + 1) if rest % n == 0])
            digits.append(Digit(dim, unit, radix))
            unit *= radix
    d.rng.shuffle(digits)
    return digits


def _list_units(digits: list[Digit]) -> list[int]:
    """The first digit is the lowest."""
    return [math.prod(each.radix for each in digits[:n]) for n in range(len(digits))]


def _join(digits: list[Digit], shape: Shape) -> str:
    pairs = zip(digits, _list_units(digits), strict=True)
    return " + ".join(each.spell(shape) + f" * {unit}" * (unit > 1) for each, unit in pairs) or "0"


class Ownership(NamedTuple):
    """A `T.Fragment`: some digits make the thread's number, and the others its own element's."""

    shape: Shape
    of_thread: list[Digit]
    of_element: list[Digit]
    replicas: int
    # Whether the replicas of an element are neighbouring threads.
    is_interleaved: bool

    @property
    def threads(self) -> int:
        return math.prod(each.radix for each in self.of_thread)

    def spell(self) -> str:
        names, thread = ", ".join(INDICES[: len(self.shape)]), _join(self.of_thread, self.shape)
        if self.replicas == 1:
            return f"T.Fragment({self.shape}, forward_thread_fn=lambda {names}: {thread})"
        apart, together = f"{thread} + r * {self.threads}", f"({thread}) * {self.replicas} + r"
        function = f"lambda {names}, r: {together if self.is_interleaved else apart}"
        return f"T.Fragment({self.shape}, forward_thread_fn={function}, replicate={self.replicas})"

    def spell_own(self, element: str) -> str:
        """The indices of the thread's element of that number."""
        terms: list[list[str]] = [[] for _ in self.shape]
        thread = f"t // {self.replicas}" if self.is_interleaved else "t"
        for source, digits in ((thread, self.of_thread), (element, self.of_element)):
            for digit, unit in zip(digits, _list_units(digits), strict=True):
                text = source + f" // {unit}" * (unit > 1) + f" % {digit.radix}"
                terms[digit.dim].append(text + f" * {digit.unit}" * (digit.unit > 1))
        return ", ".join(" + ".join(each) or "0" for each in terms)


def draw_ownership(
    d: Draft, shape: Shape, may_replicate: bool = True, is_seen: bool = False
) -> Ownership:
    """One that `is_seen`, by a loop that depends on the thread, must divide the block."""
    of_thread, of_element, count = [], [], 1
    for digit in _draw_digits(d, shape):
        fits = (
            d.threads % (count * digit.radix) == 0 if is_seen else count * digit.radix <= d.threads
        )
        (of_thread if fits else of_element).append(digit)
        count *= digit.radix if fits else 1
    replicas = d.threads // count if may_replicate and d.chance(0.5) else 1
    return Ownership(shape, of_thread, of_element, replicas, replicas > 1 and d.chance(0.5))


def is_honoured(d: Draft) -> bool:
    """Whether a loop that depends on the thread may have a layout here."""
    return d.scope.flow == "uniform" and d.threads % d.machine.warp == 0


def draw_layout(d: Draft, shape: Shape) -> str:
    """A `T.Layout` that is one-to-one."""
    names = list(INDICES[: len(shape)])
    outputs = d.rng.sample(names, len(names))
    if d.chance(0.7) and (digits := _draw_digits(d, shape)):
        cut = d.rng.randrange(len(digits))
        outputs = [_join(each, shape) for each in (digits[:cut], digits[cut:]) if each]
    return f"T.Layout({shape}, lambda {', '.join(names)}: [{', '.join(outputs)}])"
