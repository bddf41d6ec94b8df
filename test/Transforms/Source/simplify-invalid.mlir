// RUN: tile-opt %s --tile-simplify --verify-diagnostics

func.func @missing_dimension(%A: memref<?x?xf32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.addi %c1, %c1 : index
  // expected-error @+1 {{a tensor of rank 2 has no dimension 2}}
  %n = memref.dim %A, %c2 : memref<?x?xf32>
  tile.launch (%x) in (%n) threads(32) {
    tile.print "here"
  }
  return
}
