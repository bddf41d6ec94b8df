// RUN: tile-opt %s --tile-infer-layouts --tile-schedule --split-input-file --verify-diagnostics -o %t
// RUN: FileCheck %s --input-file=%t
// RUN: tile-opt %t --tile-expand-rings --tile-skew-loops --split-input-file | FileCheck %s --check-prefix=PIPELINED

!T = memref<?xf32>
!I = memref<?xi32>
!t = !tile.shared<64xf16>

module attributes {tile.target = "gfx942"} {
  // The loaded value is prefetched unconverted, since a conversion would wait for the load. The
  // prefetch distance is 1 for any number of stages.
  // CHECK-LABEL: @converting
  // CHECK:      %[[STAGED:.*]] = tile.fragment : !tile.fragment<64xf32
  // CHECK:      tile.parallel {{.*}} {tile.prefetch = 1 : i64}
  // CHECK:      %[[VALUE:.*]] = tile.load %arg0
  // CHECK-NEXT: tile.store %[[VALUE]], %[[STAGED]]
  // CHECK-NEXT: }
  // CHECK-NEXT: tile.parallel
  // CHECK-NEXT: tile.load %[[STAGED]]
  // CHECK-NEXT: arith.truncf
  // PIPELINED-LABEL: @converting
  // PIPELINED:       scf.if
  // PIPELINED:         tile.load %arg0
  // PIPELINED:       scf.for %[[K:.*]] =
  // PIPELINED-NEXT:    tile.parallel
  // PIPELINED:           arith.truncf
  // PIPELINED:         arith.addi %[[K]]
  // PIPELINED:         scf.if
  // PIPELINED:           tile.load %arg0
  // PIPELINED:         } {tile.prefetch = 1 : i64}
  // PIPELINED-NEXT:    tile.copy
  func.func @converting(%T: !T, %U: !T, %n: index) {
    tile.launch (%x) in (%n) threads(64) {
      %a = tile.shared : !t
      %step = arith.constant 64 : index
      tile.pipelined %k = %x to %n step %step stages(4) {
        tile.copy %T[%k] to %a : !T to !t
        tile.copy %a to %U[%k] : !t to !T
      }
    }
    return
  }

  // Only the second load's value passes through a fragment.
  // CHECK-LABEL: @gather
  // CHECK:     tile.fragment : !tile.fragment<64xf32
  // CHECK-NOT: tile.fragment :
  // CHECK:     {tile.prefetch = 1 : i64}
  // CHECK:     tile.load %arg1
  // CHECK:     tile.load %arg0
  // CHECK-NOT: tile.load %arg
  func.func @gather(%T: !T, %I: !I, %n: index) {
    tile.launch (%x) in (%n) threads(64) {
      %a = tile.shared : !tile.shared<64xf32>
      tile.pipelined %k = %x to %n step %n stages(2) {
        tile.parallel (%i) in (64) {
          %row = tile.load %I[%i] : !I
          %at = arith.index_cast %row : i32 to index
          %value = tile.load %T[%at] : !T
          tile.store %value, %a[%i] : !tile.shared<64xf32>
        }
      }
    }
    return
  }

  // CHECK-LABEL: @staying
  // CHECK-NOT: tile.prefetch
  // CHECK: return
  func.func @staying(%T: !T, %U: !T, %n: index) {
    tile.launch (%x) in (%n) threads(64) {
      %a = tile.shared : !t
      %large = tile.shared : !tile.shared<32768xf16>
      tile.pipelined %k = %x to %n step %n stages(2) {
        // expected-remark @+1 {{load is not prefetched, because it reads 'arg0', which the loop may write}}
        tile.copy %T[%k] to %a : !T to !t
        tile.copy %a to %T[%k] : !t to !T
        // expected-remark @+1 {{it needs 512 registers of each thread}}
        tile.copy %U[%k] to %large : !T to !tile.shared<32768xf16>
        // expected-remark @+1 {{it also reads the 64xf16 shared tile, which is not a tensor}}
        tile.parallel (%i) in (64) {
          %old = tile.load %a[%i] : !t
          %value = tile.load %U[%i] : !T
          %half = arith.truncf %value : f32 to f16
          %sum = arith.addf %old, %half : f16
          tile.store %sum, %a[%i] : !t
        }
      }
    }
    return
  }
}

// -----

!T = memref<256x64xf16>
!t = !tile.shared<64x64xf16>

// Loads straight to LDS take a ring, unless another barrier would wait for them.
module attributes {tile.target = "gfx950"} {
  // PIPELINED-LABEL: @direct
  // PIPELINED: tile.ring by_threads : !tile.ring<2 x
  // PIPELINED: tile.await_copies pending 0
  func.func @direct(%T: !T {tile.alignment = 16}, %n: index) {
    %c0 = arith.constant 0 : index
    tile.launch (%x) in (%n) threads(128) {
      %a = tile.shared : !t
      tile.pipelined %k = %x to %n step %n stages(3) {
        tile.copy %T[%k, %c0] to %a : !T to !t
      }
    }
    return
  }

  // PIPELINED-LABEL: @another_barrier
  // PIPELINED-NOT: tile.ring
  // PIPELINED: {tile.prefetch = 1 : i64}
  func.func @another_barrier(%T: !T {tile.alignment = 16}, %n: index) {
    %c0 = arith.constant 0 : index
    tile.launch (%x) in (%n) threads(128) {
      %a = tile.shared : !t
      %b = tile.shared : !t
      tile.pipelined %k = %x to %n step %n stages(3) {
        tile.copy %T[%k, %c0] to %a : !T to !t
        tile.copy %a to %b : !t to !t
      }
    }
    return
  }
}
