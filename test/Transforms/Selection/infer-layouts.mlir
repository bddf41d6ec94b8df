// RUN: tile-opt %s --tile-infer-layouts --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-local-scope | FileCheck %s

#columns = #tile.fragment_layout<registers = [32:d0*2], threads = [64:d1*1, 2:d0*1]>
!s = !tile.shared<64x64xf16>
!f = !tile.fragment<64x64xf32>
!half = !tile.fragment<64x64xf16>
!given = !tile.fragment<64x64xf32, #columns>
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
// CHECK: tile.parallel {{.*}} in (64) layout([[ROW]])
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
    // Only the first replica runs a loop that updates memory.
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
// CHECK: tile.fragment : {{.*}}registers = [4:d1*1, 4:d0*8], threads = [16:d1*4, 8:d0*1]
// CHECK: tile.fragment : {{.*}}registers = [8:d1*1, 4:d0*16], threads = [8:d1*8, 16:d0*1]
// CHECK: tile.parallel {{.*}}registers = [16:d0*1], threads = [128:d0*16]
// But it takes no more than the tensor's alignment allows at once.
// CHECK: tile.parallel {{.*}}registers = [2:d0*1, 8:d0*256], threads = [128:d0*2]
func.func @coalesced(%H: memref<?x?xf16> {tile.alignment = 16}, %B: memref<?xi8> {tile.alignment = 16},
                     %Odd: memref<?xi8> {tile.alignment = 2}, %n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %filled = tile.fragment : !tile.fragment<32x64xf32>
    %loaded = tile.fragment : !f
    tile.fill %filled, %v : !tile.fragment<32x64xf32>
    tile.copy %H[%x, %x] to %loaded : memref<?x?xf16> to !f
    tile.parallel (%i) in (2048) {
      %byte = tile.load %B[%i] : memref<?xi8>
    }
    tile.parallel (%i) in (2048) {
      %byte = tile.load %Odd[%i] : memref<?xi8>
    }
  }
  return
}

// Only the fragment that is used in two ways gets a layout conversion.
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
    // expected-remark @+1 {{fragment goes through shared memory here, because other threads hold the elements that are used}}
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
// CHECK: tile.store %{{.*}}, %[[DETOUR]]
// CHECK-NEXT: }
// CHECK-NEXT: tile.copy %[[DETOUR]] to %[[F]]
func.func @partial_write(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !row
    // expected-remark @+1 {{fragment goes through shared memory here, because its store is not indexed by every variable of the loop}}
    tile.parallel (%i) in (32) {
      %at = arith.xori %i, %x : index
      tile.store %v, %f[%at] : !row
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
    // expected-remark @+1 {{fragment goes through shared memory here}}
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
    // expected-remark @+1 {{fragment goes through shared memory here}}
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

// A row of an accumulator lies within one warp, so its reduction needs no shared memory.
// CHECK-LABEL: @reduction_in_warps
// CHECK-NOT: tile.shared : !tile.shared<64x1
// CHECK: tile.fragment : !tile.fragment<64xf32, {{.*}}registers = [2:d0*8], threads = [4:replica, 8:d0*1, 4:d0*16]
// CHECK: tile.warp_reduce max abs %{{.*}} along 1 to %[[PARTIAL:[0-9]+]] {{.*}} to !tile.fragment<64x1xf32
// CHECK-NEXT: tile.parallel
// CHECK: tile.load %[[PARTIAL]]
// CHECK-NEXT: tile.store
func.func @reduction_in_warps(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    %largest = tile.fragment : !row
    tile.gemm %a, %a into %sum using(#wide) : !s, !s into !f
    tile.reduce max abs %sum along 1 into %largest clear : !f into !row
  }
  return
}

// A column lies in four warps, whose results meet in shared memory and join the old value.
// CHECK-LABEL: @reduction_across_warps
// CHECK: tile.warp_reduce add %{{.*}} along 0 to %[[PARTIAL:[0-9]+]] {{.*}} to !tile.fragment<4x64xf32
// CHECK-NEXT: tile.copy %[[PARTIAL]] to %[[PARTS:[0-9]+]]
// CHECK-NEXT: tile.parallel
// CHECK-NEXT: tile.load %[[TOTAL:[0-9]+]]
// CHECK-COUNT-4: tile.load %[[PARTS]]
// CHECK-NEXT: arith.addf
// CHECK-NEXT: tile.store %{{.*}}, %[[TOTAL]]
func.func @reduction_across_warps(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    %total = tile.fragment : !row
    tile.gemm %a, %a into %sum using(#wide) : !s, !s into !f
    tile.reduce add %sum along 0 into %total : !f into !row
  }
  return
}

// CHECK-LABEL: @reduction_of_shared_tile
// CHECK: tile.copy %{{.*}} to %[[REGISTERS:[0-9]+]] : !tile.shared<64x64xf16
// CHECK-NEXT: tile.warp_reduce add %[[REGISTERS]]
func.func @reduction_of_shared_tile(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %total = tile.fragment : !row
    tile.reduce add %a along 1 into %total clear : !s into !row
  }
  return
}

// An accumulator holds the elements that the next gemm needs of A, but not of A transposed.
// CHECK-LABEL: @accumulator_as_operand
// CHECK: tile.fragment : !tile.fragment<64x64xf32
// CHECK: %[[HALF:.*]] = tile.fragment : !tile.fragment<64x64xf16
// CHECK: tile.gemm %[[HALF]],
// CHECK-NEXT: tile.copy %[[HALF]] to %[[COPY:[0-9]+]]
// CHECK-NEXT: tile.gemm %[[COPY]],
func.func @accumulator_as_operand(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    %half = tile.fragment : !half
    tile.gemm %a, %a into %sum using(#wide) : !s, !s into !f
    tile.copy %sum to %half : !f to !half
    tile.gemm %half, %a into %sum using(#wide) : !half, !s into !f
    // expected-remark @+1 {{gemm copies its fragment operand to shared memory, because the 64x64xf16 fragment needs a layout conversion}}
    tile.gemm %half, %a into %sum transpose_a using(#wide) : !half, !s into !f
  }
  return
}

// An operand that has no other tie takes its instruction's layout.
// CHECK-LABEL: @operand
// CHECK: tile.fragment : !tile.fragment<64x64xf16, {{.*}}registers = [2:d1*1, 2:d0*8, 8:d1*8], threads = [4:d1*2, 8:d0*1, 4:d0*16]
func.func @operand(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    %half = tile.fragment : !half
    tile.gemm %half, %a into %sum using(#wide) : !half, !s into !f
  }
  return
}

// The author's layouts stay, and spread.
// CHECK-LABEL: @given_layouts
// CHECK: tile.shared : {{.*}}<[8:d0*1, 64:d1*1], swizzle = 0>
// CHECK-COUNT-3: tile.fragment : {{.*}}registers = [32:d0*2], threads = [64:d1*1, 2:d0*1]
func.func @given_layouts(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !tile.shared<8x64xf32, #tile.shared_layout<[8:d0*1, 64:d1*1], swizzle = 0>>
    %given = tile.fragment : !given
    %copied = tile.fragment : !f
    %stored = tile.fragment : !f
    tile.copy %given to %copied : !given to !f
    tile.parallel (%i, %j) in (64, 64) layout(#columns) {
      tile.store %v, %stored[%i, %j] : !f
    }
  }
  return
}

// CHECK-LABEL: @given_accumulator
// CHECK: tile.fragment : {{.*}}threads = [4:d1*2, 8:d0*1, 4:d0*16]
func.func @given_accumulator(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    // expected-remark @+1 {{must have the layout in which wgmma accumulates, so the given one is ignored}}
    %sum = tile.fragment : !given
    tile.gemm %a, %a into %sum using(#wide) : !s, !s into !given
  }
  return
}

// A tile is cut into boxes at every column where a slice of it may start.
// CHECK-LABEL: @slice
// CHECK: tile.shared : {{.*}}<[16:d1*1, 64:d0*1, 8:d1*16], swizzle = 32>
// CHECK: tile.slice {{.*}} to !tile.shared<64x64xf16, {{.*}}<[16:d1*1, 64:d0*1, 8:d1*16], swizzle = 32>
func.func @slice(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %whole = tile.shared : !tile.shared<64x128xf16>
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    %part = tile.slice %whole[%c0, %c16] : !tile.shared<64x128xf16> to !s
    tile.gemm %part, %a into %sum using(#wide) : !s, !s into !f
  }
  return
}

// CHECK-LABEL: @atomic_on_fragment
// CHECK: tile.copy %[[F:[0-9]+]] to %[[DETOUR:[0-9]+]]
// CHECK-NEXT: tile.parallel
// CHECK-NEXT: tile.atomic add %{{.*}}, %[[DETOUR]]
// CHECK-NEXT: }
// CHECK-NEXT: tile.copy %[[DETOUR]] to %[[F]]
func.func @atomic_on_fragment(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !row
    // expected-remark @+1 {{fragment goes through shared memory here, because an atomic cannot update registers}}
    tile.parallel (%i) in (64) {
      %old = tile.atomic add %v, %f[%x] : !row
    }
  }
  return
}

// CHECK-LABEL: @long_loop
// CHECK: tile.copy %{{.*}} to %[[DETOUR:[0-9]+]]
// CHECK-NEXT: tile.parallel
// CHECK-NEXT: tile.load %[[DETOUR]]
func.func @long_loop(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !row
    // expected-remark @+1 {{fragment goes through shared memory here, because the loop gives each thread 2048 iterations, and at most 1024 are unrolled}}
    tile.parallel (%i, %j) in (4096, 64) {
      %v = tile.load %f[%j] : !row
    }
  }
  return
}

// -----

func.func @huge_fragment(%n: index) {
  tile.launch (%x) in (%n) threads(32) {
    // expected-error @+1 {{gives each thread 2048 elements in registers, but the limit is 1024; use a smaller tile or more threads}}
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

// -----

func.func @threads_left(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-split-threads to run first}}
    tile.threads (%t) {}
  }
  return
}

// -----

func.func @grid_barrier_left(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-split-grid to run first}}
    tile.sync_grid
  }
  return
}

// -----

func.func @view_left(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    // expected-error @+1 {{needs --tile-fold-views to run first}}
    %b = tile.view %a : !tile.shared<8xf32> to !tile.shared<8xi32>
  }
  return
}

// -----

func.func @shorthand_left(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    // expected-error @+1 {{needs --tile-expand-shorthands to run first}}
    tile.print "a" (%a : !tile.shared<8xf32>)
  }
  return
}
