// What tile-run asks of HIP, seen through a driver that runs nothing.

// DEFINE: %{hip} = env %fake_hip
// DEFINE: %{gemm} = tile-run %examples/gemm.mlir --device=hip

// The target follows the GPU. 76 and 65 are ELF's numbers for gfx942 and gfx1100.
// RUN: %{hip} %{gemm} --dim M=200,N=520,K=72 --bench 2>&1 | FileCheck %s
// CHECK:     running gemm on Fake Radeon
// CHECK:     load machine 76
// CHECK:     launch gemm_kernel grid 3 2 1 threads 256 shared 0
// CHECK-NOT: load
// CHECK:     time: 1600.00 us
// RUN: %{hip} FAKE_HIP_CHIP=gfx1100 %{gemm} 2>&1 | FileCheck %s --check-prefix=RDNA
// RDNA: load machine 65

// The linker must leave the tool's flags alone, or nothing would be checked.
// RUN: %{hip} not %{gemm} --dim M=8,N=8,K=8 --check 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: error: check failed: 64 of 64 elements differ

// RUN: %{hip} not %{gemm} --target=gfx90a 2>&1 | FileCheck %s --check-prefix=CHIP -DTARGET=gfx90a
// RUN: %{hip} not %{gemm} --target=sm_80 --set stages=2 2>&1 | FileCheck %s --check-prefix=CHIP -DTARGET=sm_80
// CHIP: error: the Fake Radeon is a gfx942, so it cannot run code for [[TARGET]]
// RUN: %{hip} tile-run %examples/gemm.mlir --target=gfx90a --dim M=8,N=8,K=8 | FileCheck %s --check-prefix=FALLBACK
// FALLBACK: running gemm on the simulator
// RUN: %{hip} FAKE_HIP_CHIP=gfx1030 not %{gemm} 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: %{hip} FAKE_HIP_CHIP=gfx1030 CUDA_VISIBLE_DEVICES= tile-run %examples/gemm.mlir --dim M=8,N=8,K=8 \
// RUN:   | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: the Fake Radeon is a gfx1030, so it cannot run code for

// RUN: %{hip} FAKE_HIP_REFUSES=1 not %{gemm} 2>&1 | FileCheck %s --check-prefix=LOAD --implicit-check-not="launch gemm"
// LOAD: error: hipModuleLoadData failed with HIP error 200: a fake error

// HIP counts a grid's threads in 32 bits.
// RUN: %{hip} not tile-run %s --device=hip --function=wide --input n=16777216 2>&1 | FileCheck %s --check-prefix=GRID
// GRID: error: wide_kernel has a grid of 16777216x1x1 blocks, but the limit is 16777215x65535x65535
func.func @wide(%n: index, %Y: memref<4xi32>) {
  %one = arith.constant 1 : i32
  tile.launch (%x) in (%n) threads(256) {
    tile.store %one, %Y[%x] : memref<4xi32>
  }
  return
}

// RUN: %{hip} FAKE_HIP_REPORTS=1 not tile-run %s --device=hip --function=reports 2>&1 | FileCheck %s --check-prefix=LOG
// LOG:      allocate 8388608
// LOG-NEXT: load
// LOG-NEXT: launch reports_kernel
// LOG-NEXT: wait
// LOG-NEXT: n 42
// LOG-NEXT: free
// LOG-NEXT: error: the assertion at somewhere is false: too small
// RUN: tile-translate --tile-to-launch-json --target=gfx942 %s | FileCheck %s --check-prefix=JSON
// JSON:      "kind": "log",
// JSON-NEXT: "words": 1048576
// JSON:      "target": "gfx942"
func.func @reports() {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(64) {
    tile.print "n" (%x : index)
  }
  return
}
