"""Conditions that are the same for all threads of a block."""

from . import copies, scalars


def condition(k):
    """And whether the host could compute it."""
    defined = [tile for tile in k.tiles if k.is_defined(tile)]
    if defined and k.odd(0.3):
        return scalars.is_positive(k, scalars.read(k, *copies.element(k, k.pick(defined)))), False
    number = k.pick(["%block", None, *k.counters * 2]) or k.count(k.pick([0, 0, 1]))
    by_host = number != "%block"
    if k.chance(0.3):
        number, by_host = scalars.look_up(k, k.program.tensor([8], "i32", 0, 2), number), False
    return k.compare("eq", k.arith("remui", number, 2), 0), by_host
