// RUN: tile-opt %s --tile-pipeline=until=nvgpu | FileCheck %s

// Beside a large array, the addresses of a loop are computed again in each iteration.
// CHECK-LABEL: gpu.func @large_array_kernel
// CHECK:       scf.for
// CHECK-NEXT:    tile.pin
func.func @large_array(%X: memref<128x128xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !tile.fragment<128x128xf32>
    %s = tile.shared : !tile.shared<128x128xf32>
    scf.for %k = %c0 to %n step %c1 {
      tile.copy %s to %f : !tile.shared<128x128xf32> to !tile.fragment<128x128xf32>
      tile.copy %f to %X[%k, %c0] : !tile.fragment<128x128xf32> to memref<128x128xf32>
    }
  }
  return
}

// A sum into a large local array stays where it is written.
// CHECK-LABEL: gpu.func @large_sums_kernel
// CHECK:       %[[SUM:.*]] = arith.addf
// CHECK:       tile.pin %[[SUM]] : f32
func.func @large_sums(%X: memref<?x128xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %sums = tile.local : !tile.local<64xf32>
      scf.for %k = %c0 to %n step %c1 {
        %v = tile.load %X[%k, %t] : memref<?x128xf32>
        %old = tile.load %sums[%c1] : !tile.local<64xf32>
        %sum = arith.addf %old, %v : f32
        tile.store %sum, %sums[%c1] : !tile.local<64xf32>
        tile.store %sum, %X[%k, %t] : memref<?x128xf32>
      }
    }
  }
  return
}
