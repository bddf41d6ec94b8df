// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

!s = !tile.shared<8x8xf16>
!f = !tile.fragment<64x8xf32>
!ring = !tile.ring<2 x [!s]>
!map = !tile.tensor_map<8x8xf16, swizzle = 0>

// CHECK-LABEL: @waits
// CHECK-SAME: (%[[MAP:[a-z0-9_]+]]:
func.func @waits(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: %[[S:.*]] = tile.shared
    // CHECK: %[[F:.*]] = tile.fragment
    // CHECK: %[[RING:.*]] = tile.ring
    %s = tile.shared : !s
    %f = tile.fragment : !f
    %ring = tile.ring : !ring
    // CHECK-NEXT: %[[SIGNAL:.*]] = tile.signal{{$}}
    %signal = tile.signal
    // CHECK-NEXT: tile.await_load %[[SIGNAL]], %[[S]] : !tile.shared<8x8xf16>
    tile.await_load %signal, %s : !s
    // CHECK-NEXT: tile.await_store %[[S]] : !tile.shared<8x8xf16>{{$}}
    tile.await_store %s : !s
    // CHECK-NEXT: tile.await_store %[[S]] : !tile.shared<8x8xf16> to %[[MAP]] : !tile.tensor_map<8x8xf16, swizzle = 0> {note}
    tile.await_store %s : !s to %map : !map {note}
    // CHECK-NEXT: tile.await_gemm pending 1{{$}}
    tile.await_gemm pending 1
    // CHECK-NEXT: tile.await_gemm pending 0 retire %[[S]], %[[F]], %[[RING]] : !tile.shared<8x8xf16>, !tile.fragment<64x8xf32>, !tile.ring<{{.*}}> {note}
    tile.await_gemm pending 0 retire %s, %f, %ring : !s, !f, !ring {note}
  }
  return
}

// CHECK-LABEL: @barriers_and_fences
func.func @barriers_and_fences(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: tile.barrier{{$}}
    tile.barrier
    // CHECK-NEXT: tile.barrier warp{{$}}
    tile.barrier warp
    // CHECK-NEXT: tile.proxy_fence{{$}}
    tile.proxy_fence
    // CHECK-NEXT: tile.proxy_fence global {note}
    tile.proxy_fence global {note}
  }
  return
}
