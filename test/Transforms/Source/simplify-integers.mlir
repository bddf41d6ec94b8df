// RUN: tile-opt %s --tile-simplify | FileCheck %s

// CHECK-LABEL: @decided_by_ranges
// CHECK-NOT:   arith.cmpi
// CHECK-NOT:   scf.if
// CHECK:       tile.print "always"
// CHECK-NOT:   tile.print
func.func @decided_by_ranges(%n: index) {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  tile.launch (%x) in (%c8) threads(32) {
    %above = arith.maxsi %n, %c0 : index
    %clamped = arith.minsi %above, %x : index
    %inside = arith.cmpi ule, %clamped, %c7 : index
    scf.if %inside {
      tile.print "always"
    } else {
      tile.print "never"
    }
  }
  return
}

// CHECK-LABEL: @signs_from_a_condition
// CHECK:       scf.if
// CHECK-NEXT:    arith.divui
// CHECK:       else
// CHECK-NEXT:    arith.floordivsi
func.func @signs_from_a_condition(%blocks: index, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c3 = arith.constant 3 : i32
  tile.launch (%x) in (%blocks) threads(32) {
    %natural = arith.cmpi sge, %n, %c0 : i32
    scf.if %natural {
      %third = arith.floordivsi %n, %c3 : i32
      tile.print "" (%third : i32)
    } else {
      %third = arith.floordivsi %n, %c3 : i32
      tile.print "" (%third : i32)
    }
  }
  return
}

// CHECK-LABEL: @powers_of_two
// CHECK-DAG:   arith.shrsi %arg1, %c3_i32
// CHECK-DAG:   arith.andi %arg1, %c7_i32
func.func @powers_of_two(%blocks: index, %n: i32) {
  %c8 = arith.constant 8 : i32
  tile.launch (%x) in (%blocks) threads(32) {
    %quotient = arith.floordivsi %n, %c8 : i32
    %whole = arith.muli %quotient, %c8 : i32
    %rest = arith.subi %n, %whole : i32
    tile.print "" (%quotient, %rest : i32, i32)
  }
  return
}

// CHECK-LABEL: @shifts
// CHECK:       arith.shrui
// CHECK:       arith.shrsi
func.func @shifts(%blocks: index, %byte: i8, %n: i32) {
  tile.launch (%x) in (%blocks) threads(32) {
    %natural = arith.extui %byte : i8 to i32
    %first = arith.shrsi %natural, %n : i32
    %any = arith.extsi %byte : i8 to i32
    %second = arith.shrsi %any, %n : i32
    tile.print "" (%first, %second : i32, i32)
  }
  return
}

// The host goes on after a failed assertion, so only the kernel relies on it.
// CHECK-LABEL: @asserted
// CHECK:       arith.divsi
// CHECK:       tile.launch
// CHECK:         arith.divui {{.*}} : i32
// CHECK:         arith.cmpi slt, {{.*}} : i32
func.func @asserted(%n: index) {
  %c3 = arith.constant 3 : index
  %c1000 = arith.constant 1000 : index
  %small = arith.cmpi ult, %n, %c1000 : index
  tile.assert %small, "n is large"
  %blocks = arith.divsi %n, %c3 : index
  tile.launch (%x) in (%blocks) threads(32) {
    %part = arith.divsi %x, %n : index
    %before = arith.cmpi slt, %part, %n : index
    tile.print "" (%before : i1)
  }
  return
}

// The loads merge across the assumption, which holds only after it and decides no comparison.
// CHECK-LABEL: @assumed
// CHECK:       %[[N:.*]] = tile.load
// CHECK-NEXT:  arith.divsi %[[N]]
// CHECK:       tile.assume
// CHECK-NEXT:  arith.remui %[[N]]
// CHECK-NEXT:  arith.cmpi slt, %[[N]]
func.func @assumed(%blocks: index, %N: memref<?xi32>) {
  %c0 = arith.constant 0 : i32
  %c3 = arith.constant 3 : i32
  tile.launch (%x) in (%blocks) threads(32) {
    %n = tile.load %N[%x] : memref<?xi32>
    %third = arith.divsi %n, %c3 : i32
    %natural = arith.cmpi sge, %n, %c0 : i32
    tile.assume %natural
    %again = tile.load %N[%x] : memref<?xi32>
    %rest = arith.remsi %again, %c3 : i32
    %negative = arith.cmpi slt, %again, %c0 : i32
    tile.print "" (%third, %rest, %negative : i32, i32, i1)
  }
  return
}

// The analysis counts in 64 bits.
// CHECK-LABEL: @wide
// CHECK:       arith.floordivsi {{.*}} : i256
func.func @wide(%n: i256) {
  %large = arith.constant 18446744073709551620 : i256
  %quotient = arith.floordivsi %n, %large : i256
  %blocks = arith.index_cast %quotient : i256 to index
  tile.launch (%x) in (%blocks) threads(32) {}
  return
}
