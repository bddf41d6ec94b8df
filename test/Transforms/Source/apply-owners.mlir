// RUN: tile-opt %s --tile-apply-owners --split-input-file --verify-diagnostics --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @hints
// CHECK: tile.fragment : !tile.fragment<4xi32, #tile.fragment_layout<registers = [2:d0*1], threads = [2:d0*2]>>
// CHECK: tile.fragment : !tile.fragment<4xi32>
// CHECK: tile.parallel ({{.*}}) in (2) layout(#tile.fragment_layout<registers = [2:d0*1], threads = [2:replica]>) {
// CHECK: tile.parallel ({{.*}}) in (4) {
func.func @hints(%n: index) {
  tile.launch (%x) in (%n) threads(2) {
    %halves = tile.fragment {tile.owners = dense<[[0], [0], [1], [1]]> : tensor<4x1xi32>} : !tile.fragment<4xi32>
    %mirrored = tile.fragment {tile.owners = dense<[[0], [1], [1], [0]]> : tensor<4x1xi32>} : !tile.fragment<4xi32>
    tile.parallel (%i) in (2) attributes {tile.owners = dense<[[0, 1], [0, 1]]> : tensor<2x2xi32>} {}
    tile.parallel (%i) in (4) attributes {tile.owners = dense<[[0], [1], [2], [3]]> : tensor<4x1xi32>} {}
  }
  return
}

// -----

// The third thread lies past the last iteration.

// CHECK-LABEL: func @inherited
// CHECK: tile.parallel ({{.*}}) in (4) layout(#tile.fragment_layout<registers = [2:d0*1], threads = [3:d0*2]>)
func.func @inherited(%n: index) {
  tile.launch (%x) in (%n) threads(3) {
    %halves = tile.fragment {tile.owners = dense<[[0], [0], [1], [1]]> : tensor<4x1xi32>} : !tile.fragment<4xi32>
    tile.simt (%t) {
      %own = arith.index_cast %t : index to i32
      tile.parallel (%i) in (4) {
        tile.store %own, %halves[%i] : !tile.fragment<4xi32>
      }
    }
  }
  return
}

// -----

func.func @not_digits(%Y: memref<4xi32>, %n: index) {
  tile.launch (%x) in (%n) threads(2) {
    tile.simt (%t) {
      %own = arith.index_cast %t : index to i32
      // expected-error @below {{its layout cannot be honoured: it needs a thread's number whose digits}}
      tile.parallel (%i) in (4) attributes {tile.owners = dense<[[0], [1], [1], [0]]> : tensor<4x1xi32>} {
        tile.store %own, %Y[%i] : memref<4xi32>
      }
    }
  }
  return
}

// -----

func.func @other_extents(%Y: memref<4xi32>, %n: index) {
  tile.launch (%x) in (%n) threads(2) {
    tile.simt (%t) {
      %own = arith.index_cast %t : index to i32
      // expected-error @below {{it is not for the loop's extents, 4}}
      tile.parallel (%i) in (4) attributes {tile.owners = dense<0> : tensor<2x2x1xi32>} {
        tile.store %own, %Y[%i] : memref<4xi32>
      }
    }
  }
  return
}

// -----

func.func @no_replicas(%n: index) {
  tile.launch (%x) in (%n) threads(2) {
    // expected-error @below {{with a last dimension for the replicas}}
    tile.parallel (%i) in (4) attributes {tile.owners = dense<0> : tensor<4xi32>} {}
  }
  return
}

// -----

// expected-error @below {{'tile.owners' needs a 'tile.fragment' or a 'tile.parallel'}}
func.func private @elsewhere() attributes {tile.owners = dense<0> : tensor<4x1xi32>}
