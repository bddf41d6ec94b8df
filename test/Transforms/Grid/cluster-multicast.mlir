// RUN: tile-opt %s --tile-pair-blocks --mlir-disable-threading --remarks-filter-missed=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=MISSED --implicit-check-not=remark: < %t

!T = memref<?x?xf16>
!t = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!ring = !tile.ring<2 x [!t, !t]>
!map = !tile.tensor_map<64x64xf16, swizzle = 128>

// Two blocks of one column share its tile by multicast, and each fetches half.
// CHECK-LABEL: @down_a_panel
// CHECK: rasterize(rows 8) cluster [1, 2]
// CHECK: tile.tma_load {{.*}} along [0, 1] : !tile.tensor_map<64x64xf16
// CHECK: tile.tma_load {{.*}} multicast : !tile.tensor_map<32x64xf16
func.func @down_a_panel(%T: !T, %n: index) {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %map = tile.tensor_map %T : !T -> !map
  tile.launch (%x, %y) in (%n, %n) threads(128) rasterize(rows 8) {
    %ring = tile.ring : !ring
    tile.persistent {
    ^bb0(%column: index, %row: index):
      scf.for %k = %n to %n step %n {
        tile.produce %ring : !ring {
        ^bb0(%a: !t, %b: !t):
          tile.tma_load %map[%row, %k] to %a along [0, 1] : !map to !t
          tile.tma_load %map[%column, %k] to %b along [0, 1] : !map to !t
        }
      }
    }
  }
  return
}

// CHECK-LABEL: @along_a_row
// CHECK: cluster [2, 1]
// CHECK: tile.tma_load {{.*}} multicast
// CHECK: tile.tma_load {{.*}} along [0, 1] :
func.func @along_a_row(%T: !T, %n: index) {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %map = tile.tensor_map %T : !T -> !map
  tile.launch (%x, %y) in (%n, %n) threads(128) {
    %ring = tile.ring : !ring
    tile.persistent {
    ^bb0(%column: index, %row: index):
      scf.for %k = %n to %n step %n {
        tile.produce %ring : !ring {
        ^bb0(%a: !t, %b: !t):
          tile.tma_load %map[%row, %k] to %a along [0, 1] : !map to !t
          tile.tma_load %map[%column, %k] to %b along [0, 1] : !map to !t
        }
      }
    }
  }
  return
}

// CHECK-LABEL: @no_partner
// CHECK-NOT: {{cluster|multicast}}
func.func @no_partner(%T: !T, %n: index) {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %map = tile.tensor_map %T : !T -> !map
  tile.launch (%x, %y) in (%n, %c3) threads(128) rasterize(rows 8) {
    %ring = tile.ring : !ring
    tile.persistent {
    ^bb0(%column: index, %row: index):
      scf.for %k = %n to %n step %n {
        tile.produce %ring : !ring {
        ^bb0(%a: !t, %b: !t):
          tile.tma_load %map[%row, %k] to %a along [0, 1] : !map to !t
          // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}multicast is not applied, because the grid has 3 blocks along dimension 1
          tile.tma_load %map[%column, %k] to %b along [0, 1] : !map to !t
        }
      }
    }
  }
  return
}

func.func @odd_panel(%T: !T, %n: index) {
  %map = tile.tensor_map %T : !T -> !map
  tile.launch (%x, %y) in (%n, %n) threads(128) rasterize(rows 3) {
    %ring = tile.ring : !ring
    tile.persistent {
    ^bb0(%column: index, %row: index):
      scf.for %k = %n to %n step %n {
        tile.produce %ring : !ring {
        ^bb0(%a: !t, %b: !t):
          tile.tma_load %map[%row, %k] to %a along [0, 1] : !map to !t
          // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}multicast is not applied, because a panel is 3 blocks wide
          tile.tma_load %map[%column, %k] to %b along [0, 1] : !map to !t
        }
      }
    }
  }
  return
}

func.func @one_wave(%T: !T, %n: index) {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %map = tile.tensor_map %T : !T -> !map
  tile.launch (%x, %y) in (%c4, %c4) threads(128) {
    %ring = tile.ring : !ring
    tile.persistent {
    ^bb0(%column: index, %row: index):
      scf.for %k = %n to %n step %n {
        tile.produce %ring : !ring {
        ^bb0(%a: !t, %b: !t):
          tile.tma_load %map[%row, %k] to %a along [0, 1] : !map to !t
          tile.tma_load %map[%column, %k] to %b along [0, 1] : !map to !t
        }
      }
    }
  }
  return
}
