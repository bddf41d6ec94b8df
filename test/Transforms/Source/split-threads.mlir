// RUN: tile-opt %s --tile-split-threads --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.threads --implicit-check-not=tile.sync_threads

// CHECK-DAG: #[[$EACH:fragment[0-9]*]] = #tile.fragment_layout<registers = [], threads = [128:d0*1]>
// CHECK-DAG: #[[$ROWS:fragment[0-9]*]] = #tile.fragment_layout<registers = [4:d1*1], threads = [128:d0*1]>

!T = memref<?xf32>
!s = !tile.shared<128xf32>

// A barrier ends a loop. Arithmetic that the next one needs is done again.
// CHECK-LABEL: @recomputed
// CHECK-NEXT: tile.launch
// CHECK-NEXT: tile.parallel (%[[T:[a-z0-9_]+]]) in (128) layout(#[[$EACH]])
// CHECK-NEXT: arith.addi %[[T]], %[[T]]
// CHECK-NEXT: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile.parallel (%[[T:[a-z0-9_]+]]) in (128) layout(#[[$EACH]])
// CHECK-NEXT: %[[AT:.*]] = arith.addi %[[T]], %[[T]]
// CHECK-NEXT: tile.store %{{.*}}[%[[AT]]]
func.func @recomputed(%n: index, %T: !T, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %at = arith.addi %t, %t : index
      tile.store %v, %T[%at] : !T
      tile.sync_threads
      tile.store %v, %T[%at] : !T
    }
  }
  return
}

// Memory may have changed after the barrier, so a loaded value waits in a register.
// CHECK-LABEL: @kept
// CHECK: %[[CELLS:.*]] = tile.fragment : !tile.fragment<128xf32, #[[$EACH]]>
// CHECK-NEXT: tile.parallel (%[[T:[a-z0-9_]+]])
// CHECK-NEXT: %[[V:.*]] = tile.load %arg1[%[[T]]]
// CHECK-NEXT: tile.store %[[V]], %[[CELLS]][%[[T]]]
// CHECK: tile.parallel (%[[T:[a-z0-9_]+]])
// CHECK-NEXT: %[[V:.*]] = tile.load %[[CELLS]][%[[T]]]
// CHECK-NEXT: tile.store %[[V]], %arg1
func.func @kept(%n: index, %T: !T) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %v = tile.load %T[%t] : !T
      tile.sync_threads
      tile.store %v, %T[%t] : !T
    }
  }
  return
}

// A local array is one row of a fragment.
// CHECK-LABEL: @local
// CHECK: %[[OWN:.*]] = tile.fragment : !tile.fragment<128x4xf32, #[[$ROWS]]>
// CHECK: tile.parallel (%[[T:[a-z0-9_]+]])
// CHECK: tile.store %{{.*}}, %[[OWN]][%[[T]], %arg0]
func.func @local(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %own = tile.local : !tile.local<4xf32>
      tile.store %v, %own[%n] : !tile.local<4xf32>
    }
  }
  return
}

// A loop round a barrier is run by the block, and one with no barrier by each thread.
// An op of the whole block is a barrier.
// CHECK-LABEL: @control_flow
// CHECK: %[[COUNT:.*]] = arith.index_cast
// CHECK-NEXT: scf.for %{{.*}} to %[[COUNT]]
// CHECK-NEXT: tile.parallel (%[[T:[a-z0-9_]+]])
// CHECK-NEXT: scf.for %{{.*}} to %[[T]]
// CHECK-NEXT: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: tile.copy
func.func @control_flow(%n: index, %T: !T, %I: memref<?xi32>, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    tile.threads (%t) {
      %entry = tile.load %I[%x] : memref<?xi32>
      %count = arith.index_cast %entry : i32 to index
      scf.for %k = %x to %count step %n {
        scf.for %i = %x to %t step %n {
          tile.store %v, %a[%t] : !s
        }
        tile.copy %a to %T[%k] : !s to !T
      }
    }
  }
  return
}

// Only the block can run a pipelined loop.
// CHECK-LABEL: @pipelined
// CHECK-NEXT: tile.launch
// CHECK-NEXT: tile.pipelined
// CHECK-NEXT: tile.parallel
// CHECK-NEXT: tile.store
func.func @pipelined(%n: index, %T: !T, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      tile.pipelined %k = %x to %n step %n stages(2) {
        tile.store %v, %T[%t] : !T
      }
    }
  }
  return
}

// CHECK-LABEL: @barrier_of_the_block
// CHECK-NEXT: tile.launch
// CHECK-NEXT: }
func.func @barrier_of_the_block(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.sync_threads
  }
  return
}

// -----

func.func @divergent_barrier(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-note @+1 {{this is one}}
    tile.threads (%t) {
      %first = arith.cmpi ult, %t, %n : index
      scf.if %first {
        // expected-error @+1 {{is a barrier, so neither it nor the control flow round it may depend on a value that may differ between threads}}
        tile.sync_threads
      }
    }
  }
  return
}

// -----

func.func @divergent_operand(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    tile.threads (%t) {
      // expected-note @+1 {{this is one}}
      %old = tile.atomic add %v, %a[%x] : !tile.shared<8xf32>
      // expected-error @+1 {{may depend on a value that may differ between threads}}
      tile.fill %a, %old : !tile.shared<8xf32>
    }
  }
  return
}

// -----

func.func @large_local(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      // expected-error @+1 {{may have at most 7 dimensions and 1024 elements}}
      %own = tile.local : !tile.local<1025xf32>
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
