// RUN: tile-opt %s --tile-infer-layouts --verify-diagnostics --mlir-print-local-scope | FileCheck %s

// Layouts pass through indices that regroup the digits of a loop's variables, so that no
// fragment goes through shared memory unless a remark says so.

#rows = #tile.fragment_layout<registers = [4:d1*1], threads = [16:d1*4, 8:d0*1]>
!given = !tile.fragment<8x64xf32, #rows>

// CHECK-LABEL: @to_a_reshaped_fragment
// CHECK: tile.fragment : !tile.fragment<512xf32, #tile.fragment_layout<registers = [4:d0*1], threads = [128:d0*4]>>
func.func @to_a_reshaped_fragment(%n: index, %v: f32) {
  %c64 = arith.constant 64 : index
  tile.launch (%x) in (%n) threads(128) {
    %flat = tile.fragment : !tile.fragment<512xf32>
    tile.parallel (%i, %j) in (8, 64) layout(#rows) {
      %row = arith.muli %i, %c64 : index
      %at = arith.addi %row, %j : index
      tile.store %v, %flat[%at] : !tile.fragment<512xf32>
    }
  }
  return
}

// The threads that use one scale hold replicas of it.
// CHECK-LABEL: @to_the_scales_of_groups
// CHECK: tile.fragment : !tile.fragment<8x2xf32, #tile.fragment_layout<registers = [], threads = [8:replica, 2:d1*1, 8:d0*1]>>
func.func @to_the_scales_of_groups(%n: index) {
  %c32 = arith.constant 32 : index
  tile.launch (%x) in (%n) threads(128) {
    %scales = tile.fragment : !tile.fragment<8x2xf32>
    tile.parallel (%i, %j) in (8, 64) layout(#rows) {
      %group = arith.divui %j, %c32 : index
      %scale = tile.load %scales[%i, %group] : !tile.fragment<8x2xf32>
    }
  }
  return
}

// CHECK-LABEL: @to_a_loop_over_pairs
// CHECK: tile.parallel {{.*}} in (8, 32) layout(#tile.fragment_layout<registers = [2:d1*1], threads = [16:d1*2, 8:d0*1]>)
func.func @to_a_loop_over_pairs(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !given
    tile.parallel (%i, %j) in (8, 32) {
      scf.for %half = %c0 to %c2 step %c1 {
        %even = arith.muli %j, %c2 : index
        %at = arith.addi %even, %half : index
        %v = tile.load %f[%i, %at] : !given
      }
    }
  }
  return
}

// The sum carries from one digit into the next, and so into another thread.
// CHECK-LABEL: @carry
// CHECK: tile.shared
func.func @carry(%n: index) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !given
    // expected-remark @below {{layout conversion}}
    tile.parallel (%i, %j) in (8, 32) {
      %next = arith.addi %j, %c1 : index
      %v = tile.load %f[%i, %next] : !given
    }
  }
  return
}
