// RUN: tile-opt %s --convert-tile-to-nvvm --split-input-file --verify-diagnostics | FileCheck %s

!map = !nvgpu.tensormap.descriptor<tensor = memref<8x64xf16, #gpu.address_space<workgroup>>,
    swizzle = swizzle_128b, l2promo = l2promo_128b, oob = zero, interleave = none>

// CHECK: gpu.module @kernels
gpu.module @kernels {
  // A tensor is a bare pointer, and a tensor map is passed by value.
  // CHECK-LABEL: llvm.func @parameters
  // CHECK-SAME: (%{{[a-z0-9_]+}}: !llvm.ptr, %{{[a-z0-9_]+}}: i64,
  // CHECK-SAME: !llvm.ptr {llvm.align = 64 : i64, llvm.byval = !llvm.array<128 x i8>, nvvm.grid_constant})
  // CHECK-SAME: nvvm.kernel
  gpu.func @parameters(%A: memref<0xf16>, %n: index, %map: !map) kernel {
    gpu.return
  }

  // A register's address comes straight from its fragment's.
  // CHECK-LABEL: llvm.func @registers
  // CHECK: %[[CELLS:.*]] = llvm.alloca
  // CHECK-NOT: llvm.extractvalue
  // CHECK: %[[AT:.*]] = llvm.getelementptr %[[CELLS]][3]
  // CHECK-NEXT: llvm.load %[[AT]]
  // CHECK-NEXT: llvm.getelementptr %[[CELLS]][1]
  // CHECK-NEXT: llvm.store
  gpu.func @registers() kernel {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %cells = memref.alloca() : memref<4xf32>
    %v = memref.load %cells[%c3] : memref<4xf32>
    memref.store %v, %cells[%c1] : memref<4xf32>
    gpu.return
  }

  // Arithmetic becomes LLVM's intrinsics, not calls of libdevice.
  // CHECK-LABEL: llvm.func @arithmetic
  // CHECK-NEXT: llvm.intr.sqrt
  // CHECK-NEXT: llvm.intr.fma
  // CHECK-NEXT: llvm.intr.floor
  // CHECK-NEXT: llvm.intr.maxnum
  gpu.func @arithmetic(%v: f32) kernel {
    %root = math.sqrt %v : f32
    %sum = math.fma %v, %v, %root : f32
    %whole = math.floor %sum : f32
    %most = arith.maxnumf %whole, %v : f32
    gpu.return
  }

  // An atomic orders no other access, and is seen only on its device.
  // CHECK-LABEL: @atomic
  // CHECK: llvm.atomicrmw fadd {{.*}} syncscope("device") monotonic
  gpu.func @atomic(%A: memref<8xf32>, %i: index, %v: f32) kernel {
    %old = memref.atomic_rmw addf %v, %A[%i] : (f32, memref<8xf32>) -> f32
    gpu.return
  }

  // LLVM has no 8-bit floats. An f8E5M2 is the upper half of an f16.
  // CHECK-LABEL: @float8
  // CHECK-SAME: (%[[BYTE:.*]]: i8)
  // CHECK: %[[BITS:.*]] = llvm.zext %[[BYTE]] : i8 to i16
  // CHECK: %[[HIGH:.*]] = llvm.shl %[[BITS]],
  // CHECK-NEXT: %[[HALF:.*]] = llvm.bitcast %[[HIGH]] : i16 to f16
  // CHECK-NEXT: llvm.fpext %[[HALF]] : f16 to f32
  gpu.func @float8(%v: f8E5M2) kernel {
    %wide = arith.extf %v : f8E5M2 to f32
    gpu.return
  }

  // CHECK-LABEL: @debugging
  // CHECK: llvm.call @vprintf
  // CHECK: llvm.call @__assertfail
  gpu.func @debugging(%c: i1) kernel {
    gpu.printf "text"
    cf.assert %c, "holds"
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @op_left() kernel {
    // expected-error @+1 {{failed to legalize operation 'tile.proxy_fence'}}
    tile.proxy_fence
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @cast_left(%bits: i32) kernel {
    // expected-error @+1 {{is left after lowering to LLVM}}
    %v = builtin.unrealized_conversion_cast %bits : i32 to f32
    %pinned = tile.pin %v : f32
    gpu.return
  }
}
