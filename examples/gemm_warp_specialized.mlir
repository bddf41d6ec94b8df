// The GEMM of gemm.mlir, with manual warp specialization for Hopper. A producer warp
// keeps a few stages of loads in flight, while two consumer warpgroups multiply. Only the
// simulator or a GPU can run such a program, so check it against the plain one:
//
//   tile-run gemm_warp_specialized.mlir --check --twin=gemm.mlir

!matrix = memref<?x?xf16>
!stages_a = !tile.shared<?x128x64xf16>
!stages_b = !tile.shared<?x64x256xf16>
!a = !tile.shared<128x64xf16>
!b = !tile.shared<64x256xf16>
!sum = !tile.fragment<128x256xf32>

func.func @gemm(%A: !matrix {tile.dims = ["M", "K"]},
                %B: !matrix {tile.dims = ["K", "N"]},
                %C: !matrix {tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 256, N = 512, K = 512}} {
  // A gemm holds its stage into the next iteration, so there must be two or more.
  %stages = tile.param "stages" = 4 candidates [2, 3, 4]

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0.0 : f32
  %M = memref.dim %C, %c0 : !matrix
  %N = memref.dim %C, %c1 : !matrix
  %K = memref.dim %A, %c1 : !matrix
  %rows = arith.ceildivui %M, %c128 : index
  %columns = arith.ceildivui %N, %c256 : index
  %iterations = arith.ceildivui %K, %c64 : index

  tile.launch (%bx, %by) in (%columns, %rows) threads(256) manual {
    %all_a = tile.shared(%stages) : !stages_a
    %all_b = tile.shared(%stages) : !stages_b
    // A stage is full when the producer's 32 threads have arrived and its loads
    // have landed. It is empty again when all 256 consumers have arrived.
    %full = tile.mbarriers [32] repeat(%stages)
    %empty = tile.mbarriers [256] repeat(%stages)
    %m = arith.muli %by, %c128 : index
    %n = arith.muli %bx, %c256 : index

    tile.roles threads [256, 32] registers [232, 40] blocks_per_sm 1 {
      %sum = tile.fragment : !sum
      tile.fill %sum, %zero : !sum
      scf.for %iteration = %c0 to %iterations step %c1 {
        %stage = arith.remui %iteration, %stages : index
        %lap = arith.divui %iteration, %stages : index
        %a = tile.slice %all_a[%stage, %c0, %c0] : !stages_a to !a
        %b = tile.slice %all_b[%stage, %c0, %c0] : !stages_b to !b
        tile.await_phase %full[%stage] parity %lap
        tile.gemm %a, %b into %sum async : !a, !b into !sum

        // This gemm stays in flight. The previous gemm has finished with its stage.
        tile.await_gemm pending 1
        %has_earlier = arith.cmpi ne, %iteration, %c0 : index
        scf.if %has_earlier {
          %earlier = arith.subi %iteration, %c1 : index
          tile.arrive %empty[%earlier]
        }
      }
      tile.await_gemm pending 0
      tile.copy %sum to %C[%m, %n] : !sum to !matrix
    }, {
      scf.for %iteration = %c0 to %iterations step %c1 {
        %stage = arith.remui %iteration, %stages : index
        %lap = arith.divui %iteration, %stages : index
        %a = tile.slice %all_a[%stage, %c0, %c0] : !stages_a to !a
        %b = tile.slice %all_b[%stage, %c0, %c0] : !stages_b to !b
        %k = arith.muli %iteration, %c64 : index

        // A fresh barrier has ended phase -1, so the first use of each stage does not wait.
        %last_lap = arith.subi %lap, %c1 : index
        tile.await_phase %empty[%stage] parity %last_lap
        tile.copy %A[%m, %k] to %a notify %full[%stage] : !matrix to !a
        tile.copy %B[%k, %n] to %b notify %full[%stage] : !matrix to !b
        tile.arrive %full[%stage]
      }
    }
  }
  return
}
