// RUN: tile-opt %s --tile-expand-rings --split-input-file --verify-diagnostics | FileCheck %s

!t = !tile.shared<64xf32>
!map = !tile.tensor_map<64xf32, swizzle = 0>

// The slot is taken at the first use and released after the last. The tile itself is erased.
// CHECK-LABEL: @one_load
// CHECK-NEXT: tile.launch
// CHECK-NEXT: %[[RING:.*]] = tile.ring : !tile.ring<3 x [!tile.shared<64xf32>]>
// CHECK-NEXT: tile.pipelined %[[K:[a-z0-9_]+]]
// CHECK-NEXT: tile.produce %[[RING]] {tile.prefetch = 2 : i64}
// CHECK-NEXT: ^bb0(%[[EMPTY:[a-z0-9_]+]]:
// CHECK-NEXT: tile.tma_load %{{.*}}[%[[K]]] to %[[EMPTY]] along [0] :
// CHECK-NEXT: }
// CHECK-NEXT: arith.addi
// CHECK-NEXT: %[[FULL:.*]] = tile.consume %[[RING]]
// CHECK-NEXT: tile.load %[[FULL]]
// CHECK-NEXT: scf.if
// CHECK-NEXT: tile.load %[[FULL]]
// CHECK-NEXT: }
// CHECK-NEXT: tile.release %[[RING]] keep 0
// CHECK-NEXT: arith.muli
func.func @one_load(%map: !map, %n: index, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(3) {
      tile.tma_load %map[%k] to %a along [0] {tile.prefetch = 2} : !map to !t
      %before = arith.addi %k, %k : index
      %first = tile.load %a[%x] : !t
      scf.if %c {
        %last = tile.load %a[%n] : !t
      }
      %after = arith.muli %k, %k : index
    }
  }
  return
}

// Tiles that one statement uses first share a ring.
// CHECK-LABEL: @groups
// CHECK-DAG: %[[PAIR:.*]] = tile.ring : !tile.ring<2 x [!tile.shared<64xf32>, !tile.shared<64xf32>]>
// CHECK-DAG: %[[LATE:.*]] = tile.ring : !tile.ring<2 x [!tile.shared<64xf32>]>
// CHECK: %[[TILES:.*]]:2 = tile.consume %[[PAIR]]
// CHECK-NEXT: tile.copy %[[TILES]]#0 to %[[TILES]]#1
// CHECK-NEXT: tile.release %[[PAIR]]
// CHECK-NEXT: tile.consume %[[LATE]]
func.func @groups(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %b = tile.shared : !t
    %c = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.tma_load %map[%k] to %a along [0] {tile.prefetch = 1} : !map to !t
      tile.tma_load %map[%k] to %c along [0] {tile.prefetch = 1} : !map to !t
      tile.tma_load %map[%k] to %b along [0] {tile.prefetch = 1} : !map to !t
      tile.copy %a to %b : !t to !t
      %v = tile.load %c[%x] : !t
    }
  }
  return
}

// Loops in a row share a ring if their stages agree. An unused slot is still handed back.
// CHECK-LABEL: @loops_in_a_row
// CHECK-DAG: %[[TWO:.*]] = tile.ring : !tile.ring<2 x
// CHECK-DAG: %[[FOUR:.*]] = tile.ring : !tile.ring<4 x
// CHECK: tile.produce %[[TWO]]
// CHECK: tile.consume %[[TWO]]
// CHECK-NEXT: tile.release %[[TWO]]
// CHECK: tile.produce %[[TWO]]
// CHECK: tile.produce %[[FOUR]]
func.func @loops_in_a_row(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.tma_load %map[%k] to %a along [0] {tile.prefetch = 1} : !map to !t
    }
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.tma_load %map[%k] to %a along [0] {tile.prefetch = 1} : !map to !t
    }
    tile.pipelined %k = %x to %n step %n stages(4) {
      tile.tma_load %map[%k] to %a along [0] {tile.prefetch = 3} : !map to !t
    }
  }
  return
}

// The outer loop's loads would queue between the inner loop's, so each has its own ring.
// CHECK-LABEL: @nested_loops
// CHECK: %[[OUTER:.*]] = tile.ring
// CHECK: %[[INNER:.*]] = tile.ring
// CHECK: tile.produce %[[OUTER]]
// CHECK: tile.produce %[[INNER]]
func.func @nested_loops(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %i = %x to %n step %n stages(2) {
      tile.tma_load %map[%i] to %a along [0] {tile.prefetch = 1} : !map to !t
      tile.pipelined %k = %x to %n step %n stages(2) {
        tile.tma_load %map[%k] to %a along [0] {tile.prefetch = 1} : !map to !t
      }
    }
  }
  return
}

// Uses outside the loop, and loads that are not prefetched, keep their tiles.
// CHECK-LABEL: @tiles_that_stay
// CHECK: %[[A:.*]] = tile.shared
// CHECK: %[[B:.*]] = tile.shared
// CHECK: tile.release
// CHECK-NEXT: tile.tma_load {{.*}} to %[[B]] along
// CHECK: tile.fill %[[A]]
func.func @tiles_that_stay(%map: !map, %n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %b = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.tma_load %map[%k] to %a along [0] {tile.prefetch = 1} : !map to !t
      tile.tma_load %map[%k] to %b along [0] : !map to !t
    }
    tile.fill %a, %v : !t
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  // expected-error @+1 {{needs --tile-specialize to run first}}
  tile.launch (%x) in (%n) threads(%n) {}
  return
}

// -----

#one = #tile.fragment_layout<registers = [], threads = [128:d0*1]>
!T = memref<?xf32>
!t = !tile.shared<128xf32, #tile.shared_layout<[128:d0*1], swizzle = 0>>
!map = !tile.tensor_map<128xf32, swizzle = 0>

// Threads and TMA never fill one ring, even for one statement.
// CHECK-LABEL: @threads_and_tma
// CHECK-DAG: %[[COPIED:.*]] = tile.ring by_threads : !tile.ring<3 x
// CHECK-DAG: %[[LOADED:.*]] = tile.ring : !tile.ring<3 x
// CHECK: tile.produce %[[COPIED]] {tile.prefetch = 2 : i64}
// CHECK-NEXT: ^bb0(%[[EMPTY:[a-z0-9_]+]]:
// CHECK-NEXT: tile.parallel
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.store %{{.*}}, %[[EMPTY]]
// CHECK: tile.produce %[[LOADED]]
func.func @threads_and_tma(%n: index, %T: !T, %map: !map) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %b = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(3) {
      tile.parallel (%i) in (128) layout(#one) attributes {tile.prefetch = 2} {
        %v = tile.load %T[%i] : !T
        tile.store %v, %a[%i] : !t
      }
      tile.tma_load %map[%k] to %b along [0] {tile.prefetch = 2} : !map to !t
      tile.copy %a to %b : !t to !t
    }
  }
  return
}

// A slot is filled, taken and released under the condition of its load.
// CHECK-LABEL: @condition
// CHECK: scf.if
// CHECK-NEXT: tile.produce
// CHECK: tile.consume
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.release
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }
func.func @condition(%n: index, %map: !map, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      scf.if %c {
        tile.tma_load %map[%k] to %a along [0] {tile.prefetch = 1} : !map to !t
        %v = tile.load %a[%x] : !t
      }
    }
  }
  return
}
