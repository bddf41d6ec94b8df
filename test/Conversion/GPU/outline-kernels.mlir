// RUN: tile-opt %s --tile-outline-kernels --split-input-file --verify-diagnostics | FileCheck %s

!A = memref<?x64xf16, strided<[?, ?], offset: ?>>
!s = !tile.shared<8x8xf16, #tile.shared_layout<[8:d1*1, 8:d0*1], swizzle = 0>>
!map = !tile.tensor_map<8x8xf16, swizzle = 0>

// Pointers come first, then open sizes and strides, scalars and maps. Aligned rows are dense.
// CHECK-LABEL: func.func @parameters
// CHECK-SAME: (%[[A:[a-z0-9_]+]]: {{.*}}, %[[MAP:[a-z0-9_]+]]: {{.*}}, %[[V:[a-z0-9_]+]]: f16, %[[N:[a-z0-9_]+]]: index)
// CHECK: %[[SIZES:[a-z0-9_]+]]:2, %[[STRIDES:[a-z0-9_]+]]:2 = memref.extract_strided_metadata %[[A]]
// CHECK: tile.launch_kernel @kernels::@parameters_kernel grid(%[[N]], %[[N]]) threads 96 shared_bytes 128 min_registers 0
// CHECK-SAME: (%[[A]], %[[SIZES]]#0, %[[STRIDES]]#0, %[[V]], %[[MAP]] :

// CHECK: gpu.module @kernels
// CHECK-NEXT: gpu.func @parameters_kernel(%[[ADDRESS:[a-z0-9_]+]]: memref<0xf16> {tile.alignment = 16 : i64},
// CHECK-SAME: %[[ROWS:[a-z0-9_]+]]: index, %[[STRIDE:[a-z0-9_]+]]: index, %[[V:[a-z0-9_]+]]: f16, %{{[a-z0-9_]+}}: !tile.tensor_map
// CHECK-SAME: kernel attributes {known_block_size = array<i32: 96, 1, 1>}
// CHECK-NEXT: %[[A:.*]] = memref.reinterpret_cast %[[ADDRESS]] to offset: [0], sizes: [%[[ROWS]], 64], strides: [%[[STRIDE]], 1]
// CHECK-NEXT: %[[X:.*]] = gpu.block_id x
// CHECK-NEXT: %[[Y:.*]] = gpu.block_id y
// CHECK: tile.store %[[V]], %[[A]][%[[Y]], %[[X]]]
func.func @parameters(%A: !A {tile.alignment = 16}, %map: !map, %v: f16, %n: index) {
  tile.launch (%x, %y) in (%n, %n) threads(96) attributes {tile.shared_bytes = 128} {
    %s = tile.shared at 0 : !s
    tile.tma_store %s to %map[%x, %y] along [0, 1] async : !s to !map
    tile.store %v, %A[%y, %x] : !A
  }
  return
}

// -----

// The kernel repeats the host's product, which proves the index aligned, but not its quotient.
// It keeps the quotient's range.
// CHECK-LABEL: func.func @arithmetic
// CHECK: %[[QUOTIENT:.*]] = arith.divui
// CHECK: tile.launch_kernel {{.*}}(%[[QUOTIENT]] : index)
// CHECK: gpu.func @arithmetic_kernel(%[[QUOTIENT:.*]]: index {tile.range = array<i64: 0, 2305843009213693951>})
// CHECK: %[[EIGHT:.*]] = arith.constant 8
// CHECK: arith.muli %[[QUOTIENT]], %[[EIGHT]]
func.func @arithmetic(%n: index) {
  %c8 = arith.constant 8 : index
  %quotient = arith.divui %n, %c8 : index
  %aligned = arith.muli %quotient, %c8 : index
  tile.launch (%x) in (%n) threads(128) {
    %at = arith.addi %aligned, %x : index
  }
  return
}

// -----

// A producer adds one warp, or a whole warpgroup if registers are exchanged.
// CHECK-LABEL: func.func @roles
// CHECK: threads 288 shared_bytes 0 min_registers 0
// CHECK: threads 384 shared_bytes 0 min_registers 168
// CHECK: known_block_size = array<i32: 288, 1, 1>
// CHECK: known_block_size = array<i32: 384, 1, 1>
func.func @roles(%n: index) {
  tile.launch (%x) in (%n) threads(256) {
    tile.roles threads [256, 32] kinds [consumer, producer] {}, {}
  }
  tile.launch (%x) in (%n) threads(256) {
    tile.roles threads [256, 32] registers [232, 40] blocks_per_sm 1 kinds [consumer, producer] {}, {}
  }
  return
}

// -----

// Names are distinct identifiers, whatever the function is called.
// CHECK-LABEL: func.func @"2d.add"
// CHECK: gpu.func @tile_2d_add_kernel()
// CHECK: gpu.func @tile_2d_add_kernel_0()
func.func @"2d.add"(%n: index) {
  tile.launch (%x) in (%n) threads(32) {}
  tile.launch (%x) in (%n) threads(32) {}
  return
}

// -----

// CHECK-LABEL: func.func @no_launch
// CHECK-NOT: gpu.module
func.func @no_launch() {
  return
}

// -----

module {
  module {
    func.func @inner_module(%n: index) {
      // expected-error @+1 {{must be in a function of the outermost module}}
      tile.launch (%x) in (%n) threads(32) {}
      return
    }
  }
}

// -----

!s = !tile.shared<8xf32, #tile.shared_layout<[8:d0*1], swizzle = 0>>
!map = !tile.tensor_map<8xf32, swizzle = 0>

func.func @not_awaited(%map: !map, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared at 0 : !s
    // expected-error @+1 {{needs --tile-place-waits to run first}}
    tile.tma_store %a to %map[%x] along [0] : !s to !map
  }
  return
}

// -----

!m = !tile.tensor_map<8xf32, swizzle = 0>

// A map takes 128 bytes, so 32 of them leave no room for a scalar.
func.func @too_many_parameters(%n: index) {
  %maps:32 = builtin.unrealized_conversion_cast to
      !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m,
      !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m
  // expected-error @+1 {{bytes of parameters, but the limit is 4096; use fewer tensors, or 'disable_tma' on some copies}}
  tile.launch (%x) in (%n) threads(128) {
    builtin.unrealized_conversion_cast %n,
        %maps#0, %maps#1, %maps#2, %maps#3, %maps#4, %maps#5, %maps#6, %maps#7,
        %maps#8, %maps#9, %maps#10, %maps#11, %maps#12, %maps#13, %maps#14, %maps#15,
        %maps#16, %maps#17, %maps#18, %maps#19, %maps#20, %maps#21, %maps#22, %maps#23,
        %maps#24, %maps#25, %maps#26, %maps#27, %maps#28, %maps#29, %maps#30, %maps#31 : index,
        !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m,
        !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m to i1
  }
  return
}

// -----

// CHECK-LABEL: func.func @asserted
// CHECK: gpu.func @asserted_kernel(%{{.*}}: i32 {tile.divisor = 4 : i64})
func.func @asserted(%blocks: index, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c12 = arith.constant 12 : i32
  %rest = arith.remsi %n, %c12 : i32
  %divides = arith.cmpi eq, %rest, %c0 : i32
  tile.assert %divides, "n is no multiple of 12"
  tile.launch (%x) in (%blocks) threads(128) {
    tile.print "n" (%n : i32)
  }
  return
}
