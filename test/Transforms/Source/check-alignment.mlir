// RUN: tile-opt %s --tile-check-alignment | FileCheck %s --implicit-check-not=tile.assert

// CHECK: memref.extract_aligned_pointer_as_index %arg1
// CHECK: tile.assert %{{.*}}, "argument 1 of f must {{.*}} multiples of 16 bytes; to take any tensor, give it tile.alignment = 4"
// CHECK: tile.launch
func.func @f(%A: memref<?xf32> {tile.alignment = 4}, %B: memref<?xf32> {tile.alignment = 16}, %n: index) {
  tile.launch (%x) in (%n) threads(32) {}
  return
}

func.func @launches_nothing(%A: memref<?xf32> {tile.alignment = 16}) {
  return
}
