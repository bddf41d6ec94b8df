"""Shuffles, votes and barriers."""

from .draft import Draft
from .expressions import draw_condition, draw_count, draw_expression
from .model.numbers import is_float
from .tensors import COMPUTED, STORED


def _draw_width(d: Draft) -> int:
    widths = [n for n in (1, 2, 4, 8, 16, 32, 64) if n <= d.scope.group]
    return d.pick_recent(widths[1:] or widths)


def _read_leader(d: Draft, dtype: str) -> None:
    """The first lane that is here, which is defined in any branch."""
    lanes, value = d.name("lanes"), d.name("own")
    d.emit(f"{lanes} = T.activemask()")
    d.emit(f"{value} = {draw_expression(d, dtype)}")
    leader = f'T.call_extern("int32", "__ffsll", {lanes}) - 1'
    d.define(f"T.shfl_sync({value}, {leader}, {d.machine.warp})", dtype)


def write_shuffle(d: Draft) -> None:
    dtype, width = d.pick(COMPUTED if d.chance(0.8) else STORED), _draw_width(d)
    if width == 1 or d.chance(0.1):
        _read_leader(d, dtype)
        return
    name = d.pick(["shfl_sync", "shfl_xor", "shfl_up", "shfl_down"])
    operand = draw_count(d, "int32", width) if d.chance(0.3) else d.rng.randrange(1, width)
    rest = f"{draw_expression(d, dtype)}, {operand}" + f", {width}" * (width != 32)
    if d.chance(0.15) and d.scope.group >= 32 and dtype in COMPUTED:
        extern = f"__{name.removesuffix('_sync')}_sync"
        d.define(f'T.call_extern("{dtype}", "{extern}", 0xFFFFFFFF, {rest})', dtype)
    else:
        d.define(f"T.{name}({rest})", dtype)


def write_butterfly(d: Draft) -> None:
    """A reduction or a scan by hand, as libraries write them."""
    dtype, width = d.pick(["int32", "uint32", "float32"]), _draw_width(d)
    total, step = d.name("total"), d.name("s")
    d.emit(f'{total} = T.alloc_var("{dtype}", {draw_expression(d, dtype)})')
    with d.block(f"for {step} in {d.pick(['range', 'T.unroll'])}({width.bit_length() - 1}):"):
        if d.chance(0.5):
            d.emit(f"{total} += T.shfl_xor({total}, 1 << {step}, {width})")
        else:
            below = d.name("below")
            d.emit(f"{below} = T.shfl_up({total}, 1 << {step}, {width})")
            with d.block(f"if t % {width} >= 1 << {step}:"):
                d.emit(f"{total} += {below}")
    d.define(total, dtype)


def write_vote(d: Draft) -> None:
    name = d.pick(["ballot", "ballot_sync", "any_sync", "all_sync", "activemask"])
    operands = [draw_condition(d)] * (name != "activemask")
    if name.endswith("_sync") and d.chance(0.3):
        operands.append(hex(d.pick([0xFFFF, 0xFF00, 0x55555555, 0x80000001])))
    d.define(f"T.{name}({', '.join(operands)})", "int32" if name[:3] in "any all" else "uint64")


def write_match(d: Draft) -> None:
    dtype = d.pick(COMPUTED)
    key = draw_expression(d, dtype) if d.chance(0.7) else f"t // {d.pick([16, 32, 48])}"
    d.define(f"T.match_{d.pick(['any', 'any', 'all'])}_sync({key})", "uint32")


def write_warp_reduction(d: Draft) -> None:
    dtype = d.pick(COMPUTED)
    value = draw_expression(d, dtype)
    if dtype == "uint32" and d.chance(0.3):
        name = f"__reduce_{d.pick(['add', 'xor'])}_sync"
        d.define(f'T.call_extern("uint32", "{name}", 0xFFFFFFFF, {value})', dtype)
    else:
        op = d.pick(["sum", "sum", "max", "min", *["bitand", "bitor"] * (not is_float(dtype))])
        d.define(f"T.warp_reduce_{op}({value})", dtype)


def write_block_vote(d: Draft) -> None:
    name = d.pick(["count", "count", "and", "or"])
    d.define(f"T.syncthreads_{name}({draw_condition(d)})", "int32", d.scope.flow == "uniform")


def _spell_barrier(d: Draft) -> str:
    """For the threads of the scope's span. Arms that start at other warps get other ids."""
    span = d.scope.span
    if d.scope.flow == "uniform" and d.chance(0.7):
        return "T.sync_threads()"
    return f"T.sync_threads({1 + span.start // 32 % 4}, {len(span)})"


def _has_barrier(d: Draft) -> bool:
    span, warp = d.scope.span, d.machine.warp
    is_whole = bool(span) and span.start % warp == 0 and len(span) % warp == 0
    return d.scope.flow == "uniform" or is_whole


def draw_other(d: Draft, span: range) -> str:
    return f"{span.start} + (t + {d.rng.randrange(len(span))}) % {len(span)}"


def exchange(d: Draft, barriers: list[str], other: str) -> None:
    """Each thread stores a slot of a shared tile, and reads another's after the barriers."""
    dtype = d.pick(STORED)
    slots = d.allocate("shared", (d.threads + d.threads % 2,), dtype).name
    for line in [f"{slots}[t] = {draw_expression(d, dtype)}", *barriers]:
        d.emit(line)
    d.define(f"{slots}[{other}]", dtype)
    # A later iteration stores the slots again.
    for line in barriers * (len(d.scope.counters) > 2):
        d.emit(line)


def write_exchange(d: Draft) -> None:
    if _has_barrier(d) and d.chance(0.7):
        is_implicit = d.scope.flow == "uniform" and d.chance(0.4)
        exchange(d, [] if is_implicit else [_spell_barrier(d)], draw_other(d, d.scope.span))
    else:
        exchange(d, ["T.sync_warp()"], f"t ^ {d.rng.randrange(d.scope.group)}")
