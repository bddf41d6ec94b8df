// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: @print_and_assert
// CHECK-SAME: (%[[N:.*]]: index, %[[C:.*]]: i1, %[[V:.*]]: f16)
func.func @print_and_assert(%n: index, %c: i1, %v: f16) {
  // CHECK-NEXT: tile.assert %[[C]], "on the host"{{$}}
  tile.assert %c, "on the host"
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    // CHECK: tile.print "text alone"{{$}}
    tile.print "text alone"
    // CHECK-NEXT: tile.print "a tile" (%0 : !tile.shared<8xf32>) {note}
    tile.print "a tile" (%a : !tile.shared<8xf32>) {note}
    tile.parallel (%i) in (8) {
      // CHECK: tile.print "scalars" (%[[N]], %[[C]], %[[V]] : index, i1, f16)
      tile.print "scalars" (%n, %c, %v : index, i1, f16)
      // CHECK-NEXT: tile.assert %[[C]], "in a loop" {note}
      tile.assert %c, "in a loop" {note}
      // CHECK-NEXT: tile.assume %[[C]] {note}
      tile.assume %c {note}
    }
  }
  return
}
