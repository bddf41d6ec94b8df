"""A call on PyTorch's tensors, ready to be made again on others of the same layouts.

Checking and describing the arguments would otherwise take longer than the launch.
"""

import struct
from collections.abc import Hashable, Sequence
from typing import Any

from tile_mlir._arguments import Argument
from tile_mlir._arrays import View

_POINTER_BYTES = struct.calcsize("P")


def describe_layouts(values: Sequence[Any], positions: Sequence[int]) -> list[Hashable] | None:
    """All that a call checks of the values at these positions; None unless they are PyTorch's."""
    layouts: list[Hashable] = []
    try:
        for position in positions:
            each = values[position]
            layouts += each.dtype, each.shape, each.stride(), each.device, each.is_neg()
    except (AttributeError, RuntimeError):
        return None
    return layouts


class Repeat:
    def __init__(
        self,
        arguments: Sequence[Argument],
        views: Sequence[View],
        inputs: Sequence[int],
        outputs: Sequence[int],
    ) -> None:
        """`inputs` and `outputs` number the arguments that a call takes and returns."""
        # The address of each argument, and then the rest of its TileTensor.
        self._fields: list[Any] = []
        for argument, view in zip(arguments, views, strict=True):
            self._fields += None, argument.pack(view)[_POINTER_BYTES:]
        self._pack = struct.Struct(f"P{len(self._fields[1])}s" * len(views)).pack
        taken = [(position, 2 * n, arguments[n]) for position, n in enumerate(inputs)]
        self._tensors = [(position, field) for position, field, each in taken if each.sizes]
        self._scalars = [each for each in taken if not each[2].sizes]
        self._outputs = [(2 * n, views[n].shape, views[n].owner.dtype) for n in outputs]
        self.gpu = views[inputs[self._tensors[0][0]]].gpu

    def prepare(self, values: Sequence[Any]) -> tuple[bytes, list[Any], list[View]]:
        """The TileTensors, the outputs, and the scalars' memory."""
        fields = self._fields.copy()
        for position, field in self._tensors:
            fields[field] = values[position].data_ptr()
        scalars = []
        for position, field, argument in self._scalars:
            scalars.append(argument.view(values[position]))
            fields[field] = scalars[-1].data
        outputs = []
        for field, shape, dtype in self._outputs:
            outputs.append(values[self._tensors[0][0]].new_empty(shape, dtype=dtype))
            fields[field] = outputs[-1].data_ptr()
        return self._pack(*fields), outputs, scalars
