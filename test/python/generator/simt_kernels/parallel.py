"""Parallel loops, with layouts or without, and a thread's own elements of a fragment."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import reduce

from .atomics import draw_operation, spell_atomic
from .draft import Buffer, Counter, Draft, Shape
from .expressions import convert, draw_condition, draw_count, draw_expression, draw_index
from .layouts import draw_ownership, is_honoured
from .model.numbers import E4M3, E8M0, FP4, is_float
from .tensors import COMPUTED, STORED, add_output
from .threads import add_variable
from .tiles import add_tile, draw_shape, list_tiles, load_tile, pick_source


@contextmanager
def _parallel(
    d: Draft, shape: Shape, sees_thread: bool, hidden: str = "", may_replicate: bool = False
) -> Iterator[str]:
    """Gives its variables. The body cannot read what is `hidden`, which it writes."""
    counters = [Counter(d.name("i"), extent) for extent in shape]
    names, operands = ", ".join(each.name for each in counters), list(map(str, shape))
    if has_layout := d.chance(0.3) and (is_honoured(d) or not sees_thread):
        given = draw_ownership(d, shape, may_replicate, sees_thread)
        operands.append(f"loop_layout={given.spell()}")
    # The loop would take the layout of such a fragment.
    may_read_layouts = has_layout or not sees_thread
    buffers = [each for each in d.scope.buffers if may_read_layouts or not each.has_layout]
    with (
        d.block(f"for {names} in T.Parallel({', '.join(operands)}):"),
        d.narrow(
            counters=(*d.scope.counters, *counters),
            buffers=tuple(each for each in buffers if each.name != hidden),
            values=tuple(each for each in d.scope.values if each.name != hidden),
            sees_thread=sees_thread,
        ),
    ):
        yield names


def _assign(d: Draft, target: str, dtype: str, is_total: bool) -> None:
    """Perhaps under a condition. If it `is_total`, the other arm assigns too."""
    if d.chance(0.7):
        d.emit(f"{target} = {draw_expression(d, dtype, d.pick([1, 2]))}")
        return
    with d.block(f"with T.If({draw_condition(d)}):"):
        for arm in ["Then", "Else"][: 1 + is_total]:
            with d.block(f"with T.{arm}():"):
                d.emit(f"{target} = {draw_expression(d, dtype)}")


def write_elementwise(d: Draft) -> None:
    shape, dtype, sees_thread = draw_shape(d), d.pick(STORED), d.chance(0.35)
    if d.chance(0.25):
        with _parallel(d, shape, sees_thread) as names:
            _assign(d, add_output(d, shape, dtype, names), dtype, is_total=False)
        return
    tile = d.allocate(d.pick(["shared", "fragment", "fragment"]), shape, dtype)
    if tile.space == "fragment" and d.chance(0.3) and (is_honoured(d) or not sees_thread):
        given = draw_ownership(d, shape, may_replicate=not sees_thread, is_seen=sees_thread)
        d.declare(f"T.annotate_layout({{{tile.name}: {given.spell()}}})")
        tile = tile._replace(has_layout=True)
    with _parallel(d, shape, sees_thread) as names:
        _assign(d, f"{tile.name}[{names}]", dtype, is_total=True)
    d.publish(tile)


def write_in_place(d: Draft) -> None:
    tiles = [each for each in list_tiles(d) if each.name not in d.scope.frozen]
    tile = d.pick_recent(tiles) if tiles else load_tile(d, draw_shape(d), d.pick(STORED))
    with _parallel(d, tile.shape, False, tile.name) as names:
        if tile.dtype in COMPUTED and d.chance(0.6):
            d.emit(f"{tile.name}[{names}] += {draw_expression(d, tile.dtype)}")
        else:
            _assign(d, f"{tile.name}[{names}]", tile.dtype, is_total=False)
    if not tiles:
        d.publish(tile)


def write_regrouped(d: Draft) -> None:
    """An iteration takes a few neighbours of a row, as code that packs or unpacks them does."""
    source, dtype = pick_source(d), d.pick(STORED)
    *outer, last = source.shape
    group = d.pick([n for n in (2, 2, 3, 4, 8) if last % n == 0] or [1])
    is_folded = dtype in COMPUTED and d.chance(0.4)
    shape = (*outer, last // group)
    dest = add_tile(d, shape if is_folded else source.shape, dtype)
    with _parallel(d, shape, False) as names:
        head, _, column = names.rpartition(" ")

        def spell(tile: Buffer, part: object) -> str:
            return f"{tile.name}[{head} {column} * {group} + {part}]".replace("[ ", "[")

        if is_folded:
            terms = [convert(spell(source, n), source.dtype, dtype) for n in range(group)]
            d.emit(f"{dest.name}[{names}] = {reduce('T.max({}, {})'.format, terms)}")
        else:
            part = d.name("n")
            with d.block(
                f"for {part} in {d.pick(['range', 'T.unroll', 'T.vectorized'])}({group}):"
            ):
                other = d.pick([part, part, f"{group - 1} - {part}"])
                d.emit(
                    f"{spell(dest, part)} = {convert(spell(source, other), source.dtype, dtype)}"
                )
    d.publish(dest)


def write_quantization(d: Draft) -> None:
    """Each group of a row gets a power of two as its scale, and narrow elements."""
    rows, groups, size = d.pick([1, 2, 4, 8]), d.pick([1, 2, 4]), d.pick([8, 16, 32])
    source = load_tile(d, (rows, groups * size), d.pick(["float32", "bfloat16"]), "fragment")
    peaks = add_tile(d, (rows, groups), "float32", "fragment").name
    scales, narrow = (
        add_tile(d, (rows, groups), E8M0),
        add_tile(d, source.shape, d.pick([FP4, E4M3])),
    )
    view = d.name("V")
    d.emit(f"{view} = T.reshape({source.name}, {rows, groups, size})")
    d.emit(f"T.reduce_absmax({view}, {peaks}, dim=2, clear=True)")
    with _parallel(d, scales.shape, False) as names:
        d.emit(f"{scales.name}[{names}] = T.max({peaks}[{names}], 0.5) * 0.25")
    with _parallel(d, source.shape, False) as names:
        scale = f'T.cast({scales.name}[{names} // {size}], "float32")'
        d.emit(f'{narrow.name}[{names}] = T.cast({source.name}[{names}], "float32") / {scale}')
    d.publish(scales)
    d.publish(narrow)


def write_scatter(d: Draft) -> None:
    """Threads store elements of a tile that tile ops have written, or the block stores one."""
    tile = pick_source(d)
    if tile.name in d.scope.frozen:
        tile = load_tile(d, tile.shape, tile.dtype)
    count, is_uniform = math.prod(tile.shape), d.chance(0.3)
    number = "b" if is_uniform else f"(t + {d.rng.randrange(count)})"
    units = [math.prod(tile.shape[dim + 1 :]) for dim in range(len(tile.shape))]
    indices = [f"{number} // {unit} % {n}" for unit, n in zip(units, tile.shape, strict=True)]
    buffers = tuple(each for each in d.scope.buffers if each != tile)
    with ExitStack() as blocks:
        blocks.enter_context(d.narrow(buffers=buffers, sees_thread=not is_uniform))
        if count < d.threads and not is_uniform:
            blocks.enter_context(d.block(f"if t < {count}:"))
        d.emit(f"{tile.name}[{', '.join(indices)}] = {draw_expression(d, tile.dtype)}")
    d.publish(tile)


def write_partial_sums(d: Draft) -> None:
    """Each thread adds its own iterations to its variable."""
    total = add_variable(d)
    with _parallel(d, draw_shape(d), True, total.name, may_replicate=True):
        is_exact = not is_float(total.dtype)
        term = draw_expression(d, total.dtype) if is_exact else draw_count(d, total.dtype)
        d.emit(f"{total.name} += {term}")


def write_lanes_of_loop(d: Draft) -> None:
    """Neighbouring iterations are neighbouring lanes."""
    width, dtype = min(d.scope.group, d.pick([2, 8, 32])), d.pick(COMPUTED)
    count = width * d.rng.randint(1, 2 * len(d.scope.span) // width + 1)
    tile, counter = d.allocate(d.pick(["shared", "fragment"]), (count,), dtype), d.name("i")
    buffers = tuple(each for each in d.scope.buffers if not each.has_layout)
    with (
        d.block(f"for {counter} in T.Parallel({count}):"),
        d.narrow(counters=(*d.scope.counters, Counter(counter, count)), buffers=buffers),
    ):
        form = d.pick([f"T.shfl_xor({{}}, {width - 1}, {width})", "T.warp_reduce_max({})"])
        d.emit(f"{tile.name}[{counter}] = {form.format(draw_expression(d, dtype))}")
    d.publish(tile)


def _update_reducer(d: Draft, reducer: Buffer, op: str, shape: Shape) -> None:
    with _parallel(d, shape, d.chance(0.15)), ExitStack() as branches:
        if d.chance(0.3):
            branches.enter_context(d.block(f"if {draw_condition(d)}:"))
        is_bounded = op == "sum" and is_float(reducer.dtype)
        term = draw_count(d, reducer.dtype) if is_bounded else draw_expression(d, reducer.dtype)
        indices = ", ".join(draw_index(d, extent) for extent in reducer.shape)
        d.emit(f"T.reducer_update({reducer.name}[{indices}], {term})")


def write_reducer(d: Draft) -> None:
    shape, dtype = draw_shape(d), d.pick(COMPUTED)
    kept = tuple(extent for extent in shape[:2] if d.chance(0.5)) or (1,)
    op = d.pick(
        ["sum", "sum", "max", "min", *["bitand", "bitor", "bitxor"] * (not is_float(dtype))]
    )
    reducer = Buffer(d.name("F"), kept, dtype, "fragment")
    d.declare(f'{reducer.name} = T.alloc_reducer({kept}, "{dtype}", op="{op}")')
    has_start = d.chance(0.3) or (op != "sum" and dtype != "uint32")
    d.emit(f"T.reducer_init({reducer.name}{', 1' * has_start})")
    for _ in range(d.pick([1, 1, 2])):
        _update_reducer(d, reducer, op, shape)
    dest = add_tile(d, kept, dtype) if d.chance(0.5) else reducer
    d.emit(f"T.finalize_reducer({reducer.name}{f', {dest.name}' * (dest is not reducer)})")
    d.publish(dest)


def write_histogram(d: Draft) -> None:
    """Atomics on a shared tile, from a loop or from each thread."""
    op, dtype = draw_operation(d)
    tile = d.allocate("shared", d.pick([(4,), (8,), (2, 8)]), dtype)
    d.emit(f"T.fill({tile.name}, {d.pick([0, 1, 5])})")
    if d.chance(0.5):
        d.emit(spell_atomic(d, op, tile))
    else:
        with _parallel(d, draw_shape(d), False):
            d.emit(spell_atomic(d, op, tile))
    d.publish(tile)


def write_own_elements(d: Draft) -> None:
    """Each thread reads or writes the elements that the layout gives it."""
    shape, dtype, writes = draw_shape(d), d.pick(COMPUTED), d.chance(0.5)
    given = draw_ownership(d, shape, may_replicate=not writes)
    tile = d.allocate("fragment", shape, dtype)._replace(has_layout=True)
    d.declare(f"T.annotate_layout({{{tile.name}: {given.spell()}}})")
    with _parallel(d, shape, False) as names:
        d.emit(f"{tile.name}[{names}] = {draw_expression(d, dtype)}")
    counter = Counter(d.name("n"), math.prod(shape) // given.threads)
    element = f"{tile.name}[{given.spell_own(counter.name)}]"
    with ExitStack() as blocks:
        if (owners := given.threads * given.replicas) < d.threads:
            blocks.enter_context(d.block(f"if t < {owners}:"))
        loop = d.pick(["range", "T.unroll"])
        blocks.enter_context(d.block(f"for {counter.name} in {loop}({counter.extent}):"))
        blocks.enter_context(d.narrow(counters=(*d.scope.counters, counter)))
        if writes:
            d.emit(f"{element} {d.pick(['=', '+='])} {draw_expression(d, dtype)}")
        else:
            target = add_output(d, (d.threads, counter.extent), dtype, "t", counter.name)
            d.emit(f"{target} = {element}")
    d.publish(tile)
