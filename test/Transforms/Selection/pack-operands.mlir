// RUN: tile-opt %s --tile-select-gemms --tile-infer-layouts --tile-expand-copies --mlir-print-local-scope \
// RUN:   --split-input-file --verify-diagnostics | FileCheck %s

!T = memref<?x?xf16>
!a = !tile.shared<64x32xf16>
!b = !tile.shared<32x128xf16>
!sum = !tile.fragment<64x128xf32>

// A runs along K already. B is packed, and each thread moves 4 of its rows by 8 columns.
// CHECK-LABEL: @both_shared
// CHECK: tile.shared : {{.*}}<[32:d1*1, 64:d0*1], swizzle = 64>
// CHECK: tile.shared : {{.*}}<[8:d0*1, 128:d1*1, 4:d0*8], swizzle = 128>
// CHECK: tile.parallel {{.*}}registers = [8:d1*1, 4:d0*1], threads = [8:d1*8, 2:d0*4, 2:d1*64, 4:d0*8]
// CHECK: #tile.instruction<"mfma", n = 16, rows = 1, columns = 2>
module attributes {tile.target = "gfx942"} {
  func.func @both_shared(%B: !T, %n: index) {
    tile.launch (%x) in (%n) threads(128) {
      %a = tile.shared : !a
      %b = tile.shared : !b
      %sum = tile.fragment : !sum
      tile.copy %B[%x, %x] to %b : !T to !b
      tile.gemm %a, %b into %sum : !a, !b into !sum
    }
    return
  }
}

// -----

!a = !tile.fragment<64x32xf16>
!b = !tile.shared<32x128xf16>
!sum = !tile.fragment<64x128xf32>

// A lane of A has two runs of four along K, so those lie together in B.
// CHECK-LABEL: @a_in_registers
// CHECK: tile.shared : {{.*}}<[4:d0*1, 2:d0*16, 128:d1*1, 4:d0*4], swizzle = 128>
module attributes {tile.target = "gfx942"} {
  func.func @a_in_registers(%n: index) {
    tile.launch (%x) in (%n) threads(256) {
      %a = tile.fragment : !a
      %b = tile.shared : !b
      %sum = tile.fragment : !sum
      tile.gemm %a, %b into %sum : !a, !b into !sum
    }
    return
  }
}

// -----

!t = !tile.shared<64x64xf16>
!sum = !tile.fragment<64x64xf32>

// CHECK-LABEL: @both_ways
// CHECK: tile.shared : {{.*}}<[64:d1*1, 64:d0*1], swizzle = 128>
module attributes {tile.target = "gfx1100"} {
  func.func @both_ways(%n: index) {
    tile.launch (%x) in (%n) threads(128) {
      %t = tile.shared : !t
      %sum = tile.fragment : !sum
      // expected-remark @+1 {{gemm reads the 64x64xf16 shared tile element by element, because the gemm at}}
      tile.gemm %t, %t into %sum : !t, !t into !sum
    }
    return
  }
}

// -----

!t = !tile.shared<64x64xf16>
!given = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 0>>
!tall = !tile.shared<128x64xf16>
!sum = !tile.fragment<64x64xf32>

module attributes {tile.target = "gfx1100"} {
  func.func @not_packed(%n: index) {
    tile.launch (%x) in (%n) threads(128) {
      %c0 = arith.constant 0 : index
      %a = tile.shared : !t
      %given = tile.shared : !given loc("given")
      %tall = tile.shared : !tall loc("tall")
      %sum = tile.fragment : !sum
      // expected-remark @+1 {{gemm reads 'given' element by element, because it has a given layout}}
      tile.gemm %a, %given into %sum : !t, !given into !sum
      %half = tile.slice %tall[%c0, %c0] : !tall to !t
      // expected-remark @+1 {{gemm reads 'tall' element by element, because it is sliced}}
      tile.gemm %a, %half into %sum : !t, !t into !sum
    }
    return
  }
}
