// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @tile_on_the_host() {
  // expected-error @+1 {{must be inside a 'tile.launch'}}
  %t = tile.shared : !tile.shared<8xf32>
  return
}

// -----

func.func @load_on_the_host(%A: memref<?xf32>, %n: index) {
  // expected-error @+1 {{must be inside a 'tile.launch'}}
  %v = tile.load %A[%n] : memref<?xf32>
  return
}

// -----

!t = !tile.shared<8x8xf32>
func.func @tile_as_argument(%t: !t, %v: f32, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{uses a tile that comes from 'func.func'; tiles come from 'tile.shared' or 'tile.fragment'}}
    tile.fill %t, %v : !t
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
func.func @fill_in_parallel(%v: f32, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    tile.parallel (%i) in (8) {
      // expected-error @+1 {{is run by the whole block, so it cannot be inside a 'tile.parallel'}}
      tile.fill %t, %v : !t
    }
  }
  return
}

// -----

func.func @missing_extent(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one operand for each '?' of '!tile.shared<?x?xf32>', found 1}}
    %t = tile.shared(%n) : !tile.shared<?x?xf32>
  }
  return
}

// -----

func.func @extra_extent(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one operand for each '?' of '!tile.fragment<8xf32>', found 1}}
    %t = tile.fragment(%n) : !tile.fragment<8xf32>
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
func.func @selected_tile(%c: i1, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-note @+1 {{the tile is allocated here}}
    %t = tile.shared : !t
    // expected-error @+1 {{lets a tile escape; only 'tile' ops may use one, so copy it instead}}
    %u = arith.select %c, %t, %t : !t
  }
  return
}

// -----

!t = !tile.fragment<8xf32>
func.func private @callee(!t)
func.func @passed_fragment(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-note @+1 {{the tile is allocated here}}
    %t = tile.fragment : !t
    // expected-error @+1 {{lets a tile escape}}
    func.call @callee(%t) : (!t) -> ()
  }
  return
}

// -----

func.func @two_tensors(%A: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs a tile on one side, to give the region its shape}}
    tile.copy %A[%n] to %A[%x] : memref<?xf32> to memref<?xf32>
  }
  return
}

// -----

!A = memref<?x?xf32>
!t = !tile.shared<8x8xf32>
func.func @indexed_source_tile(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{copies whole tiles; only a tensor takes indices}}
    tile.copy %t[%n, %n] to %A[%n, %n] : !t to !A
  }
  return
}

// -----

!A = memref<?x?xf32>
!t = !tile.shared<8x8xf32>
func.func @indexed_dest_tile(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{copies whole tiles; only a tensor takes indices}}
    tile.copy %A[%n, %n] to %t[%n, %n] : !A to !t
  }
  return
}

// -----

!A = memref<?x?xf32>
!t = !tile.shared<8x8xf32>
func.func @padded_store(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{takes a pad value only when it reads a tensor}}
    tile.copy %t to %A[%n, %n] pad(0.0 : f32) : !t to !A
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
func.func @along_between_tiles(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{takes 'along' only when one side is a tensor}}
    tile.copy %t to %t along [0, 1] : !t to !t
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
func.func @different_shapes(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    %u = tile.fragment : !tile.fragment<64xf32>
    // expected-error @+1 {{needs tiles of one shape, found '!tile.shared<8x8xf32>' and '!tile.fragment<64xf32>'}}
    tile.copy %t to %u : !t to !tile.fragment<64xf32>
  }
  return
}

// -----

!A = memref<?x?xf32>
!t = !tile.shared<8x8xf32>
func.func @copy_indices(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs 2 indices for 'memref<?x?xf32>', found 1}}
    tile.copy %A[%n] to %t : !A to !t
  }
  return
}

// -----

!A = memref<?x?xf32>
!t = !tile.shared<8x8xf32>
func.func @copy_pad_type(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs a pad value of type 'f32', found 1.000000e+00 : f16}}
    tile.copy %A[%n, %n] to %t pad(1.0 : f16) : !A to !t
  }
  return
}

// -----

!A = memref<?xf32>
!t = !tile.shared<8x8xf32>
func.func @tile_of_higher_rank(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{cannot fit a tile of rank 2 in a tensor of rank 1}}
    tile.copy %A[%n] to %t : !A to !t
  }
  return
}

// -----

!A = memref<?x?x?xf32>
!t = !tile.shared<8x8xf32>
func.func @along_too_short(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs 'along' to list 2 dimensions below 3 in rising order}}
    tile.copy %A[%n, %n, %n] to %t along [2] : !A to !t
  }
  return
}

// -----

!A = memref<?x?x?xf32>
!t = !tile.shared<8x8xf32>
func.func @along_negative(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs 'along' to list 2 dimensions below 3 in rising order}}
    tile.copy %A[%n, %n, %n] to %t along [-1, 2] : !A to !t
  }
  return
}

// -----

!A = memref<?x?x?xf32>
!t = !tile.shared<8x8xf32>
func.func @along_too_high(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs 'along' to list 2 dimensions below 3 in rising order}}
    tile.copy %A[%n, %n, %n] to %t along [1, 3] : !A to !t
  }
  return
}

// -----

!A = memref<?x?x?xf32>
!t = !tile.shared<8x8xf32>
func.func @along_falling(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs 'along' to list 2 dimensions below 3 in rising order}}
    tile.copy %A[%n, %n, %n] to %t along [2, 1] : !A to !t
  }
  return
}

// -----

!A = memref<?x?x?xf32>
!t = !tile.shared<8x8xf32>
func.func @along_repeated(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs 'along' to list 2 dimensions below 3 in rising order}}
    tile.copy %A[%n, %n, %n] to %t along [1, 1] : !A to !t
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
func.func @fill_type(%v: f16, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{failed to verify that value has the element type of tile}}
    "tile.fill"(%t, %v) : (!t, f16) -> ()
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
func.func @load_indices(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs 2 indices for '!tile.shared<8x8xf32>', found 3}}
    %v = tile.load %t[%n, %n, %n] : !t
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
func.func @load_pad_type(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs a pad value of type 'f32', found 0 : i32}}
    %v = tile.load %t[%n, %n] pad(0 : i32) : !t
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
func.func @pad_is_no_number(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{needs a pad value of type 'f32', found "zero" : f32}}
    %v = tile.load %t[%n, %n] pad("zero" : f32) : !t
  }
  return
}

// -----

func.func @store_indices(%A: memref<?x?xf32>, %v: f32, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs 2 indices for 'memref<?x?xf32>', found 0}}
    tile.store %v, %A[] : memref<?x?xf32>
  }
  return
}

// -----

!A = memref<?xi1>
func.func @tensor_of_bits(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{must be a tile or a strided memref of rank 1 to 8}}
    %v = tile.load %A[%n] : !A
  }
  return
}

// -----

!A = memref<f32>
func.func @tensor_of_rank_0(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{must be a tile or a strided memref of rank 1 to 8}}
    %v = tile.load %A[] : !A
  }
  return
}

// -----

!A = memref<1x1x1x1x1x1x1x1x1xf32>
func.func @tensor_of_rank_9(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{must be a tile or a strided memref of rank 1 to 8}}
    %v = tile.load %A[%n] : !A
  }
  return
}

// -----

!A = memref<?xf32, 3>
func.func @tensor_in_another_space(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{must be a tile or a strided memref of rank 1 to 8}}
    %v = tile.load %A[%n] : !A
  }
  return
}

// -----

!A = memref<8xf32, affine_map<(i) -> (i floordiv 2)>>
func.func @tensor_without_strides(%A: !A, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{must be a tile or a strided memref of rank 1 to 8}}
    %v = tile.load %A[%n] : !A
  }
  return
}

// -----

func.func @atomic_indices(%n: index, %T: memref<8x8xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs 2 indices for 'memref<8x8xf32>', found 1}}
    %old = tile.atomic add %v, %T[%x] : memref<8x8xf32>
  }
  return
}

// -----

func.func @atomic_in_float8(%n: index, %T: memref<8xf8E5M2>, %v: f8E5M2) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{cannot compute in 'f8E5M2'; use a wider type, and copy to it}}
    %old = tile.atomic max %v, %T[%x] : memref<8xf8E5M2>
  }
  return
}

// -----

func.func @atomic_passing_over_nan(%n: index, %T: memref<8xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{combines by add, max, min, their unsigned forms, and, or, xor or exchange, found max_num}}
    %old = tile.atomic max_num %v, %T[%x] : memref<8xf32>
  }
  return
}

// -----

func.func @atomic_copy_passing_over_nan(%n: index, %T: memref<8xf32>) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    // expected-error @+1 {{combines by add, max, min, their unsigned forms, and, or, xor or exchange, found min_num}}
    tile.copy %a to %T[%x] atomic(min_num) : !tile.shared<8xf32> to memref<8xf32>
  }
  return
}

// -----

func.func @atomic_copy_in_float8(%n: index, %T: memref<8xf8E5M2>) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    // expected-error @+1 {{cannot compute in 'f8E5M2'; use a wider type, and copy to it}}
    tile.copy %a to %T[%x] atomic(add) : !tile.shared<8xf32> to memref<8xf8E5M2>
  }
  return
}

// -----

!X = memref<?x?x?xf16>
!a = !tile.shared<8x8xf16>
func.func @im2col_images(%n: index, %X: !X) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{copies from a tensor of rank 4 to a tile of rank 2}}
    tile.im2col %X[%x, %x] to %a window(%n, %n) strides(%n, %n) dilations(%n, %n)
        padding(%n, %n) : !X to !a
  }
  return
}

// -----

!X = memref<?x?x?x?xf16>
!a = !tile.shared<8xf16>
func.func @im2col_tile(%n: index, %X: !X) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{copies from a tensor of rank 4 to a tile of rank 2}}
    tile.im2col %X[%x, %x] to %a window(%n, %n) strides(%n, %n) dilations(%n, %n)
        padding(%n, %n) : !X to !a
  }
  return
}

// -----

!X = memref<?x?x?x?xf16>
!a = !tile.shared<8x8xf16>
func.func @im2col_pair(%n: index, %X: !X) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    // expected-error @+1 {{needs a height and a width in 'strides'}}
    tile.im2col %X[%x, %x] to %a window(%n, %n) strides(%n) dilations(%n, %n)
        padding(%n, %n) : !X to !a
  }
  return
}

// -----

!X = memref<?x?x?x?xf16>
!a = !tile.shared<8x8xf16>
func.func @im2col_window(%n: index, %X: !X) {
  tile.launch (%x) in (%n) threads(128) {
    %bad = arith.constant 0 : index
    %a = tile.shared : !a
    // expected-error @+1 {{needs at least 1 in 'window', found 0}}
    tile.im2col %X[%x, %x] to %a window(%n, %bad) strides(%n, %n) dilations(%n, %n)
        padding(%n, %n) : !X to !a
  }
  return
}

// -----

!X = memref<?x?x?x?xf16>
!a = !tile.shared<8x8xf16>
func.func @im2col_stride(%n: index, %X: !X) {
  tile.launch (%x) in (%n) threads(128) {
    %bad = arith.constant 0 : index
    %a = tile.shared : !a
    // expected-error @+1 {{needs at least 1 in 'strides', found 0}}
    tile.im2col %X[%x, %x] to %a window(%n, %n) strides(%bad, %n) dilations(%n, %n)
        padding(%n, %n) : !X to !a
  }
  return
}

// -----

!X = memref<?x?x?x?xf16>
!a = !tile.shared<8x8xf16>
func.func @im2col_dilation(%n: index, %X: !X) {
  tile.launch (%x) in (%n) threads(128) {
    %bad = arith.constant 0 : index
    %a = tile.shared : !a
    // expected-error @+1 {{needs at least 1 in 'dilations', found 0}}
    tile.im2col %X[%x, %x] to %a window(%n, %n) strides(%n, %n) dilations(%bad, %n)
        padding(%n, %n) : !X to !a
  }
  return
}

// -----

!X = memref<?x?x?x?xf16>
!a = !tile.shared<8x8xf16>
func.func @im2col_padding(%n: index, %X: !X) {
  tile.launch (%x) in (%n) threads(128) {
    %bad = arith.constant -1 : index
    %a = tile.shared : !a
    // expected-error @+1 {{needs at least 0 in 'padding', found -1}}
    tile.im2col %X[%x, %x] to %a window(%n, %n) strides(%n, %n) dilations(%n, %n)
        padding(%n, %bad) : !X to !a
  }
  return
}

// -----

func.func @atomic_bits_of_floats(%n: index, %T: memref<8xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{combines only integers by and, found 'f32'}}
    %old = tile.atomic and %v, %T[%x] : memref<8xf32>
  }
  return
}
