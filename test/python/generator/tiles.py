"""Choosing the tiles, slices and views that a statement works on."""

import math

from .layouts import fragment_layout, shared_layout
from .values import INTEGERS, STORABLE, Value, width


def allocate(k, shape, type_, space=None):
    if not space:
        space = k.pick(["shared", "fragment"]) if math.prod(shape) <= 32 * k.threads else "shared"
    tile = Value(k.program.name("t"), type_, space, shape)
    size = tile.bytes
    if k.odd(0.12):
        if space == "shared":
            tile.layout, size = shared_layout(k, shape, type_)
        else:
            tile.layout = fragment_layout(k, shape)
    k.reserve(size, space == "shared")
    line = f"{tile} = tile.{space} : {tile.mlir}"
    if k.varies(0.2):
        k.emit(line)
        k.scoped.append(tile)
    else:
        k.allocations.append(line)
    k.tiles.append(tile)
    return tile


def choose(k, shape, types=STORABLE, space=None, *, suits=lambda tile: True):
    """An old tile or a new one, which may be undefined."""
    fits = [
        tile
        for tile in k.tiles
        if tile.shape == shape
        and tile.type in types
        and tile.type == tile.root.type
        and space in (None, tile.space)
        and suits(tile)
    ]
    if fits and k.chance(0.75):
        return k.pick(fits)
    if k.odd(0.2):
        tile = k.pick([slice_, slice_, reshape])(k, shape, types, space)
        if suits(tile):
            return tile
    return allocate(k, shape, k.pick(types), space)


def _derive(k, source, shape, type_, text):
    tile = Value(k.program.name("s"), type_, source.space, shape, source)
    k.emit(f"{tile} = {text} : {source.mlir} to {tile.mlir}")
    k.tiles.append(tile)
    k.scoped.append(tile)
    return tile


def _candidates(k, types, space):
    return [
        tile
        for tile in k.tiles
        if tile.type in types and tile.type == tile.root.type and space in (None, tile.space)
    ]


def slice_of(k, whole, shape):
    """Mostly aligned and inside."""
    rank = len(whole.shape)
    dims = list(range(rank - len(shape), rank))
    along = ""
    if k.odd(0.2):
        dims = sorted(k.rng.sample(range(rank), len(shape)))
        along = f"along {dims}"
    origin = []
    for dim, size in enumerate(whole.shape):
        extent = shape[dims.index(dim)] if dim in dims else 1
        parts = max(1, size // extent)
        part = k.pick([k.rng.randrange(parts), "%block", *k.counters * 2])
        origin.append(k.arith("muli", k.arith("remui", part, parts), extent))
        if k.odd(0.15):
            origin[-1] = k.arith(k.pick(["addi", "subi"]), origin[-1], k.pick([1, 3, 8]))
    return _derive(k, whole, shape, whole.type, f"tile.slice {whole.at(origin)} {along}")


def enlarged(k, shape):
    dim = k.rng.randrange(len(shape))
    return k.pick([(2, *shape), (*shape[:dim], 2 * shape[dim], *shape[dim + 1 :])])


def slice_(k, shape, types, space):
    old = [tile for tile in _candidates(k, types, space) if len(tile.shape) >= len(shape)]
    if old and k.chance(0.6):
        return slice_of(k, k.pick(old), shape)
    return slice_of(k, allocate(k, enlarged(k, shape), k.pick(types), space), shape)


def reshape(k, shape, types, space):
    size = math.prod(shape)
    old = [tile for tile in _candidates(k, types, space) if tile.size == size]
    other = k.pick([(size,), shape[::-1], (shape[0], 1, size // shape[0])])
    source = k.pick(old) if old else allocate(k, other, k.pick(types), space)
    return _derive(k, source, shape, source.type, f"tile.view {source}")


def bits_of(k, tile):
    """A view as integers of some width."""
    row = tile.shape[-1] * width(tile.type)
    type_ = k.pick([type_ for type_ in INTEGERS if row % width(type_) == 0])
    shape = (*tile.shape[:-1], row // width(type_))
    shape = (math.prod(shape),) if k.chance(0.3) else shape
    return _derive(k, tile, shape, type_, f"tile.view {tile}")
