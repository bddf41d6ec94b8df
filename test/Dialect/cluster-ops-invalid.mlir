// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @no_clusters(%n: index) {
  tile.launch (%x) in (%n) threads(128) manual {
    %full = tile.mbarriers [1]
    // expected-error @+1 {{needs a launch with clusters}}
    tile.remote_arrive %full[%x] in %x
  }
  return
}

// -----

!a = !tile.shared<8x32xf32>
!b = !tile.shared<8x32xf16>
func.func @conversion(%n: index) {
  tile.launch (%x) in (%n) threads(128) cluster [2] manual {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{needs one element type of at least 8 bits, found 'f32' and 'f16'}}
    tile.remote_copy %a[%x, %x] to %b[%x, %x] in %x extents [8, 32] : !a to !b
  }
  return
}

// -----

!a = !tile.shared<8x32xf32>
!b = !tile.shared<8x32xf32>
func.func @many_extents(%n: index) {
  tile.launch (%x) in (%n) threads(128) cluster [2] manual {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{has more extents than a tile has dimensions}}
    tile.remote_copy %a[%x, %x] to %b[%x, %x] in %x extents [1, 8, 32] : !a to !b
  }
  return
}

// -----

!a = !tile.shared<8x32xf32>
!b = !tile.shared<8x32xf32>
func.func @few_indices(%n: index) {
  tile.launch (%x) in (%n) threads(128) cluster [2] manual {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{indices}}
    tile.remote_copy %a[%x, %x] to %b[%x] in %x extents [8, 32] : !a to !b
  }
  return
}

// -----

!a = !tile.shared<8x32xf32>
func.func @view(%n: index) {
  tile.launch (%x) in (%n) threads(128) cluster [2] manual {
    %a = tile.shared : !a
    %b = tile.view %a : !a to !tile.shared<32x8xf32>
    // expected-error @+1 {{needs tiles as they are allocated}}
    tile.remote_copy %a[%x, %x] to %b[%x, %x] in %x extents [8, 8] : !a to !tile.shared<32x8xf32>
  }
  return
}

// -----

!f = !tile.fragment<8x32xf32>
func.func @multicast_to_registers(%n: index, %T: memref<?x?xf32>) {
  tile.launch (%x) in (%n) threads(128) cluster [2] manual {
    %f = tile.fragment : !f
    // expected-error @+1 {{can multicast only from a tensor to a shared tile, by TMA}}
    tile.copy %T[%x, %x] to %f multicast [0, 1] : memref<?x?xf32> to !f
  }
  return
}

// -----

!a = !tile.shared<8x32xf32>
func.func @falling_ranks(%n: index, %T: memref<?x?xf32>) {
  tile.launch (%x) in (%n) threads(128) cluster [2] manual {
    %a = tile.shared : !a
    // expected-error @+1 {{needs 'multicast' to list ranks in rising order}}
    tile.copy %T[%x, %x] to %a multicast [1, 0] : memref<?x?xf32> to !a
  }
  return
}

// -----

!a = !tile.shared<8x32xf32>
func.func @rank_outside(%n: index, %T: memref<?x?xf32>) {
  tile.launch (%x) in (%n) threads(128) cluster [2] manual {
    %a = tile.shared : !a
    // expected-error @+1 {{needs a rank from 0 to 1, found 2}}
    tile.copy %T[%x, %x] to %a multicast [0, 2] : memref<?x?xf32> to !a
  }
  return
}
