// RUN: tile-opt %s --tile-split-sums --verify-diagnostics | FileCheck %s

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 8:d0*16]>
#wgmma = #tile.instruction<"wgmma", n = 64, rows = 2, columns = 1>
!a = !tile.shared<128x64xf16, #tile.shared_layout<[64:d1*1, 128:d0*1], swizzle = 128>>
!b = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!sum = !tile.fragment<128x64xf32, #accumulator>
!C = memref<?x?xf32>

// CHECK-LABEL: @asked_for
// CHECK: tile.launch (%[[BLOCK:.*]]) in {{.*}} threads(256) cluster [4] {
// CHECK: %[[X:.*]] = arith.divui %[[BLOCK]], %c4
// CHECK: %[[RANK:.*]] = arith.remui %[[BLOCK]], %c4
// CHECK: scf.if
// CHECK: tile.fill
// CHECK: %[[FIRST:.*]] = arith.muli %[[RANK]], %c64
// CHECK: tile.pipelined %{{.*}} = %[[FIRST]] to %{{.*}} step %c256
// CHECK: tile.cluster_sum %{{.*}} blocks 4
// CHECK: %[[IS_FIRST:.*]] = arith.cmpi eq, %[[RANK]]
// CHECK-NEXT: scf.if %[[IS_FIRST]]
// CHECK-NEXT: tile.copy %{{.*}} to %{{.*}}[%[[X]],
func.func @asked_for(%C: !C, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c8192 = arith.constant 8192 : index
  tile.launch (%x) in (%n) threads(256) splits(4) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %c0 to %n step %c64 stages(2) {
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
    }
    tile.copy %sum to %C[%x, %c0] : !sum to !C
  }
  return
}

// Clusters of more than two cannot fill the chip, so 32 blocks become 96 and not 128.
// CHECK-LABEL: @underfilled
// CHECK: cluster [3]
func.func @underfilled(%C: !C, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c8192 = arith.constant 8192 : index
  tile.launch (%x) in (%c32) threads(256) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %c0 to %c8192 step %c64 stages(2) {
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
    }
    tile.copy %sum to %C[%x, %c0] : !sum to !C
  }
  return
}

// CHECK-LABEL: @full
// CHECK-NOT: cluster
func.func @full(%C: !C, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c8192 = arith.constant 8192 : index
  tile.launch (%x) in (%c8192) threads(256) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %c0 to %c8192 step %c64 stages(2) {
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
    }
    tile.copy %sum to %C[%x, %c0] : !sum to !C
  }
  return
}

func.func @short(%C: !C, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c8192 = arith.constant 8192 : index
  tile.launch (%x) in (%c32) threads(256) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %c0 to %c64 step %c64 stages(2) {
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
    }
    tile.copy %sum to %C[%x, %c0] : !sum to !C
  }
  return
}

func.func @unknown(%C: !C, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c8192 = arith.constant 8192 : index
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %c0 to %c8192 step %c64 stages(2) {
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
    }
    tile.copy %sum to %C[%x, %c0] : !sum to !C
  }
  return
}

func.func @carries_more(%C: !C, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c8192 = arith.constant 8192 : index
  // expected-remark @+1 {{split-K is not applied, because the loop carries the 128x64xf32 fragment, which is not just a gemm accumulator}}
  tile.launch (%x) in (%n) threads(256) splits(2) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %c0 to %n step %c64 stages(2) {
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
      tile.copy %sum to %a : !sum to !a
    }
    tile.copy %sum to %C[%x, %c0] : !sum to !C
  }
  return
}

func.func @writes_first(%C: !C, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c8192 = arith.constant 8192 : index
  // expected-remark @+1 {{the kernel writes 'arg0' before the loop ends}}
  tile.launch (%x) in (%n) threads(256) splits(2) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.copy %sum to %C[%x, %c0] : !sum to !C
    tile.pipelined %k = %c0 to %n step %c64 stages(2) {
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
    }
    tile.copy %sum to %C[%x, %c0] : !sum to !C
  }
  return
}

func.func @other_obstacles(%C: !C, %n: index, %c: i1, %v: f16) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %huge = arith.constant 8589934592 : index
  // expected-remark @+1 {{the launch has no pipelined loop}}
  tile.launch (%x) in (%n) threads(256) splits(2) {
  }
  // expected-remark @+1 {{has no gemm}}
  tile.launch (%x) in (%n) threads(256) splits(2) {
    tile.pipelined %k = %c0 to %n step %c64 stages(2) {
    }
  }
  // expected-remark @+1 {{the last pipelined loop is inside 'scf.if'}}
  tile.launch (%x) in (%n) threads(256) splits(2) {
    %a = tile.shared : !a loc("a")
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    scf.if %c {
      tile.pipelined %k = %c0 to %n step %c64 stages(2) {
        tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
      }
    }
  }
  // expected-remark @+1 {{the loop's step is not a constant}}
  tile.launch (%x) in (%n) threads(256) splits(2) {
    %a = tile.shared : !a loc("a")
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %c0 to %n step %n stages(2) {
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
    }
  }
  // expected-remark @+1 {{the loop's step is 8589934592}}
  tile.launch (%x) in (%n) threads(256) splits(2) {
    %a = tile.shared : !a loc("a")
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %c0 to %n step %huge stages(2) {
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
    }
  }
  // expected-remark @+1 {{the kernel prints before the loop ends}}
  tile.launch (%x) in (%n) threads(256) splits(2) {
    %a = tile.shared : !a loc("a")
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %c0 to %n step %c64 stages(2) {
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
      tile.print "k" (%k : index)
    }
  }
  // expected-remark @+1 {{'a' is read after the loop, and is not just a gemm accumulator}}
  tile.launch (%x) in (%n) threads(256) splits(2) {
    %a = tile.shared : !a loc("a")
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %c0 to %n step %c64 stages(2) {
      tile.fill %a, %v : !a
      tile.gemm %a, %b into %sum using(#wgmma) : !a, !b into !sum
    }
    tile.copy %a to %C[%x, %c0] : !a to !C
  }
  return
}

module attributes {tile.target = "sm_80"} {
  func.func @ampere(%n: index) {
    // expected-remark @+1 {{split-K is not applied, because sm_80 has no clusters}}
    tile.launch (%x) in (%n) threads(256) splits(2) {}
    return
  }
}
