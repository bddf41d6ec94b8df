"""A call on PyTorch's tensors, ready to be made again on others of the same layouts.

Checking and describing the arguments would otherwise take longer than the launch.
"""

import operator
import struct
import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from ctypes import addressof
from typing import Any

from tile_mlir._runtime.arguments import Argument
from tile_mlir._runtime.arrays import View
from tile_mlir._runtime.pytorch import Bookkeeper

_POINTER_BYTES = struct.calcsize("P")
_MAX_REPEATS = 1024
# A slice of a tensor with no memory has its offset for an address, which lies below this.
_LEAST_SURE_ADDRESS = 1 << 40


def describe_layouts(values: Sequence[Any], positions: Iterable[int]) -> Hashable:
    """All that a call checks of the values at these positions, if they look like PyTorch's."""
    layouts: tuple[object, ...] = ()
    try:
        for position in positions:
            each = values[position]
            layouts += (
                type(each),
                each.dtype,
                each.shape,
                each.stride(),
                each.device,
                each.is_neg(),
                each.requires_grad,
            )
    except (AttributeError, IndexError, RuntimeError):
        return None
    return layouts


def _plan_allocation(output: Any, like: Any) -> Callable[[Any], Any]:
    """The quickest way to make another such output from a tensor such as `like`."""
    shape, strides, dtype = tuple(output.shape), output.stride(), output.dtype
    if (like.shape, like.stride(), like.dtype) == (shape, strides, dtype):
        return sys.modules["torch"].empty_like  # type: ignore[no-any-return]
    return operator.methodcaller("new_empty_strided", shape, strides, dtype=dtype)


class Repeat:
    def __init__(
        self,
        arguments: Sequence[Argument],
        views: Sequence[View],
        inputs: Sequence[int],
        outputs: Sequence[int],
        start: Callable[[bytes], object],
        bookkeeper: Bookkeeper,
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
        self._like = self._tensors[0][0]
        like = views[inputs[self._like]].owner
        self._outputs = [
            (2 * n, _plan_allocation(views[n].owner, like), arguments[n].read) for n in outputs
        ]
        self._read = [position for position, _, each in taken if each.read]
        self._written = [position for position, _, each in taken if each.written]
        self._may_need_grad = any(
            views[n].owner.requires_grad for n in inputs if arguments[n].sizes
        )
        self._bookkeeper = bookkeeper
        self._start = start

    def run(self, values: Sequence[Any]) -> list[Any] | None:
        """Gives the outputs, or None if a tensor may have no memory, which a first call checks."""
        fields = self._fields.copy()
        try:
            for position, field in self._tensors:
                fields[field] = address = values[position].data_ptr()
                if address < _LEAST_SURE_ADDRESS:
                    return None
        except RuntimeError:
            return None
        cells = []
        for position, field, hold in self._scalars:
            cells.append(cell := hold(values[position]))
            fields[field] = addressof(cell)
        outputs = []
        for field, allocate, is_read in self._outputs:
            output = allocate(values[self._like])
            outputs.append(output.zero_() if is_read else output)
            fields[field] = output.data_ptr()
        if self._may_need_grad or self._bookkeeper.is_watched():
            read, written = ([values[at] for at in each] for each in (self._read, self._written))
            self._bookkeeper.prepare(read, written + outputs, self._may_need_grad)
        else:
            for position in self._written:
                self._bookkeeper.note_write(values[position])
        self._start(self._pack(*fields))
        return outputs


def remember(known: dict[Hashable, Any], layouts: Hashable, value: object) -> None:
    """Passes over calls that have no layouts, and starts afresh when it holds too many."""
    if layouts:
        if len(known) >= _MAX_REPEATS:
            known.clear()
        known[layouts] = value
