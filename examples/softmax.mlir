// The softmax of each row. A block keeps its rows in registers, so the tensor is
// read once and written once.

!matrix = memref<?x?xf16>
!tile = !tile.fragment<?x?xf32>
!rows = !tile.fragment<?xf32>

func.func @softmax(%X: !matrix {tile.dims = ["M", "N"]},
                   %Y: !matrix {tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 16, N = 5000}} {
  %width = tile.param "width" = 8192
  %block_M = tile.param "block_M" = 1 candidates [1, 2, 4]
  %threads = tile.param "threads" = 256 candidates [128, 256, 512]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %M = memref.dim %X, %c0 : !matrix
  %N = memref.dim %X, %c1 : !matrix
  %fits = arith.cmpi ule, %N, %width : index
  tile.assert %fits, "N must be at most width"
  %blocks = arith.ceildivui %M, %block_M : index

  tile.launch (%bx) in (%blocks) threads(%threads) {
    %x = tile.fragment(%block_M, %width) : !tile
    %row = tile.fragment(%block_M) : !rows
    %m = arith.muli %bx, %block_M : index

    // Past the end of a row lies minus infinity, whose exponential is 0.
    tile.copy %X[%m, %c0] to %x pad(0xFC00 : f16) : !matrix to !tile
    tile.reduce max %x along 1 into %row clear : !tile into !rows
    tile.parallel (%i, %j) in (%block_M, %width) {
      %value = tile.load %x[%i, %j] : !tile
      %largest = tile.load %row[%i] : !rows
      %power = arith.subf %value, %largest : f32
      %weight = math.exp %power fastmath<afn> : f32
      tile.store %weight, %x[%i, %j] : !tile
    }
    tile.reduce add %x along 1 into %row clear : !tile into !rows
    tile.parallel (%i, %j) in (%block_M, %width) {
      %weight = tile.load %x[%i, %j] : !tile
      %total = tile.load %row[%i] : !rows
      %inverse = arith.divf %one, %total : f32
      %share = arith.mulf %weight, %inverse : f32
      tile.store %share, %x[%i, %j] : !tile
    }
    tile.copy %x to %Y[%m, %c0] : !tile to !matrix
  }
  return
}
