// RUN: tile-opt %s --tile-assign-roles --split-input-file --verify-diagnostics | FileCheck %s

!T = memref<?xf32>
!t = !tile.shared<64xf32>
!ring = !tile.ring<2 x [!t]>
!map = !tile.tensor_map<64xf32, swizzle = 0>

// A load before the first ring gets a ring of its own.
// CHECK-LABEL: @first_load
// CHECK: %[[OWN:.*]] = tile.ring : !tile.ring<1 x
// CHECK: %[[TILE:.*]] = tile.consume %[[OWN]]
// CHECK-NEXT: tile.load %[[TILE]]
// CHECK-NEXT: tile.release %[[OWN]]
// CHECK: }, {
// CHECK-NEXT: tile.produce %[[OWN]]
func.func @first_load(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %once = tile.shared : !t
    %ring = tile.ring : !ring
    tile.tma_load %map[%x] to %once along [0] : !map to !t
    tile.produce %ring : !ring { ^bb0(%empty: !t): }
    %full = tile.consume %ring : !ring
    %v = tile.load %once[%x] : !t
  }
  return
}

// The producer gets the loops and branches round the load, its indices, and nothing else.
// CHECK-LABEL: @split
// CHECK: %[[RING:.*]] = tile.ring
// CHECK-NEXT: tile.roles threads [128, 32] kinds [consumer, producer] {
// CHECK: tile.pipelined
// CHECK-NOT: tile.produce
// CHECK: tile.consume %[[RING]]
// CHECK: tile.release %[[RING]]
// CHECK: }, {
// CHECK-NEXT: scf.for %[[I:[a-z0-9_]+]]
// CHECK-NEXT: scf.if
// CHECK-NEXT: scf.for %[[K:[a-z0-9_]+]]
// CHECK-NEXT: %[[AT:.*]] = arith.addi %[[I]], %[[K]]
// CHECK-NEXT: tile.produce %[[RING]] :
// CHECK-NEXT: ^bb0
// CHECK-NEXT: tile.tma_load %{{.*}}[%[[AT]]]
// CHECK-NEXT: }
// CHECK-NEXT: }
func.func @split(%M: !T, %n: index, %c: i1) {
  %map = tile.tensor_map %M : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    scf.for %i = %x to %n step %n {
      scf.if %c {
        tile.pipelined %k = %x to %n step %n stages(2) {
          %at = arith.addi %i, %k : index
          %other = arith.muli %i, %k : index
          tile.produce %ring {tile.prefetch = 1} : !ring {
          ^bb0(%empty: !t):
            tile.tma_load %map[%at] to %empty along [0] : !map to !t
          }
          %full = tile.consume %ring : !ring
          %v = tile.load %full[%other] : !t
          tile.release %ring keep 0 : !ring
        }
      }
    }
  }
  return
}

// The producer could overtake the store. Another ring still moves.
// CHECK-LABEL: @written_tensor
// CHECK: %[[STAYS:.*]] = tile.ring
// CHECK: %[[MOVES:.*]] = tile.ring
// CHECK: tile.produce %[[STAYS]]
// CHECK-NOT: tile.produce
// CHECK: }, {
// CHECK-NEXT: tile.produce %[[MOVES]]
func.func @written_tensor(%T: !T, %M: !T, %n: index, %v: f32) {
  %input = tile.tensor_map %M : !T -> !map
  %scratch = tile.tensor_map %T : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    // expected-remark @+1 {{warp specialization is not applied to the load of the 64xf32 shared tile, because it reads 'arg0', which the kernel may write}}
    %stays = tile.ring : !ring
    %moves = tile.ring : !ring
    tile.store %v, %T[%x] : !T
    tile.produce %stays : !ring {
    ^bb0(%empty: !t):
      tile.tma_load %scratch[%x] to %empty along [0] : !map to !t
    }
    tile.produce %moves : !ring {
    ^bb0(%empty: !t):
      tile.tma_load %input[%x] to %empty along [0] : !map to !t
    }
  }
  return
}

// CHECK-LABEL: @dependent_on_consumers
// CHECK-NOT: tile.roles
func.func @dependent_on_consumers(%M: !T, %n: index, %c: i1) {
  %map = tile.tensor_map %M : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    // expected-remark @+1 {{because its indices depend on the 8xi32 shared tile, which belongs to the consumers}}
    %indexed = tile.ring : !ring
    // expected-remark @+1 {{because the bounds of its loop depend on the 8xi32 shared tile}}
    %bounded = tile.ring : !ring
    // expected-remark @+1 {{because it is inside 'scf.while'}}
    %uncounted = tile.ring : !ring
    %table = tile.shared : !tile.shared<8xi32>
    %entry = tile.load %table[%x] : !tile.shared<8xi32>
    %at = arith.index_cast %entry : i32 to index
    tile.produce %indexed : !ring {
    ^bb0(%empty: !t):
      tile.tma_load %map[%at] to %empty along [0] : !map to !t
    }
    scf.for %k = %x to %at step %n {
      tile.produce %bounded : !ring {
      ^bb0(%empty: !t):
        tile.tma_load %map[%k] to %empty along [0] : !map to !t
      }
    }
    scf.while : () -> () {
      scf.condition(%c)
    } do {
      tile.produce %uncounted : !ring {
      ^bb0(%empty: !t):
        tile.tma_load %map[%x] to %empty along [0] : !map to !t
      }
      scf.yield
    }
  }
  return
}

// CHECK-LABEL: @no_rings
// CHECK-NOT: tile.roles
func.func @no_rings(%n: index) {
  tile.launch (%x) in (%n) threads(128) {}
  return
}

// CHECK-LABEL: @full_block
// CHECK-NOT: tile.roles
func.func @full_block(%n: index) {
  // expected-remark @+1 {{because with a producer warp the block would have 1056 threads, and the limit is 1024}}
  tile.launch (%x) in (%n) threads(1024) {
    %ring = tile.ring : !ring
  }
  return
}

!big = !tile.ring<2 x [!tile.shared<128x128xf32>]>

// A ring that fills from the start cannot take over the bytes of an earlier tile.
// CHECK-LABEL: @no_room
// CHECK-NOT: tile.roles
func.func @no_room(%n: index, %v: f32) {
  // expected-remark @+1 {{because the block would need 263168 bytes of shared memory, and sm_90a has 232448}}
  tile.launch (%x) in (%n) threads(128) {
    %early = tile.shared : !tile.shared<256x128xf32>
    %ring = tile.ring : !big
    tile.fill %early, %v : !tile.shared<256x128xf32>
    %full = tile.consume %ring : !big
  }
  return
}

// Registers move only if the consumers' fragments need them.
// CHECK-LABEL: @registers
func.func @registers(%n: index, %v: f32) {
  // CHECK: tile.roles threads [256, 32] kinds [consumer, producer] {
  tile.launch (%x) in (%n) threads(256) {
    %ring = tile.ring : !big
    %sum = tile.fragment : !tile.fragment<128x128xf32>
    tile.fill %sum, %v : !tile.fragment<128x128xf32>
    %full = tile.consume %ring : !big
  }
  // CHECK: tile.roles threads [256, 32] registers [232, 40] blocks_per_sm 1 kinds [consumer, producer] {
  tile.launch (%x) in (%n) threads(256) {
    %ring = tile.ring : !big
    %sum = tile.fragment : !tile.fragment<128x256xf32>
    tile.fill %sum, %v : !tile.fragment<128x256xf32>
    %full = tile.consume %ring : !big
  }
  // With little shared memory, the exchange lets two blocks be resident.
  // CHECK: tile.roles threads [128, 32] registers [216, 40] blocks_per_sm 2 kinds [consumer, producer] {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    %sum = tile.fragment : !tile.fragment<128x144xf32>
    tile.fill %sum, %v : !tile.fragment<128x144xf32>
  }
  // CHECK-NOT: tile.roles
  // expected-remark @+1 {{because each of the 256 consumer threads would need about}}
  tile.launch (%x) in (%n) threads(256) {
    %ring = tile.ring : !ring
    %sum = tile.fragment : !tile.fragment<256x256xf32>
    tile.fill %sum, %v : !tile.fragment<256x256xf32>
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  // expected-error @+1 {{needs --tile-specialize to run first}}
  tile.launch (%x) in (%n) threads(%n) {}
  return
}

// -----

#one = #tile.fragment_layout<registers = [], threads = [128:d0*1]>
!T = memref<?xf32>
!t = !tile.shared<128xf32, #tile.shared_layout<[128:d0*1], swizzle = 0>>
!ring = !tile.ring<3 x [!t]>

// All threads fill such a ring together.
// CHECK-LABEL: @ring_of_threads
// CHECK-NOT: tile.roles
// CHECK: tile.produce
func.func @ring_of_threads(%n: index, %T: !T) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring by_threads : !ring
    tile.produce %ring : !ring {
    ^bb0(%empty: !t):
      tile.parallel (%i) in (128) layout(#one) {
        %v = tile.load %T[%i] : !T
        tile.store %v, %empty[%i] : !t
      }
    }
  }
  return
}
