// RUN: tile-opt %s --tile-infer-layouts --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-local-scope | FileCheck %s

!s = !tile.shared<64x64xf16>
!f = !tile.fragment<64x64xf32>
!half = !tile.fragment<64x64xf16>
!row = !tile.fragment<64xf32>
#wide = #tile.instruction<"wgmma", n = 64, rows = 1, columns = 1>
#narrow = #tile.instruction<"wgmma", n = 32, rows = 1, columns = 2>

// The instruction's layout spreads through a loop, and through a copy that becomes one.
// CHECK-LABEL: @accumulator
// CHECK: tile.fragment : !tile.fragment<64x64xf32, [[LAYOUT:#tile.fragment_layout<registers = \[2:d1\*1, 2:d0\*8, 8:d1\*8\], threads = \[4:d1\*2, 8:d0\*1, 4:d0\*16\]>]]>
// CHECK-NEXT: tile.fragment : !tile.fragment<64x64xf32, [[LAYOUT]]>
// CHECK-NEXT: tile.fragment : !tile.fragment<64x64xf16, [[LAYOUT]]>
// CHECK: tile.parallel {{.*}} layout([[LAYOUT]])
// CHECK: tile.parallel {{.*}} layout([[LAYOUT]])
// CHECK-NEXT: tile.load
// CHECK-NEXT: arith.truncf
// CHECK-NEXT: tile.store
func.func @accumulator(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    %other = tile.fragment : !f
    %half = tile.fragment : !half
    tile.gemm %a, %a into %sum using(#wide) : !s, !s into !f
    tile.parallel (%i, %j) in (64, 64) {
      %v = tile.load %sum[%i, %j] : !f
      tile.store %v, %other[%i, %j] : !f
    }
    tile.copy %other to %half : !f to !half
  }
  return
}

// A loop that visits the accumulator transposed takes its layout transposed.
// CHECK-LABEL: @transposed_loop
// CHECK: tile.parallel {{.*}}registers = [2:d0*1, 2:d1*8, 8:d0*8], threads = [4:d0*2, 8:d1*1, 4:d1*16]
func.func @transposed_loop(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    tile.gemm %a, %a into %sum using(#wide) : !s, !s into !f
    tile.parallel (%i, %j) in (64, 64) {
      %v = tile.load %sum[%j, %i] : !f
    }
  }
  return
}

// Each thread that holds part of a row holds that row's scale, though its loop comes first.
// CHECK-LABEL: @broadcast
// CHECK: tile.fragment : !tile.fragment<64xf32, [[ROW:#tile.fragment_layout<registers = \[2:d0\*8\], threads = \[4:replica, 8:d0\*1, 4:d0\*16\]>]]>
// CHECK: tile.parallel {{.*}} in (64) layout([[ROW]])
// CHECK: tile.parallel {{.*}} in (64) layout(#tile.fragment_layout<registers = [], threads = [128:d0*1]>)
func.func @broadcast(%T: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    %scale = tile.fragment : !row
    tile.parallel (%i) in (64) {
      %v = tile.load %T[%i] : memref<?xf32>
      tile.store %v, %scale[%i] : !row
    }
    tile.gemm %a, %a into %sum using(#wide) : !s, !s into !f
    tile.parallel (%i, %j) in (64, 64) {
      %v = tile.load %scale[%i] : !row
      tile.store %v, %sum[%i, %j] : !f
    }
    // Replicas would race to update memory, so this loop gets a layout without them.
    // expected-remark @+1 {{a fragment goes through shared memory here}}
    tile.parallel (%i) in (64) {
      %v = tile.load %scale[%i] : !row
      %old = tile.load %T[%i] : memref<?xf32>
      %new = arith.addf %old, %v : f32
      tile.store %new, %T[%i] : memref<?xf32>
    }
  }
  return
}

// Without a gemm, a thread takes 16 bytes of the narrowest element type at a time.
// CHECK-LABEL: @coalesced
// CHECK: tile.fragment : {{.*}}registers = [4:d1*1, 8:d0*8], threads = [16:d1*4, 8:d0*1]
// CHECK: tile.fragment : {{.*}}registers = [8:d1*1, 4:d0*16], threads = [8:d1*8, 16:d0*1]
// CHECK: tile.parallel {{.*}}registers = [16:d0*1], threads = [128:d0*16]
func.func @coalesced(%H: memref<?x?xf16>, %B: memref<?xi8>, %n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %filled = tile.fragment : !f
    %loaded = tile.fragment : !f
    tile.fill %filled, %v : !f
    tile.copy %H[%x, %x] to %loaded : memref<?x?xf16> to !f
    tile.parallel (%i) in (2048) {
      %byte = tile.load %B[%i] : memref<?xi8>
    }
  }
  return
}

// Only the fragment that is used in two ways takes the detour.
// CHECK-LABEL: @read_conflict
// CHECK: %[[DETOUR:.*]] = tile.shared : !tile.shared<64x64xf32, #tile.shared_layout
// CHECK-NEXT: %[[F:.*]] = tile.fragment
// CHECK-NEXT: %[[G:.*]] = tile.fragment
// CHECK-NEXT: tile.copy %[[F]] to %[[DETOUR]]
// CHECK-NEXT: tile.parallel
// CHECK-COUNT-2: tile.load %[[DETOUR]]
// CHECK: tile.store %{{.*}}, %[[G]]
// CHECK-NOT: tile.copy
func.func @read_conflict(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    %g = tile.fragment : !f
    // expected-remark @+1 {{a fragment goes through shared memory here, because other threads hold the elements that are used}}
    tile.parallel (%i, %j) in (64, 64) {
      %v = tile.load %f[%i, %j] : !f
      %w = tile.load %f[%j, %i] : !f
      %total = arith.addf %v, %w : f32
      tile.store %total, %g[%i, %j] : !f
    }
  }
  return
}

// A loop over half of a fragment must keep the other half.
// CHECK-LABEL: @partial_write
// CHECK: %[[DETOUR:.*]] = tile.shared
// CHECK-NEXT: %[[F:.*]] = tile.fragment
// CHECK-NEXT: tile.copy %[[F]] to %[[DETOUR]]
// CHECK-NEXT: tile.parallel
// CHECK-NEXT: tile.store %{{.*}}, %[[DETOUR]]
// CHECK-NEXT: }
// CHECK-NEXT: tile.copy %[[DETOUR]] to %[[F]]
func.func @partial_write(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !row
    // expected-remark @+1 {{a fragment goes through shared memory here}}
    tile.parallel (%i) in (32) {
      tile.store %v, %f[%i] : !row
    }
  }
  return
}

// A fragment that is overwritten whole is only copied back.
// CHECK-LABEL: @whole_write
// CHECK: %[[DETOUR:.*]] = tile.shared : !tile.shared<64x64xf32
// CHECK-NOT: tile.copy
// CHECK-COUNT-2: tile.store %{{.*}}, %[[DETOUR]]
// CHECK-NEXT: }
// CHECK-NEXT: tile.copy %[[DETOUR]] to
func.func @whole_write(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %f = tile.fragment : !f
    %g = tile.fragment : !f
    tile.gemm %a, %a into %f using(#wide) : !s, !s into !f
    // expected-remark @+1 {{a fragment goes through shared memory here}}
    tile.parallel (%i, %j) in (64, 64) {
      %v = tile.load %f[%i, %j] : !f
      tile.store %v, %g[%i, %j] : !f
      tile.store %v, %g[%j, %i] : !f
    }
  }
  return
}

// Outside a parallel loop, every thread needs the element.
// CHECK-LABEL: @single_element
// CHECK: tile.copy %{{.*}} to %[[DETOUR:[a-z0-9_]+]]
// CHECK-NEXT: tile.load %[[DETOUR]]
func.func @single_element(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !row
    // expected-remark @+1 {{a fragment goes through shared memory here}}
    %v = tile.load %f[%x] : !row
  }
  return
}

// No instruction may start in the middle of a swizzle's span.
// CHECK-LABEL: @operands
// CHECK: tile.shared : {{.*}}<[64:d1*1, 64:d0*1], swizzle = 128>
// CHECK-NEXT: tile.shared : {{.*}}<[32:d1*1, 64:d0*1, 2:d1*32], swizzle = 64>
// CHECK-NEXT: tile.shared : {{.*}}<[64:d1*1, 64:d0*1], swizzle = 128>
func.func @operands(%n: index) {
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared : !s
    %b = tile.shared : !s
    %transposed = tile.shared : !s
    %sum = tile.fragment : !f
    tile.gemm %a, %b into %sum using(#narrow) : !s, !s into !f
    tile.gemm %b, %transposed into %sum transpose_b using(#narrow) : !s, !s into !f
  }
  return
}

// Other tiles are swizzled if their rows allow it, and else row-major.
// CHECK-LABEL: @other_shared_tiles
// CHECK: <[32:d1*1, 8:d0*1, 2:d1*32], swizzle = 128>
// CHECK-NEXT: <[16:d1*1, 8:d0*1, 3:d1*16], swizzle = 32>
// CHECK-NEXT: <[24:d1*1, 8:d0*1], swizzle = 0>
// CHECK-NEXT: <[64:d1*1, 7:d0*1], swizzle = 0>
func.func @other_shared_tiles(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8x64xf32>
    %b = tile.shared : !tile.shared<8x48xf16>
    %c = tile.shared : !tile.shared<8x24xf16>
    %d = tile.shared : !tile.shared<7x64xf16>
  }
  return
}

// -----

func.func @huge_fragment(%n: index) {
  tile.launch (%x) in (%n) threads(32) {
    // expected-error @+1 {{gives each thread 2048 elements, but the limit is 1024; use a smaller tile or more threads}}
    %f = tile.fragment : !tile.fragment<256x256xf32>
  }
  return
}

// -----

func.func @not_specialized(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-specialize to run first}}
    %f = tile.fragment(%n) : !tile.fragment<?xf32>
  }
  return
}
