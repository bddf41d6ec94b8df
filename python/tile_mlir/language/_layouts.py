"""`T.annotate_layout`, for each kind of array."""

import math
from collections.abc import Mapping
from typing import Any

from tile_mlir._frontend.tracing.allocations import view
from tile_mlir._frontend.tracing.trace import current_launch
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.expressions import Counter
from tile_mlir._frontend.tree.integers import Count, are_equal, as_constant, as_count
from tile_mlir._frontend.tree.layouts import Fragment, Layout, list_variables, tabulate
from tile_mlir._frontend.tree.relocations import Relocation
from tile_mlir._support.places import refuse

_MAX_CHECKED_POINTS = 1 << 23


def _group_outputs(layout: Layout) -> list[tuple[list[Counter], list[int]]]:
    """Indices and the numbers of the outputs that use them, in groups that share neither."""
    groups: list[tuple[list[Counter], list[int]]] = [([each], []) for each in layout.variables]
    for number, output in enumerate(layout.index):
        used = set(map(id, list_variables(output, layout.variables)))
        touched = [each for each in groups if not used.isdisjoint(map(id, each[0]))]
        groups = [each for each in groups if used.isdisjoint(map(id, each[0]))]
        numbers = [n for each in touched for n in each[1]]
        groups.append(([v for each in touched for v in each[0]], [*numbers, number]))
    return groups


def _find_stored_shape(tensor: Buffer, layout: Layout) -> list[Count]:
    """It tries each group of indices at every point, to see that the layout is one-to-one."""
    shape: dict[int, Count] = {}
    for variables, numbers in _group_outputs(layout):
        outputs = [layout.index[n] for n in numbers]
        if len(variables) == len(outputs) == 1 and outputs[0] is variables[0]:
            shape[numbers[0]] = as_count(variables[0].stop)
            continue
        what = f"a size of '{tensor.name}' that its layout splits or merges"
        count = math.prod(as_constant(each.stop, what) for each in variables)
        if count > _MAX_CHECKED_POINTS:
            raise refuse(
                f"the layout of {tensor} mixes {count} indices, but Tile can check only "
                f"{_MAX_CHECKED_POINTS}; give outer dimensions outputs of their own"
            )
        offsets = [0] * count
        for number, column in zip(numbers, tabulate(outputs, variables), strict=True):
            shape[number] = extent = max(column, default=-1) + 1
            offsets = [
                a * extent + b if b >= 0 else -count for a, b in zip(offsets, column, strict=True)
            ]
        offsets.sort()
        if offsets != list(range(count)) or math.prod(shape[n] for n in numbers) != count:
            raise refuse(
                f"the layout of {tensor} must be one-to-one, and fill an array of as many "
                "elements; else index the tensor as it is stored"
            )
    return [shape[n] for n in range(len(shape))]


def _relocate(tensor: Buffer, layout: Layout) -> Relocation:
    if len(layout.shape) != len(tensor.shape) or not all(
        map(are_equal, layout.shape, tensor.shape)
    ):
        raise refuse(f"{tensor} cannot have {layout}")
    if layout.given_index is None or isinstance(layout, Fragment):
        raise refuse(f"{tensor} is a tensor, so it needs a T.Layout with a function")
    if not tensor.is_dense or tensor.dtype.lanes > 1:
        raise refuse(f"only a dense tensor of scalars can have a layout, found {tensor}")
    stored = view(tensor, _find_stored_shape(tensor, layout))
    strides = {id(each): n for each, n in zip(layout.index, stored.strides, strict=True)}
    if not all(id(each) in strides for each in layout.variables):
        return Relocation(tensor, stored, layout)
    return Relocation(
        tensor, view(tensor, strides=[strides[id(v)] for v in layout.variables]), None
    )


def annotate_layout(layout_map: Mapping[Buffer, Any]) -> None:
    """Throughout this kernel. A function stands for the `T.Layout` of it.

    That of a shared tile is a hint, since its views and every access follow it.
    """
    launch = current_launch("T.annotate_layout")
    for array, given in layout_map.items():
        if not isinstance(array, Buffer) or not callable(given):
            raise refuse(f"expected an array and its layout, found {array!r} and {given!r}")
        if array.space == "global":
            if array.base in launch.relocations:
                raise refuse(f"{array.base} already has a layout in this kernel")
            layout = given if isinstance(given, Layout) else Layout(array.shape, given)
            launch.relocations[array.base] = _relocate(array, layout)
        elif array.space == "fragment" and not isinstance(given, Fragment):
            raise refuse(f"the fragment {array} needs a T.Fragment, found {given!r}")
        # A reducer's replicas would hold partial sums. Here it holds the whole sum.
        elif array.space == "fragment" and not array.combiner and not array.is_empty:
            launch.layouts[array.base] = given
