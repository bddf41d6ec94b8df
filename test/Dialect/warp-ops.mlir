// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: @lanes
// CHECK-SAME: (%[[N:.*]]: index, %[[YES:.*]]: i1, %[[KEY:.*]]: i64, %[[V:.*]]: f16)
func.func @lanes(%n: index, %yes: i1, %key: i64, %v: f16) {
  // CHECK: = tile.warp_size{{$}}
  %size = tile.warp_size
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      // CHECK: = tile.shuffle %[[V]], %[[N]] : f16
      %from = tile.shuffle %v, %n : f16
      // CHECK-NEXT: = tile.shuffle xor %[[KEY]], %[[N]] : i64
      %across = tile.shuffle xor %key, %n : i64
      // CHECK-NEXT: = tile.ballot %[[YES]]{{$}}
      %voters = tile.ballot %yes
      // CHECK-NEXT: = tile.match %[[KEY]] : i64
      %peers = tile.match %key : i64
      // CHECK-NEXT: = tile.reduce_lanes max %[[V]] : f16
      %peak = tile.reduce_lanes max %v : f16
      // CHECK-NEXT: tile.sync_warp{{$}}
      tile.sync_warp
    }
  }
  return
}

// CHECK-LABEL: @mma_sync
// CHECK-SAME: (%[[A:[^:]*]]: i32, %[[B:[^:]*]]: i32, %[[C:[^:]*]]: f32)
func.func @mma_sync(%a: i32, %b: i32, %c: f32) {
  // CHECK: = tile.mma_sync bf16 (%[[A]], %[[A]], %[[A]], %[[A]]) (%[[B]], %[[B]]) (%[[C]], %[[C]], %[[C]], %[[C]]) : f32
  %floats:4 = tile.mma_sync bf16 (%a, %a, %a, %a) (%b, %b) (%c, %c, %c, %c) : f32
  // CHECK-NEXT: = tile.mma_sync i8 {{.*}} : i32
  %integers:4 = tile.mma_sync i8 (%a, %a, %a, %a) (%b, %b) (%a, %a, %a, %a) : i32
  return
}
