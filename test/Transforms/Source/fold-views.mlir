// RUN: tile-opt %s --tile-fold-views --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.slice --implicit-check-not=tile.view

!whole = !tile.shared<64x64xf16>
!part = !tile.shared<16x16xf16>
!row = !tile.shared<16xf16>
!sum = !tile.fragment<16x16xf32>
!words = !tile.shared<8xi32>

// An index that is provably inside the slice needs no check.
// CHECK-LABEL: @slice
// CHECK: %[[WHOLE:.*]] = tile.shared
// CHECK: tile.parallel (%[[I:[a-z0-9_]+]], %[[J:[a-z0-9_]+]])
// CHECK-NOT: arith.select
// CHECK: %[[ROW:.*]] = arith.addi %[[I]], %c8
// CHECK-NOT: arith.select
// CHECK: tile.load %[[WHOLE]][%[[ROW]], %[[J]]]
func.func @slice(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %whole = tile.shared : !whole
    %part = tile.slice %whole[%c8, %c0] : !whole to !part
    tile.parallel (%i, %j) in (16, 16) {
      %v = tile.load %part[%i, %j] : !part
    }
  }
  return
}

// Any other index that leaves the slice must leave the tile.
// CHECK-LABEL: @out_of_the_slice
// CHECK: %[[WHOLE:.*]] = tile.shared
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %arg0, %c16
// CHECK: %[[COLUMN:.*]] = arith.addi %arg0, %c8
// CHECK: %[[ROW:.*]] = arith.select %[[INSIDE]], %c8, %c-1
// CHECK: tile.load %[[WHOLE]][%[[ROW]], %[[COLUMN]]] pad(1.0
func.func @out_of_the_slice(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %c8 = arith.constant 8 : index
    %whole = tile.shared : !whole
    %row = tile.slice %whole[%c8, %c8] : !whole to !row
    %v = tile.load %row[%n] pad(1.0 : f16) : !row
  }
  return
}

// CHECK-LABEL: @reshape
// CHECK: %[[PART:.*]] = tile.shared
// CHECK: tile.parallel (%[[I:[a-z0-9_]+]])
// CHECK-DAG: %[[ROW:.*]] = arith.divui %[[I]], %c16
// CHECK-DAG: %[[COLUMN:.*]] = arith.remui %[[I]], %c16
// CHECK: tile.load %[[PART]][%[[ROW]], %[[COLUMN]]]
func.func @reshape(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %part = tile.shared : !part
    %flat = tile.view %part : !part to !tile.shared<256xf16>
    tile.parallel (%i) in (256) {
      %v = tile.load %flat[%i] : !tile.shared<256xf16>
    }
  }
  return
}

// The first of two narrow elements is the low end of a wide one.
// CHECK-LABEL: @wide_load
// CHECK: %[[ROW:.*]] = tile.shared
// CHECK: tile.load %[[ROW]]
// CHECK: %[[LOW:.*]] = arith.extui
// CHECK: tile.load %[[ROW]]
// CHECK: %[[HIGH:.*]] = arith.extui
// CHECK: %[[SHIFTED:.*]] = arith.shli %[[HIGH]], %c16
// CHECK-NEXT: arith.ori %[[SHIFTED]], %[[LOW]]
func.func @wide_load(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %row = tile.shared : !row
    %words = tile.view %row : !row to !words
    tile.parallel (%i) in (8) {
      %v = tile.load %words[%i] : !words
    }
  }
  return
}

// Two threads cannot write halves of one element, so the tile is made of the halves.
// CHECK-LABEL: @narrow_store
// CHECK: %[[HALVES:.*]] = tile.shared : !tile.shared<16xi16>
// CHECK-NOT: tile.shared :
// CHECK: %[[BITS:.*]] = arith.bitcast %arg1 : f16 to i16
// CHECK: tile.store %[[BITS]], %[[HALVES]]
func.func @narrow_store(%n: index, %v: f16) {
  tile.launch (%x) in (%n) threads(128) {
    %words = tile.shared : !words
    %row = tile.view %words : !words to !row
    tile.parallel (%i) in (16) {
      tile.store %v, %row[%i] : !row
    }
  }
  return
}

// A copy within one tile reads everything first.
// CHECK-LABEL: @overlapping_copy
// CHECK: %[[COPY:.*]] = tile.shared : !tile.shared<16x16xf16>
// CHECK: %[[WHOLE:.*]] = tile.shared
// CHECK: tile.load %[[WHOLE]]
// CHECK-NEXT: tile.store %{{.*}}, %[[COPY]]
// CHECK-NEXT: }
// CHECK: tile.load %[[COPY]]
// CHECK: tile.store %{{.*}}, %[[WHOLE]]
func.func @overlapping_copy(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %whole = tile.shared : !whole
    %from = tile.slice %whole[%c0, %c0] : !whole to !part
    %to = tile.slice %whole[%c8, %c8] : !whole to !part
    tile.copy %from to %to : !part to !part
  }
  return
}

// The copy is filled only if the op reads it.
// CHECK-LABEL: @work_on_a_copy
// CHECK: %[[COPY:.*]] = tile.shared : !tile.shared<16xf16>
// CHECK: %[[WHOLE:.*]] = tile.shared
// CHECK-NOT: tile.load
// CHECK: tile.reduce {{.*}} into %[[COPY]] clear
// CHECK: tile.load %[[COPY]]
// CHECK: tile.store %{{.*}}, %[[WHOLE]]
func.func @work_on_a_copy(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %whole = tile.shared : !whole
    %sum = tile.fragment : !sum
    %row = tile.slice %whole[%x, %x] : !whole to !row
    tile.reduce add %sum along 1 into %row clear : !sum into !row
  }
  return
}

// A gemm reads an aligned slice in place, and a copy of any other.
// CHECK-LABEL: @gemm
// CHECK: %[[COPY:.*]] = tile.shared : !tile.shared<16x16xf16>
// CHECK: %[[WHOLE:.*]] = tile.shared
// CHECK: tile.store %{{.*}}, %[[COPY]]
// CHECK-NEXT: }
// CHECK-NEXT: %[[ALIGNED:.*]] = tile.slice %[[WHOLE]][%c8, %c8]
// CHECK-NEXT: tile.gemm %[[COPY]], %[[ALIGNED]]
func.func @gemm(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %c8 = arith.constant 8 : index
    %whole = tile.shared : !whole
    %sum = tile.fragment : !sum
    %aligned = tile.slice %whole[%c8, %c8] : !whole to !part
    %unknown = tile.slice %whole[%x, %c8] : !whole to !part
    // expected-remark @+1 {{gemm reads a copy of its operand, because the slice is not known to lie inside}}
    tile.gemm %unknown, %aligned into %sum : !part, !part into !sum
  }
  return
}

// -----

func.func @atomic_in_another_type(%n: index, %v: i32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    %bits = tile.view %a : !tile.shared<8xf32> to !tile.shared<8xi32>
    // expected-error @+1 {{needs a tile that is allocated in the type of the update, and is written through no narrower view}}
    %old = tile.atomic add %v, %bits[%x] : !tile.shared<8xi32>
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  // expected-error @+1 {{needs --tile-specialize to run first}}
  tile.launch (%x) in (%n) threads(%n) {}
  return
}
