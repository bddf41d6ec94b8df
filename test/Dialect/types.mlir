// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

#boxes = #tile.shared_layout<[32:d1*1, 8:d0*1], swizzle = 64>
#threads = #tile.fragment_layout<registers = [], threads = [32:d0*1]>

// CHECK-LABEL: @shared
// CHECK-SAME: (!tile.shared<128x32xf16>, !tile.shared<?x8x?xbf16>, !tile.shared<8x32xf16, #shared>)
func.func private @shared(!tile.shared<128x32xf16>, !tile.shared<?x8x?xbf16>,
                          !tile.shared<8x32xf16, #boxes>)

// A layout may reach past its tile.
// CHECK-LABEL: @fragment
// CHECK-SAME: (!tile.fragment<64x?xf32>, !tile.fragment<32xf32, #fragment>, !tile.fragment<20xf32, #fragment>)
func.func private @fragment(!tile.fragment<64x?xf32>, !tile.fragment<32xf32, #threads>,
                            !tile.fragment<20xf32, #threads>)

// CHECK-LABEL: @integers
// CHECK-SAME: (!tile.shared<1xi8>, !tile.shared<1xi16>, !tile.fragment<1xi32>, !tile.fragment<1xi64>)
func.func private @integers(!tile.shared<1xi8>, !tile.shared<1xi16>,
                            !tile.fragment<1xi32>, !tile.fragment<1xi64>)

// CHECK-LABEL: @small_floats
// CHECK-SAME: (!tile.shared<16xf8E4M3FN>, !tile.fragment<16xf8E5M2>)
func.func private @small_floats(!tile.shared<16xf8E4M3FN>, !tile.fragment<16xf8E5M2>)

// CHECK-LABEL: @local
// CHECK-SAME: (!tile.local<1xf32>, !tile.local<4x?xi8>)
func.func private @local(!tile.local<1xf32>, !tile.local<4x?xi8>)

// The highest rank, and the most elements.
// CHECK-LABEL: @largest
// CHECK-SAME: (!tile.shared<8x8x8x8x8x8x8x8xi8>)
func.func private @largest(!tile.shared<8x8x8x8x8x8x8x8xi8>)

// CHECK-LABEL: @ring
// CHECK-SAME: (!tile.ring<1 x [!tile.shared<8xf32>]>,
// CHECK-SAME: !tile.ring<64 x [!tile.shared<8xf32>, !tile.shared<8x32xf16, #shared>]>)
func.func private @ring(!tile.ring<1 x [!tile.shared<8xf32>]>,
                        !tile.ring<64 x [!tile.shared<8xf32>, !tile.shared<8x32xf16, #boxes>]>)

// CHECK-LABEL: @signal
// CHECK-SAME: (!tile.signal)
func.func private @signal(!tile.signal)

// CHECK-LABEL: @tensor_map
// CHECK-SAME: (!tile.tensor_map<1x128x64xf16, swizzle = 128>, !tile.tensor_map<16xi32, swizzle = 0>)
func.func private @tensor_map(!tile.tensor_map<1x128x64xf16, swizzle = 128>,
                              !tile.tensor_map<16xi32, swizzle = 0>)
