// RUN: tile-opt %s --tile-rasterize --split-input-file --verify-diagnostics | FileCheck %s

!T = memref<?x?x?xf32>

// Blocks walk down a panel of 8 rows, or of the rows that are left, and then along it.
// CHECK-LABEL: @rows
// CHECK: tile.launch {{.*}} threads(128) {
// CHECK: %[[BREADTH:.*]] = arith.minsi %{{.*}}, %c8_i32
// CHECK: %[[OWN:.*]] = arith.minsi %{{.*}}, %[[BREADTH]]
// CHECK: %[[STEP:.*]] = arith.remui %[[IN_PANEL:.*]], %[[OWN]]
// CHECK: %[[ACROSS:.*]] = arith.addi %{{.*}}, %[[STEP]]
// CHECK: %[[ALONG:.*]] = arith.divui %[[IN_PANEL]], %[[OWN]]
// CHECK: %[[X:.*]] = arith.index_castui %[[ALONG]]
// CHECK: %[[Y:.*]] = arith.index_castui %[[ACROSS]]
// CHECK: tile.load %{{.*}}[%[[X]], %[[Y]],
func.func @rows(%T: !T, %w: index, %h: index, %d: index) {
  tile.launch (%x, %y, %z) in (%w, %h, %d) threads(128) rasterize(rows 8) {
    %v = tile.load %T[%x, %y, %z] : !T
  }
  return
}

// With columns, the two indices change places.
// CHECK-LABEL: @columns
// CHECK: arith.remui
// CHECK: %[[ACROSS:.*]] = arith.addi
// CHECK: %[[ALONG:.*]] = arith.divui
// CHECK: %[[X:.*]] = arith.index_castui %[[ACROSS]]
// CHECK: %[[Y:.*]] = arith.index_castui %[[ALONG]]
// CHECK: tile.load %{{.*}}[%[[X]], %[[Y]],
func.func @columns(%T: !T, %w: index, %h: index) {
  tile.launch (%x, %y) in (%w, %h) threads(128) rasterize(columns 4) {
    %v = tile.load %T[%x, %y, %w] : !T
  }
  return
}

// The blocks that come last along a rising dimension start first.
// CHECK-LABEL: @longest_first
// CHECK: tile.launch {{.*}} threads(128) {
// CHECK: %[[LAST:.*]] = arith.subi %{{.*}}, %c1_i32
// CHECK: %[[MIRRORED:.*]] = arith.subi %[[LAST]],
// CHECK: %[[X:.*]] = arith.index_castui %[[MIRRORED]]
// CHECK: tile.load %{{.*}}[%[[X]],
func.func @longest_first(%T: !T, %n: index) {
  tile.launch (%x, %y) in (%n, %n) threads(128) attributes {tile.rises = 0} {
    %v = tile.load %T[%x, %y, %n] : !T
  }
  return
}

// CHECK-LABEL: @persistent
// CHECK: tile.launch (%[[BLOCK:.*]], %{{.*}}) in {{.*}} attributes {tile.persistent = 2112 : i64}
// CHECK: %[[FIRST:.*]] = arith.index_castui %[[BLOCK]]
// CHECK: %[[BLOCKS:.*]] = tile.block_count
// CHECK: %[[STEP:.*]] = arith.index_castui %[[BLOCKS]]
// CHECK: scf.for unsigned %[[NUMBER:.*]] = %[[FIRST]] to %{{.*}} step %[[STEP]]
// CHECK: arith.remui %[[NUMBER]]
// CHECK: tile.load
func.func @persistent(%T: !T, %n: index) {
  tile.launch (%x, %y) in (%n, %n) threads(128) {
    tile.persistent {
    ^bb0(%column: index, %row: index):
      %v = tile.load %T[%column, %row, %n] : !T
    }
  }
  return
}

// A block takes two points at a time, from opposite ends.
// CHECK-LABEL: @long_with_short
// CHECK: scf.for unsigned %[[PAIR:.*]] =
// CHECK: scf.for unsigned %{{.*}} = %[[PAIR]] to
// CHECK-COUNT-2: arith.select
func.func @long_with_short(%T: !T, %n: index) {
  tile.launch (%x) in (%n) threads(128) attributes {tile.falls = 0} {
    tile.persistent {
    ^bb0(%point: index):
      %v = tile.load %T[%point, %n, %n] : !T
    }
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

// -----

// With a short last panel, a minimum shows that the index stays in the grid.
// CHECK-LABEL: @short_panel
// CHECK: %[[Y:.*]] = arith.minui %{{.*}}, %c19
// CHECK: tile.load %{{.*}}[%{{.*}}, %[[Y]]]
func.func @short_panel(%T: memref<16x20xf32>) {
  %w = arith.constant 16 : index
  %h = arith.constant 20 : index
  tile.launch (%x, %y) in (%w, %h) threads(128) rasterize(rows 8) {
    %v = tile.load %T[%x, %y] : memref<16x20xf32>
  }
  return
}
