// Split-K by hand: C = A @ B where C is too small to give every SM a block. The blocks
// that share a tile of C each take a part of K, and add their sums to it atomically.

!matrix = memref<?x?xf16>
!result = memref<?x?xf32>
!operand = !tile.shared<?x?xf16>
!sum = !tile.fragment<?x?xf32>

func.func @gemm_splitk(%A: !matrix {tile.dims = ["M", "K"]},
                       %B: !matrix {tile.dims = ["K", "N"]},
                       %C: !result {tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 100, N = 200, K = 2000}} {
  %splits = tile.param "splits" = 4 candidates [2, 4, 8, 16]
  %block_M = tile.param "block_M" = 64 candidates [64, 128]
  %block_N = tile.param "block_N" = 128 candidates [64, 128, 256]
  %block_K = tile.param "block_K" = 64 candidates [32, 64]
  %stages = tile.param "stages" = 3 candidates [2, 3, 4]
  %threads = tile.param "threads" = 128 candidates [128, 256]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %M = memref.dim %C, %c0 : !result
  %N = memref.dim %C, %c1 : !result
  %K = memref.dim %A, %c1 : !matrix
  %rows = arith.ceildivui %M, %block_M : index
  %columns = arith.ceildivui %N, %block_N : index
  %stride = arith.muli %splits, %block_K : index

  tile.launch (%bx, %by) in (%columns, %rows) threads(%threads) {
    %m = arith.muli %by, %block_M : index
    %n = arith.muli %bx, %block_N : index
    tile.parallel (%i, %j) in (%block_M, %block_N) {
      %row = arith.addi %m, %i : index
      %column = arith.addi %n, %j : index
      tile.store %zero, %C[%row, %column] : !result
    }
  }

  tile.launch (%bx, %by, %split) in (%columns, %rows, %splits) threads(%threads) {
    %a = tile.shared(%block_M, %block_K) : !operand
    %b = tile.shared(%block_K, %block_N) : !operand
    %sum = tile.fragment(%block_M, %block_N) : !sum
    %m = arith.muli %by, %block_M : index
    %n = arith.muli %bx, %block_N : index
    %first = arith.muli %split, %block_K : index

    tile.fill %sum, %zero : !sum
    tile.pipelined %k = %first to %K step %stride stages(%stages) {
      tile.copy %A[%m, %k] to %a : !matrix to !operand
      tile.copy %B[%k, %n] to %b : !matrix to !operand
      tile.gemm %a, %b into %sum : !operand, !operand into !sum
    }
    tile.copy %sum to %C[%m, %n] atomic(add) : !sum to !result
  }
  return
}
