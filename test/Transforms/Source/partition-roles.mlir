// RUN: tile-opt %s --tile-partition-roles --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.on_threads --implicit-check-not=tile.fill

!T = memref<?xf32>
!s = !tile.shared<128xf32>
!f = !tile.fragment<128xf32>

// Each role follows the loop, and keeps its threads' numbers. The gap is a role too.
// CHECK-LABEL: @in_a_loop
// CHECK: tile.launch {{.*}} threads(128) manual
// CHECK-NEXT: tile.roles threads [128, 128, 256] {
// CHECK-NEXT: tile.simt
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.print "first"
// CHECK-NEXT: tile.sync_roles
// CHECK: scf.for
// CHECK-NEXT: tile.sync_roles
// CHECK: tile.simt (%[[OWN:.*]]) {
// CHECK: %[[T:.*]] = arith.addi %[[OWN]], %c256
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.sync_roles
// CHECK-NEXT: tile.print "last" (%[[T]]
func.func @in_a_loop(%n: index) {
  tile.launch (%x) in (%n) threads(512) manual {
    tile.simt (%t) {
      scf.for %k = %x to %n step %n {
        tile.on_threads 0 to 128 { tile.print "first" }
        tile.sync_threads
        tile.on_threads 256 to 512 { tile.print "last" (%t : index) }
      }
    }
  }
  return
}

// The owner of a fragment runs the common ops on it. The others wait for one that they could notice.
// CHECK-LABEL: @common_ops
// CHECK: tile.shared
// CHECK-NEXT: tile.roles threads [128, 128] registers [24, 240]
// CHECK-NEXT: tile.simt
// CHECK-NEXT: tile.sync_roles
// CHECK-NEXT: tile.sync_roles
// CHECK: tile.fragment
// CHECK-NEXT: tile.simt
// CHECK-NEXT: tile.fill
// CHECK-NEXT: tile.sync_roles
// CHECK-NEXT: tile.copy
// CHECK-NEXT: tile.sync_roles
// CHECK-NEXT: tile.copy
func.func @common_ops(%n: index, %T: !T, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    %a = tile.shared : !s
    %f = tile.fragment : !f
    tile.simt (%t) {
      tile.fill %f, %v : !f
      tile.copy %f to %a : !f to !s
      tile.on_threads 0 to 128 { tile.register_budget 24 }
      tile.on_threads 128 to 256 {
        tile.register_budget 240
        tile.copy %f to %T[%x] : !f to !T
      }
    }
  }
  return
}

// The inner range cuts the outer one into two roles, which both run its scalars.
// CHECK-LABEL: @nested
// CHECK: tile.roles threads [128, 32, 96] registers [232, 40, 40]
// CHECK: tile.print "outer"
// CHECK-NEXT: tile.print "inner"
// CHECK: tile.print "outer"
// CHECK-NOT: tile.print
func.func @nested(%n: index) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      tile.on_threads 0 to 128 { tile.register_budget 232 }
      tile.on_threads 128 to 256 {
        tile.register_budget 40
        tile.print "outer" (%t : index)
        tile.on_threads 128 to 160 { tile.print "inner" }
      }
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      // expected-error @below {{must have the same threads, or none in common}}
      tile.on_threads 0 to 256 {
        tile.sync_threads
      }
      tile.on_threads 0 to 128 {}
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    %unused = tile.shared : !tile.shared<8xf32>
    // expected-error @below {{two roles use the fragment}}
    %f = tile.fragment : !tile.fragment<8xf32>
    tile.simt (%t) {
      tile.on_threads 0 to 128 { tile.fill %f, %v : !tile.fragment<8xf32> }
      tile.on_threads 128 to 256 { tile.fill %f, %v : !tile.fragment<8xf32> }
    }
  }
  return
}

// -----

// CHECK-LABEL: @each_role_stores
// CHECK-COUNT-2: tile.store
func.func @each_role_stores(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      tile.on_threads 0 to 128 {}
      tile.store %v, %T[%t] : memref<?xf32>
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      %sum = tile.local : !tile.local<f32> loc("sum")
      tile.on_threads 0 to 128 {}
      // expected-error @below {{this writes 'sum', so put it under}}
      tile.parallel (%i) in (8) {
        tile.store %v, %sum[] : !tile.local<f32>
      }
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      tile.register_budget 40
      tile.on_threads 0 to 128 {
        // expected-error @below {{this role has 40 registers already}}
        tile.register_budget 48
      }
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  // expected-error @below {{then each must, but threads 128 to 255 do not}}
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      tile.on_threads 0 to 128 { tile.register_budget 40 }
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      // expected-error @below {{registers pass between roles, so this needs}}
      tile.register_budget 40
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    %next = arith.addi %x, %n : index
    // expected-error @below {{must be inside the 'tile.simt' that has roles}}
    tile.store %v, %T[%next] : memref<?xf32>
    tile.simt (%t) {
      tile.on_threads 0 to 128 {}
    }
  }
  return
}

// -----

func.func @allocation_not_hoisted(%n: index) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      // expected-error @below {{needs --tile-specialize to run first}}
      %a = tile.shared : !tile.shared<8xf32>
      tile.on_threads 0 to 128 {}
    }
  }
  return
}

// -----

func.func @f(%n: index, %yes: i1) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      tile.on_threads 0 to 128 {}
      // expected-error @below {{cannot count the threads of several roles}}
      %count = tile.count_threads %yes
    }
  }
  return
}
