"""Operands of tile ops: a new tensor or tile round a region of given extents, and its indices."""

from dataclasses import dataclass

from .formats import INTEGERS, SIGNED


@dataclass
class Operand:
    text: str
    # The extents of the region, one for each dimension of the array.
    shape: list
    name: str
    dtype: str
    # The shape of the array, if it is a tile.
    tile_shape: tuple | None


def add_tile(draft, space, dtype, shape, flavour):
    """One that is full of data."""
    name = draft.name("S" if space == "shared" else "F")
    draft.emit(f"{name} = T.alloc_{space}({tuple(shape)}, T.{dtype})")
    if draft.chance(0.2) and not isinstance(flavour, str):
        draft.emit(f"T.fill({name}, {draft.rng.choice([n for n in flavour if 0 <= n <= 1])})")
    else:
        source = draft.tensor("float32" if dtype == "tfloat32" else dtype, shape, flavour)
        draft.emit(f"T.copy({source}, {name})")
    return name


def reveal_tile(draft, name, dtype, shape):
    output = draft.output("float32" if dtype == "tfloat32" else dtype, (draft.blocks, *shape))
    origin = ", ".join(["b", *[draft.rng.choice(["0", ":"])] * len(shape)])
    draft.emit(f"T.copy({name}, {output}[{origin}])")


def _draw_datum(draft, numbers, dtypes=INTEGERS):
    dtype = draft.rng.choice([*dtypes, *["int32"] * 4])
    if draft.chance(0.5):
        return draft.scalar(dtype, numbers)
    return f"{draft.tensor(dtype, (draft.blocks,), numbers)}[b]"


def _draw_dimension(draft, extent, is_tensor, counter):
    """A size, and the start of the region: a number, which may count from the end, or a text."""
    rng = draft.rng
    size = extent + rng.choice([1, 2, extent, 8])
    weights = {"whole": 5, "inside": 3, "from the end": 2, "data": 3, "ragged": 2 * is_tensor}
    weights["counter"] = 4 if counter else 1
    match rng.choices(list(weights), list(weights.values()))[0]:
        case "whole":
            return extent, 0
        case "inside":
            return size, rng.randint(0, size - extent)
        case "from the end":
            return size, rng.randint(-size, -extent)
        case "data":
            return size, _draw_datum(draft, range(-2, size - extent + 3))
        case "ragged":
            return size, rng.randint(size - extent + (extent > 1), size - 1)
    counter = counter or "b"
    return size, f"{counter} * {extent}" if is_tensor else f"{counter} % {size - extent + 1}"


def _spell_slice(draft, size, start, extent, is_dynamic):
    if isinstance(start, str):
        return f"{start}:{start} + {extent}"
    if is_dynamic:
        return f"{start}:{start + extent or ''}"
    first = "" if start == 0 and draft.chance(0.5) else start
    ends = [start + extent or ""]
    if start >= 0 and start + extent <= size:
        ends.append(start + extent - size or "")
    return f"{first}:{draft.rng.choice(ends)}"


def add_operand(draft, space, dtype, extents, flavour, role="read", form="any", counter=None):
    """Allocates and fills the array.

    - `role` of a tensor: "read"; "written", where each block has its own part; or "add", "max" or
      "min", for the atomic that all blocks make on it.
    - `form`: "slice"; "point", for which `extents` are those of the other side; "short", with a
      length from data; or "any", which may be one element without a slice.
    - `counter`: the name of a loop's variable that an origin may use.
    """
    rng, is_tensor = draft.rng, space == "tensor"
    shape = list(extents) if form == "point" else [n for n in extents if n != 1]
    while not shape or (len(shape) < 3 and draft.chance(0.3)):
        shape.insert(0 if form == "point" else rng.randint(0, len(shape)), 1)
    dims = [_draw_dimension(draft, n, is_tensor, counter) for n in shape]
    sizes = [size for size, _ in dims]
    is_dynamic = is_tensor and role == "read" and draft.chance(0.3)

    keys = []
    sliced = rng.randrange(len(shape)) if form == "slice" or max(shape) > 1 else None
    for dim, ((size, start), extent) in enumerate(zip(dims, shape, strict=True)):
        if form == "point" or (extent == 1 and dim != sliced and draft.chance(0.7)):
            keys.append(str(start))
        elif form == "short" and extent > 1 and draft.chance(0.7):
            start = start % size if isinstance(start, int) else start
            # A negative start and an unsigned length would meet in the unsigned type.
            dtypes = SIGNED if isinstance(start, str) else INTEGERS
            keys.append(f"{start}:{start} + {_draw_datum(draft, range(extent + 1), dtypes)}")
        else:
            keys.append(_spell_slice(draft, size, start, extent, is_dynamic))

    if not is_tensor:
        name = add_tile(draft, space, dtype, sizes, flavour)
    elif role == "written":
        name = draft.tensor(dtype, (draft.blocks, *sizes), flavour, "Y")
        keys, shape = ["b", *keys], [1, *shape]
    elif role == "add" and draft.chance(0.6):
        name = draft.output(dtype, sizes, is_allocated=True)
    else:
        name = draft.tensor(dtype, sizes, flavour, "X" if role == "read" else "Y")
    if is_dynamic:
        draft.dynamic.add(name)
    is_whole = sizes == shape and all(start == 0 for _, start in dims) and not is_dynamic
    is_bare = is_whole and form in ("any", "slice") and draft.chance(0.7)
    text = name if is_bare else f"{name}[{', '.join(keys)}]"
    return Operand(text, shape, name, dtype, None if is_tensor else tuple(sizes))


def reveal(draft, operand):
    if operand.tile_shape:
        reveal_tile(draft, operand.name, operand.dtype, operand.tile_shape)
