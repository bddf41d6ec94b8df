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
