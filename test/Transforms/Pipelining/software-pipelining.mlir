// RUN: tile-opt %s --tile-skew-loops --split-input-file --verify-diagnostics | FileCheck %s

!t = !tile.shared<64xf32>
!ring = !tile.ring<3 x [!t]>
!map = !tile.tensor_map<64xf32, swizzle = 0>

// Prefetches recompute their indices, and are all predicated. Arguments may be so large that
// prefetching would overflow, so this loop counts its iterations.
// CHECK-LABEL: @prefetch_distance
// CHECK-SAME: %[[FROM:[a-z0-9_]+]]: index, %[[TO:[a-z0-9_]+]]: index, %[[STEP:[a-z0-9_]+]]: index)
// CHECK: %[[COUNT:.*]] = arith.ceildivui %{{.*}}, %[[STEP]]
// CHECK: %[[DISTANCE:.*]] = arith.constant 2 : index
// CHECK: scf.for %[[EARLY:[a-z0-9_]+]] = %c0{{.*}} to %[[DISTANCE]] step %c1
// CHECK: %[[RUNS:.*]] = arith.cmpi slt, %{{.*}}, %[[COUNT]]
// CHECK-NEXT: scf.if %[[RUNS]]
// CHECK: %[[COUNTER:.*]] = arith.addi %{{.*}}, %[[FROM]]
// CHECK-NEXT: %[[AT:.*]] = arith.subi %[[TO]], %[[COUNTER]]
// CHECK-NEXT: tile.produce %{{[a-z0-9_]+}} fresh :
// CHECK: tile.tma_load %{{.*}}[%[[AT]]]

// CHECK: scf.for %[[K:[a-z0-9_]+]] = %c0{{.*}} to %[[COUNT]] step %c1
// CHECK-NEXT: %[[TESTED:.*]] = arith.addi %[[K]], %[[DISTANCE]]
// CHECK-NEXT: %[[RUNS:.*]] = arith.cmpi slt, %[[TESTED]], %[[COUNT]]
// CHECK-NEXT: scf.if %[[RUNS]]
// CHECK-NEXT: %[[AHEAD:.*]] = arith.addi %[[K]], %[[DISTANCE]]
// CHECK-NEXT: %[[OFFSET:.*]] = arith.muli %[[AHEAD]], %[[STEP]]
// CHECK-NEXT: %[[COUNTER:.*]] = arith.addi %[[OFFSET]], %[[FROM]]
// CHECK-NEXT: %[[AT:.*]] = arith.subi %[[TO]], %[[COUNTER]]
// CHECK-NEXT: tile.produce %{{[a-z0-9_]+}} :
// CHECK: tile.tma_load %{{.*}}[%[[AT]]]
// CHECK-NOT: tile.produce
// CHECK: tile.consume
func.func @prefetch_distance(%map: !map, %from: index, %to: index, %step: index) {
  tile.launch (%x) in (%to) threads(128) {
    %ring = tile.ring : !ring
    tile.pipelined %k = %from to %to step %step stages(3) {
      %at = arith.subi %to, %k : index
      tile.produce %ring {tile.prefetch = 2} : !ring {
      ^bb0(%empty: !t):
        tile.tma_load %map[%at] to %empty along [0] : !map to !t
      }
      %full = tile.consume %ring : !ring
      tile.release %ring keep 0 : !ring
    }
  }
  return
}

// With a prefetch distance of 0, the loop only becomes a plain one.
// CHECK-LABEL: @distance_of_zero
// CHECK: tile.ring
// CHECK-NEXT: arith.constant 64
// CHECK-NEXT: scf.for %[[K:[a-z0-9_]+]]
// CHECK-NEXT: tile.produce %{{[a-z0-9_]+}} :
// CHECK: tile.tma_load %{{.*}}[%[[K]]]
func.func @distance_of_zero(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    %step = arith.constant 64 : index
    tile.pipelined %k = %x to %n step %step stages(1) {
      tile.produce %ring {tile.prefetch = 0} : !ring {
      ^bb0(%empty: !t):
        tile.tma_load %map[%k] to %empty along [0] : !map to !t
      }
    }
  }
  return
}

// A prefetch recomputes its own condition.
// CHECK-LABEL: @condition
// CHECK: scf.for
// CHECK: scf.if
// CHECK: %[[EARLY:.*]] = arith.addi
// CHECK: %[[WANTED:.*]] = arith.cmpi ne, %[[EARLY]],
// CHECK-NEXT: scf.if %[[WANTED]]
// CHECK-NEXT: tile.produce
// CHECK: scf.for %[[K:[a-z0-9_]+]]
// CHECK: scf.if
// CHECK: %[[AHEAD:.*]] = arith.addi %[[K]],
// CHECK: %[[WANTED:.*]] = arith.cmpi ne, %[[AHEAD]],
// CHECK-NEXT: scf.if %[[WANTED]]
// CHECK-NEXT: tile.produce
// CHECK: %[[WANTED:.*]] = arith.cmpi ne, %[[K]],
// CHECK-NEXT: scf.if %[[WANTED]]
// CHECK-NEXT: tile.consume
func.func @condition(%n: index, %map: !map) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    %step = arith.constant 64 : index
    tile.pipelined %k = %x to %n step %step stages(3) {
      %wanted = arith.cmpi ne, %k, %x : index
      scf.if %wanted {
        tile.produce %ring {tile.prefetch = 2} : !ring {
        ^bb0(%empty: !t):
          tile.tma_load %map[%k] to %empty along [0] : !map to !t
        }
        %full = tile.consume %ring : !ring
      }
    }
  }
  return
}

// -----

!t = !tile.shared<64xi32>
!ring = !tile.ring<2 x [!t]>
!map = !tile.tensor_map<64xi32, swizzle = 0>

func.func @changing_index(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    %table = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      %entry = tile.load %table[%k] : !t
      %at = arith.index_cast %entry : i32 to index
      // expected-error @+1 {{cannot be prefetched, because its indices depend on the 64xi32 shared tile, which the loop may write}}
      tile.produce %ring {tile.prefetch = 1} : !ring {
      ^bb0(%empty: !t):
        tile.tma_load %map[%at] to %empty along [0] : !map to !t
      }
      tile.store %entry, %table[%n] : !t
    }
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
!ring = !tile.ring<3 x [!t]>

// Every iteration commits a group, even past the end, so the group that is awaited is always the
// last but one.
// CHECK-LABEL: @groups_of_copies
// CHECK: %[[RING:.*]] = tile.ring
// CHECK: scf.for
// CHECK: scf.if
// CHECK: tile.produce %[[RING]] :
// CHECK: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: tile.commit_copies
// CHECK-NEXT: }
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.await_copies pending 1 fill %[[RING]]
// CHECK: scf.if
// CHECK: tile.produce %[[RING]] fresh :
// CHECK: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: tile.commit_copies
// CHECK-NEXT: tile.consume %[[RING]]
func.func @groups_of_copies(%n: index, %T: !T) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring by_threads : !ring
    %step = arith.constant 64 : index
    tile.pipelined %k = %x to %n step %step stages(3) {
      tile.produce %ring {tile.prefetch = 2} : !ring {
      ^bb0(%empty: !t):
        tile.parallel (%i) in (128) layout(#one) {
          %v = tile.load %T[%i] : !T
          tile.store %v, %empty[%i] : !t
        }
      }
      %full = tile.consume %ring : !ring
      tile.release %ring keep 0 : !ring
    }
  }
  return
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 1>
!t = !tile.shared<16x16xf16>
!sum = !tile.fragment<16x16xf32>
!ring = !tile.ring<3 x [!t]>

// Copies with an iteration to spare start after the gemm, and others before it.
// CHECK-LABEL: @copies_and_gemm
// CHECK: tile.await_copies pending 1
// CHECK: tile.gemm
// CHECK: tile.produce
// CHECK: tile.commit_copies
// CHECK-NEXT: tile.release
// CHECK: tile.await_copies pending 0
// CHECK: tile.produce
// CHECK: tile.gemm
func.func @copies_and_gemm(%n: index) {
  tile.launch (%x) in (%n) threads(32) {
    %ring = tile.ring by_threads : !ring
    %sum = tile.fragment : !sum
    tile.pipelined %k = %x to %n step %n stages(3) {
      tile.produce %ring {tile.prefetch = 2} : !ring { ^bb0(%empty: !t): }
      %full = tile.consume %ring : !ring
      tile.gemm %full, %full into %sum using(#mma) : !t, !t into !sum
      tile.release %ring keep 0 : !ring
    }
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.produce %ring {tile.prefetch = 1} : !ring { ^bb0(%empty: !t): }
      %full = tile.consume %ring : !ring
      tile.gemm %full, %full into %sum using(#mma) : !t, !t into !sum
      tile.release %ring keep 0 : !ring
    }
  }
  return
}
