// C = A @ B over only some blocks of K. The mask has an entry for each tile of C
// and each step of block_K, and a step whose entry is 0 is neither loaded nor
// multiplied. The tile gives the mask its meaning, so it is not for tuning.

!matrix = memref<?x?xf16>
!mask = memref<?x?x?xi8>
!operand = !tile.shared<?x?xf16>
!sum = !tile.fragment<?x?xf32>

func.func @block_sparse_gemm(%A: !matrix {tile.dims = ["M", "K"]},
                             %B: !matrix {tile.dims = ["K", "N"]},
                             %mask: !mask {tile.dims = ["M_tiles", "N_tiles", "K_tiles"]},
                             %C: !matrix {tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 256, N = 256, K = 1024,
                                 M_tiles = 2, N_tiles = 2, K_tiles = 16}} {
  %block_M = tile.param "block_M" = 128
  %block_N = tile.param "block_N" = 128
  %block_K = tile.param "block_K" = 64
  %stages = tile.param "stages" = 3 candidates [2, 3, 4]
  %threads = tile.param "threads" = 256 candidates [128, 256]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %off = arith.constant 0 : i8
  %zero = arith.constant 0.0 : f32
  %M = memref.dim %C, %c0 : !matrix
  %N = memref.dim %C, %c1 : !matrix
  %rows = arith.ceildivui %M, %block_M : index
  %columns = arith.ceildivui %N, %block_N : index
  %steps = memref.dim %mask, %c2 : !mask

  tile.launch (%bx, %by) in (%columns, %rows) threads(%threads) {
    %a = tile.shared(%block_M, %block_K) : !operand
    %b = tile.shared(%block_K, %block_N) : !operand
    %sum = tile.fragment(%block_M, %block_N) : !sum
    %m = arith.muli %by, %block_M : index
    %n = arith.muli %bx, %block_N : index

    tile.fill %sum, %zero : !sum
    tile.pipelined %step = %c0 to %steps step %c1 stages(%stages) {
      %entry = tile.load %mask[%by, %bx, %step] : !mask
      %is_on = arith.cmpi ne, %entry, %off : i8
      scf.if %is_on {
        %k = arith.muli %step, %block_K : index
        tile.copy %A[%m, %k] to %a : !matrix to !operand
        tile.copy %B[%k, %n] to %b : !matrix to !operand
        tile.gemm %a, %b into %sum : !operand, !operand into !sum
      }
    }
    tile.copy %sum to %C[%m, %n] : !sum to !matrix
  }
  return
}
