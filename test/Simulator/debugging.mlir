// The simulator and the reference print the same lines, and stop at the same assertions.

// RUN: tile-run %s --device=sim --input blocks=1 | FileCheck %s --implicit-check-not=%
// RUN: tile-run %s --device=cpu --input blocks=1 | FileCheck %s --implicit-check-not=%
// RUN: not tile-run %s --device=sim --input blocks=2 2>&1 | FileCheck %s --check-prefix=SIM
// RUN: not tile-run %s --device=cpu --input blocks=2 2>&1 | FileCheck %s --check-prefix=CPU
// RUN: not tile-run %s --device=sim --input blocks=3 2>&1 | FileCheck %s --check-prefix=HOST --implicit-check-not=100%

func.func @debugging(%blocks: index) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %half = arith.constant 0.5 : f16
  %byte = arith.constant -3 : i8
  %few = arith.cmpi ult, %blocks, %c3 : index
  // HOST: error: the assertion at {{.*}}debugging.mlir:[[@LINE+1]] is false: too many blocks
  tile.assert %few, "too many blocks"
  tile.launch (%x) in (%blocks) threads(64) {
    %first = arith.cmpi ult, %x, %c1 : index
    // SIM: debugging.mlir:[[@LINE+2]]:5: error: assertion: thread 0 finds it false: not the first (in block (1, 0, 0)
    // CPU: error: the assertion at {{.*}}debugging.mlir:[[@LINE+1]] is false: not the first
    tile.assert %first, "not the first"
    // CHECK-DAG: 100% of 0 1 -3 0.5{{$}}
    tile.print "100% of" (%x, %first, %byte, %half : index, i1, i8, f16)
    %f = tile.fragment : !tile.fragment<1x2xf16>
    tile.fill %f, %half : !tile.fragment<1x2xf16>
    // CHECK-DAG: f% 0 0 0.5{{$}}
    // CHECK-DAG: f% 0 1 0.5{{$}}
    tile.print "f%" (%f : !tile.fragment<1x2xf16>)
  }
  return
}
