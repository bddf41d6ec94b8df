"""The PyTorch tensors whose elements a trace has read.

Weights and caches change all the time, and a trace mostly asks only for their shapes.
"""

import functools
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.state.watch import Facts, is_same
from tile_mlir._support.libraries import is_tensor

_SHAPE_METHODS = {
    *("size", "dim", "numel", "nelement", "__len__", "__hash__"),
    *("stride", "is_contiguous", "element_size", "is_floating_point", "is_inference"),
}
# Up to this size, the elements of a tensor on the host are compared too.
_SMALL_TENSOR = 4096


@functools.cache
def _define_recorder() -> Any:
    torch = sys.modules["torch"]

    class Recorder(torch.overrides.TorchFunctionMode):  # type: ignore[misc,name-defined]
        def __init__(self) -> None:
            super().__init__()
            self.tensors: dict[int, Any] = {}

        def __torch_function__(
            self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
        ) -> Any:
            result = function(*arguments, **(keywords or {}))
            name = getattr(function, "__name__", "")
            if is_tensor(result) or name not in (*_SHAPE_METHODS, "__get__"):
                leaves = torch.utils._pytree.tree_leaves((arguments, keywords))
                self.tensors.update((id(each), each) for each in leaves if is_tensor(each))
            return result

    return Recorder


def _describe_elements(tensor: Any) -> tuple[Any, ...]:
    """A write through `.data` leaves the version as it was, and inference tensors have none."""
    has_version = not tensor.is_inference()
    try:
        if tensor.numel() <= _SMALL_TENSOR and (tensor.is_cpu or not has_version):
            return tuple(tensor.flatten().tolist())
        return has_version and tensor._version, tensor.data_ptr()
    except RuntimeError:
        # It has no elements to read, as a fake tensor has none.
        return ()


@dataclass(eq=False)
class _Read:
    find: Callable[[], Any]
    elements: tuple[Any, ...] = ()


class TensorReads:
    def __init__(self) -> None:
        # By the `id` of each tensor, while it lives.
        self._reads: dict[int, _Read] = {}
        self._changes = 0

    def count_changes(self) -> int:
        """How often it has found that one of them has changed."""
        for read in list(self._reads.values()) if self._reads else ():
            tensor = read.find()
            if tensor is not None and not is_same(now := _describe_elements(tensor), read.elements):
                read.elements = now
                self._changes += 1
        return self._changes

    def summarize(self, value: Any) -> Any:
        """All that a trace can have learnt of a tensor, without keeping it alive."""
        if not is_tensor(value):
            return value
        read = self._reads.get(id(value))
        return Facts((value.shape, value.dtype, value.device, value.requires_grad, read))

    @contextmanager
    def recording(self) -> Iterator[None]:
        if not sys.modules.get("torch"):
            yield
            return
        self.count_changes()
        with _define_recorder()() as recorder:
            yield
        for key, tensor in recorder.tensors.items():
            if key not in self._reads:
                self._reads[key] = _Read(weakref.ref(tensor))
                weakref.finalize(tensor, self._reads.pop, key)
            self._reads[key].elements = _describe_elements(tensor)
