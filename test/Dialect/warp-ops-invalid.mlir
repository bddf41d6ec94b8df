// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @shuffle_of_an_index(%n: index) {
  // expected-error @+1 {{operand #0 must be signless integer or floating-point}}
  %0 = tile.shuffle %n, %n : index
  return
}

// -----

func.func @match_of_a_float(%v: f32) {
  // expected-error @+1 {{operand #0 must be 32-bit signless integer or 64-bit signless integer}}
  %0 = tile.match %v : f32
  return
}

// -----

func.func @bits_of_floats(%v: f32) {
  // expected-error @+1 {{combines only integers by xor, found 'f32'}}
  %0 = tile.reduce_lanes xor %v : f32
  return
}

// -----

func.func @exchange(%v: i32) {
  // expected-error @+1 {{cannot combine by exchange, which only an atomic can}}
  %0 = tile.reduce_lanes exchange %v : i32
  return
}

// -----

func.func @sum_of_narrow_floats(%v: f4E2M1FN) {
  // expected-error @+1 {{cannot compute in 'f4E2M1FN'}}
  %0 = tile.reduce_lanes add %v : f4E2M1FN
  return
}

// -----

func.func @factor_that_no_chip_has(%w: i32, %c: f32) {
  // expected-error @+1 {{needs an mma.sync of f64, which sm_90a lacks}}
  %0:4 = tile.mma_sync f64 (%w, %w, %w, %w) (%w, %w) (%c, %c, %c, %c) : f32
  return
}

// -----

module attributes {tile.target = "gfx942"} {
  func.func @chip_without_mma_sync(%w: i32, %c: f32) {
    // expected-error @+1 {{needs an mma.sync of f16, which gfx942 lacks}}
    %0:4 = tile.mma_sync f16 (%w, %w, %w, %w) (%w, %w) (%c, %c, %c, %c) : f32
    return
  }
}

// -----

func.func @sum_of_another_kind(%w: i32, %c: f32) {
  // expected-error @+1 {{adds integers in i32 and floats in f32, found 'i8' and 'f32'}}
  %0:4 = tile.mma_sync i8 (%w, %w, %w, %w) (%w, %w) (%c, %c, %c, %c) : f32
  return
}
