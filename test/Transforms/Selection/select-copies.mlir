// RUN: split-file %s %t
// RUN: tile-opt %t/tma.mlir --tile-select-copies --verify-diagnostics | FileCheck %s --check-prefix=TMA
// RUN: tile-opt %t/tma.mlir --tile-select-copies="tma=false" \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=tile.tma --implicit-check-not=tile.tensor_map
// RUN: tile-opt %t/others.mlir --tile-select-copies --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.tma --implicit-check-not=tile.tensor_map

// OFF-COUNT-7: tile.copy

//--- tma.mlir
!A = memref<?x?xf16>
!Q = memref<?x?x8x?xf16>
!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!boxes = !tile.shared<64x128xf16, #tile.shared_layout<[64:d1*1, 64:d0*1, 2:d1*64], swizzle = 128>>
!tall = !tile.shared<512x8xf16, #tile.shared_layout<[8:d1*1, 512:d0*1], swizzle = 0>>

// Copies with one tensor and one box share a map. A load may start at a negative index.
// TMA-LABEL: @load_and_store
// TMA: %[[MAP:.*]] = tile.tensor_map {{.*}} -> !tile.tensor_map<64x64xf16, swizzle = 128>
// TMA-NEXT: tile.launch
// TMA: tile.tma_load %[[MAP]]{{.*}} along [0, 1] : {{.*}} to !tile.shared<64x64xf16
// TMA-NEXT: tile.tma_load %[[MAP]]{{.*}} to !tile.shared<64x128xf16
// TMA-NEXT: tile.tma_store %{{.*}} to %[[MAP]]{{.*}} along [0, 1]
func.func @load_and_store(%A: !A {tile.alignment = 16}, %n: index) {
  %c8 = arith.constant 8 : index
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    %boxes = tile.shared : !boxes
    %column = arith.muli %x, %c8 : index
    tile.copy %A[%n, %column] to %s pad(0.0 : f16) : !A to !s
    tile.copy %A[%n, %column] to %boxes : !A to !boxes
    tile.copy %s to %A[%x, %column] : !s to !A
  }
  return
}

// A store faults at a negative origin, so the threads make that one.
// TMA-LABEL: @origin_of_any_sign
// TMA: %[[NEGATIVE:.*]] = arith.cmpi slt, %arg1
// TMA-NEXT: scf.if %[[NEGATIVE]]
// TMA-NEXT: tile.copy {{.*}} disable_tma
// TMA-NEXT: else
// TMA-NEXT: tile.tma_store
func.func @origin_of_any_sign(%A: !A {tile.alignment = 16}, %row: index, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    tile.copy %s to %A[%row, %c0] : !s to !A
  }
  return
}

// A box has extent 1 off the tile's dimensions, and no side above 256.
// TMA-LABEL: @boxes
// TMA: tile.tma_load {{.*}} along [1, 3] : !tile.tensor_map<1x64x1x64xf16, swizzle = 128>
// TMA: tile.tma_load {{.*}} along [2, 3] : !tile.tensor_map<1x1x256x8xf16, swizzle = 0>
func.func @boxes(%Q: !Q {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    %tall = tile.shared : !tall
    tile.copy %Q[%x, %x, %x, %c0] to %s along [1, 3] : !Q to !s
    tile.copy %Q[%x, %x, %x, %c0] to %tall : !Q to !tall
  }
  return
}

// A loop's counter is as aligned as its start and its step.
// TMA-LABEL: @counter
// TMA: tile.tma_load
func.func @counter(%A: !A {tile.alignment = 16}, %n: index) {
  %c64 = arith.constant 64 : index
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    tile.pipelined %k = %c64 to %n step %c64 stages(2) {
      tile.copy %A[%x, %k] to %s : !A to !s
    }
  }
  return
}

!padded = !tile.shared<60x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>

func.func @padded_layout_and_empty_workspace(%n: index, %A: !A {tile.alignment = 16}) {
  %W = tile.workspace() : memref<0x64xf16>
  tile.launch (%x) in (%n) threads(128) {
    %c0 = arith.constant 0 : index
    %padded = tile.shared : !padded
    // expected-remark @+1 {{because the tile's layout has padding}}
    tile.copy %A[%x, %c0] to %padded : !A to !padded
    // expected-remark @+1 {{has 0 elements, and TMA takes 1 to}}
    tile.copy %W[%x, %c0] to %padded : memref<0x64xf16> to !padded
  }
  return
}

//--- others.mlir
#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
#coalesced = #tile.fragment_layout<registers = [4:d1*1, 8:d0*8], threads = [16:d1*4, 8:d0*1]>
!A = memref<?x?xf16>
!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!wide = !tile.shared<64x64xf32, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 0>>
!columns = !tile.shared<64x64xf16, #tile.shared_layout<[64:d0*1, 64:d1*1], swizzle = 0>>
!narrow = !tile.shared<64x4xf16, #tile.shared_layout<[4:d1*1, 64:d0*1], swizzle = 0>>
!long = !tile.shared<264x8xf16, #tile.shared_layout<[8:d1*1, 264:d0*1], swizzle = 0>>
!half_spans = !tile.shared<64x32xf16, #tile.shared_layout<[32:d1*1, 64:d0*1], swizzle = 128>>
!sum = !tile.fragment<64x64xf32, #accumulator>
!f = !tile.fragment<64x64xf32, #coalesced>

// CHECK-LABEL: @unsuitable_copies
// CHECK-COUNT-6: tile.copy
func.func @unsuitable_copies(%A: !A {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    %wide = tile.shared : !wide
    %narrow = tile.shared : !narrow
    %long = tile.shared : !long
    // expected-remark @+1 {{copy does not use TMA, because it converts between f16 and f32}}
    tile.copy %A[%x, %c0] to %wide : !A to !wide
    // expected-remark @+1 {{because its pad value is 1.000000e+00 : f16, and TMA pads only with zero bits}}
    tile.copy %A[%x, %c0] to %s pad(1.0 : f16) : !A to !s
    // expected-remark @+1 {{because its pad value is -0.000000e+00 : f16}}
    tile.copy %A[%x, %c0] to %s pad(-0.0 : f16) : !A to !s
    // expected-remark @+1 {{because its first column in 'arg0' is not known to be a multiple of 8}}
    tile.copy %A[%c0, %x] to %s : !A to !s
    // expected-remark @+1 {{because the tile is stored in rows of 8 bytes, and TMA needs a multiple of 16}}
    tile.copy %A[%x, %c0] to %narrow : !A to !narrow
    // The second box of 132 rows would start in the middle of a line.
    // expected-remark @+1 {{because the tile takes several boxes of 2112 bytes, and each must start at a multiple of 128}}
    tile.copy %A[%x, %c0] to %long : !A to !long
  }
  return
}

// CHECK-LABEL: @unsuitable_tensors
// CHECK-COUNT-4: tile.copy
func.func @unsuitable_tensors(%deep: memref<1x1x1x1x?x?xf16> {tile.alignment = 16},
                              %cube: memref<?x?x?xf16> {tile.alignment = 16},
                              %ragged: !A {tile.alignment = 8}, %unknown: !A, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    // expected-remark @+1 {{because 'arg0' has 6 dimensions, and the limit is 5}}
    tile.copy %deep[%x, %x, %x, %x, %x, %c0] to %s : memref<1x1x1x1x?x?xf16> to !s
    // expected-remark @+1 {{because the tile's rows do not run along the last dimension of 'arg1'}}
    tile.copy %cube[%x, %x, %c0] to %s along [0, 1] : memref<?x?x?xf16> to !s
    // expected-remark @+1 {{because the rows of 'arg2' are known to be aligned only to 8 bytes, and TMA needs 16}}
    tile.copy %s to %ragged[%x, %c0] : !s to !A
    // expected-remark @+1 {{because the rows of 'arg3' are known to be aligned only to 2 bytes}}
    tile.copy %unknown[%x, %c0] to %s : !A to !s
  }
  return
}

// A copy that forbids TMA, or has no shared tile, needs no remark.
// CHECK-LABEL: @not_for_tma
// CHECK-COUNT-2: tile.copy
func.func @not_for_tma(%A: !A {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    %f = tile.fragment : !f
    tile.copy %A[%x, %c0] to %s disable_tma : !A to !s
    tile.copy %A[%x, %c0] to %f : !A to !f
  }
  return
}

// Matrix stores need an accumulator's layout, and rows of 16-bit elements to store to.
// CHECK-LABEL: @matrix_store
// CHECK: tile.store_matrix
// CHECK-COUNT-4: tile.copy
func.func @matrix_store(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    %wide = tile.shared : !wide
    %columns = tile.shared : !columns
    %sum = tile.fragment : !sum
    %f = tile.fragment : !f
    tile.copy %sum to %s : !sum to !s
    tile.copy %f to %s : !f to !s
    tile.copy %sum to %wide : !sum to !wide
    tile.copy %sum to %columns : !sum to !columns
    tile.copy %s to %sum : !s to !sum
  }
  return
}

// A tensor map cannot be empty, and TMA swizzles only boxes that are as wide as the span.
// CHECK-LABEL: @unsuitable_workspace_and_layout
// CHECK-COUNT-2: tile.copy
func.func @unsuitable_workspace_and_layout(%n: index, %A: !A {tile.alignment = 16}) {
  %W = tile.workspace(%n) : memref<?x64xf16>
  tile.launch (%x) in (%n) threads(128) {
    %c0 = arith.constant 0 : index
    %s = tile.shared : !s
    %given = tile.shared : !half_spans
    // expected-remark @+1 {{is dynamic, which TMA allows only of an argument}}
    tile.copy %W[%x, %c0] to %s : memref<?x64xf16> to !s
    // expected-remark @+1 {{because the tile is stored in rows of 64 bytes, and TMA needs them as wide as its swizzle of 128}}
    tile.copy %A[%x, %c0] to %given : !A to !half_spans
  }
  return
}

// -----

func.func @no_layouts(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-infer-layouts to run first}}
    %a = tile.shared : !tile.shared<8xf32>
  }
  return
}

// -----

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
!A = memref<?x?xf16>
!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!sum = !tile.fragment<64x64xf32, #accumulator>

// A chip that has neither TMA nor matrix stores needs no remark about them.
// CHECK-LABEL: @ampere
// CHECK-COUNT-2: tile.copy
module attributes {tile.target = "sm_80"} {
  func.func @ampere(%n: index, %A: !A {tile.alignment = 16}) {
    tile.launch (%x) in (%n) threads(128) {
      %c0 = arith.constant 0 : index
      %s = tile.shared : !s
      %sum = tile.fragment : !sum
      tile.copy %A[%x, %c0] to %s : !A to !s
      tile.copy %sum to %s : !sum to !s
    }
    return
  }
}
