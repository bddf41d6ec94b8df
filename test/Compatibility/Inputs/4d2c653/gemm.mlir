// C = A @ B at any size, in f16 with an f32 accumulator. The tile sizes are
// parameters, so their extents are written `?`.

!matrix = memref<?x?xf16>
!operand = !tile.shared<?x?xf16>
!sum = !tile.fragment<?x?xf32>

func.func @gemm(%A: !matrix {tile.dims = ["M", "K"]},
                %B: !matrix {tile.dims = ["K", "N"]},
                %C: !matrix {tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 512, N = 512, K = 512}} {
  %block_M = tile.param "block_M" = 128 candidates [64, 128, 256]
  %block_N = tile.param "block_N" = 256 candidates [64, 128, 256]
  %block_K = tile.param "block_K" = 64 candidates [32, 64]
  %stages = tile.param "stages" = 4 candidates [2, 3, 4]
  %threads = tile.param "threads" = 256 candidates [128, 256]
  %panel = tile.param "panel" = 0 candidates [0, 8]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %M = memref.dim %C, %c0 : !matrix
  %N = memref.dim %C, %c1 : !matrix
  %K = memref.dim %A, %c1 : !matrix
  %rows = arith.ceildivui %M, %block_M : index
  %columns = arith.ceildivui %N, %block_N : index

  // Tiles may hang over the edges: loads give zeros there, and stores nothing.
  tile.launch (%bx, %by) in (%columns, %rows) threads(%threads) rasterize(rows %panel) {
    %a = tile.shared(%block_M, %block_K) : !operand
    %b = tile.shared(%block_K, %block_N) : !operand
    %sum = tile.fragment(%block_M, %block_N) : !sum
    %m = arith.muli %by, %block_M : index
    %n = arith.muli %bx, %block_N : index

    tile.fill %sum, %zero : !sum
    tile.pipelined %k = %c0 to %K step %block_K stages(%stages) {
      tile.copy %A[%m, %k] to %a : !matrix to !operand
      tile.copy %B[%k, %n] to %b : !matrix to !operand
      tile.gemm %a, %b into %sum : !operand, !operand into !sum
    }
    tile.copy %sum to %C[%m, %n] : !sum to !matrix
  }
  return
}
