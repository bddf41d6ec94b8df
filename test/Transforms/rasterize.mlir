// RUN: tile-opt %s --tile-rasterize --split-input-file --verify-diagnostics | FileCheck %s

!T = memref<?x?x?xf32>

// Blocks walk down a panel of 8 rows, or of the rows that are left, and then along it.
// CHECK-LABEL: @rows
// CHECK: tile.launch (%[[X:.*]], %[[Y:.*]], %[[Z:.*]]) in (%[[W:.*]], %[[H:.*]], %{{.*}}) threads(128) {
// CHECK: %[[ROW_START:.*]] = arith.muli %[[Y]], %[[W]]
// CHECK: %[[NUMBER:.*]] = arith.addi %[[ROW_START]], %[[X]]
// CHECK: %[[IN_ROWS:.*]] = arith.remui %[[Y]], %c8
// CHECK: %[[FIRST:.*]] = arith.subi %[[Y]], %[[IN_ROWS]]
// CHECK: %[[BEFORE:.*]] = arith.muli %[[FIRST]], %[[W]]
// CHECK: %[[IN_PANEL:.*]] = arith.subi %[[NUMBER]], %[[BEFORE]]
// CHECK: %[[LEFT:.*]] = arith.subi %[[H]], %[[FIRST]]
// CHECK: %[[BREADTH:.*]] = arith.minsi %[[LEFT]], %c8
// CHECK: %[[STEP:.*]] = arith.remui %[[IN_PANEL]], %[[BREADTH]]
// CHECK: %[[ACROSS:.*]] = arith.addi %[[FIRST]], %[[STEP]]
// CHECK: %[[ALONG:.*]] = arith.divui %[[IN_PANEL]], %[[BREADTH]]
// CHECK: tile.load %{{.*}}[%[[ALONG]], %[[ACROSS]], %[[Z]]]
func.func @rows(%T: !T, %w: index, %h: index, %d: index) {
  tile.launch (%x, %y, %z) in (%w, %h, %d) threads(128) rasterize(rows 8) {
    %v = tile.load %T[%x, %y, %z] : !T
  }
  return
}

// With columns, the two indices change places.
// CHECK-LABEL: @columns
// CHECK: tile.launch (%[[X:.*]], %{{.*}}) in (%[[W:.*]], %[[H:.*]]) threads(128) {
// CHECK: %[[NUMBER:.*]] = arith.addi %{{.*}}, %[[X]]
// CHECK: %[[SIZE:.*]] = arith.muli %[[H]], %c4
// CHECK: %[[PANEL:.*]] = arith.divui %[[NUMBER]], %[[SIZE]]
// CHECK: %[[FIRST:.*]] = arith.muli %[[PANEL]], %c4
// CHECK: arith.muli %[[FIRST]], %[[H]]
// CHECK: arith.subi %[[W]], %[[FIRST]]
// CHECK: %[[ACROSS:.*]] = arith.addi %[[FIRST]],
// CHECK: %[[ALONG:.*]] = arith.divui
// CHECK: tile.load %{{.*}}[%[[ACROSS]], %[[ALONG]], %[[W]]]
func.func @columns(%T: !T, %w: index, %h: index) {
  tile.launch (%x, %y) in (%w, %h) threads(128) rasterize(columns 4) {
    %v = tile.load %T[%x, %y, %w] : !T
  }
  return
}

// CHECK-LABEL: @no_panels
// CHECK: tile.launch (%[[X:.*]], %[[Y:.*]]) in
// CHECK-NEXT: tile.load %{{.*}}[%[[X]], %[[Y]], %[[X]]]
func.func @no_panels(%T: !T, %n: index) {
  tile.launch (%x, %y) in (%n, %n) threads(128) {
    %v = tile.load %T[%x, %y, %x] : !T
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  // expected-error @+1 {{needs --tile-specialize to run first}}
  tile.launch (%x, %y) in (%n, %n) threads(128) rasterize(rows %n) {}
  return
}
