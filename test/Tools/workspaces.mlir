// RUN: tile-translate --tile-to-launch-json %s | tr -d ' \n' | FileCheck %s --check-prefix=JSON
// RUN: env %fake_cuda TILE_PTXAS= tile-run %s --input rows=3 2>&1 | FileCheck %s --check-prefix=DRIVER
// RUN: tile-run %s --input rows=3 --device=sim --check | FileCheck %s --check-prefix=SIM

// A size that cannot be allocated fails the call on every device.
// RUN: env %fake_cuda TILE_PTXAS= not tile-run %s --input rows=-1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NEGATIVE --implicit-check-not=allocate --implicit-check-not=_kernel
// RUN: not tile-run %s --input rows=-1 --device=sim 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// RUN: not tile-run %s --input rows=-1 --device=cpu 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// RUN: not tile-run %s --input rows=4611686018427387904 --device=cpu 2>&1 | FileCheck %s --check-prefix=LARGE

// A program that allocates in another way is told of this one.
// RUN: sed 's/tile[.]workspace/memref.alloc/' %s | not tile-run - --input rows=3 --device=cpu 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ALLOC
// ALLOC: error: 'memref.alloc' op cannot run in host code, which may only compute scalars, take views, make a 'tile.workspace' and launch

// Both launches name the workspace by its number.
// JSON:      {"argument":0,"kind":"pointer"}
// JSON-SAME: {"argument":0,"kind":"pointer"}
// JSON-SAME: "workspaces":[{"sizes":[{"argument":"rows"},4],"type":"f32"}]

// DRIVER:      allocate 48
// DRIVER:      launch two_launches_kernel
// DRIVER-NEXT: launch two_launches_kernel
// DRIVER-NEXT: free

// SIM: check passed: every element equals the reference's

// NEGATIVE: error: a workspace has a size of -1, which is negative or makes it too large
// LARGE: error: a workspace has a size of 4611686018427387904,

func.func @two_launches(%X: memref<2xf32>, %Y: memref<2xf32>, %rows: index) {
  %c2 = arith.constant 2 : index
  %W = tile.workspace(%rows) : memref<?x4xf32>
  tile.launch (%x) in (%c2) threads(32) {
    %v = tile.load %X[%x] : memref<2xf32>
    tile.store %v, %W[%x, %x] : memref<?x4xf32>
  }
  tile.launch (%x) in (%c2) threads(32) {
    %v = tile.load %W[%x, %x] : memref<?x4xf32>
    tile.store %v, %Y[%x] : memref<2xf32>
  }
  return
}
