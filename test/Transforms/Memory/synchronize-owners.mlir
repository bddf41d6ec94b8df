// RUN: tile-opt %s --tile-synchronize | FileCheck %s --implicit-check-not=tile.barrier

#one = #tile.fragment_layout<registers = [], threads = [128:d0*1]>
#other = #tile.fragment_layout<registers = [], threads = [2:d0*64, 64:d0*1]>
!T = memref<?xf32>

// Each element stays with one thread.
// CHECK-LABEL: @same_offset
func.func @same_offset(%T: !T, %n: index, %v: f32) {
  %c128 = arith.constant 128 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (128) layout(#one) {
      %at = arith.addi %n, %i : index
      tile.store %v, %T[%at] : !T
    }
    tile.parallel (%i) in (128) layout(#one) {
      %at = arith.addi %n, %i : index
      tile.store %v, %T[%at] : !T
    }
  }
  return
}

// It also does if the offset moves by whole tiles.
// CHECK-LABEL: @whole_steps
func.func @whole_steps(%T: !T, %n: index, %v: f32) {
  %c128 = arith.constant 128 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    scf.for %k = %c128 to %n step %c128 {
      tile.parallel (%i) in (128) layout(#one) {
        %at = arith.addi %k, %i : index
        tile.store %v, %T[%at] : !T
      }
    }
  }
  return
}

// An element passes to the previous thread in each iteration.
// CHECK-LABEL: @single_steps
// CHECK: tile.barrier
func.func @single_steps(%T: !T, %n: index, %v: f32) {
  %c128 = arith.constant 128 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    scf.for %k = %c128 to %n step %c1 {
      tile.parallel (%i) in (128) layout(#one) {
        %at = arith.addi %k, %i : index
        tile.store %v, %T[%at] : !T
      }
    }
  }
  return
}

// The offsets may differ by anything.
// CHECK-LABEL: @other_offset
// CHECK: tile.barrier
func.func @other_offset(%T: !T, %n: index, %v: f32) {
  %c128 = arith.constant 128 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (128) layout(#one) {
      %at = arith.addi %n, %i : index
      tile.store %v, %T[%at] : !T
    }
    tile.parallel (%i) in (128) layout(#one) {
      %at = arith.addi %x, %i : index
      tile.store %v, %T[%at] : !T
    }
  }
  return
}

// Other threads run the iterations.
// CHECK-LABEL: @other_layout
// CHECK: tile.barrier
func.func @other_layout(%T: !T, %n: index, %v: f32) {
  %c128 = arith.constant 128 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (128) layout(#one) {
      %at = arith.addi %n, %i : index
      tile.store %v, %T[%at] : !T
    }
    tile.parallel (%i) in (128) layout(#other) {
      %at = arith.addi %n, %i : index
      tile.store %v, %T[%at] : !T
    }
  }
  return
}
