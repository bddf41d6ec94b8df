// RUN: tile-opt %s --tile-defer-sums --mlir-disable-threading --remarks-filter-missed=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=MISSED --implicit-check-not=remark: < %t

#accumulator = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8, 8:d1*8],
                                     threads = [4:d1*2, 8:d0*1, 8:d0*16]>
#rows = #tile.fragment_layout<registers = [2:d0*8], threads = [4:replica, 8:d0*1, 8:d0*16]>
!sum = !tile.fragment<128x64xf32, #accumulator>
!row = !tile.fragment<128x1xf32, #rows>
!total = !tile.fragment<128xf32, #rows>

// Each of a row's four lanes has a column of its own.
// CHECK-LABEL: @deferred
// CHECK: tile.fill %{{.*}} : !tile.fragment<128xf32
// CHECK: tile.fill %[[PARTS:.*]], %{{.*}} : !tile.fragment<128x4xf32
// CHECK: scf.for
// CHECK-NEXT: tile.warp_reduce {{.*}} to !tile.fragment<128x4xf32
// CHECK-NEXT: tile.parallel {{.*}} in (128, 4)
// CHECK: tile.store %{{.*}}, %[[PARTS]]
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: tile.warp_reduce add %[[PARTS]]
func.func @deferred(%n: index, %factor: f32, %Y: memref<?xf32>) {
  %zero = arith.constant 0.0 : f32
  tile.launch (%x) in (%n) threads(256) {
    %scores = tile.fragment : !sum
    %row = tile.fragment : !row
    %total = tile.fragment : !total
    tile.fill %total, %zero : !total
    scf.for %k = %x to %n step %n {
      tile.warp_reduce add %scores along 1 to %row : !sum to !row
      tile.parallel (%i) in (128) layout(#rows) {
        %c0 = arith.constant 0 : index
        %old = tile.load %total[%i] : !total
        %scaled = arith.mulf %old, %factor fastmath<reassoc> : f32
        %term = tile.load %row[%i, %c0] : !row
        %new = arith.addf %scaled, %term : f32
        tile.store %new, %total[%i] : !total
      }
    }
    tile.copy %total to %Y[%x] : !total to memref<?xf32>
  }
  return
}

// CHECK-LABEL: @strict
// CHECK-NOT: 128x4
func.func @strict(%n: index, %factor: f32, %Y: memref<?xf32>) {
  %zero = arith.constant 0.0 : f32
  tile.launch (%x) in (%n) threads(256) {
    %scores = tile.fragment : !sum
    %row = tile.fragment : !row
    %total = tile.fragment : !total
    tile.fill %total, %zero : !total
    scf.for %k = %x to %n step %n {
      tile.warp_reduce add %scores along 1 to %row : !sum to !row
      tile.parallel (%i) in (128) layout(#rows) {
        %c0 = arith.constant 0 : index
        %old = tile.load %total[%i] : !total
        // MISSED: :[[@LINE+1]]:{{.*}} remark: {{.*}}because this 'arith.{{.*}}' does not allow 'reassoc'
        %scaled = arith.mulf %old, %factor : f32
        %term = tile.load %row[%i, %c0] : !row
        %new = arith.addf %scaled, %term : f32
        tile.store %new, %total[%i] : !total
      }
    }
    tile.copy %total to %Y[%x] : !total to memref<?xf32>
  }
  return
}

// Each lane would count the start, or the addend, once.
func.func @not_from_zero(%n: index, %factor: f32, %Y: memref<?xf32>) {
  %zero = arith.constant 0.0 : f32
  tile.launch (%x) in (%n) threads(256) {
    %scores = tile.fragment : !sum
    %row = tile.fragment : !row
    %total = tile.fragment : !total
    tile.fill %total, %factor : !total
    scf.for %k = %x to %n step %n {
      tile.warp_reduce add %scores along 1 to %row : !sum to !row
      tile.parallel (%i) in (128) layout(#rows) {
        %c0 = arith.constant 0 : index
        %old = tile.load %total[%i] : !total
        %scaled = arith.mulf %old, %factor fastmath<reassoc> : f32
        %term = tile.load %row[%i, %c0] : !row
        %new = arith.addf %scaled, %term : f32
        tile.store %new, %total[%i] : !total
      }
    }
    tile.copy %total to %Y[%x] : !total to memref<?xf32>
  }
  return
}

func.func @not_linear(%n: index, %factor: f32, %Y: memref<?xf32>) {
  %zero = arith.constant 0.0 : f32
  tile.launch (%x) in (%n) threads(256) {
    %scores = tile.fragment : !sum
    %row = tile.fragment : !row
    %total = tile.fragment : !total
    tile.fill %total, %zero : !total
    scf.for %k = %x to %n step %n {
      tile.warp_reduce add %scores along 1 to %row : !sum to !row
      tile.parallel (%i) in (128) layout(#rows) {
        %c0 = arith.constant 0 : index
        %old = tile.load %total[%i] : !total
        %scaled = arith.addf %old, %factor fastmath<reassoc> : f32
        %term = tile.load %row[%i, %c0] : !row
        %new = arith.addf %scaled, %term : f32
        tile.store %new, %total[%i] : !total
      }
    }
    tile.copy %total to %Y[%x] : !total to memref<?xf32>
  }
  return
}
