"""Random legal programs whose results are the same, bit for bit, on every device.

Every stored value is a whole number, and never -0. `bounds` follows how large each can be, and a
draft is dropped if a sum could round or a conversion overflow. Each block has a slice of its own of
every tensor that is written, atomics aside.
"""

import random
from dataclasses import dataclass

from .bounds import UnfitError
from .launches import write_launches
from .manual import Product
from .program import Program, Style


@dataclass
class Case:
    source: str
    options: dict
    # Arrays and numbers, by the names of the arguments.
    arguments: dict
    # What the reference runs, if it cannot run the source.
    twin: str | None = None


def generate(seed, target=None):
    """The same case for a seed on every machine. Without a target, it picks one of NVIDIA's."""
    rng = random.Random(seed)
    style = Style.draw(rng, seed, target)
    options = {"target": style.target, "disable": style.disabled}
    if style.theme == "manual":
        product = Product(Program(rng, style))
        return Case(
            product.write_manual(), options, product.program.inputs(), product.write_plain()
        )
    while True:
        program = Program(rng, style)
        try:
            write_launches(program)
        except UnfitError:
            continue
        return Case(program.text(), options, program.inputs())
