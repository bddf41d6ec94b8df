"""The properties of a GPU, from PyTorch or CUDA's driver."""

import ctypes
import functools
from typing import Any

from tile_mlir._jit.targets import Target
from tile_mlir._runtime.pytorch import find_torch_cuda
from tile_mlir._support.names import find_name
from tile_mlir._support.places import refuse

__getattr__ = functools.partial(find_name, "tilelang.carver.arch.driver")

_UNITS = {"bytes": 1, "kb": 1 << 10, "mb": 1 << 20}
# Members of CUdevice_attribute.
_MAX_SHARED_MEMORY_PER_BLOCK = 8
_MAX_REGISTERS_PER_BLOCK = 12
_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81
_MAX_PERSISTING_L2_CACHE_SIZE = 108


def get_cuda_device_properties(device_id: int = 0) -> Any:
    """PyTorch's, or None if it has no GPU."""
    cuda = find_torch_cuda()
    return cuda.get_device_properties(device_id) if cuda else None


def get_device_name(device_id: int = 0) -> str | None:
    return getattr(get_cuda_device_properties(device_id), "name", None)


def get_num_sms(device_id: int = 0) -> int:
    """If PyTorch has no GPU, those of a common card with the chip that is compiled for."""
    found = get_cuda_device_properties(device_id)
    return int(found.multi_processor_count if found else Target().describe()["multiprocessors"])


def get_device_attribute(attr: int, device_id: int = 0) -> int:
    """Takes a member of CUDA's `cudaDeviceAttr`."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise refuse("this asks CUDA's driver, which is not installed") from None
    device, value = ctypes.c_int(), ctypes.c_int()
    if status := (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), device_id)
        or driver.cuDeviceGetAttribute(ctypes.byref(value), attr, device)
    ):
        raise refuse(f"CUDA's driver gives error {status} for attribute {attr} of GPU {device_id}")
    return value.value


def _get_bytes(attribute: int, device_id: int = 0, format: str = "bytes") -> int:  # noqa: A002
    if format not in _UNITS:
        raise refuse(f"the format must be 'bytes', 'kb' or 'mb', found {format!r}")
    return get_device_attribute(attribute, device_id) // _UNITS[format]


get_shared_memory_per_block = functools.partial(_get_bytes, _MAX_SHARED_MEMORY_PER_BLOCK)
# In spite of its name, TileLang's gives the memory of a whole SM.
get_max_dynamic_shared_size_bytes = functools.partial(
    _get_bytes, _MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
)
get_persisting_l2_cache_max_size = functools.partial(_get_bytes, _MAX_PERSISTING_L2_CACHE_SIZE)
get_registers_per_block = functools.partial(get_device_attribute, _MAX_REGISTERS_PER_BLOCK)
