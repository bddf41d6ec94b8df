// RUN: tile-opt %s --tile-check-assumptions | FileCheck %s

// CHECK-LABEL: @on_arguments
// CHECK:       tile.assert %arg0, "an assumption must hold"
// CHECK:       %[[SIZE:.*]] = memref.dim
// CHECK-NEXT:  %[[FITS:.*]] = arith.cmpi ult, %arg1, %[[SIZE]]
// CHECK-NEXT:  tile.assert %[[FITS]], "an assumption must hold"
// CHECK-NEXT:  tile.launch
// CHECK:         %[[OWN:.*]] = arith.cmpi ult, %arg1, %[[SIZE]]
// CHECK-NEXT:    tile.assume %[[OWN]]
func.func @on_arguments(%flag: i1, %n: index, %X: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  tile.assume %flag
  tile.launch (%x) in (%n) threads(32) {
    tile.parallel (%i) in (8) {
      %size = memref.dim %X, %c0 : memref<?xf32>
      %fits = arith.cmpi ult, %n, %size : index
      tile.assume %fits
    }
  }
  return
}

// CHECK-LABEL: @beyond_the_host
// CHECK-NOT:   tile.assert
func.func @beyond_the_host(%flag: i1, %n: index, %X: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(32) {
    %ofBlock = arith.cmpi ult, %x, %n : index
    tile.assume %ofBlock
    %byte = tile.load %X[%c0] : memref<?xi8>
    %ofData = arith.trunci %byte : i8 to i1
    tile.assume %ofData
    scf.if %flag {
      tile.assume %flag
    }
    scf.for %k = %c0 to %n step %n {
      tile.assume %flag
    }
  }
  return
}
