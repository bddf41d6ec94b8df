// RUN: tile-opt %s --split-input-file --verify-diagnostics

!t = !tile.shared<8xf32>
!ring = !tile.ring<2 x [!t]>
func.func @ring_as_argument(%ring: !ring, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{uses a tile that comes from 'func.func'}}
    tile.release %ring keep 0 : !ring
  }
  return
}

// -----

!t = !tile.shared<8xf32>
!ring = !tile.ring<2 x [!t]>
func.func @slot_arguments(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    // expected-error @+1 {{needs one block argument for each tile of the ring}}
    tile.produce %ring : !ring {
    ^bb0(%a: !t, %b: !t):
    }
  }
  return
}

// -----

!t = !tile.shared<8xf32>
!ring = !tile.ring<2 x [!t]>
func.func @fill_in_produce(%v: f32, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    tile.produce %ring : !ring {
    ^bb0(%slot: !t):
      // expected-error @+1 {{is not a load that fills a tile of the slot}}
      tile.fill %slot, %v : !t
    }
  }
  return
}

// -----

!t = !tile.shared<8xf32>
!ring = !tile.ring<2 x [!t]>
!map = !tile.tensor_map<8xf32, swizzle = 0>
func.func @signal_in_produce(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    %signal = tile.signal
    tile.produce %ring : !ring {
    ^bb0(%slot: !t):
      // expected-error @+1 {{is not a load that fills a tile of the slot}}
      tile.tma_load %map[%n] to %slot along [0] signal %signal : !map to !t
    }
  }
  return
}

// -----

!t = !tile.shared<8xf32>
!ring = !tile.ring<2 x [!t]>
!map = !tile.tensor_map<8xf32, swizzle = 0>
func.func @other_tile_in_produce(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    %other = tile.shared : !t
    tile.produce %ring : !ring {
    ^bb0(%slot: !t):
      // expected-error @+1 {{is not a load that fills a tile of the slot}}
      tile.tma_load %map[%n] to %other along [0] : !map to !t
    }
  }
  return
}

// -----

!t = !tile.shared<8xf32>
!ring = !tile.ring<2 x [!t]>
func.func @consume_type(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    // expected-error @+1 {{failed to verify that results are the ring's tiles}}
    %t = "tile.consume"(%ring) : (!ring) -> !tile.shared<4xf32>
  }
  return
}

// -----

!t = !tile.shared<8xf32>
!ring = !tile.ring<2 x [!t]>
func.func @keep_all(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    // expected-error @+1 {{would keep all 2 slots, so the producer would wait for ever}}
    tile.release %ring keep 2 : !ring
  }
  return
}

// -----

!t = !tile.shared<8xf32>
!ring = !tile.ring<2 x [!t]>
func.func @keep_negative(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    // expected-error @+1 {{attribute 'keep' failed to satisfy constraint}}
    tile.release %ring keep -1 : !ring
  }
  return
}

// -----

func.func @roles_in_a_branch(%c: i1, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    scf.if %c {
      // expected-error @+1 {{must stand directly in a kernel}}
      tile.roles threads [128] {}
    }
  }
  return
}

// -----

func.func @op_after_roles(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{must be the last op of its kernel}}
    tile.roles threads [128] {}
    tile.barrier
  }
  return
}

// -----

func.func @no_roles(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one count for each of its roles}}
    tile.roles threads []
  }
  return
}

// -----

func.func @thread_counts(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one count for each of its roles}}
    tile.roles threads [128] {}, {}
  }
  return
}

// -----

func.func @register_counts(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one count for each of its roles}}
    tile.roles threads [128, 32] registers [216] blocks_per_sm 1 {}, {}
  }
  return
}

// -----

func.func @part_of_a_warp(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs whole warps for each role, up to 1024 threads, found 1}}
    tile.roles threads [128, 1] {}, {}
  }
  return
}

// -----

func.func @no_threads(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs whole warps for each role, up to 1024 threads, found 0}}
    tile.roles threads [128, 0] {}, {}
  }
  return
}

// -----

func.func @no_blocks(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs 'blocks_per_sm' from 1 to}}
    tile.roles threads [128, 32] registers [216, 40] blocks_per_sm 0 {}, {}
  }
  return
}

// -----

// The producer's one warp is padded to a warpgroup.
func.func @too_many_registers(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{asks for 33792 registers, but the block has 32768}}
    tile.roles threads [128, 32] registers [224, 40] blocks_per_sm 2 {}, {}
  }
  return
}

// -----

func.func @no_kinds(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @below {{needs a launch that is 'manual', or else 'kinds' from the compiler}}
    tile.roles threads [128, 32] {}, {}
  }
  return
}

// -----

func.func @kinds_by_hand(%n: index) {
  tile.launch (%x) in (%n) threads(128) manual {
    // expected-error @below {{takes no 'kinds' in a manual launch}}
    tile.roles threads [128, 32] kinds [consumer, producer] {}, {}
  }
  return
}

// -----

func.func @too_few_kinds(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @below {{needs 'consumer' or 'producer' for each role}}
    tile.roles threads [128, 32] kinds [consumer] {}, {}
  }
  return
}

// -----

func.func @producer_first(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @below {{and a consumer first}}
    tile.roles threads [128, 32] kinds [producer, consumer] {}, {}
  }
  return
}

// -----

!ring = !tile.ring<2 x [!tile.shared<8x8xf16>]>
func.func @producer_that_consumes(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !ring
    tile.roles threads [128, 32] kinds [consumer, producer] {}, {
      // expected-error @below {{cannot be in a producer, which only fills rings}}
      %tile = tile.consume %ring : !ring
    }
  }
  return
}
