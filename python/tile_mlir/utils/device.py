"""Questions about the current device. A `device` is a GPU's number, or one of PyTorch's."""

import contextlib
from typing import Any

from tile_mlir._jit.parallel import get_available_cpu_count
from tile_mlir._jit.targets import Target
from tile_mlir._runtime.pytorch import find_torch_cuda
from tile_mlir._support.names import find_name

__all__ = [
    "device_synchronize",
    "get_available_cpu_count",
    "get_current_device",
    "get_max_dynamic_shared_memory",
]


def __getattr__(name: str) -> Any:
    if name == "IS_CUDA":
        return find_torch_cuda() is not None
    return False if name in ("IS_MPS", "IS_NPU") else find_name("tilelang.utils.device", name)


def get_current_device() -> int | None:
    """None if PyTorch has no GPU."""
    cuda = find_torch_cuda()
    return cuda.current_device() if cuda else None


def device_synchronize(device: Any = None) -> None:
    """With no GPU, every call has finished by the time that it returns."""
    if cuda := find_torch_cuda():
        cuda.synchronize(device)


def get_max_dynamic_shared_memory(device: Any = None) -> int:
    """The bytes that a block may have, in a kernel that is compiled for the device."""
    cuda = None if device is None else find_torch_cuda()
    with cuda.device(device) if cuda else contextlib.nullcontext():
        return int(Target().describe()["shared_bytes"])
