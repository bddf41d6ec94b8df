// RUN: tile-opt %s --split-input-file --verify-diagnostics

!a = !tile.shared<8x4xf32>
!b = !tile.shared<8xf32>
func.func @reduce_past_the_rank(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{needs a dimension from 0 to 1, found 2}}
    tile.reduce add %a along 2 into %b : !a into !b
  }
  return
}

// -----

!a = !tile.shared<8x4xf32>
!b = !tile.shared<8xf32>
func.func @reduce_negative_dimension(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{needs a dimension from 0 to 1, found -1}}
    tile.reduce add %a along -1 into %b : !a into !b
  }
  return
}

// -----

!a = !tile.shared<8x4xf32>
!b = !tile.shared<8xf32>
func.func @reduce_other_dimension(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{needs the shape of '!tile.shared<8x4xf32>' without dimension 0, or with extent 1 there; found '!tile.shared<8xf32>'}}
    tile.reduce add %a along 0 into %b : !a into !b
  }
  return
}

// -----

!a = !tile.shared<8x4xf32>
!b = !tile.shared<8x4xf32>
func.func @reduce_to_the_same_shape(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{without dimension 1, or with extent 1 there}}
    tile.reduce add %a along 1 into %b : !a into !b
  }
  return
}

// -----

!a = !tile.shared<8x4xf32>
!b = !tile.shared<8xf8E5M2>
func.func @reduce_in_float8(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{cannot compute in 'f8E5M2'; use a wider type, and copy to it}}
    tile.reduce add %a along 1 into %b : !a into !b
  }
  return
}

// -----

!a = !tile.shared<1xf32>
func.func @reduce_in_parallel_loop(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    tile.parallel (%i) in (8) {
      // expected-error @+1 {{is run by the whole block, so it cannot be inside a 'tile.parallel'}}
      tile.reduce add %a along 0 into %a : !a into !a
    }
  }
  return
}

// -----

!a = !tile.shared<8xf32>
!b = !tile.shared<4xf32>
func.func @cumsum_shapes(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{needs tiles of one shape, found '!tile.shared<8xf32>' and '!tile.shared<4xf32>'}}
    tile.cumsum %a along 0 to %b : !a to !b
  }
  return
}

// -----

!a = !tile.shared<8xf32>
!b = !tile.shared<8xf32>
func.func @cumsum_past_the_rank(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{needs a dimension from 0 to 0, found 1}}
    tile.cumsum %a along 1 to %b : !a to !b
  }
  return
}

// -----

!a = !tile.shared<8xf32>
!b = !tile.shared<8xf8E5M2>
func.func @cumsum_in_float8(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    // expected-error @+1 {{cannot compute in 'f8E5M2'; use a wider type, and copy to it}}
    tile.cumsum %a along 0 to %b : !a to !b
  }
  return
}

// -----

!a = !tile.fragment<128xf32>
!b = !tile.fragment<4xf32>
func.func @warp_reduce_past_the_rank(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.fragment : !a
    %b = tile.fragment : !b
    // expected-error @+1 {{needs a dimension from 0 to 0, found 1}}
    tile.warp_reduce add %a along 1 to %b : !a to !b
  }
  return
}

// -----

!a = !tile.fragment<128xf32>
!b = !tile.fragment<4xf32>
func.func @warp_reduce_without_layouts(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.fragment : !a
    %b = tile.fragment : !b
    // expected-error @+1 {{needs a partial result in the layout that is left of the source's}}
    tile.warp_reduce add %a along 0 to %b : !a to !b
  }
  return
}

// -----

!a = !tile.fragment<128xf32, #tile.fragment_layout<registers = [], threads = [128:d0*1]>>
!b = !tile.fragment<1xf32, #tile.fragment_layout<registers = [], threads = [128:replica]>>
func.func @warp_reduce_across_warps(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.fragment : !a
    %b = tile.fragment : !b
    // expected-error @+1 {{needs a partial result in the layout that is left of the source's}}
    tile.warp_reduce add %a along 0 to %b : !a to !b
  }
  return
}

// -----

!a = !tile.fragment<128xf32, #tile.fragment_layout<registers = [], threads = [128:d0*1]>>
!b = !tile.fragment<4xf8E5M2, #tile.fragment_layout<registers = [], threads = [32:replica, 4:d0*1]>>
func.func @warp_reduce_in_float8(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.fragment : !a
    %b = tile.fragment : !b
    // expected-error @+1 {{cannot compute in 'f8E5M2'; use a wider type, and copy to it}}
    tile.warp_reduce add %a along 0 to %b : !a to !b
  }
  return
}

// -----

func.func @scan_shapes(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    %b = tile.shared : !tile.shared<4xf32>
    // expected-error @+1 {{needs tiles of one shape}}
    tile.scan max %a along 0 to %b : !tile.shared<8xf32> to !tile.shared<4xf32>
  }
  return
}

// -----

func.func @scan_dimension(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    // expected-error @+1 {{needs a dimension from 0 to 0, found 1}}
    tile.scan max %a along 1 to %a : !tile.shared<8xf32> to !tile.shared<8xf32>
  }
  return
}

// -----

func.func @scan_exchange(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xi32>
    // expected-error @+1 {{cannot combine by exchange, which only an atomic can}}
    tile.scan exchange %a along 0 to %a : !tile.shared<8xi32> to !tile.shared<8xi32>
  }
  return
}

// -----

func.func @reduce_bits_of_floats(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xi32>
    %b = tile.shared : !tile.shared<1xf32>
    // expected-error @+1 {{combines only integers by or, found 'f32'}}
    tile.reduce or %a along 0 into %b : !tile.shared<8xi32> into !tile.shared<1xf32>
  }
  return
}

// -----

func.func @reduce_into_four_bits(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xi32>
    %b = tile.shared : !tile.shared<1xi4>
    // expected-error @+1 {{cannot compute in 'i4'; use a wider type, and copy to it}}
    tile.reduce add %a along 0 into %b : !tile.shared<8xi32> into !tile.shared<1xi4>
  }
  return
}

// -----

!s = !tile.fragment<4x32xf32>
func.func @sort_without_results(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.fragment : !s
    // expected-error @+1 {{needs 'values', 'indices' or both}}
    tile.sort %s along 1 : !s
  }
  return
}

// -----

!s = !tile.fragment<4x32xf32>
!v = !tile.fragment<4x64xf32>
func.func @sort_into_longer_lines(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.fragment : !s
    %v = tile.fragment : !v
    // expected-error @+1 {{needs results of one shape}}
    tile.sort %s along 1 values(%v : !v) : !s
  }
  return
}

// -----

!s = !tile.fragment<4x32xf32>
!i = !tile.fragment<4x8xi32>
func.func @sort_into_two_shapes(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.fragment : !s
    %i = tile.fragment : !i
    // expected-error @+1 {{needs results of one shape}}
    tile.sort %s along 1 values(%s : !s) indices(%i : !i) : !s
  }
  return
}

// -----

!s = !tile.fragment<4x32xf32>
!v = !tile.fragment<4x8xf16>
func.func @sort_that_converts(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.fragment : !s
    %v = tile.fragment : !v
    // expected-error @+1 {{needs values of 'f32', found 'f16'}}
    tile.sort %s along 1 values(%v : !v) : !s
  }
  return
}

// -----

!s = !tile.fragment<4x32xf32>
!i = !tile.fragment<4x8xi16>
func.func @narrow_positions(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.fragment : !s
    %i = tile.fragment : !i
    // expected-error @+1 {{needs indices of i32 or i64, found 'i16'}}
    tile.sort %s along 1 indices(%i : !i) : !s
  }
  return
}

// -----

!s = !tile.fragment<4x32xf32>
func.func @unsigned_sort_of_floats(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.fragment : !s
    // expected-error @+1 {{takes 'unsigned' only with integers}}
    tile.sort %s along 1 unsigned values(%s : !s) : !s
  }
  return
}

// -----

!s = !tile.fragment<4x32xf32>
!d = !tile.fragment<4xf32>
func.func @unsigned_maximum_of_floats(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.fragment : !s
    %d = tile.fragment : !d
    // expected-error @+1 {{combines only integers by max_unsigned}}
    tile.reduce max_unsigned %s along 1 into %d : !s into !d
  }
  return
}
