"""Plain products and attention over a grid, in the forms that Hopper's schedules look for."""

from . import copies, elements, gemms, scalars, sums, tiles
from .bounds import at_most


def _load(k, shape, corner):
    """An operand from a tensor that it may hang over."""
    tile = tiles.allocate(k, shape, gemms.factor_type(k), "shared")
    sizes = [extent * k.pick([2, 4, 6]) - 16 * k.chance(0.3) for extent in shape]
    tensor = k.program.tensor([max(16, size) for size in sizes], tile.type, -1, 1)
    copies.load_from(k, tensor, list(map(k.arith, ["muli"] * 2, corner, shape)), tile)
    return tile


def _loop(k, grid):
    """Its length may rise or fall with a block's index."""
    stages, iterations = k.pick([1, 2, 2, 2, 3]), k.pick([0, 1, 2, 3, 3, 5])
    first, end = "%c0", k.count(iterations)
    if k.chance(0.35):
        index = k.arith("minui", k.pick(["%x", "%y", "%z"][: len(grid)]), iterations)
        first, end = k.pick([(index, end), (first, index)])
    k.stages, counter = stages, k.program.name("k")
    head = f"tile.pipelined {counter} = {first} to {end} step %c1 stages({stages})"
    return k.nested(head, iterations=iterations, counter=counter)


def _store(k, total):
    """Directly, through a shared tile, or element by element."""
    form = k.pick(["copy", "copy", "staged", "loop", "atomic"])
    if form == "staged":
        staged = tiles.allocate(k, total.shape, "f32", "shared")
        copies.copy_tile(k, total, staged)
        total = staged
    if form in ("copy", "staged"):
        copies.store(k, total, whole=True)
        return
    tensor = k.program.tensor([k.blocks, total.shape[0] - k.pick([0, 3]), total.shape[1]], "f32")
    at_most(k.bounds[total], 2**22)
    with elements.parallel(k, total.shape, total) as at:
        x = scalars.convert(k, scalars.read(k, total, at), "f32")
        access = "tile.atomic add" if form == "atomic" else "tile.store"
        k.emit(f"{access} {x}, {tensor.at(['%block', *at])} : {tensor.mlir}")


def _start(k, shape):
    total = tiles.allocate(k, shape, k.product[1], "fragment")
    copies.fill(k, total)
    return total


def product(k, grid):
    total = _start(k, (k.m, k.n))
    with _loop(k, grid):
        a = _load(k, (k.m, k.k), ["%y", k.counters[-1]])
        b = _load(k, (k.n, k.k), ["%x", k.counters[-1]])
        gemms.multiply(k, (a, False), (b, True), total)
    _store(k, total)


def _mask(k, scores):
    """Hides the scores on one side of a diagonal that moves from iteration to iteration."""
    with elements.parallel(k, scores.shape, scores) as (i, j):
        key = k.arith("addi", k.arith("muli", k.counters[-1], k.n), j)
        query = k.arith("addi", k.arith("muli", "%x", k.pick([k.m, k.n])), i)
        if k.chance(0.3):
            query = k.arith("subi", query, k.pick([1, k.n, 2**31]))
        type_ = k.pick(["index", "index", "i32", "i8"])
        sides = [query, key] if k.chance(0.5) else [key, query]
        if type_ != "index":
            sides = [scalars.cast(k, "index_cast", side, type_) for side in sides]
        predicate = k.pick("su") + k.pick(["lt", "le", "gt", "ge"])
        test = k.value(f"arith.cmpi {predicate}, {sides[0]}, {sides[1]} : {type_}", "i1")
        hidden = scalars.constant(k, -2, scores.type)
        is_set = k.is_defined(scores)
        seen = scalars.read(k, scores, [i, j]) if is_set else scalars.constant(k, 0, scores.type)
        x = k.value(f"arith.select {test}, {seen}, {hidden} : {scores.type}", scores.type)
        k.bounds.set(x, max, seen, hidden)
        scalars.write(k, x, scores, [i, j], partly=False)
    k.defined.add(scores)


def _scale(k, total, largest):
    """By 1 or 2, which keeps every sum whole and no zero negative."""
    with elements.parallel(k, total.shape, total, largest) as at:
        grows = scalars.is_positive(k, scalars.read(k, largest, at))
        one, two = (scalars.constant(k, number, "f32") for number in (1, 2))
        factor = k.value(f"arith.select {grows}, {two}, {one} : f32", "f32")
        old = scalars.read(k, total, at)
        x = k.value(
            f"arith.mulf {old}, {factor} {'fastmath<reassoc>' * k.chance(0.8)} : f32", "f32"
        )
        scalars.write(k, k.bounds.set(x, lambda bound: 2 * bound, old), total, at, partly=False)


def attention(k, grid):
    queries = _load(k, (k.m, k.k), ["%x", "%c0"])
    output = _start(k, (k.m, k.k))
    largest, total = (tiles.allocate(k, (k.m,), "f32", "fragment") for _ in "mt")
    copies.fill(k, largest)
    k.define(total, f"tile.fill {total}, {scalars.constant(k, 0, 'f32')} : {total.mlir}")
    scores = tiles.allocate(k, (k.m, k.n), k.product[1], "fragment")
    weights = tiles.allocate(k, scores.shape, gemms.factor_type(k), "fragment")
    with _loop(k, grid):
        keys = _load(k, (k.n, k.k), [k.counters[-1], "%y"])
        if k.chance(0.4):
            _mask(k, scores)
        gemms.multiply(k, (queries, False), (keys, True), scores)
        if k.chance(0.4):
            _mask(k, scores)
        sums.reduce_into(k, "max", scores, 1, largest, clear=False)
        _scale(k, total, largest)
        sums.reduce_into(k, "add", scores, 1, total, clear=False)
        with elements.parallel(k, scores.shape, scores, weights) as at:
            x = scalars.convert(k, scalars.read(k, scores, at), "i32")
            scalars.write(k, x, weights, at, limit=2, partly=False)
        k.defined.add(weights)
        values = _load(k, (k.k, k.n), ["%y", k.counters[-1]])
        gemms.multiply(k, (weights, False), (values, True), output)
    copies.store(k, total, whole=True)
    _store(k, output)
