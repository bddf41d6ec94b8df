// RUN: tile-opt %s --tile-expand-copies --split-input-file --verify-diagnostics | FileCheck %s

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
!Q = memref<?x?x?xf16>
!plain = !tile.shared<8x4xf16>
!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!sum = !tile.fragment<64x64xf32, #accumulator>

// CHECK-DAG: #[[$ACCUMULATOR:.*]] = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
// CHECK-DAG: #[[$COALESCED:.*]] = #tile.fragment_layout<registers = [8:d1*1, 4:d0*16], threads = [8:d1*8, 16:d0*1]>

// The loop's variables are added along the listed dimensions, and a load keeps the pad value.
// CHECK-LABEL: @tensor
// CHECK-SAME: (%[[Q:[a-z0-9_]+]]: {{.*}}, %[[N:[a-z0-9_]+]]: index)
// CHECK: tile.launch (%[[X:[a-z0-9_]+]])
// CHECK-NEXT: %[[A:.*]] = tile.shared
// CHECK-NEXT: tile.parallel (%[[I:.*]], %[[J:.*]]) in (8, 4) {
// CHECK-NEXT: %[[ROW:.*]] = arith.addi %[[X]], %[[I]]
// CHECK-NEXT: %[[COLUMN:.*]] = arith.addi %[[N]], %[[J]]
// CHECK-NEXT: %[[V:.*]] = tile.load %[[Q]][%[[ROW]], %[[N]], %[[COLUMN]]] pad(1.000000e+00 : f16)
// CHECK-NEXT: tile.store %[[V]], %[[A]][%[[I]], %[[J]]]
// CHECK: tile.parallel (%[[I:.*]], %[[J:.*]]) in (8, 4) {
// CHECK-NEXT: %[[V:.*]] = tile.load %[[A]][%[[I]], %[[J]]]
// CHECK-NEXT: %[[ROW:.*]] = arith.addi %[[N]], %[[I]]
// CHECK-NEXT: %[[COLUMN:.*]] = arith.addi %[[N]], %[[J]]
// CHECK-NEXT: tile.store %[[V]], %[[Q]][%[[X]], %[[ROW]], %[[COLUMN]]]
func.func @tensor(%Q: !Q, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !plain
    tile.copy %Q[%x, %n, %n] to %a along [0, 2] pad(1.0 : f16) : !Q to !plain
    tile.copy %a to %Q[%x, %n, %n] : !plain to !Q
  }
  return
}

// A loop takes its fragment's layout, and without a fragment a coalesced one.
// CHECK-LABEL: @layouts
// CHECK-SAME: %[[V:[a-z0-9_]+]]: f16
// CHECK: %[[A:.*]] = tile.shared
// CHECK: tile.parallel (%[[I:.*]], %[[J:.*]]) in (64, 64) layout(#[[$COALESCED]])
// CHECK-NEXT: tile.store %[[V]], %[[A]][%[[I]], %[[J]]]
// CHECK: tile.parallel {{.*}} layout(#[[$ACCUMULATOR]])
func.func @layouts(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !sum
    tile.fill %a, %v : !s
    tile.copy %a to %sum : !s to !sum
  }
  return
}

// Integers are signed, and all that has to do with floats passes through f32.
// CHECK-LABEL: @conversions
func.func @conversions(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %i8 = tile.shared : !tile.shared<8xi8>
    %i64 = tile.shared : !tile.shared<8xi64>
    %f16 = tile.shared : !tile.shared<8xf16>
    %bf16 = tile.shared : !tile.shared<8xbf16>
    // CHECK: arith.extsi %{{.*}} : i8 to i64
    tile.copy %i8 to %i64 : !tile.shared<8xi8> to !tile.shared<8xi64>
    // CHECK: arith.trunci %{{.*}} : i64 to i8
    tile.copy %i64 to %i8 : !tile.shared<8xi64> to !tile.shared<8xi8>
    // CHECK: arith.extf %{{.*}} : f16 to f32
    // CHECK-NEXT: arith.truncf %{{.*}} : f32 to bf16
    tile.copy %f16 to %bf16 : !tile.shared<8xf16> to !tile.shared<8xbf16>
    // CHECK: arith.sitofp %{{.*}} : i64 to f32
    // CHECK-NEXT: arith.truncf %{{.*}} : f32 to f16
    tile.copy %i64 to %f16 : !tile.shared<8xi64> to !tile.shared<8xf16>
    // CHECK: arith.extf %{{.*}} : bf16 to f32
    // CHECK-NEXT: arith.fptosi %{{.*}} : f32 to i8
    tile.copy %bf16 to %i8 : !tile.shared<8xbf16> to !tile.shared<8xi8>
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-strip-mine-loops to run first}}
    tile.parallel (%i) in (%n) {}
  }
  return
}
