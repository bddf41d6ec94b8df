// RUN: tile-opt %s --canonicalize | FileCheck %s

!s = !tile.shared<64x64xf16>
!f = !tile.fragment<64x64xf32>

// A constant condition decides whether a gemm clears.
// CHECK-LABEL: @clear_if
// CHECK-SAME: %[[FIRST:[a-z0-9_]+]]: i1
// CHECK: %[[SUM:.*]] = tile.fragment
// CHECK-NEXT: tile.gemm {{.*}} into %[[SUM]] clear :
// CHECK-NEXT: tile.gemm {{.*}} into %[[SUM]] transpose_b :
// CHECK-NEXT: tile.gemm {{.*}} into %[[SUM]] clear_if(%[[FIRST]]) :
func.func @clear_if(%n: index, %first: i1) {
  %true = arith.constant true
  %false = arith.constant false
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    tile.gemm %a, %a into %sum clear_if(%true) : !s, !s into !f
    tile.gemm %a, %a into %sum transpose_b clear_if(%false) : !s, !s into !f
    tile.gemm %a, %a into %sum clear_if(%first) : !s, !s into !f
  }
  return
}

// Unused values go. Ops that only order others stay.
// CHECK-LABEL: @effects
// CHECK-NEXT: tile.launch
// CHECK-NEXT: tile.pin
// CHECK-NEXT: tile.await_gemm
// CHECK-NEXT: tile.proxy_fence
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: }
func.func @effects(%A: memref<?xf32>, %n: index, %value: f32) {
  %param = tile.param "unused" = 1
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    %element = tile.load %A[%x] : memref<?xf32>
    %pinned = tile.pin %value : f32
    tile.await_gemm pending 0
    tile.proxy_fence
    tile.barrier
  }
  return
}
