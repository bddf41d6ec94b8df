// RUN: tile-opt %s --tile-select-gemms --split-input-file --verify-diagnostics | FileCheck %s

!s = !tile.shared<128x128xf16>
!f = !tile.fragment<128x128xf32>

// CHECK-LABEL: @policies
func.func @policies(%n: index) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared : !s
    %free = tile.fragment : !f
    %rows = tile.fragment : !f
    %columns = tile.fragment : !f
    // Left to itself, the compiler takes the widest instruction.
    // CHECK: tile.gemm {{.*}} using(#tile.instruction<"wgmma", n = 128, rows = 2, columns = 1>)
    tile.gemm %a, %a into %free : !s, !s into !f
    // CHECK-NEXT: n = 128, rows = 2, columns = 1>
    tile.gemm %a, %a into %rows policy(full_row) : !s, !s into !f
    // CHECK-NEXT: n = 64, rows = 1, columns = 2>
    tile.gemm %a, %a into %columns policy(full_col) : !s, !s into !f
    // An accumulator keeps the split of its first gemm.
    // CHECK-NEXT: n = 64, rows = 1, columns = 2>
    tile.gemm %a, %a into %columns policy(full_row) : !s, !s into !f
  }
  return
}

// CHECK-LABEL: @fragment_operand
// CHECK: %[[COPY:.*]] = tile.shared : !tile.shared<128x128xf16>
// CHECK: %[[A:.*]] = tile.fragment : !tile.fragment<128x128xf16>
// CHECK: tile.copy %[[A]] to %[[COPY]]
// CHECK-NEXT: tile.gemm %[[COPY]], {{.*}} using
func.func @fragment_operand(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.fragment : !tile.fragment<128x128xf16>
    %b = tile.shared : !s
    %sum = tile.fragment : !f
    // expected-remark @+1 {{gemm copies its fragment operand to shared memory}}
    tile.gemm %a, %b into %sum : !tile.fragment<128x128xf16>, !s into !f
  }
  return
}

// CHECK-LABEL: @conditional_clear
// CHECK-SAME: %[[FIRST:[a-z0-9_]+]]: i1
// CHECK: %[[SUM:.*]] = tile.fragment
// CHECK-NEXT: scf.if %[[FIRST]] {
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0.0
// CHECK-NEXT: tile.fill %[[SUM]], %[[ZERO]]
// CHECK-NEXT: }
// CHECK-NEXT: tile.gemm {{.*}} into %[[SUM]] using
func.func @conditional_clear(%n: index, %first: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    tile.gemm %a, %a into %sum clear_if(%first) : !s, !s into !f
  }
  return
}

// -----

!a = !tile.shared<64x16xbf16>
!b = !tile.shared<16x48xbf16>
!sum = !tile.fragment<64x48xf32>

// With too few rows for two warpgroups, they share the columns.
// CHECK-LABEL: @few_rows
// CHECK: n = 24, rows = 1, columns = 2>
func.func @few_rows(%n: index) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.gemm %a, %b into %sum : !a, !b into !sum
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x384xf16>
!sum = !tile.fragment<64x384xf32>

// The width is the largest divisor that the chip has.
// CHECK-LABEL: @wider_than_an_instruction
// CHECK: n = 192, rows = 1, columns = 1>
func.func @wider_than_an_instruction(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.gemm %a, %b into %sum : !a, !b into !sum
  }
  return
}

// -----

!a = !tile.shared<256x16xf16>
!b = !tile.shared<16x256xf16>
!sum = !tile.fragment<256x256xf32>

// An instruction must fit the 128 registers that each of 512 threads has.
// CHECK-LABEL: @few_registers
// CHECK: n = 128, rows = 4, columns = 1>
func.func @few_registers(%n: index) {
  tile.launch (%x) in (%n) threads(512) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.gemm %a, %b into %sum : !a, !b into !sum
  }
  return
}

// -----

!a = !tile.shared<64x16xf32>
!b = !tile.shared<16x64xf32>
!sum = !tile.fragment<64x64xf32>

// Tensor cores would round the operands.
// CHECK-LABEL: @f32
// CHECK: tile.gemm {{.*}} into %{{[0-9]+}} :
func.func @f32(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    // expected-remark @+1 {{gemm uses scalar multiply-add; wgmma has no exact form for f32}}
    tile.gemm %a, %b into %sum : !a, !b into !sum
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x64xf16>
!sum = !tile.fragment<64x64xf32>

// CHECK-LABEL: @part_of_a_warpgroup
// CHECK: tile.gemm {{.*}} into %{{[0-9]+}} :
func.func @part_of_a_warpgroup(%n: index) {
  tile.launch (%x) in (%n) threads(96) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    // expected-remark @+1 {{gemm uses scalar multiply-add; wgmma needs a multiple of 128 threads}}
    tile.gemm %a, %b into %sum : !a, !b into !sum
  }
  return
}

// -----

!a = !tile.shared<64x24xf16>
!b = !tile.shared<24x64xf16>
!sum = !tile.fragment<64x64xf32>

// CHECK-LABEL: @odd_k
// CHECK: tile.gemm {{.*}} into %{{[0-9]+}} :
func.func @odd_k(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    // expected-remark @+1 {{gemm uses scalar multiply-add; wgmma needs K to be a multiple of 16}}
    tile.gemm %a, %b into %sum : !a, !b into !sum
  }
  return
}

// -----

!a = !tile.shared<8x64xf16>
!b = !tile.shared<64x16xf16>
!sum = !tile.fragment<8x16xf32>

// CHECK-LABEL: @small_accumulator
// CHECK: tile.gemm {{.*}} into %{{[0-9]+}} :
func.func @small_accumulator(%n: index) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    // expected-remark @+1 {{gemm uses scalar multiply-add; wgmma needs a multiple of 64x8 elements for each 128 threads}}
    tile.gemm %a, %b into %sum : !a, !b into !sum
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  // expected-error @+1 {{needs --tile-specialize to run first}}
  tile.launch (%x) in (%n) threads(%n) {}
  return
}
