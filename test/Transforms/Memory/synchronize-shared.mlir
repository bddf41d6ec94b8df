// RUN: tile-opt %s --tile-synchronize | FileCheck %s --implicit-check-not=tile.barrier

!T = memref<64xf32>
!t = !tile.shared<64xf32, #tile.shared_layout<[64:d0*1], swizzle = 0>>

// A barrier for shared memory leaves the tensor's hazard, which a full barrier resolves later.
// CHECK:      tile.copy %arg0
// CHECK-NEXT: tile.barrier shared{{$}}
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.barrier{{$}}
// CHECK-NEXT: tile.store
module attributes {tile.target = "gfx1100"} {
  func.func @kinds(%A: !T, %n: index) {
    tile.launch (%x) in (%n) threads(64) {
      %t = tile.shared at 0 : !t
      tile.copy %A[%x] to %t : !T to !t
      %v = tile.load %t[%x] : !t
      tile.store %v, %A[%x] : !T
    }
    return
  }
}
