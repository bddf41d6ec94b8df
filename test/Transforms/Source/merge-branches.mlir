// RUN: tile-opt %s --tile-merge-branches --tile-simplify | FileCheck %s

!T = memref<?xf32>
!t = !tile.shared<128xf32>

// CHECK-LABEL: @two_origins
// CHECK:      %[[FIRST:.*]] = arith.select %arg2, %[[K:.*]], %arg1
// CHECK-NEXT: tile.copy %arg0[%[[FIRST]]]
// CHECK-NEXT: }
func.func @two_origins(%T: !T, %n: index, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      scf.if %c {
        tile.copy %T[%k] to %a : !T to !t
      } else {
        tile.copy %T[%n] to %a : !T to !t
      }
    }
  }
  return
}

// CHECK-LABEL: @value_or_constant
// CHECK:      %[[LOADED:.*]] = tile.load
// CHECK-NEXT: %[[CHOSEN:.*]] = arith.select %{{.*}}, %[[LOADED]], %cst
// CHECK-NEXT: tile.store %[[CHOSEN]]
func.func @value_or_constant(%T: !T, %n: index) {
  %zero = arith.constant 0.0 : f32
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.parallel (%i) in (128) {
        %inside = arith.cmpi slt, %i, %k : index
        scf.if %inside {
          %v = tile.load %T[%i] : !T
          tile.store %v, %a[%i] : !t
        } else {
          tile.store %zero, %a[%i] : !t
        }
      }
    }
  }
  return
}

// The address may be null, so the load keeps its guard.
// CHECK-LABEL: @pointer
// CHECK:      %[[CHOSEN:.*]] = scf.if
// CHECK-NEXT: tile.load
// CHECK:      tile.store %[[CHOSEN]]
func.func @pointer(%address: i64, %n: index, %c: i1) {
  %zero = arith.constant 0.0 : f32
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %T = tile.tensor_at %address : i64 to memref<128xf32>
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.parallel (%i) in (128) {
        scf.if %c {
          %v = tile.load %T[%i] : memref<128xf32>
          tile.store %v, %a[%i] : !t
        } else {
          tile.store %zero, %a[%i] : !t
        }
      }
    }
  }
  return
}

// The arms fill different tiles, or store to different elements. A division keeps its guard.
// CHECK-LABEL: @kept
// CHECK-COUNT-3: scf.if
// CHECK-NEXT: arith.divui
func.func @kept(%T: !T, %n: index, %c: i1, %d: i1, %e: i1) {
  %zero = arith.constant 0.0 : f32
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %b = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      scf.if %c {
        tile.copy %T[%k] to %a : !T to !t
      } else {
        tile.copy %T[%k] to %b : !T to !t
      }
      scf.if %d {
        tile.store %zero, %a[%k] : !t
      } else {
        tile.store %zero, %a[%x] : !t
      }
      scf.if %e {
        %at = arith.divui %n, %k : index
        tile.copy %T[%at] to %a : !T to !t
      } else {
        tile.copy %T[%k] to %a : !T to !t
      }
    }
  }
  return
}
