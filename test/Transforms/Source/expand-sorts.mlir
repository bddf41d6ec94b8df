// RUN: tile-opt %s --tile-expand-shorthands | FileCheck %s --implicit-check-not=tile.sort

!line = !tile.fragment<4x100xf32>

// A key holds the value and the position, so one reduction finds both.
// CHECK-LABEL: @argmax
// CHECK-NOT: scf.for
// CHECK: tile.reduce max {{.*}} : !tile.fragment<4x100xi64> into !tile.fragment<4x1xi64>
// CHECK-NOT: tile.reduce
func.func @argmax(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %line = tile.fragment : !line
    %at = tile.fragment : !tile.fragment<4x1xi32>
    tile.sort %line along 1 descending indices(%at : !tile.fragment<4x1xi32>) : !line
  }
  return
}

// CHECK-LABEL: @few
// CHECK-NOT: tile.shared
// CHECK: scf.for
// CHECK-NEXT: tile.reduce max
func.func @few(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %line = tile.fragment : !line
    %top = tile.fragment : !tile.fragment<4x8xf32>
    tile.sort %line along 1 values(%top : !tile.fragment<4x8xf32>) : !line
  }
  return
}

// The bitonic network takes lines that are padded to a power of two.
// CHECK-LABEL: @all
// CHECK: tile.shared : !tile.shared<4x128xi64>
// CHECK-NOT: tile.reduce
// CHECK: tile.parallel {{.*}} in (4, 64)
func.func @all(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %line = tile.fragment : !line
    tile.sort %line along 1 values(%line : !line) : !line
  }
  return
}
