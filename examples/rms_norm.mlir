// Y = X / sqrt(mean(X^2) + epsilon) * W, row by row.

!matrix = memref<?x?xf16>
!vector = memref<?xf16>
!tile = !tile.fragment<?x?xf32>
!rows = !tile.fragment<?xf32>

func.func @rms_norm(%X: !matrix {tile.dims = ["M", "N"]},
                    %W: !vector {tile.dims = ["N"]}, %epsilon: f32,
                    %Y: !matrix {tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 16, N = 5000, epsilon = 1.0e-6}} {
  %width = tile.param "width" = 8192
  %block_M = tile.param "block_M" = 1 candidates [1, 2, 4]
  %threads = tile.param "threads" = 256 candidates [128, 256, 512]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %M = memref.dim %X, %c0 : !matrix
  %N = memref.dim %X, %c1 : !matrix
  %fits = arith.cmpi ule, %N, %width : index
  tile.assert %fits, "N must be at most width"
  %length = arith.index_cast %N : index to i32
  %count = arith.sitofp %length : i32 to f32
  %blocks = arith.ceildivui %M, %block_M : index

  tile.launch (%bx) in (%blocks) threads(%threads) {
    %x = tile.fragment(%block_M, %width) : !tile
    %squares = tile.fragment(%block_M, %width) : !tile
    %total = tile.fragment(%block_M) : !rows
    %m = arith.muli %bx, %block_M : index

    tile.copy %X[%m, %c0] to %x : !matrix to !tile
    tile.parallel (%i, %j) in (%block_M, %width) {
      %value = tile.load %x[%i, %j] : !tile
      %square = arith.mulf %value, %value : f32
      tile.store %square, %squares[%i, %j] : !tile
    }
    tile.reduce add %squares along 1 into %total clear : !tile into !rows
    tile.parallel (%i, %j) in (%block_M, %width) {
      %sum = tile.load %total[%i] : !rows
      %mean = arith.divf %sum, %count : f32
      %padded = arith.addf %mean, %epsilon : f32
      %inverse = math.rsqrt %padded fastmath<afn> : f32
      %value = tile.load %x[%i, %j] : !tile
      %unit = arith.mulf %value, %inverse : f32
      %w = tile.load %W[%j] : !vector
      %weight = arith.extf %w : f16 to f32
      %result = arith.mulf %unit, %weight : f32
      tile.store %result, %x[%i, %j] : !tile
    }
    tile.copy %x to %Y[%m, %c0] : !tile to !matrix
  }
  return
}
