# RUN: env %fake_cuda FAKE_CUDA_SECOND_MAJOR=9 TILE_PTXAS= %python -u %s 2>&1 | FileCheck %s
"""What a Python kernel asks of a driver, for arrays that claim to lie on a GPU."""

import numpy as np

import tile_mlir
import tile_mlir.language as T

CUDA = 2


class OnGpu:
    def __init__(self, number):
        self.array = np.zeros(300, np.float32)
        self.number = number

    def __dlpack_device__(self):
        return CUDA, self.number

    def __dlpack__(self, stream, **options):
        print(f"export for stream {stream}")
        return self.array.__dlpack__(**options)


@tile_mlir.jit
def copy(X, Y):
    N = T.dynamic("N")
    X: T.Tensor((N,))
    Y: T.Tensor((N,))
    with T.Kernel(T.ceildiv(N, 128)) as bx:
        T.copy(X[bx * 128 : bx * 128 + 128], Y[bx * 128])


def report(call, *values):
    try:
        call(*values)
    except tile_mlir.TileError as error:
        print(error)


# CHECK-COUNT-2: export for stream 1
# CHECK: launch copy_kernel grid 3 1 1 threads 128 shared 0 stream 0
copy(OnGpu(1), OnGpu(1))

# CHECK: must all lie on one GPU, {{.*}} 'Y' is on GPU 1 and 'X' is on GPU 0
report(copy, OnGpu(0), OnGpu(1))
# CHECK: must all lie on one GPU, {{.*}} 'Y' is on the host and 'X' is on GPU 0
report(copy, OnGpu(0), np.zeros(300, np.float32))

# CHECK: the device is 'sim', so the tensors must be on the host, but 'X' is on GPU 0
report(tile_mlir.compile(copy.get_tir(), device="sim"), OnGpu(0), OnGpu(0))
# CHECK-NOT: launch
