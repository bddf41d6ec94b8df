"""Copies, fills, atomics and reductions, on regions of tensors, shared tiles and fragments."""

from contextlib import nullcontext

from .formats import FLOAT8S, FLOATS, INTEGERS, SIGNED, TYPES, UNSIGNED
from .regions import add_operand, add_tile, reveal, reveal_tile

SPACES = ["tensor", "shared", "fragment"]
EXTENTS = [*[(1,)] * 3, (2,), (3,), (8,), (16,), (33,), (2, 2), (3, 4), (4, 8), (2, 16), (2, 3, 2)]
# Whole numbers, whose sums are exact in any order.
TERMS = range(-3, 4)


def _draw_head(draft, counter):
    """A loop or a branch that all threads take alike, or None."""
    count = draft.rng.choice([1, 2, 3])
    return draft.rng.choice(
        [
            f"for {counter} in range({count}):",
            f"for {counter} in T.Pipelined({count}, num_stages={draft.rng.randint(1, 3)}):",
            f"if {draft.scalar('int32', [0, 1, 1])} > b:",
            *[None] * 6,
        ]
    )


class _Site:
    """Where one op stands. Its operands are allocated and filled before that.

    An op that writes a tensor may not repeat, since per-thread code does not order such writes.
    """

    def __init__(self, draft, may_repeat):
        self._draft = draft
        name = draft.name("k")
        self._head = _draw_head(draft, name)
        is_loop = bool(self._head) and self._head.startswith("for")
        if is_loop and not may_repeat:
            self._head = None
        self.counter = name if is_loop and may_repeat else None

    def write(self, text, dest):
        with self._draft.block(self._head) if self._head else nullcontext():
            self._draft.emit(text)
        reveal(self._draft, dest)


def _draw_forms(draft, plain):
    """How the source and the destination are written."""
    pairs = [(plain, plain)] * 4 + [("point", plain), (plain, "point")] * 2
    return draft.rng.choice([*pairs, ("short", plain), (plain, "short"), ("short", "short")])


def _add_pair(draft, site, source, dest, forms, role):
    """Each side is a space, a type and a flavour. A point takes the shape of the other side."""
    extents = draft.rng.choice(EXTENTS)

    def add(side, extents, **own):
        return add_operand(draft, *side[:2], extents, side[2], counter=site.counter, **own)

    if forms[0] == "point":
        b = add(dest, extents, form=forms[1], role=role)
        return add(source, b.shape, form="point"), b
    a = add(source, extents, form=forms[0])
    return a, add(dest, a.shape, form=forms[1], role=role)


def write_copy(draft):
    rng = draft.rng
    spaces = rng.choices(SPACES, k=2)
    stored = ["bool", *INTEGERS, *FLOATS, *FLOATS, *FLOAT8S]
    dtypes = [rng.choice(stored)] * 2 if draft.chance(0.5) else rng.choices(stored, k=2)
    if spaces[1] != "tensor" and draft.chance(0.25):
        dtypes = [rng.choice(["float32", "float32", "int32", "float16"]), "tfloat32"]
    flavour = "finite" if dtypes[1] in FLOAT8S else "wild"
    if TYPES[dtypes[0]].is_float and not TYPES[dtypes[1]].is_float:
        flavour = "small" if dtypes[1] in ("bool", *SIGNED) else range(8)
    elif dtypes[0] == "float8_e5m2" and dtypes[1] in FLOAT8S:
        flavour = "medium"
    site = _Site(draft, spaces[1] != "tensor")
    sides = (spaces[0], dtypes[0], flavour), (spaces[1], dtypes[1], range(4))
    a, b = _add_pair(draft, site, *sides, _draw_forms(draft, "any"), role="written")
    site.write(f"T.copy({a.text}, {b.text})", b)


def write_fill(draft):
    rng = draft.rng
    space, dtype = rng.choice(SPACES), rng.choice(["bool", *INTEGERS, *FLOATS, *FLOAT8S[:2]])
    site = _Site(draft, space != "tensor")
    options = {"role": "written", "form": rng.choice(["any", "any", "short"])}
    dest = add_operand(
        draft, space, dtype, rng.choice(EXTENTS), range(4), counter=site.counter, **options
    )
    value = rng.choice([7, 2.5, "b + 5", draft.scalar(rng.choice(INTEGERS), "wild"), None])
    site.write(f"T.clear({dest.text})" if value is None else f"T.fill({dest.text}, {value})", dest)


def write_atomic(draft):
    rng = draft.rng
    op, space = rng.choice(["add", "add", "max", "min"]), rng.choice(["tensor", *SPACES])
    dtype = rng.choice([*SIGNED, *FLOATS, "int32", "float32", *UNSIGNED * (op == "add")])
    site = _Site(draft, True)
    if draft.chance(0.3):
        # Without a slice it is an atomic on an element, which every thread makes.
        extents, form = rng.choice([((1,), "point"), (rng.choice(EXTENTS), "slice")])
        dtype = "float32" if dtype in FLOATS else dtype
        space = "shared" if (space, form) == ("fragment", "point") else space
        dest = add_operand(draft, space, dtype, extents, TERMS, role=op, form=form)
        value = rng.choice([1, 2, "b + 1", draft.scalar(dtype, TERMS)])
        site.write(f"T.atomic_{op}({dest.text}, {value})", dest)
        return
    forms = _draw_forms(draft, "slice")
    # An atomic takes a point in its source for a value.
    forms = ("slice", forms[1]) if forms[0] == "point" else forms
    source = rng.choice(SPACES), dtype if draft.chance(0.7) else rng.choice(INTEGERS), TERMS
    a, b = _add_pair(draft, site, source, (space, dtype, TERMS), forms, op)
    site.write(f"T.atomic_{op}({b.text}, {a.text})", b)


def write_reduction(draft):
    rng = draft.rng
    op = rng.choice(["sum", "sum", "max", "min", "abssum", "absmax"])
    dtype = rng.choice([*INTEGERS[:-1], *FLOATS, "float32", *["uint64"] * op.endswith("sum")])
    result = rng.choice([dtype, dtype, "float32" if dtype in FLOATS else "int64"])
    spaces = rng.choices(SPACES, [1, 2, 3], k=2)
    site = _Site(draft, spaces[1] != "tensor")
    options = {"counter": site.counter}
    a = add_operand(draft, spaces[0], dtype, rng.choice(EXTENTS), TERMS, form="slice", **options)
    dim = rng.choices(range(len(a.shape)), a.shape)[0]
    kept = a.shape[:dim] + a.shape[dim + 1 :]
    b = add_operand(draft, spaces[1], result, kept, TERMS, role="written", **options)
    dim -= len(a.shape) * draft.chance(0.3)
    site.write(f"T.reduce_{op}({a.text}, {b.text}, dim={dim}, clear={draft.chance(0.6)})", b)


def write_pipeline(draft):
    """A loop that loads the tiles of a tensor, the last of them ragged, and sums them."""
    rng = draft.rng
    rows, columns = rng.choice([(1, 1), (1, 8), (2, 16), (4, 8), (3, 5)])
    count, dtype = rng.randint(1, 4), rng.choice(["int8", "uint16", "int32", *FLOATS])
    shape = (max(rows * count - rng.randint(0, 1), 1), columns)
    source, stage = draft.tensor(dtype, shape, TERMS), draft.name("S")
    sums = "float32" if dtype in FLOATS else "int32"
    total = add_tile(draft, "fragment", sums, (rows, columns), TERMS)
    draft.emit(f"{stage} = T.alloc_shared({(rows, columns)}, T.{dtype})")
    k, i, j = draft.name("k"), draft.name("i"), draft.name("j")
    stop = draft.scalar(rng.choice(INTEGERS), range(count + 2)) if draft.chance(0.4) else count
    bounds = f"{rng.choice(['', '', '1, '])}{stop}"
    with draft.block(f"for {k} in T.Pipelined({bounds}, num_stages={rng.randint(1, 3)}):"):
        region = rng.choice([f"{k} * {rows}, 0", f"{k} * {rows}:{k} * {rows} + {rows}, :"])
        draft.emit(f"T.copy({source}[{region}], {stage})")
        with draft.block(f"for {i}, {j} in T.Parallel({rows}, {columns}):"):
            draft.emit(f"{total}[{i}, {j}] += {stage}[{i}, {j}] * (T.int32({k}) + 1)")
    reveal_tile(draft, total, sums, (rows, columns))
