// RUN: tile-opt %s --tile-stage-stores=pieces=false --split-input-file --verify-diagnostics | FileCheck %s

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 4:d0*16]>
#coalesced = #tile.fragment_layout<registers = [4:d1*1, 8:d0*8], threads = [16:d1*4, 8:d0*1]>
!H = memref<?x?xf16>
!F = memref<?x?xf32>
!sum = !tile.fragment<64x64xf32, #accumulator>
!f = !tile.fragment<64x64xf32, #coalesced>

// The staging tile has the tensor's element type.
// CHECK-LABEL: @narrow_elements
// CHECK: %[[MAP:.*]] = tile.tensor_map {{.*}} -> !tile.tensor_map<64x64xf16, swizzle = 128>
// CHECK: %[[STAGING:.*]] = tile.shared : !tile.shared<64x64xf16, #shared
// CHECK-NEXT: %[[SUM:.*]] = tile.fragment
// CHECK-NEXT: tile.store_matrix %[[SUM]] to %[[STAGING]]
// CHECK-NEXT: tile.tma_store %[[STAGING]] to %[[MAP]]
// CHECK-NEXT: }
func.func @narrow_elements(%H: !H {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %sum = tile.fragment : !sum
    tile.copy %sum to %H[%x, %c0] : !sum to !H
  }
  return
}

// Matrix stores take only 16-bit elements.
// CHECK-LABEL: @wide_elements
// CHECK: %[[STAGING:.*]] = tile.shared : !tile.shared<64x64xf32, #shared
// CHECK: tile.copy %{{.*}} to %[[STAGING]] :
// CHECK-NEXT: tile.tma_store %[[STAGING]]
func.func @wide_elements(%F: !F {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %sum = tile.fragment : !sum
    tile.copy %sum to %F[%x, %c0] : !sum to !F
  }
  return
}

// No staging tile is left behind by a store that stays.
// CHECK-LABEL: @direct_copies
// CHECK: tile.launch
// CHECK-NEXT: %[[SUM:.*]] = tile.fragment
// CHECK-NEXT: %[[F:.*]] = tile.fragment
// CHECK-NEXT: tile.copy %[[F]] to
// CHECK-NEXT: tile.copy {{.*}} to %[[SUM]] :
// CHECK-NEXT: tile.copy %[[SUM]] to {{.*}} disable_tma
// CHECK-NEXT: tile.copy %[[SUM]] to
// CHECK-NEXT: }
func.func @direct_copies(%H: !H {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %sum = tile.fragment : !sum
    %f = tile.fragment : !f
    tile.copy %f to %H[%x, %c0] : !f to !H
    tile.copy %H[%x, %c0] to %sum : !H to !sum
    tile.copy %sum to %H[%x, %c0] disable_tma : !sum to !H
    // expected-remark @+1 {{copy does not use TMA, because its first column in 'arg0' is not known to be a multiple of 8}}
    tile.copy %sum to %H[%c0, %x] : !sum to !H
  }
  return
}

!big = !tile.shared<229376xi8, #tile.shared_layout<[229376:d0*1], swizzle = 0>>

// The first store finds the big tile live, and the second can reuse its bytes.
// CHECK-LABEL: @room
// CHECK: tile.fill
// CHECK-NEXT: tile.copy
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.store_matrix
// CHECK-NEXT: tile.tma_store
func.func @room(%H: !H {tile.alignment = 16}, %n: index, %v: i8) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(128) {
    %big = tile.shared : !big
    %sum = tile.fragment : !sum
    tile.fill %big, %v : !big
    // expected-remark-re @+1 {{copy stores from registers, because to stage {{.*}} bytes of shared memory, and sm_90a has 232448}}
    tile.copy %sum to %H[%x, %c0] : !sum to !H
    %last = tile.load %big[%x] : !big
    tile.copy %sum to %H[%x, %c0] : !sum to !H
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
!H = memref<?x?xf16>
!sum = !tile.fragment<64x64xf32, #accumulator>
!big = !tile.shared<98304xi8, #tile.shared_layout<[98304:d0*1], swizzle = 0>>

// With no TMA and no matrix stores, threads fill and store the staging tile.
// CHECK-LABEL: @no_tma
// CHECK: %[[STAGING:.*]] = tile.shared : !tile.shared<64x64xf16
// CHECK: %[[SUM:.*]] = tile.fragment
// CHECK: tile.fill
// CHECK-NEXT: tile.copy %[[SUM]] to %arg1
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.copy %[[SUM]] to %[[STAGING]] :
// CHECK-NEXT: tile.copy %[[STAGING]] to %arg1
module attributes {tile.target = "sm_86"} {
  func.func @no_tma(%n: index, %H: !H, %v: i8) {
    tile.launch (%x) in (%n) threads(128) {
      %big = tile.shared : !big
      %sum = tile.fragment : !sum
      tile.fill %big, %v : !big
      // expected-remark-re @+1 {{copy stores from registers, because to stage {{.*}} bytes of shared memory, and sm_8}}
      tile.copy %sum to %H[%x, %x] : !sum to !H
      %last = tile.load %big[%x] : !big
      tile.copy %sum to %H[%x, %x] : !sum to !H
    }
    return
  }
}
