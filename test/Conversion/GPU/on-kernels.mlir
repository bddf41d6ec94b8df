// RUN: tile-opt %s --tile-on-kernels=passes=cse | FileCheck %s

// CHECK-LABEL: gpu.module @own
// CHECK-NOT:   arith.constant
gpu.module @own [#tile.back_end] {
  gpu.func @f() {
    %dead = arith.constant 1 : i32
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @foreign
// CHECK:       arith.constant
gpu.module @foreign {
  gpu.func @f() {
    %dead = arith.constant 1 : i32
    gpu.return
  }
}
