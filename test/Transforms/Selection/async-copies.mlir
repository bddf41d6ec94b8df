// RUN: tile-opt %s --tile-specialize --tile-select-copies --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s --tile-specialize=target=gfx950 \
// RUN:   | FileCheck %s --check-prefix=AMD --implicit-check-not=" async" --implicit-check-not=_copies

!T = memref<?x512xf32>
!H = memref<?x512xf16>
!t = !tile.shared<512xf32, #tile.shared_layout<[512:d0*1], swizzle = 0>>

// Each wait writes the tile, and a last one ends its life.
// CHECK-LABEL: @in_flight
// CHECK:      %[[TILE:.*]] = tile.shared
// CHECK:      tile.parallel {{.*}} attributes {tile.async}
// CHECK:      tile.commit_copies
// CHECK-NEXT: tile.await_copies pending 1 fill %[[TILE]]
// CHECK-NEXT: tile.commit_copies
// CHECK-NEXT: tile.await_copies pending 0 fill %[[TILE]]
// AMD: tile.copy
func.func @in_flight(%T: !T {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.copy %T[%x, %c0] to %a async : !T to !t
    tile.commit_copies
    tile.await_copies pending 1
  }
  return
}

// CHECK-LABEL: @never_awaited
// CHECK: tile.tma_load
// CHECK-NEXT: }
func.func @never_awaited(%T: !T {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.copy %T[%x, %c0] to %a async : !T to !t
    tile.commit_copies
  }
  return
}

// CHECK-LABEL: @converting
// CHECK-NOT: {{async|_copies}}
func.func @converting(%H: !H {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    // expected-remark @+1 {{copy is not asynchronous, because it converts f16 to f32}}
    tile.copy %H[%x, %c0] to %a async : !H to !t
    tile.commit_copies
    tile.await_copies pending 0
  }
  return
}
