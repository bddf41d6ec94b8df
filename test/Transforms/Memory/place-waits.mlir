// RUN: tile-opt %s --tile-place-waits --split-input-file --verify-diagnostics | FileCheck %s

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
#wgmma = #tile.instruction<"wgmma", n = 64, rows = 1, columns = 1>
#mma = #tile.instruction<"mma.sync", n = 8, rows = 4, columns = 1>
!T = memref<?x?xf16>
!registers = !tile.fragment<64x64xf16, #accumulator>
!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!sum = !tile.fragment<64x64xf32, #accumulator>
!map = !tile.tensor_map<64x64xf16, swizzle = 128>
!ring = !tile.ring<2 x [!s]>
!single = !tile.ring<1 x [!s]>

// Each load has a signal, and is awaited before its first use or at the end.
// CHECK-LABEL: @loads
// CHECK: tile.tma_load {{.*}} to %[[A:[a-z0-9_]+]] along [0, 1] signal %[[FIRST:[a-z0-9_]+]]
// CHECK-NEXT: tile.tma_load {{.*}} to %[[B:[a-z0-9_]+]] along [0, 1] signal %[[SECOND:[a-z0-9_]+]]
// CHECK-NEXT: arith.addi
// CHECK-NEXT: tile.await_load %[[SECOND]], %[[B]]
// CHECK-NEXT: tile.load %[[B]]
// CHECK-NEXT: tile.await_load %[[FIRST]], %[[A]]
// CHECK-NEXT: }
func.func @loads(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %b = tile.shared at 8192 : !s
    tile.tma_load %map[%x, %x] to %a along [0, 1] : !map to !s
    tile.tma_load %map[%x, %x] to %b along [0, 1] : !map to !s
    %i = arith.addi %x, %x : index
    %v = tile.load %b[%i, %i] : !s
  }
  return
}

// A store must have read its bytes before another tile reuses them.
// CHECK-LABEL: @reused_bytes
// CHECK: tile.tma_store %[[A:[a-z0-9_]+]] {{.*}} async
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.await_store %[[A]] : !tile.shared<64x64xf16, #shared>{{$}}
// CHECK-NEXT: tile.fill
func.func @reused_bytes(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %b = tile.shared at 4096 : !s
    tile.tma_store %a to %map[%x, %x] along [0, 1] : !s to !map
    %v = tile.load %a[%x, %x] : !s
    tile.fill %b, %v : !s
  }
  return
}

// If the tensor may be touched again, the wait covers the write too.
// CHECK-LABEL: @tensor_used_again
// CHECK: %[[MAP:.*]] = tile.tensor_map
// CHECK: tile.await_store {{.*}} to %[[MAP]]
// CHECK-NEXT: tile.load
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.tma_store
// CHECK-NEXT: tile.await_store {{.*}} to %[[MAP]]
func.func @tensor_used_again(%T: !T, %n: index) {
  %map = tile.tensor_map %T : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    tile.tma_store %a to %map[%x, %x] along [0, 1] : !s to !map
    %v = tile.load %T[%x, %x] : !T
    scf.for %k = %x to %n step %n {
      tile.tma_store %a to %map[%k, %x] along [0, 1] : !s to !map
    }
  }
  return
}

// Gemms that add to one accumulator need no wait between them, but one that clears it does.
// CHECK-LABEL: @chain
// CHECK: tile.gemm %[[A:[a-z0-9_]+]], %[[A]] into %[[SUM:[a-z0-9_]+]] using({{.*}}) async
// CHECK-NEXT: tile.gemm {{.*}} async
// CHECK-NEXT: tile.await_gemm pending 0 retire %[[A]], %[[SUM]] :
// CHECK-NEXT: tile.gemm {{.*}} clear
// CHECK-NEXT: tile.await_gemm pending 0
func.func @chain(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    tile.gemm %a, %a into %sum using(#wgmma) : !s, !s into !sum
    tile.gemm %a, %a into %sum using(#wgmma) : !s, !s into !sum
    tile.gemm %a, %a into %sum clear using(#wgmma) : !s, !s into !sum
  }
  return
}

// Overwriting the older gemm's operand leaves the newer one, and its accumulator, in flight.
// CHECK-LABEL: @partial_wait
// CHECK: tile.gemm %[[A:[a-z0-9_]+]],
// CHECK-NEXT: tile.gemm %[[B:[a-z0-9_]+]], %[[B]] into %[[SUM:[a-z0-9_]+]]
// CHECK-NEXT: tile.await_gemm pending 1 retire %[[A]] :
// CHECK-NEXT: tile.fill %[[A]]
// CHECK-NEXT: tile.await_gemm pending 0 retire %[[B]], %[[SUM]] :
func.func @partial_wait(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %b = tile.shared at 8192 : !s
    %sum = tile.fragment : !sum
    tile.gemm %a, %a into %sum using(#wgmma) : !s, !s into !sum
    tile.gemm %b, %b into %sum using(#wgmma) : !s, !s into !sum
    tile.fill %a, %v : !s
  }
  return
}

// CHECK-LABEL: @scalar_gemm
// CHECK-NOT: {{async|await}}
func.func @scalar_gemm(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    tile.gemm %a, %a into %sum : !s, !s into !sum
  }
  return
}

// The gemm crosses the back edge, so its slot is released an iteration late, and last after the loop.
// CHECK-LABEL: @across_iterations
// CHECK: %[[RING:.*]] = tile.ring
// CHECK: tile.gemm {{.*}} into %[[SUM:[a-z0-9_]+]] {{.*}} async
// CHECK-NEXT: tile.await_gemm pending 1{{$}}
// CHECK-NEXT: tile.release %[[RING]] keep 1
// CHECK-NEXT: }
// CHECK-NEXT: tile.await_gemm pending 0 retire %[[RING]], %[[SUM]]
// CHECK-NEXT: tile.release %[[RING]] keep 0
func.func @across_iterations(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring at 0 : !ring
    %sum = tile.fragment : !sum
    tile.roles threads [128, 32] kinds [consumer, producer] {
      scf.for %k = %x to %n step %n {
        %a = tile.consume %ring : !ring
        tile.gemm %a, %a into %sum using(#wgmma) : !s, !s into !sum
        tile.release %ring keep 0 : !ring
      }
    }, {
      tile.produce %ring : !ring {
      ^bb0(%empty: !s):
      }
    }
  }
  return
}

// Holding the only slot would starve the producer.
// CHECK-LABEL: @one_slot
// CHECK: tile.gemm
// CHECK-NEXT: tile.await_gemm pending 0
// CHECK-NEXT: tile.release %{{.*}} keep 0
// CHECK-NOT: tile.release
func.func @one_slot(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring at 0 : !single
    %sum = tile.fragment : !sum
    tile.roles threads [128, 32] kinds [consumer, producer] {
      scf.for %k = %x to %n step %n {
        %a = tile.consume %ring : !single
        tile.gemm %a, %a into %sum using(#wgmma) : !s, !s into !sum
        tile.release %ring keep 0 : !single
      }
    }, {
      tile.produce %ring : !single {
      ^bb0(%empty: !s):
      }
    }
  }
  return
}

// Without a producer role, the same threads must refill the slot.
// CHECK-LABEL: @no_producer
// CHECK: tile.gemm
// CHECK-NEXT: tile.await_gemm pending 0
// CHECK-NEXT: tile.release %{{.*}} keep 0
// CHECK-NOT: tile.release
func.func @no_producer(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring at 0 : !ring
    %sum = tile.fragment : !sum
    scf.for %k = %x to %n step %n {
      %a = tile.consume %ring : !ring
      tile.gemm %a, %a into %sum using(#wgmma) : !s, !s into !sum
      tile.release %ring keep 0 : !ring
    }
  }
  return
}

// The next iteration overwrites the operand, so the gemm ends within its own.
// CHECK-LABEL: @conflict_on_the_next_iteration
// CHECK: tile.gemm
// CHECK-NEXT: tile.await_gemm pending 0
// CHECK-NEXT: }
// CHECK-NEXT: }
func.func @conflict_on_the_next_iteration(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    scf.for %k = %x to %n step %n {
      tile.fill %a, %v : !s
      tile.gemm %a, %a into %sum using(#wgmma) : !s, !s into !sum
    }
  }
  return
}

// A gemm under a condition is awaited under it.
// CHECK-LABEL: @conditional_gemm
// CHECK: tile.gemm
// CHECK-NEXT: tile.await_gemm pending 0
// CHECK-NOT: tile.await_gemm
func.func @conditional_gemm(%n: index, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    scf.for %k = %x to %n step %n {
      scf.if %c {
        tile.gemm %a, %a into %sum using(#wgmma) : !s, !s into !sum
      }
    }
  }
  return
}

// CHECK-LABEL: @mma_sync
// CHECK: tile.gemm
// CHECK-NOT: {{async|await}}
func.func @mma_sync(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    tile.gemm %a, %a into %sum using(#mma) : !s, !s into !sum
  }
  return
}

// A gemm in flight still reads the registers of its A.
// CHECK-LABEL: @operand_in_registers
// CHECK: tile.gemm %[[A:[a-z0-9_]+]],
// CHECK-NEXT: tile.await_gemm pending 0 retire %[[A]],
// CHECK-NEXT: tile.fill %[[A]]
func.func @operand_in_registers(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.fragment : !registers
    %b = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    tile.gemm %a, %b into %sum using(#wgmma) : !registers, !s into !sum
    tile.fill %a, %v : !registers
  }
  return
}

// -----

func.func @not_placed(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-allocate-shared to run first}}
    %a = tile.shared : !tile.shared<8xf32, #tile.shared_layout<[8:d0*1], swizzle = 0>>
  }
  return
}
