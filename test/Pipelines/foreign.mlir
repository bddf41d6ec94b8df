// An embedding compiler's functions, ops and kernels come through as they were.

// DEFINE: %{opt} = tile-opt --allow-unregistered-dialect
// DEFINE: %{check} = FileCheck %s --implicit-check-not=tile.launch --implicit-check-not=_entry --implicit-check-not=tile.called
// RUN: %{opt} %s --tile-pipeline="launch=gpu" | %{check}
// RUN: %{opt} %s --tile-pipeline="until=binary" --tile-add-entry-points --convert-tile-to-runtime -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not=foreign_entry
// RUN: grep mixed_entry %t
// RUN: %{opt} %s --tile-pipeline="target=gfx942 until=binary launch=runtime" | %{check}

module attributes {gpu.container_module} {
  // CHECK-LABEL: gpu.module @kernels {
  // CHECK:       scf.if
  // CHECK-NEXT:    arith.addi
  gpu.module @kernels {
    gpu.func @theirs(%n: index, %flag: i1) kernel {
      scf.if %flag {
        %dead = arith.addi %n, %n : index
      }
      gpu.return
    }
  }

  // CHECK-LABEL: func.func @foreign
  // CHECK:       arith.addf
  // CHECK-NEXT:  math.exp
  // CHECK-NEXT:  arith.truncf
  // CHECK-NEXT:  linalg.fill
  func.func @foreign(%T: tensor<4xf32>) -> (f8E5M2, tensor<4xf32>) {
    %one = arith.constant 1.0 : f32
    %two = arith.addf %one, %one : f32
    %power = math.exp %two : f32
    %small = arith.truncf %power : f32 to f8E5M2
    %filled = linalg.fill ins(%one : f32) outs(%T : tensor<4xf32>) -> tensor<4xf32>
    return %small, %filled : f8E5M2, tensor<4xf32>
  }

  // CHECK-LABEL: func.func @mixed(
  // CHECK:       "other.before"(%arg0)
  // CHECK:       {{gpu.launch_func @kernels_0::@mixed_kernel|@tileLaunchKernel}}
  // CHECK:       linalg.copy
  // CHECK:       gpu.launch_func @kernels::@theirs
  func.func @mixed(%A: memref<64xf32>, %value: f32, %flag: i1) {
    %c1 = arith.constant 1 : index
    "other.before"(%A) : (memref<64xf32>) -> ()
    tile.launch (%x) in (%c1) threads(64) {
      tile.store %value, %A[%x] : memref<64xf32>
    }
    linalg.copy ins(%A : memref<64xf32>) outs(%A : memref<64xf32>)
    gpu.launch_func @kernels::@theirs blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%c1 : index, %flag : i1)
    return
  }
}
