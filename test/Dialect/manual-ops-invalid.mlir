// RUN: tile-opt %s --split-input-file --verify-diagnostics

module attributes {tile.target = "sm_80"} {
func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{needs warp roles, which sm_80 lacks}}
    tile.roles threads [128] {}
  }
  return
}
}

// -----

module attributes {tile.target = "sm_89"} {
func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{needs mbarriers that count bytes, which sm_89 lacks}}
    %b = tile.mbarriers [1]
  }
  return
}
}

// -----

module attributes {tile.target = "gfx942"} {
func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    %a = tile.shared : !tile.shared<64x64xf16>
    %c = tile.fragment : !tile.fragment<64x64xf32>
    // expected-error @below {{needs asynchronous gemms, which gfx942 lacks}}
    tile.gemm %a, %a into %c async : !tile.shared<64x64xf16>, !tile.shared<64x64xf16> into !tile.fragment<64x64xf32>
  }
  return
}
}

// -----

module attributes {tile.target = "sm_80"} {
func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{needs asynchronous gemms, which sm_80 lacks}}
    tile.await_gemm pending 0
  }
  return
}
}

// -----

module attributes {tile.target = "sm_80"} {
func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{needs an async proxy, which sm_80 lacks}}
    tile.proxy_fence
  }
  return
}
}

// -----

module attributes {tile.target = "sm_80"} {
func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{needs clusters, which sm_80 lacks}}
    tile.cluster_arrive
  }
  return
}
}

// -----

module attributes {tile.target = "sm_86"} {
func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{needs clusters, which sm_86 lacks}}
    tile.cluster_wait
  }
  return
}
}

// -----

module attributes {tile.target = "gfx1100"} {
func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{needs clusters, which gfx1100 lacks}}
    tile.cluster_sync
  }
  return
}
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{at most 8 roles}}
    tile.roles threads [128, 32, 32, 32, 32, 32, 32, 32, 32] {}, {}, {}, {}, {}, {}, {}, {}, {}
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{needs 1056 threads in all, but a block has at most 1024}}
    tile.roles threads [128, 32, 768, 32] {}, {}, {}, {}
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{must be inside a 'tile.roles'}}
    tile.sync_roles
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{allocates 1 to 1024 barriers, found 0}}
    %b = tile.mbarriers []
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{needs 1 to 1048575 arrivals for each phase, found 0}}
    %b = tile.mbarriers [1, 0]
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    %b = tile.mbarriers [1]
    %t = arith.constant true
    // expected-error @below {{lets mbarriers escape}}
    %either = arith.select %t, %b, %b : !tile.mbarriers
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    %a = tile.shared : !tile.shared<64x64xf16>
    %c = tile.fragment : !tile.fragment<64x64xf32>
    %b = tile.mbarriers [1]
    // expected-error @below {{only if it copies from a tensor to a shared tile}}
    tile.copy %a to %A[%i, %i] notify %b[%i] : !tile.shared<64x64xf16> to memref<64x64xf16>
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    %a = tile.shared : !tile.shared<64x64xf16>
    %c = tile.fragment : !tile.fragment<64x64xf32>
    %b = tile.mbarriers [1]
    // expected-error @below {{needs both mbarriers and an index}}
    "tile.copy"(%A, %i, %i, %a, %b) <{operandSegmentSizes = array<i32: 1, 2, 1, 0, 1, 0>}>
        : (memref<64x64xf16>, index, index, !tile.shared<64x64xf16>, !tile.mbarriers) -> ()
  }
  return
}

// -----

func.func @f(%i: index) {
  tile.launch (%x) in (%i) threads(256) manual {
    // expected-error @below {{needs 'blocks_per_sm' from 1 to 8, found 4611686018427387904}}
    tile.roles threads [256] registers [24] blocks_per_sm 4611686018427387904 {}
  }
  return
}

// -----

module attributes {tile.target = "sm_80"} {
func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(128) manual {
    tile.simt (%t) {
      // expected-error @below {{needs warp roles, which sm_80 lacks}}
      tile.on_threads 0 to 128 {}
    }
  }
  return
}
}

// -----

func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(128) manual {
    // expected-error @below {{must be inside a 'tile.simt' that is the last op of its launch}}
    tile.on_threads 0 to 128 {}
  }
  return
}

// -----

func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(128) manual {
    tile.simt (%t) {
      // expected-error @below {{must be inside a 'tile.simt' that is the last op of its launch}}
      tile.on_threads 0 to 128 {}
    }
    tile.sync_threads
  }
  return
}

// -----

func.func @f(%n: index) {
  tile.launch (%x) in (%n) threads(128) manual {
    // expected-error @below {{must be inside a 'tile.simt'; a 'tile.roles' takes 'registers'}}
    tile.register_budget 40
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      // expected-error @below {{has no variables}}
      tile.on_threads 0 to 128 {
      ^bb0(%u: index):
      }
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      // expected-error @below {{needs whole warps of the launch's 256 threads, found 0 to 48}}
      tile.on_threads 0 to 48 {}
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      // expected-error @below {{needs whole warps of the launch's 256 threads, found 128 to 128}}
      tile.on_threads 128 to 128 {}
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      // expected-error @below {{needs whole warps of the launch's 256 threads, found 128 to 384}}
      tile.on_threads 128 to 384 {}
    }
  }
  return
}
