// RUN: tile-opt %s --tile-flatten-locals --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.view

// Only the index that may be out of range is tested.
// CHECK-LABEL: @matrix
// CHECK-SAME: (%[[J:.*]]: index)
// CHECK: %[[ROW:.*]] = tile.local : !tile.local<8xf32>
// CHECK: %[[AT:.*]] = arith.addi %[[J]], %c4
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %[[J]], %c4
// CHECK: %[[POSITION:.*]] = arith.select %[[INSIDE]], %[[AT]], %c-1
// CHECK-NEXT: tile.load %[[ROW]][%[[POSITION]]]
func.func @matrix(%j: index) {
  %c1 = arith.constant 1 : index
  %a = tile.local : !tile.local<2x4xf32>
  %v = tile.load %a[%c1, %j] : !tile.local<2x4xf32>
  return
}

// CHECK-LABEL: @bits
// CHECK: %[[ROW:.*]] = tile.local : !tile.local<1xf32>
// CHECK: %[[REAL:.*]] = arith.bitcast %{{.*}} : i32 to f32
// CHECK-NEXT: tile.store %[[REAL]], %[[ROW]]
// CHECK-NEXT: %[[OLD:.*]] = tile.load %[[ROW]][%{{.*}}] pad(1.000000e+00 : f32)
// CHECK-NEXT: arith.bitcast %[[OLD]] : f32 to i32
func.func @bits(%i: index, %word: i32) {
  %a = tile.local : !tile.local<f32>
  %b = tile.view %a : !tile.local<f32> to !tile.local<1xi32>
  tile.store %word, %b[%i] : !tile.local<1xi32>
  %v = tile.load %b[%i] pad(0x3F800000 : i32) : !tile.local<1xi32>
  return
}

// -----

func.func @large() {
  // expected-error @below {{may have at most 1024 elements, found 1056}}
  %a = tile.local : !tile.local<33x32xf32>
  return
}
