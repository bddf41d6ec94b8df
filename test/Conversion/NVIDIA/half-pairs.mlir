// RUN: tile-translate %s --tile-to-ptx | FileCheck %s --implicit-check-not=cvt.rn.f16.f32

// Two halves that are put into a word by shifts are rounded together.
// CHECK: cvt.rn.f16x2.f32
func.func @pack(%Y: memref<1xi32>, %a: f32, %b: f32) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : i32
  tile.launch (%x) in (%c1) threads(32) {
    %a16 = arith.truncf %a : f32 to f16
    %b16 = arith.truncf %b : f32 to f16
    %a_bits = arith.bitcast %a16 : f16 to i16
    %b_bits = arith.bitcast %b16 : f16 to i16
    %low = arith.extui %a_bits : i16 to i32
    %b_wide = arith.extui %b_bits : i16 to i32
    %high = arith.shli %b_wide, %c16 : i32
    %word = arith.ori %low, %high : i32
    tile.store %word, %Y[%x] : memref<1xi32>
  }
  return
}
