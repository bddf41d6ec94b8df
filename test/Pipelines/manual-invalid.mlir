// RUN: tile-opt %s --tile-pipeline="until=tile" --split-input-file --verify-diagnostics=only-expected

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) {
    // expected-error @below {{needs a launch that is 'manual'}}
    %b = tile.mbarriers [1]
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) {
    // expected-error @below {{needs a launch that is 'manual'}}
    tile.await_gemm pending 0
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{cannot be in a manual launch}}
    tile.sync_grid
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{may leave at most 64 gemms pending}}
    tile.await_gemm pending 65
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    %a = tile.shared : !tile.shared<64x64xf16>
    %c = tile.fragment : !tile.fragment<64x64xf32>
    // expected-error @below {{is partly lowered}}
    tile.await_gemm pending 0 retire %a : !tile.shared<64x64xf16>
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // expected-error @below {{must be in one of the launch's roles}}
    %c = tile.fragment : !tile.fragment<64x64xf32>
    tile.roles threads [128] {}
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    %n = arith.constant 513 : index
    // expected-error @below {{allocates at most 1024 barriers}}
    %b = tile.mbarriers [1, 1] repeat(%n)
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(64) manual {
    %a = tile.shared : !tile.shared<64x64xf16>
    %c = tile.fragment : !tile.fragment<64x64xf32>
    // expected-error @below {{cannot be 'async'; wgmma needs a multiple of 128 threads}}
    tile.gemm %a, %a into %c async : !tile.shared<64x64xf16>, !tile.shared<64x64xf16> into !tile.fragment<64x64xf32>
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    %a = tile.shared : !tile.shared<64x64xf16>
    %c = tile.fragment : !tile.fragment<64x64xf32>
    %b = tile.fragment : !tile.fragment<64x64xf16>
    // expected-error @below {{would need a copy of an operand: wgmma cannot read the 64x64xf16 fragment in registers as its B}}
    tile.gemm %a, %b into %c async : !tile.shared<64x64xf16>, !tile.fragment<64x64xf16> into !tile.fragment<64x64xf32>
  }
  return
}

// -----

func.func @f(%A: memref<64x64xf16>, %i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    %a = tile.shared : !tile.shared<64x64xf16>
    %c = tile.fragment : !tile.fragment<64x64xf32>
    %s = tile.slice %a[%i, %i] : !tile.shared<64x64xf16> to !tile.shared<64x64xf16>
    // expected-error @below {{would need a copy of an operand: the slice is not known to lie inside}}
    tile.gemm %a, %s into %c async : !tile.shared<64x64xf16>, !tile.shared<64x64xf16> into !tile.fragment<64x64xf32>
  }
  return
}
