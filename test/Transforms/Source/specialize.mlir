// RUN: split-file %s %t
// RUN: tile-opt %t/program.mlir --tile-specialize | FileCheck %s --check-prefixes=CHECK,DEFAULT
// RUN: tile-opt %t/program.mlir --tile-specialize="target=SM_90A set=rows=96,stages=0" \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SET
// RUN: tile-opt %t/invalid.mlir --tile-specialize --split-input-file --verify-diagnostics

// RUN: not tile-opt %t/program.mlir --tile-specialize="target=sm_10" 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: unknown target 'sm_10'; the known targets are sm_80, sm_86, sm_89, sm_90a, sm_100, sm_120

// RUN: not tile-opt %t/program.mlir --tile-specialize="set=columns=8" 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: unknown parameter 'columns'; the program has rows, stages

// RUN: echo | not tile-opt --tile-specialize="set=rows=8" 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: unknown parameter 'rows'; the program has none

// RUN: not tile-opt %t/program.mlir --tile-specialize="set=rows=1.5" 2>&1 | FileCheck %s --check-prefix=VALUE
// VALUE: error: parameter 'rows' needs a whole number, found '1.5'

//--- program.mlir
// CHECK: module attributes {tile.target = "sm_90a"}

// Every count becomes a number. A value need not be among the candidates.
// CHECK-LABEL: @counts
// CHECK-NOT: tile.param
// DEFAULT: threads(128) rasterize(columns 3)
// DEFAULT-NEXT: tile.shared : !tile.shared<64x8x128xf16>
// DEFAULT-NEXT: tile.fragment : !tile.fragment<64xf32>
// DEFAULT-NEXT: tile.parallel {{.*}} in (4, 128)
// DEFAULT: stages(3)
// SET: threads(192) {
// SET-NEXT: tile.shared : !tile.shared<96x8x192xf16>
// SET-NEXT: tile.fragment : !tile.fragment<96xf32>
// SET-NEXT: tile.parallel {{.*}} in (4, 192)
// SET: stages(0)
func.func @counts(%n: index) {
  %rows = tile.param "rows" = 64 candidates [64, 128]
  %stages = tile.param "stages" = 3
  %twice = arith.addi %rows, %rows : index
  tile.launch (%x, %y) in (%n, %n) threads(%twice) rasterize(columns %stages) {
    %a = tile.shared(%rows, %twice) : !tile.shared<?x8x?xf16>
    %f = tile.fragment(%rows) : !tile.fragment<?xf32>
    tile.parallel (%i, %j) in (4, %twice) {}
    tile.pipelined %k = %x to %n step %rows stages(%stages) {}
  }
  return
}

// Declarations of one name are one parameter, even in different functions.
// CHECK-LABEL: @shared_name
// DEFAULT: %[[ROWS:.*]] = arith.constant 64 : index
// SET: %[[ROWS:.*]] = arith.constant 96 : index
// CHECK: return %[[ROWS]]
func.func @shared_name() -> index {
  %rows = tile.param "rows" = 64
  return %rows : index
}

// CHECK-LABEL: @local_and_views
// DEFAULT: tile.slice %0[%{{.*}}] : !tile.shared<128xf32> to !tile.shared<64xf32>
// DEFAULT-NEXT: tile.view %1 : !tile.shared<64xf32> to !tile.shared<2x64xf16>
// DEFAULT: tile.local : !tile.local<64xf32>
// SET: tile.local : !tile.local<96xf32>
func.func @local_and_views(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %rows = tile.param "rows" = 64
    %a = tile.shared : !tile.shared<128xf32>
    %part = tile.slice %a[%x] (%rows) : !tile.shared<128xf32> to !tile.shared<?xf32>
    %halves = tile.view %part(%rows) : !tile.shared<?xf32> to !tile.shared<2x?xf16>
    tile.threads (%t) {
      %own = tile.local(%rows) : !tile.local<?xf32>
    }
  }
  return
}

// Tiles move to the top of their launch, in their order.
// CHECK-LABEL: @hoist
// CHECK-NEXT: tile.launch
// CHECK-NEXT: tile.fragment
// CHECK-NEXT: tile.shared
// CHECK-NEXT: scf.for
func.func @hoist(%n: index, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    scf.for %k = %x to %n step %n {
      %f = tile.fragment : !tile.fragment<8xf32>
      scf.if %c {
        %a = tile.shared : !tile.shared<8xf32>
      }
    }
  }
  return
}

//--- invalid.mlir
func.func @defaults_disagree() {
  %first = tile.param "rows" = 64
  // expected-error @+1 {{gives 'rows' the default 32, but an earlier declaration gives 64}}
  %second = tile.param "rows" = 32
  return
}

// -----

func.func @run_time_extent(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-note @+1 {{this value is not known}}
    %rows = arith.addi %n, %n : index
    // expected-error @+1 {{needs a value that is known at compile time; compute it with 'arith' from constants and 'tile.param'}}
    %a = tile.shared(%rows) : !tile.shared<?xf32>
  }
  return
}

// -----

func.func @negative_count(%n: index) {
  %stages = tile.param "stages" = -2
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs a count, found -2}}
    tile.pipelined %k = %x to %n step %n stages(%stages) {}
  }
  return
}

// -----

func.func @empty_tile(%n: index) {
  %rows = tile.param "rows" = 0
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{extents must be positive, found 0}}
    %a = tile.fragment(%rows) : !tile.fragment<?xf32>
  }
  return
}

// -----

// The verifiers see the numbers afterwards.
func.func @too_many_threads(%n: index) {
  %threads = tile.param "threads" = 2000
  // expected-error @+1 {{threads must be from 1 to 1024, found 2000}}
  tile.launch (%x) in (%n) threads(%threads) {}
  return
}
