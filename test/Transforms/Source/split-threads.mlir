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

// A branch that both stores and decides a barrier's loop is run by the block.
// CHECK-LABEL: @uniform_result
// CHECK: %[[COUNT:.*]] = scf.if
// CHECK-NEXT: tile.parallel
// CHECK-NEXT: tile.store
// CHECK: scf.for %{{.*}} to %[[COUNT]]
func.func @uniform_result(%n: index, %T: !T, %v: f32, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %count = scf.if %c -> index {
        tile.store %v, %T[%t] : !T
        scf.yield %n : index
      } else {
        scf.yield %x : index
      }
      scf.for %k = %x to %count step %n {
        tile.sync_threads
      }
    }
  }
  return
}

// A value that differs by thread goes round a barrier's loop in a register.
// CHECK-LABEL: @carried
// CHECK: scf.for
// CHECK-NEXT: tile.parallel (%[[T:[a-z0-9_]+]])
// CHECK-NEXT: tile.load %[[SUM:.*]][%[[T]]] : !tile.fragment
// CHECK: tile.parallel
// CHECK: %[[NEW:.*]] = arith.addf
// CHECK-NEXT: tile.store %[[NEW]], %[[SUM]][
func.func @carried(%n: index, %T: !T, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %total = scf.for %k = %x to %n step %n iter_args(%sum = %v) -> f32 {
        %term = tile.load %T[%t] : !T
        %new = arith.addf %sum, %term : f32
        tile.sync_threads
        scf.yield %new : f32
      }
      tile.store %total, %T[%t] : !T
    }
  }
  return
}

// No fragment holds bools.
// CHECK-LABEL: @flag
// CHECK: tile.fragment : !tile.fragment<128xi8, #[[$EACH]]>
func.func @flag(%n: index, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %flag = tile.local : !tile.local<i1>
      tile.store %c, %flag[] : !tile.local<i1>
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

// -----

func.func @not_lowered(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-lower-simt to run first}}
    tile.simt (%t) {}
  }
  return
}
