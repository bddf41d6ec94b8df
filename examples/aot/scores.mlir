// The dot product of every row of A with every row of B.

!bytes = memref<?x?xi8>
!result = memref<?x?xi32>
!operand = !tile.shared<128x64xi8>
!sum = !tile.fragment<128x128xi32>

func.func @scores(%A: !bytes {tile.dims = ["M", "K"]},
                  %B: !bytes {tile.dims = ["N", "K"]},
                  %C: !result {tile.dims = ["M", "N"]}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %zero = arith.constant 0 : i32
  %M = memref.dim %C, %c0 : !result
  %N = memref.dim %C, %c1 : !result
  %K = memref.dim %A, %c1 : !bytes
  %rows = arith.ceildivui %M, %c128 : index
  %columns = arith.ceildivui %N, %c128 : index

  tile.launch (%bx, %by) in (%columns, %rows) threads(256) {
    %a = tile.shared : !operand
    %b = tile.shared : !operand
    %sum = tile.fragment : !sum
    %m = arith.muli %by, %c128 : index
    %n = arith.muli %bx, %c128 : index
    tile.fill %sum, %zero : !sum
    tile.pipelined %k = %c0 to %K step %c64 stages(3) {
      tile.copy %A[%m, %k] to %a : !bytes to !operand
      tile.copy %B[%n, %k] to %b : !bytes to !operand
      tile.gemm %a, %b into %sum transpose_b : !operand, !operand into !sum
    }
    tile.copy %sum to %C[%m, %n] : !sum to !result
  }
  return
}
