// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

!A = memref<?x?xf16>
!Q = memref<?x?x8x64xf16, strided<[?, ?, ?, 1], offset: ?>>
!s = !tile.shared<64x64xf16>
!f = !tile.fragment<64x64xf32>

// CHECK-LABEL: @allocations
// CHECK-SAME: (%[[M:.*]]: index, %[[N:.*]]: index)
func.func @allocations(%m: index, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: = tile.shared : !tile.shared<64x64xf16>
    %plain = tile.shared : !s
    // CHECK-NEXT: = tile.shared(%[[M]], %[[N]]) : !tile.shared<?x4x?xi8>
    %open = tile.shared(%m, %n) : !tile.shared<?x4x?xi8>
    // CHECK-NEXT: = tile.shared at 0 : !tile.shared<64x64xf16>
    %placed = tile.shared at 0 : !s
    // CHECK-NEXT: = tile.shared(%[[M]]) at 1024 {note} : !tile.shared<?xi8>
    %both = tile.shared(%m) at 1024 {note} : !tile.shared<?xi8>
    // CHECK-NEXT: = tile.fragment : !tile.fragment<64x64xf32>
    %sum = tile.fragment : !f
    // CHECK-NEXT: = tile.fragment(%[[N]]) {note} : !tile.fragment<?xf32>
    %row = tile.fragment(%n) {note} : !tile.fragment<?xf32>
  }
  return
}

// CHECK-LABEL: @copy
// CHECK-SAME: (%[[A:[a-z0-9_]+]]: {{.*}}, %[[Q:[a-z0-9_]+]]: {{.*}}, %[[I:[a-z0-9_]+]]: index, %[[J:[a-z0-9_]+]]: index)
func.func @copy(%A: !A, %Q: !Q, %i: index, %j: index) {
  tile.launch (%x) in (%i) threads(128) {
    // CHECK: %[[S:.*]] = tile.shared
    // CHECK: %[[F:.*]] = tile.fragment
    %s = tile.shared : !s
    %f = tile.fragment : !f
    // CHECK-NEXT: tile.copy %[[S]] to %[[F]] : !tile.shared<64x64xf16> to !tile.fragment<64x64xf32>
    tile.copy %s to %f : !s to !f
    // CHECK-NEXT: tile.copy %[[A]][%[[I]], %[[J]]] to %[[S]] : memref<?x?xf16> to !tile.shared<64x64xf16>
    tile.copy %A[%i, %j] to %s : !A to !s
    // CHECK-NEXT: tile.copy %[[F]] to %[[A]][%[[J]], %[[I]]] : !tile.fragment<64x64xf32> to memref<?x?xf16>
    tile.copy %f to %A[%j, %i] : !f to !A
    // CHECK-NEXT: to %[[S]] along [1, 3] :
    tile.copy %Q[%i, %i, %j, %j] to %s along [1, 3] : !Q to !s
    // The pad value has the tensor's element type.
    // CHECK-NEXT: to %[[F]] pad(0xFC00 : f16) :
    tile.copy %A[%i, %j] to %f pad(0xFC00 : f16) : !A to !f
    // CHECK-NEXT: to %[[S]] disable_tma :
    tile.copy %A[%i, %j] to %s disable_tma : !A to !s
    // CHECK-NEXT: to %[[S]] along [0, 3] pad(1.000000e+00 : f16) :
    tile.copy %Q[%i, %i, %j, %j] to %s along [0, 3] pad(1.0 : f16) : !Q to !s
    // CHECK-NEXT: tile.copy %[[S]] to %[[Q]][%[[I]], %[[I]], %[[J]], %[[J]]] along [0, 1] disable_tma :
    tile.copy %s to %Q[%i, %i, %j, %j] along [0, 1] disable_tma : !s to !Q
    // `pad` and `disable_tma` may come in either order.
    // CHECK-NEXT: to %[[S]] pad(2.000000e+00 : f16) disable_tma :
    tile.copy %A[%i, %j] to %s disable_tma pad(2.0 : f16) : !A to !s
    // CHECK-NEXT: along [1, 2] pad(-0.000000e+00 : f16) disable_tma {note} :
    tile.copy %Q[%i, %i, %j, %j] to %s along [1, 2] pad(-0.0 : f16) disable_tma {note} : !Q to !s
  }
  return
}

// CHECK-LABEL: @fill
// CHECK-SAME: %[[HALF:[a-z0-9_]+]]: f16, %[[SINGLE:[a-z0-9_]+]]: f32
func.func @fill(%n: index, %half: f16, %single: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    %f = tile.fragment : !f
    // CHECK: tile.fill %{{.*}}, %[[HALF]] : !tile.shared<64x64xf16>
    tile.fill %s, %half : !s
    // CHECK-NEXT: tile.fill %{{.*}}, %[[SINGLE]] {note} : !tile.fragment<64x64xf32>
    tile.fill %f, %single {note} : !f
  }
  return
}

!wide = !tile.shared<32x64xbf16>
!tall = !tile.shared<64x32xbf16>
#wgmma = #tile.instruction<"wgmma", n = 32, rows = 1, columns = 2>

// CHECK-LABEL: @gemm
// CHECK-SAME: %[[FIRST:[a-z0-9_]+]]: i1
func.func @gemm(%n: index, %first: i1) {
  tile.launch (%x) in (%n) threads(256) {
    // CHECK: %[[TALL:.*]] = tile.shared
    // CHECK: %[[WIDE:.*]] = tile.shared
    // CHECK: %[[SUM:.*]] = tile.fragment
    %tall = tile.shared : !tall
    %wide = tile.shared : !wide
    %sum = tile.fragment : !f
    // CHECK-NEXT: tile.gemm %[[TALL]], %[[WIDE]] into %[[SUM]] : !tile.shared<64x32xbf16>, !tile.shared<32x64xbf16> into !tile.fragment<64x64xf32>
    tile.gemm %tall, %wide into %sum : !tall, !wide into !f
    // CHECK-NEXT: into %[[SUM]] transpose_a :
    tile.gemm %wide, %wide into %sum transpose_a : !wide, !wide into !f
    // CHECK-NEXT: into %[[SUM]] transpose_b :
    tile.gemm %tall, %tall into %sum transpose_b : !tall, !tall into !f
    // CHECK-NEXT: into %[[SUM]] clear :
    tile.gemm %tall, %wide into %sum clear : !tall, !wide into !f
    // CHECK-NEXT: into %[[SUM]] clear_if(%[[FIRST]]) :
    tile.gemm %tall, %wide into %sum clear_if(%first) : !tall, !wide into !f
    // CHECK-NEXT: into %[[SUM]] policy(square) :
    tile.gemm %tall, %wide into %sum policy(square) : !tall, !wide into !f
    // CHECK-NEXT: into %[[SUM]] clear_if(%[[FIRST]]) policy(full_row) :
    tile.gemm %tall, %wide into %sum policy(full_row) clear_if(%first) : !tall, !wide into !f
    // The flags may come in any order.
    // CHECK-NEXT: into %[[SUM]] transpose_a transpose_b clear policy(full_col) using(#tile.instruction<"wgmma", n = 32, rows = 1, columns = 2>) async {note} :
    tile.gemm %wide, %tall into %sum async using(#wgmma) policy(full_col) clear transpose_b
        transpose_a {note} : !wide, !tall into !f
  }
  return
}

// An unknown extent matches any other.
// CHECK-LABEL: @open_shapes
func.func @open_shapes(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.fragment(%n, %n) : !tile.fragment<?x?xf32>
    %sum = tile.fragment : !f
    // CHECK: tile.copy {{.*}} : !tile.fragment<64x64xf32> to !tile.fragment<?x?xf32>
    tile.copy %sum to %a : !f to !tile.fragment<?x?xf32>
    // CHECK: tile.gemm {{.*}} : !tile.fragment<?x?xf32>, !tile.fragment<?x?xf32> into
    tile.gemm %a, %a into %sum : !tile.fragment<?x?xf32>, !tile.fragment<?x?xf32> into !f
  }
  return
}

// CHECK-LABEL: @load_and_store
// CHECK-SAME: (%[[T:[a-z0-9_]+]]: memref<?xi32>, %[[I:[a-z0-9_]+]]: index, %[[J:[a-z0-9_]+]]: index)
func.func @load_and_store(%T: memref<?xi32>, %i: index, %j: index) {
  tile.launch (%x) in (%i) threads(128) {
    // CHECK: %[[S:.*]] = tile.shared
    // CHECK: %[[F:.*]] = tile.fragment
    %s = tile.shared : !s
    %f = tile.fragment : !f
    // CHECK-NEXT: %[[V:.*]] = tile.load %[[T]][%[[I]]] pad(-1 : i32) : memref<?xi32>
    // CHECK-NEXT: tile.store %[[V]], %[[T]][%[[J]]] : memref<?xi32>
    %v = tile.load %T[%i] pad(-1 : i32) : memref<?xi32>
    tile.store %v, %T[%j] : memref<?xi32>
    // CHECK-NEXT: %[[H:.*]] = tile.load %[[S]][%[[I]], %[[J]]] : !tile.shared<64x64xf16>
    // CHECK-NEXT: tile.store %[[H]], %[[S]][%[[J]], %[[I]]] : !tile.shared<64x64xf16>
    %h = tile.load %s[%i, %j] : !s
    tile.store %h, %s[%j, %i] : !s
    // CHECK-NEXT: %[[W:.*]] = tile.load %[[F]][%[[I]], %[[J]]] pad(5.000000e-01 : f32) {note} : !tile.fragment<64x64xf32>
    // CHECK-NEXT: tile.store %[[W]], %[[F]][%[[J]], %[[I]]] {note} : !tile.fragment<64x64xf32>
    %w = tile.load %f[%i, %j] pad(0.5 : f32) {note} : !f
    tile.store %w, %f[%j, %i] {note} : !f
  }
  return
}

// CHECK-LABEL: @atomics
// CHECK-SAME: (%[[N:.*]]: index, %[[T:.*]]: memref<?xi32>, %[[V:.*]]: i32)
func.func @atomics(%n: index, %T: memref<?xi32>, %v: i32) {
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: %[[A:.*]] = tile.shared
    %a = tile.shared : !tile.shared<8xi32>
    // CHECK-NEXT: %[[OLD:.*]] = tile.atomic add %[[V]], %[[T]][%[[N]]] : memref<?xi32>
    %old = tile.atomic add %v, %T[%n] : memref<?xi32>
    // CHECK-NEXT: = tile.atomic min %[[OLD]], %[[A]][%[[N]]] {note} : !tile.shared<8xi32>
    %older = tile.atomic min %old, %a[%n] {note} : !tile.shared<8xi32>
    // CHECK-NEXT: tile.copy %[[A]] to %[[T]][%[[N]]] atomic(max) :
    tile.copy %a to %T[%n] atomic(max) : !tile.shared<8xi32> to memref<?xi32>
  }
  return
}

// CHECK-LABEL: @im2col
// CHECK-SAME: (%[[N:.*]]: index, %[[X:.*]]: memref<?x?x?x8xf16>, %[[H:.*]]: index, %[[W:.*]]: index)
func.func @im2col(%n: index, %X: memref<?x?x?x8xf16>, %h: index, %w: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<16x8xf16>
    // CHECK: tile.im2col %[[X]][%[[N]], %[[H]]] to %0 window(%[[H]], %[[W]]) strides(%[[W]], %[[H]])
    // CHECK-SAME: dilations(%[[H]], %[[H]]) padding(%[[W]], %[[W]]) : memref<?x?x?x8xf16> to !tile.shared<16x8xf16>
    tile.im2col %X[%n, %h] to %a window(%h, %w) strides(%w, %h) dilations(%h, %h) padding(%w, %w)
        : memref<?x?x?x8xf16> to !tile.shared<16x8xf16>
  }
  return
}

// CHECK-LABEL: @bits
// CHECK-SAME: (%[[T:[^:]*]]: memref<8xi64>, %[[V:[^:]*]]: i64,
func.func @bits(%T: memref<8xi64>, %v: i64, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: %[[OLD:.*]] = tile.atomic xor %[[V]], %[[T]]
    %old = tile.atomic xor %v, %T[%x] : memref<8xi64>
    // CHECK-NEXT: %[[LAST:.*]] = tile.atomic exchange %[[V]], %[[T]]
    %last = tile.atomic exchange %v, %T[%x] : memref<8xi64>
    // CHECK-NEXT: = tile.philox %[[V]], %[[OLD]], %[[LAST]]{{$}}
    %words:4 = tile.philox %v, %old, %last
  }
  return
}
