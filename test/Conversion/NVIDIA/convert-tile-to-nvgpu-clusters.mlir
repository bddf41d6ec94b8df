// RUN: tile-translate %s --tile-to-ptx | FileCheck %s

!part = !tile.shared<8x64xf32>

// The blocks meet before the first remote access, and again before any of them ends.
// CHECK-LABEL: .entry remote
// CHECK: barrier.cluster.wait
// CHECK: mapa.shared::cluster
// CHECK: st.shared::cluster.v
// CHECK: mbarrier.arrive{{.*}}shared::cluster
// CHECK: barrier.cluster.wait
func.func @remote(%X: memref<8x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) cluster [2] manual {
    %own = tile.shared : !part
    %other = tile.shared : !part
    %full = tile.mbarriers [256]
    tile.copy %X[%c0, %c0] to %own : memref<8x64xf32> to !part
    tile.remote_copy %own[%c0, %c0] to %other[%c0, %c0] in %c0 extents [8, 64] : !part to !part
    tile.remote_arrive %full[%c0] in %c0
  }
  return
}

// CHECK-LABEL: .entry multicast
// CHECK: cp.async.bulk.tensor{{.*}}multicast::cluster
func.func @multicast(%X: memref<8x64xf32>, %Y: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) cluster [2] manual {
    %own = tile.shared : !part
    tile.copy %X[%c0, %c0] to %own multicast [0, 1] : memref<8x64xf32> to !part
    tile.copy %own to %Y[%x, %c0] : !part to memref<?x64xf32>
  }
  return
}
