"""Reductions, scans and atomics, whose order is not specified."""

from . import copies, scalars, tiles
from .bounds import EXACT, converted, holding, summed
from .elements import parallel
from .values import COMPUTABLE, INTEGERS

COMBINERS = ["add", "add", "max", "min"]


def _total(combiner, count, old, new):
    """The rule for a line of `count` elements and the destination's old value."""
    working = new if new in INTEGERS else "f32"

    def rule(term, start=0):
        term = converted(term, old, working)
        total = summed(count * term + start, working) if combiner == "add" else max(term, start)
        return converted(total, working, new)

    return rule


def reduce_into(k, combiner, source, dim, dest, *, clear, magnitude=False):
    # At worst every element is a part that threads exchange.
    k.scratch(source, dest, extra=dest.size * 8 * min(2 * source.shape[dim], 32))
    flags = f"{combiner} {'abs' * magnitude} {source} along {dim} into {dest} {'clear' * clear}"
    k.define(dest, f"tile.reduce {flags} : {source.mlir} into {dest.mlir}")
    rule = _total(combiner, source.shape[dim], source.type, dest.type)
    k.bounds.set(dest, rule, source, *[dest] * (not clear))


def _line(k):
    """A tile and a dimension whose sums are exact, and the types that hold them."""
    shape = k.shape()
    dim = k.rng.randrange(len(shape))
    source = copies.source(k, shape, limit=2**20 // shape[dim])
    return source, dim, holding(COMPUTABLE, k.bounds[source] * shape[dim])


def reduce(k):
    source, dim, types = _line(k)
    shape = source.shape
    keeps = len(shape) == 1 or k.chance(0.2)
    dest = tiles.choose(k, (*shape[:dim], *[1] * keeps, *shape[dim + 1 :]), types)
    clear = not k.is_defined(dest) or k.chance(0.3)
    reduce_into(k, k.pick(COMBINERS), source, dim, dest, clear=clear, magnitude=k.chance(0.2))


def cumsum(k):
    source, dim, types = _line(k)
    dest = tiles.choose(k, source.shape, types)
    k.scratch(source, dest, extra=dest.size * (10 if dest.type == "i64" else 5) + 2048)
    flags = f"{source} along {dim} to {dest} {'reverse' * k.chance(0.4)}"
    k.define(dest, f"tile.cumsum {flags} : {source.mlir} to {dest.mlir}")
    k.bounds.set(dest, _total("add", source.shape[dim], source.type, dest.type), source)


def _types_for(k, bound):
    """Those in which atomics add up to the bound exactly."""
    room = bound * (16 if k.counters else 2)
    return [type_ for type_ in holding(COMPUTABLE, bound) if room <= EXACT.get(type_, room)] or [
        "i64"
    ]


def _update(k, combiner, term, array, count):
    """An element of the array is combined with up to `count` terms."""

    def rule(old, bound):
        bound = converted(bound, term.type, array.type)
        return summed(old + count * bound, array.type) if combiner == "add" else max(old, bound)

    k.updated.add(array.root)
    k.bounds.set(array, rule, array, term, partly=True)


def atomic(k, combiner, x, array, indices, count):
    """Gives the old element."""
    x = scalars.convert(k, x, array.type)
    old = k.value(f"tile.atomic {combiner} {x}, {array.at(indices)} : {array.mlir}", array.type)
    k.bounds.set(old, lambda bound: bound, array)
    _update(k, combiner, x, array, count)
    return old


def common_region(k, shape, bound):
    """In a tensor that all blocks update with one combiner, and none reads."""
    tensor = copies.new_tensor(k, shape, k.pick(_types_for(k, bound * k.blocks)))
    return tensor, [copies.offset(k, extent) for extent in shape]


def atomic_copy(k):
    tile = copies.source(k, k.shape(), limit=2**18)
    combiner, types = k.pick(COMBINERS), _types_for(k, k.bounds[tile])
    if k.chance(0.3):
        dest = copies.source(k, tile.shape, types)
        k.scratch(tile, dest)
        k.emit(f"tile.copy {tile} to {dest} atomic({combiner}) : {tile.mlir} to {dest.mlir}")
        _update(k, combiner, tile, dest, 1)
        return
    if k.chance(0.3):
        tensor, corner = copies.region(k, tile.shape, k.pick(types), written=True)
    else:
        tensor, corner = common_region(k, tile.shape, k.bounds[tile])
    copies.store_to(k, tile, tensor, corner, f"atomic({combiner})")
    _update(k, combiner, tile, tensor, k.blocks)


def histogram(k):
    """Many iterations update one element, of a tile or of a tensor."""
    tile = copies.source(k, k.shape(), limit=64)
    bound, shape = k.bounds[tile] * tile.size, tile.shape[-1:]
    if k.chance(0.5):
        bins = copies.source(
            k, shape, _types_for(k, bound), suits=lambda t: t.root is not tile.root
        )
    else:
        bins, _ = common_region(k, shape, bound)
    with parallel(k, tile.shape, tile, bins) as at:
        x = scalars.read(k, tile, at)
        index = k.pick([at[0], at[-1], None]) or scalars.to_index(k, x, shape[0] + 1)
        atomic(k, k.pick(COMBINERS), x, bins, [index], tile.size * k.blocks)


def fetch(k):
    """Each element gets one update, so its old value is known."""
    tile = copies.source(k, k.shape(), limit=2**16)
    types = _types_for(k, k.bounds[tile])
    if k.chance(0.5):
        array = copies.source(k, tile.shape, types, suits=lambda t: t.root is not tile.root)
        lead = []
    else:
        array, lead = copies.region(k, tile.shape, k.pick(types), written=True)[0], ["%block"]
    if k.chance(0.4) and not k.is_per_thread:
        _, at = copies.element(k, tile)
        k.scratch(array, extra=8)
        old = atomic(k, k.pick(COMBINERS), scalars.read(k, tile, at), array, lead + at, 1)
        scalars.write(k, old, *copies.element(k, tile))
        return
    with parallel(k, tile.shape, tile, array) as at:
        old = atomic(k, k.pick(COMBINERS), scalars.read(k, tile, at), array, lead + at, 1)
        scalars.write(k, old, tile, at)
