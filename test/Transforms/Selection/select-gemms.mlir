// RUN: tile-opt %s --tile-select-gemms --split-input-file --verify-diagnostics | FileCheck %s

!s = !tile.shared<128x128xf16>
!h = !tile.fragment<128x128xf16>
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

// wgmma takes A from registers, but not B.
// CHECK-LABEL: @fragment_operands
// CHECK: %[[COPY:.*]] = tile.shared : !tile.shared<128x128xf16>
// CHECK: %[[A:.*]] = tile.fragment
// CHECK: %[[B:.*]] = tile.fragment
// CHECK: tile.copy %[[B]] to %[[COPY]]
// CHECK-NEXT: tile.gemm %[[A]], %[[COPY]] {{.*}} using
func.func @fragment_operands(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.fragment : !h
    %b = tile.fragment : !h
    %sum = tile.fragment : !f
    // expected-remark @+1 {{gemm copies its fragment operand to shared memory, because wgmma cannot read the 128x128xf16 fragment in registers as its B}}
    tile.gemm %a, %b into %sum : !h, !h into !f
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
    // expected-remark @+1 {{gemm uses scalar multiply-add; wgmma has no exact form for f32; mma.sync has no exact form for f32}}
    tile.gemm %a, %b into %sum : !a, !b into !sum
  }
  return
}

// -----

!a = !tile.shared<64x16xf16>
!b = !tile.shared<16x64xf16>
!sum = !tile.fragment<64x64xf32>

// Three warps cannot share the accumulator evenly, so each computes all of it.
// CHECK-LABEL: @part_of_a_warpgroup
// CHECK: "mma.sync", n = 8, rows = 1, columns = 1, replicas = 3>
func.func @part_of_a_warpgroup(%n: index) {
  tile.launch (%x) in (%n) threads(96) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    // expected-remark @+1 {{gemm uses mma.sync; wgmma needs a multiple of 128 threads}}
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
    // expected-remark @+1 {{gemm uses scalar multiply-add; wgmma needs K to be a multiple of 16, not 24; mma.sync needs K to be a multiple of 16, not 24}}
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
    // expected-remark @+1 {{gemm uses scalar multiply-add; wgmma needs a multiple of 64x8 elements for each 128 threads, but the accumulator is 8x16; mma.sync needs a multiple of 16x8 elements}}
    tile.gemm %a, %b into %sum : !a, !b into !sum
  }
  return
}

// -----

!s = !tile.shared<64x64xf16>
!f = !tile.fragment<64x64xf16>

// CHECK-LABEL: @half_sums
// CHECK: "wgmma", n = 64
func.func @half_sums(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    tile.gemm %a, %a into %sum : !s, !s into !f
  }
  return
}

// -----

!s = !tile.shared<64x64xf32>
!f = !tile.fragment<64x64xf32>

// CHECK-LABEL: @tf32
// CHECK: tf32 using(#tile.instruction<"wgmma", n = 64
func.func @tf32(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    tile.gemm %a, %a into %sum transpose_b tf32 : !s, !s into !f
  }
  return
}

// -----

!s = !tile.shared<64x64xi8>
!f = !tile.fragment<64x64xi32>

// wgmma cannot transpose bytes.
// CHECK-LABEL: @bytes
// CHECK: "wgmma", n = 64
// CHECK-NEXT: "mma.sync"
func.func @bytes(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    %other = tile.fragment : !f
    tile.gemm %a, %a into %sum transpose_b : !s, !s into !f
    // expected-remark @+1 {{gemm uses mma.sync; wgmma needs i8 operands that are M x K and N x K, but B is K x N}}
    tile.gemm %a, %a into %other : !s, !s into !f
  }
  return
}

// -----

!s = !tile.shared<64x64xf8E4M3FN>
!f = !tile.fragment<64x64xf32>

// An accumulator has one layout, so its gemms take the instruction that suits most of them.
// CHECK-LABEL: @one_accumulator
// CHECK: "mma.sync"
// CHECK-NEXT: "mma.sync"
func.func @one_accumulator(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    // expected-remark @+1 {{gemm uses mma.sync; wgmma does not suit the accumulator's other gemms}}
    tile.gemm %a, %a into %sum transpose_b : !s, !s into !f
    // expected-remark @+1 {{wgmma needs f8E4M3FN operands that are M x K and N x K}}
    tile.gemm %a, %a into %sum : !s, !s into !f
  }
  return
}

// -----

!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 0>>
!f = !tile.fragment<64x64xf32>

// CHECK-LABEL: @given_layout
// CHECK: "mma.sync"
func.func @given_layout(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    // expected-remark @+1 {{gemm uses mma.sync; wgmma cannot read the layout that the 64x64xf16 shared tile is given}}
    tile.gemm %a, %a into %sum : !s, !s into !f
  }
  return
}

// -----

!s = !tile.shared<64x64xf16>
!f = !tile.fragment<64x64xf32>
!h = !tile.fragment<64x64xf16>

// Warps take square parts, unless rows are reduced or feed another gemm.
// CHECK-LABEL: @ampere
// CHECK: "mma.sync", n = 8, rows = 2, columns = 2>
// CHECK-NEXT: rows = 4, columns = 1>
// CHECK: tile.gemm {{.*}} rows = 4, columns = 1>
// CHECK-NEXT: tile.copy
// CHECK-NEXT: tile.gemm {{.*}} rows = 4, columns = 1>
module attributes {tile.target = "sm_80"} {
  func.func @ampere(%n: index) {
    tile.launch (%x) in (%n) threads(128) {
      %a = tile.shared : !s
      %sum = tile.fragment : !f
      %reduced = tile.fragment : !f
      %scores = tile.fragment : !f
      %weights = tile.fragment : !h
      %output = tile.fragment : !f
      %rows = tile.fragment : !tile.fragment<64xf32>
      tile.gemm %a, %a into %sum : !s, !s into !f
      tile.gemm %a, %a into %reduced : !s, !s into !f
      tile.reduce add %reduced along 1 into %rows : !f into !tile.fragment<64xf32>
      tile.gemm %a, %a into %scores : !s, !s into !f
      tile.copy %scores to %weights : !f to !h
      tile.gemm %weights, %a into %output : !h, !s into !f
    }
    return
  }
}

// -----

!f = !tile.fragment<64x64xf16>

// mma.sync takes B from registers too, but the accumulator cannot be its own operand.
// CHECK-LABEL: @both_in_registers
// CHECK: %[[COPY:.*]] = tile.shared
// CHECK: %[[A:.*]] = tile.fragment
// CHECK: %[[SUM:.*]] = tile.fragment
// CHECK-NEXT: tile.gemm %[[A]], %[[A]] into %[[SUM]] using
// CHECK-NEXT: tile.copy %[[SUM]] to %[[COPY]]
// CHECK-NEXT: tile.gemm %[[COPY]], %[[A]] into %[[SUM]] using
module attributes {tile.target = "sm_80"} {
  func.func @both_in_registers(%n: index) {
    tile.launch (%x) in (%n) threads(128) {
      %a = tile.fragment : !f
      %sum = tile.fragment : !f
      tile.gemm %a, %a into %sum : !f, !f into !f
      // expected-remark @+1 {{gemm copies its fragment operand to shared memory, because the 64x64xf16 fragment is also its accumulator}}
      tile.gemm %sum, %a into %sum : !f, !f into !f
    }
    return
  }
}

// -----

!s = !tile.shared<64x64xf8E5M2>
!f = !tile.fragment<64x64xf32>

// CHECK-LABEL: @float8_on_ampere
// CHECK: tile.gemm {{.*}} into %{{[0-9]+}} :
module attributes {tile.target = "sm_86"} {
  func.func @float8_on_ampere(%n: index) {
    tile.launch (%x) in (%n) threads(128) {
      %a = tile.shared : !s
      %sum = tile.fragment : !f
      // expected-remark @+1 {{gemm uses scalar multiply-add; mma.sync has no form for f8E5M2}}
      tile.gemm %a, %a into %sum : !s, !s into !f
    }
    return
  }
}

// -----

!s = !tile.shared<64x64xf8E5M2>
!f = !tile.fragment<64x64xf32>

// CHECK-LABEL: @float8_on_ada
// CHECK: "mma.sync"
module attributes {tile.target = "sm_89"} {
  func.func @float8_on_ada(%n: index) {
    tile.launch (%x) in (%n) threads(128) {
      %a = tile.shared : !s
      %sum = tile.fragment : !f
      tile.gemm %a, %a into %sum : !s, !s into !f
    }
    return
  }
}

// -----

func.func @not_specialized(%n: index) {
  // expected-error @+1 {{needs --tile-specialize to run first}}
  tile.launch (%x) in (%n) threads(%n) {}
  return
}
