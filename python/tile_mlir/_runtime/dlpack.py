"""Reading the capsules of DLPack 1 and of its unversioned form, as dlpack.h lays them out."""

import ctypes
import math
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64
from ctypes import c_void_p as c_pointer
from typing import Any, NamedTuple

# Of DLDeviceType: the CPU and memory pinned by CUDA or ROCm; and CUDA, ROCm and managed memory.
HOST_DEVICES = (1, 3, 11)
CUDA_DEVICES = (2, 13)
GPU_DEVICES = (*CUDA_DEVICES, 10)
# By DLDataTypeCode.
_KINDS = {0: "int{}", 1: "uint{}", 2: "float{}", 4: "bfloat{}", 5: "complex{}", 6: "bool"}
_KINDS |= {10: "float8_e4m3fn", 11: "float8_e4m3fnuz", 12: "float8_e5m2", 13: "float8_e5m2fnuz"}
_KINDS |= {14: "float8_e8m0fnu", 17: "float4_e2m1fn_"}
_READ_ONLY = 1


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_pointer),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_pointer),
        ("deleter", c_pointer),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


_get_name = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_get_pointer = ctypes.PYFUNCTYPE(c_pointer, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Export(NamedTuple):
    # It is not consumed, so it keeps the memory alive and then releases it.
    capsule: object
    data: int
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    is_read_only: bool


def export(producer: Any, stream: int | None) -> Export:
    """The producer makes `stream` wait for its own work."""
    try:
        capsule = producer.__dlpack__(stream=stream, max_version=(1, 1), copy=False)
    except TypeError:
        # The standard's way to meet a producer from before version 1.
        capsule = producer.__dlpack__(stream=stream)
    name = _get_name(capsule)
    address = _get_pointer(capsule, name)
    managed = _Versioned.from_address(address) if name == b"dltensor_versioned" else None
    tensor = managed.tensor if managed else _Tensor.from_address(address)
    shape = tuple(tensor.shape[: tensor.ndim])
    dense = (math.prod(shape[dim + 1 :]) for dim in range(tensor.ndim))
    dtype = _KINDS.get(tensor.code, f"DLPack's type {tensor.code}").format(tensor.bits)
    return Export(
        capsule,
        (tensor.data or 0) + tensor.byte_offset,
        dtype if tensor.lanes == 1 else f"{dtype}x{tensor.lanes}",
        shape,
        tuple(tensor.strides[: tensor.ndim] if tensor.strides else dense),
        bool(managed and managed.flags & _READ_ONLY),
    )
