"""Random legal programs whose results are the same, bit for bit, on every device.

Every stored value is a whole number, and never -0. `bounds` follows how large each can be, and a
draft is dropped if a sum could round or a conversion overflow. Each block has a slice of its own of
every tensor that is written, atomics aside.
"""

import random
from dataclasses import dataclass

from .bounds import UnfitError
from .launches import write_launches
from .program import Program, Style


@dataclass
class Case:
    source: str
    options: dict
    # Arrays and numbers, by the names of the arguments.
    arguments: dict


def generate(seed, target=None):
    """The same case for a seed on every machine. Without a target, it picks one of NVIDIA's."""
    rng = random.Random(seed)
    style = Style.draw(rng, seed, target)
    while True:
        program = Program(rng, style)
        try:
            write_launches(program)
        except UnfitError:
            continue
        options = {"target": style.target, "disable": style.disabled}
        return Case(program.text(), options, program.inputs())
