"""A traced function without the tensors for which a call passes None."""

import copy
import dataclasses
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any

from tile_mlir._frontend.tracing.functions import PrimFunc
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.expressions import Expr, Size, walk
from tile_mlir._frontend.tree.sizes import solve
from tile_mlir._frontend.tree.statements import Assume, Block, Let, Pad, Statement, Window
from tile_mlir._support.places import Place


def _get_key(part: Expr | Buffer) -> Hashable:
    return part.name if isinstance(part, Size) else id(part)


def _list_parts(roots: Iterable[Any]) -> Iterator[Expr | Buffer]:
    """The expressions and arrays among these, and all that they are made of."""
    roots = [each.buffer if isinstance(each, Window) else each for each in roots]
    nodes = list(walk(each for each in roots if isinstance(each, Expr)))
    yield from nodes
    for each in (*roots, *(getattr(node, "buffer", None) for node in nodes)):
        if isinstance(each, Buffer):
            yield each.base
            yield from _list_parts([*each.shape, *(each.given_strides or ()), each.address])


def _list_roots(statement: Statement) -> Iterator[Any]:
    yield from statement.inputs
    for value in vars(statement).values():
        yield from value if isinstance(value, list | tuple) else [value]


class _Pruner:
    def __init__(self, lacking: dict[Hashable, str]) -> None:
        # For each tensor, size and variable that has no value, the rest of a sentence on why.
        self._lacking = lacking

    def _find_reason(self, roots: Iterable[Any]) -> str | None:
        return next(filter(None, map(self._lacking.get, map(_get_key, _list_parts(roots)))), None)

    def require(self, roots: Iterable[Any], place: Place) -> None:
        if reason := self._find_reason(roots):
            raise place.refuse(f"this {reason}")

    def prune(self, block: Block) -> Block:
        """A copy without the values and hints that cannot be had. Nothing else may need them."""
        kept: Block = []
        for statement in block:
            if isinstance(statement, Let | Assume | Pad):
                reason = self._find_reason(_list_roots(statement))
                if reason and isinstance(statement, Let):
                    self._lacking[id(statement.var)] = reason
                kept += [] if reason else [statement]
            else:
                kept.append(self._prune_blocks(statement))
        return kept

    def _prune_blocks(self, statement: Statement) -> Statement:
        self.require(_list_roots(statement), statement.place)
        pruned = copy.copy(statement)
        for name, value in vars(statement).items():
            if any(value is each for each in statement.blocks):
                setattr(pruned, name, self.prune(value))
        # The condition of a `while` may use what its own blocks define.
        self.require(statement.inputs, statement.place)
        return pruned


def omit(function: PrimFunc, absent: Collection[int], outputs: Collection[int]) -> PrimFunc:
    """Takes the numbers of the tensors that are None, and of those that a call allocates."""
    passed = [None if n in outputs else each for n, each in enumerate(function.params)]
    lacking: dict[Hashable, str] = {
        id(function.params[n]): f"uses '{function.params[n].name}', but the call passes None for it"
        for n in absent
    }
    remaining = solve([None if n in absent else each for n, each in enumerate(passed)])
    for solution in solve(passed):
        if all(each.size.name != solution.size.name for each in remaining):
            owner = function.params[solution.measure.parameter]
            lacking[solution.size.name] = (
                f"needs the size '{solution.size.name}' of '{owner.name}', "
                "but the call passes None for every tensor that gives it"
            )
    pruner = _Pruner(lacking)
    kept = [n for n in range(len(function.params)) if n not in absent]
    params = [function.params[n] for n in kept]
    for tensor in (each for each in params if isinstance(each, Buffer)):
        pruner.require([tensor], tensor.place)
    body = pruner.prune(function.body)
    returned = [kept.index(n) for n in outputs]
    return dataclasses.replace(function, params=params, body=body, outputs=returned, printed={})
