// One decoding step of multi-head latent attention. All heads share one cache,
// whose rows are the keys. The first block_V columns of a row are also its value.

!tensor = memref<?x?x?xf16>
!operand = !tile.shared<?x?xf16>
!matrix = !tile.fragment<?x?xf32>
!rows = !tile.fragment<?xf32>

func.func @mla_decode(%Q: !tensor {tile.dims = ["B", "H", "D"]},
                      %KV: !tensor {tile.dims = ["B", "T", "D"]}, %scale: f32,
                      %O: !tensor {tile.dims = ["B", "H", "D_v"]})
    attributes {tile.defaults = {B = 2, H = 64, T = 200, D = 576, D_v = 512, scale = 0.03125}} {
  %block_D = tile.param "block_D" = 576
  %block_V = tile.param "block_V" = 512
  %block_H = tile.param "block_H" = 64 candidates [32, 64]
  %block_N = tile.param "block_N" = 64 candidates [32, 64]
  %stages = tile.param "stages" = 2 candidates [1, 2]
  %threads = tile.param "threads" = 256 candidates [128, 256]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %B = memref.dim %Q, %c0 : !tensor
  %H = memref.dim %Q, %c1 : !tensor
  %D = memref.dim %Q, %c2 : !tensor
  %T = memref.dim %KV, %c1 : !tensor
  %D_v = memref.dim %O, %c2 : !tensor
  %keys_fit = arith.cmpi ule, %D, %block_D : index
  tile.assert %keys_fit, "D must be at most block_D"
  %values_fit = arith.cmpi ule, %D_v, %block_V : index
  tile.assert %values_fit, "D_v must be at most block_V"
  %tiles = arith.ceildivui %H, %block_H : index

  tile.launch (%bx, %b) in (%tiles, %B) threads(%threads) {
    %q = tile.shared(%block_H, %block_D) : !operand
    %kv = tile.shared(%block_N, %block_D) : !operand
    %v = tile.slice %kv[%c0, %c0] (%block_N, %block_V) : !operand to !operand
    // The warps split the columns of both products, so the weights go through shared memory.
    %weights = tile.shared(%block_H, %block_N) : !operand
    %scores = tile.fragment(%block_H, %block_N) : !matrix
    %out = tile.fragment(%block_H, %block_V) : !matrix
    %largest = tile.fragment(%block_H) : !rows
    %factor = tile.fragment(%block_H) : !rows
    %total = tile.fragment(%block_H) : !rows
    %h = arith.muli %bx, %block_H : index

    tile.copy %Q[%b, %h, %c0] to %q : !tensor to !operand
    tile.fill %out, %zero : !matrix
    tile.fill %total, %zero : !rows
    tile.fill %largest, %minus_infinity : !rows
    tile.pipelined %n = %c0 to %T step %block_N stages(%stages) {
      tile.copy %KV[%b, %n, %c0] to %kv : !tensor to !operand
      tile.gemm %q, %kv into %scores transpose_b clear : !operand, !operand into !matrix
      %left = arith.subi %T, %n : index
      tile.parallel (%i, %j) in (%block_H, %block_N) {
        %score = tile.load %scores[%i, %j] : !matrix
        %scaled = arith.mulf %score, %scale : f32
        %is_key = arith.cmpi ult, %j, %left : index
        %masked = arith.select %is_key, %scaled, %minus_infinity : f32
        tile.store %masked, %scores[%i, %j] : !matrix
      }

      // Online softmax: the sums so far are rescaled by %factor when a row's maximum grows.
      tile.copy %largest to %factor : !rows to !rows
      tile.reduce max %scores along 1 into %largest : !matrix into !rows
      tile.parallel (%i) in (%block_H) {
        %old = tile.load %factor[%i] : !rows
        %new = tile.load %largest[%i] : !rows
        %fall = arith.subf %old, %new : f32
        %shrink = math.exp %fall fastmath<afn> : f32
        tile.store %shrink, %factor[%i] : !rows
        %sum = tile.load %total[%i] : !rows
        %shrunk = arith.mulf %sum, %shrink : f32
        tile.store %shrunk, %total[%i] : !rows
      }
      tile.parallel (%i, %j) in (%block_H, %block_N) {
        %score = tile.load %scores[%i, %j] : !matrix
        %top = tile.load %largest[%i] : !rows
        %power = arith.subf %score, %top : f32
        %weight = math.exp %power fastmath<afn> : f32
        tile.store %weight, %scores[%i, %j] : !matrix
      }
      tile.reduce add %scores along 1 into %total : !matrix into !rows
      tile.copy %scores to %weights : !matrix to !operand
      tile.parallel (%i, %j) in (%block_H, %block_V) {
        %sum = tile.load %out[%i, %j] : !matrix
        %shrink = tile.load %factor[%i] : !rows
        %shrunk = arith.mulf %sum, %shrink : f32
        tile.store %shrunk, %out[%i, %j] : !matrix
      }
      tile.gemm %weights, %v into %out policy(full_row) : !operand, !operand into !matrix
    }

    tile.parallel (%i, %j) in (%block_H, %block_V) {
      %sum = tile.load %out[%i, %j] : !matrix
      %divisor = tile.load %total[%i] : !rows
      %mean = arith.divf %sum, %divisor fastmath<afn> : f32
      tile.store %mean, %out[%i, %j] : !matrix
    }
    tile.copy %out to %O[%b, %h, %c0] : !matrix to !tensor
  }
  return
}
