// RUN: tile-opt %s --tile-take-turns --mlir-disable-threading --remarks-filter-missed=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=MISSED --implicit-check-not=remark: < %t

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 8:d0*16]>
#wgmma = #tile.instruction<"wgmma", n = 64, rows = 2, columns = 1>
!a = !tile.shared<128x64xf16, #tile.shared_layout<[64:d1*1, 128:d0*1], swizzle = 128>>
!b = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!sum = !tile.fragment<128x64xf32, #accumulator>
!ring = !tile.ring<1 x [!b]>

// CHECK-LABEL: @within_an_iteration
// CHECK: tile.pass_turn opening
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.take_turn
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: tile.pass_turn
// CHECK-NEXT: tile.fill
// CHECK-NEXT: }
// CHECK-NEXT: tile.take_turn closing
func.func @within_an_iteration(%n: index, %zero: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared at 0 : !a
    %b = tile.shared at 16384 : !b
    %ring = tile.ring at 24576 : !ring
    %sum = tile.fragment : !sum
    tile.roles threads [256] kinds [consumer] {
      scf.for %i = %x to %n step %n {
        tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
        tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
        tile.fill %sum, %zero : !sum
      }
    }
  }
  return
}

// CHECK-LABEL: @round_the_back_edge
// CHECK: tile.pass_turn opening
// CHECK-NEXT: tile.take_turn
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: tile.pass_turn
// CHECK-NEXT: tile.fill
// CHECK-NEXT: tile.take_turn
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: }
// CHECK-NEXT: tile.pass_turn
// CHECK-NEXT: tile.take_turn closing
func.func @round_the_back_edge(%n: index, %zero: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared at 0 : !a
    %b = tile.shared at 16384 : !b
    %ring = tile.ring at 24576 : !ring
    %sum = tile.fragment : !sum
    tile.roles threads [256] kinds [consumer] {
      scf.for %i = %x to %n step %n {
        tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
        tile.fill %sum, %zero : !sum
        tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
      }
    }
  }
  return
}

// CHECK-LABEL: @no_arithmetic
// CHECK-NOT: _turn
func.func @no_arithmetic(%n: index, %zero: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared at 0 : !a
    %b = tile.shared at 16384 : !b
    %ring = tile.ring at 24576 : !ring
    %sum = tile.fragment : !sum
    tile.roles threads [256] kinds [consumer] {
      scf.for %i = %x to %n step %n {
        tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
      }
    }
  }
  return
}

func.func @barrier(%n: index, %zero: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared at 0 : !a
    %b = tile.shared at 16384 : !b
    %ring = tile.ring at 24576 : !ring
    %sum = tile.fragment : !sum
    tile.roles threads [256] kinds [consumer] {
      // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}ping-pong is not applied, because the warpgroups meet at a barrier in every iteration
      scf.for %i = %x to %n step %n {
        tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
        tile.fill %sum, %zero : !sum
        tile.barrier
      }
    }
  }
  return
}

func.func @one_slot(%n: index, %zero: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared at 0 : !a
    %b = tile.shared at 16384 : !b
    %ring = tile.ring at 24576 : !ring
    %sum = tile.fragment : !sum
    tile.roles threads [256] kinds [consumer] {
      // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}it needs {{[23]}} stages of {{.*}}, not {{[12]}}
      scf.for %i = %x to %n step %n {
        tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
        tile.fill %sum, %zero : !sum
        tile.release %ring keep 0 : !ring
      }
    }
  }
  return
}

func.func @own_loads(%n: index, %zero: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared at 0 : !a
    %b = tile.shared at 16384 : !b
    %ring = tile.ring at 24576 : !ring
    %sum = tile.fragment : !sum
    tile.roles threads [256] kinds [consumer] {
      // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}the warpgroups load {{.*}} themselves
      scf.for %i = %x to %n step %n {
        tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
        tile.fill %sum, %zero : !sum
        tile.produce %ring : !ring { ^bb0(%empty: !b): }
      }
    }
  }
  return
}
