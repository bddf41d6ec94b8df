// ptxas 13.0 widens the negation of -32768 to 32768, unless it is made in 32 bits.

// RUN: tile-translate %s --tile-to-ptx --target=sm_90a \
// RUN:   | FileCheck %s --implicit-check-not=neg.s16 --implicit-check-not=abs.s16

// CHECK-DAG: cvt.s32.s16 w, %rs{{[0-9]+}}; neg.s32 w, w; cvt.u16.u32 %rs{{[0-9]+}}, w;
// CHECK-DAG: cvt.s32.s16 w, %rs{{[0-9]+}}; abs.s32 w, w; cvt.u16.u32 %rs{{[0-9]+}}, w;
func.func @negate(%X: memref<2xi16>, %x: i16) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i16
  tile.launch (%block) in (%c1) threads(32) {
    %negation = arith.subi %zero, %x : i16
    %size = math.absi %x : i16
    tile.store %negation, %X[%c0] : memref<2xi16>
    tile.store %size, %X[%c1] : memref<2xi16>
  }
  return
}
