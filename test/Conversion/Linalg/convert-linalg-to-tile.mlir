// RUN: tile-opt %s --convert-linalg-to-tile --split-input-file --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s --convert-linalg-to-tile=target=gfx942 --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefix=AMD

!A = memref<4096x4096xf16>
!S = memref<4096x4096xf32>

// The sums never reach memory, and their zeros are not added.
// CHECK-LABEL: @fused
// CHECK-NOT:   {{alloc|workspace}}
// CHECK:       tile.param "block_M" = 128
// CHECK-NEXT:  tile.param "block_N" = 256 candidates [{{.*}}128, {{.*}}256]
// CHECK:       tile.param "stages" = 4
// CHECK:       tile.launch
// CHECK:       tile.gemm
// CHECK-NOT:   arith.addf
// CHECK:       math.tanh
// CHECK:       tile.copy %{{.*}} to %arg2
// CHECK-NOT:   {{tile.launch|tile.copy|dealloc}}
// CHECK:       return
// AMD:         tile.target = "gfx942"
// AMD:         tile.param "stages" = 2
func.func @fused(%A: !A, %B: !A, %C: !S) {
  %zero = arith.constant 0.0 : f32
  %sums = memref.alloc() : !S
  linalg.fill ins(%zero : f32) outs(%sums : !S)
  linalg.matmul ins(%A, %B : !A, !A) outs(%sums : !S)
  linalg.tanh ins(%sums : !S) outs(%C : !S)
  memref.dealloc %sums : !S
  return
}

// -----

!M = memref<64x64xf16>

// Each fill joins its own product. The second product needs all of the first.
// CHECK-LABEL: @two_products
// CHECK:       tile.workspace
// CHECK:       tile.param "block_M" = 64
// CHECK:       tile.launch
// CHECK:       tile.gemm
// CHECK-NOT:   tile.launch
// CHECK:       tile.param "block_M_2" = 64
// CHECK:       tile.launch
// CHECK:       tile.gemm
// CHECK-NOT:   tile.launch
// CHECK:       return
func.func @two_products(%A: !M, %C: !M) {
  %zero = arith.constant 0.0 : f16
  %T = memref.alloc() : !M
  linalg.fill ins(%zero : f16) outs(%C : !M)
  linalg.fill ins(%zero : f16) outs(%T : !M)
  linalg.matmul ins(%A, %A : !M, !M) outs(%T : !M)
  linalg.matmul ins(%T, %A : !M, !M) outs(%C : !M)
  return
}

func.func private @use(!M)

// Nothing moves across an unknown op, and a buffer that the op sees stays the host's.
// CHECK-LABEL: @foreign
// CHECK:       memref.alloc
// CHECK:       tile.launch
// CHECK:       call @use
// CHECK:       tile.launch
func.func @foreign(%A: !M) {
  // expected-warning @+1 {{kernels use this buffer, but it cannot become a workspace}}
  %T = memref.alloc() : !M
  linalg.exp ins(%A : !M) outs(%T : !M)
  call @use(%T) : (!M) -> ()
  linalg.exp ins(%T : !M) outs(%A : !M)
  return
}

// The copy must not move to its product, past the end of its source.
// CHECK-LABEL: @freed
// CHECK:       tile.load %arg0
// CHECK:       memref.dealloc %arg0
// CHECK-NOT:   %arg0
// CHECK:       return
func.func @freed(%X: !M, %A: !M, %C: !M, %own: i1) {
  linalg.copy ins(%X : !M) outs(%C : !M)
  scf.if %own {
    memref.dealloc %X : !M
  }
  linalg.matmul ins(%A, %A : !M, !M) outs(%C : !M)
  return
}

// CHECK-LABEL: @only_copies
// CHECK-NEXT:  memref.copy
func.func @only_copies(%A: !M, %B: !M) {
  memref.copy %A, %B : !M to !M
  return
}

// -----

!M = memref<8x8xf32>

// CHECK-LABEL: @staying
// CHECK-NOT:   tile.launch
// CHECK:       return
func.func @staying(%A: !M, %B: !M, %T: tensor<8xf32>, %D: memref<8xf64>, %V: memref<8xf32>,
                   %W: memref<15xf32>, %X: memref<8x8x8xf32>) {
  // expected-remark @+1 {{linalg.exp stays as it is, because it works on tensors; bufferise it first}}
  %0 = linalg.exp ins(%T : tensor<8xf32>) outs(%T : tensor<8xf32>) -> tensor<8xf32>
  // expected-remark @+1 {{Tile does not convert linalg ops on f64}}
  linalg.abs ins(%D : memref<8xf64>) outs(%D : memref<8xf64>)
  // expected-remark @+1 {{it may read elements that it writes}}
  linalg.transpose ins(%A : !M) outs(%A : !M) permutation = [1, 0]
  // expected-remark @+1 {{an index of operand #0 is computed from the loops' variables}}
  linalg.conv_1d ins(%W, %V : memref<15xf32>, memref<8xf32>) outs(%V : memref<8xf32>)
  // expected-remark @+1 {{it reduces along 2 dimensions}}
  linalg.reduce { arith.addf } ins(%X : memref<8x8x8xf32>) outs(%V : memref<8xf32>) dimensions = [1, 2]
  // expected-remark @+1 {{it reduces by 'arith.mulf'}}
  linalg.reduce { arith.mulf } ins(%A : !M) outs(%V : memref<8xf32>) dimensions = [1]
  // expected-remark @+1 {{a kernel cannot run its 'math.cbrt'}}
  linalg.map { math.cbrt } ins(%A : !M) outs(%B : !M)
  // expected-remark @+1 {{it is not a nest of loops; decompose it}}
  linalg.softmax dimension(1) ins(%A : !M) outs(%B : !M)
  // expected-remark @+1 {{its body uses the old value 2 times, and a reduction uses it once}}
  linalg.reduce ins(%A : !M) outs(%V : memref<8xf32>) dimensions = [1] (%in: f32, %old: f32) {
    %twice = arith.addf %old, %old : f32
    linalg.yield %twice : f32
  }
  %stack = memref.alloca() : !M
  // expected-remark @+1 {{operand #0 lies in the host's memory; pass it as an argument}}
  linalg.abs ins(%stack : !M) outs(%B : !M)
  return
}

// -----

func.func @missing_dimension(%A: memref<?xf32>) {
  %last = arith.constant -1 : index
  // expected-error @+1 {{a tensor of rank 1 has no dimension -1}}
  %n = memref.dim %A, %last : memref<?xf32>
  %copy = memref.alloc(%n) : memref<?xf32>
  linalg.copy ins(%A : memref<?xf32>) outs(%copy : memref<?xf32>)
  return
}
