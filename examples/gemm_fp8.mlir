// C = A @ B^T in 8-bit floats with block scales: A has one for each row and 128
// columns, and B one for each 128 x 128 block. Each step's product is scaled and
// added in f32, which also makes up for the tensor cores' low-precision sums.

!bytes = memref<?x?xf8E4M3FN>
!scales = memref<?x?xf32>
!result = memref<?x?xf16>
!a = !tile.shared<?x128xf8E4M3FN>
!b = !tile.shared<128x128xf8E4M3FN>
!sum = !tile.fragment<?x128xf32>

func.func @gemm_fp8(%A: !bytes {tile.dims = ["M", "K"]},
                    %B: !bytes {tile.dims = ["N", "K"]},
                    %scale_A: !scales {tile.dims = ["M", "K_blocks"]},
                    %scale_B: !scales {tile.dims = ["N_blocks", "K_blocks"]},
                    %C: !result {tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 200, N = 256, K = 512, N_blocks = 2, K_blocks = 4}} {
  %block_M = tile.param "block_M" = 128 candidates [64, 128]
  %stages = tile.param "stages" = 3 candidates [2, 3, 4]
  %threads = tile.param "threads" = 256 candidates [128, 256]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %zero = arith.constant 0.0 : f32
  %M = memref.dim %C, %c0 : !result
  %N = memref.dim %C, %c1 : !result
  %K = memref.dim %A, %c1 : !bytes
  %rows = arith.ceildivui %M, %block_M : index
  %columns = arith.ceildivui %N, %c128 : index
  %steps = arith.ceildivui %K, %c128 : index
  %N_blocks = memref.dim %scale_B, %c0 : !scales
  %K_blocks = memref.dim %scale_B, %c1 : !scales
  %covers_N = arith.cmpi eq, %N_blocks, %columns : index
  %covers_K = arith.cmpi eq, %K_blocks, %steps : index
  %covers = arith.andi %covers_N, %covers_K : i1
  tile.assert %covers, "there must be one scale for each 128 of N and of K"

  tile.launch (%bx, %by) in (%columns, %rows) threads(%threads) {
    %a = tile.shared(%block_M) : !a
    %b = tile.shared : !b
    %product = tile.fragment(%block_M) : !sum
    %sum = tile.fragment(%block_M) : !sum
    %m = arith.muli %by, %block_M : index
    %n = arith.muli %bx, %c128 : index

    tile.fill %sum, %zero : !sum
    tile.pipelined %step = %c0 to %steps step %c1 stages(%stages) {
      %k = arith.muli %step, %c128 : index
      tile.copy %A[%m, %k] to %a : !bytes to !a
      tile.copy %B[%n, %k] to %b : !bytes to !b
      tile.gemm %a, %b into %product transpose_b clear policy(full_row) : !a, !b into !sum
      %of_B = tile.load %scale_B[%bx, %step] : !scales
      tile.parallel (%i, %j) in (%block_M, 128) {
        %row = arith.addi %m, %i : index
        %of_A = tile.load %scale_A[%row, %step] : !scales
        %scale = arith.mulf %of_A, %of_B : f32
        %term = tile.load %product[%i, %j] : !sum
        %old = tile.load %sum[%i, %j] : !sum
        %new = math.fma %term, %scale, %old : f32
        tile.store %new, %sum[%i, %j] : !sum
      }
    }
    tile.copy %sum to %C[%m, %n] : !sum to !result
  }
  return
}
