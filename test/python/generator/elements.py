"""Statements that work element by element."""

from contextlib import contextmanager, nullcontext

from . import copies, scalars, tiles
from .layouts import fragment_layout
from .values import width


@contextmanager
def parallel(k, extents, *used):
    """Gives the loop's variables. Its body may access the tiles `used`."""
    k.scratch(*dict.fromkeys(used))
    at = [k.program.name("i") for _ in extents]
    layout = fragment_layout(k, extents) if k.odd(0.1) else ""
    head = f"tile.parallel ({', '.join(at)}) in ({', '.join(map(str, extents))})"
    with k.scope(f"{head} {layout and f'layout({layout})'}"):
        yield at


def _term(k, dest):
    """A tile, and the dimensions of `dest` that index it. None is an extent of 1."""
    dims = list(range(len(dest.shape)))
    used = k.pick([dims, dims, dims[:1], dims[-1:], [*dims[:-1], None]])
    used = dims[::-1] if k.odd(0.2) else used
    shape = tuple(1 if dim is None else dest.shape[dim] for dim in used)
    # Another iteration may write any other element of the destination.
    is_safe = lambda tile: tile.root is not dest.root or (tile is dest and used == dims)  # noqa: E731
    return copies.source(k, shape, suits=is_safe), used


def elementwise(k, dest=None, limit=None):
    """Combines tiles that may be transposed, broadcast, shifted or indexed by data."""
    dest = dest or tiles.choose(k, k.shape())
    terms = [_term(k, dest) for _ in range(k.pick([1, 2, 2, 3]))]
    if k.is_defined(dest) and k.chance(0.7):
        terms[0] = dest, list(range(len(dest.shape)))
    is_partial = k.is_defined(dest) and k.odd(0.25)
    is_guarded = k.is_defined(dest) and k.chance(0.15)
    extents = [k.rng.randint(1, extent + 2) if is_partial else extent for extent in dest.shape]
    with parallel(k, extents, dest, *(tile for tile, _ in terms)) as at:
        x = None
        for tile, dims in terms:
            indices = ["%c0" if dim is None else at[dim] for dim in dims]
            if tile is not dest and k.odd(0.15):
                by = scalars.to_index(k, x, 4) if x and k.chance(0.5) else k.pick([1, 2, 8])
                indices[-1] = k.arith(k.pick(["addi", "subi", "xori"]), indices[-1], by)
            y = scalars.read(k, tile, indices)
            y = scalars.function(k, y) if k.chance(0.08) else y
            x = scalars.combine(k, x, y) if x else y
        if k.chance(0.2):
            x = scalars.combine(k, x, scalars.from_index(k, k.pick([*at, *k.counters])))
        if k.odd(0.05):
            number = scalars.convert(k, x, "f32")
            k.emit(f'tile.assert {scalars.apply(k, "arith.cmpf ord,", number, number)}, "NaN"')
        with k.scope(f"scf.if {scalars.is_positive(k, x)}") if is_guarded else nullcontext():
            scalars.write(k, x, dest, at, limit=limit, partly=is_partial or is_guarded)
    k.defined.add(dest)


def _shifted(k, at, corner):
    return [*corner[: -len(at)], *map(k.arith, ["addi"] * len(at), corner[-len(at) :], at)]


def gather(k, tile=None, largest=2):
    """Loads a tile in a loop: plainly, under a mask, or by a table of rows or columns."""
    tile = tile or tiles.choose(k, k.shape())
    tensor, corner = copies.region(k, tile.shape, tile.type, written=k.odd(0.2), largest=largest)
    dim = -1 if k.odd(0.3) else -len(tile.shape)
    table = k.program.tensor([tensor.shape[dim]], k.pick(["i32", "i64"]), -1, tensor.shape[dim])
    form = k.pick(["plain", "mask", "table", "table"])
    end = k.count(k.rng.randint(0, tensor.shape[dim])) if form == "mask" else None
    k.reserve_stages(tile)
    with parallel(k, tile.shape, tile) as at:
        indices = _shifted(k, at, corner)
        if form == "table":
            indices[dim] = scalars.look_up(k, table, indices[dim])
        x = scalars.read(k, tensor, indices)
        if form == "mask":
            kept, zero = k.compare("slt", indices[dim], end), scalars.constant(k, 0, x.type)
            masked = k.value(f"arith.select {kept}, {x}, {zero} : {x.type}", x.type)
            x = k.bounds.set(masked, lambda bound: bound, x)
        scalars.write(k, x, tile, at, partly=False)
    k.defined.add(tile)


def scatter(k):
    """Stores a tile in a loop, to distinct rows or columns."""
    tile = copies.source(k, k.shape())
    tensor, corner = copies.region(k, tile.shape, tile.type, written=True)
    dim = k.pick([-len(tile.shape), -1])
    extent = tile.shape[dim]
    table = k.program.tensor([extent], "i32", -1, max(extent, tensor.shape[dim]), distinct=True)
    with parallel(k, tile.shape, tile) as at:
        indices = _shifted(k, at, corner)
        if k.chance(0.7):
            # A pad value could repeat an entry, but no index here is out of range.
            indices[dim] = scalars.look_up(k, table, at[dim])
        scalars.write(k, scalars.read(k, tile, at), tensor, indices)


def unpack(k, tile=None, largest=8):
    """Widens 4-bit numbers."""
    tile = tile or tiles.choose(k, k.shape())
    type_ = k.pick(["i8", "i8", "i16", "i32"])
    count = 2 * width(type_)
    packed = tiles.allocate(k, (*tile.shape[:-1], -(-tile.shape[-1] // count)), type_)
    tensor, corner = copies.region(k, packed.shape, type_, largest=2 ** (4 * count - 1) - 1)
    copies.load_from(k, tensor, corner, packed)
    with parallel(k, tile.shape, tile, packed) as at:
        word = scalars.read(k, packed, [*at[:-1], k.arith("divui", at[-1], count)])
        x = scalars.unpack(k, word, k.arith("remui", at[-1], count))
        scalars.write(k, x, tile, at, limit=8 if largest > 1 else 1, partly=False)
    k.defined.add(tile)


def serial_sum(k):
    """Each iteration adds up the start of a row in a loop of its own."""
    rows = copies.source(k, k.pick([(k.m, k.n), (k.n, k.k)]), limit=2**16)
    dest = tiles.choose(k, rows.shape[:1], suits=lambda tile: tile.root is not rows.root)
    with parallel(k, dest.shape, dest, rows) as at:
        end = k.arith("remui", at[0], 7) if k.chance(0.5) else k.count(k.rng.randint(0, 6))
        j, carried, zero = k.program.name("j"), k.program.name("v"), scalars.constant(k, 0, "f32")
        head = f"scf.for {j} = %c0 to {end} step %c1 iter_args({carried} = {zero}) -> f32 {{"
        total = k.value(head, "f32")
        term = scalars.convert(k, scalars.read(k, rows, [at[0], j]), "f32")
        k.emit(f"scf.yield {k.value(f'arith.addf {carried}, {term} : f32')} : f32")
        k.emit("}")
        k.bounds.set(total, lambda bound: 7 * bound, term)
        scalars.write(k, total, dest, at, partly=False)
    k.defined.add(dest)


def move_element(k):
    old, new = copies.source(k, k.shape()), copies.source(k, k.shape())
    x = scalars.read(k, *copies.element(k, old))
    if k.chance(0.3):
        scalars.write(k, x, *copies.region(k, new.shape, new.type, written=True))
    else:
        scalars.write(k, x, *copies.element(k, new))
