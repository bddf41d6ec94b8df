// RUN: tile-opt %s --split-input-file --verify-diagnostics

!a = !tile.shared<8x8xf32>
func.func @slice_type(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{keeps the element type; 'tile.view' changes it}}
    %b = tile.slice %a[%x, %x] : !a to !tile.shared<8xi32>
  }
  return
}

// -----

!a = !tile.shared<8x8xf32>
func.func @slice_kind(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{needs two shared tiles or two fragments, found '!tile.shared<8x8xf32>' and '!tile.fragment<8xf32>'}}
    %b = tile.slice %a[%x, %x] : !a to !tile.fragment<8xf32>
  }
  return
}

// -----

!a = !tile.shared<8x8xf32>
func.func @slice_indices(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{needs 2 indices for '!tile.shared<8x8xf32>', found 1}}
    %b = tile.slice %a[%x] : !a to !tile.shared<8xf32>
  }
  return
}

// -----

!a = !tile.shared<8x8xf32>
func.func @slice_rank(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{cannot fit a tile of rank 3 in a tile of rank 2}}
    %b = tile.slice %a[%x, %x] : !a to !tile.shared<2x2x2xf32>
  }
  return
}

// -----

!a = !tile.shared<8x8xf32>
func.func @slice_order(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{needs 'along' to list 2 dimensions below 2 in rising order}}
    %b = tile.slice %a[%x, %x] along [1, 0] : !a to !a
  }
  return
}

// -----

!a = !tile.shared<8x8xf32>
func.func @slice_extents(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{needs one operand for each '?' of '!tile.shared<?xf32>', found 0}}
    %b = tile.slice %a[%x, %x] : !a to !tile.shared<?xf32>
  }
  return
}

// -----

!a = !tile.shared<8xf32>
func.func @slice_escapes(%n: index, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-note @+1 {{the tile is allocated here}}
    %b = tile.slice %a[%x] : !a to !a
    // expected-error @+1 {{lets a tile escape}}
    %either = arith.select %c, %b, %b : !a
  }
  return
}

// -----

!a = !tile.shared<8x8xf32>
func.func @view_bits(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{needs as many bits as its source, which has 2048, found 1024}}
    %b = tile.view %a : !a to !tile.shared<8x8xf16>
  }
  return
}

// -----

!a = !tile.shared<8x8xf32>
func.func @view_kind(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{needs two shared tiles or two fragments}}
    %b = tile.view %a : !a to !tile.fragment<64xf32>
  }
  return
}

// -----

!a = !tile.shared<8x8xf32>
func.func @view_extents(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{needs one operand for each '?' of '!tile.shared<64xf32>', found 1}}
    %b = tile.view %a(%n) : !a to !tile.shared<64xf32>
  }
  return
}

// -----

!a = !tile.shared<8xf32>
func.func @view_escapes(%n: index, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-note @+1 {{the tile is allocated here}}
    %b = tile.view %a : !a to !a
    // expected-error @+1 {{lets a tile escape}}
    %either = arith.select %c, %b, %b : !a
  }
  return
}

// -----

func.func @tensor_with_offset(%n: index, %address: i64) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs a type with no offset}}
    %T = tile.tensor_at %address : i64 to memref<8xf32, strided<[1], offset: 4>>
  }
  return
}

// -----

func.func @tensor_sizes(%n: index, %address: i64) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one operand for each '?' of 'memref<?x?xf32>'}}
    %T = tile.tensor_at %address sizes(%n) : i64 to memref<?x?xf32>
  }
  return
}

// -----

func.func @tensor_strides(%n: index, %address: i64) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one operand for each '?'}}
    %T = tile.tensor_at %address : i64 to memref<8x8xf32, strided<[?, 1]>>
  }
  return
}

// -----

func.func @tensor_escapes(%n: index, %address: i64) {
  tile.launch (%x) in (%n) threads(128) {
    %T = tile.tensor_at %address : i64 to memref<8xf32>
    %last = scf.for %k = %x to %n step %n iter_args(%old = %T) -> memref<8xf32> {
      // expected-error @+1 {{lets a tensor of a kernel escape; choose its address instead}}
      scf.yield %T : memref<8xf32>
    }
  }
  return
}
