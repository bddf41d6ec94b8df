// The gradients of flash_attention.mlir, from its O and L. A block owns some
// keys and walks over the queries, so dK and dV stay in its registers, while
// every block adds to dQ. All scores are held transposed, keys by queries.

!heads = memref<?x?x?x?xf16>
!sums = memref<?x?x?x?xf32>
!statistics = memref<?x?x?xf32>
!operand = !tile.shared<?x?xf16>
!matrix = !tile.fragment<?x?xf32>
!halves = !tile.fragment<?x?xf16>
!rows = !tile.fragment<?xf32>

func.func @flash_attention_backward(
    %Q: !heads {tile.dims = ["B", "H", "S", "D"]},
    %K: !heads {tile.dims = ["B", "H", "T", "D"]},
    %V: !heads {tile.dims = ["B", "H", "T", "D"]},
    %O: !heads {tile.dims = ["B", "H", "S", "D"]},
    %L: !statistics {tile.dims = ["B", "H", "S"]},
    %dO: !heads {tile.dims = ["B", "H", "S", "D"]},
    %dQ: !sums {tile.dims = ["B", "H", "S", "D"]},
    %dK: !heads {tile.dims = ["B", "H", "T", "D"]},
    %dV: !heads {tile.dims = ["B", "H", "T", "D"]})
    attributes {tile.defaults = {B = 1, H = 2, S = 200, T = 200, D = 64}} {
  %causal = tile.param "causal" = 0
  %block_D = tile.param "block_D" = 64
  %block_M = tile.param "block_M" = 64 candidates [32, 64]
  %block_N = tile.param "block_N" = 128 candidates [64, 128]
  %stages = tile.param "stages" = 2 candidates [1, 2, 3]
  %threads = tile.param "threads" = 256 candidates [128, 256]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %B = memref.dim %Q, %c0 : !heads
  %H = memref.dim %Q, %c1 : !heads
  %S = memref.dim %Q, %c2 : !heads
  %D = memref.dim %Q, %c3 : !heads
  %T = memref.dim %K, %c2 : !heads
  %fits = arith.cmpi ule, %D, %block_D : index
  tile.assert %fits, "D must be at most block_D"
  %size = arith.index_cast %D : index to i32
  %real_size = arith.sitofp %size : i32 to f32
  %root = math.sqrt %real_size : f32
  %one = arith.constant 1.0 : f32
  %scale = arith.divf %one, %root : f32
  %is_causal = arith.cmpi ne, %causal, %c0 : index
  %query_tiles = arith.ceildivui %S, %block_M : index
  %key_tiles = arith.ceildivui %T, %block_N : index

  // Delta is the sum of each row of O * dO. This launch also clears dQ.
  %Delta = tile.workspace(%B, %H, %S) : !statistics
  tile.launch (%bx, %h, %b) in (%query_tiles, %H, %B) threads(128) {
    %products = tile.fragment(%block_M, %block_D) : !matrix
    %delta = tile.fragment(%block_M) : !rows
    %m = arith.muli %bx, %block_M : index
    tile.parallel (%i, %j) in (%block_M, %block_D) {
      %row = arith.addi %m, %i : index
      %o = tile.load %O[%b, %h, %row, %j] : !heads
      %do = tile.load %dO[%b, %h, %row, %j] : !heads
      %wide_o = arith.extf %o : f16 to f32
      %wide_do = arith.extf %do : f16 to f32
      %product = arith.mulf %wide_o, %wide_do : f32
      tile.store %product, %products[%i, %j] : !matrix
      tile.store %zero, %dQ[%b, %h, %row, %j] : !sums
    }
    tile.reduce add %products along 1 into %delta clear : !matrix into !rows
    tile.copy %delta to %Delta[%b, %h, %m] : !rows to !statistics
  }

  tile.launch (%bx, %h, %b) in (%key_tiles, %H, %B) threads(%threads) {
    %k = tile.shared(%block_N, %block_D) : !operand
    %v = tile.shared(%block_N, %block_D) : !operand
    %q = tile.shared(%block_M, %block_D) : !operand
    %do = tile.shared(%block_M, %block_D) : !operand
    %ds_shared = tile.shared(%block_N, %block_M) : !operand
    %p = tile.fragment(%block_N, %block_M) : !matrix
    %dp = tile.fragment(%block_N, %block_M) : !matrix
    %p_halves = tile.fragment(%block_N, %block_M) : !halves
    %ds = tile.fragment(%block_N, %block_M) : !halves
    %dk = tile.fragment(%block_N, %block_D) : !matrix
    %dv = tile.fragment(%block_N, %block_D) : !matrix
    %dq = tile.fragment(%block_M, %block_D) : !matrix
    %n = arith.muli %bx, %block_N : index
    %first = arith.select %is_causal, %n, %c0 : index

    tile.copy %K[%b, %h, %n, %c0] to %k : !heads to !operand
    tile.copy %V[%b, %h, %n, %c0] to %v : !heads to !operand
    tile.fill %dk, %zero : !matrix
    tile.fill %dv, %zero : !matrix
    tile.pipelined %m = %first to %S step %block_M stages(%stages) {
      tile.copy %Q[%b, %h, %m, %c0] to %q : !heads to !operand
      tile.copy %dO[%b, %h, %m, %c0] to %do : !heads to !operand
      tile.gemm %k, %q into %p transpose_b clear : !operand, !operand into !matrix
      tile.gemm %v, %do into %dp transpose_b clear : !operand, !operand into !matrix

      // Query j of this step sees the block's keys up to %lead + j.
      %distance = arith.subi %m, %first : index
      %near = arith.minui %distance, %block_N : index
      %lead = arith.select %is_causal, %near, %block_N : index
      tile.parallel (%i, %j) in (%block_N, %block_M) {
        %key = arith.addi %n, %i : index
        %query = arith.addi %m, %j : index
        %last = arith.addi %lead, %j : index
        %is_past = arith.cmpi ule, %i, %last : index
        %is_key = arith.cmpi ult, %key, %T : index
        %is_seen = arith.andi %is_past, %is_key : i1

        %score = tile.load %p[%i, %j] : !matrix
        %log_sum_exp = tile.load %L[%b, %h, %query] : !statistics
        %offset = arith.negf %log_sum_exp : f32
        %power = math.fma %score, %scale, %offset : f32
        %unmasked = math.exp %power fastmath<afn> : f32
        %weight = arith.select %is_seen, %unmasked, %zero : f32
        %short_weight = arith.truncf %weight : f32 to f16
        tile.store %short_weight, %p_halves[%i, %j] : !halves

        %gradient = tile.load %dp[%i, %j] : !matrix
        %delta = tile.load %Delta[%b, %h, %query] : !statistics
        %centred = arith.subf %gradient, %delta : f32
        %weighted = arith.mulf %weight, %centred : f32
        // Its scale comes after the products, where it cannot make an f16 subnormal.
        %short = arith.truncf %weighted : f32 to f16
        tile.store %short, %ds[%i, %j] : !halves
      }
      tile.gemm %p_halves, %do into %dv : !halves, !operand into !matrix
      tile.gemm %ds, %q into %dk : !halves, !operand into !matrix
      tile.copy %ds to %ds_shared : !halves to !operand
      tile.gemm %ds_shared, %k into %dq transpose_a clear : !operand, !operand into !matrix
      tile.parallel (%i, %j) in (%block_M, %block_D) {
        %sum = tile.load %dq[%i, %j] : !matrix
        %scaled = arith.mulf %sum, %scale : f32
        tile.store %scaled, %dq[%i, %j] : !matrix
      }
      tile.copy %dq to %dQ[%b, %h, %m, %c0] atomic(add) : !matrix to !sums
    }
    tile.parallel (%i, %j) in (%block_N, %block_D) {
      %sum = tile.load %dk[%i, %j] : !matrix
      %scaled = arith.mulf %sum, %scale : f32
      tile.store %scaled, %dk[%i, %j] : !matrix
    }
    tile.copy %dk to %dK[%b, %h, %n, %c0] : !matrix to !heads
    tile.copy %dv to %dV[%b, %h, %n, %c0] : !matrix to !heads
  }
  return
}
