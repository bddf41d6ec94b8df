// RUN: tile-opt %s --convert-tile-to-nvgpu --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.

gpu.module @barriers_and_roles {
  // CHECK-LABEL: @nothing_to_lower
  // CHECK-NEXT: gpu.return
  gpu.func @nothing_to_lower() kernel {
    gpu.return
  }

  // CHECK-LABEL: @fences
  // CHECK: nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
  // CHECK-NEXT: nvvm.fence.proxy {kind = #nvvm.proxy_kind<async>}
  // CHECK: nvvm.bar.warp.sync %c-1_i32
  gpu.func @fences() kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    tile.proxy_fence
    tile.proxy_fence global
    tile.barrier warp
    gpu.return
  }

  // Under warp specialization each role has a named barrier, which counts only its threads.
  // CHECK-LABEL: @roles
  // CHECK: %[[WARP:.*]] = nvvm.shfl.sync idx
  // CHECK: %[[CONSUMES:.*]] = arith.cmpi ult, %[[WARP]], %c3_i32
  // CHECK-NEXT: scf.if %[[CONSUMES]]
  // CHECK-NOT: nvvm.setmaxregister
  // CHECK: tile.named_barrier 1 threads 96
  // CHECK: else
  // CHECK: tile.named_barrier 2 threads 32
  gpu.func @roles() kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    tile.roles threads [96, 32] {
      tile.barrier
    }, {
      tile.barrier
    }
    gpu.return
  }

  // The producer's whole warpgroup gives up registers, and then only its first warp works.
  // CHECK-LABEL: @register_exchange
  // CHECK-SAME: nvvm.minctasm = 2
  // CHECK: %[[WARP:.*]] = nvvm.shfl.sync idx
  // CHECK: nvvm.setmaxregister increase 216
  // CHECK: else
  // CHECK-NEXT: nvvm.setmaxregister decrease 40
  // CHECK: %[[WORKS:.*]] = arith.cmpi ult, %[[WARP]], %c5_i32
  // CHECK-NEXT: scf.if %[[WORKS]]
  // CHECK-NEXT: nvvm.fence.proxy
  gpu.func @register_exchange() kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    tile.roles threads [128, 32] registers [216, 40] blocks_per_sm 2 {}, {
      tile.proxy_fence
    }
    gpu.return
  }

  // Roles that share a warpgroup give up their registers together, and only then part.
  // CHECK-LABEL: @shared_warpgroup
  // CHECK: %[[WARP:.*]] = nvvm.shfl.sync idx
  // CHECK: nvvm.setmaxregister decrease 40
  // CHECK: arith.cmpi ult, %[[WARP]], %c5_i32
  // CHECK-NOT: nvvm.setmaxregister
  // CHECK: tile.named_barrier {{.*}} threads 128 arrive
  // CHECK-NOT: nvvm.setmaxregister
  gpu.func @shared_warpgroup() kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c9 = arith.constant 9 : index
    tile.roles threads [128, 32, 96] registers [216, 40, 40] blocks_per_sm 2 {}, {}, {
      tile.sync_group %c9 threads 128 arrive
    }
    gpu.return
  }

  // CHECK-LABEL: @votes
  // CHECK: nvvm.vote.sync ballot %c-1_i32, %arg0
  // CHECK: nvvm.match.sync any %c-1_i32{{.*}}, %arg1
  // CHECK: nvvm.bar.warp.sync %c-1_i32
  gpu.func @votes(%yes: i1, %key: i64) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %lanes = tile.ballot %yes
    %peers = tile.match %key : i64
    tile.sync_warp
    gpu.return
  }
}

// -----

!arena = memref<0xi8, #gpu.address_space<workgroup>>
!storage = memref<1024xf16, #gpu.address_space<workgroup>>
!s = !tile.shared<8x128xf16, #tile.shared_layout<[64:d1*1, 8:d0*1, 2:d1*64], swizzle = 128>>
!ring = !tile.ring<3 x [!s, !s]>
!map = !tile.tensor_map<8x64xf16, swizzle = 128>

gpu.module @transfers {
  // One lane announces the tile's bytes and loads its two boxes, columns first. Coordinates
  // that do not fit 32 bits move outside every tensor.
  // CHECK-LABEL: @load
  // CHECK-SAME: (%[[MAP:[a-z0-9_]+]]: !nvgpu.tensormap.descriptor<tensor = memref<8x64xf16, {{.*}}>, swizzle = swizzle_128b, {{.*}} oob = zero
  // CHECK-SAME: %[[I:[a-z0-9_]+]]: index, %[[J:[a-z0-9_]+]]: index)
  // CHECK: %[[SIGNAL:.*]] = nvgpu.mbarrier.create {{.*}}
  // CHECK: nvgpu.tma.prefetch.descriptor %[[MAP]]
  // CHECK: nvgpu.mbarrier.init %[[SIGNAL]][%{{.*}}], %c1
  // CHECK: nvvm.fence.mbarrier.init
  // CHECK: gpu.barrier
  // CHECK: nvvm.elect.sync
  // CHECK: nvgpu.mbarrier.arrive.expect_tx %[[SIGNAL]][%{{.*}}], %c2048
  // CHECK: %[[COLUMN:.*]] = arith.select %{{.*}}, %[[J]], %c-2147482624
  // CHECK: %[[ROW:.*]] = arith.select %{{.*}}, %[[I]], %c-2147482624
  // CHECK: nvgpu.tma.async.load %[[MAP]][%[[COLUMN]], %[[ROW]]], %[[SIGNAL]]
  // CHECK: arith.addi %[[J]], %c64
  // CHECK: %[[BOX:.*]] = memref.view %{{.*}}[%c5120]
  // CHECK: nvgpu.tma.async.load {{.*}} to %[[BOX]]
  // CHECK: %[[PARITY:.*]] = memref.load %[[CELL:.*]][] : memref<i1>
  // CHECK: nvgpu.mbarrier.try_wait.parity %[[SIGNAL]][%{{.*}}], %[[PARITY]]
  // CHECK: %[[FLIPPED:.*]] = arith.xori %[[PARITY]], %true
  // CHECK: memref.store %[[FLIPPED]], %[[CELL]][]
  gpu.func @load(%map: !map, %arena: !arena, %i: index, %j: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %at = arith.constant 4096 : index
    %view = memref.view %arena[%at][] : !arena to !storage
    %s = builtin.unrealized_conversion_cast %view : !storage to !s
    %signal = tile.signal
    tile.tma_load %map[%i, %j] to %s along [0, 1] signal %signal : !map to !s
    tile.await_load %signal, %s : !s
    gpu.return
  }

  // A store's boxes form one bulk async-group. Without a map, the wait covers only their reads.
  // CHECK-LABEL: @store
  // CHECK: arith.select %{{.*}}, %c2147482624
  // CHECK-COUNT-2: nvgpu.tma.async.store
  // CHECK-NEXT: nvvm.cp.async.bulk.commit.group
  // CHECK: nvvm.cp.async.bulk.wait_group 0 {read}
  // CHECK-NEXT: nvvm.cp.async.bulk.wait_group 0{{$}}
  gpu.func @store(%map: !map, %arena: !arena, %i: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %view = memref.view %arena[%i][] : !arena to !storage
    %s = builtin.unrealized_conversion_cast %view : !storage to !s
    tile.tma_store %s to %map[%i, %i] along [0, 1] async : !s to !map
    tile.await_store %s : !s
    tile.await_store %s : !s to %map : !map
    gpu.return
  }

  // Slot and phase are variables, so they carry on through any control flow.
  // CHECK-LABEL: @ring
  // CHECK: %[[FULL:.*]] = nvgpu.mbarrier.create {{.*}} num_barriers = 3>
  // CHECK: %[[EMPTY:.*]] = nvgpu.mbarrier.create {{.*}} num_barriers = 3>
  // CHECK: memref.store %true{{.*}}, %[[PRODUCER_PHASE:.*]][]
  // CHECK: memref.store %false{{.*}}, %[[CONSUMER_PHASE:.*]][]

  // One arrival fills a slot, and one from each of the 8 consumer warps empties it.
  // CHECK-COUNT-3: nvgpu.mbarrier.init %[[FULL]][%{{.*}}], %c1
  // CHECK-COUNT-3: nvgpu.mbarrier.init %[[EMPTY]][%{{.*}}], %c8

  // CHECK: %[[PHASE:.*]] = memref.load %[[CONSUMER_PHASE]][]
  // CHECK: nvgpu.mbarrier.try_wait.parity %[[FULL]][%{{.*}}], %[[PHASE]]
  // CHECK: arith.cmpi ugt, %{{.*}}, %c1_i32
  // CHECK: scf.if
  // CHECK: nvgpu.mbarrier.arrive %[[EMPTY]]

  // CHECK: %[[PHASE:.*]] = memref.load %[[PRODUCER_PHASE]][]
  // CHECK: nvgpu.mbarrier.try_wait.parity %[[EMPTY]][%[[SLOT:.*]]], %[[PHASE]]
  // CHECK: nvgpu.mbarrier.arrive.expect_tx %[[FULL]][%[[SLOT]]], %c4096
  // CHECK-COUNT-4: nvgpu.tma.async.load {{.*}}, %[[FULL]][%[[SLOT]]]
  gpu.func @ring(%map: !map, %i: index) kernel
      attributes {known_block_size = array<i32: 288, 1, 1>} {
    %ring = tile.ring at 0 : !ring
    tile.roles threads [256, 32] {
      %a, %b = tile.consume %ring : !ring
      tile.release %ring keep 1 : !ring
    }, {
      tile.produce %ring : !ring {
      ^bb0(%a: !s, %b: !s):
        tile.tma_load %map[%i, %i] to %a along [0, 1] : !map to !s
        tile.tma_load %map[%i, %i] to %b along [0, 1] : !map to !s
      }
    }
    gpu.return
  }
}

// -----

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 3:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
!f = !tile.fragment<64x24xf32, #accumulator>
!s = !tile.shared<64x24xf16, #tile.shared_layout<[24:d1*1, 64:d0*1], swizzle = 0>>
!storage = memref<1536xf16, #gpu.address_space<workgroup>>

gpu.module @matrix_stores {
  // Six matrices take an instruction of four and one of two, packed in pairs.
  // CHECK-LABEL: @store_matrix
  // CHECK-COUNT-4: llvm.bitcast %{{.*}} : vector<2xf16> to i32
  // CHECK: nvvm.stmatrix {{.*}} : !llvm.ptr<3>, i32, i32, i32, i32{{$}}
  // CHECK: nvvm.stmatrix {{.*}} : !llvm.ptr<3>, i32, i32{{$}}
  // CHECK-NEXT: gpu.return
  gpu.func @store_matrix(%registers: memref<12xf32>, %storage: !storage) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %f = builtin.unrealized_conversion_cast %registers : memref<12xf32> to !f
    %s = builtin.unrealized_conversion_cast %storage : !storage to !s
    tile.store_matrix %f to %s : !f to !s
    gpu.return
  }
}

// -----

!T = memref<?xf16>
!storage = memref<64xf16, #gpu.address_space<workgroup>>
!s = !tile.shared<64xf16, #tile.shared_layout<[64:d0*1], swizzle = 0>>
!ring = !tile.ring<3 x [!s]>

gpu.module @kernels {
  // Out of range, a copy reads no element. Only the widest can bypass the L1 cache.
  // CHECK-LABEL: @async_copies
  // CHECK: %[[PRESENT:.*]] = arith.select %arg3, %c8{{.*}}, %c0
  // CHECK-NEXT: nvgpu.device_async_copy %arg0[%arg2], %arg1[%arg2], 8, %[[PRESENT]] {bypassL1} :
  // CHECK: nvgpu.device_async_copy %arg0[%arg2], %arg1[%arg2], 2, %{{[a-z0-9_]+}} :
  // CHECK-NEXT: nvvm.cp.async.commit.group
  // CHECK-NEXT: nvvm.cp.async.wait.group 1
  gpu.func @async_copies(%T: !T, %S: !storage, %i: index, %inside: i1) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    tile.async_copy %T[%i] to %S[%i] length 8 if %inside : !T to !storage
    tile.async_copy %T[%i] to %S[%i] length 2 if %inside : !T to !storage
    tile.commit_copies
    tile.await_copies pending 1
    gpu.return
  }

  // A ring that threads fill has no mbarriers. It only counts its slots.
  // CHECK-LABEL: @ring_of_threads
  // CHECK-NOT: mbarrier
  // CHECK: %[[SLOT:.*]] = memref.load %[[CURSOR:.*]][]
  // CHECK: %[[NEXT:.*]] = arith.addi %[[SLOT]], %c1
  // CHECK: %[[WRAPS:.*]] = arith.cmpi eq, %[[NEXT]], %c3
  // CHECK: %[[NEW:.*]] = arith.select %[[WRAPS]], %c0{{.*}}, %[[NEXT]]
  // CHECK-NEXT: memref.store %[[NEW]], %[[CURSOR]][]
  // CHECK-NOT: mbarrier
  // CHECK: gpu.return
  gpu.func @ring_of_threads() kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %ring = tile.ring by_threads at 0 : !ring
    %full = tile.consume %ring : !ring
    tile.release %ring keep 0 : !ring
    gpu.return
  }
}

// -----

!arena = memref<0xi8, #gpu.address_space<workgroup>>
!storage = memref<1024xf16, #gpu.address_space<workgroup>>
!whole = !tile.shared<16x64xf16, #tile.shared_layout<[64:d1*1, 16:d0*1], swizzle = 0>>
!part = !tile.shared<8x64xf16, #tile.shared_layout<[64:d1*1, 16:d0*1], swizzle = 0>>

gpu.module @kernels {
  // A slice starts further on in the arena.
  // CHECK-LABEL: @slice
  // CHECK: %[[BYTES:.*]] = arith.muli %{{.*}}, %c128
  // CHECK: %[[SHIFT:.*]] = arith.index_cast{{.*}} %[[BYTES]]
  // CHECK-NEXT: %[[AT:.*]] = arith.addi %arg1, %[[SHIFT]]
  // CHECK: memref.view %{{.*}}[%[[AT]]]
  gpu.func @slice(%arena: !arena, %at: index, %row: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %view = memref.view %arena[%at][] : !arena to !storage
    %whole = builtin.unrealized_conversion_cast %view : !storage to !whole
    %part = tile.slice %whole[%row, %c0] : !whole to !part
    gpu.return
  }
}

// -----

!whole = !tile.shared<16x64xf16, #tile.shared_layout<[64:d1*1, 16:d0*1], swizzle = 0>>
!part = !tile.shared<8x64xf16, #tile.shared_layout<[64:d1*1, 16:d0*1], swizzle = 0>>

gpu.module @kernels {
  gpu.func @slice_of_a_parameter(%whole: !whole, %i: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    // expected-error @+1 {{needs a shared tile that the kernel allocates}}
    %part = tile.slice %whole[%i, %i] : !whole to !part
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @not_distributed(%T: memref<?xf32>, %i: index) kernel {
    // expected-error @+1 {{needs --convert-tile-to-gpu to run first}}
    %v = tile.load %T[%i] : memref<?xf32>
    gpu.return
  }
}

// -----

!s = !tile.shared<8xf32, #tile.shared_layout<[8:d0*1], swizzle = 0>>

gpu.module @kernels {
  gpu.func @not_placed() kernel {
    // expected-error @+1 {{needs --tile-allocate-shared to run first}}
    %ring = tile.ring : !tile.ring<2 x [!s]>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @+1 {{needs a 'known_block_size'}}
  gpu.func @unknown_threads() kernel {
    tile.barrier warp
    gpu.return
  }
}
