"""Branches, loops and returns, and the choice of the next statement.

A scope's flow says what is free of races in it. In a divergent one, a thread writes only what is
its own, and meets others only through warp ops and the barriers of an exchange. In a selected one,
tile ops may also run, but they write nothing that another arm reads.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from . import atomics, parallel, threads, tiles, warps
from .draft import Counter, Draft
from .expressions import draw_condition, draw_count
from .tensors import add_input, store_pending

Step = Callable[[Draft], Any]
# What differs in an arm from the scope around it.
Changes = dict[str, Any]

_OF_THREADS: dict[Step, float] = {
    threads.write_value: 1,
    threads.write_update: 2,
    threads.write_local: 1.2,
    threads.write_pairs: 0.8,
    threads.write_random: 0.8,
    threads.write_absent: 0.2,
    threads.write_elected: 0.5,
    warps.write_shuffle: 2.5,
    warps.write_butterfly: 0.6,
    warps.write_vote: 1.6,
    warps.write_match: 0.8,
    warps.write_warp_reduction: 1.8,
    warps.write_exchange: 1.5,
    atomics.write_contended: 1,
    atomics.write_private: 0.7,
    atomics.write_tickets: 0.3,
}
_OF_TILES: dict[Step, float] = {
    tiles.write_load: 1,
    tiles.write_conversion: 1,
    tiles.write_view: 1.5,
    tiles.write_reshape: 1,
    tiles.write_slice: 0.6,
    tiles.write_transpose: 1.2,
    tiles.write_reduction: 2.5,
    tiles.write_scan: 1.5,
    tiles.write_region_atomic: 0.6,
    parallel.write_elementwise: 3.5,
    parallel.write_in_place: 1.2,
    parallel.write_regrouped: 1.2,
    parallel.write_partial_sums: 1,
    parallel.write_lanes_of_loop: 0.5,
    parallel.write_reducer: 1.8,
}
_OF_WIDE_TILES: dict[Step, float] = {tiles.write_gemm: 0.6, parallel.write_quantization: 0.6}
_OF_BLOCKS: dict[Step, float] = {
    warps.write_block_vote: 1.2,
    parallel.write_scatter: 1,
    parallel.write_histogram: 0.7,
    parallel.write_own_elements: 1.3,
}


def write_step(d: Draft) -> None:
    scope, steps = d.scope, dict(_OF_THREADS)
    if scope.flow != "divergent":
        steps |= _OF_TILES | (_OF_WIDE_TILES if len(scope.span) >= 32 else {})
    if scope.flow == "uniform":
        steps |= _OF_BLOCKS
    if scope.depth < 3:
        share = sum(steps.values()) / 3**scope.depth
        steps |= {write_branch: 0.35 * share, write_loop: 0.12 * share}
        steps |= {write_voting_loop: 0.03 * share}
    d.pick(steps)(d)


@contextmanager
def enter(d: Draft, head: str, **changes: Any) -> Iterator[None]:
    with d.block(head), d.narrow(depth=d.scope.depth + 1, **changes):
        count = len(d.text.lines) - d.text.start
        yield
        store_pending(d)
        if len(d.text.lines) - d.text.start == count:
            d.emit("pass")


def write_steps(d: Draft) -> None:
    for _ in range(d.pick([1, 1, 2, 2, 3])):
        write_step(d)


def _diverge(d: Draft, group: int = 1) -> Changes:
    return {"flow": "divergent", "span": None, "group": math.gcd(d.scope.group, group)}


def select(d: Draft, span: range) -> Changes:
    group = math.gcd(d.scope.group, span.start, span.stop)
    return {"flow": "selected", "span": span, "group": group}


def _split_span(d: Draft) -> tuple[str, Changes, Changes]:
    span = d.scope.span
    cuts = [n for n in span[1:] if n % d.machine.warp == 0]
    cut = d.pick(cuts if cuts and d.chance(0.75) else span[1:])
    low, high = select(d, range(span.start, cut)), select(d, range(cut, span.stop))
    if cut % d.machine.warp == 0 and d.chance(0.3):
        return f"T.get_warp_idx() < {cut // d.machine.warp}", low, high
    if d.chance(0.15):
        return f"t == {span.start}", select(d, span[:1]), select(d, span[1:])
    return (f"t < {cut}", low, high) if d.chance(0.6) else (f"t >= {cut}", high, low)


def _draw_test(d: Draft) -> tuple[str, Changes, Changes]:
    """A condition, and what it makes of each arm."""
    can_select = d.scope.flow != "divergent" and len(d.scope.span) > 1
    match d.pick({"threads": 5 * can_select, "uniform": 1.5, "groups": 2, "data": 2}):
        case "threads":
            return _split_span(d)
        case "uniform":
            with d.narrow(sees_thread=False):
                return draw_condition(d), {}, {}
        case "groups":
            size = d.pick([2, 4, 8, 16, 32, 64])
            flags = add_input(d, (math.ceil(d.threads / size),), "int32").name
            test = d.pick([f"{flags}[t // {size}] > -3", f"t // {size} % 2 == 0"])
            return test, _diverge(d, size), _diverge(d, size)
    return draw_condition(d), _diverge(d), _diverge(d)


def write_branch(d: Draft) -> None:
    if d.chance(0.4):
        threads.add_variable(d)
    test, *arms = _draw_test(d)
    arms = arms[: d.pick([1, 2])]
    are_concurrent = len(arms) == 2 and bool(arms[0])
    frozen = d.scope.frozen | {each.name for each in d.scope.buffers if are_concurrent}
    made, viewed = [], frozenset()
    with ExitStack() as blocks:
        heads = [f"if {test}:", "else:"]
        if d.chance(0.25):
            blocks.enter_context(d.block(f"with T.If({test}):"))
            heads = ["with T.Then():", "with T.Else():"]
        for head, changes in zip(heads, arms, strict=False):
            with enter(d, head, frozen=frozen, **changes):
                write_steps(d)
                if changes.get("flow") == "selected":
                    made += [each for each in d.scope.pending if each in tiles.list_tiles(d)]
                    viewed |= d.scope.frozen - frozen
    # Some thread has run a selected arm, so the whole block may now read its shared tiles.
    if d.scope.flow == "uniform":
        made = [each for each in made if each.name.startswith("S") and each not in d.scope.buffers]
        d.scope.buffers += tuple(made)
        d.scope.frozen |= viewed


def _write_jump(d: Draft, is_call: bool, may_continue: bool) -> None:
    jumps = ["T.loop_break()", "T.continue_loop()"] if is_call else ["break", "continue"]
    with d.block(f"if {draw_condition(d)}:"):
        d.emit(d.pick(jumps[: 1 + may_continue]))


def count_by(d: Draft, counter: Counter) -> Changes:
    return {"counters": (*d.scope.counters, counter), "origin": (*d.scope.origin, counter)}


def write_loop(d: Draft) -> None:
    if d.chance(0.6):
        threads.add_variable(d)
    is_uniform, extent = d.chance(0.5), d.pick([2, 3])
    counter = Counter(d.name("k"), extent, is_uniform)
    changes = {} if is_uniform else _diverge(d)
    changes |= count_by(d, counter)
    jumps = not is_uniform and d.chance(0.5)
    with d.narrow(sees_thread=not is_uniform):
        stop = (
            draw_count(d, "int32", extent + 1) if d.chance(0.3 if is_uniform else 0.8) else extent
        )
    if is_uniform or d.chance(0.6):
        loop = d.pick(["range", "T.serial", *["T.Pipelined"] * is_uniform])
        stages = ", num_stages=2" * (loop == "T.Pipelined")
        head, start, is_call = f"for {counter.name} in {loop}({stop}{stages}):", [], d.chance(0.3)
    else:
        done, limit, is_call = d.name("done"), d.name("limit"), d.chance(0.5)
        d.emit(f"{limit} = {stop}")
        d.emit(f'{done} = T.alloc_var("int32", 0)')
        head = f"with T.While({done} < {limit}):" if is_call else f"while {done} < {limit}:"
        start = [f"{counter.name} = {done}", f"{done} += 1"]
    with enter(d, head, **changes):
        for line in start:
            d.emit(line)
        if jumps:
            _write_jump(d, is_call, may_continue=True)
        write_steps(d)


def write_voting_loop(d: Draft) -> None:
    """All go on for as long as a thread of the block, or a lane of the warp, has work."""
    is_uniform = d.scope.flow == "uniform" and d.chance(0.5)
    counter, done, limit = Counter(d.name("k"), 2, is_uniform), d.name("done"), d.name("limit")
    d.emit(f"{limit} = {draw_count(d, 'int32', 3)}")
    d.emit(f'{done} = T.alloc_var("int32", 0)')
    head = f"while T.{'syncthreads_or' if is_uniform else 'any_sync'}({done} < {limit}) != 0:"
    changes = {} if is_uniform else _diverge(d, d.machine.warp)
    with enter(d, head, **changes, **count_by(d, counter)):
        d.emit(f"{counter.name} = {done}")
        d.emit(f"{done} += 1")
        write_steps(d)


def write_return(d: Draft) -> None:
    """Some threads leave. Barriers, votes and warp ops go on without them."""
    store_pending(d)
    test, _, rest = _draw_test(d)
    with ExitStack() as blocks:
        if d.chance(0.3):
            blocks.enter_context(d.block(f"for {d.name('k')} in range({draw_count(d, 'int32')}):"))
            rest = _diverge(d)
        blocks.enter_context(d.block(f"if {test}:"))
        d.emit("T.thread_return()")
    if rest:
        d.scope.flow, d.scope.span, d.scope.group = "divergent", None, rest["group"]
    if d.chance(0.4):
        warps.write_block_vote(d)
    if rest.get("span") and d.chance(0.5):
        warps.exchange(d, d.pick([[], ["T.sync_threads()"]]), warps.draw_other(d, rest["span"]))
