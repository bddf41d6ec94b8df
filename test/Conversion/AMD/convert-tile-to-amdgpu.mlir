// RUN: tile-opt %s --convert-tile-to-amdgpu --split-input-file --verify-diagnostics | FileCheck %s

#mfma = #tile.instruction<"mfma", n = 16, rows = 1, columns = 1>
!t = !tile.shared<16x32xf16, #tile.shared_layout<[32:d1*1, 16:d0*1], swizzle = 0>>
!sum = !tile.fragment<16x16xf32, #tile.fragment_layout<registers = [4:d1*1], threads = [16:d0*1, 4:d1*4]>>

module attributes {tile.target = "gfx942"} {
  gpu.module @kernels {
    // One read of each operand serves two instructions.
    // CHECK-LABEL: @halves
    // CHECK-COUNT-2: vector.load {{.*}} {alignment = 16 : i64} {{.*}} vector<8xf16>
    // CHECK:         amdgpu.sched_barrier
    // CHECK-COUNT-2: amdgpu.mfma 16x16x16
    // CHECK-NOT:     amdgpu.mfma
    // CHECK:         vector.store {{.*}} vector<4xf32>
    gpu.func @halves(%a: !t, %b: !t, %sum: !sum) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      tile.gemm %a, %b into %sum transpose_b using(#mfma) : !t, !t into !sum
      gpu.return
    }

    // CHECK-LABEL: @lanes
    // CHECK: amdgpu.lds_barrier
    // CHECK: rocdl.update.dpp {{.*}} with 177,
    // CHECK: rocdl.ds_swizzle
    // CHECK: rocdl.ds_bpermute
    gpu.func @lanes(%x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c1 = arith.constant 1 : i32
      %c16 = arith.constant 16 : i32
      %c32 = arith.constant 32 : i32
      %c64 = arith.constant 64 : i32
      tile.barrier shared
      %0:2 = gpu.shuffle xor %x, %c1, %c64 : i32
      %1:2 = gpu.shuffle xor %x, %c16, %c64 : i32
      %2:2 = gpu.shuffle xor %x, %c32, %c64 : i32
      gpu.return
    }

    // No instruction matches, so a loop compares each lane's key.
    // CHECK-LABEL: @votes
    // CHECK: rocdl.ballot %arg0 : i64
    // CHECK: scf.for %{{.*}} to %c64
    // CHECK: rocdl.ds_bpermute
    // CHECK: llvm.fence syncscope("wavefront") release
    // CHECK: llvm.fence syncscope("wavefront") acquire
    gpu.func @votes(%yes: i1, %key: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %lanes = tile.ballot %yes
      %peers = tile.match %key : i32
      tile.sync_warp
      gpu.return
    }

    // A pad other than +0 keeps its branch.
    // CHECK-LABEL: @guarded
    // CHECK: %[[ZEROS:.*]] = llvm.mlir.addressof @tile.zeros
    // CHECK: %[[ADDRESS:.*]] = llvm.select %arg2, %{{.*}}, %[[ZEROS]]
    // CHECK: llvm.load %[[ADDRESS]]
    // CHECK: scf.if
    gpu.func @guarded(%T: memref<8xf32>, %i: index, %in_range: i1) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      %zero = arith.constant 0.0 : f32
      %minus_zero = arith.constant -0.0 : f32
      %0 = scf.if %in_range -> f32 {
        %x = memref.load %T[%i] : memref<8xf32>
        scf.yield %x : f32
      } else {
        scf.yield %zero : f32
      }
      %1 = scf.if %in_range -> f32 {
        %x = memref.load %T[%i] : memref<8xf32>
        scf.yield %x : f32
      } else {
        scf.yield %minus_zero : f32
      }
      gpu.return
    }

    // The record is its size, one word of text and the value.
    // CHECK-LABEL: @reports
    // CHECK-NOT: gpu.printf
    // CHECK: memref.atomic_rmw addi
    // CHECK: scf.if
    // CHECK-COUNT-3: memref.store {{.*}}, %arg1
    gpu.func @reports(%x: i64, %log: memref<1048576xi64>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      gpu.printf "%lld", %x : i64
      gpu.return
    }
  }
}

// -----

module attributes {tile.target = "gfx1100"} {
  gpu.module @kernels {
    gpu.func @no_log(%holds: i1) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @+1 {{needs a log as the kernel's last parameter}}
      cf.assert %holds, "no"
      gpu.return
    }
  }
}

// -----

module attributes {tile.target = "gfx1100"} {
  gpu.module @kernels {
    gpu.func @warp_barrier() kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @+1 {{'tile.barrier' op has no instruction on gfx1100}}
      tile.barrier warp
      gpu.return
    }
  }
}

// -----

module attributes {tile.target = "gfx1100"} {
  gpu.module @kernels {
    gpu.func @shuffle(%x: i32) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @+1 {{must move 32 bits by 'idx' or 'xor'}}
      %0:2 = gpu.shuffle up %x, %x, %x : i32
      gpu.return
    }
  }
}
