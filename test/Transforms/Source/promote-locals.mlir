// RUN: tile-opt %s --tile-promote-locals --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not="= tile.local"

!v = !tile.local<1xi32>

// A kernel sees what the host's variable holds when it starts.
// CHECK-LABEL: @host
// CHECK: scf.for {{.*}} iter_args(%[[OLD:.*]] = %c0_i32)
// CHECK: %[[NEW:.*]] = scf.if
// CHECK: %[[SUM:.*]] = arith.addi %[[OLD]]
// CHECK-NEXT: scf.yield %[[SUM]]
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield %[[OLD]]
// CHECK: tile.print "count" (%[[NEW]]
// CHECK: scf.yield %[[NEW]]
func.func @host(%n: index, %c: i1, %one: i32) {
  %c0 = arith.constant 0 : index
  %count = tile.local : !v
  scf.for %k = %c0 to %n step %n {
    scf.if %c {
      %old = tile.load %count[%c0] : !v
      %new = arith.addi %old, %one : i32
      tile.store %new, %count[%c0] : !v
    }
    tile.launch (%x) in (%n) threads(128) {
      %now = tile.load %count[%c0] : !v
      tile.print "count" (%now : i32)
    }
  }
  return
}

// CHECK-LABEL: @while
// CHECK: %[[LAST:.*]] = scf.while (%[[GO:.*]] = %{{.*}}) : (i1) -> i1
// CHECK: scf.condition(%[[GO]]) %[[GO]]
// CHECK: scf.yield %arg0
// CHECK: return %[[LAST]]
func.func @while(%c: i1) -> i1 {
  %c0 = arith.constant 0 : index
  %flag = tile.local : !tile.local<1xi1>
  scf.while : () -> () {
    %go = tile.load %flag[%c0] : !tile.local<1xi1>
    scf.condition(%go)
  } do {
    tile.store %c, %flag[%c0] : !tile.local<1xi1>
    scf.yield
  }
  %last = tile.load %flag[%c0] : !tile.local<1xi1>
  return %last : i1
}

// CHECK-LABEL: @run_time_index
// CHECK: %[[PAD:.*]] = arith.constant -1
// CHECK: %[[FIRST:.*]] = arith.select %{{.*}}, %c0_i32, %[[PAD]]
// CHECK: %[[ANY:.*]] = arith.select %{{.*}}, %arg1, %[[FIRST]]
// CHECK: return %[[ANY]]
func.func @run_time_index(%i: index, %value: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %a = tile.local : !tile.local<2xi32>
  tile.store %value, %a[%c1] : !tile.local<2xi32>
  %any = tile.load %a[%i] pad(-1 : i32) : !tile.local<2xi32>
  return %any : i32
}

// Arrays that are large or differ by thread stay, and a pipelined loop may carry those.
// CHECK-LABEL: @kernel
// CHECK: = tile.local : !tile.local<1xi32>
// CHECK-NEXT: = tile.local : !tile.local<65xi32>
// CHECK-NEXT: tile.pipelined
// CHECK: scf.for {{.*}} iter_args
func.func @kernel(%n: index, %value: i32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      %same = tile.local : !v loc("same")
      %own = tile.local : !v
      %large = tile.local : !tile.local<65xi32>
      tile.pipelined %k = %x to %n step %n stages(2) {
        tile.store %value, %own[%t] : !v
        tile.store %value, %large[%k] : !tile.local<65xi32>
      }
      tile.pipelined %k = %x to %n step %n stages(2) {
        tile.store %value, %same[%k] : !v
      }
    }
  }
  return
}

// -----

func.func @unstructured(%i: index, %value: i32) {
  %a = tile.local : !tile.local<1xi32>
  affine.for %k = 0 to 4 {
    // expected-error @below {{cannot reach a local array through control flow other than}}
    tile.store %value, %a[%i] : !tile.local<1xi32>
  }
  return
}

// -----

// The offset follows from the counter, and the sum lives in a fragment.
// CHECK-LABEL: @pipelined
// CHECK: %[[CELL:.*]] = tile.fragment : !tile.fragment<1xf32>
// CHECK: tile.pipelined %[[K:[a-z0-9]+]] =
// CHECK: %[[DONE:.*]] = arith.index_cast{{.*}} %[[K]]
// CHECK: arith.muli %[[DONE]], %c64
// CHECK: tile.copy
// CHECK: tile.store %{{.*}}, %[[CELL]]
func.func @pipelined(%X: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : i64
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !tile.shared<64xf32>
    tile.simt (%t) {
      %offset = tile.local : !tile.local<1xi64>
      %sum = tile.local : !tile.local<1xf32>
      tile.pipelined %k = %c0 to %n step %c1 stages(2) {
        %own = tile.load %offset[%c0] : !tile.local<1xi64>
        %at = arith.index_cast %own : i64 to index
        tile.copy %X[%at] to %s : memref<?xf32> to !tile.shared<64xf32>
        %next = arith.addi %own, %c64 : i64
        tile.store %next, %offset[%c0] : !tile.local<1xi64>
        %old = tile.load %sum[%c0] : !tile.local<1xf32>
        %term = tile.load %s[%c0] : !tile.shared<64xf32>
        %new = arith.addf %old, %term : f32
        tile.store %new, %sum[%c0] : !tile.local<1xf32>
      }
    }
  }
  return
}
