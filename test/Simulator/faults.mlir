// Each function is a kernel as the tile stage would leave it, but for one mistake. The report gives
// the lines of both sides.

// DEFINE: %{run} = not tile-run %t --device=sim --function
// RUN: tile-opt %s --tile-annotate-arguments --tile-pipeline="from=gpu until=nvvm" --mlir-print-debuginfo -o %t
// RUN: %{run} race 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %{run} no_proxy_fence 2>&1 | FileCheck %s --check-prefix=FENCE
// RUN: %{run} operand_in_flight 2>&1 | FileCheck %s --check-prefix=OPERAND
// RUN: %{run} accumulator_in_flight 2>&1 | FileCheck %s --check-prefix=ACCUMULATOR
// RUN: %{run} unwritten 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
// RUN: %{run} past_the_end 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: %{run} odd_column 2>&1 | FileCheck %s --check-prefix=COLUMN
// RUN: %{run} store_left_running 2>&1 | FileCheck %s --check-prefix=END
// RUN: %{run} never_released 2>&1 | FileCheck %s --check-prefix=DEADLOCK
// RUN: %{run} copies_not_awaited 2>&1 | FileCheck %s --check-prefix=COPIES
// RUN: %{run} copies_of_other_threads 2>&1 | FileCheck %s --check-prefix=OTHERS
// RUN: %{run} atomic_and_load 2>&1 | FileCheck %s --check-prefix=ATOMIC-LOAD

#wgmma = #tile.instruction<"wgmma", n = 64, rows = 1, columns = 1>
#runs = #tile.fragment_layout<registers = [8:d1*1, 4:d0*16], threads = [8:d1*8, 16:d0*1]>
#each = #tile.fragment_layout<registers = [], threads = [128:d0*1]>
!T = memref<64x64xf16>
!map = !tile.tensor_map<64x64xf16, swizzle = 128>
!s = !tile.shared<64x64xf16, #tile.shared_layout<[64:d1*1, 64:d0*1], swizzle = 128>>
!ring = !tile.ring<1 x [!s]>
!sum = !tile.fragment<64x64xf32, #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                                       threads = [4:d1*2, 8:d0*1, 4:d0*16]>>

func.func @race(%A: !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    tile.copy %A[%c0, %c0] to %sum : !T to !sum
    // RACE-DAG: faults.mlir:[[@LINE+2]]:5: {{error: race: |note: }}thread {{[0-9]+}} writes
    // RACE-DAG: faults.mlir:[[@LINE+2]]:5: {{error: race: |note: }}thread {{[0-9]+}} writes
    tile.copy %A[%c0, %c0] to %a : !T to !s
    tile.copy %sum to %a : !sum to !s
  }
  return
}

func.func @no_proxy_fence(%A: !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    // FENCE: faults.mlir:[[@LINE+4]]:5: error: missing proxy fence: a wgmma of warp {{[0-3]}} reads shared address {{.*}} (in block (0, 0, 0) of no_proxy_fence_kernel, with seed 0)
    // FENCE: faults.mlir:[[@LINE+1]]:5: note: thread {{[0-9]+}} writes it here
    tile.copy %A[%c0, %c0] to %a : !T to !s
    tile.barrier
    tile.gemm %a, %a into %sum clear using(#wgmma) async : !s, !s into !sum
    tile.await_gemm pending 0
  }
  return
}

func.func @operand_in_flight(%A: !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    tile.copy %A[%c0, %c0] to %a : !T to !s
    tile.proxy_fence
    tile.barrier
    // OPERAND: faults.mlir:[[@LINE+4]]:5: error: in flight: thread {{[0-9]+}} writes shared address
    // OPERAND: faults.mlir:[[@LINE+1]]:5: note: a wgmma of warp {{[0-3]}} reads it here
    tile.gemm %a, %a into %sum clear using(#wgmma) async : !s, !s into !sum
    tile.barrier
    tile.copy %A[%c0, %c0] to %a : !T to !s
    tile.await_gemm pending 0
  }
  return
}

func.func @accumulator_in_flight(%A: !T, %C: !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %a = tile.shared at 0 : !s
    %sum = tile.fragment : !sum
    tile.copy %A[%c0, %c0] to %a : !T to !s
    tile.proxy_fence
    tile.barrier
    // ACCUMULATOR: faults.mlir:[[@LINE+4]]:5: error: in flight: thread {{[0-9]+}} uses an accumulator before it has awaited
    // ACCUMULATOR: faults.mlir:[[@LINE+1]]:5: note: the wgmma starts here
    tile.gemm %a, %a into %sum clear using(#wgmma) async : !s, !s into !sum
    tile.await_gemm pending 1
    tile.copy %sum to %C[%c0, %c0] : !sum to !T
  }
  return
}

func.func @unwritten(%C: !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %a = tile.shared at 0 : !s
    // UNWRITTEN: faults.mlir:[[@LINE+1]]:5: error: unwritten: thread {{[0-9]+}} reads shared address
    tile.copy %a to %C[%c0, %c0] : !s to !T
  }
  return
}

func.func @past_the_end(%A: !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %a = tile.shared at 1024 : !s
    // RANGE: faults.mlir:[[@LINE+1]]:5: error: out of range: {{.*}} the block's addresses run from 1024 to 9215
    tile.copy %A[%c0, %c0] to %a : !T to !s
  }
  return
}

func.func @odd_column(%A: !T) {
  %c1 = arith.constant 1 : index
  %map = tile.tensor_map %A : !T -> !map
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %a = tile.shared at 0 : !s
    %landed = tile.signal
    // COLUMN: faults.mlir:[[@LINE+1]]:5: error: misaligned: thread {{[0-9]+}} gives TMA a first column that is 2 bytes past
    tile.tma_load %map[%x, %c1] to %a along [0, 1] signal %landed : !map to !s
    tile.await_load %landed, %a : !s
  }
  return
}

func.func @store_left_running(%C: !T) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f16
  %map = tile.tensor_map %C : !T -> !map
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %a = tile.shared at 0 : !s
    tile.fill %a, %zero : !s
    tile.proxy_fence
    tile.barrier
    // END: faults.mlir:[[@LINE+1]]:5: error: in flight: the block ends without waiting for this TMA store
    tile.tma_store %a to %map[%x, %x] along [0, 1] async : !s to !map
  }
  return
}

func.func @never_released(%A: !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %map = tile.tensor_map %A : !T -> !map
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %ring = tile.ring at 0 : !ring
    tile.roles threads [128, 32] kinds [consumer, producer] {
      scf.for %k = %c0 to %c2 step %c1 {
        // DEADLOCK: faults.mlir:[[@LINE+1]]:17: error: deadlock: threads 0 to 127 wait here for phase 1 of the mbarrier
        %full = tile.consume %ring : !ring
      }
      tile.release %ring keep 0 : !ring
    }, {
      scf.for %k = %c0 to %c2 step %c1 {
        // DEADLOCK: faults.mlir:[[@LINE+1]]:9: note: threads 128 to 159 wait here for phase 0 {{.*}} lacks 4 of 4 arrivals
        tile.produce %ring : !ring {
        ^bb0(%empty: !s):
          tile.tma_load %map[%x, %x] to %empty along [0, 1] : !map to !s
        }
      }
    }
  }
  return
}

func.func @copies_not_awaited(%A: !T, %C: !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %ring = tile.ring by_threads at 0 : !ring
    %sum = tile.fragment : !sum
    tile.produce %ring : !ring {
    ^bb0(%empty: !s):
      tile.parallel (%i, %j) in (64, 64) layout(#runs) {
        %v = tile.load %A[%i, %j] : !T
        // COPIES: faults.mlir:[[@LINE+9]]:5: error: in flight: thread {{[0-9]+}} reads shared address
        // COPIES: faults.mlir:[[@LINE+1]]:9: note: an asynchronous copy of thread {{[0-9]+}} writes it here
        tile.store %v, %empty[%i, %j] : !s
      }
    }
    tile.commit_copies
    tile.await_copies pending 1 fill %ring : !ring
    tile.barrier
    %full = tile.consume %ring : !ring
    tile.copy %full to %sum : !s to !sum
    tile.copy %sum to %C[%c0, %c0] : !sum to !T
  }
  return
}

func.func @copies_of_other_threads(%A: !T, %C: !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 8192} {
    %ring = tile.ring by_threads at 0 : !ring
    %sum = tile.fragment : !sum
    // Whichever comes first, the read or the copy, it finds the bytes written.
    %before = tile.shared at 0 : !s
    tile.copy %A[%c0, %c0] to %before : !T to !s
    tile.barrier
    tile.produce %ring : !ring {
    ^bb0(%empty: !s):
      tile.parallel (%i, %j) in (64, 64) layout(#runs) {
        %v = tile.load %A[%i, %j] : !T
        // OTHERS-DAG: faults.mlir:[[@LINE+8]]:5: {{error: (in flight|race): |note: }}thread {{[0-9]+}} reads
        // OTHERS-DAG: faults.mlir:[[@LINE+1]]:9: {{.*}}an asynchronous copy of thread {{[0-9]+}} writes
        tile.store %v, %empty[%i, %j] : !s
      }
    }
    tile.commit_copies
    tile.await_copies pending 0 fill %ring : !ring
    %full = tile.consume %ring : !ring
    tile.copy %full to %sum : !s to !sum
    tile.copy %sum to %C[%c0, %c0] : !sum to !T
  }
  return
}

func.func @atomic_and_load(%Y: memref<128xi32>) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) attributes {tile.shared_bytes = 0} {
    tile.parallel (%i) in (128) layout(#each) {
      // ATOMIC-LOAD-DAG: faults.mlir:[[@LINE+2]]:12: {{error: race: |note: }}thread {{[0-9]+}} reads
      // ATOMIC-LOAD-DAG: faults.mlir:[[@LINE+2]]:14: {{error: race: |note: }}thread {{[0-9]+}} updates
      %v = tile.load %Y[%i] : memref<128xi32>
      %old = tile.atomic add %v, %Y[%x] : memref<128xi32>
    }
  }
  return
}
