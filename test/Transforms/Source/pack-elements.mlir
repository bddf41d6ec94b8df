// RUN: tile-opt %s --tile-pack-elements --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=xi4 --implicit-check-not=f4E2M1FN

!bytes = memref<8x32xi8>
!nibbles = memref<8x64xi4>

// The pad value fills both halves of its byte.
// CHECK-LABEL: @load
// CHECK: %[[T:.*]] = tile.tensor_at {{.*}} to memref<8x32xi8>
// CHECK: %[[COLUMN:.*]] = arith.divui %arg1, %c2
// CHECK-NEXT: %[[BYTE:.*]] = tile.load %[[T]][%{{.*}}, %[[COLUMN]]] pad(51 : i8)
// CHECK-NEXT: %[[LOW:.*]] = arith.shrui %[[BYTE]]
// CHECK-NEXT: arith.trunci %[[LOW]] : i8 to i4
func.func @load(%B: !bytes, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %T = tile.tensor_at %B : !bytes to !nibbles
    %v = tile.load %T[%x, %n] pad(3 : i4) : !nibbles
  }
  return
}

// The shared tile is written only in pairs, so it is packed, and the loop moves whole bytes.
// CHECK-LABEL: @packed_tile
// CHECK: tile.shared : !tile.shared<8x32xi8>
// CHECK-NEXT: tile.parallel {{.*}} in (8, 32)
// CHECK: %[[BYTE:.*]] = tile.load
// CHECK-NOT: tile.load
// CHECK: tile.store %[[BYTE]], {{.*}} : !tile.shared<8x32xi8>
func.func @packed_tile(%B: !bytes, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %T = tile.tensor_at %B : !bytes to !nibbles
    %a = tile.shared : !tile.shared<8x64xi4>
    tile.parallel (%i, %j) in (8, 64) {
      %v = tile.load %T[%i, %j] : !nibbles
      tile.store %v, %a[%i, %j] : !tile.shared<8x64xi4>
    }
  }
  return
}

// A lone store leaves a tile with a byte for each element. Two iterations become one,
// which stores a whole byte.
// CHECK-LABEL: @neighbours
// CHECK: tile.shared : !tile.shared<8x64xi8>
// CHECK-NEXT: tile.parallel {{.*}} in (8, 32)
// CHECK-COUNT-2: tile.load
// CHECK: %[[BYTE:.*]] = arith.ori
// CHECK: tile.store %[[BYTE]], {{.*}} : memref<8x32xi8>
// CHECK-NEXT: }
func.func @neighbours(%B: !bytes, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %T = tile.tensor_at %B : !bytes to !nibbles
    %a = tile.shared : !tile.shared<8x64xi4>
    tile.parallel (%i, %j) in (8, 64) {
      %v = tile.load %a[%i, %j] : !tile.shared<8x64xi4>
      tile.store %v, %T[%i, %j] : !nibbles
    }
    %five = arith.constant 5 : i4
    tile.store %five, %a[%x, %x] : !tile.shared<8x64xi4>
  }
  return
}

// CHECK-LABEL: @lone_store
// CHECK: tile.atomic and
// CHECK: tile.atomic or
// CHECK-NOT: tile.store
func.func @lone_store(%B: !bytes, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %T = tile.tensor_at %B : !bytes to !nibbles
    %v = arith.constant 5 : i4
    // expected-remark @below {{this store of 4 bits takes two atomics}}
    tile.store %v, %T[%x, %n] : !nibbles
  }
  return
}

// CHECK-LABEL: @sizes_and_strides
// CHECK: %[[STRIDE:.*]] = arith.divui %arg2, %c2
// CHECK: %[[COLUMNS:.*]] = arith.divui %arg1, %c2
// CHECK-NEXT: sizes(%arg3, %[[COLUMNS]]) strides(%[[STRIDE]]) : i64 to memref<?x?xi8, strided<[?, 1]>>
func.func @sizes_and_strides(%address: i64, %n: index, %stride: index) {
  tile.launch (%x) in (%n) threads(128) {
    %T = tile.tensor_at %address sizes(%x, %n) strides(%stride) : i64 to memref<?x?xi4, strided<[?, 1]>>
  }
  return
}

// Rounding adds a large power of two, and widening rescales the bits.
// CHECK-LABEL: @floats
// CHECK: math.fma
// CHECK: %[[SMALL:.*]] = arith.bitcast {{.*}} : i32 to f32
// CHECK: arith.mulf %[[SMALL]]
func.func @floats(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %narrow = arith.truncf %v : f32 to f4E2M1FN
    %wide = arith.extf %narrow : f4E2M1FN to f32
  }
  return
}

// -----

func.func @odd_rows(%address: i64, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @below {{needs dense rows of 4-bit elements that start and end at whole bytes}}
    %T = tile.tensor_at %address : i64 to memref<8x7xi4>
  }
  return
}

// -----

// expected-error @below {{only a kernel can have a tensor of 4-bit elements; pass its bytes}}
func.func @argument(%T: memref<8xi4>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %v = tile.load %T[%x] : memref<8xi4>
  }
  return
}

// -----

func.func @other_tile_op(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xi4>
    // expected-error @below {{cannot take 4-bit elements; use their bytes}}
    tile.print "a" (%a : !tile.shared<8xi4>)
  }
  return
}
