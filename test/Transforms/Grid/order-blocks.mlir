// RUN: tile-opt %s --tile-order-blocks | FileCheck %s
// RUN: tile-opt %s --tile-order-blocks="panels=false balance=false" \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=rasterize --implicit-check-not=attributes
// OFF: rasterize(rows 3)

!T = memref<?x?xf16>
!narrow = !tile.shared<128x64xf16>
!wide = !tile.shared<256x64xf16>

// Neighbours down a column load the same wide tile.
// CHECK-LABEL: @panels
// CHECK: threads(128) rasterize(rows 16) {
// CHECK: threads(128) rasterize(columns 16) {
// CHECK: threads(128) rasterize(rows 3) {
func.func @panels(%T: !T, %n: index) {
  tile.launch (%x, %y) in (%n, %n) threads(128) {
    %a = tile.shared : !narrow
    %b = tile.shared : !wide
    tile.pipelined %k = %n to %n step %n stages(2) {
      tile.copy %T[%y, %k] to %a : !T to !narrow
      tile.copy %T[%x, %k] to %b : !T to !wide
    }
  }
  tile.launch (%x, %y) in (%n, %n) threads(128) {
    %a = tile.shared : !narrow
    %b = tile.shared : !wide
    tile.pipelined %k = %n to %n step %n stages(2) {
      tile.copy %T[%x, %k] to %a : !T to !narrow
      tile.copy %T[%y, %k] to %b : !T to !wide
    }
  }
  tile.launch (%x, %y) in (%n, %n) threads(128) rasterize(rows 3) {
    tile.pipelined %k = %n to %x step %n stages(2) {}
  }
  return
}

// CHECK-LABEL: @nothing_in_common
// CHECK: threads(128) {
func.func @nothing_in_common(%T: !T, %n: index) {
  tile.launch (%x, %y) in (%n, %n) threads(128) {
    %a = tile.shared : !narrow
    tile.pipelined %k = %n to %n step %n stages(2) {
      tile.copy %T[%y, %x] to %a : !T to !narrow
    }
  }
  return
}

// CHECK-LABEL: @uneven
// CHECK: attributes {tile.rises = 0 : i64}
// CHECK: attributes {tile.falls = 1 : i64}
// CHECK: threads(128) {
func.func @uneven(%n: index) {
  tile.launch (%x, %y) in (%n, %n) threads(128) {
    %seen = arith.muli %x, %n : index
    %end = arith.minui %seen, %n : index
    tile.pipelined %k = %n to %end step %n stages(2) {}
  }
  tile.launch (%x, %y) in (%n, %n) threads(128) {
    tile.pipelined %k = %y to %n step %n stages(2) {}
  }
  tile.launch (%x, %y) in (%n, %n) threads(128) {
    %end = arith.remui %x, %n : index
    tile.pipelined %k = %n to %end step %n stages(2) {}
  }
  return
}
