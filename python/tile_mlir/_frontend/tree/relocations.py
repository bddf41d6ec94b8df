"""Where the elements of a tensor lie in a kernel that gives it a `T.Layout`."""

import functools
import operator
from dataclasses import dataclass

from tile_mlir._frontend.tree.buffers import Buffer, Element
from tile_mlir._frontend.tree.expressions import Counter, as_integer, select
from tile_mlir._frontend.tree.layouts import Layout


@dataclass(frozen=True, eq=False)
class Relocation:
    # As the author names it, and the view that accesses go to.
    tensor: Buffer
    view: Buffer
    # None if it only reorders dimensions, so that the view's strides say it all.
    layout: Layout | None

    def apply(self, element: Element) -> Element:
        if self.layout is None:
            return Element(self.view, element.operands)
        indices = list(map(as_integer, self.layout(*element.operands)))
        # An index that is out of range must stay so. One that is passed on as it is does.
        passed = {id(each) for each in self.layout.index if isinstance(each, Counter)}
        found = zip(element.operands, self.layout.variables, strict=True)
        tests = [(at >= 0) & (at < each.stop) for at, each in found if id(each) not in passed]
        if tests:
            indices[0] = select(
                functools.reduce(operator.and_, tests), indices[0], self.view.shape[0]
            )
        return Element(self.view, indices)
