// RUN: tile-opt %s --tile-expand-scans --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.cumsum

!lines = !tile.shared<128x32xf32>
!long = !tile.shared<256xi32>
!halves = !tile.fragment<16xf16>

// A shared tile of the working type is summed in place.
// CHECK-LABEL: @a_line_for_each_thread
// CHECK-NEXT: tile.launch
// CHECK-NEXT: %[[A:.*]] = tile.shared
// CHECK-NOT: tile.copy
// CHECK: tile.parallel {{.*}} in (128, 1)
// CHECK: scf.for %{{.*}} to %c32{{.*}} iter_args(%[[SUM:[a-z0-9_]+]] =
// CHECK: %[[V:.*]] = tile.load %[[A]]
// CHECK-NEXT: %[[NEW:.*]] = arith.addf %[[SUM]], %[[V]]
// CHECK-NEXT: tile.store %[[NEW]], %[[A]]
// CHECK-NOT: {{tile.parallel|tile.copy}}
func.func @a_line_for_each_thread(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !lines
    tile.cumsum %a along 1 to %a : !lines to !lines
  }
  return
}

// One line is cut into chunks of 16. Each then adds the sum of the totals before it.
// CHECK-LABEL: @chunks
// CHECK: %[[TOTALS:.*]] = tile.shared : !tile.shared<16xi32>
// CHECK: %[[A:.*]] = tile.shared
// CHECK: tile.parallel {{.*}} in (16)
// CHECK: %[[TOTAL:.*]] = scf.for %{{.*}} to %c16
// CHECK: tile.store %[[TOTAL]], %[[TOTALS]]
// CHECK: tile.parallel {{.*}} in (1)
// CHECK: tile.load %[[TOTALS]]
// CHECK: tile.parallel {{.*}} in (256)
// CHECK: %[[CHUNK:.*]] = arith.divui %{{.*}}, %c16
// CHECK: %[[BEFORE:.*]] = arith.subi %[[CHUNK]], %c1
// CHECK-NEXT: %[[START:.*]] = tile.load %[[TOTALS]][%[[BEFORE]]]
// CHECK-NEXT: %[[OWN:.*]] = tile.load %[[A]]
// CHECK-NEXT: arith.addi %[[START]], %[[OWN]]
func.func @chunks(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !long
    tile.cumsum %a along 0 to %a : !long to !long
  }
  return
}

// Any other tile is summed in a copy, floats in f32.
// CHECK-LABEL: @reversed_halves
// CHECK: %[[WORK:.*]] = tile.shared : !tile.shared<16xf32>
// CHECK: %[[F:.*]] = tile.fragment
// CHECK-NEXT: tile.copy %[[F]] to %[[WORK]]
// CHECK: %[[AT:.*]] = arith.subi %c15,
// CHECK-NEXT: tile.load %[[WORK]][%[[AT]]]
// CHECK: tile.copy %[[WORK]] to %[[F]]
func.func @reversed_halves(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !halves
    tile.cumsum %f along 0 to %f reverse : !halves to !halves
  }
  return
}

// The first chunk starts from the combiner's identity.
// CHECK-LABEL: @maximum
// CHECK-NOT: tile.scan
// CHECK: arith.maxsi
// CHECK: tile.parallel {{.*}} in (256)
// CHECK: %[[START:.*]] = tile.load {{.*}} pad(-2147483648 : i32)
// CHECK: arith.maxsi %[[START]]
func.func @maximum(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !long
    tile.scan max %a along 0 to %a : !long to !long
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  // expected-error @+1 {{needs --tile-specialize to run first}}
  tile.launch (%x) in (%n) threads(%n) {}
  return
}
