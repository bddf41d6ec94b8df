// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

!map = !tile.tensor_map<8xf16, swizzle = 0>

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @pin
  // CHECK-SAME: (%[[X:.*]]: f32)
  gpu.func @pin(%x: f32) kernel {
    // CHECK-NEXT: %[[Y:.*]] = tile.pin %[[X]]{{$}}
    // CHECK-NEXT: = tile.pin %[[Y]] {note}
    %y = tile.pin %x
    %z = tile.pin %y {note}
    // CHECK-NEXT: = tile.approximate exp2 %[[X]]{{$}}
    %power = tile.approximate exp2 %x
    // CHECK-NEXT: tile.named_barrier 3 threads 64{{$}}
    tile.named_barrier 3 threads 64
    gpu.return
  }
}

gpu.binary @compiled [#gpu.object<#nvvm.target, "image">]

// CHECK-LABEL: @launch_kernel
// CHECK-SAME: (%[[M:[a-z0-9_]+]]: index, %[[N:[a-z0-9_]+]]: index, %[[A:[a-z0-9_]+]]: memref<?xf16>, %[[MAP:[a-z0-9_]+]]:
func.func @launch_kernel(%m: index, %n: index, %A: memref<?xf16>, %map: !map) {
  // CHECK-NEXT: tile.launch_kernel @kernels::@pin grid(%[[M]]) threads 128 shared_bytes 0 min_registers 0{{$}}
  tile.launch_kernel @kernels::@pin grid(%m) threads 128 shared_bytes 0 min_registers 0
  // The kernel of a binary is no symbol.
  // CHECK-NEXT: tile.launch_kernel @compiled::@any grid(%[[M]], %[[N]], %[[M]]) threads 384 shared_bytes 4096 min_registers 168
  // CHECK-SAME: (%[[A]], %[[N]], %[[MAP]] : memref<?xf16>, index, !tile.tensor_map<8xf16, swizzle = 0>) {note}
  tile.launch_kernel @compiled::@any grid(%m, %n, %m) threads 384 shared_bytes 4096
      min_registers 168 (%A, %n, %map : memref<?xf16>, index, !map) {note}
  return
}
