// RUN: tile-opt %s --tile-converge-warps --split-input-file --verify-diagnostics | FileCheck %s

// The warp enters if any lane would, and the other lanes vote no.
// CHECK-LABEL: @branch
// CHECK: %[[ACTIVE:.*]] = arith.cmpi ult
// CHECK: %[[ENTERING:.*]] = tile.ballot %[[ACTIVE]]
// CHECK: %[[ANY:.*]] = arith.cmpi ne, %[[ENTERING]], %c0
// CHECK-NEXT: scf.if %[[ANY]]
// CHECK: %[[VOTE:.*]] = arith.select %[[ACTIVE]], %arg1, %false
// CHECK-NEXT: tile.ballot %[[VOTE]]
// CHECK-NEXT: scf.if %[[ACTIVE]]
// CHECK-NEXT: tile.print
func.func @branch(%n: index, %yes: i1) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %is_active = arith.cmpi ult, %t, %n : index
      scf.if %is_active {
        %lanes = tile.ballot %yes
        tile.print "lanes" (%lanes : i64)
      }
    }
  }
  return
}

// CHECK-LABEL: @whole_warps
// CHECK: %[[EARLY:.*]] = arith.cmpi
// CHECK-NEXT: scf.if %[[EARLY]]
// CHECK-NEXT: tile.sync_warp
func.func @whole_warps(%n: index) {
  %c64 = arith.constant 64 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %is_early = arith.cmpi ult, %t, %c64 : index
      scf.if %is_early {
        tile.sync_warp
      }
    }
  }
  return
}

// The loop goes on while any lane is active.
// CHECK-LABEL: @loop
// CHECK: scf.while
// CHECK: %[[LANES:.*]] = tile.ballot %[[ACTIVE:.*]]
// CHECK: %[[ANY:.*]] = arith.cmpi ne, %[[LANES]], %c0
// CHECK-NEXT: scf.condition(%[[ANY]]) %[[ACTIVE]],
// CHECK: tile.sync_warp
func.func @loop(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      scf.for %k = %t to %n step %n {
        tile.sync_warp
      }
    }
  }
  return
}

// They match no lane, and give a reduction its identity.
// CHECK-LABEL: @inactive_lanes
// CHECK: %[[ACTIVE:.*]] = arith.cmpi ult
// CHECK: scf.if
// CHECK-NEXT: %[[LANES:.*]] = tile.ballot %[[ACTIVE]]
// CHECK-NEXT: %[[PEERS:.*]] = tile.match
// CHECK-NEXT: arith.andi %[[PEERS]], %[[LANES]]
// CHECK: %[[TERM:.*]] = arith.select %[[ACTIVE]], %arg1, %c2147483647
// CHECK: tile.reduce_lanes min %[[TERM]]
func.func @inactive_lanes(%n: index, %v: i32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %is_active = arith.cmpi ult, %t, %n : index
      scf.if %is_active {
        %peers = tile.match %v : i32
        %least = tile.reduce_lanes min %v : i32
      }
    }
  }
  return
}
