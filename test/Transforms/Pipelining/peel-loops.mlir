// RUN: tile-opt %s --tile-peel-loops --canonicalize | FileCheck %s

#mma = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 1>
#sum = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 2:d1*8], threads = [4:d1*2, 8:d0*1]>
!T = memref<?x?xf16>
!t = !tile.shared<16x16xf16, #tile.shared_layout<[16:d1*1, 16:d0*1], swizzle = 32>>
!sum = !tile.fragment<16x16xf32, #sum>
!ring = !tile.ring<3 x [!t]>

// Of the iterations at 1, 4, 7, 10 and 13, three prefetch an iteration 6 further on, and two form
// the epilogue.
// CHECK-LABEL: @steady_and_last_iterations
// CHECK: scf.for %{{.*}} = %c1 to %c10 step %c3 {
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: tile.produce
// CHECK: scf.for %{{.*}} = %c10 to %c15 step %c3 {
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: }
func.func @steady_and_last_iterations(%T: !T, %n: index) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %c15 = arith.constant 15 : index
  tile.launch (%x) in (%n) threads(32) {
    %ring = tile.ring by_threads at 0 : !ring
    %a = tile.shared at 2048 : !t
    %sum = tile.fragment : !sum
    scf.for %k = %c1 to %c15 step %c3 {
      tile.gemm %a, %a into %sum using(#mma) : !t, !t into !sum
      %ahead = arith.addi %k, %c6 : index
      %runs = arith.cmpi slt, %ahead, %c15 : index
      scf.if %runs {
        tile.produce %ring : !ring { ^bb0(%empty: !t): }
      }
    }
  }
  return
}

// With no matrix instructions, a second copy of the body would gain nothing.
// CHECK-LABEL: @no_gemm
// CHECK: scf.for
// CHECK: scf.if
// CHECK-NOT: scf.for
func.func @no_gemm(%n: index) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(32) {
    %ring = tile.ring by_threads at 0 : !ring
    scf.for %k = %x to %n step %c1 {
      %ahead = arith.addi %k, %c1 : index
      %runs = arith.cmpi slt, %ahead, %n : index
      scf.if %runs {
        tile.produce %ring : !ring { ^bb0(%empty: !t): }
      }
    }
  }
  return
}
