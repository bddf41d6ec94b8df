// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

!a = !tile.shared<8x8xf16>
!b = !tile.shared<4x8xf16>
!one = !tile.ring<1 x [!a]>
!two = !tile.ring<3 x [!a, !b]>
!map = !tile.tensor_map<4x8xf16, swizzle = 0>

// CHECK-LABEL: @ring
func.func @ring(%map: !map, %i: index) {
  tile.launch (%x) in (%i) threads(128) {
    // CHECK: %[[ONE:.*]] = tile.ring : !tile.ring<1 x [!tile.shared<8x8xf16>]>
    %one = tile.ring : !one
    // CHECK-NEXT: %[[TWO:.*]] = tile.ring at 256 {note} : !tile.ring<3 x
    %two = tile.ring at 256 {note} : !two
    // CHECK-NEXT: tile.produce %[[TWO]] fresh {tile.prefetch = 2 : i64} : !tile.ring<3 x {{.*}}> {
    // CHECK-NEXT: ^bb0(%[[A:.*]]: !tile.shared<8x8xf16>, %[[B:.*]]: !tile.shared<4x8xf16>):
    // CHECK-NEXT: tile.tma_load {{.*}} to %[[A]] along
    // CHECK-NEXT: tile.tma_load {{.*}} to %[[B]] along
    // CHECK-NEXT: }
    tile.produce %two fresh {tile.prefetch = 2} : !two {
    ^bb0(%a: !a, %b: !b):
      tile.tma_load %map[%i, %i] to %a along [0, 1] : !map to !a
      tile.tma_load %map[%i, %i] to %b along [0, 1] : !map to !b
    }
    // CHECK-NEXT: %{{[a-z0-9_]+}} = tile.consume %[[ONE]] : !tile.ring<1 x
    %only = tile.consume %one : !one
    // CHECK-NEXT: %{{[a-z0-9_]+}}:2 = tile.consume %[[TWO]] {note} : !tile.ring<3 x
    %a, %b = tile.consume %two {note} : !two
    // CHECK-NEXT: tile.release %[[ONE]] keep 0 : !tile.ring<1 x
    tile.release %one keep 0 : !one
    // CHECK-NEXT: tile.release %[[TWO]] keep 2 {note} : !tile.ring<3 x
    tile.release %two keep 2 {note} : !two
  }
  return
}

// CHECK-LABEL: @roles
func.func @roles(%n: index) {
  // CHECK: tile.roles threads [128] kinds [consumer] {
  // CHECK-NEXT: tile.barrier
  tile.launch (%x) in (%n) threads(128) {
    tile.roles threads [128] kinds [consumer] {
      tile.barrier
    }
  }
  // CHECK: tile.roles threads [256, 32] registers [232, 40] blocks_per_sm 1 kinds [consumer, producer] {
  // CHECK-NEXT: tile.barrier
  // CHECK-NEXT: }, {
  // CHECK-NEXT: tile.proxy_fence
  tile.launch (%x) in (%n) threads(256) {
    tile.roles threads [256, 32] registers [232, 40] blocks_per_sm 1 kinds [consumer, producer] {
      tile.barrier
    }, {
      tile.proxy_fence
    }
  }
  // CHECK: tile.roles threads [128, 32] registers [216, 40] blocks_per_sm 2 kinds [consumer, producer] attributes {note} {
  // CHECK-NEXT: }, {
  // CHECK-NEXT: }
  tile.launch (%x) in (%n) threads(128) {
    tile.roles threads [128, 32] registers [216, 40] blocks_per_sm 2 kinds [consumer, producer] attributes {note} {}, {}
  }
  return
}

!slot = !tile.shared<8xf32>
!copied = !tile.ring<2 x [!slot]>

// CHECK-LABEL: @by_threads
func.func @by_threads(%n: index, %T: memref<?xf32>) {
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: %[[RING:.*]] = tile.ring by_threads at 128 : !tile.ring<2 x [!tile.shared<8xf32>]>
    %ring = tile.ring by_threads at 128 : !copied
    // CHECK-NEXT: tile.produce %[[RING]]
    // CHECK-NEXT: ^bb0
    // CHECK-NEXT: tile.parallel
    tile.produce %ring : !copied {
    ^bb0(%empty: !slot):
      tile.parallel (%i) in (8) {
        %v = tile.load %T[%i] : memref<?xf32>
        tile.store %v, %empty[%i] : !slot
      }
    }
    // CHECK: tile.commit_copies{{$}}
    tile.commit_copies
    // CHECK-NEXT: tile.await_copies pending 1 fill %[[RING]] : !tile.ring<2 x [!tile.shared<8xf32>]>
    tile.await_copies pending 1 fill %ring : !copied
    // CHECK-NEXT: tile.await_copies pending 0{{$}}
    tile.await_copies pending 0
  }
  return
}
