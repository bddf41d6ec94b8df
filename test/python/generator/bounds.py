"""The greatest magnitude that each value can have, by abstract execution."""

from collections import defaultdict
from contextlib import contextmanager

from .values import INTEGERS, width

# Every whole number up to this is exact in the type.
EXACT = {"f8E5M2": 8, "f8E4M3FN": 16, "bf16": 256, "f16": 2048, "f32": 2**24}
LARGEST = {"f8E4M3FN": 448, "f8E5M2": 57344, "f16": 65504, "bf16": 2**100, "f32": 2**100}
EXACT |= {"f8E5M2FNUZ": 8, "f8E4M3FNUZ": 16}
LARGEST |= {"f8E4M3FNUZ": 240, "f8E5M2FNUZ": 57344}
LARGEST |= {type_: 2 ** (8 * width(type_) - 1) - 1 for type_ in INTEGERS}


class UnfitError(Exception):
    """The draft could round a sum, overflow, or pass one of the chip's limits."""


def at_most(number, limit):
    if number > limit:
        raise UnfitError
    return number


def wrapped(bound, type_):
    return min(bound, LARGEST[type_] + 1)


def converted(bound, old, new):
    """After the conversion of a `tile.copy`."""
    if old == new:
        return bound
    if new in INTEGERS:
        return (
            wrapped(bound, new) if old in INTEGERS else at_most(bound + (bound >> 23), LARGEST[new])
        )
    if bound > EXACT[new]:
        bound += 2 * bound // EXACT[new]
    return min(bound, LARGEST[new]) if width(new) == 1 else at_most(bound, LARGEST[new])


def summed(bound, type_):
    """After additions in any order, whose terms' magnitudes add up to `bound`."""
    return wrapped(bound, type_) if type_ in INTEGERS else at_most(bound, EXACT[type_])


def holding(types, bound):
    """Those that hold the bound, with room for a loop to raise it."""
    return [type_ for type_ in types if 8 * bound <= LARGEST[type_]] or ["f32"]


class Bounds:
    """Runs each step as the program is written, and again for the later iterations of its loops."""

    def __init__(self):
        self.known = defaultdict(int)
        self.steps = []

    def __getitem__(self, value):
        is_bits = value.type != value.root.type
        return LARGEST[value.type] + 1 if is_bits else self.known[value.root]

    def set(self, dest, rule, *sources, partly=False):
        """`rule` is a number, or a function of the sources' bounds."""

        def step():
            root = dest.root
            bound = rule(*(self[source] for source in sources)) if callable(rule) else rule
            if dest.type != root.type:
                bound = LARGEST[root.type] + 1
            self.known[root] = max(bound, self.known[root]) if partly or dest.source else bound

        self.steps.append(step)
        step()
        return dest

    def copy(self, source, dest, *, partly=False):
        self.set(dest, lambda b: converted(b, source.type, dest.type), source, partly=partly)

    @contextmanager
    def region(self, iterations):
        """The steps inside run any number of times up to `iterations`."""

        def join(before):
            for value, bound in before.items():
                self.known[value] = max(bound, self.known[value])

        def run(count):
            for _ in range(count):
                before = dict(self.known)
                for step in inner:
                    step()
                join(before)

        outer, inner, before = self.steps, [], dict(self.known)
        self.steps = inner
        yield
        join(before)
        run(iterations - 1)
        self.steps = [*outer, lambda: run(iterations)]
