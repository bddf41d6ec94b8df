// Y = (X - mean) / sqrt(variance + epsilon) * W + B, row by row. The variance is
// that of the centred values, which loses nothing to a large mean.

!matrix = memref<?x?xf16>
!vector = memref<?xf16>
!tile = !tile.fragment<?x?xf32>
!rows = !tile.fragment<?xf32>

func.func @layer_norm(%X: !matrix {tile.dims = ["M", "N"]},
                      %W: !vector {tile.dims = ["N"]},
                      %B: !vector {tile.dims = ["N"]}, %epsilon: f32,
                      %Y: !matrix {tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 16, N = 5000, epsilon = 1.0e-5}} {
  %width = tile.param "width" = 8192
  %block_M = tile.param "block_M" = 1 candidates [1, 2, 4]
  %threads = tile.param "threads" = 256 candidates [128, 256, 512]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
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
    tile.reduce add %x along 1 into %total clear : !tile into !rows
    tile.parallel (%i, %j) in (%block_M, %width) {
      %sum = tile.load %total[%i] : !rows
      %mean = arith.divf %sum, %count : f32
      %value = tile.load %x[%i, %j] : !tile
      %offset = arith.subf %value, %mean : f32
      %column = arith.index_cast %j : index to i32
      %is_inside = arith.cmpi ult, %column, %length : i32
      %centred = arith.select %is_inside, %offset, %zero : f32
      tile.store %centred, %x[%i, %j] : !tile
      %square = arith.mulf %centred, %centred : f32
      tile.store %square, %squares[%i, %j] : !tile
    }
    tile.reduce add %squares along 1 into %total clear : !tile into !rows
    tile.parallel (%i, %j) in (%block_M, %width) {
      %sum = tile.load %total[%i] : !rows
      %variance = arith.divf %sum, %count : f32
      %padded = arith.addf %variance, %epsilon : f32
      %inverse = math.rsqrt %padded fastmath<afn> : f32
      %centred = tile.load %x[%i, %j] : !tile
      %unit = arith.mulf %centred, %inverse : f32
      %w = tile.load %W[%j] : !vector
      %b = tile.load %B[%j] : !vector
      %weight = arith.extf %w : f16 to f32
      %bias = arith.extf %b : f16 to f32
      %result = math.fma %unit, %weight, %bias : f32
      tile.store %result, %x[%i, %j] : !tile
    }
    tile.copy %x to %Y[%m, %c0] : !tile to !matrix
  }
  return
}
