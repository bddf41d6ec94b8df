// RUN: tile-opt %s --tile-find-epilogues | FileCheck %s

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 8:d0*16]>
!sum = !tile.fragment<128x64xf32, #accumulator>
!s = !tile.shared<128x64xf32, #tile.shared_layout<[64:d1*1, 128:d0*1], swizzle = 0>>
!C = memref<?x?xf32>

// CHECK-LABEL: @store
// CHECK: tile.store %{{.*}}, %[[VALUES:[0-9]+]][{{.*}} : !tile.fragment
// CHECK: tile.copy %[[VALUES]] to %arg0
func.func @store(%C: !C {tile.alignment = 16}) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(256) {
    %sum = tile.fragment : !sum
    tile.parallel (%i, %j) in (128, 64) layout(#accumulator) {
      %row = arith.addi %x, %i : index
      %value = tile.load %sum[%i, %j] : !sum
      tile.store %value, %C[%row, %j] : !C
    }
  }
  return
}

// CHECK-LABEL: @sum
// CHECK-NOT: tile.atomic
// CHECK: tile.copy {{.*}} atomic(add)
func.func @sum(%C: !C {tile.alignment = 16}) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(256) {
    %sum = tile.fragment : !sum
    tile.parallel (%i, %j) in (128, 64) layout(#accumulator) {
      %row = arith.addi %x, %i : index
      %value = tile.load %sum[%i, %j] : !sum
      tile.atomic add %value, %C[%row, %j] : !C
    }
  }
  return
}

// CHECK-LABEL: @staged
// CHECK-NOT: tile.shared
// CHECK: tile.copy {{.*}} : !tile.fragment<{{.*}}> to memref
func.func @staged(%C: !C {tile.alignment = 16}) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(256) {
    %sum = tile.fragment : !sum
    %c0 = arith.constant 0 : index
    %s = tile.shared : !s
    tile.copy %sum to %s : !sum to !s
    tile.copy %s to %C[%x, %c0] : !s to !C
  }
  return
}

// CHECK-LABEL: @staged_and_read
// CHECK: tile.copy {{.*}} : !tile.shared<{{.*}}> to memref
func.func @staged_and_read(%C: !C {tile.alignment = 16}) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(256) {
    %sum = tile.fragment : !sum
    %c0 = arith.constant 0 : index
    %s = tile.shared : !s
    tile.copy %sum to %s : !sum to !s
    tile.copy %s to %C[%x, %c0] : !s to !C
    %later = tile.load %s[%x, %x] : !s
  }
  return
}

// CHECK-LABEL: @transposed
// CHECK-NOT: tile.copy
func.func @transposed(%C: !C {tile.alignment = 16}) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(256) {
    %sum = tile.fragment : !sum
    tile.parallel (%i, %j) in (128, 64) layout(#accumulator) {
      %row = arith.addi %x, %i : index
      %value = tile.load %sum[%i, %j] : !sum
      tile.store %value, %C[%j, %row] : !C
    }
  }
  return
}

func.func @read_again(%C: !C {tile.alignment = 16}) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(256) {
    %sum = tile.fragment : !sum
    tile.parallel (%i, %j) in (128, 64) layout(#accumulator) {
      %row = arith.addi %x, %i : index
      %value = tile.load %sum[%i, %j] : !sum
      tile.store %value, %C[%row, %j] : !C
      %again = tile.load %C[%row, %j] : !C
    }
  }
  return
}

func.func @maximum(%C: !C {tile.alignment = 16}) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(256) {
    %sum = tile.fragment : !sum
    tile.parallel (%i, %j) in (128, 64) layout(#accumulator) {
      %row = arith.addi %x, %i : index
      %value = tile.load %sum[%i, %j] : !sum
      tile.atomic max %value, %C[%row, %j] : !C
    }
  }
  return
}
