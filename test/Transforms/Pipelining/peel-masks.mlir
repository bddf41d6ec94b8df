// RUN: tile-opt %s --tile-peel-masks --mlir-disable-threading --remarks-filter-missed=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=MISSED --implicit-check-not=remark: < %t

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 8:d0*16]>
#wgmma = #tile.instruction<"wgmma", n = 64, rows = 2, columns = 1>
!a = !tile.shared<128x64xf16, #tile.shared_layout<[64:d1*1, 128:d0*1], swizzle = 128>>
!b = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!sum = !tile.fragment<128x64xf32, #accumulator>

// Without its mask, the start of the sum is the gemm's own clear.
// CHECK-LABEL: @masked_at_the_end
// CHECK: scf.for %{{.*}} = %{{.*}} to %[[MIDDLE:.*]] step
// CHECK-NEXT: tile.gemm {{.*}} clear
// CHECK: scf.for %{{.*}} = %[[MIDDLE]] to
// CHECK: arith.select
// CHECK: tile.gemm %{{.*}} into %{{[0-9]+}} using
func.func @masked_at_the_end(%n: index, %last: index) {
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %hidden = arith.constant 0xFF800000 : f32
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared at 0 : !a
    %b = tile.shared at 16384 : !b
    %sum = tile.fragment : !sum
    scf.for %k = %x to %n step %c64 {
      tile.parallel (%i, %j) in (128, 64) layout(#accumulator) {
        %key = arith.addi %k, %j : index
        %is_seen = arith.cmpi sle, %key, %last : index
        %start = arith.select %is_seen, %zero, %hidden : f32
        tile.store %start, %sum[%i, %j] : !sum
      }
      tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
    }
  }
  return
}

// CHECK-LABEL: @masked_at_the_start
// CHECK: scf.for %{{.*}} = %{{.*}} to %[[MIDDLE:.*]] step
// CHECK-NEXT: tile.parallel
// CHECK: scf.for %{{.*}} = %[[MIDDLE]] to
// CHECK-NEXT: tile.gemm {{.*}} clear
func.func @masked_at_the_start(%n: index, %last: index) {
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %hidden = arith.constant 0xFF800000 : f32
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared at 0 : !a
    %b = tile.shared at 16384 : !b
    %sum = tile.fragment : !sum
    scf.for %k = %x to %n step %c64 {
      tile.parallel (%i, %j) in (128, 64) layout(#accumulator) {
        %key = arith.addi %k, %j : index
        %is_seen = arith.cmpi ugt, %key, %last : index
        %start = arith.select %is_seen, %zero, %hidden : f32
        tile.store %start, %sum[%i, %j] : !sum
      }
      tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
    }
  }
  return
}

// CHECK-LABEL: @not_a_sum
// CHECK: scf.for
// CHECK-NOT: scf.for
func.func @not_a_sum(%n: index, %last: index) {
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %hidden = arith.constant 0xFF800000 : f32
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared at 0 : !a
    %b = tile.shared at 16384 : !b
    %sum = tile.fragment : !sum
    scf.for %k = %x to %n step %c64 {
      tile.parallel (%i, %j) in (128, 64) layout(#accumulator) {
        %key = arith.muli %k, %j : index
        %is_seen = arith.cmpi sle, %key, %last : index
        %start = arith.select %is_seen, %zero, %hidden : f32
        tile.store %start, %sum[%i, %j] : !sum
      }
      tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
    }
  }
  return
}

// CHECK-LABEL: @both_ends
// CHECK: scf.for
// CHECK-NOT: arith.cmpi sle
// CHECK: arith.cmpi sgt
// CHECK: scf.for
func.func @both_ends(%n: index, %last: index) {
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %hidden = arith.constant 0xFF800000 : f32
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared at 0 : !a
    %b = tile.shared at 16384 : !b
    %sum = tile.fragment : !sum
    scf.for %k = %x to %n step %c64 {
      tile.parallel (%i, %j) in (128, 64) layout(#accumulator) {
        %key = arith.addi %k, %j : index
        %is_seen = arith.cmpi sle, %key, %last : index
        %start = arith.select %is_seen, %zero, %hidden : f32
        // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}every iteration applies this mask, because the one at {{.*}} hides
        %is_near = arith.cmpi sgt, %key, %n : index
        %both = arith.select %is_near, %start, %hidden : f32
        tile.store %both, %sum[%i, %j] : !sum
      }
      tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
    }
  }
  return
}
