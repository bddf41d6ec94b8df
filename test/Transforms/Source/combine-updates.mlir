// RUN: tile-opt %s --tile-combine-updates --split-input-file --verify-diagnostics | FileCheck %s

!x = !tile.fragment<16x128xf32>
!peak = !tile.fragment<128xf32>

// CHECK-LABEL: @reduction
// CHECK: tile.parallel (%[[I:.*]], %[[J:.*]]) in (16, 128)
// CHECK-NEXT: %[[TERM:.*]] = tile.load
// CHECK-NEXT: tile.store %[[TERM]], %[[TERMS:.*]][%[[I]], %[[J]]] : !tile.fragment<16x128xf32>
// CHECK: tile.reduce max_num %[[TERMS]] along 0 into %{{.*}} clear
// CHECK: tile.parallel (%{{[a-z0-9]*}}) in (128)
// CHECK: arith.maxnumf
func.func @reduction(%n: index) {
  tile.launch (%b) in (%n) threads(128) {
    %x = tile.fragment : !x
    %peak = tile.fragment : !peak
    tile.parallel (%i, %j) in (16, 128) {
      %old = tile.load %peak[%j] : !peak
      %term = tile.load %x[%i, %j] : !x
      %new = arith.maxnumf %old, %term : f32
      tile.store %new, %peak[%j] : !peak
    }
  }
  return
}

// -----

!bits = !tile.shared<4xi32>

// Only the part of the variable that the index drops becomes serial.
// CHECK-LABEL: @serial
// CHECK: tile.parallel (%{{[a-z0-9]*}}) in (4)
// CHECK: scf.for %{{.*}} = %c0{{.*}} to %c32
// CHECK: arith.muli
func.func @serial(%n: index, %term: i32) {
  %c32 = arith.constant 32 : index
  tile.launch (%b) in (%n) threads(128) {
    %bits = tile.shared : !bits
    tile.parallel (%i) in (128) {
      %word = arith.divui %i, %c32 : index
      %old = tile.load %bits[%word] : !bits
      %new = arith.muli %old, %term : i32
      // expected-remark @+1 {{so one thread runs them in order}}
      tile.store %new, %bits[%word] : !bits
    }
  }
  return
}

// -----

// Offsets, strides, indices from memory and equalities keep these apart.
// CHECK-LABEL: @apart
// CHECK-NOT: {{scf.for|tile.reduce}}
func.func @apart(%Y: memref<?xf32>, %Z: memref<?xf32>, %W: memref<?xf32>, %I: memref<?xi32>,
                 %n: index) {
  tile.launch (%b) in (%n) threads(128) {
    tile.parallel (%i, %j) in (16, 128) {
      %row = arith.muli %i, %n : index
      %at = arith.addi %row, %j : index
      %y = tile.load %Y[%at] : memref<?xf32>
      tile.store %y, %Y[%at] : memref<?xf32>
      %loaded = tile.load %I[%at] : memref<?xi32>
      %place = arith.index_cast %loaded : i32 to index
      %z = tile.load %Z[%place] : memref<?xf32>
      tile.store %z, %Z[%place] : memref<?xf32>
      %label = tile.load %I[%i] : memref<?xi32>
      %column = arith.index_cast %label : i32 to index
      %is_label = arith.cmpi eq, %j, %column : index
      scf.if %is_label {
        %w = tile.load %W[%i] : memref<?xf32>
        tile.store %w, %W[%i] : memref<?xf32>
      }
    }
  }
  return
}

// -----

func.func @tensor(%Y: memref<?xf32>, %n: index, %term: f32) {
  tile.launch (%b) in (%n) threads(128) {
    tile.parallel (%i) in (128) {
      %old = tile.load %Y[%b] : memref<?xf32>
      %new = arith.addf %old, %term : f32
      // expected-error @+1 {{read and write one element of a tensor here, so updates would be lost}}
      tile.store %new, %Y[%b] : memref<?xf32>
    }
  }
  return
}

// -----

!sums = !tile.shared<4x128xf32>

// Rows from memory may be equal, but the columns are not.
// CHECK-LABEL: @segments
// CHECK: tile.parallel (%{{[a-z0-9]*}}) in (128)
// CHECK: scf.for %{{.*}} = %c0{{.*}} to %c16
func.func @segments(%I: memref<16xi32>, %n: index, %term: f32) {
  tile.launch (%b) in (%n) threads(128) {
    %sums = tile.shared : !sums
    tile.parallel (%i, %j) in (16, 128) {
      %loaded = tile.load %I[%i] : memref<16xi32>
      %row = arith.index_cast %loaded : i32 to index
      %old = tile.load %sums[%row, %j] : !sums
      %new = arith.addf %old, %term : f32
      // expected-remark @+1 {{so one thread runs them in order}}
      tile.store %new, %sums[%row, %j] : !sums
    }
  }
  return
}

// -----

// A run-time divisor may wrap the index. With the quotient, it is one-to-one.
// CHECK-LABEL: @remainder
// CHECK: tile.parallel (%{{[a-z0-9]*}}) in (1)
// CHECK: scf.for
// CHECK: tile.parallel (%{{[a-z0-9]*}}) in (128)
// CHECK-NOT: scf.for
func.func @remainder(%Y: memref<?xf32>, %Z: memref<?x?xf32>, %n: index) {
  tile.launch (%b) in (%n) threads(128) {
    tile.parallel (%i) in (128) {
      %column = arith.remui %i, %n : index
      %y = tile.load %Y[%column] : memref<?xf32>
      // expected-remark @+1 {{so one thread runs them in order}}
      tile.store %y, %Y[%column] : memref<?xf32>
    }
    tile.parallel (%i) in (128) {
      %row = arith.divui %i, %n : index
      %column = arith.remui %i, %n : index
      %z = tile.load %Z[%row, %column] : memref<?x?xf32>
      tile.store %z, %Z[%row, %column] : memref<?x?xf32>
    }
  }
  return
}

// -----

!sums = !tile.fragment<16xi32>

// The index drops the middle digit of %j, and all of %i.
// CHECK-LABEL: @several_parts
// CHECK-NOT: scf.for
// CHECK: tile.reduce xor
// CHECK-NOT: scf.for
// CHECK: tile.parallel {{.*}} in (4, 4)
// CHECK: arith.xori
func.func @several_parts(%X: memref<8x64xi32>, %n: index) {
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  tile.launch (%b) in (%n) threads(128) {
    %sums = tile.fragment : !sums
    tile.parallel (%i, %j) in (8, 64) {
      %high = arith.divui %j, %c16 : index
      %low = arith.remui %j, %c4 : index
      %start = arith.muli %high, %c4 : index
      %at = arith.addi %start, %low : index
      %old = tile.load %sums[%at] : !sums
      %term = tile.load %X[%i, %j] : memref<8x64xi32>
      %new = arith.xori %old, %term : i32
      tile.store %new, %sums[%at] : !sums
    }
  }
  return
}

// -----

!product = !tile.fragment<1xi32>
#own = #tile.fragment_layout<registers = [], threads = [128:d0*1]>

func.func @among_warp_ops(%n: index, %v: i32) {
  %c0 = arith.constant 0 : index
  tile.launch (%b) in (%n) threads(128) {
    %product = tile.fragment : !product
    tile.parallel (%t) in (128) layout(#own) {
      %factor = tile.shuffle %v, %t : i32
      %old = tile.load %product[%c0] : !product
      %new = arith.muli %old, %factor : i32
      // expected-error @+1 {{among warp ops that keep them from running in order; use an atomic}}
      tile.store %new, %product[%c0] : !product
    }
  }
  return
}

// -----

// A thread that reads back what it has just stored makes no update.
// CHECK-LABEL: @read_back
// CHECK: tile.parallel (%{{[a-z0-9]*}}) in (128)
// CHECK-NOT: tile.load
// CHECK: tile.store %arg1, %arg0
func.func @read_back(%Y: memref<128xf32>, %v: f32, %n: index) {
  %c8 = arith.constant 8 : index
  tile.launch (%b) in (%n) threads(128) {
    %flags = tile.shared : !tile.shared<16xf32>
    tile.parallel (%i) in (128) layout(#tile.fragment_layout<registers = [], threads = [128:d0*1]>) {
      %group = arith.divui %i, %c8 : index
      tile.store %v, %flags[%group] : !tile.shared<16xf32>
      %again = tile.load %flags[%group] : !tile.shared<16xf32>
      tile.store %again, %Y[%i] : memref<128xf32>
    }
  }
  return
}
