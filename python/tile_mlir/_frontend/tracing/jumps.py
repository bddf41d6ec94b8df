"""`break` and `continue` as flags, since MLIR's loops have neither."""

from collections.abc import Iterator

from tile_mlir._frontend.tracing.allocations import declare_variable
from tile_mlir._frontend.tracing.trace import current, inside
from tile_mlir._frontend.tree.buffers import Element
from tile_mlir._frontend.tree.dtypes import boolean, int64
from tile_mlir._frontend.tree.expressions import as_expr, select
from tile_mlir._frontend.tree.statements import Block, For, If, Jump, Let, Parallel, Store, While


def _find_jumps(block: Block) -> Iterator[Jump]:
    """Inner loops have lost theirs already."""
    for statement in block:
        if isinstance(statement, Jump):
            yield statement
        elif isinstance(statement, If):
            yield from _find_jumps(statement.body + statement.otherwise)


def _guard(block: Block, in_iteration: Element, in_loop: Element | None) -> Block:
    """Each jump clears its flags, and what follows it runs only if `in_iteration` is still set."""
    for position, statement in enumerate(block):
        place = statement.place
        if isinstance(statement, Jump):
            flags = [in_iteration, in_loop] if statement.kind == "break" else [in_iteration]
            stores = [
                Store(flag, as_expr(False), place=place) for flag in flags if flag is not None
            ]
            return [*block[:position], *stores]
        if isinstance(statement, If) and any(_find_jumps([statement])):
            statement.body = _guard(statement.body, in_iteration, in_loop)
            statement.otherwise = _guard(statement.otherwise, in_iteration, in_loop)
            rest = If(
                in_iteration, _guard(block[position + 1 :], in_iteration, in_loop), place=place
            )
            return [*block[: position + 1], rest]
    return block


def _as_while(loop: For, in_loop: Element) -> While:
    """Its position is a variable of the open block."""
    counter = loop.counters[0]
    position = declare_variable(int64, counter.first)
    steps: Block = [
        Let(counter, position, place=loop.place),
        Store(position, position + loop.step, place=loop.place),
    ]
    return While([], in_loop & (position < counter.stop), steps, place=loop.place)


def remove_jumps(loop: For | Parallel | While) -> None:
    """`loop` is the last statement of the open block."""
    jumps = list(_find_jumps(loop.body))
    if not jumps:
        return
    body, loop.body = loop.body, []
    in_loop = None
    if any(jump.kind == "break" for jump in jumps):
        block = current().scope.block
        block.pop()
        in_loop = declare_variable(boolean, True)
        if isinstance(loop, For) and not loop.stages:
            loop = _as_while(loop, in_loop)
        elif isinstance(loop, While):
            if not all(isinstance(each, Let) for each in loop.before):
                raise loop.place.refuse("the condition of a loop with 'break' cannot store")
            loop.condition = select(in_loop, loop.condition, False)
        block.append(loop)
    statements = loop.body
    # A `while` has no stages, so a pipelined loop skips the iterations that are left.
    if in_loop is not None and isinstance(loop, For):
        statements = []
        loop.body.append(If(in_loop, statements, place=loop.place))
    with inside(loop, statements):
        in_iteration = declare_variable(boolean, True)
    statements += _guard(body, in_iteration, in_loop)
