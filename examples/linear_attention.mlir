// Causal attention with no softmax: O[i] is the sum of (Q[i] . K[j]) V[j] over
// j <= i. A block walks along the sequence in chunks. It treats a chunk as
// attention does, and all that came before through one state, the sum of K^T V.

!heads = memref<?x?x?x?xf16>
!operand = !tile.shared<?x?xf16>
!matrix = !tile.fragment<?x?xf32>
!halves = !tile.fragment<?x?xf16>

func.func @linear_attention(%Q: !heads {tile.dims = ["B", "H", "S", "D"]},
                            %K: !heads {tile.dims = ["B", "H", "S", "D"]},
                            %V: !heads {tile.dims = ["B", "H", "S", "D_v"]},
                            %O: !heads {tile.dims = ["B", "H", "S", "D_v"]})
    attributes {tile.defaults = {B = 1, H = 2, S = 300, D = 64, D_v = 128}} {
  %block_D = tile.param "block_D" = 64
  %block_V = tile.param "block_V" = 64 candidates [32, 64, 128]
  %chunk = tile.param "chunk" = 64 candidates [64, 128]
  %stages = tile.param "stages" = 2 candidates [1, 2, 3]
  %threads = tile.param "threads" = 128 candidates [128, 256]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %B = memref.dim %Q, %c0 : !heads
  %H = memref.dim %Q, %c1 : !heads
  %S = memref.dim %Q, %c2 : !heads
  %D = memref.dim %Q, %c3 : !heads
  %D_v = memref.dim %V, %c3 : !heads
  %fits = arith.cmpi ule, %D, %block_D : index
  tile.assert %fits, "D must be at most block_D"
  %parts = arith.ceildivui %D_v, %block_V : index

  tile.launch (%bx, %h, %b) in (%parts, %H, %B) threads(%threads) {
    %q = tile.shared(%chunk, %block_D) : !operand
    %k = tile.shared(%chunk, %block_D) : !operand
    %v = tile.shared(%chunk, %block_V) : !operand
    %earlier = tile.shared(%block_D, %block_V) : !operand
    %state = tile.fragment(%block_D, %block_V) : !matrix
    %scores = tile.fragment(%chunk, %chunk) : !matrix
    %weights = tile.fragment(%chunk, %chunk) : !halves
    %out = tile.fragment(%chunk, %block_V) : !matrix
    %column = arith.muli %bx, %block_V : index

    tile.fill %state, %zero : !matrix
    tile.pipelined %s = %c0 to %S step %chunk stages(%stages) {
      tile.copy %Q[%b, %h, %s, %c0] to %q : !heads to !operand
      tile.copy %K[%b, %h, %s, %c0] to %k : !heads to !operand
      tile.copy %V[%b, %h, %s, %column] to %v : !heads to !operand
      tile.copy %state to %earlier : !matrix to !operand
      tile.gemm %q, %k into %scores transpose_b clear : !operand, !operand into !matrix
      tile.parallel (%i, %j) in (%chunk, %chunk) {
        %score = tile.load %scores[%i, %j] : !matrix
        %is_seen = arith.cmpi ule, %j, %i : index
        %masked = arith.select %is_seen, %score, %zero : f32
        %weight = arith.truncf %masked : f32 to f16
        tile.store %weight, %weights[%i, %j] : !halves
      }
      tile.gemm %weights, %v into %out clear : !halves, !operand into !matrix
      tile.gemm %q, %earlier into %out : !operand, !operand into !matrix
      tile.gemm %k, %v into %state transpose_a : !operand, !operand into !matrix
      tile.copy %out to %O[%b, %h, %s, %column] : !matrix to !heads
    }
  }
  return
}
