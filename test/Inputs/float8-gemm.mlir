!A = memref<64x?xf8E4M3FN>
!B = memref<256x?xf8E4M3FN>
!a = !tile.shared<64x128xf8E4M3FN>
!b = !tile.shared<256x128xf8E4M3FN>
!sum = !tile.fragment<64x256xf32>

func.func @product(%A: !A {tile.dims = ["", "K"]}, %B: !B {tile.dims = ["", "K"]},
                   %C: memref<64x256xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %zero = arith.constant 0.0 : f32
  %K = memref.dim %A, %c1 : !A
  tile.launch (%x) in (%c1) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.fill %sum, %zero : !sum
    tile.pipelined %k = %c0 to %K step %c128 stages(2) {
      tile.copy %A[%c0, %k] to %a : !A to !a
      tile.copy %B[%c0, %k] to %b : !B to !b
      tile.gemm %a, %b into %sum transpose_b : !a, !b into !sum
    }
    tile.copy %sum to %C[%c0, %c0] : !sum to memref<64x256xf32>
  }
  return
}
