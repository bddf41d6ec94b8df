"""Branches, loops and barriers, and the choice of each statement."""

from contextlib import contextmanager

from . import copies, elements, gemms, scalars, sums, tiles
from .bounds import holding
from .conditions import condition
from .threads import Threads
from .values import STORABLE

MAX_DEPTH = 2


def branch(k):
    test, by_host = condition(k)
    with k.nested(f"scf.if {test}", by_host=by_host):
        statements(k, 1, 2)
    if k.chance(0.3):
        with k.nested("else", by_host=by_host):
            statements(k, 1, 2)


@contextmanager
def counted(k, *, pipelined):
    stages = k.pick([0, 1, 2, 2, 3, 3, 4]) if pipelined else 0
    iterations = max(
        0, k.pick([0, 1, 2, stages - 1, stages, stages + 1, stages + 2, 2 * stages + 1])
    )
    iterations = min(iterations, 3) if k.counters else iterations
    first, step = k.pick([0, 0, 3]), k.pick([1, 1, 2])
    last, by_host = first + iterations * step, not k.chance(0.15)
    if by_host:
        end = k.count(last)
    else:
        ends = k.program.tensor([k.blocks], "i32", max(0, last - 2), last)
        end = scalars.look_up(k, ends, "%block")
    counter = k.program.name("k")
    head = f"{counter} = {k.count(first)} to {end} step %c{step}"
    head = f"tile.pipelined {head} stages({stages})" if pipelined else f"scf.for {head}"
    outer, k.stages = k.stages, stages if pipelined else k.stages
    with k.nested(head, iterations=iterations, counter=counter, by_host=by_host):
        yield
    k.stages = outer


@contextmanager
def persistent(k):
    """An `scf.while` that counts by itself, or draws tickets from a counter of its block."""
    iterations, draws = k.pick([0, 1, 2, 2, 3]), not k.is_per_thread and k.chance(0.4)
    carried, counter, end = k.program.name("w"), k.program.name("k"), k.count(iterations)
    k.value(f"scf.while ({carried} = %c0) : (index) -> index {{")
    if draws:
        tickets, one = k.program.tensor([k.blocks], "i32", 0, 0), scalars.constant(k, 1, "i32")
        k.scratch(extra=4)
        ticket = sums.atomic(k, "add", one, tickets, ["%block"], iterations + 1)
        carried = scalars.cast(k, "index_cast", ticket, "index")
    k.emit(f"scf.condition({k.compare('slt', carried, end)}) {carried} : index")
    with k.nested("} do", iterations=iterations, counter=counter, by_host=not draws):
        k.emit(f"^bb0({counter}: index):")
        yield
        k.emit(f"scf.yield {k.arith('addi', counter, 1)} : index")


@contextmanager
def carrying(k):
    """An `scf.for` that carries an index, as a walk along a list does."""
    iterations, by_host = k.pick([0, 1, 2, 3, 3]), k.chance(0.5)
    counter, carried = k.program.name("k"), k.program.name("w")
    head = f"{k.program.name('v')} = scf.for {counter} = %c0 to {k.count(iterations)} step %c1"
    head += f" iter_args({carried} = {k.count(k.pick([0, 1]))}) -> index"
    with k.nested(head, iterations=iterations, counter=carried, by_host=by_host):
        yield
        if by_host:
            following = k.arith("addi", carried, counter)
        else:
            following = scalars.look_up(k, k.program.tensor([8], "i32", 0, 7), carried)
        k.emit(f"scf.yield {following} : index")


def any_loop(k):
    if k.chance(0.35):
        return k.pick([persistent, carrying])(k)
    return counted(k, pipelined=k.chance(0.6))


def loop(k):
    with any_loop(k):
        statements(k, 1, 3)


def gemm_loop(k):
    total = gemms.start_accumulator(k, (k.m, k.n)) if k.chance(0.9) else None
    with counted(k, pipelined=k.chance(0.9)):
        statements(k, 0, k.odd(1))
        (gemms.guarded_gemm if k.varies(0.2) else gemms.gemm)(k, total)
        statements(k, 0, 2 * k.odd(0.7))
    return total


def attention_loop(k):
    attention = gemms.Attention(k)
    with counted(k, pipelined=k.chance(0.9)):
        attention.step()
        statements(k, 0, k.odd(0.5))
    return attention.output


def per_thread(k):
    thread = k.program.name("thread")
    k.is_per_thread = True
    with k.scope(f"tile.threads ({thread})"):
        body = Threads(k, thread)
        for _ in range(k.pick([0, 1, 1])):
            body.phase()
            statements(k, 0, 1)
        if k.chance(0.4):
            with any_loop(k):
                statements(k, 0, 1)
                body.phase()
        body.phase(is_last=True)
    k.is_per_thread = False


def publish(k, tile):
    """Gives a tensor or a workspace that holds the tile of each block."""
    type_ = k.pick([tile.type, k.pick(holding(STORABLE, k.bounds[tile]))])
    make = k.pick([k.program.workspace, k.program.tensor])
    tensor = make([k.blocks, *tile.shape], type_)
    copies.store_to(k, tile, tensor, ["%block", *["%c0"] * len(tile.shape)])
    k.bounds.copy(tile, tensor, partly=True)
    return tensor


def receive(k, tensor):
    """Loads what another block has published."""
    shape = tensor.shape[1:]
    tile = tiles.choose(k, shape, [tensor.type])
    other = k.arith("remui", k.arith("addi", "%block", 1), tensor.shape[0])
    copies.load_from(k, tensor, [other, *["%c0"] * len(shape)], tile)


def exchange(k):
    """Tiles and a scalar live across a barrier of the grid."""
    tile = copies.source(k, k.shape())
    x = scalars.read(k, *copies.element(k, tile)) if k.chance(0.4) else None
    tensor = publish(k, tile)
    k.emit("tile.sync_grid")
    receive(k, tensor)
    if x:
        scalars.write(k, x, *copies.element(k, tile))
    if k.counters:
        # The next iteration writes the tensor again.
        k.emit("tile.sync_grid")


def check(k):
    k.emit(f'tile.assert {k.compare("ult", "%block", k.count(k.blocks))}, "no such block"')
    k.emit("tile.sync_threads" * k.chance(0.5))


def statements(k, fewest, most):
    weights = {
        copies.load: 2,
        copies.store: 3,
        copies.fill: 1,
        copies.copy: 3,
        copies.shift: 1,
        copies.reinterpret: 1.5,
        copies.im2col: 0.5,
        elements.elementwise: 6,
        elements.gather: 1,
        elements.scatter: 1.5,
        elements.unpack: 0.5,
        elements.serial_sum: 1,
        gemms.gemm: 3,
        sums.reduce: 5,
        sums.cumsum: 2.5,
        sums.atomic_copy: 2,
        sums.histogram: 1.5,
        sums.fetch: 1.5,
        check: 1.5,
    }
    if len(k.counters) < MAX_DEPTH:
        weights |= {branch: 2, loop: 2, gemm_loop: 1}
    if not k.is_per_thread:
        weights |= {elements.move_element: 1, per_thread: 2}
        weights[exchange] = 1.5 * k.is_host_control
    count = k.rng.randint(fewest, most)
    for statement in k.rng.choices(list(weights), list(weights.values()), k=count):
        statement(k)
