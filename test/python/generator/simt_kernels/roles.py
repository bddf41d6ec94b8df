"""A producer and a consumer in two arms of a branch on the thread, which wait for one another."""

from .control import count_by, enter, select, write_step
from .draft import Counter, Draft
from .expressions import draw_expression
from .tensors import COMPUTED, add_input


def _produce(d: Draft, slots: str, columns: int, dtype: str) -> None:
    if d.chance(0.5):
        write_step(d)
    if d.chance(0.4):
        d.emit(f"T.copy({add_input(d, (2, columns), dtype).name}[k, :], {slots}[k, :])")
        return
    counter = Counter(d.name("i"), columns)
    with (
        d.block(f"for {counter.name} in T.Parallel({columns}):"),
        d.narrow(counters=(*d.scope.counters, counter), sees_thread=False),
    ):
        d.emit(f"{slots}[k, {counter.name}] = {draw_expression(d, dtype)}")


def _list_signals(d: Draft, producers: range) -> tuple[list[str], str]:
    """The lines with which the producer says that stage `k` is full, and the consumer's wait."""
    kind = d.pick(["named", "all", "one"])
    if kind == "named":
        return [f"T.named_barrier_arrive(5, {d.threads})"], f"T.sync_threads(5, {d.threads})"
    d.declare(f"full = T.alloc_barrier({[len(producers) if kind == 'all' else 1] * 2})")
    arrival = ["T.mbarrier_arrive(full[k])"]
    if kind == "one":
        barrier = f"T.sync_threads(6, {len(producers)})"
        arrival = [barrier, f"if t == {d.pick(producers)}:", f"    {arrival[0]}"]
    return arrival, "T.mbarrier_wait_parity(full[k], 0)"


def write_roles(d: Draft) -> None:
    """Each stage is used once. A named barrier could not tell two apart, so it has only one."""
    cut = d.pick([128] if d.threads == 256 else range(32, d.threads, 32))
    spans, tests = [range(cut), range(cut, d.threads)], [f"t < {cut}", f"t >= {cut}"]
    first = d.pick([0, 1])
    dtype, columns = d.pick(COMPUTED), d.pick([16, 48, 64])
    slots = d.allocate("shared", (2, columns), dtype).name
    arrival, wait = _list_signals(d, spans[first])
    stage = Counter("k", 1 if wait.startswith("T.sync") else 2)
    budgets = [104, 232] if d.threads == 256 and d.chance(0.5) else []
    for number, head in enumerate([f"if {tests[first]}:", "else:"]):
        span = spans[first ^ number]
        with enter(d, head, **select(d, span)):
            for registers in budgets[number : number + 1]:
                d.emit(f"T.set_max_nreg({registers}, {number})")
            with enter(d, f"for k in range({stage.extent}):", **count_by(d, stage)):
                if number:
                    d.emit(wait)
                    tile = d.allocate("fragment", (columns,), dtype)
                    d.emit(f"T.copy({slots}[k, :], {tile.name})")
                    d.publish(tile)
                    write_step(d)
                else:
                    _produce(d, slots, columns, dtype)
                    for line in arrival:
                        d.emit(line)
