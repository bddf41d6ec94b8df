// O = softmax(Q K^T / sqrt(D)) V, without ever storing the scores. Several
// query heads may share one head of K and V. With causal=1, query i sees keys 0
// to i. L is each row's log-sum-exp, which the backward pass needs.

!heads = memref<?x?x?x?xf16>
!statistics = memref<?x?x?xf32>
!operand = !tile.shared<?x?xf16>
!matrix = !tile.fragment<?x?xf32>
!halves = !tile.fragment<?x?xf16>
!rows = !tile.fragment<?xf32>

func.func @flash_attention(%Q: !heads {tile.dims = ["B", "H", "S", "D"]},
                           %K: !heads {tile.dims = ["B", "H_kv", "T", "D"]},
                           %V: !heads {tile.dims = ["B", "H_kv", "T", "D"]},
                           %O: !heads {tile.dims = ["B", "H", "S", "D"]},
                           %L: !statistics {tile.dims = ["B", "H", "S"]})
    attributes {tile.defaults = {B = 1, H = 2, H_kv = 1, S = 300, T = 300, D = 128}} {
  %causal = tile.param "causal" = 0
  %block_D = tile.param "block_D" = 128
  %block_M = tile.param "block_M" = 128 candidates [64, 128, 192]
  %block_N = tile.param "block_N" = 128 candidates [64, 128]
  %stages = tile.param "stages" = 2 candidates [1, 2, 3]
  %threads = tile.param "threads" = 256 candidates [128, 256, 384]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %none = arith.constant 0 : i32
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %log2e = arith.constant 1.44269504 : f32
  // Weights are scaled by 2^8, so that small ones are not subnormal in f16.
  %boost = arith.constant 8.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %B = memref.dim %Q, %c0 : !heads
  %H = memref.dim %Q, %c1 : !heads
  %S = memref.dim %Q, %c2 : !heads
  %D = memref.dim %Q, %c3 : !heads
  %H_kv = memref.dim %K, %c1 : !heads
  %T = memref.dim %K, %c2 : !heads
  %fits = arith.cmpi ule, %D, %block_D : index
  tile.assert %fits, "D must be at most block_D"
  %group = arith.divui %H, %H_kv : index
  %grouped = arith.muli %group, %H_kv : index
  %divides = arith.cmpi eq, %grouped, %H : index
  tile.assert %divides, "H must be a multiple of H_kv"

  %size = arith.index_cast %D : index to i32
  %real_size = arith.sitofp %size : i32 to f32
  %root = math.sqrt %real_size : f32
  %scale = arith.divf %log2e, %root : f32
  %is_causal = arith.cmpi ne, %causal, %c0 : index
  %tiles = arith.ceildivui %S, %block_M : index

  tile.launch (%bx, %h, %b) in (%tiles, %H, %B) threads(%threads) {
    %q = tile.shared(%block_M, %block_D) : !operand
    %k = tile.shared(%block_N, %block_D) : !operand
    %v = tile.shared(%block_N, %block_D) : !operand
    %scores = tile.fragment(%block_M, %block_N) : !matrix
    %weights = tile.fragment(%block_M, %block_N) : !halves
    %out = tile.fragment(%block_M, %block_D) : !matrix
    %largest = tile.fragment(%block_M) : !rows
    %factor = tile.fragment(%block_M) : !rows
    %total = tile.fragment(%block_M) : !rows
    %m = arith.muli %bx, %block_M : index
    %h_kv = arith.divui %h, %group : index

    // The tile's last query sees the keys below %end, and its first those below %common.
    %m_end = arith.addi %m, %block_M : index
    %m_next = arith.addi %m, %c1 : index
    %last_sees = arith.select %is_causal, %m_end, %T : index
    %first_sees = arith.select %is_causal, %m_next, %T : index
    %end = arith.minui %last_sees, %T : index
    %common = arith.minui %first_sees, %T : index

    tile.copy %Q[%b, %h, %m, %c0] to %q : !heads to !operand
    tile.fill %out, %zero : !matrix
    tile.fill %total, %zero : !rows
    tile.fill %largest, %minus_infinity : !rows
    tile.pipelined %n = %c0 to %end step %block_N stages(%stages) {
      tile.copy %K[%b, %h_kv, %n, %c0] to %k : !heads to !operand
      tile.copy %V[%b, %h_kv, %n, %c0] to %v : !heads to !operand
      tile.gemm %q, %k into %scores transpose_b clear : !operand, !operand into !matrix

      %n_end = arith.addi %n, %block_N : index
      %needs_mask = arith.cmpi ugt, %n_end, %common : index
      scf.if %needs_mask {
        tile.parallel (%i, %j) in (%block_M, %block_N) {
          %next = arith.addi %m_next, %i : index
          %sees = arith.select %is_causal, %next, %T : index
          %keys = arith.minui %sees, %T : index
          %key = arith.addi %n, %j : index
          // An index takes two registers, and the loop has few to spare.
          %gap = arith.subi %key, %keys : index
          %short_gap = arith.index_cast %gap : index to i32
          %is_hidden = arith.cmpi sge, %short_gap, %none : i32
          %score = tile.load %scores[%i, %j] : !matrix
          %masked = arith.select %is_hidden, %minus_infinity, %score : f32
          tile.store %masked, %scores[%i, %j] : !matrix
        }
      }

      // Online softmax: the sums so far are rescaled by %factor when a row's maximum grows.
      tile.copy %largest to %factor : !rows to !rows
      tile.reduce max %scores along 1 into %largest : !matrix into !rows
      tile.parallel (%i) in (%block_M) {
        %old = tile.load %factor[%i] : !rows
        %new = tile.load %largest[%i] : !rows
        %fall = arith.subf %old, %new : f32
        %power = arith.mulf %fall, %scale : f32
        %shrink = math.exp2 %power fastmath<afn> : f32
        tile.store %shrink, %factor[%i] : !rows
        %sum = tile.load %total[%i] : !rows
        %shrunk = arith.mulf %sum, %shrink fastmath<reassoc> : f32
        tile.store %shrunk, %total[%i] : !rows
      }
      tile.parallel (%i, %j) in (%block_M, %block_N) {
        %score = tile.load %scores[%i, %j] : !matrix
        %top = tile.load %largest[%i] : !rows
        %minus_top = arith.negf %top : f32
        %offset = math.fma %minus_top, %scale, %boost : f32
        %power = math.fma %score, %scale, %offset : f32
        %weight = math.exp2 %power fastmath<afn> : f32
        tile.store %weight, %scores[%i, %j] : !matrix
      }
      tile.reduce add %scores along 1 into %total : !matrix into !rows
      tile.copy %scores to %weights : !matrix to !halves
      tile.parallel (%i, %j) in (%block_M, %block_D) {
        %sum = tile.load %out[%i, %j] : !matrix
        %shrink = tile.load %factor[%i] : !rows
        %shrunk = arith.mulf %sum, %shrink : f32
        tile.store %shrunk, %out[%i, %j] : !matrix
      }
      tile.gemm %weights, %v into %out : !halves, !operand into !matrix
    }

    tile.parallel (%i) in (%block_M) {
      %sum = tile.load %total[%i] : !rows
      %inverse = arith.divf %one, %sum fastmath<afn> : f32
      tile.store %inverse, %factor[%i] : !rows
      %top = tile.load %largest[%i] : !rows
      %log_boosted = math.log2 %sum fastmath<afn> : f32
      %log_sum = arith.subf %log_boosted, %boost : f32
      %bits = math.fma %top, %scale, %log_sum : f32
      %log_sum_exp = arith.divf %bits, %log2e fastmath<afn> : f32
      %row = arith.addi %m, %i : index
      tile.store %log_sum_exp, %L[%b, %h, %row] : !statistics
    }
    tile.parallel (%i, %j) in (%block_M, %block_D) {
      %sum = tile.load %out[%i, %j] : !matrix
      %inverse = tile.load %factor[%i] : !rows
      %mean = arith.mulf %sum, %inverse : f32
      tile.store %mean, %out[%i, %j] : !matrix
    }
    tile.copy %out to %O[%b, %h, %m, %c0] : !matrix to !heads
  }
  return
}
