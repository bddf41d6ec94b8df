// RUN: tile-opt %s --tile-delay-gemms --mlir-disable-threading --remarks-filter-missed=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=MISSED --implicit-check-not=remark: < %t

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 8:d0*16]>
#wgmma = #tile.instruction<"wgmma", n = 64, rows = 2, columns = 1>
!a = !tile.shared<128x64xf16, #tile.shared_layout<[64:d1*1, 128:d0*1], swizzle = 128>>
!b = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!sum = !tile.fragment<128x64xf32, #accumulator>
!halves = !tile.fragment<128x64xf16, #accumulator>
!large = !tile.fragment<128x256xf32, #tile.fragment_layout<registers = [128:d1*1],
                                                           threads = [2:d1*128, 128:d0*1]>>
!ring1 = !tile.ring<1 x [!b]>
!ring2 = !tile.ring<2 x [!b]>

// CHECK-LABEL: @delayed
// CHECK: scf.if
// CHECK:   tile.gemm {{.*}} clear
// CHECK:   tile.copy
// CHECK:   %[[SECOND:.*]] = arith.addi
// CHECK:   scf.for %{{.*}} = %[[SECOND]] to
// CHECK-NEXT: tile.consume %[[KEYS:[0-9]+]]
// CHECK-NEXT: tile.gemm {{.*}} clear
// CHECK-NEXT: tile.consume %[[VALUES:[0-9]+]]
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: tile.release %[[VALUES]]
// CHECK-NEXT: tile.release %[[KEYS]]
// CHECK-NEXT: tile.copy
// CHECK-NEXT: }
// CHECK-NEXT: tile.consume %[[VALUES]]
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: tile.release %[[VALUES]]
// CHECK-NEXT: }
// CHECK-NEXT: }, {
func.func @delayed(%n: index, %zero: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %q = tile.shared : !a
    %keys = tile.ring : !ring2
    %values = tile.ring : !ring2
    %scores = tile.fragment : !sum
    %weights = tile.fragment : !halves
    %out = tile.fragment : !sum
    tile.roles threads [256, 32] kinds [consumer, producer] {
      scf.for %i = %x to %n step %n {
        %k = tile.consume %keys : !ring2
        tile.gemm %q, %k into %scores clear using(#wgmma) : !a, !b into !sum
        tile.release %keys keep 0 : !ring2
        tile.copy %scores to %weights : !sum to !halves
        %v = tile.consume %values : !ring2
        tile.gemm %weights, %v into %out using(#wgmma) : !halves, !b into !sum
        tile.release %values keep 0 : !ring2
      }
    }, { tile.barrier }
  }
  return
}

// CHECK-LABEL: @one_stage
// CHECK-NOT: scf.if
func.func @one_stage(%n: index, %zero: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %q = tile.shared : !a
    %keys = tile.ring : !ring1
    %values = tile.ring : !ring1
    %scores = tile.fragment : !sum
    %weights = tile.fragment : !halves
    %out = tile.fragment : !sum
    tile.roles threads [256, 32] kinds [consumer, producer] {
      scf.for %i = %x to %n step %n {
        %k = tile.consume %keys : !ring1
        tile.gemm %q, %k into %scores clear using(#wgmma) : !a, !b into !sum
        tile.release %keys keep 0 : !ring1
        tile.copy %scores to %weights : !sum to !halves
        %v = tile.consume %values : !ring1
        // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}it needs 2 stages of {{.*}}, not 1
        tile.gemm %weights, %v into %out using(#wgmma) : !halves, !b into !sum
        tile.release %values keep 0 : !ring1
      }
    }, { tile.barrier }
  }
  return
}

func.func @result_in_use(%n: index, %zero: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %q = tile.shared : !a
    %keys = tile.ring : !ring2
    %values = tile.ring : !ring2
    %scores = tile.fragment : !sum
    %weights = tile.fragment : !halves
    %out = tile.fragment : !sum
    tile.roles threads [256, 32] kinds [consumer, producer] {
      scf.for %i = %x to %n step %n {
        tile.copy %out to %scores : !sum to !sum
        %k = tile.consume %keys : !ring2
        tile.gemm %q, %k into %scores clear using(#wgmma) : !a, !b into !sum
        tile.release %keys keep 0 : !ring2
        tile.copy %scores to %weights : !sum to !halves
        %v = tile.consume %values : !ring2
        // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}it uses {{.*}} fragment, which the next iteration touches first
        tile.gemm %weights, %v into %out using(#wgmma) : !halves, !b into !sum
        tile.release %values keep 0 : !ring2
      }
    }, { tile.barrier }
  }
  return
}

func.func @too_few_registers(%n: index, %zero: f32) {
  tile.launch (%x) in (%n) threads(256) {
    %q = tile.shared : !a
    %keys = tile.ring : !ring2
    %values = tile.ring : !ring2
    %scores = tile.fragment : !sum
    %weights = tile.fragment : !halves
    %out = tile.fragment : !sum
    %other = tile.fragment : !large
    %more = tile.fragment : !sum
    tile.roles threads [256, 32] kinds [consumer, producer] {
      scf.for %i = %x to %n step %n {
        tile.copy %other to %other : !large to !large
        tile.copy %more to %more : !sum to !sum
        %k = tile.consume %keys : !ring2
        tile.gemm %q, %k into %scores clear using(#wgmma) : !a, !b into !sum
        tile.release %keys keep 0 : !ring2
        tile.copy %scores to %weights : !sum to !halves
        %v = tile.consume %values : !ring2
        // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}consumer threads would need about {{[0-9]+}} registers
        tile.gemm %weights, %v into %out using(#wgmma) : !halves, !b into !sum
        tile.release %values keep 0 : !ring2
      }
    }, { tile.barrier }
  }
  return
}
