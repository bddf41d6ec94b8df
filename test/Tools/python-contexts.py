# RUN: env %fake_cuda FAKE_CUDA_SECOND_MAJOR=8 TILE_PTXAS= %python -u %s 2>&1 | FileCheck %s
"""When a kernel starts the driver, and for which chip, context and allocator it runs."""

import ctypes

import numpy as np

import tile_mlir
import tile_mlir.language as T
from tile_mlir._runtime import capi

NOT_INITIALIZED = 3
GREEN_CONTEXT = 0x101
cuda = ctypes.CDLL("libcuda.so.1")


class OnGpu:
    def __init__(self, number):
        self.array = np.zeros(64, np.float32)
        self.number = number

    def __dlpack_device__(self):
        return 2, self.number

    def __dlpack__(self, stream, **options):
        return self.array.__dlpack__(**options)


@T.prim_func
def clear(X: T.Tensor((64,), T.float32)):
    scratch = T.alloc_global((64,), T.float32)
    with T.Kernel(1):
        T.clear(scratch)
        T.copy(scratch, X)


def is_started():
    return cuda.cuCtxGetCurrent(ctypes.byref(ctypes.c_void_p())) != NOT_INITIALIZED


# A named target leaves the driver alone, so that a forked child can still use it.
# CHECK: started False
named = [tile_mlir.compile(clear, target=name) for name in ("sm_90a", "sm_80", "gfx942")]
print("started", all(each.assembly and each.explain() for each in named) and is_started())
# CHECK-NEXT: cuda cuda sim True
print(*(each.device for each in named), is_started())

# CHECK: load ptx .target sm_90a
# CHECK: load ptx .target sm_80
kernel = tile_mlir.compile(clear)
kernel(OnGpu(0))
kernel(OnGpu(1))
# CHECK: has compute capability 8.0, so it cannot run code for sm_90a
try:
    named[0](OnGpu(1))
except tile_mlir.TileError as error:
    print(error)

# CHECK: launch {{.*}} green
# CHECK: launch
# CHECK-NOT: green
cuda.cuCtxPushCurrent_v2(GREEN_CONTEXT)
kernel(OnGpu(0))
kernel(OnGpu(1))
cuda.cuCtxPopCurrent_v2()

# CHECK: take 256
# CHECK-NOT: allocate
# CHECK: launch
# CHECK-NEXT: give back 4096
# CHECK-NEXT: allocate 256
take = capi.Allocate(lambda _, count, stream: print("take", count) or 4096)
give_back = capi.Release(lambda _, address, stream: print("give back", address))
capi.set_allocator(capi.Allocator(take, give_back))
kernel(OnGpu(0))
capi.set_allocator(None)
kernel(OnGpu(0))
