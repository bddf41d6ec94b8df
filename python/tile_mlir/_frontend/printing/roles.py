"""From TileLang's `T.ws` blocks, which may stand anywhere, to Tile's roles.

Each role gets the whole kernel, less the blocks of other threads. Of what stands outside any block:

1. Every role computes the scalars, follows the control flow, and waits and arrives for itself.
2. An op on tiles is run by the role that has its fragments, or else by the first. If other roles
   could notice, they wait for it.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tile_mlir._frontend.printing.barriers import BARRIER
from tile_mlir._frontend.printing.threads import acts_on_memory, is_whole_per_thread
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.expressions import Counter, as_expr, walk
from tile_mlir._frontend.tree.statements import (
    Block,
    Budget,
    Launch,
    Let,
    Op,
    Parallel,
    Specialized,
    Statement,
    descend,
    find_accesses,
    find_written_locals,
    list_written,
    rebuild,
)


@dataclass(eq=False)
class Role:
    threads: range
    # A thread's number in the role.
    thread: Counter
    body: Block = field(default_factory=list)
    registers: int | None = None

    @property
    def fragments(self) -> list[Buffer]:
        return _list_fragments(self.body)


def _list_arrays(block: Sequence[Statement]) -> list[Buffer]:
    found: list[Buffer] = []
    for statement in descend(block):
        found += list_written(statement) + [each.buffer.base for each in find_accesses(statement)]
    return list(dict.fromkeys(found))


def _list_fragments(block: Sequence[Statement]) -> list[Buffer]:
    return [each for each in _list_arrays(block) if each.space == "fragment"]


def _is_tile_op(statement: Statement) -> bool:
    if isinstance(statement, Parallel):
        return not is_whole_per_thread(statement)
    return (
        isinstance(statement, Op)
        and statement.is_collective
        and not statement.is_control
        and statement.text != BARRIER
    )


def _list_common_tile_ops(block: Block) -> Iterator[Statement]:
    for statement in block:
        if _is_tile_op(statement):
            yield statement
        elif not isinstance(statement, Specialized):
            for inner in statement.blocks:
                yield from _list_common_tile_ops(inner)


def _partition(blocks: list[Specialized], count: int) -> list[range]:
    cuts = {0, count} | {end for each in blocks for end in (each.threads.start, each.threads.stop)}
    parts = list(itertools.starmap(range, itertools.pairwise(sorted(cuts))))
    for block in blocks:
        if block.threads not in parts:
            raise block.place.refuse(
                "another T.ws has some of these warpgroups; two must have the same ones, or none "
                "in common"
            )
    return parts


class _Splitter:
    def __init__(self, launch: Launch, blocks: list[Specialized]) -> None:
        self._launch = launch
        self._parts = _partition(blocks, int(launch.thread.stop))
        self._owners = {f: each.threads for each in blocks for f in _list_fragments(each.body)}
        # Fragments that an op uses together have one owner.
        groups = [_list_fragments([each]) for each in _list_common_tile_ops(launch.body)]
        while group := next(filter(self._is_partly_owned, groups), None):
            self._owners = dict.fromkeys(group, self._find_runner(group)) | self._owners

    def _is_partly_owned(self, fragments: list[Buffer]) -> bool:
        return len({each in self._owners for each in fragments}) == 2

    def _find_runner(self, fragments: list[Buffer]) -> range:
        return next((self._owners[f] for f in fragments if f in self._owners), self._parts[0])

    def _project_tile_op(self, op: Statement, role: Role) -> Block:
        if written := find_written_locals([op]):
            raise op.place.refuse(f"this writes '{written[0].name}', so put it under a T.ws")
        own = [op] if self._find_runner(_list_fragments([op])) == role.threads else []
        if all(each.space in ("fragment", "local") for each in _list_arrays([op])):
            return own
        return [_sync_roles(op), *own, _sync_roles(op)]

    def _project(self, block: Block, role: Role, is_own: bool) -> Block:
        """`is_own` says that `block` is under a T.ws of the role."""
        result: Block = []
        for statement in block:
            if isinstance(statement, Specialized):
                if statement.threads == role.threads:
                    result += self._project(statement.body, role, True)
            elif isinstance(statement, Budget):
                if role.registers not in (None, statement.registers):
                    raise statement.place.refuse(
                        f"this role has {role.registers} registers already"
                    )
                role.registers = statement.registers
            elif not is_own and _is_tile_op(statement):
                result += self._project_tile_op(statement, role)
            elif not is_own and isinstance(statement, Op) and statement.text == BARRIER:
                result.append(_sync_roles(statement))
            elif not is_own and acts_on_memory(statement):
                raise statement.place.refuse("in a kernel with roles, put this store under a T.ws")
            else:
                result.append(rebuild(statement, lambda inner: self._project(inner, role, is_own)))
        return result

    def _make_role(self, threads: range) -> Role:
        launch = self._launch
        role = Role(threads, Counter(as_expr(0), as_expr(len(threads))))
        role.thread.name = "thread_in_role"
        role.body = self._project(launch.body, role, False)
        if any(node is launch.thread for each in descend(role.body) for node in walk(each.inputs)):
            role.body.insert(0, Let(launch.thread, role.thread + threads.start, place=launch.place))
        return role

    def split(self) -> list[Role]:
        roles = [self._make_role(threads) for threads in self._parts]
        for first, second in itertools.combinations([role.fragments for role in roles], 2):
            if common := [each for each in first if each in second]:
                raise common[0].place.refuse(
                    f"two roles use the fragment {common[0]}; give each one of its own"
                )
        unset = [role.threads for role in roles if role.registers is None]
        if 0 < len(unset) < len(roles):
            raise self._launch.place.refuse(
                "if one role calls T.set_max_nreg, then each must, "
                f"but threads {unset[0][0]} to {unset[0][-1]} do not"
            )
        return roles


def _sync_roles(cause: Statement) -> Op:
    return Op("tile.sync_roles", is_control=True, place=cause.place)


def split_roles(launch: Launch) -> list[Role]:
    """Empty for a kernel that has no T.ws."""
    statements = list(descend(launch.body))
    if blocks := [each for each in statements if isinstance(each, Specialized)]:
        return _Splitter(launch, blocks).split()
    if budgets := [each for each in statements if isinstance(each, Budget)]:
        raise budgets[0].place.refuse("registers pass between roles, so this needs a T.ws")
    return []
