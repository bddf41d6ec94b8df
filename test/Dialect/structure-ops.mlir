// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: @param
func.func @param() {
  // CHECK-NEXT: = tile.param "block_M" = 128{{$}}
  %rows = tile.param "block_M" = 128
  // CHECK-NEXT: = tile.param "shift2" = -1 candidates [-1, 0, 8] {note}
  %shift = tile.param "shift2" = -1 candidates [-1, 0, 8] {note}
  return
}

// CHECK-LABEL: @launch
// CHECK-SAME: (%[[W:.*]]: index, %[[H:.*]]: index, %[[T:.*]]: index, %[[P:.*]]: index)
func.func @launch(%w: index, %h: index, %t: index, %p: index) {
  // CHECK: tile.launch (%{{[a-z0-9_]+}}) in (%[[W]]) threads(32) {
  tile.launch (%x) in (%w) threads(32) {}
  // CHECK: tile.launch (%[[X:.*]], %{{.*}}, %[[Z:.*]]) in (%[[W]], %[[H]], %[[W]]) threads(1024) {
  // CHECK-NEXT: arith.subi %[[Z]], %[[X]]
  tile.launch (%x, %y, %z) in (%w, %h, %w) threads(1024) {
    %d = arith.subi %z, %x : index
  }
  // CHECK: in (%[[W]], %[[H]]) threads(%[[T]]) rasterize(rows 8) {
  tile.launch (%x, %y) in (%w, %h) threads(%t) rasterize(rows 8) {}
  // CHECK: in (%[[W]], %[[H]]) threads(128) rasterize(columns %[[P]]) {
  tile.launch (%x, %y) in (%w, %h) threads(128) rasterize(columns %p) {}
  // CHECK: threads(%[[T]]) rasterize(rows %[[P]]) attributes {tile.shared_bytes = 64 : i64} {
  tile.launch (%x, %y) in (%w, %h) threads(%t) rasterize(rows %p)
      attributes {tile.shared_bytes = 64} {}
  // A panel of size 0 is no panel.
  // CHECK: threads(64) {
  tile.launch (%x) in (%w) threads(64) rasterize(columns 0) {}
  return
}

#rows = #tile.fragment_layout<registers = [4:d1*1], threads = [32:d0*1]>

// CHECK-LABEL: @parallel
// CHECK-SAME: (%[[M:.*]]: index, %[[N:.*]]: index)
func.func @parallel(%m: index, %n: index) {
  tile.launch (%x) in (%n) threads(32) {
    // CHECK: tile.parallel (%{{[a-z0-9_]+}}) in (64) {
    tile.parallel (%i) in (64) {}
    // CHECK: tile.parallel (%[[I:.*]], %{{.*}}, %[[K:.*]]) in (%[[M]], 4, %[[N]]) {
    // CHECK-NEXT: arith.subi %[[K]], %[[I]]
    tile.parallel (%i, %j, %k) in (%m, 4, %n) {
      %d = arith.subi %k, %i : index
    }
    // CHECK: in (32, 4) layout(#fragment) attributes {note} {
    tile.parallel (%i, %j) in (32, 4) layout(#rows) attributes {note} {}
  }
  return
}

// CHECK-LABEL: @pipelined
// CHECK-SAME: (%[[FROM:.*]]: index, %[[TO:.*]]: index, %[[STEP:.*]]: index, %[[N:.*]]: index)
func.func @pipelined(%from: index, %to: index, %step: index, %n: index) {
  tile.launch (%x) in (%n) threads(32) {
    // CHECK: tile.pipelined %[[K:.*]] = %[[FROM]] to %[[TO]] step %[[STEP]] stages(0) {
    // CHECK-NEXT: arith.addi %[[K]], %[[N]]
    tile.pipelined %k = %from to %to step %step stages(0) {
      %next = arith.addi %k, %n : index
    }
    // CHECK: stages(64) {
    tile.pipelined %k = %from to %to step %step stages(64) {}
    // CHECK: step %[[STEP]] stages(%[[N]]) attributes {note} {
    tile.pipelined %k = %from to %to step %step stages(%n) attributes {note} {}
  }
  return
}

// CHECK-LABEL: @workspace
// CHECK-SAME: (%[[N:.*]]: index)
func.func @workspace(%n: index) {
  // CHECK-NEXT: = tile.workspace : memref<8xf32>
  %fixed = tile.workspace : memref<8xf32>
  // CHECK-NEXT: = tile.workspace(%[[N]]) {note} : memref<?x64xi8>
  %open = tile.workspace(%n) {note} : memref<?x64xi8>
  return
}
