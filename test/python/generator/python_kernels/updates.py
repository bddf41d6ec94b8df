"""Parallel loops in which several iterations update one element of a tile.

The updates of one tile commute, and their sums and products are exact, so any order gives the
serial loop's result.
"""

from contextlib import ExitStack

from .formats import FLOATS, INTEGERS, UNSIGNED
from .regions import add_tile, reveal_tile

EXTENTS = [(1, 1), (1, 8), (5, 1), (2, 3), (4, 4), (8, 4), (8, 8), (3, 20), (16, 2)]
# With at most 256 updates of an element, their sums are exact in a float16.
TERMS = range(-3, 4)
FORMS = {
    "sum": ["{s} += {x}", "{s} += {x}", "{s} = {s} + {x}", "{s} = {x} + {s}", "{s} -= {x}"],
    "max": ["{s} = T.max({s}, {x})", "{s} = T.max({x}, {s})", "{s} = {x} if {x} > {s} else {s}"],
    "min": ["{s} = T.min({s}, {x})", "{s} = T.min({x}, {s})"],
    "xor": ["{s} ^= {x}"],
    "or": ["{s} |= {x}"],
    "and": ["{s} &= {x}"],
    "product": ["{s} *= {x}"],
}


def _list_indices(i, j, rows, columns):
    """Each has the shape that it needs."""
    return [
        *[(j, (columns,))] * 3,
        *[(i, (rows,))] * 2,
        (f"{i} // 4", ((rows + 3) // 4,)),
        (f"{j} % 2", (2,)),
        ("0", (1,)),
        ("-1", (3,)),
        (f"{i} + {j}", (rows + columns - 1,)),
        (f"{columns - 1} - {j}", (columns,)),
        (f"0, {j}", (1, columns)),
        (f"{i} // 2, {j}", ((rows + 1) // 2, columns)),
        (f"{j} % 2, {i}", (2, rows)),
    ]


class _Target:
    def __init__(self, draft, i, j, extents):
        rng = draft.rng
        self.op = rng.choice(["sum"] * 4 + ["max"] * 2 + list(FORMS))
        floats = [] if self.op in ("xor", "or", "and") else FLOATS
        self.dtype = rng.choice([*INTEGERS, "int32", *floats, *floats[2:] * 3])
        flavour = "wild" if self.dtype in UNSIGNED else "medium"
        if self.op == "product":
            flavour = [1, 3, 5] if self.dtype in UNSIGNED else [1, 1, -1]
        elif self.op == "sum" and self.dtype in FLOATS:
            flavour = [-1, 0, 1] if self.dtype == "bfloat16" else TERMS
        self.index, self.shape = rng.choice(_list_indices(i, j, *extents))
        self.name = add_tile(
            draft, rng.choice(["shared", "fragment"]), self.dtype, self.shape, flavour
        )
        space = rng.choice(["tensor", "tensor", "shared", "fragment", "fragment"])
        if space == "tensor":
            source = draft.tensor(self.dtype, extents, flavour)
        else:
            source = add_tile(draft, space, self.dtype, extents, flavour)
        self.term = f"{source}[{i}, {j}]"

    def write(self, draft, conditions):
        element = f"{self.name}[{self.index}]"
        with ExitStack() as blocks:
            if draft.chance(0.35):
                condition = draft.rng.choice([*conditions, f"{self.term} > 0"])
                blocks.enter_context(draft.block(f"if {condition}:"))
            if draft.chance(0.1):
                blocks.enter_context(draft.block(f"for {draft.name('r')} in range(2):"))
            if self.op == "sum" and draft.chance(0.15):
                old = draft.name("t")
                draft.emit(f"{old} = {element}")
                draft.emit(f"{element} = {old} + {self.term}")
            else:
                draft.emit(draft.rng.choice(FORMS[self.op]).format(s=element, x=self.term))


def write_updates(draft):
    rng = draft.rng
    rows, columns = extents = rng.choice(EXTENTS)
    i, j = draft.name("i"), draft.name("j")
    targets = [_Target(draft, i, j, extents) for _ in range(rng.choice([1, 1, 1, 2]))]
    limit = draft.scalar("int32", range(rows + 1))
    conditions = [f"({i} + {j}) % 3 != 1", f"{i} < {limit}", f"{j} <= {i}"]
    heads = rng.choice(
        [
            *[[f"for {i}, {j} in T.Parallel({rows}, {columns}):"]] * 5,
            [f"for {j}, {i} in T.Parallel({columns}, {rows}):"],
            [f"for {i}, {j} in T.Parallel(T.min({limit}, {rows}), {columns}):"],
            [f"for {i} in T.Parallel({rows}):", f"for {j} in T.Parallel({columns}):"],
            [f"for {i} in T.Parallel({rows}):", f"for {j} in range({columns}):"],
            [f"for {i} in range({rows}):", f"for {j} in T.Parallel({columns}):"],
        ]
    )
    with ExitStack() as loops:
        for head in heads:
            loops.enter_context(draft.block(head))
        if draft.chance(0.1):
            with draft.block(f"if {rng.choice(conditions)}:"):
                draft.emit("continue")
        for target in targets + targets[:1] * draft.chance(0.15):
            target.write(draft, conditions)
        if draft.chance(0.2):
            output = draft.output(targets[0].dtype, (draft.blocks, *extents))
            draft.emit(f"{output}[b, {i}, {j}] = {targets[0].term}")
    for target in targets:
        reveal_tile(draft, target.name, target.dtype, target.shape)
