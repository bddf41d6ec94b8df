// LLVM 22 takes any bf16 to fit f16, which has more bits but less range, and would multiply in f16.

// RUN: tile-translate %s --tile-to-llvmir --target=sm_90a | FileCheck %s
// RUN: tile-translate %s --tile-to-llvmir --target=gfx942 | FileCheck %s

// CHECK: fmul float
func.func @scale(%Y: memref<1xf16>, %small: f16, %large: bf16) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%block) in (%c1) threads(64) {
    %a = arith.extf %small : f16 to f32
    %b = arith.extf %large : bf16 to f32
    %product = arith.mulf %a, %b : f32
    %y = arith.truncf %product : f32 to f16
    tile.store %y, %Y[%c0] : memref<1xf16>
  }
  return
}
