// Threads may update one element together, but none may store to it meanwhile.

// RUN: tile-run %s --device=sim --function updates --check | FileCheck %s
// RUN: not tile-run %s --device=sim --function update_and_store 2>&1 | FileCheck %s --check-prefix=RACE

// CHECK: check passed: every element equals the reference's
func.func @updates(%Y: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  tile.launch (%x) in (%c2) threads(64) {
    tile.parallel (%i) in (64) {
      %old = tile.atomic add %one, %Y[%c0] : memref<1xi32>
    }
  }
  return
}

func.func @update_and_store(%Y: memref<64xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  tile.launch (%x) in (%c1) threads(64) {
    tile.threads (%t) {
      // RACE-DAG: atomics.mlir:[[@LINE+2]]:7: {{error: race: |note: }}thread 0 writes
      // RACE-DAG: atomics.mlir:[[@LINE+2]]:14: {{error: race: |note: }}thread {{[0-9]+}} updates
      tile.store %one, %Y[%t] : memref<64xi32>
      %old = tile.atomic add %one, %Y[%c0] : memref<64xi32>
    }
  }
  return
}
