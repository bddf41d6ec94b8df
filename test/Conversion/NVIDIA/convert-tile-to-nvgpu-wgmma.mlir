// RUN: tile-opt %s --convert-tile-to-nvgpu --split-input-file --verify-diagnostics | FileCheck %s

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
#wgmma = #tile.instruction<"wgmma", n = 8, rows = 1, columns = 1>
!sum = !tile.fragment<64x8xf32, #accumulator>
!a = !tile.shared<64x32xf16, #tile.shared_layout<[32:d1*1, 64:d0*1], swizzle = 64>>
!b = !tile.shared<32x8xf16, #tile.shared_layout<[8:d1*1, 32:d0*1], swizzle = 0>>
!at = !tile.shared<16x64xbf16, #tile.shared_layout<[64:d1*1, 16:d0*1], swizzle = 128>>
!bt = !tile.shared<8x16xbf16, #tile.shared_layout<[16:d1*1, 8:d0*1], swizzle = 32>>
!registers = !tile.fragment<64x32xf16, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 4:d1*8],
                                                             threads = [4:d1*2, 8:d0*1, 4:d0*16]>>
!halves = !tile.fragment<64x8xf16, #accumulator>
!integers = !tile.fragment<64x8xi32, #accumulator>
!left = !tile.shared<64x32xi8, #tile.shared_layout<[32:d1*1, 64:d0*1], swizzle = 32>>
!right = !tile.shared<8x32xi8, #tile.shared_layout<[32:d1*1, 8:d0*1], swizzle = 32>>

gpu.module @kernels {
  // One instruction for each 16 of K. The accumulator is pinned before the fence and after the
  // wait. A descriptor's upper half is its swizzle mode and the distance between 8 rows.
  // CHECK-LABEL: @accumulate
  // CHECK-COUNT-4: tile.pin
  // CHECK: nvvm.wgmma.fence.aligned
  // CHECK: arith.constant [[#%d,0x2000000000 - 0x8000000000000000]] : i64
  // CHECK: %[[FIRST:.*]] = tile.wgmma(%{{.*}} : i64), {{.*}} n 8 f16 to f32 transpose_b :
  // CHECK: tile.wgmma{{.*}} into %[[FIRST]] n 8
  // CHECK-NEXT: nvvm.wgmma.commit.group.sync.aligned
  // CHECK: nvvm.wgmma.wait.group.sync.aligned 1
  // CHECK-NEXT: nvvm.wgmma.wait.group.sync.aligned 0
  // CHECK-COUNT-4: tile.pin
  gpu.func @accumulate(%a: !a, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !sum
    tile.await_gemm pending 1
    tile.await_gemm pending 0 retire %a, %sum : !a, !sum
    gpu.return
  }

  // Only the first instruction drops the old value, which is never read.
  // CHECK-LABEL: @clear
  // CHECK-NOT: memref.load
  // CHECK: tile.wgmma{{.*}} transpose_b clear :
  // CHECK: tile.wgmma{{.*}} transpose_b :
  gpu.func @clear(%a: !a, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    tile.gemm %a, %b into %sum clear using(#wgmma) async : !a, !b into !sum
    gpu.return
  }

  // To the instruction, a B of N x K is the one that is not transposed.
  // CHECK-LABEL: @transposed
  // CHECK: arith.constant [[#%d,0x4000004000000000]] : i64
  // CHECK: tile.wgmma{{.*}} bf16 to f32 transpose_a :
  gpu.func @transposed(%a: !at, %b: !bt, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    tile.gemm %a, %b into %sum transpose_a transpose_b using(#wgmma) async : !at, !bt into !sum
    gpu.return
  }

  // The words of A are packed before the fence.
  // CHECK-LABEL: @a_in_registers
  // CHECK-COUNT-8: llvm.bitcast %{{.*}} : vector<2xf16> to i32
  // CHECK: nvvm.wgmma.fence.aligned
  // CHECK-COUNT-2: tile.wgmma({{.*}} : i32, i32, i32, i32)
  gpu.func @a_in_registers(%a: !registers, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    tile.gemm %a, %b into %sum using(#wgmma) async : !registers, !b into !sum
    gpu.return
  }

  // Two sums share a register.
  // CHECK-LABEL: @half_sums
  // CHECK: tile.wgmma{{.*}} f16 to f16 transpose_b : !llvm.struct<(i32, i32)>
  gpu.func @half_sums(%a: !a, %b: !b, %sum: !halves) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    tile.gemm %a, %b into %sum using(#wgmma) async : !a, !b into !halves
    gpu.return
  }

  // One instruction sums over 32 bytes.
  // CHECK-LABEL: @bytes
  // CHECK: tile.wgmma{{.*}} i8 to i32 : !llvm.struct<(i32, i32, i32, i32)>
  // CHECK-NEXT: nvvm.wgmma.commit
  gpu.func @bytes(%a: !left, %b: !right, %sum: !integers) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    tile.gemm %a, %b into %sum transpose_b using(#wgmma) async : !left, !right into !integers
    gpu.return
  }
}

// -----

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
#wgmma = #tile.instruction<"wgmma", n = 64, rows = 1, columns = 1>
!sum = !tile.fragment<64x64xf32, #accumulator>
!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 0>>

// Without a swizzle, a descriptor needs boxes that are 16 bytes wide.
gpu.module @kernels {
  gpu.func @row_major_operand(%a: !s, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    // expected-error @+1 {{has a tile whose layout wgmma cannot use}}
    tile.gemm %a, %a into %sum using(#wgmma) async : !s, !s into !sum
    gpu.return
  }
}

// -----

#coalesced = #tile.fragment_layout<registers = [4:d1*1, 8:d0*8], threads = [16:d1*4, 8:d0*1]>
#wgmma = #tile.instruction<"wgmma", n = 64, rows = 1, columns = 1>
!sum = !tile.fragment<64x64xf32, #coalesced>
!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>

gpu.module @kernels {
  gpu.func @coalesced_accumulator(%a: !s, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    // expected-error @+1 {{has a tile whose layout wgmma cannot use}}
    tile.gemm %a, %a into %sum using(#wgmma) async : !s, !s into !sum
    gpu.return
  }
}

// -----

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
#wgmma = #tile.instruction<"wgmma", n = 64, rows = 1, columns = 1>
!sum = !tile.fragment<64x64xf32, #accumulator>
!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>

gpu.module @kernels {
  gpu.func @not_awaited(%a: !s, %sum: !sum) kernel {
    // expected-error @+1 {{needs --tile-place-waits to run first}}
    tile.gemm %a, %a into %sum using(#wgmma) : !s, !s into !sum
    gpu.return
  }
}
