// RUN: tile-opt %s --tile-split-grid --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.sync_grid

!T = memref<?xf32>
!f = !tile.fragment<4x8xf32>

// Both kernels have the grid and the threads. Arithmetic is done again, and needs no workspace.
// CHECK-LABEL: @two_kernels
// CHECK-NEXT: tile.launch (%{{.*}}) in (%arg0) threads(64)
// CHECK-NEXT: arith.addi
// CHECK-NEXT: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile.launch (%[[X:[a-z0-9_]+]]) in (%arg0) threads(64)
// CHECK-NEXT: %[[AT:.*]] = arith.addi %[[X]], %arg0
// CHECK-NEXT: tile.store %{{.*}}[%[[AT]]]
func.func @two_kernels(%n: index, %T: !T, %v: f32) {
  tile.launch (%x) in (%n) threads(64) {
    %at = arith.addi %x, %n : index
    tile.store %v, %T[%at] : !T
    tile.sync_grid
    tile.store %v, %T[%at] : !T
  }
  return
}

// A loaded value is passed in one cell for each block.
// CHECK-LABEL: @scalar
// CHECK: %[[CELLS:.*]] = tile.workspace(%{{.*}}) : memref<?xf32>
// CHECK: tile.launch
// CHECK: %[[V:.*]] = tile.load %arg1
// CHECK: tile.store %[[V]], %[[CELLS]]
// CHECK: tile.launch
// CHECK: %[[V:.*]] = tile.load %[[CELLS]]
// CHECK-NEXT: tile.store %[[V]], %arg1
func.func @scalar(%n: index, %T: !T) {
  tile.launch (%x) in (%n) threads(128) {
    %v = tile.load %T[%n] : !T
    tile.sync_grid
    tile.store %v, %T[%x] : !T
  }
  return
}

// A tile is saved by the kernel that writes it, and restored by the one that reads it.
// CHECK-LABEL: @live_tile
// CHECK: %[[SAVED:.*]] = tile.workspace(%{{.*}}) : memref<?x32xf32>
// CHECK: tile.launch
// CHECK-NOT: tile.load
// CHECK: tile.fill
// CHECK: tile.store %{{.*}}, %[[SAVED]]
// CHECK: tile.launch
// CHECK-NEXT: %[[F:.*]] = tile.fragment
// CHECK: %[[V:.*]] = tile.load %[[SAVED]]
// CHECK-NEXT: tile.store %[[V]], %[[F]]
// CHECK: tile.print
// CHECK-NEXT: }
func.func @live_tile(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    tile.fill %f, %v : !f
    tile.sync_grid
    tile.print "f" (%f : !f)
  }
  return
}

// A tile that is overwritten is not saved.
// CHECK-LABEL: @dead_tile
// CHECK-NOT: tile.workspace
// CHECK: tile.print
// CHECK: tile.launch
// CHECK-NEXT: tile.fragment
// CHECK-NEXT: tile.fill
func.func @dead_tile(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    tile.fill %f, %v : !f
    tile.print "f" (%f : !f)
    tile.sync_grid
    tile.fill %f, %v : !f
    tile.print "f" (%f : !f)
  }
  return
}

// A loop round a barrier moves to the host, and an empty piece launches nothing.
// CHECK-LABEL: @loop
// CHECK: %[[HAS_BLOCKS:.*]] = arith.cmpi sgt
// CHECK-NEXT: scf.if %[[HAS_BLOCKS]]
// CHECK-NEXT: scf.for %[[K:[a-z0-9_]+]]
// CHECK-NEXT: tile.launch
// CHECK-NEXT: tile.store %{{.*}}[%[[K]]]
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @loop(%n: index, %end: index, %T: !T, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.pipelined %k = %n to %end step %n stages(2) {
      tile.store %v, %T[%k] : !T
      tile.sync_grid
    }
  }
  return
}

// -----

func.func @loaded_condition(%n: index, %I: memref<?xi32>) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-note @+1 {{this is one}}
    %flag = tile.load %I[%n] : memref<?xi32>
    %wanted = arith.trunci %flag : i32 to i1
    scf.if %wanted {
      // expected-error @+1 {{is a barrier, so neither it nor the control flow round it may depend on a value that only the kernel knows}}
      tile.sync_grid
    }
  }
  return
}

// -----

func.func @bound_of_one_block(%n: index) {
  // expected-note @+1 {{this is one}}
  tile.launch (%x) in (%n) threads(128) {
    scf.for %k = %x to %n step %n {
      // expected-error @+1 {{may depend on a value that only the kernel knows}}
      tile.sync_grid
    }
  }
  return
}

// -----

func.func @threads_left(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-split-threads to run first}}
    tile.threads (%t) {
      tile.sync_grid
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
