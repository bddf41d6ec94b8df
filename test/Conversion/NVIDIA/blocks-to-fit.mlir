// RUN: tile-translate %s --tile-to-ptx | FileCheck %s

// 400 blocks are 4 for some of 132 SMs.
// CHECK-LABEL: .entry few_blocks
// CHECK: .minnctapersm 4
func.func @few_blocks(%Y: memref<?xf32>, %v: f32) {
  %n = arith.constant 400 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.store %v, %Y[%x] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: .entry any_number
// CHECK-NOT: .minnctapersm
func.func @any_number(%Y: memref<?xf32>, %v: f32, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.store %v, %Y[%x] : memref<?xf32>
  }
  return
}

// A lone block has registers for many loads in flight.
// CHECK-LABEL: .entry long_copy
// CHECK-COUNT-32: ld.global.v4
// CHECK: st.global
func.func @long_copy(%X: memref<65536xf32>, %Y: memref<65536xf16>) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) {
    tile.parallel (%j) in (65536) {
      %v = tile.load %X[%j] : memref<65536xf32>
      %w = arith.truncf %v : f32 to f16
      tile.store %w, %Y[%j] : memref<65536xf16>
    }
  }
  return
}
