// RUN: tile-opt %s --tile-privatize-locals --split-input-file --verify-diagnostics | FileCheck %s

!a = !tile.local<4xf32>

// The inner loop fills every element before any is read.
// CHECK-LABEL: @scratch
// CHECK: tile.parallel
// CHECK-NEXT: %[[OWN:.*]] = tile.local
// CHECK: tile.store %{{.*}}, %[[OWN]]
// CHECK: tile.load %[[OWN]]
func.func @scratch(%n: index, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      %a = tile.local : !a
      tile.parallel (%i) in (8) {
        scf.for %k = %c0 to %c4 step %c1 {
          tile.store %v, %a[%k] : !a
        }
        %any = tile.load %a[%i] : !a
      }
    }
  }
  return
}

// CHECK-LABEL: @carried
// CHECK-COUNT-3: = tile.local
// CHECK-NOT: = tile.local
func.func @carried(%n: index, %v: f32, %c: i1) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      %read_first = tile.local : !a
      %read_later = tile.local : !a
      %written_at_times = tile.local : !a
      tile.pipelined %k = %x to %n step %n stages(2) {
        %old = tile.load %read_first[%c0] : !a
        tile.store %v, %read_first[%c0] : !a
        tile.store %v, %read_later[%c0] : !a
        scf.if %c {
          tile.store %v, %written_at_times[%c0] : !a
        }
        %either = tile.load %written_at_times[%c0] : !a
      }
      %last = tile.load %read_later[%c0] : !a
    }
  }
  return
}

// -----

func.func @not_flat() {
  // expected-error @below {{needs --tile-flatten-locals to run first}}
  %a = tile.local : !tile.local<f32>
  return
}
