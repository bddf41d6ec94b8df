// Each of 64 threads reads a row of 128 bytes, 16 at a time. Unswizzled, all rows start in one bank.

// DEFINE: %{run} = tile-run %s --device=sim --bank-conflicts --check
// RUN: %{run} --target=sm_80 2>&1 | FileCheck %s -DACCESSES=16 -DLOST=448 -DLEFT=0
// RUN: %{run} --target=gfx1100 2>&1 | FileCheck %s -DACCESSES=16 -DLOST=448 -DLEFT=0
// RUN: %{run} --target=gfx942 2>&1 | FileCheck %s -DACCESSES=8 -DLOST=448 -DLEFT=0
// With 64 banks, 16 lanes meet in two places, and a swizzle of 8 rows leaves them in pairs.
// RUN: %{run} --target=gfx950 2>&1 | FileCheck %s -DACCESSES=8 -DLOST=224 -DLEFT=32

// RUN: not tile-run %s --device=cpu --bank-conflicts 2>&1 | FileCheck %s --check-prefix=CPU
// CPU: only the simulator counts bank conflicts

!T = memref<64x32xf32>
!plain = !tile.shared<64x32xf32, #tile.shared_layout<[32:d1*1, 64:d0*1], swizzle = 0>>
!swizzled = !tile.shared<64x32xf32, #tile.shared_layout<[32:d1*1, 64:d0*1], swizzle = 128>>
!rows = !tile.fragment<64x32xf32, #tile.fragment_layout<registers = [32:d1*1], threads = [64:d0*1]>>

func.func @rows(%A: !T, %B: !T, %C: !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(64) {
    %plain = tile.shared : !plain
    %swizzled = tile.shared : !swizzled
    %rows = tile.fragment : !rows
    tile.copy %A[%c0, %c0] to %plain disable_tma : !T to !plain
    tile.copy %A[%c0, %c0] to %swizzled disable_tma : !T to !swizzled
    // CHECK: :[[@LINE+1]]:5: remark: warps access shared memory [[ACCESSES]] times here, and lose [[LOST]] cycles
    tile.copy %plain to %rows : !plain to !rows
    tile.copy %rows to %B[%c0, %c0] : !rows to !T
    // CHECK: :[[@LINE+1]]:5: remark: warps access shared memory [[ACCESSES]] times here, and lose [[LEFT]] cycles
    tile.copy %swizzled to %rows : !swizzled to !rows
    tile.copy %rows to %C[%c0, %c0] : !rows to !T
  }
  return
}
