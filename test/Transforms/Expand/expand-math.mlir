// RUN: tile-opt %s --tile-expand-math | FileCheck %s
// RUN: tile-opt %s --tile-expand-math=approximate=false | FileCheck %s --check-prefix=EXACT

// CHECK-LABEL: @functions
// EXACT-LABEL: @functions
// EXACT: tile.launch
// EXACT-NOT: {{tile.approximate|math.exp|math.log}}
func.func @functions(%n: index, %x: f32, %h: f16) {
  // Host code has the C library.
  // CHECK: math.exp
  %host = math.exp %x : f32
  // CHECK: tile.launch
  tile.launch (%b) in (%n) threads(32) {
    // CHECK: %[[SCALED:.*]] = arith.mulf
    // CHECK-NEXT: tile.approximate exp2 %[[SCALED]]
    %fast = math.exp %x fastmath<fast> : f32
    // Other flags do not allow an approximation, and narrow types compute in f32.
    // CHECK-NEXT: arith.extf
    // CHECK-NOT: {{tile.approximate|math.log}}
    // CHECK: math.fma
    // CHECK: arith.truncf
    %accurate = math.log %h fastmath<contract> : f16
  }
  return
}

// CHECK-LABEL: @approximations
// EXACT-LABEL: @approximations
// EXACT-NOT: {{tile.approximate|math.sin|math.cos|math.log10|math.powf|math.tan}}
func.func @approximations(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(32) {
    // CHECK: %[[TURNS:.*]] = math.roundeven
    // CHECK: %[[ANGLE:.*]] = math.fma %[[TURNS]], %{{.*}}, %arg1
    // CHECK: tile.approximate sin %[[ANGLE]]
    %sine = math.sin %v fastmath<afn> : f32
    // CHECK: %[[ANGLE:.*]] = math.fma
    // CHECK-NEXT: tile.approximate cos %[[ANGLE]]
    %cosine = math.cos %v fastmath<afn> : f32
    // CHECK-NEXT: %[[BITS:.*]] = tile.approximate log2 %arg1
    // CHECK-NEXT: %[[SCALE:.*]] = arith.constant 3.010300e-01
    // CHECK-NEXT: arith.mulf %[[BITS]], %[[SCALE]]
    %digits = math.log10 %v fastmath<afn> : f32
    // CHECK: %[[BITS:.*]] = tile.approximate log2
    // CHECK-NEXT: %[[SCALED:.*]] = arith.mulf %[[BITS]], %arg1
    // CHECK-NEXT: tile.approximate exp2 %[[SCALED]]
    %power = math.powf %v, %v fastmath<afn> : f32
    // The hardware has no tangent.
    // CHECK-NOT: {{tile.approximate|math.tan}}
    %tangent = math.tan %v fastmath<afn> : f32
  }
  return
}

// CHECK-LABEL: @accurate
// CHECK-NOT: {{tile.approximate|math.(sin|cos|tan|expm1|log1p|log10|powf)}}
// CHECK: math.fma
// CHECK-NOT: {{tile.approximate|math.(sin|cos|tan|expm1|log1p|log10|powf)}}
func.func @accurate(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(32) {
    %0 = math.sin %v : f32
    %1 = math.cos %v : f32
    %2 = math.tan %v : f32
    %3 = math.expm1 %v : f32
    %4 = math.log1p %v : f32
    %5 = math.log10 %v : f32
    %6 = math.powf %v, %v : f32
  }
  return
}

// LLVM's own remainder would be inexact on a GPU.
// CHECK-LABEL: @remainder
// CHECK-NOT: arith.remf
// CHECK-COUNT-2: scf.while
// CHECK: math.fma
// CHECK-NOT: arith.remf
func.func @remainder(%n: index, %x: f64, %y: f64) {
  tile.launch (%b) in (%n) threads(32) {
    %rest = arith.remf %x, %y : f64
  }
  return
}

// Ten rounds, of two wide products each.
// CHECK-LABEL: @philox
// CHECK-COUNT-20: arith.mului_extended
// CHECK-NOT: {{arith.mul|tile.philox}}
func.func @philox(%n: index, %key: i64, %counter: i64) {
  tile.launch (%x) in (%n) threads(32) {
    %words:4 = tile.philox %key, %counter, %counter
  }
  return
}
