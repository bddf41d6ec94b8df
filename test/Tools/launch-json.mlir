// RUN: not tile-translate --tile-to-launch-json --split-input-file %s 2>%t | tr -d ' \n' | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR --input-file=%t
// RUN: tile-translate --tile-to-launch-json %examples/gemm.mlir | tr -d ' \n' | FileCheck %s --check-prefix=PERSISTENT

// PERSISTENT: "cluster":[1,1,1],"grid":[{"op":"minsi","operands":[{"op":"muli",{{.*}}},132],"type":"i64"},1,1]

// CHECK:      {"alignment":16,"dims":["M",""],"name":"X","read":true,"sizes":[null,64],"type":"f16","written":false}
// CHECK-SAME: "name":"a\"quoted\"name"
// CHECK-SAME: "strides":[null,1]
// CHECK-SAME: {"name":"value","type":"f16"}
// CHECK-SAME: "grid":[{"op":"ceildivui","operands":[{"dim":0,"size":"X"},8],"type":"i64"},1,1]
// CHECK-SAME: "kernel":"two_words_kernel"
// CHECK-SAME: "parameters":[{"argument":"a\"quoted\"name","kind":"pointer"},
// CHECK-SAME: {"kind":"scalar","type":"i64","value":{"dim":0,"stride":"a\"quoted\"name"}},
// CHECK-SAME: {"kind":"scalar","type":"f16","value":{"argument":"value"}},
// CHECK-SAME: {"argument":"X","box":[8,64],"kind":"tensor_map","swizzle":128}],
// CHECK-SAME: "shared_bytes":1024,"threads":64
// CHECK-SAME: "target":"sm_90a","version":1

!rows = memref<4x4xf16, strided<[?, 1]>>
func.func @"two words"(%X: memref<?x64xf16> {tile.dims = ["M", ""]},
                       %Y: !rows {tile.name = "a \"quoted\" name"}, %value: f16) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %M = memref.dim %X, %c0 : memref<?x64xf16>
  %blocks = arith.ceildivui %M, %c8 : index
  tile.launch (%x) in (%blocks) threads(64) {
    %t = tile.shared : !tile.shared<8x64xf16>
    tile.copy %X[%x, %c0] to %t : memref<?x64xf16> to !tile.shared<8x64xf16>
    tile.store %value, %Y[%x, %c0] : !rows
  }
  return
}

// -----

// ERROR: error: JSON cannot describe a launch under a loop or a condition
func.func @sometimes(%Y: memref<4xf32>, %value: f32, %n: index, %wanted: i1) {
  scf.if %wanted {
    tile.launch (%x) in (%n) threads(32) {
      tile.store %value, %Y[%x] : memref<4xf32>
    }
  }
  return
}

// -----

// CHECK-SAME: {"kind":"scalar","type":"f32","value":{"op":"mulf","operands":[
// CHECK-SAME: {"op":"sqrt","operands":[{"argument":"value"}],"type":"f32"},
// CHECK-SAME: {"float":"0.10000000149011612","type":"f32"}],"type":"f32"}}
func.func @floats(%Y: memref<4xf32>, %value: f32, %n: index) {
  %tenth = arith.constant 0.1 : f32
  %root = math.sqrt %value : f32
  %scaled = arith.mulf %root, %tenth : f32
  tile.launch (%x) in (%n) threads(32) {
    tile.store %scaled, %Y[%x] : memref<4xf32>
  }
  return
}

// -----

// ERROR: error: JSON can only describe launches whose values are short expressions
func.func @looped(%Y: memref<4xf32>, %value: f32, %n: index) {
  %c1 = arith.constant 1 : index
  %power = scf.for %i = %c1 to %n step %c1 iter_args(%old = %value) -> f32 {
    %new = arith.mulf %old, %value : f32
    scf.yield %new : f32
  }
  tile.launch (%x) in (%n) threads(32) {
    tile.store %power, %Y[%x] : memref<4xf32>
  }
  return
}
