// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @f(%n: index) {
  // expected-error @+1 {{splits must be from 0 to 8, found 9}}
  tile.launch (%x) in (%n) threads(128) splits(9) {
  }
  return
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @f(%n: index) {
    // expected-error @+1 {{needs clusters, which sm_80 lacks}}
    tile.launch (%x) in (%n) threads(128) cluster [2] {
    }
    return
  }
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{needs a cluster with the grid's 1 dimensions, found 2}}
  tile.launch (%x) in (%n) threads(128) cluster [2, 1] {
  }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{needs a cluster of 1 to 8 blocks, found [16]}}
  tile.launch (%x) in (%n) threads(128) cluster [16] {
  }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{is uneven along a dimension that its grid lacks}}
  tile.launch (%x) in (%n) threads(128) attributes {tile.rises = 1} {
  }
  return
}

// -----

func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs an index for each dimension of the grid}}
    tile.persistent {
    ^bb0:
    }
  }
  return
}

// -----

func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    scf.for %i = %n to %n step %n {
    // expected-error @+1 {{must stand directly in a launch, or in one of its roles}}
      tile.persistent {
      ^bb0(%point: index):
      }
    }
  }
  return
}

// -----

module attributes {tile.target = "gfx942"} {
  func.func @f(%n: index) {
    tile.launch (%x) in (%n) threads(128) {
      // expected-error @+1 {{needs launches that overlap, which gfx942 lacks}}
      tile.await_launch
    }
    return
  }
}

// -----

func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.roles threads [128] {
    // expected-error @+1 {{must be in a first role of several warpgroups}}
      tile.take_turn
    }
  }
  return
}

// -----

func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(256) {
    // expected-error @+1 {{must be in a first role of several warpgroups}}
    tile.pass_turn
  }
  return
}

// -----

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
!sum = !tile.fragment<64x64xf32, #accumulator>
!scratch = !tile.shared<4096xf32>
func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %sum = tile.fragment : !sum
    %scratch = tile.shared : !scratch
    // expected-error @+1 {{needs a launch with clusters of 2 blocks}}
    tile.cluster_sum %sum blocks 2 through %scratch : !sum through !scratch
  }
  return
}

// -----

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
!sum = !tile.fragment<64x64xf32, #accumulator>
!scratch = !tile.shared<2048xf32>
func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(128) cluster [2] {
    %sum = tile.fragment : !sum
    %scratch = tile.shared : !scratch
    // expected-error @+1 {{needs scratch with a place for each register}}
    tile.cluster_sum %sum blocks 2 through %scratch : !sum through !scratch
  }
  return
}

// -----

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
!sum = !tile.fragment<64x64xf32, #accumulator>
!buffers = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!map = !tile.tensor_map<8x64xf16, swizzle = 128>
func.func @f(%n: index, %map: !map) {
  tile.launch (%x) in (%n) threads(128) {
    %sum = tile.fragment : !sum
    %buffers = tile.shared : !buffers
    // expected-error @+1 {{needs swizzled boxes of 16 rows, as wide as the staging tile}}
    tile.store_pieces %sum through %buffers to %map[%x, %x] along [0, 1]
        : !sum through !buffers to !map
  }
  return
}

// -----

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
!sum = !tile.fragment<64x64xf32, #accumulator>
!buffers = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!map = !tile.tensor_map<16x64xf16, swizzle = 128>
func.func @f(%n: index, %map: !map) {
  tile.launch (%x) in (%n) threads(128) {
    %sum = tile.fragment : !sum
    %buffers = tile.shared : !buffers
    // expected-error @+1 {{stores 16-bit or 32-bit elements, and adds only f32}}
    tile.store_pieces %sum through %buffers to %map[%x, %x] along [0, 1] add
        : !sum through !buffers to !map
  }
  return
}

// -----

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
!sum = !tile.fragment<64x64xf32, #accumulator>
!buffers = !tile.shared<32x64xf16, #tile.shared_layout<[64:d1*1, 32:d0*1], swizzle = 128>>
!map = !tile.tensor_map<16x64xf16, swizzle = 128>
func.func @f(%n: index, %map: !map) {
  tile.launch (%x) in (%n) threads(128) {
    %sum = tile.fragment : !sum
    %buffers = tile.shared : !buffers
    // expected-error @+1 {{needs a buffer for each warp}}
    tile.store_pieces %sum through %buffers to %map[%x, %x] along [0, 1]
        : !sum through !buffers to !map
  }
  return
}

// -----

#accumulator = #tile.fragment_layout<registers = [32:d1*1], threads = [2:d1*32, 64:d0*1]>
!sum = !tile.fragment<64x64xf32, #accumulator>
!buffers = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!map = !tile.tensor_map<16x64xf16, swizzle = 128>
func.func @f(%n: index, %map: !map) {
  tile.launch (%x) in (%n) threads(128) {
    %sum = tile.fragment : !sum
    %buffers = tile.shared : !buffers
    // expected-error @+1 {{needs a fragment of which each warp holds whole boxes}}
    tile.store_pieces %sum through %buffers to %map[%x, %x] along [0, 1]
        : !sum through !buffers to !map
  }
  return
}

// -----

!map = !tile.tensor_map<64xf32, swizzle = 0>
func.func @f(%n: index, %map: !map) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !tile.shared<64xf32>
    // expected-error @+1 {{can only multicast into a ring}}
    tile.tma_load %map[%x] to %t along [0] multicast : !map to !tile.shared<64xf32>
  }
  return
}

// -----

func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(256) {
    tile.roles threads [256, 32, 32, 32, 32, 32, 32, 32] {
      // expected-error @+1 {{needs fewer than 8 roles}}
      tile.take_turn
    }, {
    }, {
    }, {
    }, {
    }, {
    }, {
    }, {
    }
  }
  return
}
