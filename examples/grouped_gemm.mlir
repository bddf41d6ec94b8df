// A mixture-of-experts layer: the rows of A come in groups, one after
// another, and each group has a matrix B of its own. Only the GPU knows the
// groups' sizes, so the grid has room for the worst case. Rows of C past the last
// group stay as they are.

!matrix = memref<?x?xf16>
!experts = memref<?x?x?xf16>
!sizes = memref<?xi32>
!operand = !tile.shared<?x?xf16>
!sum = !tile.fragment<?x?xf32>

func.func @grouped_gemm(%A: !matrix {tile.dims = ["M", "K"]},
                        %B: !experts {tile.dims = ["G", "K", "N"]},
                        %sizes: !sizes {tile.dims = ["G"]},
                        %C: !matrix {tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 32, N = 200, K = 256, G = 16}} {
  %block_M = tile.param "block_M" = 64 candidates [64, 128]
  %block_N = tile.param "block_N" = 128 candidates [64, 128, 256]
  %block_K = tile.param "block_K" = 64 candidates [32, 64]
  %stages = tile.param "stages" = 3 candidates [2, 3, 4]
  %threads = tile.param "threads" = 128 candidates [128, 256]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %M = memref.dim %C, %c0 : !matrix
  %N = memref.dim %C, %c1 : !matrix
  %K = memref.dim %A, %c1 : !matrix
  %G = memref.dim %sizes, %c0 : !sizes
  %whole_tiles = arith.divui %M, %block_M : index
  %rows = arith.addi %whole_tiles, %G : index
  %columns = arith.ceildivui %N, %block_N : index

  tile.launch (%bx, %by) in (%columns, %rows) threads(%threads) {
    %a = tile.shared(%block_M, %block_K) : !operand
    %b = tile.shared(%block_K, %block_N) : !operand
    %sum = tile.fragment(%block_M, %block_N) : !sum
    %n = arith.muli %bx, %block_N : index

    // Finds the last group whose first tile is at most this block's.
    %group, %m, %end, %all_tiles, %all_rows = scf.for %g = %c0 to %G step %c1
        iter_args(%own = %c0, %own_m = %c0, %own_end = %c0, %tile = %c0, %row = %c0)
        -> (index, index, index, index, index) {
      %stored = tile.load %sizes[%g] : !sizes
      %signed = arith.index_cast %stored : i32 to index
      %size = arith.maxsi %signed, %c0 : index
      %tiles = arith.ceildivui %size, %block_M : index
      %next_tile = arith.addi %tile, %tiles : index
      %next_row = arith.addi %row, %size : index
      %is_reached = arith.cmpi ule, %tile, %by : index
      %number = arith.subi %by, %tile : index
      %offset = arith.muli %number, %block_M : index
      %start = arith.addi %row, %offset : index
      %new = arith.select %is_reached, %g, %own : index
      %new_m = arith.select %is_reached, %start, %own_m : index
      %new_end = arith.select %is_reached, %next_row, %own_end : index
      scf.yield %new, %new_m, %new_end, %next_tile, %next_row : index, index, index, index, index
    }

    %has_rows = arith.cmpi slt, %m, %end : index
    scf.if %has_rows {
      tile.fill %sum, %zero : !sum
      tile.pipelined %k = %c0 to %K step %block_K stages(%stages) {
        tile.copy %A[%m, %k] to %a : !matrix to !operand
        tile.copy %B[%group, %k, %n] to %b : !experts to !operand
        tile.gemm %a, %b into %sum : !operand, !operand into !sum
      }
      // The rows from %end on are another group's. A store at -1 is dropped.
      %nowhere = arith.constant -1 : index
      tile.parallel (%i, %j) in (%block_M, %block_N) {
        %total = tile.load %sum[%i, %j] : !sum
        %short = arith.truncf %total : f32 to f16
        %row = arith.addi %m, %i : index
        %column = arith.addi %n, %j : index
        %is_own = arith.cmpi slt, %row, %end : index
        %target = arith.select %is_own, %row, %nowhere : index
        tile.store %short, %C[%target, %column] : !matrix
      }
    }
  }
  return
}
