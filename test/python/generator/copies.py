"""Statements that move whole tiles."""

import math

from . import scalars, tiles
from .bounds import converted, holding
from .values import INTEGERS, STORABLE, literal, width


def new_tensor(k, shape, type_, *, written=False, largest=2):
    """It is up to three times as large as a tile of that shape, and often ragged."""
    sizes = [max(1, int(extent * k.pick([0.6, 1, 1.5, 2, 2.5, 3, 3]))) for extent in shape]
    if not k.odd(0.2):
        sizes[-1] = -(-sizes[-1] // 16) * 16
    return k.program.tensor([k.blocks] * written + sizes, type_, -largest, largest)


def offset(k, extent):
    """Mostly a multiple of the extent, but sometimes odd or negative, or read from data."""
    base = k.pick(["%c0", "%block", *k.counters * 3])
    defined = [tile for tile in k.tiles if k.is_defined(tile)]
    if k.chance(0.08):
        base = scalars.look_up(k, k.program.tensor([8], "i32", -k.odd(0.5), 2), base)
    elif defined and k.odd(0.04):
        base = scalars.to_index(k, scalars.read(k, *element(k, k.pick(defined))), 2)
    else:
        base = k.arith("remui", base, k.pick([2, 3]))
    start = k.arith("muli", base, extent)
    if k.odd(0.15):
        return k.arith(k.pick(["addi", "subi"]), start, k.pick([1, 3, 8, 16]))
    return start


def element(k, tile):
    """The tile, and indices that may be just out of range."""
    k.scratch(tile)
    return tile, [f"%c{k.rng.randint(0, extent)}" for extent in tile.shape]


def region(k, shape, type_, *, written=False, largest=2):
    """A tensor and a corner. Tensors come round again, so that loads meet stores."""
    key = (written, len(shape), type_, largest)
    if key not in k.tensors or k.chance(0.4):
        k.tensors[key] = new_tensor(k, shape, type_, written=written, largest=largest)
    return k.tensors[key], ["%block"] * written + [offset(k, extent) for extent in shape]


def _copy_region(k, shape, type_, **kind):
    """Also gives `along`, since the tensor may have a dimension that the tile skips."""
    if not k.chance(0.1):
        return *region(k, shape, type_, **kind), ""
    skipped = len(shape) if k.odd(0.3) else len(shape) - 1
    tensor, corner = region(k, (*shape[:skipped], 1, *shape[skipped:]), type_, **kind)
    first = len(corner) - len(shape) - 1
    dims = [first + dim for dim in range(len(shape) + 1) if dim != skipped]
    return tensor, corner, f"along {dims}"


def load_from(k, tensor, corner, tile, flags=""):
    k.reserve_stages(tile)
    k.scratch(in_place=[tile])
    k.define(
        tile, f"tile.copy {tensor.at(corner)} to {tile} {flags} : {tensor.mlir} to {tile.mlir}"
    )
    k.bounds.copy(tensor, tile)


def store_to(k, tile, tensor, corner, flags=""):
    k.scratch(in_place=[tile])
    k.emit(f"tile.copy {tile} to {tensor.at(corner)} {flags} : {tile.mlir} to {tensor.mlir}")


def load(k, tile=None, largest=2):
    tile = tile or tiles.choose(k, k.shape())
    type_ = k.pick(STORABLE) if k.odd(0.1) else tile.type
    tensor, corner, flags = _copy_region(k, tile.shape, type_, written=k.odd(0.2), largest=largest)
    if k.odd(0.1):
        flags += k.pick([" disable_tma", f" pad({literal(1, type_)})"])
    load_from(k, tensor, corner, tile, flags)


def store(k, tile=None, *, whole=False):
    """Unless it is `whole`, some or all of the tile may miss the tensor."""
    tile = tile or source(k, k.shape())
    type_ = tile.type
    if k.chance(0.5 if tile.space == "fragment" else 0.1):
        type_ = k.pick(holding(STORABLE if k.odd(0.5) else ["f16", "bf16"], k.bounds[tile]))
    if whole:
        tensor = k.program.tensor([k.blocks, *tile.shape], type_)
        corner, along = ["%block", *["%c0"] * len(tile.shape)], ""
    else:
        tensor, corner, along = _copy_region(k, tile.shape, type_, written=True)
    store_to(k, tile, tensor, corner, along)
    k.bounds.copy(tile, tensor, partly=True)


def fill(k, tile=None):
    tile = tile or tiles.choose(k, k.shape())
    number = scalars.constant(k, k.rng.randint(-2, 2), tile.type)
    k.scratch(in_place=[tile])
    k.define(tile, f"tile.fill {tile}, {number} : {tile.mlir}")
    k.bounds.copy(number, tile)


def source(k, shape, types=STORABLE, space=None, *, limit=math.inf, suits=lambda tile: True):
    """A tile that holds values up to the limit."""
    tile = tiles.choose(k, shape, types, space, suits=lambda t: k.bounds[t] <= limit and suits(t))
    if not k.is_defined(tile):
        k.pick([load, load, load, fill])(k, tile.root if k.chance(0.5) else tile)
    return tile


def copy_tile(k, old, new):
    k.scratch(old, new)
    k.define(new, f"tile.copy {old} to {new} : {old.mlir} to {new.mlir}")
    k.bounds.copy(old, new)


def copy(k):
    old = source(k, k.shape())
    types = holding(STORABLE, k.bounds[old]) + ["f8E4M3FN"] * k.odd(0.5)
    copy_tile(k, old, tiles.choose(k, old.shape, types))


def shift(k):
    """Copies between two regions of one tile, which may overlap."""
    whole = source(k, k.shape())
    shape = tuple(k.pick([extent, max(1, extent // 2)]) for extent in whole.shape)
    copy_tile(k, tiles.slice_of(k, whole, shape), tiles.slice_of(k, whole, shape))


def reinterpret(k):
    """Reads any tile's bits as integers, or writes those of a tile of integers."""
    if k.chance(0.6):
        bits = tiles.bits_of(k, source(k, k.shape()))
        copy_tile(k, bits, tiles.choose(k, bits.shape, [bits.type]))
        return
    whole = tiles.choose(k, k.shape(), INTEGERS)
    bits = tiles.bits_of(k, whole)
    if width(bits.type) < width(whole.type):
        k.narrowed.add(whole.root)
    load(k, bits)
    k.defined.add(whole)
    store(k, whole)


def im2col(k, tile=None, largest=2):
    tile = tile or tiles.choose(k, (k.m, k.k))
    channels = k.pick([1, 3, 4, 8, 24]) if k.odd(0.5) else tile.shape[1] * k.pick([1, 2])
    type_ = k.pick(STORABLE) if k.odd(0.1) else tile.type
    sizes = [k.pick([1, 2, 3]), k.pick([2, 5, 8]), k.pick([3, 7, 8]), channels]
    images = k.program.tensor(sizes, type_, -largest, largest)
    choices = {"window": [1, 2, 3], "strides": [1, 1, 2], "dilations": [1, 1, 2], "padding": [0, 1]}
    spell = k.count if k.chance(0.3) else "%c{}".format
    pairs = " ".join(f"{w}({spell(k.pick(c))}, {spell(k.pick(c))})" for w, c in choices.items())
    corner = [offset(k, extent) for extent in tile.shape]
    k.reserve_stages(tile)
    k.scratch(tile)
    k.define(
        tile, f"tile.im2col {images.at(corner)} to {tile} {pairs} : {images.mlir} to {tile.mlir}"
    )
    k.bounds.set(tile, lambda bound: converted(bound, type_, tile.type), images)
