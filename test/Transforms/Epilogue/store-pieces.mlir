// RUN: tile-opt %s --tile-stage-stores | FileCheck %s
// RUN: tile-opt %s --tile-stage-stores --tile-allocate-shared --tile-place-waits --tile-synchronize \
// RUN:   | FileCheck %s --check-prefix=WAITS

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 32:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 8:d0*16]>
!H = memref<?x?xf16>
!sum = !tile.fragment<128x256xf32, #accumulator>
!most = !tile.shared<196608xi8, #tile.shared_layout<[196608:d0*1], swizzle = 0>>

// Each of 8 warps gets a buffer for each of its 4 pieces, and two stores share them.
// CHECK-LABEL: @room_for_all
// CHECK: tile.tensor_map {{.*}} -> !tile.tensor_map<16x64xf16, swizzle = 128>
// CHECK: %[[BUFFERS:.*]] = tile.shared : !tile.shared<512x64xf16
// CHECK-COUNT-2: tile.store_pieces %{{.*}} through %[[BUFFERS]] to
// WAITS-LABEL: @room_for_all
// WAITS: tile.store_pieces {{.*}} async
// WAITS-NEXT: tile.store_pieces {{.*}} async
// WAITS-NEXT: tile.await_store
func.func @room_for_all(%H: !H {tile.alignment = 16}, %G: !H {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(256) {
    %sum = tile.fragment : !sum
    tile.copy %sum to %H[%x, %c0] : !sum to !H
    tile.copy %sum to %G[%x, %c0] : !sum to !H
  }
  return
}

// The last pieces of one point are in flight during the next, with no barrier.
// CHECK-LABEL: @room_for_two
// CHECK: tile.shared : !tile.shared<256x64xf16
// WAITS-LABEL: @room_for_two
// WAITS: tile.load
// WAITS-NEXT: tile.store_pieces {{.*}} async
// WAITS-NEXT: }
// WAITS-NEXT: tile.await_store %{{[0-9]+}} : !tile.shared<{{[^>]*}}>{{$}}
func.func @room_for_two(%H: !H {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(256) {
    %sum = tile.fragment : !sum
    %most = tile.shared : !most
    tile.persistent {
    ^bb0(%point: index):
      %byte = tile.load %most[%point] : !most
      tile.copy %sum to %H[%point, %c0] : !sum to !H
    }
  }
  return
}

// In another loop, a later iteration may store to the same place.
// WAITS-LABEL: @plain_loop
// WAITS: scf.for
// WAITS: tile.barrier
// WAITS-NEXT: tile.store_pieces
// WAITS-NEXT: tile.await_store {{.*}} to
func.func @plain_loop(%H: !H {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(256) {
    %sum = tile.fragment : !sum
    scf.for %k = %c0 to %n step %n {
      tile.copy %sum to %H[%k, %c0] : !sum to !H
    }
  }
  return
}
