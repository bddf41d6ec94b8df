// RUN: tile-opt %s --tile-specialize --tile-strip-mine-loops --canonicalize | FileCheck %s

// CHECK-LABEL: @short
// CHECK:       %[[LENGTH:.*]] = arith.minsi
// CHECK-NEXT:  tile.parallel (%{{.*}}, %[[J:.*]]) in (4, 100)
// CHECK-NEXT:    %[[INSIDE:.*]] = arith.cmpi slt, %[[J]], %[[LENGTH]]
// CHECK-NEXT:    scf.if %[[INSIDE]]
// CHECK-NEXT:      tile.print "" (%[[J]]
func.func @short(%n: index) {
  %rows = tile.param "rows" = 4
  %c100 = arith.constant 100 : index
  tile.launch (%x) in (%n) threads(64) {
    %length = arith.minsi %n, %c100 : index
    tile.parallel (%i, %j) in (%rows, %length) {
      tile.print "" (%j : index)
    }
  }
  return
}

// CHECK-LABEL: @unbounded
// CHECK:       scf.for %{{.*}} to %arg0
// CHECK:         scf.for %[[STRIP:[a-z0-9]*]] =
// CHECK-NEXT:      %[[FIRST:.*]] = arith.muli %[[STRIP]], %c256
// CHECK-NEXT:      tile.parallel (%{{.*}}, %[[J:.*]]) in (1, 256)
// CHECK:             %[[INDEX:.*]] = arith.addi %[[FIRST]], %[[J]]
// CHECK-NEXT:        arith.cmpi slt, %[[INDEX]], %arg1
// CHECK:             tile.print "" (%[[INDEX]]
func.func @unbounded(%m: index, %n: index) {
  tile.launch (%x) in (%n) threads(64) {
    tile.parallel (%i, %j) in (%m, %n) {
      tile.print "" (%j : index)
    }
  }
  return
}
