// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected 1 to 8 extents, found 0}}
!t = !tile.shared<f32>

// -----

// expected-error @+1 {{expected 1 to 8 extents, found 9}}
!t = !tile.fragment<1x1x1x1x1x1x1x1x1xf32>

// -----

// expected-error @+1 {{extents must be positive, found 0}}
!t = !tile.shared<8x0xf32>

// -----

// expected-error @+1 {{extents may multiply to at most 16777216}}
!t = !tile.shared<4096x?x4097xi8>

// -----

// The product would wrap round to zero.
// expected-error @+1 {{extents may multiply to at most 16777216}}
!t = !tile.shared<4x4611686018427387904xi8>

// -----

// expected-error @+1 {{a tile holds i8, i16, i32, i64, f16, bf16, f32, f64, f8E4M3FN, f8E5M2, f8E4M3FNUZ, f8E5M2FNUZ, f8E8M0FNU, i4 or f4E2M1FN, not 'i1'}}
!t = !tile.shared<8xi1>

// -----

// expected-error @+1 {{not 'i1'}}
!t = !tile.fragment<8xi1>

// -----

// expected-error @+1 {{not 'ui8'}}
!t = !tile.fragment<8xui8>

// -----

// Too few elements.
// expected-error @+1 {{the layout must hold each element of the tile once}}
!t = !tile.shared<16xf32, #tile.shared_layout<[8:d0*1], swizzle = 0>>

// -----

// An unknown extent.
// expected-error @+1 {{the layout must hold each element of the tile once}}
!t = !tile.shared<?xf32, #tile.shared_layout<[8:d0*1], swizzle = 0>>

// -----

// A dimension that the tile lacks.
// expected-error @+1 {{the layout must hold each element of the tile once}}
!t = !tile.shared<8xf32, #tile.shared_layout<[8:d0*1, 2:d1*1], swizzle = 0>>

// -----

// Memory has no replicas.
// expected-error @+1 {{the layout must hold each element of the tile once}}
!t = !tile.shared<8xf32, #tile.shared_layout<[8:d0*1, 2:replica], swizzle = 0>>

// -----

// Registers have no replicas either.
// expected-error @+1 {{the layout must hold each element of the tile once}}
!t = !tile.fragment<32xf32, #tile.fragment_layout<registers = [2:replica], threads = [32:d0*1]>>

// -----

// Registers and threads overlap.
// expected-error @+1 {{the layout must hold each element of the tile once}}
!t = !tile.fragment<32xf32, #tile.fragment_layout<registers = [2:d0*1], threads = [32:d0*1]>>

// -----

// expected-error @+1 {{a ring has 1 to 64 slots, not 0}}
!t = !tile.ring<0 x [!tile.shared<8xf32>]>

// -----

// expected-error @+1 {{a ring has 1 to 64 slots, not 65}}
!t = !tile.ring<65 x [!tile.shared<8xf32>]>

// -----

// expected-error @+1 {{a ring holds shared tiles}}
!t = !tile.ring<2 x [!tile.fragment<8xf32>]>

// -----

// expected-error @+1 {{a tile holds i8, i16, i32, i64, f16, bf16, f32, f64, f8E4M3FN, f8E5M2, f8E4M3FNUZ, f8E5M2FNUZ, f8E8M0FNU, i4 or f4E2M1FN, not 'index'}}
func.func private @local_element(!tile.local<8xindex>)

// -----

// expected-error @+1 {{extents must be positive, found 0}}
func.func private @empty_local(!tile.local<0xf32>)

// -----

// expected-error @+1 {{not 'f8E3M4'}}
func.func private @other_float8(!tile.shared<8xf8E3M4>)

// -----

#layout = #tile.shared_layout<[48:d0*1], swizzle = 128>
// expected-error @+1 {{a swizzled tile must fill whole spans of 128 bytes}}
func.func private @part_of_a_span(!tile.shared<48xf16, #layout>)
