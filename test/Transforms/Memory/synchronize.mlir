// RUN: tile-opt %s --tile-synchronize --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.barrier --implicit-check-not=tile.proxy_fence

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
#wgmma = #tile.instruction<"wgmma", n = 64, rows = 1, columns = 1>
#mma = #tile.instruction<"mma.sync", n = 8, rows = 4, columns = 1>
!T = memref<?x?xf16>
!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!sum = !tile.fragment<64x64xf32, #accumulator>
!map = !tile.tensor_map<64x64xf16, swizzle = 128>
!ring = !tile.ring<2 x [!s]>

// Read after write, write after read and write after write need a barrier. Two reads do not.
// CHECK-LABEL: @hazards
// CHECK: tile.fill
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.fill
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.store
func.func @hazards(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    tile.fill %a, %v : !s
    %first = tile.load %a[%x, %x] : !s
    %second = tile.load %a[%x, %n] : !s
    tile.fill %a, %v : !s
    tile.store %v, %a[%x, %x] : !s
  }
  return
}

// Tiles conflict by their bytes, and fragments never do.
// CHECK-LABEL: @bytes
// CHECK-COUNT-4: tile.fill
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.fill
func.func @bytes(%n: index, %v: f16, %w: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %apart = tile.shared at 8192 : !s
    %overlapping = tile.shared at 15360 : !s
    %sum = tile.fragment : !sum
    tile.fill %sum, %w : !sum
    tile.fill %sum, %w : !sum
    tile.fill %a, %v : !s
    tile.fill %apart, %v : !s
    tile.fill %overlapping, %v : !s
  }
  return
}

// Different arguments do not overlap, but a block may read back what it has written.
// CHECK-LABEL: @tensors
// CHECK: tile.store
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
func.func @tensors(%T: !T, %U: !T, %n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    tile.store %v, %T[%x, %x] : !T
    %other = tile.load %U[%x, %x] : !T
    %same = tile.load %T[%x, %x] : !T
  }
  return
}

// A parallel loop is one step, so no barrier stands where threads diverge.
// CHECK-LABEL: @parallel_loop
// CHECK: tile.barrier
// CHECK-NEXT: tile.parallel
func.func @parallel_loop(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    tile.fill %a, %v : !s
    tile.parallel (%i, %j) in (64, 64) layout(#accumulator) {
      %old = tile.load %a[%i, %j] : !s
      tile.store %old, %a[%i, %j] : !s
    }
  }
  return
}

// The write at the end of an iteration meets the read at the start of the next.
// CHECK-LABEL: @back_edge
// CHECK: scf.for
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.fill
func.func @back_edge(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    scf.for %k = %x to %n step %n {
      %v = tile.load %a[%k, %k] : !s
      tile.fill %a, %v : !s
    }
  }
  return
}

// The hazard of a write before a loop is resolved once, not in every iteration.
// CHECK-LABEL: @before_a_loop
// CHECK: tile.barrier
// CHECK-NEXT: scf.for
func.func @before_a_loop(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    tile.fill %a, %v : !s
    scf.for %k = %x to %n step %n {
      %w = tile.load %a[%k, %k] : !s
    }
  }
  return
}

// A barrier in a loop or a branch may not run.
// CHECK-LABEL: @skipped_barriers
// CHECK: scf.for
// CHECK-NEXT: tile.barrier
// CHECK: scf.if
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: }
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
func.func @skipped_barriers(%n: index, %v: f16, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    tile.fill %a, %v : !s
    scf.for %k = %x to %n step %n {
      tile.barrier
    }
    scf.if %c {
      tile.barrier
    }
    %w = tile.load %a[%x, %x] : !s
  }
  return
}

func.func private @unknown()

// An op that declares no effects may touch anything.
// CHECK-LABEL: @unknown_op
// CHECK: tile.load
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: call @unknown
func.func @unknown_op(%T: !T, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %v = tile.load %T[%x, %x] : !T
    func.call @unknown() : () -> ()
  }
  return
}

// A barrier alone does not order a write before wgmma. The gemm's read counts from its wait.
// CHECK-LABEL: @async_gemm
// CHECK: tile.fill
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.proxy_fence{{$}}
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.await_gemm
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.fill
func.func @async_gemm(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    tile.fill %a, %v : !s
    tile.barrier
    tile.gemm %a, %a into %sum using(#wgmma) async : !s, !s into !sum
    tile.barrier
    tile.await_gemm pending 0 retire %a, %sum : !s, !sum
    tile.fill %a, %v : !s
  }
  return
}

// TMA reads back what threads have stored. Every thread sees an awaited load.
// CHECK-LABEL: @global_scratch
// CHECK: tile.store
// CHECK-NEXT: tile.proxy_fence global
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.tma_load
// CHECK-NEXT: tile.await_load
// CHECK-NEXT: tile.load
func.func @global_scratch(%T: !T, %n: index, %v: f16) {
  %map = tile.tensor_map %T : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %signal = tile.signal
    tile.store %v, %T[%x, %x] : !T
    tile.tma_load %map[%x, %x] to %a along [0, 1] signal %signal : !map to !s
    tile.await_load %signal, %a : !s
    %w = tile.load %a[%x, %x] : !s
  }
  return
}

// Only the issuing thread waits for a store.
// CHECK-LABEL: @awaited_store
// CHECK: tile.await_store
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.fill
func.func @awaited_store(%map: !map, %n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    tile.tma_store %a to %map[%x, %x] along [0, 1] async : !s to !map
    tile.await_store %a : !s
    tile.fill %a, %v : !s
  }
  return
}

// One lane releases a slot, even an unused one, so the others must have left their wait.
// CHECK-LABEL: @unused_slot
func.func @unused_slot(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring at 0 : !ring
    // CHECK: tile.consume
    // CHECK-NEXT: tile.barrier warp
    // CHECK-NEXT: tile.release
    %full = tile.consume %ring : !ring
    tile.release %ring keep 0 : !ring
  }
  return
}

// Only the lane that issued a store has awaited it, and another one releases the slot.
// CHECK-LABEL: @stored_slot
func.func @stored_slot(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring at 0 : !ring
    %full = tile.consume %ring : !ring
    tile.tma_store %full to %map[%x, %x] along [0, 1] async : !s to !map
    // CHECK: tile.await_store
    // CHECK-NEXT: tile.barrier warp
    // CHECK-NEXT: tile.release
    tile.await_store %full : !s
    tile.release %ring keep 0 : !ring
  }
  return
}

// A ring orders its own slots. A warp that has read one itself needs a warp barrier before the
// release.
// CHECK-LABEL: @rings
func.func @rings(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring at 0 : !ring
    %sum = tile.fragment : !sum
    %first = tile.consume %ring : !ring
    tile.gemm %first, %first into %sum using(#wgmma) async : !s, !s into !sum
    // CHECK: tile.await_gemm
    // CHECK-NEXT: tile.release
    tile.await_gemm pending 0 retire %first, %sum : !s, !sum
    tile.release %ring keep 0 : !ring
    %second = tile.consume %ring : !ring
    // CHECK: tile.load
    // CHECK-NEXT: tile.proxy_fence{{$}}
    // CHECK-NEXT: tile.barrier warp
    // CHECK-NEXT: tile.release
    // CHECK-NEXT: tile.produce
    %v = tile.load %second[%x, %x] : !s
    tile.release %ring keep 0 : !ring
    tile.produce %ring : !ring {
    ^bb0(%empty: !s):
      tile.tma_load %map[%x, %x] to %empty along [0, 1] : !map to !s
    }
  }
  return
}

// A ring's protocol knows nothing of the tile that had its bytes before.
// CHECK-LABEL: @ring_reuses_bytes
// CHECK: tile.load
// CHECK-NEXT: tile.proxy_fence{{$}}
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.produce
func.func @ring_reuses_bytes(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 8192 : !s
    %ring = tile.ring at 0 : !ring
    %v = tile.load %a[%x, %x] : !s
    tile.produce %ring : !ring {
    ^bb0(%empty: !s):
      tile.tma_load %map[%x, %x] to %empty along [0, 1] : !map to !s
    }
  }
  return
}

// One barrier shows each thread the copies of the others. The release needs none.
// CHECK-LABEL: @copies_for_threads
// CHECK: tile.await_copies
// CHECK-NEXT: tile.barrier{{$}}
// CHECK-NEXT: tile.consume
func.func @copies_for_threads(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring by_threads at 0 : !ring
    tile.await_copies pending 0 fill %ring : !ring
    %full = tile.consume %ring : !ring
    %v = tile.load %full[%x, %x] : !s
    tile.release %ring keep 0 : !ring
  }
  return
}

// A fresh slot is not the one that the threads read. Any other may be.
// CHECK-LABEL: @fresh_slot
// CHECK: tile.load
// CHECK-NEXT: tile.produce %{{.*}} fresh
// CHECK: tile.barrier
// CHECK-NEXT: tile.produce
func.func @fresh_slot(%n: index, %T: !T) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring by_threads at 0 : !ring
    %full = tile.consume %ring : !ring
    %v = tile.load %full[%x, %x] : !s
    tile.produce %ring fresh : !ring {
    ^bb0(%empty: !s):
      tile.parallel (%i, %j) in (64, 64) layout(#accumulator) {
        %w = tile.load %T[%i, %j] : !T
        tile.store %w, %empty[%i, %j] : !s
      }
    }
    tile.produce %ring : !ring {
    ^bb0(%empty: !s):
      tile.parallel (%i, %j) in (64, 64) layout(#accumulator) {
        %w = tile.load %T[%i, %j] : !T
        tile.store %w, %empty[%i, %j] : !s
      }
    }
  }
  return
}

// cp.async is an ordinary access, so wgmma needs a fence after it.
// CHECK-LABEL: @copies_for_wgmma
// CHECK: tile.await_copies
// CHECK-NEXT: tile.proxy_fence{{$}}
// CHECK-NEXT: tile.barrier{{$}}
// CHECK-NEXT: tile.consume
func.func @copies_for_wgmma(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring by_threads at 0 : !ring
    %sum = tile.fragment : !sum
    tile.await_copies pending 0 fill %ring : !ring
    %full = tile.consume %ring : !ring
    tile.gemm %full, %full into %sum using(#wgmma) async : !s, !s into !sum
    tile.await_gemm pending 0 retire %full, %sum : !s, !sum
    tile.release %ring keep 0 : !ring
  }
  return
}

// mma.sync gets its operands by ordinary loads, which need no fence.
// CHECK-LABEL: @mma_sync
// CHECK: tile.fill
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.fill
func.func @mma_sync(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    tile.fill %a, %v : !s
    tile.gemm %a, %a into %sum using(#mma) : !s, !s into !sum
    tile.fill %a, %v : !s
  }
  return
}

// An atomic orders nothing by itself.
// CHECK-LABEL: @atomic
// CHECK: tile.fill
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.atomic
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
func.func @atomic(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    tile.fill %a, %v : !s
    %old = tile.atomic add %v, %a[%x, %x] : !s
    %new = tile.load %a[%x, %x] : !s
  }
  return
}

// A workspace overlaps nothing but itself.
// CHECK-LABEL: @workspaces
// CHECK: tile.store
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
func.func @workspaces(%n: index, %T: !T, %v: f16) {
  %W = tile.workspace(%n, %n) : !T
  tile.launch (%x) in (%n) threads(128) {
    tile.store %v, %W[%x, %x] : !T
    %other = tile.load %T[%x, %x] : !T
    %same = tile.load %W[%x, %x] : !T
  }
  return
}

// A fence orders what the whole block does to the tensors that the kernel writes.
// CHECK-LABEL: @fence
// CHECK: tile.store
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.fence device
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
func.func @fence(%T: !T, %n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    tile.store %v, %T[%x, %x] : !T
    tile.fence device
    %w = tile.load %T[%n, %n] : !T
  }
  return
}

// -----

!s = !tile.shared<8xf32, #tile.shared_layout<[8:d0*1], swizzle = 0>>
!map = !tile.tensor_map<8xf32, swizzle = 0>

func.func @not_awaited(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    // expected-error @+1 {{needs --tile-place-waits to run first}}
    tile.tma_load %map[%x] to %a along [0] : !map to !s
  }
  return
}

// -----

// A caller may pass one tensor twice.
// CHECK-LABEL: func @called
// CHECK:      tile.store
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
func.func @called(%A: memref<8xf32>, %B: memref<8xf32>, %n: index, %value: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.store %value, %B[%x] : memref<8xf32>
    %back = tile.load %A[%x] : memref<8xf32>
  }
  return
}

func.func @caller(%X: memref<8xf32>, %n: index, %value: f32) {
  call @called(%X, %X, %n, %value) : (memref<8xf32>, memref<8xf32>, index, f32) -> ()
  return
}
