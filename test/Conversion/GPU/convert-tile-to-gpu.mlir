// RUN: tile-opt %s --convert-tile-to-gpu --split-input-file --verify-diagnostics | FileCheck %s

#one = #tile.fragment_layout<registers = [], threads = [32:d0*1]>
#two = #tile.fragment_layout<registers = [2:d0*32], threads = [32:d0*1]>
#runs = #tile.fragment_layout<registers = [4:d0*1], threads = [32:d0*4]>
#long = #tile.fragment_layout<registers = [96:d0*32], threads = [32:d0*1]>
#replicas = #tile.fragment_layout<registers = [], threads = [4:replica, 8:d0*1]>
#matrix = #tile.fragment_layout<registers = [], threads = [4:d1*1, 8:d0*1]>
#rows = #tile.fragment_layout<registers = [2:d1*1], threads = [4:d1*2, 8:d0*1]>
#left = #tile.fragment_layout<registers = [], threads = [4:replica, 8:d0*1]>
#private = #tile.fragment_layout<registers = [4:d1*1], threads = [32:d0*1]>
!T = memref<?xf32>
!f = !tile.fragment<64xf32, #two>
!swizzled = !tile.shared<8x32xf32, #tile.shared_layout<[32:d1*1, 8:d0*1], swizzle = 128>>
!operand = !tile.shared<8x8xf16, #tile.shared_layout<[8:d1*1, 8:d0*1], swizzle = 0>>
!b = !tile.shared<8x4xf16, #tile.shared_layout<[4:d1*1, 8:d0*1], swizzle = 0>>
!own = !tile.fragment<32x4xf32, #private>
!slot = !tile.shared<128xf32, #tile.shared_layout<[128:d0*1], swizzle = 0>>
!ring = !tile.ring<2 x [!slot]>
!sum = !tile.fragment<8x4xf32, #matrix>

// CHECK: memref.global @shared_arena : memref<0xi8, #gpu.address_space<workgroup>> {alignment = 1024 : i64}
gpu.module @kernels {
  // A fragment is an array of the thread's own elements, with constant indices.
  // CHECK-LABEL: @registers
  // CHECK-SAME: (%[[V:.*]]: f32)
  // CHECK-NEXT: %[[F:.*]] = memref.alloca() : memref<2xf32>
  // CHECK: memref.store %[[V]], %[[F]][%c0
  // CHECK: memref.store %[[V]], %[[F]][%c1
  // CHECK-NOT: memref.store
  gpu.func @registers(%v: f32) kernel {
    %f = tile.fragment : !f
    tile.parallel (%i) in (64) layout(#two) {
      tile.store %v, %f[%i] : !f
    }
    gpu.return
  }

  // Out of range, a load gives its pad value and a store is dropped.
  // CHECK-LABEL: @bounds
  // CHECK-SAME: (%[[T:.*]]: memref<?xf32>)
  // CHECK: gpu.thread_id x
  // CHECK: %[[SIZE:.*]] = memref.dim %[[T]]
  // CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %[[I:.*]], %[[SIZE]] : index
  // CHECK: %[[PAD:.*]] = arith.constant 5.0
  // CHECK: %[[V:.*]] = scf.if %[[INSIDE]]
  // CHECK-NEXT: memref.load %[[T]][%[[I]]]
  // CHECK: else
  // CHECK-NEXT: scf.yield %[[PAD]]
  // CHECK: scf.if
  // CHECK-NEXT: memref.store %[[V]], %[[T]][%[[I]]]
  gpu.func @bounds(%T: !T) kernel {
    tile.parallel (%i) in (32) layout(#one) {
      %v = tile.load %T[%i] pad(5.0 : f32) : !T
      tile.store %v, %T[%i] : !T
    }
    gpu.return
  }

  // The width of an access is what the tensor's alignment and the index prove.
  // CHECK-LABEL: @vectors
  // CHECK-NOT: tile.alignment
  // CHECK: vector.load {{.*}} {alignment = 16 : i64} : memref<?xf32>, vector<4xf32>
  // CHECK-COUNT-2: vector.store {{.*}} {alignment = 8 : i64} : memref<?xf32>, vector<2xf32>
  // CHECK-COUNT-4: memref.store
  // CHECK-COUNT-4: memref.load
  // CHECK-NOT: vector.load
  gpu.func @vectors(%wide: !T {tile.alignment = 16}, %narrow: !T {tile.alignment = 8},
                    %unknown: !T, %shift: index) kernel {
    tile.parallel (%i) in (128) layout(#runs) {
      %v = tile.load %wide[%i] : !T
      tile.store %v, %narrow[%i] : !T
      tile.store %v, %unknown[%i] : !T
      %shifted = arith.addi %i, %shift : index
      %w = tile.load %wide[%shifted] : !T
    }
    gpu.return
  }

  // Where the layout reaches past the extent, nothing that may trap runs.
  // CHECK-LABEL: @overhang
  // CHECK: %[[REAL:.*]] = arith.cmpi ult, %{{.*}}, %c20
  // CHECK: scf.if %[[REAL]]
  // CHECK-NEXT: arith.divui
  // CHECK: scf.if %[[REAL]]
  // CHECK-NEXT: memref.store
  gpu.func @overhang(%T: memref<32xf32>, %n: index, %v: f32) kernel {
    tile.parallel (%i) in (20) layout(#one) {
      %quotient = arith.divui %i, %n : index
      tile.store %v, %T[%i] : memref<32xf32>
    }
    gpu.return
  }

  // Of the threads that repeat an iteration, all load and the first stores.
  // CHECK-LABEL: @replicas
  // CHECK: %[[REPLICA:.*]] = arith.remui %{{.*}}, %c4
  // CHECK: %[[OWNER:.*]] = arith.cmpi eq, %[[REPLICA]], %c0
  // CHECK-NOT: scf.if
  // CHECK: memref.load
  // CHECK: scf.if %[[OWNER]]
  // CHECK-NEXT: memref.store
  gpu.func @replicas(%in: memref<8xf32>, %out: memref<8xf32>) kernel {
    tile.parallel (%i) in (8) layout(#replicas) {
      %v = tile.load %in[%i] : memref<8xf32>
      tile.store %v, %out[%i] : memref<8xf32>
    }
    gpu.return
  }

  // A long loop stays a loop over batches of 32, unless it uses a fragment.
  // CHECK-LABEL: @batches
  // CHECK: scf.for %{{.*}} to %c3_i32
  // CHECK-COUNT-32: memref.store
  // CHECK-NEXT: }
  // CHECK-NOT: scf.for
  // CHECK-COUNT-96: memref.store
  gpu.func @batches(%T: memref<3072xf32>, %v: f32) kernel {
    %f = tile.fragment : !tile.fragment<3072xf32, #long>
    tile.parallel (%i) in (3072) layout(#long) {
      // expected-remark @+1 {{store moves one element at a time}}
      tile.store %v, %T[%i] : memref<3072xf32>
    }
    tile.parallel (%i) in (3072) layout(#long) {
      tile.store %v, %f[%i] : !tile.fragment<3072xf32, #long>
    }
    gpu.return
  }

  // A shared tile is a view of the arena. Outside parallel loops, only thread 0 stores.
  // CHECK-LABEL: @shared
  // CHECK: %[[AT:.*]] = arith.constant 2048 : index
  // CHECK: %[[VIEW:.*]] = memref.view %{{.*}}[%[[AT]]][] : {{.*}} to memref<256xf32, #gpu.address_space<workgroup>>
  // CHECK: gpu.thread_id x
  // CHECK: arith.cmpi eq, %{{.*}}, %c0
  // CHECK: scf.if
  // CHECK: %[[LINE:.*]] = arith.divui %[[PLAIN:.*]], %c8_i32
  // CHECK: %[[BITS:.*]] = arith.andi %[[LINE]], %c112_i32
  // CHECK: arith.xori %[[PLAIN]], %[[BITS]]
  // CHECK: memref.store %{{.*}}, %[[VIEW]]
  gpu.func @shared(%i: index, %j: index, %v: f32) kernel {
    %s = tile.shared at 2048 : !swizzled
    tile.store %v, %s[%i, %j] : !swizzled
    gpu.return
  }

  // A gemm without an instruction widens its operands and multiplies in f32.
  // CHECK-LABEL: @scalar_gemm
  // CHECK: %[[SUM:.*]] = memref.alloca() : memref<1xf32>
  // CHECK: memref.store %{{.*}}, %[[SUM]]
  // CHECK: scf.for %{{.*}} to %c8
  // CHECK: %[[A:.*]] = arith.extf
  // CHECK: %[[B:.*]] = arith.extf
  // CHECK: %[[OLD:.*]] = memref.load %[[SUM]]
  // CHECK: %[[NEW:.*]] = math.fma %[[A]], %[[B]], %[[OLD]] : f32
  // CHECK: memref.store %[[NEW]], %[[SUM]]
  gpu.func @scalar_gemm() kernel {
    %a = tile.shared at 0 : !operand
    %b = tile.shared at 128 : !b
    %sum = tile.fragment : !sum
    tile.gemm %a, %b into %sum clear : !operand, !b into !sum
    gpu.return
  }

  // Only a barrier of the whole block is the same for every vendor.
  // CHECK-LABEL: @barriers
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: tile.barrier warp
  // CHECK-NEXT: tile.roles
  // CHECK-NEXT: tile.barrier
  gpu.func @barriers() kernel {
    tile.barrier
    tile.barrier warp
    tile.roles threads [32, 32] {
      tile.barrier
    }, {}
    gpu.return
  }

  // A thread reduces its own elements, and then shuffles with the lanes of its row.
  // CHECK-LABEL: @warp_reduce
  // CHECK-COUNT-2: math.absf
  // CHECK: %[[OWN:.*]] = arith.maximumf
  // CHECK: %[[NEAR:[a-zA-Z0-9_]+]], %{{.*}} = gpu.shuffle xor %[[OWN]], %c1_i32
  // CHECK-NEXT: %[[PAIR:.*]] = arith.maximumf %[[OWN]], %[[NEAR]]
  // CHECK: gpu.shuffle xor %[[PAIR]], %c2_i32
  // CHECK-NOT: gpu.shuffle
  // CHECK: memref.store
  gpu.func @warp_reduce() kernel {
    %source = tile.fragment : !tile.fragment<8x8xf16, #rows>
    %partial = tile.fragment : !tile.fragment<8x1xf32, #left>
    tile.warp_reduce max abs %source along 1 to %partial
        : !tile.fragment<8x8xf16, #rows> to !tile.fragment<8x1xf32, #left>
    gpu.return
  }

  // Registers past the extent count as the identity. A shuffle moves half of an i64.
  // CHECK-LABEL: @warp_reduce_overhang
  // CHECK: %[[LARGEST:.*]] = arith.constant 9223372036854775807 : i64
  // CHECK: arith.select %{{.*}}, %{{.*}}, %[[LARGEST]]
  // CHECK-COUNT-4: gpu.shuffle xor {{.*}} : i32
  // CHECK-NOT: gpu.shuffle
  gpu.func @warp_reduce_overhang() kernel {
    %source = tile.fragment : !tile.fragment<8x7xi64, #rows>
    %partial = tile.fragment : !tile.fragment<8x1xi64, #left>
    tile.warp_reduce min %source along 1 to %partial
        : !tile.fragment<8x7xi64, #rows> to !tile.fragment<8x1xi64, #left>
    gpu.return
  }

  // Of the threads that repeat an iteration, the first updates, prints and asserts.
  // CHECK-LABEL: @once_for_each_iteration
  // CHECK: %[[OWNER:.*]] = arith.cmpi eq
  // CHECK: scf.if %[[OWNER]]
  // CHECK-NEXT: memref.atomic_rmw addf
  // CHECK: scf.if %[[OWNER]]
  // CHECK: gpu.printf "100%% of %lld %.9g\0A"
  // CHECK: scf.if %[[OWNER]]
  // CHECK-NEXT: cf.assert %arg2, "holds"
  gpu.func @once_for_each_iteration(%T: memref<8xf32>, %v: f32, %c: i1) kernel {
    tile.parallel (%i) in (8) layout(#replicas) {
      %old = tile.atomic add %v, %T[%i] : memref<8xf32>
      tile.print "100% of" (%i, %v : index, f32)
      tile.assert %c, "holds"
    }
    gpu.return
  }

  // Integers are signed.
  // CHECK-LABEL: @once_for_the_block
  // CHECK: %[[FIRST:.*]] = arith.cmpi eq, %{{.*}}, %c0
  // CHECK-NEXT: scf.if %[[FIRST]]
  // CHECK-NEXT: gpu.printf "once\0A"
  // CHECK: arith.cmpi eq
  // CHECK: scf.if
  // CHECK-NEXT: memref.atomic_rmw maxs
  gpu.func @once_for_the_block(%T: memref<8xi32>, %v: i32, %i: index) kernel {
    tile.print "once"
    %old = tile.atomic max %v, %T[%i] : memref<8xi32>
    gpu.return
  }

  // A free index into a thread's own row is guarded, and its loop is unrolled to keep the row in registers.
  // CHECK-LABEL: @indexed_registers
  // CHECK: %[[OWN:.*]] = memref.alloca() : memref<4xf32>
  // CHECK: scf.for
  // CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %{{.*}}, %c4
  // CHECK: scf.if %[[INSIDE]]
  // CHECK-COUNT-4: arith.select %{{.*}}, %arg0
  // CHECK: } {loop_annotation =
  gpu.func @indexed_registers(%v: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c5 = arith.constant 5 : index
    %own = tile.fragment : !own
    tile.parallel (%t) in (32) layout(#one) {
      scf.for %k = %c0 to %c5 step %c1 {
        tile.store %v, %own[%t, %k] : !own
      }
    }
    gpu.return
  }

  // A loop that prefetches into a slot does not wait for its data.
  // CHECK-LABEL: @async_copy
  // CHECK: tile.produce
  // CHECK-NOT: vector.load
  // CHECK: tile.async_copy %arg0[%{{.*}}] to %{{.*}} length 4 if %{{[0-9]+}} :
  // CHECK-NOT: vector.store
  gpu.func @async_copy(%T: !T {tile.alignment = 16}) kernel {
    %ring = tile.ring by_threads at 0 : !ring
    tile.produce %ring : !ring {
    ^bb0(%empty: !slot):
      tile.parallel (%i) in (128) layout(#runs) {
        %v = tile.load %T[%i] : !T
        tile.store %v, %empty[%i] : !slot
      }
    }
    gpu.return
  }
}

// -----

!f = !tile.fragment<32xf32, #tile.fragment_layout<registers = [], threads = [32:d0*1]>>

gpu.module @kernels {
  gpu.func @fill(%v: f32) kernel {
    %f = tile.fragment : !f
    // expected-error @+1 {{needs --tile-expand-copies to run first}}
    tile.fill %f, %v : !f
    gpu.return
  }
}

// -----

!f = !tile.fragment<32xf32, #tile.fragment_layout<registers = [], threads = [32:d0*1]>>

gpu.module @kernels {
  gpu.func @element_of_another_thread(%i: index) kernel {
    %f = tile.fragment : !f
    // expected-error @+1 {{needs --tile-infer-layouts to run first}}
    %v = tile.load %f[%i] : !f
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @loop_without_layout() kernel {
    // expected-error @+1 {{needs --tile-infer-layouts to run first}}
    tile.parallel (%i) in (32) {}
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @pipelined(%n: index) kernel {
    // expected-error @+1 {{needs --tile-skew-loops to run first}}
    tile.pipelined %k = %n to %n step %n stages(2) {}
    gpu.return
  }
}

// -----

!f = !tile.fragment<8x8xf32, #tile.fragment_layout<registers = [2:d1*4], threads = [4:d1*1, 8:d0*1]>>

gpu.module @kernels {
  gpu.func @fragment_operand() kernel {
    %a = tile.fragment : !f
    %sum = tile.fragment : !f
    // expected-error @+1 {{needs --tile-select-gemms to run first}}
    tile.gemm %a, %a into %sum : !f, !f into !f
    gpu.return
  }
}

// -----

#rows = #tile.fragment_layout<registers = [2:d1*1], threads = [32:d0*1]>

gpu.module @kernels {
  // CHECK-LABEL: @one_load_for_a_row
  // CHECK:         memref.load
  // CHECK-NOT:     memref.load
  // CHECK:         gpu.return
  gpu.func @one_load_for_a_row(%T: memref<?xf32>, %Y: memref<32x2xf32>) kernel {
    tile.parallel (%i, %j) in (32, 2) layout(#rows) {
      %x = tile.load %T[%i] : memref<?xf32>
      tile.store %x, %Y[%i, %j] : memref<32x2xf32>
    }
    gpu.return
  }
}

// -----

!s = !tile.shared<8xf32, #tile.shared_layout<[8:d0*1], swizzle = 0>>

gpu.module @kernels {
  gpu.func @scan() kernel {
    %a = tile.shared at 0 : !s
    // expected-error @+1 {{needs --tile-expand-scans to run first}}
    tile.cumsum %a along 0 to %a : !s to !s
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @result_of_one_thread(%T: memref<8xf32>, %v: f32, %i: index) kernel {
    // expected-error @+1 {{needs --tile-expand-shorthands to run first}}
    %old = tile.atomic add %v, %T[%i] : memref<8xf32>
    tile.store %old, %T[%i] : memref<8xf32>
    gpu.return
  }
}

// -----

!f = !tile.fragment<1xf32, #tile.fragment_layout<registers = [], threads = [32:replica]>>

gpu.module @kernels {
  gpu.func @reduction() kernel {
    %f = tile.fragment : !f
    // expected-error @+1 {{needs --tile-infer-layouts to run first}}
    tile.reduce add %f along 0 into %f : !f into !f
    gpu.return
  }
}
