// Y = X @ W^T with 4-bit weights. A byte holds two, the even column's in its low
// half, and a weight is (its bits - 8) times the scale of its 128 columns. The
// kernel computes Y^T, because then the weights are the gemm's A, which it can
// read from the registers that they are unpacked into.

!matrix = memref<?x?xf16>
!bytes = memref<?x?xi8>
!x = !tile.shared<?x128xf16>
!packed = !tile.shared<?x64xi8>
!weights = !tile.fragment<?x128xf16>
!sum = !tile.fragment<?x?xf32>

func.func @gemm_w4a16(%X: !matrix {tile.dims = ["M", "K"]},
                      %W: !bytes {tile.dims = ["N", "K_bytes"]},
                      %scales: !matrix {tile.dims = ["N", "K_groups"]},
                      %Y: !matrix {tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 16, N = 256, K = 1024, K_bytes = 512, K_groups = 8}} {
  %block_M = tile.param "block_M" = 16 candidates [8, 16, 32, 64]
  %block_N = tile.param "block_N" = 64 candidates [64, 128]
  %stages = tile.param "stages" = 4 candidates [2, 4, 6]
  %threads = tile.param "threads" = 128 candidates [128, 256]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %four = arith.constant 4 : i8
  %eight = arith.constant 8 : i8
  %low_half = arith.constant 15 : i8
  %zero = arith.constant 0.0 : f32
  %M = memref.dim %Y, %c0 : !matrix
  %N = memref.dim %Y, %c1 : !matrix
  %K = memref.dim %X, %c1 : !matrix
  %K_bytes = memref.dim %W, %c1 : !bytes
  %K_groups = memref.dim %scales, %c1 : !matrix
  %pairs = arith.ceildivui %K, %c2 : index
  %groups = arith.ceildivui %K, %c128 : index
  %has_bytes = arith.cmpi eq, %K_bytes, %pairs : index
  %has_scales = arith.cmpi eq, %K_groups, %groups : index
  %agrees = arith.andi %has_bytes, %has_scales : i1
  tile.assert %agrees, "a row needs a byte for each 2 of K, and a scale for each 128"
  %rows = arith.ceildivui %M, %block_M : index
  %columns = arith.ceildivui %N, %block_N : index

  tile.launch (%bx, %by) in (%columns, %rows) threads(%threads) {
    %x = tile.shared(%block_M) : !x
    %packed = tile.shared(%block_N) : !packed
    %weights = tile.fragment(%block_N) : !weights
    %sum = tile.fragment(%block_N, %block_M) : !sum
    %m = arith.muli %by, %block_M : index
    %n = arith.muli %bx, %block_N : index

    tile.fill %sum, %zero : !sum
    tile.pipelined %group = %c0 to %groups step %c1 stages(%stages) {
      %k = arith.muli %group, %c128 : index
      %first_byte = arith.muli %group, %c64 : index
      tile.copy %W[%n, %first_byte] to %packed : !bytes to !packed
      tile.copy %X[%m, %k] to %x : !matrix to !x
      tile.parallel (%i, %j) in (%block_N, 128) {
        %pair = arith.divui %j, %c2 : index
        %half = arith.remui %j, %c2 : index
        %byte = tile.load %packed[%i, %pair] : !packed
        %is_high = arith.index_cast %half : index to i8
        %shift = arith.muli %is_high, %four : i8
        %shifted = arith.shrui %byte, %shift : i8
        %bits = arith.andi %shifted, %low_half : i8
        %level = arith.subi %bits, %eight : i8
        %value = arith.sitofp %level : i8 to f16
        %row = arith.addi %n, %i : index
        %scale = tile.load %scales[%row, %group] : !matrix
        %weight = arith.mulf %value, %scale : f16
        tile.store %weight, %weights[%i, %j] : !weights
      }
      tile.gemm %weights, %x into %sum transpose_b : !weights, !x into !sum
    }
    tile.parallel (%i, %j) in (%block_N, %block_M) {
      %total = tile.load %sum[%i, %j] : !sum
      %short = arith.truncf %total : f32 to f16
      %row = arith.addi %m, %j : index
      %column = arith.addi %n, %i : index
      tile.store %short, %Y[%row, %column] : !matrix
    }
  }
  return
}
