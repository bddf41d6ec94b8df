// LLVM 22 takes an integer of few significant bits to fit f16, and would skip the overflow.

// RUN: tile-translate %s --tile-to-llvmir --target=sm_90a | FileCheck %s

// CHECK: itofp {{.*}} to half
func.func @through_half(%Y: memref<1xf32>, %small: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %places = arith.constant 20 : i32
  tile.launch (%block) in (%c1) threads(32) {
    %wide = arith.extui %small : i8 to i32
    %large = arith.shli %wide, %places : i32
    %half = arith.sitofp %large : i32 to f16
    %y = arith.extf %half : f16 to f32
    tile.store %y, %Y[%c0] : memref<1xf32>
  }
  return
}
