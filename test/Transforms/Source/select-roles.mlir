// RUN: tile-opt %s --tile-select-roles --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.on_threads --implicit-check-not=tile.sync_group

// CHECK-LABEL: @sides_that_wait
// CHECK: tile.on_threads 0 to 128 {
// CHECK-NEXT: tile.await_phase
// CHECK: tile.on_threads 128 to 160 {
// CHECK-NEXT: tile.arrive
func.func @sides_that_wait(%n: index) {
  %c128 = arith.constant 128 : index
  tile.launch (%x) in (%n) threads(160) manual {
    %ready = tile.mbarriers [32]
    tile.simt (%t) {
      %consumes = arith.cmpi ult, %t, %c128 : index
      scf.if %consumes {
        tile.await_phase %ready[%x] parity %x
      } else {
        tile.arrive %ready[%x]
      }
    }
  }
  return
}

// One side can run after the other, and all the threads of each barrier reach it.
// CHECK-LABEL: @sides_that_do_not
// CHECK: threads(128) {
// CHECK: scf.if
// CHECK-NEXT: tile.sync_threads
// CHECK-NEXT: else
// CHECK-NEXT: tile.sync_threads
func.func @sides_that_do_not(%n: index) {
  %c32 = arith.constant 32 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      %is_early = arith.cmpi ult, %t, %c32 : index
      scf.if %is_early {
        tile.sync_group %x threads 32
      } else {
        tile.sync_group %n threads 96
      }
    }
  }
  return
}

// The launch becomes manual, and the author's id moves past those of the roles.
// CHECK-LABEL: @named_barrier
// CHECK: threads(128) manual {
// CHECK: tile.on_threads 0 to 32 {
// CHECK: tile.sync_group %c9{{.*}} threads 128 arrive
// CHECK: tile.on_threads 32 to 128 {
// CHECK: tile.sync_group %c9{{.*}} threads 128{{$}}
func.func @named_barrier(%n: index) {
  %c2 = arith.constant 2 : index
  %c32 = arith.constant 32 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      %produces = arith.cmpi ult, %t, %c32 : index
      scf.if %produces {
        tile.sync_group %c2 threads 128 arrive
      } else {
        tile.sync_group %c2 threads 128
      }
    }
  }
  return
}

// Only the half of a condition that selects threads becomes a role.
// CHECK-LABEL: @conjunction
// CHECK-SAME: index, %[[GO:.*]]: i1)
// CHECK: tile.on_threads 0 to 128 {
// CHECK-NEXT: scf.if %[[GO]]
// CHECK-NEXT: tile.await_gemm
// CHECK: tile.on_threads 128 to 256
func.func @conjunction(%n: index, %go: i1) {
  %c128 = arith.constant 128 : index
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      %is_early = arith.cmpi ult, %t, %c128 : index
      %both = arith.andi %is_early, %go : i1
      scf.if %both {
        tile.await_gemm pending 0
      }
      tile.on_threads 128 to 256 {}
    }
  }
  return
}

// -----

func.func @unknown_id(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      // expected-error @below {{waits for threads of another branch, so its id must be a constant}}
      tile.sync_group %n threads 128 arrive
    }
  }
  return
}

// -----

func.func @part_of_a_warp(%n: index) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      // expected-error @below {{needs whole warps and a chip with roles; found 48 threads on sm_90a}}
      tile.sync_group %c1 threads 48 arrive
    }
  }
  return
}

// -----

func.func @too_many_ids(%n: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  tile.launch (%x) in (%n) threads(32) {
    tile.simt (%t) {
      tile.sync_group %c1 threads 32 arrive
      tile.sync_group %c2 threads 32
      tile.sync_group %c3 threads 32
      tile.sync_group %c4 threads 32
      tile.sync_group %c5 threads 32
      tile.sync_group %c6 threads 32
      tile.sync_group %c7 threads 32
      // expected-error @below {{needs one id too many; a kernel with roles may use 7}}
      tile.sync_group %c8 threads 32
    }
  }
  return
}
