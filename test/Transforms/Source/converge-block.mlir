// RUN: tile-opt %s --tile-converge-block --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.thread_return --implicit-check-not=tile.count_threads

!s = !tile.shared<128xf32>

// Only the per-thread code keeps the condition.
// CHECK-LABEL: @tile_op
// CHECK: %[[EARLY:.*]] = arith.cmpi
// CHECK: scf.if %[[EARLY]]
// CHECK-NEXT: tile.print "before"
// CHECK-NEXT: }
// CHECK-NEXT: tile.fill
// CHECK-NEXT: scf.if %[[EARLY]]
// CHECK-NEXT: tile.print "after"
func.func @tile_op(%n: index, %v: f32) {
  %c32 = arith.constant 32 : index
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    tile.simt (%t) {
      %is_early = arith.cmpi ult, %t, %c32 : index
      scf.if %is_early {
        tile.print "before" (%t : index)
        tile.fill %a, %v : !s
        tile.print "after" (%t : index)
      }
    }
  }
  return
}

// CHECK-LABEL: @no_thread_is_selected
// CHECK-NOT: tile.fill
func.func @no_thread_is_selected(%n: index, %v: f32) {
  %c128 = arith.constant 128 : index
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    tile.simt (%t) {
      %is_absent = arith.cmpi uge, %t, %c128 : index
      scf.if %is_absent {
        tile.fill %a, %v : !s
      }
    }
  }
  return
}

// A loop remembers which threads share it, and an arrival how many they are.
// CHECK-LABEL: @selected_threads
// CHECK-NOT: scf.if
// CHECK: tile.parallel {{.*}} {tile.end_thread = 128 : i64, tile.first_thread = 96 : i64}
// CHECK: tile.arrive {{.*}} count %c32
func.func @selected_threads(%n: index) {
  %c96 = arith.constant 96 : index
  tile.launch (%x) in (%n) threads(128) manual {
    %ready = tile.mbarriers [32]
    tile.simt (%t) {
      %is_late = arith.cmpi uge, %t, %c96 : index
      scf.if %is_late {
        tile.parallel (%i) in (64) {}
        tile.arrive %ready[%x]
      }
    }
  }
  return
}

// The threads are not known, so the block enters the branch if it counts any.
// CHECK-LABEL: @barrier
// CHECK: %[[ACTIVE:.*]] = arith.cmpi ult
// CHECK: tile.reduce add
// CHECK: %[[ANY:.*]] = arith.cmpi ne
// CHECK-NEXT: scf.if %[[ANY]]
// CHECK-NEXT: tile.sync_threads
// CHECK-NEXT: scf.if %[[ACTIVE]]
// CHECK-NEXT: tile.print "after"
func.func @barrier(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      %is_active = arith.cmpi ult, %t, %n : index
      scf.if %is_active {
        tile.sync_threads
        tile.print "after" (%t : index)
      }
    }
  }
  return
}

// A flag guards the later iterations, and what follows the loop.
// CHECK-LABEL: @return
// CHECK: tile.store %true, %[[RUNS:.*]][] : !tile.local<i1>
// CHECK-NEXT: scf.for
// CHECK-NEXT: %[[STILL:.*]] = tile.load %[[RUNS]][]
// CHECK-NEXT: scf.if %[[STILL]]
// CHECK: tile.store %false, %[[RUNS]][]
// CHECK: %[[STILL:.*]] = tile.load %[[RUNS]][]
// CHECK-NEXT: scf.if %[[STILL]]
// CHECK-NEXT: tile.print "rest"
func.func @return(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      scf.for %k = %x to %n step %n {
        %is_done = arith.cmpi ult, %t, %k : index
        scf.if %is_done {
          tile.thread_return
        }
      }
      tile.print "rest" (%t : index)
    }
  }
  return
}

// CHECK-LABEL: @count
// CHECK: %[[VOTE:.*]] = arith.extui
// CHECK-NEXT: tile.store %[[VOTE]], %[[VOTES:.*]][%{{.*}}] : !tile.fragment<128xi32>
// CHECK-NEXT: tile.reduce add %[[VOTES]] along 0 into %[[TOTAL:.*]] clear
// CHECK: %[[COUNT:.*]] = tile.load %[[TOTAL]]
// CHECK-NEXT: tile.print "count" (%[[COUNT]]
func.func @count(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      %is_active = arith.cmpi ult, %t, %n : index
      %count = tile.count_threads %is_active
      tile.print "count" (%count : i32)
    }
  }
  return
}

// -----

func.func @roles_in_place(%n: index) {
  tile.launch (%x) in (%n) threads(128) manual {
    tile.simt (%t) {
      // expected-error @below {{needs --tile-partition-roles to run first}}
      tile.on_threads 0 to 32 {}
    }
  }
  return
}

// -----

// The selected threads wait for one another between the store and the load.
// CHECK-LABEL: @hazard_in_a_branch
// CHECK: tile.store
// CHECK: tile.sync_threads
// CHECK: tile.load
func.func @hazard_in_a_branch(%n: index) {
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %one = arith.constant 1.0 : f32
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !tile.shared<64xf32>
    tile.simt (%t) {
      %selected = arith.cmpi ult, %t, %c64 : index
      scf.if %selected {
        tile.store %one, %s[%t] : !tile.shared<64xf32>
        %other = arith.subi %c63, %t : index
        %v = tile.load %s[%other] : !tile.shared<64xf32>
        tile.print "v" (%v : f32)
      }
    }
  }
  return
}
