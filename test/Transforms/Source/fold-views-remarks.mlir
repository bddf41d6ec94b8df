// RUN: tile-opt %s --tile-fold-views --verify-diagnostics -o /dev/null

!whole = !tile.shared<32x32xf16>
!given = !tile.shared<32x32xf16, #tile.shared_layout<[32:d1*1, 32:d0*1], swizzle = 0>>
!odd = !tile.shared<20x32xf16>
!flat = !tile.shared<256xf16>
!part = !tile.shared<16x16xf16>
!sum = !tile.fragment<16x16xf32>

func.func @copied_operands(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %whole = tile.shared : !whole loc("whole")
    %given = tile.shared : !given loc("given")
    %odd = tile.shared : !odd loc("odd")
    %flat = tile.shared : !flat loc("flat")
    %b = tile.shared : !part
    %sum = tile.fragment : !sum
    %view = tile.view %flat : !flat to !part
    // expected-remark @+1 {{it is a view of 'flat', and only slices are used in place}}
    tile.gemm %view, %b into %sum : !part, !part into !sum
    %outer = tile.slice %whole[%c0, %c0] : !whole to !odd
    %inner = tile.slice %outer[%c0, %c0] : !odd to !part
    // expected-remark @+1 {{it is a slice of a view of 'whole'; slice the tile itself}}
    tile.gemm %inner, %b into %sum : !part, !part into !sum
    %p = tile.slice %given[%c0, %c0] : !given to !part
    // expected-remark @+1 {{'given' has a given layout}}
    tile.gemm %p, %b into %sum : !part, !part into !sum
    %q = tile.slice %odd[%c0, %c0] : !odd to !part
    // expected-remark @+1 {{'odd' has 20 elements along dimension 0, which is not a multiple of 8}}
    tile.gemm %q, %b into %sum : !part, !part into !sum
    %r = tile.slice %whole[%c0, %c4] : !whole to !part
    // expected-remark @+1 {{the slice of 'whole' is not known to start at a multiple of 8 along dimension 1}}
    tile.gemm %r, %b into %sum : !part, !part into !sum
  }
  return
}
