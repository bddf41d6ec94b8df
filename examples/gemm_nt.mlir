// C = A @ transpose(B) at 1024 x 1024 x 1024, in f16 with an f32 accumulator.
// With rasterize = 1, blocks are swizzled: they start in panels of 10 rows.

!A = memref<1024x1024xf16>
!B = memref<1024x1024xf16>
!C = memref<1024x1024xf16>
!operand = !tile.shared<?x?xf16>
!sum = !tile.fragment<?x?xf32>

func.func @gemm_nt(%A: !A, %B: !B, %C: !C) {
  %block_M = tile.param "block_M" = 64
  %block_N = tile.param "block_N" = 64
  %block_K = tile.param "block_K" = 32
  %stages = tile.param "stages" = 1 candidates [0, 1]
  %threads = tile.param "threads" = 128
  %rasterize = tile.param "rasterize" = 0

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %zero = arith.constant 0.0 : f32
  %M = memref.dim %C, %c0 : !C
  %N = memref.dim %C, %c1 : !C
  %K = memref.dim %A, %c1 : !A
  %rows = arith.ceildivui %M, %block_M : index
  %columns = arith.ceildivui %N, %block_N : index
  %panel = arith.muli %rasterize, %c10 : index

  tile.launch (%bx, %by) in (%columns, %rows) threads(%threads) rasterize(rows %panel) {
    %a = tile.shared(%block_M, %block_K) : !operand
    %b = tile.shared(%block_N, %block_K) : !operand
    %sum = tile.fragment(%block_M, %block_N) : !sum
    %m = arith.muli %by, %block_M : index
    %n = arith.muli %bx, %block_N : index

    tile.fill %sum, %zero : !sum
    tile.pipelined %k = %c0 to %K step %block_K stages(%stages) {
      tile.copy %A[%m, %k] to %a : !A to !operand
      tile.copy %B[%n, %k] to %b : !B to !operand
      tile.gemm %a, %b into %sum transpose_b : !operand, !operand into !sum
    }
    tile.copy %sum to %C[%m, %n] : !sum to !C
  }
  return
}
