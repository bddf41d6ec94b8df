// C = relu(A @ B) at 1024 x 1024 x 1024, in f16 with an f32 accumulator.

!A = memref<1024x1024xf16>
!B = memref<1024x1024xf16>
!C = memref<1024x1024xf16>
!a = !tile.shared<128x32xf16>
!b = !tile.shared<32x128xf16>
!sum = !tile.fragment<128x128xf32>

func.func @gemm_relu(%A: !A, %B: !B, %C: !C) {
  %stages = tile.param "stages" = 3
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c128 = arith.constant 128 : index
  %zero = arith.constant 0.0 : f32
  %M = memref.dim %C, %c0 : !C
  %N = memref.dim %C, %c1 : !C
  %K = memref.dim %A, %c1 : !A
  %rows = arith.ceildivui %M, %c128 : index
  %columns = arith.ceildivui %N, %c128 : index

  // Each block computes 128 x 128 elements of C.
  tile.launch (%bx, %by) in (%columns, %rows) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    %m = arith.muli %by, %c128 : index
    %n = arith.muli %bx, %c128 : index

    tile.fill %sum, %zero : !sum
    tile.pipelined %k = %c0 to %K step %c32 stages(%stages) {
      tile.copy %A[%m, %k] to %a : !A to !a
      tile.copy %B[%k, %n] to %b : !B to !b
      tile.gemm %a, %b into %sum : !a, !b into !sum
    }
    tile.parallel (%i, %j) in (128, 128) {
      %x = tile.load %sum[%i, %j] : !sum
      %y = arith.maximumf %x, %zero : f32
      tile.store %y, %sum[%i, %j] : !sum
    }
    tile.copy %sum to %C[%m, %n] : !sum to !C
  }
  return
}
