// RUN: tile-opt %s --tile-expand-shorthands --split-input-file --verify-diagnostics | FileCheck %s

!T = memref<?xf16>
!f = !tile.fragment<64xf32>
!images = memref<2x8x8x16xf16>
!patches = !tile.shared<32x16xf16>

// An element is converted before it is combined.
// CHECK-LABEL: @atomic_copy
// CHECK: tile.parallel (%[[I:[a-z0-9_]+]]) in (64)
// CHECK: %[[HALF:.*]] = arith.truncf
// CHECK-NEXT: %[[AT:.*]] = arith.addi %arg0, %[[I]]
// CHECK-NEXT: tile.atomic max %[[HALF]], %arg1[%[[AT]]]
// CHECK-NEXT: }
// CHECK-NEXT: tile.copy
func.func @atomic_copy(%n: index, %T: !T) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    tile.copy %f to %T[%n] atomic(max) : !f to !T
    tile.copy %f to %T[%n] : !f to !T
  }
  return
}

// CHECK-LABEL: @printed_tile
// CHECK: tile.parallel (%[[I:[a-z0-9_]+]]) in (64)
// CHECK-NEXT: %[[V:.*]] = tile.load %{{.*}}[%[[I]]]
// CHECK-NEXT: tile.print "tile" (%[[I]], %[[V]] : index, f32)
// CHECK-NEXT: }
// CHECK-NEXT: tile.print "scalar"
func.func @printed_tile(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    tile.print "tile" (%f : !f)
    tile.print "scalar" (%x : index)
  }
  return
}

// One thread updates, and hands the result on if it is used.
// CHECK-LABEL: @shared_result
// CHECK: %[[CELL:.*]] = tile.shared : !tile.shared<1xf16>
// CHECK-NEXT: tile.parallel {{.*}} in (1)
// CHECK-NEXT: %[[OLD:.*]] = tile.atomic add
// CHECK-NEXT: tile.store %[[OLD]], %[[CELL]]
// CHECK: %[[SHARED:.*]] = tile.load %[[CELL]]
// CHECK-NEXT: tile.atomic min %[[SHARED]]
func.func @shared_result(%n: index, %T: !T, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %old = tile.atomic add %v, %T[%x] : !T
    %unused = tile.atomic min %old, %T[%n] : !T
  }
  return
}

// A window of 3x2 with a stride of 2 and a padding of 1 gives 4x5 pixels.
// CHECK-LABEL: @im2col
// CHECK: tile.parallel (%[[I:[a-z0-9_]+]], %[[J:[a-z0-9_]+]]) in (32, 16)
// CHECK: %[[LINE:.*]] = arith.divui %[[I]], %c5
// CHECK: %[[POSITION:.*]] = arith.divui %[[J]], %c16
// CHECK: %[[DOWN:.*]] = arith.divui %[[POSITION]], %c2
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %[[DOWN]], %c3
// CHECK: %[[NUMBER:.*]] = arith.divui %[[LINE]], %c4
// CHECK: %[[IMAGE:.*]] = arith.select %[[INSIDE]], %[[NUMBER]], %c-1
// CHECK: %[[CHANNEL:.*]] = arith.remui %[[J]], %c16
// CHECK: %[[V:.*]] = tile.load %arg1[%[[IMAGE]], %{{.*}}, %{{.*}}, %[[CHANNEL]]]
// CHECK-NEXT: tile.store %[[V]], %{{.*}}[%[[I]], %[[J]]]
func.func @im2col(%n: index, %X: !images) {
  tile.launch (%x) in (%n) threads(128) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %a = tile.shared : !patches
    tile.im2col %X[%c0, %c0] to %a window(%c3, %c2) strides(%c2, %c2) dilations(%c1, %c1)
        padding(%c1, %c1) : !images to !patches
  }
  return
}

// -----

func.func @threads_left(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-split-threads to run first}}
    tile.threads (%t) {}
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  // expected-error @+1 {{needs --tile-specialize to run first}}
  tile.launch (%x) in (%n) threads(%n) {}
  return
}
