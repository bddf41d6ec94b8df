// RUN: tile-opt %s --split-input-file --verify-diagnostics

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16xf16>
!c = !tile.fragment<64x32xf32>
func.func @rank(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{needs tiles of rank 2, found '!tile.shared<16xf16>'}}
    tile.gemm %a, %b into %c : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xi64>
!b = !tile.shared<16x32xbf16>
!c = !tile.fragment<64x32xf32>
func.func @mixed_operands(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{cannot multiply 'i64' by 'bf16'}}
    tile.gemm %a, %b into %c : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xi16>
!b = !tile.shared<16x32xi16>
!c = !tile.fragment<64x32xf32>
func.func @wide_integer_operands(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{needs an i32 accumulator, found 'f32'}}
    tile.gemm %a, %b into %c : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xbf16>
!b = !tile.shared<16x32xbf16>
!c = !tile.fragment<64x32xf16>
func.func @narrow_accumulator(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{needs an f32 accumulator, found 'f16'}}
    tile.gemm %a, %b into %c : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x32xf16>
!c = !tile.fragment<64x32xf32>
func.func @m(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{has M = 16 in a but 64 in the accumulator}}
    tile.gemm %a, %b into %c transpose_a : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x32xf16>
!c = !tile.fragment<64x32xf32>
func.func @n(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{has N = 16 in b but 32 in the accumulator}}
    tile.gemm %a, %b into %c transpose_b : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<8x32xf16>
!c = !tile.fragment<64x32xf32>
func.func @k(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{has K = 16 in a but 8 in b}}
    tile.gemm %a, %b into %c : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x32xf16>
!c = !tile.fragment<64x32xf32>
func.func @two_clears(%first: i1, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{takes 'clear' or 'clear_if', not both}}
    tile.gemm %a, %b into %c clear clear_if(%first) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x32xf16>
!c = !tile.fragment<64x32xf32>
func.func @async_scalars(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{can only be 'async' in a manual launch, or when it is 'using' an instruction}}
    tile.gemm %a, %b into %c async : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x32xf16>
!c = !tile.fragment<64x32xf32>
#choice = #tile.instruction<"mfma", n = 32, rows = 1, columns = 1>
func.func @unknown_instruction(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{uses 'mfma' for 'f16', which sm_90a does not have}}
    tile.gemm %a, %b into %c using(#choice) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x32xf16>
!c = !tile.fragment<64x32xf32>
#choice = #tile.instruction<"wgmma", n = 32, rows = 0, columns = 1>
func.func @no_rows(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{is not covered exactly by #tile.instruction}}
    tile.gemm %a, %b into %c using(#choice) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x32xf16>
!c = !tile.fragment<64x32xf32>
#choice = #tile.instruction<"wgmma", n = 8, rows = 1, columns = 3>
func.func @columns_do_not_divide_n(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{is not covered exactly by #tile.instruction}}
    tile.gemm %a, %b into %c using(#choice) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x32xf16>
!c = !tile.fragment<64x32xf32>
#choice = #tile.instruction<"wgmma", n = 32, rows = 2, columns = 1>
func.func @part_too_low(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{is not covered exactly by #tile.instruction}}
    tile.gemm %a, %b into %c using(#choice) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x32xf16>
!c = !tile.fragment<64x32xf32>
#choice = #tile.instruction<"wgmma", n = 24, rows = 1, columns = 1>
func.func @width_does_not_divide_part(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{is not covered exactly by #tile.instruction}}
    tile.gemm %a, %b into %c using(#choice) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x32xf16>
!c = !tile.fragment<64x32xf32>
#choice = #tile.instruction<"wgmma", n = 4, rows = 1, columns = 1>
func.func @width_too_small(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{is not covered exactly by #tile.instruction}}
    tile.gemm %a, %b into %c using(#choice) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x512xf16>
!c = !tile.fragment<64x512xf32>
#choice = #tile.instruction<"wgmma", n = 512, rows = 1, columns = 1>
func.func @width_too_large(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{is not covered exactly by #tile.instruction}}
    tile.gemm %a, %b into %c using(#choice) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x8xf16>
!b = !tile.shared<8x32xf16>
!c = !tile.fragment<64x32xf32>
#choice = #tile.instruction<"wgmma", n = 32, rows = 1, columns = 1>
func.func @k_too_small(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    // expected-error @+1 {{is not covered exactly by #tile.instruction}}
    tile.gemm %a, %b into %c using(#choice) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<32x32xi8>
!c = !tile.fragment<32x32xf32>
func.func @float_sum_of_integers(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %c = tile.fragment : !c
    // expected-error @+1 {{needs an i32 accumulator, found 'f32'}}
    tile.gemm %a, %a into %c : !a, !a into !c
  }
  return
}

// -----

!a = !tile.shared<32x32xf16>
!c = !tile.fragment<32x32xbf16>
func.func @other_half(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %c = tile.fragment : !c
    // expected-error @+1 {{needs an f32 or f16 accumulator, found 'bf16'}}
    tile.gemm %a, %a into %c : !a, !a into !c
  }
  return
}

// -----

!a = !tile.shared<32x32xf16>
!c = !tile.fragment<32x32xf32>
func.func @tf32_of_halves(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %c = tile.fragment : !c
    // expected-error @+1 {{takes 'tf32' only with f32 operands, found 'f16'}}
    tile.gemm %a, %a into %c tf32 : !a, !a into !c
  }
  return
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 2, columns = 2, replicas = 0>
!a = !tile.shared<32x32xf16>
!c = !tile.fragment<32x32xf32>
func.func @no_replicas(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %c = tile.fragment : !c
    // expected-error @+1 {{is not covered exactly by}}
    tile.gemm %a, %a into %c using(#mma) : !a, !a into !c
  }
  return
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 2, columns = 2, replicas = 2>
!a = !tile.shared<32x32xf16>
!c = !tile.fragment<32x32xf32>
func.func @too_many_replicas(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %c = tile.fragment : !c
    // expected-error @+1 {{is laid out for 256 threads, but the launch has 128}}
    tile.gemm %a, %a into %c using(#mma) : !a, !a into !c
  }
  return
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 2, columns = 2>
!a = !tile.shared<32x32xf16>
!c = !tile.fragment<32x32xf32>
func.func @async_mma_sync(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %c = tile.fragment : !c
    // expected-error @+1 {{can only be 'async'}}
    tile.gemm %a, %a into %c using(#mma) async : !a, !a into !c
  }
  return
}

// -----

#mma = #tile.instruction<"mma.sync", n = 8, rows = 2, columns = 2>
!a = !tile.shared<32x32xf8E5M2>
!c = !tile.fragment<32x32xf32>
module attributes {tile.target = "sm_80"} {
  func.func @float8_on_ampere(%n: index) {
    tile.launch (%x) in (%n) threads(128) {
      %a = tile.shared : !a
      %c = tile.fragment : !c
      // expected-error @+1 {{uses 'mma.sync' for 'f8E5M2', which sm_80 does not have}}
      tile.gemm %a, %a into %c using(#mma) : !a, !a into !c
    }
    return
  }
}

// -----

func.func @narrow_sum_of_f64(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8x8xf64>
    %c = tile.fragment : !tile.fragment<8x8xf32>
    // expected-error @+1 {{needs an f64 accumulator for f64 operands, and only for those}}
    tile.gemm %a, %a into %c : !tile.shared<8x8xf64>, !tile.shared<8x8xf64> into !tile.fragment<8x8xf32>
  }
  return
}

// -----

!a = !tile.shared<64x32xf16>
!b = !tile.shared<32x32xf16>
!c = !tile.fragment<64x32xf32>
!m = !tile.shared<64x2xi16>
func.func @dense_operand(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    %m = tile.shared : !m
    // expected-error @+1 {{has K = 64 in a but 32 in b}}
    tile.sparse_gemm %a, %b into %c metadata(%m : !m) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<32x32xf16>
!c = !tile.fragment<64x32xf32>
!m = !tile.shared<64x2xf16>
func.func @float_metadata(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    %m = tile.shared : !m
    // expected-error @+1 {{needs metadata of rank 2, in integers of at least 8 bits}}
    tile.sparse_gemm %a, %b into %c metadata(%m : !m) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<32x32xf16>
!c = !tile.fragment<64x32xf32>
!m = !tile.shared<64x1xi16>
func.func @short_metadata(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %c = tile.fragment : !c
    %m = tile.shared : !m
    // expected-error @+1 {{needs metadata with 4 bits for each 4 of K = 32, in each of M = 64 strings}}
    tile.sparse_gemm %a, %b into %c metadata(%m : !m) : !a, !b into !c
  }
  return
}

// -----

!a = !tile.shared<64x32xf16>
!c = !tile.fragment<64x64xf16>
!s = !tile.shared<64x1xf32>
func.func @narrow_scaled_sum(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %c = tile.fragment : !c
    %s = tile.shared : !s
    // expected-error @+1 {{needs an f32 accumulator, found 'f16'}}
    tile.scaled_gemm %a, %a into %c scales(%s, %s : !s, !s) transpose_b : !a, !a into !c
  }
  return
}

// -----

!a = !tile.shared<64x32xf16>
!c = !tile.fragment<64x64xf32>
!s = !tile.shared<64x1xi32>
func.func @integer_scales(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %c = tile.fragment : !c
    %s = tile.shared : !s
    // expected-error @+1 {{needs scales that are floats of up to 32 bits, found 'i32'}}
    tile.scaled_gemm %a, %a into %c scales(%s, %s : !s, !s) transpose_b : !a, !a into !c
  }
  return
}

// -----

!a = !tile.shared<64x32xf16>
!c = !tile.fragment<64x64xf32>
!s = !tile.shared<64x3xf32>
func.func @uneven_scales(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %c = tile.fragment : !c
    %s = tile.shared : !s
    // expected-error @+1 {{needs scales whose two extents divide M and K}}
    tile.scaled_gemm %a, %a into %c scales(%s, %s : !s, !s) transpose_b : !a, !a into !c
  }
  return
}
