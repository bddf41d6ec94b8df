// Offsets into a tensor of more than 2^31 elements are computed in 64 bits.

// RUN: tile-opt %s --tile-pipeline="target=sm_80 until=nvvm" --cse | FileCheck %s

!static = memref<65536x65536xf16>
!dynamic = memref<?x?xf16>
!f = !tile.fragment<32xf16>
!s = !tile.shared<32x8xf16>

// CHECK-LABEL: llvm.func @static_kernel
// CHECK-DAG: %[[BLOCK:.*]] = nvvm.read.ptx.sreg.ctaid.x
// CHECK-DAG: %[[ROW:.*]] = llvm.{{[sz]}}ext %[[BLOCK]] : i32 to i64
// CHECK-DAG: %[[STRIDE:.*]] = llvm.mlir.constant(65536 : index) : i64
// CHECK: %[[START:.*]] = llvm.mul %[[ROW]], %[[STRIDE]] {{.*}}: i64
// CHECK-NEXT: %[[OFFSET:.*]] = llvm.add %[[START]], {{.*}}: i64
// CHECK-NEXT: %[[AT:.*]] = llvm.getelementptr {{.*}}[%[[OFFSET]]] : (!llvm.ptr, i64)
// CHECK-NEXT: llvm.store %{{.*}}, %[[AT]]
func.func @static(%Y: !static, %v: f16) {
  %c0 = arith.constant 0 : index
  %rows = arith.constant 65536 : index
  tile.launch (%x) in (%rows) threads(32) {
    %f = tile.fragment : !f
    tile.fill %f, %v : !f
    tile.copy %f to %Y[%x, %c0] : !f to !static
  }
  return
}

// So are those of asynchronous copies and atomics.
// CHECK-LABEL: llvm.func @dynamic_kernel
// CHECK: llvm.getelementptr {{.*}} : (!llvm.ptr<3>, i64)
// CHECK: %[[START:.*]] = llvm.mul {{.*}}: i64
// CHECK-NEXT: %[[OFFSET:.*]] = llvm.add %[[START]], {{.*}}: i64
// CHECK-NEXT: %[[AT:.*]] = llvm.getelementptr {{.*}}[%[[OFFSET]]] : (!llvm.ptr, i64)
// CHECK-NEXT: %[[FROM:.*]] = llvm.addrspacecast %[[AT]]
// CHECK: nvvm.cp.async.shared.global %{{.*}}, %[[FROM]],
// CHECK: llvm.load {{.*}} : !llvm.ptr<3>
// CHECK: %[[START:.*]] = llvm.mul {{.*}}: i64
// CHECK-NEXT: %[[OFFSET:.*]] = llvm.add %[[START]], {{.*}}: i64
// CHECK-NEXT: %[[AT:.*]] = llvm.getelementptr {{.*}}[%[[OFFSET]]] : (!llvm.ptr, i64)
// CHECK-NEXT: llvm.atomicrmw fadd %[[AT]],
func.func @dynamic(%X: !dynamic, %Y: !dynamic, %rows: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  tile.launch (%x) in (%c32) threads(32) {
    %s = tile.shared : !s
    tile.pipelined %k = %c0 to %rows step %c32 stages(2) {
      tile.copy %X[%k, %c0] to %s : !dynamic to !s
      tile.copy %s to %Y[%k, %c0] atomic(add) : !s to !dynamic
    }
  }
  return
}
