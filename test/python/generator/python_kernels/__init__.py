"""Random Python kernels, with the results that plain Python computes from the same text.

The CPU reference shares the front end, so it would agree with its faults. `oracle` shares nothing.
A line whose result is not exactly defined is drawn again, or the whole draft is dropped.
"""

import random
from dataclasses import dataclass

from . import log, oracle
from .contexts import write_exchange, write_scalar_code
from .draft import Draft, join_lines
from .features import list_features
from .slices import write_atomic, write_copy, write_fill, write_pipeline, write_reduction
from .updates import write_updates

TILE_PARTS = {
    write_copy: 5,
    write_fill: 2.5,
    write_atomic: 4,
    write_reduction: 3,
    write_updates: 5,
    write_pipeline: 1,
    write_exchange: 0.7,
}
# Runs of the oracle for one draft.
MAX_ROUNDS = 10


@dataclass
class Case:
    # A module that defines `kernel`.
    source: str
    # Arrays and numbers, by the names of the arguments.
    arguments: dict
    # The names of those that a call allocates.
    allocated: list
    # Each tensor, as the kernel must leave it.
    expected: dict
    features: list


def _write_parts(draft, scalar_count, tile_count):
    tile_parts = draft.rng.choices(list(TILE_PARTS), list(TILE_PARTS.values()), k=tile_count)
    parts = [write_scalar_code] * scalar_count + tile_parts
    draft.rng.shuffle(parts)
    for write in parts:
        write(draft)


def _finish(draft):
    """The case, or None if some line stays unfit."""
    for _ in range(MAX_ROUNDS):
        lines, arguments = draft.list_lines(), draft.list_used()
        source = join_lines(lines)
        expected = oracle.run(source, arguments)
        unfit = [lines[number - 1] for number in sorted(log.unfit_lines)]
        if not unfit:
            # An output whose only sum stands in dead code need not start at zero.
            allocated = [n for n in arguments if n in draft.allocated and expected[n].any()]
            return Case(
                source,
                {name: data for name, (_, data) in arguments.items()},
                allocated,
                expected,
                list_features(source, log.events) + ["allocated output"] * bool(allocated),
            )
        if not any(line.draw for line in unfit):
            return None
        for line in unfit:
            line.text = line.draw() if line.draw else line.text
    return None


def generate(seed, warp_size=32):
    """The same case for a seed on every machine."""
    rng = random.Random(seed)
    # All drafts share these, so that dropping some favours no kind of kernel.
    counts = rng.choice([(2, 0), (2, 1), (1, 2), (1, 3), (0, 5), (0, 6)])
    while True:
        draft = Draft(rng, warp_size)
        _write_parts(draft, *counts)
        if case := _finish(draft):
            return case
