// RUN: tile-opt %s --tile-persist-grid --mlir-disable-threading --remarks-filter-missed=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=MISSED --implicit-check-not=remark: < %t

!t = !tile.shared<64xf32, #tile.shared_layout<[64:d0*1], swizzle = 0>>
!ring = !tile.ring<1 x [!t]>
!map = !tile.tensor_map<64xf32, swizzle = 0>
!half = !tile.shared<30000xf32, #tile.shared_layout<[30000:d0*1], swizzle = 0>>
!large = !tile.ring<1 x [!half]>

// What a point loads once gets a second slot.
// CHECK-LABEL: @persists
// CHECK: tile.ring : !tile.ring<2 x
// CHECK: tile.persistent {
// CHECK: tile.consume
// CHECK: }, {
// CHECK-NEXT: tile.persistent {
// CHECK-NEXT: ^bb0(%[[X:.*]]: index):
// CHECK: tile.tma_load %{{.*}}[%[[X]]]
func.func @persists(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    tile.roles threads [128, 32] kinds [consumer, producer] {
      %full = tile.consume %ring : !ring
      tile.release %ring keep 0 : !ring
    }, {
      tile.produce %ring : !ring {
      ^bb0(%empty: !t):
        tile.tma_load %map[%x] to %empty along [0] : !map to !t
      }
    }
  }
  return
}

// CHECK-LABEL: @uneven
// CHECK: tile.launch
// CHECK-NOT: tile.persistent
// CHECK: tile.launch
// CHECK: tile.persistent
func.func @uneven(%n: index) {
  // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}the grid is not persistent, because the loop at {{.*}} may give blocks uneven work along dimension 0
  tile.launch (%x) in (%n) threads(128) {
    tile.roles threads [128, 32] kinds [consumer, producer] { tile.barrier }, { scf.for %k = %n to %x step %n {} }
  }
  tile.launch (%x) in (%n) threads(128) attributes {tile.rises = 0} {
    tile.roles threads [128, 32] kinds [consumer, producer] { tile.barrier }, { scf.for %k = %n to %x step %n {} }
  }
  return
}

// CHECK-LABEL: @declined
// CHECK-NOT: tile.persistent
func.func @declined(%map: !map, %n: index, %value: f32) {
  // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}the consumers prefetch {{.*}} themselves, without the producer
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    tile.roles threads [128, 32] kinds [consumer, producer] {
      tile.produce %ring : !ring { ^bb0(%empty: !t): }
    }, { tile.barrier }
  }
  // The tile could take the ring's bytes only once nothing more is loaded.
  // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}to load during the epilogue the block would need {{[0-9]+}} bytes of shared memory
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !large
    %after = tile.shared : !half
    tile.roles threads [128, 32] kinds [consumer, producer] {
      %full = tile.consume %ring : !large
      tile.release %ring keep 0 : !large
      tile.fill %after, %value : !half
    }, {
      tile.produce %ring : !large { ^bb0(%empty: !half): }
    }
  }
  return
}
