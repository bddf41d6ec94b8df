// A convolution as a product of matrices. X is N x H x W x C. The rows of
// filters go by the window's row, its column and the channel, and those of Y by
// image, row and column. The matrix of patches only ever exists tile by tile.

!images = memref<?x?x?x?xf16>
!matrix = memref<?x?xf16>
!operand = !tile.shared<?x?xf16>
!sum = !tile.fragment<?x?xf32>

func.func @conv2d(%X: !images {tile.dims = ["N", "H", "W", "C"]},
                  %filters: !matrix {tile.dims = ["patch", "F"]},
                  %Y: !matrix {tile.dims = ["pixels", "F"]})
    attributes {tile.defaults = {N = 2, H = 14, W = 14, C = 32, F = 128,
                                 patch = 288, pixels = 392}} {
  %window = tile.param "window" = 3
  %stride = tile.param "stride" = 1
  %dilation = tile.param "dilation" = 1
  %padding = tile.param "padding" = 1
  %block_M = tile.param "block_M" = 128 candidates [64, 128]
  %block_N = tile.param "block_N" = 128 candidates [64, 128, 256]
  %block_K = tile.param "block_K" = 32 candidates [32, 64]
  %stages = tile.param "stages" = 3 candidates [2, 3, 4]
  %threads = tile.param "threads" = 256 candidates [128, 256]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %pixels = memref.dim %Y, %c0 : !matrix
  %F = memref.dim %Y, %c1 : !matrix
  %patch = memref.dim %filters, %c0 : !matrix
  %rows = arith.ceildivui %pixels, %block_M : index
  %columns = arith.ceildivui %F, %block_N : index

  tile.launch (%bx, %by) in (%rows, %columns) threads(%threads) {
    %a = tile.shared(%block_M, %block_K) : !operand
    %b = tile.shared(%block_K, %block_N) : !operand
    %sum = tile.fragment(%block_M, %block_N) : !sum
    %m = arith.muli %bx, %block_M : index
    %n = arith.muli %by, %block_N : index

    tile.fill %sum, %zero : !sum
    tile.pipelined %k = %c0 to %patch step %block_K stages(%stages) {
      tile.im2col %X[%m, %k] to %a window(%window, %window) strides(%stride, %stride)
          dilations(%dilation, %dilation) padding(%padding, %padding) : !images to !operand
      tile.copy %filters[%k, %n] to %b : !matrix to !operand
      tile.gemm %a, %b into %sum : !operand, !operand into !sum
    }
    tile.copy %sum to %Y[%m, %n] : !sum to !matrix
  }
  return
}
