// RUN: tile-opt %s --tile-add-entry-points=all=true --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-DAG: llvm.mlir.global private constant @{{.*}}("A\00")
// CHECK-DAG: llvm.mlir.global private constant @{{.*}}("arg1\00")
// CHECK-DAG: llvm.mlir.global private constant @{{.*}}("M\00")

// Only a written tensor must be apart from the others, and only named sizes must agree.
// CHECK-LABEL: func.func @scale_check(%{{.*}}: !llvm.ptr) -> i32
// CHECK: llvm.call @tileBegin
// CHECK-COUNT-3: llvm.call @tileCheckTensor
// CHECK-NOT: call
// CHECK: llvm.call @tileCheckEqualSizes
// CHECK-NOT: call
// CHECK: llvm.call @tileCheckWritable
// CHECK-NOT: call
// CHECK: llvm.call @tileCheckDisjoint
// CHECK-NEXT: llvm.call @tileGetStatus

// The entry point also checks alignment, and calls the function only if all is well.
// CHECK-LABEL: func.func @scale_entry
// CHECK-SAME: (%[[STREAM:.*]]: !llvm.ptr, %{{.*}}: !llvm.ptr) -> i32
// CHECK: llvm.call @tileBegin(%[[STREAM]])
// CHECK: llvm.call @tileCheckDisjoint
// CHECK: llvm.call @tileCheckAlignment(%{{.*}}, %c16_i64
// CHECK: llvm.call @tileCheckAlignment(%{{.*}}, %c4_i64
// CHECK-NEXT: %[[STATUS:.*]] = llvm.call @tileGetStatus
// CHECK: %[[GOOD:.*]] = arith.cmpi eq, %[[STATUS]], %c0_i64
// CHECK-NEXT: scf.if %[[GOOD]]
// CHECK: func.call @scale(
// CHECK-NEXT: }
// CHECK-NEXT: llvm.call @tileGetStatus
func.func @scale(
    %A: memref<?x?xf32> {tile.name = "A", tile.dims = ["M", ""], tile.alignment = 16, tile.read},
    %B: memref<?x?xf32> {tile.dims = ["M", ""], tile.written}, %factor: f32) {
  return
}

// -----

// An index travels as an i64, and an i1 as a byte.
// CHECK-LABEL: func.func @scalars_entry
// CHECK: %[[WORD:.*]] = llvm.load %{{.*}} -> i64
// CHECK-NEXT: %[[N:.*]] = arith.index_cast{{.*}} %[[WORD]]
// CHECK: %[[BYTE:.*]] = llvm.load %{{.*}} -> i8
// CHECK: %[[FLAG:.*]] = arith.cmpi ne, %[[BYTE]], %c0_i8
// CHECK: %[[X:.*]] = llvm.load %{{.*}} -> f64
// CHECK-NEXT: func.call @scalars(%[[N]], %[[FLAG]], %[[X]])
func.func @scalars(%n: index, %flag: i1, %x: f64) {
  return
}

// -----

// CHECK-LABEL: func.func private @helper
// CHECK-NOT: func.func
func.func private @helper(%v: f32) -> f32 {
  return %v : f32
}

// -----

// expected-error @+1 {{cannot return values to its caller; write them to a tensor argument}}
func.func @result(%v: f32) -> f32 {
  return %v : f32
}

// -----

// expected-error @+1 {{an argument must be a scalar, or a memref that 'tile.copy' takes with no negative stride; found 'vector<4xf32>'}}
func.func @vector(%v: vector<4xf32>) {
  return
}

// -----

// expected-error @+1 {{with no negative stride; found 'memref<8xf32, strided<[-1], offset: 7>>'}}
func.func @reversed(%A: memref<8xf32, strided<[-1], offset: 7>>) {
  return
}

// -----

// expected-error @+1 {{two arguments are named 'x'}}
func.func @one_name(%a: f32 {tile.name = "x"}, %b: f32 {tile.name = "x"}) {
  return
}

// -----

// expected-error @+1 {{a scalar argument cannot be 'f8E5M2'; pass an f32}}
func.func @float8_scalar(%v: f8E5M2) {
  return
}
