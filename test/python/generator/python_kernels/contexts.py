"""Where scalar code runs: in a parallel loop, in each thread, or once for the block."""

from contextlib import contextmanager

from .expressions import Scope
from .formats import FLOATS, INTEGERS
from .regions import add_tile
from .statements import write_body


def _make_scope(lane, lanes, *counters, jumps=()):
    return Scope(lane, lanes, tuple(("integer", each) for each in counters), jumps=jumps)


@contextmanager
def _open_parallel(draft):
    rng, i, j = draft.rng, draft.name("i"), draft.name("j")
    if draft.chance(0.3):
        rows, columns = rng.choice([(1, 1), (1, 5), (4, 1), (2, 4), (3, 3)])
        with draft.block(f"for {i}, {j} in T.Parallel({rows}, {columns}):"):
            yield _make_scope(f"{i} * {columns} + {j}", rows * columns, i, j, jumps=("continue",))
        return
    lanes = rng.choice([1, 4, 7, 8, 8, 12])
    extent = draft.scalar(rng.choice(INTEGERS), [lanes - 1, lanes]) if draft.chance(0.15) else lanes
    with draft.block(f"for {i} in T.Parallel({extent}):"):
        # The type of a counter whose extent is a run-time value is not promised.
        yield _make_scope(i, lanes, i if extent == lanes else f"T.int32({i})", jumps=("continue",))


@contextmanager
def _open_threads(draft):
    """Few of the threads are at work, to spare the oracle's time."""
    tx, lanes = draft.name("tx"), draft.rng.choice([1, 5, 8])
    if draft.chance(0.4):
        with draft.block(f'for {tx} in T.thread_binding({lanes}, thread="threadIdx.x"):'):
            yield _make_scope(tx, lanes, tx)
        return
    first = draft.rng.choice([0, draft.threads // 2 - 2, draft.threads - lanes])
    draft.emit(f"{tx} = T.get_thread_binding()")
    with draft.block(f"if {first} <= {tx} < {first + lanes}:"):
        yield _make_scope(f"{tx} - {first}" if first else tx, lanes, tx)
    draft.emit("T.sync_threads()")


@contextmanager
def _open_block(draft):
    k, lanes = draft.name("k"), draft.rng.choice([1, 3, 6])
    if draft.chance(0.25):
        yield _make_scope("0", 1, "b")
        return
    loop = draft.rng.choice([f"range({lanes})", f"T.Pipelined({lanes}, num_stages=2)"])
    with draft.block(f"for {k} in {loop}:"):
        yield _make_scope(k, lanes, k, "b", jumps=("continue",))


def _add_table(draft, space):
    """An array from which expressions gather."""
    dtype = draft.rng.choice(["bool", *INTEGERS, *FLOATS])
    shape = draft.rng.choice([(1,), (5,), (1, 3), (3, 1), (2, 4), (2, 1, 3), (2, 2, 2)])
    if space == "tensor":
        name = draft.tensor(dtype, shape, "medium")
    else:
        name = add_tile(draft, space, dtype, shape, "medium")
    return "real" if dtype in FLOATS else "integer", name, shape


def write_scalar_code(draft):
    open_context = draft.rng.choices([_open_parallel, _open_threads, _open_block], [5, 3, 2])[0]
    spaces = ["tensor", "shared", *["fragment"] * (open_context is _open_parallel)]
    tables = [_add_table(draft, draft.rng.choice(spaces))] if draft.chance(0.5) else []
    with open_context(draft) as scope:
        write_body(draft, scope.add(tables=tables), draft.rng.randint(6, 12))


def write_exchange(draft):
    """Threads pass values through a shared tile, and one element takes an atomic from each."""
    rng, tile, threads = draft.rng, draft.name("S"), draft.threads
    dtype = rng.choice(["int8", "uint16", "int32", "uint64", "float16", "float32"])
    draft.emit(f"{tile} = T.alloc_shared(({threads},), T.{dtype})")
    tx = draft.name("tx")
    draft.emit(f"{tx} = T.get_thread_binding()")
    draft.emit(f"{tile}[{tx}] = {draft.tensor(dtype, (threads,), range(-3, 4))}[{tx}]")
    draft.emit("T.sync_threads()")
    tx = draft.name("tx")
    draft.emit(f"{tx} = T.get_thread_binding()")
    shift = draft.scalar("int32", [-3, -1, 1, 2])
    other = rng.choice([f"{tx} ^ 1", f"{threads - 1} - {tx}", f"{tx} + {shift}", "-1"])
    draft.emit(f"{draft.output(dtype, (draft.blocks, threads))}[b, {tx}] = {tile}[{other}]")
    total = draft.output(rng.choice(["int32", "int64", "float32"]), (2,), draft.chance(0.5))
    draft.emit(f"T.atomic_add({total}[{rng.choice(['0', f'{tx} % 2'])}], {tile}[{tx}])")
    draft.emit("T.sync_threads()")
