// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

!map = !tile.tensor_map<8xf16, swizzle = 0>
!sum = !llvm.struct<(f32, f32, f32, f32)>
!pairs = !llvm.struct<(i32, i32)>

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @pin
  // CHECK-SAME: (%[[X:.*]]: f32)
  gpu.func @pin(%x: f32) kernel {
    // CHECK-NEXT: %[[Y:.*]] = tile.pin %[[X]] : f32
    // CHECK-NEXT: = tile.pin %[[Y]] {note} : f32
    %y = tile.pin %x : f32
    %z = tile.pin %y {note} : f32
    // CHECK-NEXT: = tile.approximate exp2 %[[X]]{{$}}
    %power = tile.approximate exp2 %x
    // CHECK-NEXT: tile.named_barrier 3 threads 64{{$}}
    tile.named_barrier 3 threads 64
    gpu.return
  }

  // CHECK-LABEL: gpu.func @approximations
  gpu.func @approximations(%x: f32) kernel {
    // CHECK-NEXT: = tile.approximate sin %arg0{{$}}
    %sine = tile.approximate sin %x
    // CHECK-NEXT: = tile.approximate cos %arg0{{$}}
    %cosine = tile.approximate cos %x
    gpu.return
  }

  // CHECK-LABEL: gpu.func @products
  // CHECK-SAME: (%[[D:.*]]: i64, %[[W:.*]]: i32, %[[C:.*]]: f32, %[[SUM:.*]]: !llvm.struct<(f32, f32, f32, f32)>, %[[PAIRS:.*]]: !llvm.struct<(i32, i32)>)
  gpu.func @products(%d: i64, %w: i32, %c: f32, %sum: !sum, %pairs: !pairs) kernel {
    // CHECK-NEXT: = tile.pin %[[W]] : i32
    %pinned = tile.pin %w : i32
    // CHECK-NEXT: = tile.wgmma(%[[D]] : i64), %[[D]] into %[[SUM]] n 8 bf16 to f32 transpose_a transpose_b clear : !llvm.struct<(f32, f32, f32, f32)>
    %shared = tile.wgmma(%d : i64), %d into %sum n 8 bf16 to f32 clear transpose_b transpose_a : !sum
    // CHECK-NEXT: = tile.wgmma(%[[W]], %[[W]], %[[W]], %[[W]] : i32, i32, i32, i32), %[[D]] into %[[PAIRS]] n 8 f16 to f16 : !llvm.struct<(i32, i32)>
    %registers = tile.wgmma(%w, %w, %w, %w : i32, i32, i32, i32), %d into %pairs n 8 f16 to f16 : !pairs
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
