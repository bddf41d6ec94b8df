// RUN: tile-opt %s --tile-check-indices --split-input-file --verify-diagnostics

func.func @past_the_tile(%X: memref<?xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %X, %c0 : memref<?xf32>
  tile.launch (%x) in (%n) threads(32) {
    %a = tile.shared : !tile.shared<4xf32>
    tile.simt (%t) {
      tile.parallel (%i) in (4) {
        %next = arith.addi %i, %c1 : index
        // expected-warning @below {{the index reaches 4 in dimension 0 of the array of shape [4], where a store is dropped}}
        tile.store %v, %a[%next] : !tile.shared<4xf32>
        // expected-warning @below {{where a load gives 0}}
        %loaded = tile.load %a[%next] : !tile.shared<4xf32>
        tile.store %loaded, %X[%i] : memref<?xf32>
      }
    }
  }
  return
}

// -----

func.func @only_in_simt(%X: memref<?xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %X, %c0 : memref<?xf32>
  tile.launch (%x) in (%n) threads(32) {
    %a = tile.shared : !tile.shared<4xf32>
    tile.threads (%t) {
      tile.parallel (%i) in (4) {
        %next = arith.addi %i, %c1 : index
        tile.store %v, %a[%next] : !tile.shared<4xf32>
      }
    }
  }
  return
}

// -----

func.func @discarded(%X: memref<?xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %X, %c0 : memref<?xf32>
  tile.launch (%x) in (%n) threads(32) {
    %a = tile.shared : !tile.shared<4xf32>
    tile.simt (%t) {
      tile.parallel (%i) in (4) {
        %next = arith.addi %i, %c1 : index
        %inside = arith.cmpi slt, %next, %c4 : index
        %loaded = tile.load %a[%next] : !tile.shared<4xf32>
        %chosen = arith.select %inside, %loaded, %v : f32
        tile.store %chosen, %X[%i] : memref<?xf32>
      }
    }
  }
  return
}

// -----

func.func @less_the_size(%X: memref<?xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %X, %c0 : memref<?xf32>
  tile.launch (%x) in (%n) threads(32) {
    %a = tile.shared : !tile.shared<4xf32>
    tile.simt (%t) {
      tile.parallel (%i) in (4) {
        %back = arith.subi %x, %n : index
        // expected-error @below {{the index in dimension 0 of the array is always negative}}
        tile.store %v, %X[%back] : memref<?xf32>
      }
    }
  }
  return
}

// -----

func.func @guarded(%X: memref<?xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %X, %c0 : memref<?xf32>
  tile.launch (%x) in (%n) threads(32) {
    %a = tile.shared : !tile.shared<4xf32>
    tile.simt (%t) {
      tile.parallel (%i) in (4) {
        %back = arith.subi %i, %c4 : index
        %inside = arith.cmpi sge, %i, %c4 : index
        scf.if %inside {
          tile.store %v, %X[%back] : memref<?xf32>
        }
      }
    }
  }
  return
}

// -----

func.func @beside_padding(%X: memref<?xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %X, %c0 : memref<?xf32>
  tile.launch (%x) in (%n) threads(32) {
    %a = tile.shared : !tile.shared<4xf32>
    tile.simt (%t) {
      tile.parallel (%i) in (4) {
        %near = arith.subi %i, %c1 : index
        %far = arith.subi %i, %c4 : index
        tile.store %v, %X[%near] : memref<?xf32>
        tile.store %v, %X[%far] : memref<?xf32>
      }
    }
  }
  return
}
