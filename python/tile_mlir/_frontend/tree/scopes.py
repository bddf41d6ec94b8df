"""The nesting of the blocks that are being traced."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.tree.statements import Block, Statement


@dataclass(eq=False)
class Scope:
    """A block that is being traced, and the statement that will run it."""

    block: Block
    owner: Statement | None = None
    parent: Scope | None = None
    # The trace's clock when it began.
    start: int = 0
    is_open: bool = True

    def climb(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def find_outside(self, other: Scope, kinds: Any) -> Scope | None:
        """The outermost scope of these kinds that holds this one, but not `other`."""
        common = set(other.climb())
        own = (each for each in self.climb() if each not in common)
        return next((each for each in reversed([*own]) if isinstance(each.owner, kinds)), None)
