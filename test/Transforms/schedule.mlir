// RUN: tile-opt %s --tile-schedule --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.lead

!T = memref<?xf32>
!I = memref<?xi32>
!t = !tile.shared<64xf32>
!map = !tile.tensor_map<64xf32, swizzle = 0>

// The lead is one less than the stages. With no stages there is no remark either.
// CHECK-LABEL: @stages
// CHECK: stages(3)
// CHECK-NEXT: tile.tma_load {{.*}} {tile.lead = 2 : i64}
// CHECK: stages(1)
// CHECK-NEXT: tile.tma_load {{.*}} {tile.lead = 0 : i64}
// CHECK: stages(0)
func.func @stages(%T: !T, %map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(3) {
      tile.tma_load %map[%k] to %a along [0] : !map to !t
    }
    tile.pipelined %k = %x to %n step %n stages(1) {
      tile.tma_load %map[%k] to %a along [0] : !map to !t
    }
    tile.pipelined %k = %x to %n step %n stages(0) {
      tile.tma_load %map[%k] to %a along [0] : !map to !t
      tile.copy %T[%k] to %a : !T to !t
    }
  }
  return
}

// CHECK-LABEL: @ordinary_copy
func.func @ordinary_copy(%T: !T, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      // expected-remark @+1 {{copy does not run ahead, because only TMA loads are asynchronous}}
      tile.copy %T[%k] to %a : !T to !t
      tile.copy %a to %T[%k] : !t to !T
    }
  }
  return
}

// CHECK-LABEL: @not_once_a_trip
func.func @not_once_a_trip(%map: !map, %n: index, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      scf.if %c {
        // expected-remark @+1 {{because it is under a condition or in an inner loop}}
        tile.tma_load %map[%k] to %a along [0] : !map to !t
      }
      scf.for %i = %x to %n step %n {
        // expected-remark @+1 {{because it is under a condition or in an inner loop}}
        tile.tma_load %map[%i] to %a along [0] : !map to !t
      }
    }
  }
  return
}

// CHECK-LABEL: @value_of_the_last_trip
func.func @value_of_the_last_trip(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      %old = tile.load %a[%x] : !t
      // expected-remark @+1 {{because the loop uses its tile earlier in the trip}}
      tile.tma_load %map[%k] to %a along [0] : !map to !t
    }
  }
  return
}

// Only a tile that is overwritten whole before the next read is dead after the loop.
// CHECK-LABEL: @read_afterwards
// CHECK: %[[DEAD:.*]] = tile.shared
// CHECK: to %[[DEAD]] along [0] {tile.lead = 1 : i64}
func.func @read_afterwards(%map: !map, %n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %dead = tile.shared : !t
    %live = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.tma_load %map[%k] to %dead along [0] : !map to !t
      // expected-remark @+1 {{because its tile is read after the loop}}
      tile.tma_load %map[%k] to %live along [0] : !map to !t
    }
    tile.fill %dead, %v : !t
    tile.store %v, %live[%x] : !t
    %first = tile.load %dead[%n] : !t
    %second = tile.load %live[%n] : !t
  }
  return
}

// The read stands before the loop, but an outer loop leads back to it.
// CHECK-LABEL: @read_on_the_next_outer_trip
func.func @read_on_the_next_outer_trip(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    scf.for %i = %x to %n step %n {
      %old = tile.load %a[%x] : !t
      tile.pipelined %k = %x to %n step %n stages(2) {
        // expected-remark @+1 {{because its tile is read after the loop}}
        tile.tma_load %map[%k] to %a along [0] : !map to !t
      }
    }
  }
  return
}

// CHECK-LABEL: @written_source
func.func @written_source(%T: !T, %n: index, %v: f32) {
  %map = tile.tensor_map %T : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.store %v, %T[%k] : !T
      // expected-remark @+1 {{because the loop writes its source}}
      tile.tma_load %map[%k] to %a along [0] : !map to !t
    }
  }
  return
}

// An index may come from a tensor, if the loop leaves that tensor alone.
// CHECK-LABEL: @loaded_index
// CHECK: tile.tma_load {{.*}} {tile.lead = 1 : i64}
// CHECK: tile.pipelined
func.func @loaded_index(%I: !I, %map: !map, %n: index, %v: i32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      %entry = tile.load %I[%k] : !I
      %at = arith.index_cast %entry : i32 to index
      tile.tma_load %map[%at] to %a along [0] : !map to !t
    }
    tile.pipelined %k = %x to %n step %n stages(2) {
      %entry = tile.load %I[%k] : !I
      %at = arith.index_cast %entry : i32 to index
      // expected-remark @+1 {{because its indices depend on data that the loop may change}}
      tile.tma_load %map[%at] to %a along [0] : !map to !t
      tile.store %v, %I[%n] : !I
    }
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-specialize to run first}}
    tile.pipelined %k = %x to %n step %n stages(%n) {}
  }
  return
}
