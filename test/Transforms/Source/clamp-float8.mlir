// RUN: tile-opt %s --tile-clamp-float8 --canonicalize | FileCheck %s

// CHECK-LABEL: @folded
// CHECK-DAG: %[[LARGEST:.*]] = arith.constant 4.480000e+02 : f8E4M3FN
// CHECK-DAG: %[[LEAST:.*]] = arith.constant -5.734400e+04 : f8E5M2
// CHECK: tile.store %[[LARGEST]]
// CHECK: tile.store %[[LEAST]]
func.func @folded(%n: index, %A: memref<?xf8E4M3FN>, %B: memref<?xf8E5M2>) {
  %thousand = arith.constant 1000 : i32
  %infinity = arith.constant 0xFF800000 : f32
  tile.launch (%x) in (%n) threads(32) {
    %a = arith.sitofp %thousand : i32 to f8E4M3FN
    %b = arith.truncf %infinity : f32 to f8E5M2
    tile.store %a, %A[%x] : memref<?xf8E4M3FN>
    tile.store %b, %B[%x] : memref<?xf8E5M2>
  }
  return
}

// CHECK-LABEL: @foreign
// CHECK-NEXT: arith.truncf
func.func @foreign(%x: f32) -> f8E5M2 {
  %y = arith.truncf %x : f32 to f8E5M2
  return %y : f8E5M2
}
