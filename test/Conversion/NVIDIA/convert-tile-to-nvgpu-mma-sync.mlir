// RUN: tile-opt %s --convert-tile-to-nvgpu --split-input-file --verify-diagnostics | FileCheck %s

#mma = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 1>
!a = !tile.shared<16x32xf16, #tile.shared_layout<[32:d1*1, 16:d0*1], swizzle = 0>>
!b = !tile.shared<32x8xf16, #tile.shared_layout<[8:d1*1, 32:d0*1], swizzle = 0>>
!sum = !tile.fragment<16x8xf32, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8], threads = [4:d1*2, 8:d0*1]>>

gpu.module @kernels {
  // One instruction for each 16 of K. ldmatrix transposes a B of K x N.
  // CHECK-LABEL: @halves
  // CHECK: nvgpu.ldmatrix {{.*}} {numTiles = 4 : i32, transpose = false}
  // CHECK: nvgpu.ldmatrix {{.*}} {numTiles = 2 : i32, transpose = true}
  // CHECK: nvgpu.mma.sync{{.*}} {mmaShape = [16, 8, 16]}
  // CHECK: nvgpu.ldmatrix {{.*}} {numTiles = 4 : i32, transpose = false}
  // CHECK: nvgpu.mma.sync
  // CHECK-NOT: nvgpu.mma.sync
  // CHECK-COUNT-4: memref.store
  gpu.func @halves(%a: !a, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    tile.gemm %a, %b into %sum using(#mma) : !a, !b into !sum
    gpu.return
  }
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 1>
!a = !tile.shared<16x16xf16, #tile.shared_layout<[16:d1*1, 16:d0*1], swizzle = 0>>
!b = !tile.shared<8x16xf16, #tile.shared_layout<[16:d1*1, 8:d0*1], swizzle = 0>>
!sum = !tile.fragment<16x8xf16, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8], threads = [4:d1*2, 8:d0*1]>>

gpu.module @kernels {
  // The old value is never read.
  // CHECK-LABEL: @clear
  // CHECK-NOT: memref.load
  // CHECK: nvgpu.ldmatrix {{.*}} {numTiles = 2 : i32, transpose = false}
  // CHECK: nvgpu.mma.sync{{.*}} -> vector<2x2xf16>
  gpu.func @clear(%a: !a, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    tile.gemm %a, %b into %sum transpose_b clear using(#mma) : !a, !b into !sum
    gpu.return
  }
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 1>
!a = !tile.shared<16x16xbf16, #tile.shared_layout<[16:d1*1, 16:d0*1], swizzle = 0>>
!b = !tile.shared<16x8xbf16, #tile.shared_layout<[8:d1*1, 16:d0*1], swizzle = 0>>
!sum = !tile.fragment<16x8xf32, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8], threads = [4:d1*2, 8:d0*1]>>

gpu.module @kernels {
  // `nvgpu` lacks this type.
  // CHECK-LABEL: @bf16
  // CHECK-COUNT-2: nvgpu.ldmatrix
  // CHECK: tile.mma_sync bf16
  gpu.func @bf16(%a: !a, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    tile.gemm %a, %b into %sum using(#mma) : !a, !b into !sum
    gpu.return
  }
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 1>
!a = !tile.shared<16x32xf8E4M3FN, #tile.shared_layout<[32:d1*1, 16:d0*1], swizzle = 0>>
!b = !tile.shared<8x32xf8E4M3FN, #tile.shared_layout<[32:d1*1, 8:d0*1], swizzle = 0>>
!sum = !tile.fragment<16x8xf32, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8], threads = [4:d1*2, 8:d0*1]>>

gpu.module @kernels {
  // CHECK-LABEL: @float8
  // CHECK-COUNT-2: nvgpu.ldmatrix
  // CHECK: tile.mma_sync f8E4M3FN
  gpu.func @float8(%a: !a, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    tile.gemm %a, %b into %sum transpose_b using(#mma) : !a, !b into !sum
    gpu.return
  }
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 1>
!a = !tile.shared<16x8xf32, #tile.shared_layout<[8:d1*1, 16:d0*1], swizzle = 0>>
!b = !tile.shared<8x8xf32, #tile.shared_layout<[8:d1*1, 8:d0*1], swizzle = 0>>
!sum = !tile.fragment<16x8xf32, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8], threads = [4:d1*2, 8:d0*1]>>

gpu.module @kernels {
  // CHECK-LABEL: @tf32
  // CHECK-COUNT-2: nvgpu.ldmatrix
  // CHECK: nvgpu.mma.sync{{.*}} {mmaShape = [16, 8, 8], tf32Enabled}
  gpu.func @tf32(%a: !a, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    tile.gemm %a, %b into %sum transpose_b tf32 using(#mma) : !a, !b into !sum
    gpu.return
  }
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 1>
!a = !tile.shared<16x32xi8, #tile.shared_layout<[32:d1*1, 16:d0*1], swizzle = 0>>
!b = !tile.shared<32x8xi8, #tile.shared_layout<[8:d1*1, 32:d0*1], swizzle = 0>>
!sum = !tile.fragment<16x8xi32, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8], threads = [4:d1*2, 8:d0*1]>>

gpu.module @kernels {
  // ldmatrix cannot transpose bytes, so each lane loads its own 8 of B.
  // CHECK-LABEL: @bytes
  // CHECK: nvgpu.ldmatrix
  // CHECK-COUNT-8: memref.load {{.*}} : memref<256xi8,
  // CHECK: nvgpu.mma.sync{{.*}} {mmaShape = [16, 8, 32]}
  gpu.func @bytes(%a: !a, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    tile.gemm %a, %b into %sum using(#mma) : !a, !b into !sum
    gpu.return
  }
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 1>
!a = !tile.fragment<16x16xf16, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 2:d1*8], threads = [4:d1*2, 8:d0*1]>>
!b = !tile.fragment<16x8xf16, #tile.fragment_layout<registers = [2:d0*1, 2:d0*8], threads = [4:d0*2, 8:d1*1]>>
!sum = !tile.fragment<16x8xf32, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8], threads = [4:d1*2, 8:d0*1]>>

gpu.module @kernels {
  // CHECK-LABEL: @registers
  // CHECK-NOT: nvgpu.ldmatrix
  // CHECK: nvgpu.mma.sync
  gpu.func @registers(%a: !a, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    tile.gemm %a, %b into %sum using(#mma) : !a, !b into !sum
    gpu.return
  }
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 1>
!a = !tile.fragment<16x16xf16, #tile.fragment_layout<registers = [8:d1*1], threads = [2:d1*8, 16:d0*1]>>
!b = !tile.shared<16x8xf16, #tile.shared_layout<[8:d1*1, 16:d0*1], swizzle = 0>>
!sum = !tile.fragment<16x8xf32, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8], threads = [4:d1*2, 8:d0*1]>>

gpu.module @kernels {
  gpu.func @registers_of_other_lanes(%a: !a, %b: !b, %sum: !sum) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    // expected-error @+1 {{has a tile whose layout mma.sync cannot use}}
    tile.gemm %a, %b into %sum using(#mma) : !a, !b into !sum
    gpu.return
  }
}
