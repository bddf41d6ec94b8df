// RUN: tile-opt %s -split-input-file -verify-diagnostics

// The compiler's choices must agree with the launch and the chip.

!f = !tile.fragment<256xf32, #tile.fragment_layout<registers = [], threads = [256:d0*1]>>
func.func @fragment(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{is laid out for 256 threads, but the launch has 128}}
    %f = tile.fragment : !f
  }
  return
}

// -----

#layout = #tile.fragment_layout<registers = [], threads = [256:d0*1]>
func.func @loop(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{is laid out for 256 threads, but the launch has 128}}
    tile.parallel (%i) in (256) layout(#layout) {}
  }
  return
}

// -----

#choice = #tile.instruction<"wgmma", n = 8, rows = 1, columns = 8>
!t = !tile.fragment<64x64xf16>
!sum = !tile.fragment<64x64xf32>
func.func @split(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.fragment : !t
    %sum = tile.fragment : !sum
    // expected-error @+1 {{is laid out for 1024 threads, but the launch has 128}}
    tile.gemm %t, %t into %sum using(#choice) : !t, !t into !sum
  }
  return
}

// -----

#choice = #tile.instruction<"wgmma", n = 64, rows = 1, columns = 1>
!t = !tile.fragment<64x64xf32>
func.func @operand_type(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.fragment : !t
    // expected-error @+1 {{uses 'wgmma' for 'f32', which sm_90a does not have}}
    tile.gemm %t, %t into %t using(#choice) : !t, !t into !t
  }
  return
}

// -----

func.func @first_role(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{is laid out for 64 threads, but the launch has 128}}
    tile.roles threads [64, 32] {}, {}
  }
  return
}

// -----

func.func @registers(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs register counts that are multiples of 8 from 24 to 255, found 16}}
    tile.roles threads [128, 32] registers [128, 16] blocks_per_sm 1 {}, {}
  }
  return
}

// -----

func.func @blocks(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{takes 'blocks_per_sm' only with 'registers'}}
    tile.roles threads [128, 32] attributes {blocks_per_sm = 2} {}, {}
  }
  return
}

// -----

func.func @offset(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{whose value is non-negative}}
    %t = tile.shared at -5 : !tile.shared<8xf32>
  }
  return
}

// -----

// expected-error @+1 {{'tile.prefetch' must be below 64}}
func.func private @prefetch_distance() attributes {tile.prefetch = 64}

// -----

// expected-error @+1 {{a swizzle is 0, 32, 64 or 128 bytes, not 7}}
!map = !tile.tensor_map<8xf16, swizzle = 7>

// -----

// expected-error @+1 {{a box has known extents and the elements of a tile}}
!map = !tile.tensor_map<?xf16, swizzle = 0>
