"""The launches of a program, and the outline of each."""

import math

from . import control, copies, schedules
from .kernel import Kernel

GRIDS = [(1,), (2,), (3,), (1, 2), (2, 2), (2, 1, 2)]
# The last has more points than a GPU has SMs, so that blocks run several there too.
PLAIN_GRIDS = [*[(2, 2), (4, 2), (3, 2), (2, 3, 2), (5, 1)] * 4, (18, 16)]


def write_body(k, theme):
    if theme == "mixed":
        control.statements(k, 2, 4)
        return
    loop = control.attention_loop if theme == "attention" else control.gemm_loop
    control.statements(k, 0, k.varies(0.4))
    if k.chance(0.2):
        with k.pick([control.persistent, control.any_loop])(k):
            store_results(k, loop(k))
    else:
        loop(k)
    control.statements(k, 0, 2 if theme == "gemm" else 1)


def store_results(k, total=None):
    """Tiles that were written late are the likeliest to show a fault."""
    defined = [tile for tile in k.tiles if tile in k.defined and tile.type == tile.root.type]
    for tile in [total] if total else defined:
        if k.bounds[tile] > 2 or k.chance(0.5 if len(defined) > 3 else 0.9):
            copies.store(k, tile, whole=k.chance(0.7))


def write_launch(program, theme, received, *, is_last):
    """Gives a tensor for the next launch to read."""
    grid = program.rng.choice(PLAIN_GRIDS if theme == "plain" else GRIDS)
    k = Kernel(program, math.prod(grid))
    names = ["%x", "%y", "%z"][: len(grid)]
    block = "%c0"
    for name, count in zip(names, grid, strict=True):
        block = k.arith("addi", k.arith("muli", block, count), name)
    k.emit(f"%block = arith.addi {block}, %c0 : index")
    if received:
        control.receive(k, received)
    if theme == "plain":
        k.pick([schedules.product, schedules.attention])(k, grid)
    else:
        write_body(k, theme)
    published = None if is_last else control.publish(k, copies.source(k, k.shape()))
    if theme != "plain":
        store_results(k)
    k.check_limits()

    if k.chance(0.05):
        program.lines.append(
            f"{(fits := program.name('v'))} = arith.cmpi ult, %c0, {k.count(1)} : index"
        )
        program.lines.append(f'tile.assert {fits}, "no blocks"')
    panels = k.pick(["", "rasterize(rows 1)", "rasterize(columns 2)"]) if grid[1:] else ""
    if theme == "plain":
        panels = k.pick(["", "", "", panels, "splits(2)", "splits(3)"])
    elif k.chance(0.1):
        panels += f" splits({k.pick([2, 3, 4])})"
    is_hidden = k.chance(0.7 if theme == "plain" else 0.2)
    counts = ", ".join(program.index(count) if is_hidden else f"%c{count}" for count in grid)
    head = f"tile.launch ({', '.join(names)}) in ({counts}) threads({k.threads}) {panels} {{"
    program.lines += [head, *k.allocations, *filter(None, k.lines), "}"]
    return published


def write_launches(program):
    themes = [program.style.theme]
    if program.rng.random() < 0.1:
        themes.insert(program.rng.randint(0, 1), "mixed")
    tensor = None
    for number, theme in enumerate(themes, 1):
        tensor = write_launch(program, theme, tensor, is_last=number == len(themes))
