// RUN: tile-opt %s --tile-lower-simt --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.simt --implicit-check-not=tile.sync_threads

!T = memref<?xf32>
!s = !tile.shared<128xf32>

// CHECK-LABEL: @nothing_depends_on_the_thread
// CHECK-NEXT: tile.launch
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile.parallel
func.func @nothing_depends_on_the_thread(%n: index, %T: !T, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      tile.store %v, %T[%x] : !T
      tile.parallel (%i) in (8) {
        %old = tile.atomic add %v, %T[%i] : !T
      }
    }
  }
  return
}

// Only another thread's element is a hazard, and only in a tile.
// CHECK-LABEL: @hazards
// CHECK: tile.threads
// CHECK: tile.store
// CHECK: tile.load
// CHECK-NEXT: tile.sync_threads
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile.load
func.func @hazards(%n: index, %T: !T, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    tile.simt (%t) {
      %at = arith.addi %t, %n : index
      tile.store %v, %a[%at] : !s
      %again = arith.addi %t, %n : index
      %own = tile.load %a[%again] : !s
      %other = tile.load %a[%t] : !s
      tile.store %other, %T[%t] : !T
      %unordered = tile.load %T[%at] : !T
    }
  }
  return
}

// A barrier goes where all threads pass: not into the branch, but between the iterations.
// CHECK-LABEL: @iterations
// CHECK: scf.for
// CHECK: scf.if
// CHECK: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile.sync_threads
// CHECK-NEXT: }
func.func @iterations(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    tile.simt (%t) {
      scf.for %k = %x to %n step %n {
        %is_active = arith.cmpi ult, %t, %k : index
        scf.if %is_active {
          %at = arith.addi %t, %k : index
          %v = tile.load %a[%at] : !s
          tile.store %v, %a[%t] : !s
        }
      }
    }
  }
  return
}

// The first thread makes a uniform store, with the loads that only it needs, and a uniform print.
// CHECK-LABEL: @once
// CHECK: tile.atomic
// CHECK: %[[FIRST:.*]] = arith.cmpi eq
// CHECK-NEXT: tile.sync_threads
// CHECK-NEXT: scf.if %[[FIRST]]
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile.sync_threads
// CHECK: scf.if
// CHECK-NEXT: tile.print
func.func @once(%n: index, %T: !T, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      %old = tile.atomic add %v, %T[%x] : !T
      %sum = tile.load %T[%x] : !T
      tile.store %sum, %T[%n] : !T
      tile.print "done"
    }
  }
  return
}

// CHECK-LABEL: @distributed
// CHECK: tile.threads (%[[T:.*]]) {
// CHECK-NEXT: tile.sync_threads
// CHECK: scf.for %[[K:.*]] = %c0 to %c2
// CHECK: %[[BASE:.*]] = arith.muli %[[K]], %c128
// CHECK-NEXT: %[[NUMBER:.*]] = arith.addi %[[BASE]], %[[T]]
// CHECK: arith.cmpi ult, %[[NUMBER]], %c150
// CHECK: tile.print
// CHECK: tile.sync_threads
// CHECK-NEXT: scf.for %{{.*}} to %[[T]]
func.func @distributed(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      tile.parallel (%i, %j) in (3, 50) {
        tile.print "runs on" (%i, %j, %t : index, index, index)
      }
      tile.pipelined %k = %x to %t step %n stages(2) {}
    }
  }
  return
}

// With a layout, thread t runs the iterations 2t and 2t + 1.
// CHECK-LABEL: @given_layout
// CHECK: tile.threads (%[[T:.*]]) {
// CHECK-NEXT: tile.sync_threads
// CHECK: %[[OWN:.*]] = arith.remui %[[T]], %c128
// CHECK: %[[FIRST:.*]] = arith.muli %[[OWN]], %c2
// CHECK: scf.for %{{.*}} to %c2
// CHECK: %[[I:.*]] = arith.addi %[[FIRST]],
// CHECK: tile.print "pair" (%[[I]], %[[T]]
// CHECK: tile.sync_threads
func.func @given_layout(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      tile.parallel (%i) in (256) layout(#tile.fragment_layout<registers = [2:d0*1], threads = [128:d0*2]>) {
        tile.print "pair" (%i, %t : index, index)
      }
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) {
    tile.simt (%t) {
      %is_low = arith.cmpi ult, %t, %n : index
      scf.if %is_low {
        // expected-error @below {{neither it nor a loop or branch round it may depend on the thread}}
        tile.parallel (%i) in (8) {}
      }
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared : !tile.shared<8xf32>
    tile.simt (%t) {
      // expected-note @below {{each thread gets its own result of this atomic}}
      %old = tile.atomic add %v, %T[%x] : memref<?xf32>
      // expected-error @below {{may depend on the thread}}
      tile.fill %a, %old : !tile.shared<8xf32>
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared : !tile.shared<8xf32>
    tile.simt (%t) {
      // expected-note @below {{each thread has its own such array}}
      %large = tile.local : !tile.local<65xf32>
      %first = tile.load %large[%x] : !tile.local<65xf32>
      // expected-error @below {{may depend on the thread}}
      tile.fill %a, %first : !tile.shared<8xf32>
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      // expected-error @below {{needs --tile-partition-roles to run first}}
      tile.on_threads 0 to 128 {}
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) {
    tile.simt (%t) {
      tile.parallel (%i) in (8) {
        // expected-error @below {{needs --tile-normalize-loops to run first}}
        tile.parallel (%j) in (8) {}
      }
    }
  }
  return
}
