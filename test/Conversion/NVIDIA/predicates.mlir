// RUN: tile-translate %s --tile-to-ptx | FileCheck %s --implicit-check-not=bra

// Both loads start before either is used, since no bounds test is a branch.
// CHECK:      @%p{{[0-9]+}} ld.global.nc.v4.b32
// CHECK:      @%p{{[0-9]+}} ld.global.nc.b8
// CHECK:      @%p{{[0-9]+}} st.global.v4.b32
func.func @scale(%X: memref<?x512xf32>, %S: memref<?xi8>, %Y: memref<?x512xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%j) in (512) {
      %v = tile.load %X[%x, %j] : memref<?x512xf32>
      %byte = tile.load %S[%x] : memref<?xi8>
      %factor = arith.sitofp %byte : i8 to f32
      %w = arith.mulf %v, %factor : f32
      tile.store %w, %Y[%x, %j] : memref<?x512xf32>
    }
  }
  return
}
