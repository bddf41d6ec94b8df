// RUN: tile-opt %s --convert-tile-to-loops --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not='{{tile\.}}' --implicit-check-not=observe
// RUN: tile-opt %s --convert-tile-to-loops=observe --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s --check-prefix=OBSERVED

// The first block index runs fastest, as on the hardware.
// CHECK-LABEL: @loops
// CHECK-SAME: (%[[W:.*]]: index, %[[H:.*]]: index)
// A call that has failed, as for want of a workspace, launches nothing more.
// CHECK: %[[STATUS:.*]] = llvm.call @tileGetStatus()
// CHECK: %[[FINE:.*]] = arith.cmpi eq, %[[STATUS]], %c0
// CHECK: scf.if %[[FINE]]
// CHECK: scf.for %[[Y:[a-z0-9_]+]] = %{{.*}} to %[[H]]
// CHECK-NEXT: scf.for %[[X:[a-z0-9_]+]] = %{{.*}} to %[[W]]
// CHECK-NEXT: scf.for %[[K:[a-z0-9_]+]] = %[[X]] to %[[Y]] step %[[W]]
// CHECK: scf.for %[[I:[a-z0-9_]+]] = %{{.*}} to %c4
// CHECK-NEXT: scf.for %{{.*}} to %c8
// CHECK-NEXT: arith.subi %[[K]], %[[I]]
func.func @loops(%w: index, %h: index) {
  tile.launch (%x, %y) in (%w, %h) threads(128) {
    tile.pipelined %k = %x to %y step %w stages(3) {
      tile.parallel (%i, %j) in (4, 8) {
        %d = arith.subi %k, %i : index
      }
    }
  }
  return
}

// Tiles are allocated once, and poisoned for every block.
// CHECK-LABEL: @poison
// CHECK: %[[REALS:.*]] = memref.alloc() : memref<8xf32>
// CHECK: %[[INTEGERS:.*]] = memref.alloc() : memref<8xi16>
// CHECK: scf.for
// CHECK: %[[NAN:.*]] = arith.constant 0x7FC00000 : f32
// CHECK: memref.store %[[NAN]], %[[REALS]]
// CHECK: %[[PATTERN:.*]] = arith.constant [[#%d,0x5555]] : i16
// CHECK: memref.store %[[PATTERN]], %[[INTEGERS]]
// CHECK-DAG: memref.dealloc %[[REALS]] :
// CHECK-DAG: memref.dealloc %[[INTEGERS]] :
func.func @poison(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %reals = tile.shared : !tile.shared<8xf32>
    %integers = tile.fragment : !tile.fragment<8xi16>
  }
  return
}

// An unsigned comparison puts negative indices out of range too.
// CHECK-LABEL: @bounds
// CHECK-SAME: (%[[T:[a-z0-9_]+]]: memref<?xi32>, %[[N:[a-z0-9_]+]]: index)
// CHECK: %[[PAD:.*]] = arith.constant -1 : i32
// CHECK: %[[SIZE:.*]] = memref.dim %[[T]]
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %[[N]], %[[SIZE]]
// CHECK: %[[V:.*]] = scf.if %[[INSIDE]]
// CHECK-NEXT: memref.load %[[T]][%[[N]]]
// CHECK: else
// CHECK-NEXT: scf.yield %[[PAD]]
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %[[X:[a-z0-9_]+]],
// CHECK: scf.if %[[INSIDE]]
// CHECK-NEXT: memref.store %[[V]], %[[T]][%[[X]]]
func.func @bounds(%T: memref<?xi32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %v = tile.load %T[%n] pad(-1 : i32) : memref<?xi32>
    tile.store %v, %T[%x] : memref<?xi32>
  }
  return
}

!a = !tile.shared<4x2xf16>
!b = !tile.shared<4x3xf16>
!sum = !tile.fragment<2x3xf32>

// The operands are widened and untransposed first.
// CHECK-LABEL: @gemm
// CHECK-SAME: %[[FIRST:[a-z0-9_]+]]: i1
// CHECK: %[[A:.*]] = memref.alloc() : memref<4x2xf16>
// CHECK: %[[SUM:.*]] = memref.alloc() : memref<2x3xf32>
// CHECK: %[[LEFT:.*]] = memref.alloc() : memref<2x4xf32>
// CHECK: %[[RIGHT:.*]] = memref.alloc() : memref<4x3xf32>
// CHECK: memref.load %[[A]][%[[K:.*]], %[[I:.*]]] :
// CHECK-NEXT: arith.extf
// CHECK-NEXT: memref.store %{{.*}}, %[[LEFT]][%[[I]], %[[K]]]
// CHECK: scf.if %[[FIRST]]
// CHECK: memref.store %{{.*}}, %[[SUM]]
// CHECK: %[[L:.*]] = memref.load %[[LEFT]][%[[I:.*]], %[[K:.*]]] :
// CHECK-NEXT: %[[R:.*]] = memref.load %[[RIGHT]][%[[K]], %[[J:.*]]] :
// CHECK-NEXT: %[[OLD:.*]] = memref.load %[[SUM]][%[[I]], %[[J]]]
// CHECK-NEXT: %[[NEW:.*]] = math.fma %[[L]], %[[R]], %[[OLD]]
// CHECK-NEXT: memref.store %[[NEW]], %[[SUM]][%[[I]], %[[J]]]

// OBSERVED: func.func private @tile_observe_gemm(index, index, index, index, index, index, index, index, index, index)
// OBSERVED-LABEL: @gemm
// OBSERVED: %[[TERMS:.*]] = arith.addi %{{.*}}, %c4
// OBSERVED-COUNT-3: memref.extract_aligned_pointer_as_index
// OBSERVED: call @tile_observe_gemm({{.*}}, %c2{{.*}}, %c3{{.*}}, %c4{{.*}}, %[[TERMS]], %c24{{.*}}, %c0{{.*}})
// OBSERVED: math.fma
func.func @gemm(%n: index, %first: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %b = tile.shared : !b
    %sum = tile.fragment : !sum
    tile.gemm %a, %b into %sum transpose_a clear_if(%first) : !a, !b into !sum
  }
  return
}

// Halves are summed in f32, from the old value on, and rounded once.
// CHECK-LABEL: @reduce
// CHECK: %[[TOTAL:.*]] = memref.alloc() : memref<f32>
// CHECK: %[[OLD:.*]] = arith.extf
// CHECK-NEXT: memref.store %[[OLD]], %[[TOTAL]][]
// CHECK: scf.for %{{.*}} to %c2
// CHECK: math.absf
// CHECK: arith.addf {{.*}} : f32
// CHECK-NEXT: memref.store %{{.*}}, %[[TOTAL]][]
// CHECK-NEXT: }
// CHECK-NEXT: memref.load %[[TOTAL]][]
// CHECK-NEXT: arith.truncf
// OBSERVED-LABEL: @reduce
// OBSERVED: arith.addf
// OBSERVED: call @tile_observe_term
func.func @reduce(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !a
    %rows = tile.shared : !tile.shared<4xf16>
    tile.reduce add abs %a along 1 into %rows : !a into !tile.shared<4xf16>
  }
  return
}

// CHECK-LABEL: @cumsum
// CHECK: %[[TOTAL:.*]] = memref.alloc() : memref<i32>
// CHECK: %[[AT:.*]] = arith.subi %c7
// CHECK-NEXT: memref.load %[[A:.*]][%[[AT]]]
// CHECK: arith.addi
// CHECK: %[[SUM:.*]] = memref.load %[[TOTAL]][]
// CHECK-NEXT: memref.store %[[SUM]], %[[A]][%[[AT]]]
// Sums of integers are exact in any order.
// OBSERVED-LABEL: @cumsum
// OBSERVED-NOT: call @tile_observe
func.func @cumsum(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xi32>
    tile.cumsum %a along 0 to %a reverse : !tile.shared<8xi32> to !tile.shared<8xi32>
  }
  return
}

// Out of range, an atomic gives zero.
// CHECK-LABEL: @atomic
// CHECK: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK: %[[RESULT:.*]] = scf.if
// CHECK-NEXT: %[[OLD:.*]] = memref.load %arg1
// CHECK-NEXT: %[[NEW:.*]] = arith.minsi %[[OLD]], %arg2
// CHECK-NEXT: memref.store %[[NEW]], %arg1
// CHECK-NEXT: scf.yield %[[OLD]]
// CHECK-NEXT: else
// CHECK-NEXT: scf.yield %[[ZERO]]
// CHECK: gpu.printf "old %lld\0A"
// CHECK-NEXT: cf.assert %arg3, "holds"
func.func @atomic(%n: index, %T: memref<?xi32>, %v: i32, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    %old = tile.atomic min %v, %T[%x] : memref<?xi32>
    tile.print "old" (%old : i32)
    tile.assert %c, "holds"
  }
  return
}

// -----

func.func @not_expanded(%T: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    // expected-error @+1 {{needs --tile-expand-copies to run first}}
    tile.copy %T[%x] to %a : memref<?xf32> to !tile.shared<8xf32>
  }
  return
}

// -----

func.func @unstable_op(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{has no serial meaning}}
    tile.barrier
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  // expected-error @+1 {{needs --tile-specialize to run first}}
  tile.launch (%x) in (%n) threads(%n) {}
  return
}

// -----

func.func @threads_left(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-split-threads to run first}}
    tile.threads (%t) {}
  }
  return
}
