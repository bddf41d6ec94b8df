// RUN: tile-opt %s --tile-annotate-arguments | FileCheck %s

!T = memref<?xf32>

// CHECK-LABEL: @accesses
// CHECK-SAME: {tile.alignment = 16 : i64, tile.read}
// CHECK-SAME: {tile.alignment = 16 : i64, tile.written}
// CHECK-SAME: {tile.alignment = 16 : i64, tile.read, tile.written}
// CHECK-SAME: {tile.alignment = 16 : i64}
// CHECK-SAME: : index)
func.func @accesses(%in: !T, %out: !T, %both: !T, %unused: !T, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !tile.shared<8xf32>
    tile.copy %in[%x] to %t : !T to !tile.shared<8xf32>
    tile.copy %t to %out[%x] : !tile.shared<8xf32> to !T
    %v = tile.load %both[%x] : !T
    tile.store %v, %both[%n] : !T
  }
  return
}

// An access of a view is an access of its tensor.
// CHECK-LABEL: @view
// CHECK-SAME: {tile.alignment = 16 : i64, tile.written}
func.func @view(%out: memref<8xf32>, %n: index, %v: f32) {
  %view = memref.cast %out : memref<8xf32> to !T
  tile.launch (%x) in (%n) threads(128) {
    tile.store %v, %view[%x] : !T
  }
  return
}

// Rows must both start and end at multiples of the alignment.
// CHECK-LABEL: @rows
// CHECK-SAME: memref<64x1024xf16> {tile.alignment = 16 :
// CHECK-SAME: memref<64x1020xf16> {tile.alignment = 8 :
// CHECK-SAME: memref<64x511xbf16> {tile.alignment = 2 :
// CHECK-SAME: strided<[512, 1]>> {tile.alignment = 2 :
// CHECK-SAME: strided<[66, 1]>> {tile.alignment = 8 :
func.func @rows(%a: memref<64x1024xf16>, %b: memref<64x1020xf16>, %c: memref<64x511xbf16>,
                %d: memref<32x466xi8, strided<[512, 1]>>,
                %e: memref<32x64xf32, strided<[66, 1]>>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {}
  return
}

// Gaps in a row, overlapping rows, and empty or huge tensors allow only single elements.
// CHECK-LABEL: @elements
// CHECK-COUNT-5: {tile.alignment = 4 : i64}
func.func @elements(%gaps: memref<64xf32, strided<[2]>>,
                    %overlap: memref<8x64xf32, strided<[32, 1]>>,
                    %empty: memref<0x64xf32>, %long: memref<4294967296xf32>,
                    %far: memref<2x64xf32, strided<[4294967296, 1]>>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {}
  return
}

// The author may state less than the type allows, but not more.
// CHECK-LABEL: @stated
// CHECK-SAME: memref<?xf32> {tile.alignment = 8 :
// CHECK-SAME: memref<3xf32> {tile.alignment = 4 :
func.func @stated(%less: !T {tile.alignment = 8}, %more: memref<3xf32> {tile.alignment = 16},
                  %n: index) {
  tile.launch (%x) in (%n) threads(128) {}
  return
}

// A call bypasses the entry point's checks.
// CHECK-LABEL: func.func @called
// CHECK-SAME: {tile.alignment = 4 : i64}
// CHECK-SAME: {tile.alignment = 16 : i64}
func.func @called(%plain: !T, %stated: !T {tile.alignment = 16}, %n: index) {
  tile.launch (%x) in (%n) threads(128) {}
  return
}

// CHECK-LABEL: @no_launch
// CHECK-NOT: tile.
func.func @no_launch(%A: !T, %n: index) {
  call @called(%A, %A, %n) : (!T, !T, index) -> ()
  return
}
