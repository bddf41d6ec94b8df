// RUN: tile-opt %s --verify-roundtrip | FileCheck %s

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 8:d0*16]>
!sum = !tile.fragment<128x64xf32, #accumulator>
!scratch = !tile.shared<8192xf32>
!buffers = !tile.shared<128x32xf32, #tile.shared_layout<[32:d1*1, 128:d0*1], swizzle = 128>>
!map = !tile.tensor_map<16x32xf32, swizzle = 128>

// CHECK-LABEL: @cluster
// CHECK: tile.launch {{.*}} threads(256) splits(4) cluster [2, 1] {
// CHECK: tile.await_launch
// CHECK: tile.cluster_sum %{{.*}} blocks 2 through
// CHECK: tile.store_pieces %{{.*}} through %{{.*}} to %{{.*}} along [0, 1] add async
func.func @cluster(%C: memref<?x?xf32>, %n: index) {
  %map = tile.tensor_map %C : memref<?x?xf32> -> !map
  tile.launch (%x, %y) in (%n, %n) threads(256) splits(4) cluster [2, 1] {
    %sum = tile.fragment : !sum
    %scratch = tile.shared : !scratch
    %buffers = tile.shared : !buffers
    tile.await_launch
    tile.cluster_sum %sum blocks 2 through %scratch : !sum through !scratch
    tile.store_pieces %sum through %buffers to %map[%x, %y] along [0, 1] add async
        : !sum through !buffers to !map
  }
  return
}

// CHECK-LABEL: @persistent
// CHECK: tile.pass_turn opening
// CHECK: tile.persistent {
// CHECK: tile.block_count
// CHECK: tile.take_turn closing
func.func @persistent(%n: index) {
  tile.launch (%x) in (%n) threads(256) {
    tile.roles threads [256] kinds [consumer] {
      tile.pass_turn opening
      tile.persistent {
      ^bb0(%point: index):
        %blocks = tile.block_count
      }
      tile.take_turn closing
    }
  }
  return
}

gpu.binary @kernels [#gpu.object<#nvvm.target, "image">]

// CHECK-LABEL: @launch
// CHECK: min_registers 0 cluster [1, 2] persistent 132 early
// CHECK: tile.named_barrier 8 plus %{{.*}} threads 256 arrive
func.func @launch(%n: index, %group: i32) {
  tile.launch_kernel @kernels::@k grid(%n, %n) threads 128 shared_bytes 0 min_registers 0
      cluster [1, 2] persistent 132 early
  tile.named_barrier 8 plus %group threads 256 arrive
  return
}
