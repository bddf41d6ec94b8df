"""Products, alone or chained as in attention."""

from . import copies, elements, scalars, sums, tiles
from .bounds import EXACT, LARGEST, at_most, holding
from .conditions import condition
from .values import width


def factor_type(k):
    return k.product[0].removeprefix("t")


def sum_limit(k):
    """Hopper's tensor cores keep 13 bits of a sum of 8-bit floats."""
    factor, total = k.product
    if factor.startswith("f8"):
        return 2**13 - 1
    return {"f16": EXACT["f16"], "f32": 2**22, "i32": LARGEST["i32"]}[total]


def has_room(k):
    return sum_limit(k) > 2**13


def accumulator(k, shape):
    suits = lambda tile: 2 * k.bounds[tile] <= sum_limit(k)  # noqa: E731
    return tiles.choose(k, shape, [k.product[1]], "fragment", suits=suits)


def start_accumulator(k, shape):
    total = accumulator(k, shape)
    if not k.is_defined(total):
        k.pick([copies.fill, copies.fill, copies.load])(k, total)
    return total


def operand(k, shape, *, is_b, avoid=()):
    """A tile, and whether it is transposed."""
    type_, largest = factor_type(k), 2 if has_room(k) or k.chance(0.3) else 1
    # wgmma transposes only 16-bit operands.
    transposed = k.chance(0.3) if width(type_) == 2 or k.odd(0.5) else is_b
    shape = shape[::-1] if transposed else shape
    space = "fragment" if k.odd(0.1) or (not is_b and k.varies(0.1)) else "shared"
    if space == "shared" and k.varies(0.12):
        whole = tiles.choose(k, tiles.enlarged(k, shape), [type_], space)
        copies.load(k, whole, largest)
        return tiles.slice_of(k, whole, shape), transposed
    tile = tiles.choose(k, shape, [type_], space, suits=lambda t: t not in avoid or k.odd(0.5))
    if k.is_defined(tile) and k.bounds[tile] <= 4 and k.odd(0.4):
        return tile, transposed
    if k.odd(0.1):
        elements.elementwise(k, tile, limit=2 * largest)
    else:
        others = [elements.gather, elements.gather, elements.unpack, copies.im2col]
        (k.pick(others) if k.varies(0.2) else copies.load)(k, tile, largest)
    return tile, transposed


def multiply(k, first, second, total, *, clear=False):
    (a, transpose_a), (b, transpose_b) = first, second
    clear = clear or not k.is_defined(total)
    flags = ["transpose_a" * transpose_a, "transpose_b" * transpose_b, "clear" * clear]
    if not clear and k.odd(0.1):
        flags.append(f"clear_if({condition(k)[0]})")
    flags.append("tf32" * (k.product[0] == "tf32"))
    if k.chance(0.1 if k.style.theme == "attention" else 0.5):
        flags.append(k.pick(["policy(full_row)", "policy(full_col)", "policy(square)"]))
    k.scratch(a, b, *[total] * bool(total.layout), in_place=[total])
    types = f"{a.mlir}, {b.mlir} into {total.mlir}"
    k.define(total, f"tile.gemm {a}, {b} into {total} {' '.join(flags)} : {types}")
    depth, limit = a.shape[not transpose_a], sum_limit(k)

    def rule(left, right, old):
        at_most(max(left, right), 2**11)
        return at_most(depth * left * right + old * (not clear), limit)

    k.bounds.set(total, rule, a, b, total)


def gemm(k, total=None):
    a = operand(k, (k.m, k.k), is_b=False)
    b = operand(k, (k.k, k.n), is_b=True, avoid=a[:1])
    multiply(k, a, b, total or accumulator(k, (k.m, k.n)), clear=k.odd(0.1))


def guarded_gemm(k, total):
    """The loads stand under the condition too, as in a block-sparse product."""
    test, by_host = condition(k)
    with k.nested(f"scf.if {test}", by_host=by_host):
        gemm(k, total)


class Attention:
    """Two products with row statistics between. Scores are clamped for want of `exp`."""

    def __init__(self, k):
        self.k = k
        self.queries = operand(k, (k.m, k.k), is_b=False)
        self.output = start_accumulator(k, (k.m, k.k))
        type_ = "i32" if k.product[1] == "i32" else "f32"
        self.largest, self.total = (tiles.allocate(k, (k.m,), type_, "fragment") for _ in "mt")
        copies.fill(k, self.largest)
        copies.fill(k, self.total)

    def step(self):
        k = self.k
        scores = tiles.allocate(k, (k.m, k.n), k.product[1], "fragment")
        keys = operand(k, (k.k, k.n), is_b=True, avoid=self.queries[:1])
        multiply(k, self.queries, keys, scores)
        weights = tiles.allocate(k, scores.shape, factor_type(k), "fragment")
        if (
            has_room(k)
            and holding([weights.type], k.bounds[scores]) == [weights.type]
            and k.chance(0.3)
        ):
            copies.copy_tile(k, scores, weights)
        else:
            self.normalize(scores, weights)
        values = operand(k, (k.n, k.k), is_b=True, avoid=self.queries[:1])
        multiply(k, (weights, False), values, self.output)

    def normalize(self, scores, weights):
        k = self.k
        sums.reduce_into(k, "max", scores, 1, self.largest, clear=k.chance(0.3))
        dest = k.pick([scores, weights])
        with elements.parallel(k, scores.shape, scores, self.largest, dest) as at:
            x = scalars.read(k, scores, at)
            x = scalars.combine(k, x, scalars.read(k, self.largest, at[:1]), "sub")
            x = scalars.convert(k, x, "i32") if k.chance(0.7) else x
            scalars.write(k, x, dest, at, limit=15 if has_room(k) else 2, partly=False)
        k.defined.add(dest)
        if k.chance(0.7):
            sums.reduce_into(k, "add", dest, 1, self.total, clear=False)
        if dest is scores:
            copies.copy_tile(k, scores, weights)
        if k.chance(0.7):
            with elements.parallel(k, self.output.shape, self.output, self.largest) as at:
                row = scalars.clamp(k, scalars.read(k, self.largest, at[:1]), 2)
                x = scalars.combine(k, scalars.read(k, self.output, at), row, "add")
                scalars.write(k, x, self.output, at, partly=False)
