// RUN: tile-opt %s --convert-tile-to-runtime --convert-tile-to-llvm --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=gpu.binary --implicit-check-not=unrealized_conversion_cast

!A = memref<?x?xf16>
!map = !tile.tensor_map<8x32xf16, swizzle = 64>

// CHECK-DAG: llvm.mlir.global private constant @[[$IMAGE:.*]]("image\00")
// CHECK-DAG: llvm.mlir.global private constant @[[$NAME:.*]]("first\00")
// CHECK-DAG: llvm.mlir.global private @[[$CACHE:.*]](0 : i64)
gpu.binary @kernels [#gpu.object<#nvvm.target, "image">]

// The grid is padded with ones.
// CHECK-LABEL: llvm.func @launch
// CHECK-SAME: (%[[N:.*]]: i64)
// CHECK-DAG: %[[CACHE:.*]] = llvm.mlir.addressof @[[$CACHE]] :
// CHECK-DAG: %[[IMAGE:.*]] = llvm.mlir.addressof @[[$IMAGE]] :
// CHECK-DAG: %[[NAME:.*]] = llvm.mlir.addressof @[[$NAME]] :
// CHECK: %[[THREADS:.*]] = llvm.mlir.constant(384 : i64)
// CHECK: %[[BYTES:.*]] = llvm.mlir.constant(4096 : i64)
// CHECK: %[[REGISTERS:.*]] = llvm.mlir.constant(168 : i64)
// CHECK: llvm.store %[[N]],
// CHECK: llvm.store %[[ONE:[a-z0-9_]+]],
// CHECK: llvm.store %[[ONE]],
// CHECK: llvm.store %[[THREADS]],
// CHECK: llvm.store %[[BYTES]],
// CHECK: llvm.store %[[REGISTERS]],
// CHECK: llvm.call @tileLaunchKernel(%[[CACHE]], %[[IMAGE]], %[[NAME]],
func.func @launch(%n: index) {
  tile.launch_kernel @kernels::@first grid(%n) threads 384 shared_bytes 4096 min_registers 168
  return
}

// A map is encoded on the stack. Kernels of one binary share its image and its cache.
// CHECK-LABEL: llvm.func @tensor_map
// CHECK: %[[MAP:.*]] = llvm.alloca %{{.*}} x !llvm.array<128 x i8>
// CHECK: %[[SWIZZLE:.*]] = llvm.mlir.constant(64 : i64)
// CHECK-NEXT: llvm.call @tileEncodeTensorMap(%[[MAP]], {{.*}}, %[[SWIZZLE]])
// CHECK: llvm.mlir.addressof @[[$CACHE]] :
// CHECK: llvm.mlir.addressof @[[$IMAGE]] :
// CHECK: llvm.store %[[MAP]],
// CHECK: llvm.call @tileLaunchKernel
func.func @tensor_map(%A: !A, %n: index) {
  %map = tile.tensor_map %A : !A -> !map
  tile.launch_kernel @kernels::@second grid(%n) threads 128 shared_bytes 0 min_registers 0
      (%A, %map : !A, !map)
  return
}

// -----

gpu.module @kernels {}

func.func @not_compiled(%n: index) {
  // expected-error @+1 {{needs its kernel in a 'gpu.binary'}}
  tile.launch_kernel @kernels::@k grid(%n) threads 128 shared_bytes 0 min_registers 0
  return
}

// -----

func.func @op_left() {
  // expected-error @+1 {{failed to legalize operation 'tile.param'}}
  %n = tile.param "n" = 1
  return
}

// -----

func.func @not_outlined(%n: index) {
  // expected-error @+1 {{is not lowered yet; run --tile-pipeline until llvm or binary first}}
  tile.launch (%x) in (%n) threads(128) {}
  return
}

// -----

// A workspace is freed at the end of its region.
// CHECK-LABEL: llvm.func @workspace
// CHECK: %[[DATA:.*]] = llvm.call @tileAllocate
// CHECK: llvm.call @use
// CHECK-NEXT: llvm.call @tileFree(%[[DATA]])
// CHECK-NEXT: llvm.br
func.func @workspace(%n: index, %c: i1) {
  scf.if %c {
    %W = tile.workspace(%n) : memref<?x4xf32>
    func.call @use() : () -> ()
  }
  return
}
func.func private @use()

// -----

// CHECK-DAG: llvm.mlir.global {{.*}} @[[$TEXT:.*]]("too few rows\00")
// CHECK-DAG: llvm.mlir.global {{.*}} @[[$PLACE:.*]]("{{.*}}convert-tile-to-llvm.mlir{{.*}}:{{[0-9]+}}\00")
// CHECK-LABEL: llvm.func @assertion
// CHECK-DAG: %[[PLACE:.*]] = llvm.mlir.addressof @[[$PLACE]] :
// CHECK-DAG: %[[TEXT:.*]] = llvm.mlir.addressof @[[$TEXT]] :
// CHECK: llvm.call @tileCheckAssertion(%[[PLACE]], %[[TEXT]],
func.func @assertion(%c: i1) {
  tile.assert %c, "too few rows"
  return
}

// -----

func.func @workspace_among_blocks() {
  // expected-error @+1 {{must stand in a region of one block}}
  %W = tile.workspace : memref<4xf32>
  cf.br ^end
^end:
  return
}
