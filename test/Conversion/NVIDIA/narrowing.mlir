// RUN: tile-translate %s --tile-to-llvmir | FileCheck %s

// The counter stays below 1000, but nothing bounds %wide.
// CHECK-LABEL: define {{.*}} @counter
// CHECK-DAG: urem i{{16|32}} %{{.*}}, 13
// CHECK-DAG: icmp {{[a-z ]+}} i32
// CHECK-DAG: urem i64 %{{.*}}, 7
// CHECK-DAG: icmp {{eq|ne}} i64 %{{.*}}, 1000
func.func @counter(%Y: memref<1000x2xi64>, %wide: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c13 = arith.constant 13 : index
  %c1000 = arith.constant 1000 : index
  tile.launch (%x) in (%c13) threads(32) {
    scf.for %k = %c0 to %c1000 step %c1 {
      %far = arith.addi %k, %wide : index
      %a = arith.remui %k, %c13 : index
      %b = arith.remui %far, %c7 : index
      %is_early = arith.cmpi ult, %k, %x : index
      %chosen = arith.select %is_early, %a, %b : index
      %v = arith.index_cast %chosen : index to i64
      tile.store %v, %Y[%k, %c0] : memref<1000x2xi64>
    }
  }
  return
}
