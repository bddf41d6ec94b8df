// C = relu(A @ B + bias) in upstream's linalg, on tensors. It becomes one launch.
//
//   tile-opt --tile-linalg-pipeline examples/linalg_matmul.mlir | tile-run - --check
//
// Without the second command, that prints the tile program. tile-run,
// tile-translate and Python also take this file as it is.

!matrix = tensor<?x?xf16>
!sums = tensor<?x?xf32>
#each = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

func.func @linalg_matmul(%A: !matrix {tile.name = "A", tile.dims = ["M", "K"]},
                         %B: !matrix {tile.name = "B", tile.dims = ["K", "N"]},
                         %bias: tensor<?xf16> {tile.name = "bias", tile.dims = ["N"]})
    -> (!matrix {tile.name = "C", tile.dims = ["M", "N"]})
    attributes {tile.defaults = {M = 512, N = 512, K = 512}} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %M = tensor.dim %A, %c0 : !matrix
  %N = tensor.dim %B, %c1 : !matrix

  %room = tensor.empty(%M, %N) : !sums
  %zeros = linalg.fill ins(%zero : f32) outs(%room : !sums) -> !sums
  %product = linalg.matmul ins(%A, %B : !matrix, !matrix) outs(%zeros : !sums) -> !sums

  %result = tensor.empty(%M, %N) : !matrix
  %C = linalg.generic {indexing_maps = [#each, #column, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : !sums, tensor<?xf16>) outs(%result : !matrix) {
  ^bb0(%sum: f32, %offset: f16, %unused: f16):
    %wide = arith.extf %offset : f16 to f32
    %biased = arith.addf %sum, %wide : f32
    %active = arith.maximumf %biased, %zero : f32
    %short = arith.truncf %active : f32 to f16
    linalg.yield %short : f16
  } -> !matrix
  return %C : !matrix
}
