// RUN: tile-opt %s --tile-schedule --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.prefetch

!T = memref<?xf32>
!I = memref<?xi32>
!t = !tile.shared<64xf32>
!map = !tile.tensor_map<64xf32, swizzle = 0>

// The prefetch distance is one less than the stages. With no stages there is no remark either.
// CHECK-LABEL: @stages
// CHECK: stages(3)
// CHECK-NEXT: tile.tma_load {{.*}} {tile.prefetch = 2 : i64}
// CHECK: stages(1)
// CHECK-NEXT: tile.tma_load {{.*}} {tile.prefetch = 0 : i64}
// CHECK: stages(0)
func.func @stages(%T: !T, %M: !T, %n: index) {
  %map = tile.tensor_map %M : !T -> !map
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

// CHECK-LABEL: @inner_loop
func.func @inner_loop(%n: index, %M: !T) {
  %map = tile.tensor_map %M : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      scf.for %i = %x to %n step %n {
        // expected-remark @+1 {{load is not prefetched, because it is in an inner loop}}
        tile.tma_load %map[%i] to %a along [0] : !map to !t
      }
    }
  }
  return
}

// A load under a condition is prefetched if the condition can be computed early, and covers every
// use of the tile.
// CHECK-LABEL: @conditions
// CHECK: scf.if
// CHECK-NEXT: tile.tma_load {{.*}} {tile.prefetch = 1 : i64}
// CHECK: tile.pipelined
func.func @conditions(%n: index, %M: !T, %I: !I, %v: i32) {
  %map = tile.tensor_map %M : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %b = tile.shared : !t
    %c = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      %flag = tile.load %I[%k] : !I
      %wanted = arith.cmpi ne, %flag, %v : i32
      scf.if %wanted {
        tile.tma_load %map[%k] to %a along [0] : !map to !t
        %inside = tile.load %a[%x] : !t
        // expected-remark @+1 {{because the loop also uses the 64xf32 shared tile outside the load's condition}}
        tile.tma_load %map[%k] to %b along [0] : !map to !t
      }
      %outside = tile.load %b[%x] : !t
    }
    tile.pipelined %k = %x to %n step %n stages(2) {
      %flag = tile.load %I[%k] : !I
      %wanted = arith.cmpi ne, %flag, %v : i32
      scf.if %wanted {
        // expected-remark @+1 {{because its condition depends on 'arg2', which the loop may write}}
        tile.tma_load %map[%k] to %c along [0] : !map to !t
      }
      tile.store %v, %I[%n] : !I
    }
  }
  return
}

// CHECK-LABEL: @value_of_the_last_iteration
func.func @value_of_the_last_iteration(%M: !T, %n: index) {
  %map = tile.tensor_map %M : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      %old = tile.load %a[%x] : !t
      // expected-remark @+1 {{because the loop uses the 64xf32 shared tile earlier in the iteration}}
      tile.tma_load %map[%k] to %a along [0] : !map to !t
    }
  }
  return
}

// Only a tile that is overwritten whole before the next read is dead after the loop.
// CHECK-LABEL: @read_afterwards
// CHECK: %[[DEAD:.*]] = tile.shared
// CHECK: to %[[DEAD]] along [0] {tile.prefetch = 1 : i64}
func.func @read_afterwards(%M: !T, %n: index, %v: f32) {
  %map = tile.tensor_map %M : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    %dead = tile.shared : !t
    %live = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.tma_load %map[%k] to %dead along [0] : !map to !t
      // expected-remark @+1 {{because the 64xf32 shared tile is read after the loop}}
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
// CHECK-LABEL: @read_on_the_next_outer_iteration
func.func @read_on_the_next_outer_iteration(%M: !T, %n: index) {
  %map = tile.tensor_map %M : !T -> !map
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    scf.for %i = %x to %n step %n {
      %old = tile.load %a[%x] : !t
      tile.pipelined %k = %x to %n step %n stages(2) {
        // expected-remark @+1 {{because the 64xf32 shared tile is read after the loop}}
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
      // expected-remark @+1 {{because it reads 'arg0', which the loop may write}}
      tile.tma_load %map[%k] to %a along [0] : !map to !t
    }
  }
  return
}

// An index may come from a tensor, if the loop leaves that tensor alone.
// CHECK-LABEL: @loaded_index
// CHECK: tile.tma_load {{.*}} {tile.prefetch = 1 : i64}
// CHECK: tile.pipelined
func.func @loaded_index(%I: !I, %M: !T, %n: index, %v: i32) {
  %map = tile.tensor_map %M : !T -> !map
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
      // expected-remark @+1 {{because its indices depend on 'arg0', which the loop may write}}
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

// -----

#one = #tile.fragment_layout<registers = [], threads = [128:d0*1]>
!T = memref<?xf32>
!H = memref<?xf16>
!t = !tile.shared<128xf32, #tile.shared_layout<[128:d0*1], swizzle = 0>>
!h = !tile.shared<128xf16, #tile.shared_layout<[128:d0*1], swizzle = 0>>
!f = !tile.fragment<128xf32, #one>

// Without TMA, a load becomes a loop, which is prefetched if there is a second slot.
// CHECK-LABEL: @ordinary_copy
// CHECK: stages(3)
// CHECK-NEXT: tile.parallel {{.*}} {tile.prefetch = 2 : i64}
// CHECK: tile.load
// CHECK-NEXT: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile.copy
// With one slot, only a few elements are prefetched, into registers.
// CHECK: stages(1)
// CHECK-NEXT: tile.parallel {{.*}} {tile.prefetch = 1 : i64}
// CHECK: tile.store {{.*}} : !tile.fragment
// CHECK: tile.copy {{.*}} to !tile.shared<1024xf32>
func.func @ordinary_copy(%n: index, %T: !T, %U: !T) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(3) {
      tile.copy %T[%k] to %a : !T to !t
      tile.copy %a to %U[%k] : !t to !T
    }
    %large = tile.shared : !tile.shared<1024xf32>
    tile.pipelined %k = %x to %n step %n stages(1) {
      tile.copy %T[%k] to %a : !T to !t
      tile.copy %T[%k] to %large : !T to !tile.shared<1024xf32>
    }
  }
  return
}

// An author's own loop is a load too.
// CHECK-LABEL: @gather
// CHECK: tile.parallel {{.*}} {tile.prefetch = 1 : i64}
func.func @gather(%n: index, %T: !T) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.parallel (%i) in (128) layout(#one) {
        %at = arith.muli %i, %k : index
        %v = tile.load %T[%at] : !T
        tile.store %v, %a[%i] : !t
      }
    }
  }
  return
}

// What cannot be copied asynchronously is loaded into fragments, one iteration ahead.
// CHECK-LABEL: @synchronous_copies
// CHECK-COUNT-4: tile.prefetch = 1
func.func @synchronous_copies(%n: index, %T: !T, %H: !H) {
  tile.launch (%x) in (%n) threads(128) {
    %converted = tile.shared : !t
    %padded = tile.shared : !t
    %narrow = tile.shared : !h
    %registers = tile.fragment : !f
    tile.pipelined %k = %x to %n step %n stages(2) {
      // expected-remark @+1 {{only one iteration ahead into registers, because it converts f16 to f32; copy to a shared tile of f16 first}}
      tile.copy %H[%k] to %converted : !H to !t
      // expected-remark @+1 {{its pad value is 1.000000e+00 : f32, and an asynchronous copy pads only with zero bits}}
      tile.copy %T[%k] to %padded pad(1.0 : f32) : !T to !t
      // expected-remark @+1 {{a thread copies 2 bytes at a time, and an asynchronous copy needs 4}}
      tile.copy %H[%k] to %narrow : !H to !h
      tile.copy %T[%k] to %registers : !T to !f
    }
  }
  return
}

// -----

#rows = #tile.fragment_layout<registers = [32:d1*1], threads = [128:d0*1]>
!a = !tile.shared<128x8xf32, #tile.shared_layout<[8:d1*1, 128:d0*1], swizzle = 0>>
!b = !tile.shared<8x32xf32, #tile.shared_layout<[32:d1*1, 8:d0*1], swizzle = 0>>
!sum = !tile.fragment<128x32xf32, #rows>

// A row's scale leaves the arithmetic that uses it. A column's would take 32 registers.
// CHECK-LABEL: @scales
// CHECK: tile.parallel (%{{.*}}) in (128) {{.*}} {tile.prefetch = 1 : i64}
// CHECK-NEXT: tile.load %arg0
// CHECK: tile.parallel (%{{.*}}) in (128, 32)
// CHECK-NEXT: tile.load {{.*}} : !tile.fragment<128xf32
// CHECK-NEXT: tile.load %arg0
func.func @scales(%S: memref<?x?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.pipelined %k = %x to %n step %n stages(2) {
      tile.gemm %a, %b into %sum : !a, !b into !sum
      tile.parallel (%i, %j) in (128, 32) layout(#rows) {
        %of_row = tile.load %S[%k, %i] : memref<?x?xf32>
        %of_column = tile.load %S[%k, %j] : memref<?x?xf32>
        %both = arith.mulf %of_row, %of_column : f32
        tile.store %both, %sum[%i, %j] : !sum
      }
    }
  }
  return
}
