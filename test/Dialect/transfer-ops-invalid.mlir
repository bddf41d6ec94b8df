// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @box_rank(%A: memref<?x?xf32>) {
  // expected-error @+1 {{needs a box of the tensor's rank and element type}}
  %map = tile.tensor_map %A : memref<?x?xf32> -> !tile.tensor_map<8xf32, swizzle = 0>
  return
}

// -----

func.func @box_type(%A: memref<?x?xf32>) {
  // expected-error @+1 {{needs a box of the tensor's rank and element type}}
  %map = tile.tensor_map %A : memref<?x?xf32> -> !tile.tensor_map<8x8xf16, swizzle = 0>
  return
}

// -----

func.func @empty_box(%A: memref<?x?xf32>) {
  // expected-error @+1 {{extents must be positive, found 0}}
  %map = tile.tensor_map %A : memref<?x?xf32> -> !tile.tensor_map<8x0xf32, swizzle = 0>
  return
}

// -----

!t = !tile.shared<8x8xf32>
!map = !tile.tensor_map<8x8xf32, swizzle = 0>
func.func @load_indices(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs 2 indices, found 1}}
    tile.tma_load %map[%n] to %t along [0, 1] : !map to !t
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
!map = !tile.tensor_map<8x8xf32, swizzle = 0>
func.func @store_indices(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs 2 indices, found 3}}
    tile.tma_store %t to %map[%n, %n, %n] along [0, 1] : !t to !map
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
!map = !tile.tensor_map<8x8xf16, swizzle = 0>
func.func @conversion(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{cannot convert element types}}
    tile.tma_load %map[%n, %n] to %t along [0, 1] : !map to !t
  }
  return
}

// -----

!t = !tile.shared<8x8xf32, #tile.shared_layout<[8:d1*1, 8:d0*1], swizzle = 32>>
!map = !tile.tensor_map<8x8xf32, swizzle = 0>
func.func @swizzle(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs the same swizzle in the map and the tile}}
    tile.tma_load %map[%n, %n] to %t along [0, 1] : !map to !t
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
!map = !tile.tensor_map<8x8xf32, swizzle = 0>
func.func @along(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs 'along' to list 2 dimensions below 2 in rising order}}
    tile.tma_store %t to %map[%n, %n] along [1, 0] : !t to !map
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
!map = !tile.tensor_map<8xf32, swizzle = 0>
func.func @tile_of_higher_rank(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{cannot fit a tile of rank 2 in a tensor of rank 1}}
    tile.tma_load %map[%n] to %t along [0] : !map to !t
  }
  return
}

// -----

!f = !tile.fragment<64xf32>
!s = !tile.shared<64xf16>
func.func @matrix_rank(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    %s = tile.shared : !s
    // expected-error @+1 {{needs two matrices of one shape}}
    tile.store_matrix %f to %s : !f to !s
  }
  return
}

// -----

!f = !tile.fragment<64x8xf32>
!s = !tile.shared<8x64xf16>
func.func @matrix_shape(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    %s = tile.shared : !s
    // expected-error @+1 {{needs two matrices of one shape}}
    tile.store_matrix %f to %s : !f to !s
  }
  return
}

// -----

!f = !tile.fragment<64x8xf32>
!s = !tile.shared<64x8xf32>
func.func @matrix_type(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    %s = tile.shared : !s
    // expected-error @+1 {{stores 16-bit elements, not 'f32'}}
    tile.store_matrix %f to %s : !f to !s
  }
  return
}

// -----

func.func @async_conversion(%n: index, %T: memref<?xf16>, %S: memref<64xbf16>, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{cannot convert element types}}
    tile.async_copy %T[%x] to %S[%x] length 8 if %c : memref<?xf16> to memref<64xbf16>
  }
  return
}

// -----

func.func @async_length(%n: index, %T: memref<?xf16>, %S: memref<64xf16>, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{copies 4, 8 or 16 bytes}}
    tile.async_copy %T[%x] to %S[%x] length 1 if %c : memref<?xf16> to memref<64xf16>
  }
  return
}

// -----

func.func @async_source_indices(%n: index, %T: memref<?xf16>, %S: memref<64xf16>, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs 1 indices for 'memref<?xf16>', found 2}}
    tile.async_copy %T[%x, %x] to %S[%x] length 8 if %c : memref<?xf16> to memref<64xf16>
  }
  return
}

// -----

func.func @async_dest_indices(%n: index, %T: memref<?xf16>, %S: memref<64xf16>, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs 1 indices for 'memref<64xf16>', found 0}}
    tile.async_copy %T[%x] to %S[] length 8 if %c : memref<?xf16> to memref<64xf16>
  }
  return
}
