"""The arrays of PyTorch, NumPy and other producers of DLPack.

Neither library is imported: whoever passes their arrays has done so.
"""

import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tile_mlir._runtime import dlpack

HOST = -1


class ArrayError(Exception):
    """Its message follows the name of the argument."""


@dataclass(slots=True)
class View:
    data: int
    dtype: str
    shape: Sequence[int]
    # In elements.
    strides: Sequence[int]
    # A GPU's number, or HOST.
    gpu: int
    # What must live for as long as the memory is used.
    owner: Any
    # Whether it may be used on PyTorch's stream, with nothing to wait for.
    follows_torch: bool = True


@functools.cache
def _name_type(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def count_span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """The elements from an array's first to its last."""
    reach = sum((extent - 1) * stride for extent, stride in zip(shape, strides, strict=True))
    return reach + 1 if all(shape) else 0


def _has_memory(tensor: Any, data: int, strides: Sequence[int]) -> bool:
    """A slice adds its offset to the address of a storage even if that has been freed."""
    offset, size = tensor.storage_offset(), tensor.element_size()
    end = (offset + count_span(tensor.shape, strides)) * size
    return bool(data != offset * size and end <= tensor.untyped_storage().nbytes())


def _view_torch(tensor: Any, is_written: bool) -> View:
    if not (tensor.is_cuda or tensor.is_cpu) or tensor.is_neg():
        raise ArrayError(
            f"must be a plain tensor in host or CUDA memory, found one on {tensor.device}"
        )
    try:
        data, strides = tensor.data_ptr(), tensor.stride()
        has_memory = not tensor.numel() or _has_memory(tensor, data, strides)
    except RuntimeError as error:
        raise ArrayError(f"must be a plain tensor, but PyTorch says: {error}") from None
    if not has_memory:
        raise ArrayError(
            f"is a {type(tensor).__name__} with no memory of its own, as a freed, fake or "
            "distributed tensor is"
        )
    return View(data, _name_type(tensor.dtype), tensor.shape, strides, tensor.get_device(), tensor)


def _view_numpy(array: Any, is_written: bool) -> View:
    if is_written and not array.flags.writeable:
        raise ArrayError("is written, but the array is read-only")
    if not array.itemsize or any(stride % array.itemsize for stride in array.strides):
        raise ArrayError("has strides that are not whole elements")
    strides = [stride // array.itemsize for stride in array.strides]
    return View(array.ctypes.data, _name_type(array.dtype), array.shape, strides, HOST, array)


def is_immutable(array: Any) -> bool:
    """Others may share its memory or its cached value, though DLPack calls it writable."""
    return type(array).__module__.partition(".")[0] in ("jax", "jaxlib", "tensorflow")


def _view_dlpack(producer: Any, is_written: bool) -> View:
    if not hasattr(producer, "__dlpack__"):
        raise ArrayError(
            "must be a PyTorch tensor, a NumPy array or a producer of DLPack, "
            f"found {type(producer).__name__}"
        )
    kind, number = producer.__dlpack_device__()
    if kind not in dlpack.HOST_DEVICES + dlpack.GPU_DEVICES:
        raise ArrayError(f"must lie in host or GPU memory, found DLPack's device type {int(kind)}")
    is_on_gpu = kind in dlpack.GPU_DEVICES
    # DLPack calls CUDA's null stream 1, and ROCm's 0.
    stream = int(kind in dlpack.CUDA_DEVICES) if is_on_gpu else None
    try:
        found = dlpack.export(producer, stream)
    except BufferError as error:
        raise ArrayError(f"cannot be shared through DLPack: {error}") from None
    if is_written and found.is_read_only:
        raise ArrayError("is written, but the array is read-only")
    gpu = number if is_on_gpu else HOST
    return View(
        found.data, found.dtype, found.shape, found.strides, gpu, found.capsule, follows_torch=False
    )


def _choose_viewer(kind: type) -> Callable[[Any, bool], View]:
    """For a class of arrays. It takes one, and whether that will be written."""
    if issubclass(kind, getattr(sys.modules.get("torch"), "Tensor", ())):
        return _view_torch
    if issubclass(kind, getattr(sys.modules.get("numpy"), "ndarray", ())):
        return _view_numpy
    return _view_dlpack


find_viewer: Callable[[type], Callable[[Any, bool], View]] = functools.cache(_choose_viewer)


def allocate(shape: Sequence[int], dtype: str, like: Any, is_zeroed: bool = False) -> Any:
    """An array of the same kind as `like`, and on its device."""
    viewer, maker = find_viewer(type(like)), "zeros" if is_zeroed else "empty"
    if viewer is _view_torch:
        return getattr(like, f"new_{maker}")(shape, dtype=getattr(sys.modules["torch"], dtype))
    if viewer is _view_numpy:
        try:
            return getattr(sys.modules["numpy"], maker)(shape, dtype)
        except TypeError:
            raise ArrayError(f"holds {dtype}, which NumPy lacks; import ml_dtypes") from None
    if not hasattr(like, "__array_namespace__"):
        raise ArrayError(
            f"cannot be allocated like a {type(like).__name__}, which has no __array_namespace__"
        )
    library = like.__array_namespace__()
    return getattr(library, maker)(tuple(shape), dtype=getattr(library, dtype), device=like.device)


def make_example(is_on_gpu: bool) -> Any:
    """What outputs are to be like, in a call that passes no tensor."""
    if torch := sys.modules.get("torch"):
        return torch.empty(0, device="cuda" if is_on_gpu and torch.cuda.is_available() else "cpu")
    import numpy

    return numpy.empty(0)
