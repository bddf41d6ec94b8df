"""A call on PyTorch's tensors, ready to be made again on others of the same layouts.

Checking and describing the arguments would otherwise take longer than the launch.
"""

import struct
from collections.abc import Callable, Hashable, Iterable, Sequence
from ctypes import addressof
from typing import Any

from tile_mlir._arguments import Argument
from tile_mlir._arrays import View

_POINTER_BYTES = struct.calcsize("P")
_MAX_REPEATS = 1024


def describe_layouts(values: Sequence[Any], positions: Iterable[int]) -> Hashable:
    """All that a call checks of the values at these positions, if they look like PyTorch's."""
    layouts: tuple[object, ...] = ()
    try:
        for position in positions:
            each = values[position]
            layouts += type(each), each.dtype, each.shape, each.stride(), each.device, each.is_neg()
    except (AttributeError, IndexError, RuntimeError):
        return None
    return layouts


class Repeat:
    def __init__(
        self,
        arguments: Sequence[Argument],
        views: Sequence[View],
        inputs: Sequence[int],
        outputs: Sequence[int],
        start: Callable[[bytes], object],
    ) -> None:
        """`inputs` and `outputs` number the arguments that a call takes and returns. `start` takes
        the TileTensors."""
        # The address of each argument, and then the rest of its TileTensor.
        self._fields: list[Any] = []
        for argument, view in zip(arguments, views, strict=True):
            self._fields += None, argument.pack(view)[_POINTER_BYTES:]
        self._pack = struct.Struct(f"P{len(self._fields[1])}s" * len(views)).pack
        taken = [(position, 2 * n, arguments[n]) for position, n in enumerate(inputs)]
        self._tensors = [(position, field) for position, field, each in taken if each.sizes]
        self._scalars = [(at, field, each.hold) for at, field, each in taken if not each.sizes]
        self._outputs = [
            (2 * n, tuple(views[n].shape), views[n].strides, views[n].owner.dtype) for n in outputs
        ]
        self._like = self._tensors[0][0]
        self._start = start

    def run(self, values: Sequence[Any]) -> list[Any] | None:
        """Gives the outputs, or None if a tensor has no memory, which a first call explains."""
        fields = self._fields.copy()
        try:
            for position, field in self._tensors:
                fields[field] = values[position].data_ptr()
        except RuntimeError:
            return None
        cells = []
        for position, field, hold in self._scalars:
            cells.append(cell := hold(values[position]))
            fields[field] = addressof(cell)
        outputs = []
        for field, shape, strides, dtype in self._outputs:
            # This is quicker than new_empty.
            output = values[self._like].new_empty_strided(shape, strides, dtype=dtype)
            outputs.append(output)
            fields[field] = output.data_ptr()
        self._start(self._pack(*fields))
        return outputs


def remember(known: dict[Hashable, Any], layouts: Hashable, value: object) -> None:
    """Passes over calls that have no layouts, and starts afresh when it holds too many."""
    if layouts:
        if len(known) >= _MAX_REPEATS:
            known.clear()
        known[layouts] = value
