// RUN: tile-opt %s --tile-pipeline=until=gpu --verify-diagnostics | FileCheck %s

!T = memref<?x1024xf32>

// The mask is the same for a whole row, so there is no narrow arm.
// CHECK-LABEL: gpu.func @masked_rows
// CHECK-NOT: memref.store
// CHECK-COUNT-2: vector.store {{.*}} vector<4xf32>
// CHECK-NOT: memref.store
// CHECK: gpu.return
func.func @masked_rows(%Y: !T, %n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i, %j) in (2, 512) {
      %wanted = arith.cmpi ult, %i, %n : index
      scf.if %wanted {
        tile.store %v, %Y[%i, %j] : !T
      }
    }
  }
  return
}

// A run whose iterations disagree goes element by element.
// CHECK-LABEL: gpu.func @masked_columns
// CHECK: vector.store {{.*}} vector<4xf32>
// CHECK: } else {
// CHECK-COUNT-4: memref.store
func.func @masked_columns(%Y: !T, %n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%j) in (512) {
      %wanted = arith.cmpi ult, %j, %n : index
      scf.if %wanted {
        tile.store %v, %Y[%x, %j] : !T
      }
    }
  }
  return
}

// Two iterations of two stores make one vector.
// CHECK-LABEL: gpu.func @interleaved
// CHECK: vector.from_elements %[[EVEN:[a-z0-9]*]], %[[ODD:[a-z0-9]*]], %[[EVEN]], %[[ODD]]
// CHECK-NOT: memref.store
// CHECK: gpu.return
func.func @interleaved(%Y: !T, %n: index, %even: f32, %odd: f32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%j) in (256) {
      %first = arith.muli %j, %c2 : index
      %second = arith.addi %first, %c1 : index
      tile.store %even, %Y[%x, %first] : !T
      tile.store %odd, %Y[%x, %second] : !T
    }
  }
  return
}

// CHECK-LABEL: gpu.func @sums
// CHECK: llvm.atomicrmw fadd {{.*}} vector<4xf32>
func.func @sums(%Y: !T, %n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%j) in (512) {
      %old = tile.atomic add %v, %Y[%x, %j] : !T
    }
  }
  return
}

func.func @every_other(%Y: memref<?xf32>, %n: index, %v: f32) {
  %c2 = arith.constant 2 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%j) in (4096) {
      %at = arith.muli %j, %c2 : index
      // expected-remark @+1 {{store moves one element at a time, because its last index is not known to rise by one}}
      tile.store %v, %Y[%at] : memref<?xf32>
    }
  }
  return
}
