// RUN: tile-opt %s --tile-check-source --split-input-file --verify-diagnostics | FileCheck %s

// The host may use any op, and a kernel those that have a lowering.
// CHECK-LABEL: @accepted
// CHECK: math.exp
// CHECK: tile.launch
// CHECK: math.sqrt
// CHECK: tile.store
func.func @accepted(%A: memref<?xf32>, %n: index, %wide: f64) {
  %scale = math.exp %wide : f64
  tile.launch (%x) in (%n) threads(128) {
    %size = memref.dim %A, %n : memref<?xf32>
    %inside = arith.cmpi ult, %x, %size : index
    scf.if %inside {
      %root = math.sqrt %scale : f64
      %narrow = arith.truncf %root : f64 to f32
      tile.store %narrow, %A[%x] : memref<?xf32>
    }
  }
  return
}

// -----

func.func @unstable_op(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{is partly lowered; the pipelines take source programs, and make these choices themselves}}
    tile.barrier
  }
  return
}

// -----

func.func @unstable_host_op(%A: memref<?xf32>) {
  // expected-error @+1 {{is partly lowered}}
  %map = tile.tensor_map %A : memref<?xf32> -> !tile.tensor_map<8xf32, swizzle = 0>
  return
}

// -----

func.func @prefetch_distance(%A: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{is partly lowered}}
    %v = tile.load %A[%x] {tile.prefetch = 1} : memref<?xf32>
  }
  return
}

// -----

func.func @offset(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{is partly lowered}}
    %a = tile.shared at 0 : !tile.shared<8xf32>
  }
  return
}

// -----

#one = #tile.fragment_layout<registers = [], threads = [128:d0*1]>

// Layouts are the author's to give.
// CHECK-LABEL: @layouts
// CHECK: tile.shared : {{.*}} #shared>
// CHECK: tile.fragment : {{.*}} #fragment>
// CHECK: tile.parallel {{.*}} layout(#fragment)
func.func @layouts(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32, #tile.shared_layout<[8:d0*1], swizzle = 0>>
    %f = tile.fragment : !tile.fragment<128xf32, #one>
    tile.parallel (%i) in (128) layout(#one) {}
  }
  return
}

// -----

!whole = !tile.shared<16xf32>
!part = !tile.shared<8xf32, #tile.shared_layout<[8:d0*1], swizzle = 0>>
func.func @layout_of_a_view(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !whole
    // expected-error @+1 {{takes no layout; give one to the allocation}}
    %part = tile.slice %a[%x] : !whole to !part
  }
  return
}

// -----

!s = !tile.shared<64x64xf16>
!f = !tile.fragment<64x64xf32>
#wgmma = #tile.instruction<"wgmma", n = 64, rows = 1, columns = 1>
func.func @instruction(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !s
    %sum = tile.fragment : !f
    // expected-error @+1 {{is partly lowered}}
    tile.gemm %a, %a into %sum using(#wgmma) : !s, !s into !f
  }
  return
}

// -----

func.func @library_function(%v: f32, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{cannot run in a kernel}}
    %y = math.cbrt %v : f32
  }
  return
}

// -----

func.func @rounding_mode(%v: f32, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{cannot run in a kernel}}
    %y = arith.truncf %v toward_zero : f32 to f16
  }
  return
}

// -----

func.func @call(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{cannot run in a kernel}}
    func.call @call(%n) : (index) -> ()
  }
  return
}

// -----

func.func @vector_result(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{uses 'vector<2xf32>'; scalars in a kernel are index, i1, i8, i16, i32, i64, f16, bf16, f32, f64, f8E4M3FN}}
    %y = arith.constant dense<0.0> : vector<2xf32>
  }
  return
}

// -----

func.func @odd_operand(%v: i3, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{uses 'i3'; scalars in a kernel are}}
    %y = arith.extsi %v : i3 to i32
  }
  return
}

// -----

// CHECK-LABEL: @float8_conversions
// CHECK: arith.truncf
// CHECK-NEXT: arith.extf
func.func @float8_conversions(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %small = arith.truncf %v : f32 to f8E5M2
    %wide = arith.extf %small : f8E5M2 to f32
  }
  return
}

// -----

func.func @float8_arithmetic(%n: index, %v: f8E5M2) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{cannot compute with 'f8E5M2'; convert to and from f32}}
    %sum = arith.addf %v, %v : f8E5M2
  }
  return
}

// -----

func.func @float8_from_double(%n: index, %v: f64) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{cannot compute with 'f8E4M3FN'; convert to and from f32}}
    %small = arith.truncf %v : f64 to f8E4M3FN
  }
  return
}

// -----

func.func @wide_function(%n: index, %v: f64) {
  tile.launch (%x) in (%n) threads(32) {
    // expected-error @+1 {{takes f32, f16 or bf16 in a kernel, found 'f64'}}
    %y = math.exp %v : f64
  }
  return
}

// -----

func.func @warp_op_of_no_thread(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{must be inside a 'tile.simt' or a 'tile.threads'}}
    tile.sync_warp
  }
  return
}

// -----

func.func @return_of_no_thread(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{must be inside a 'tile.simt' or a 'tile.threads'}}
    tile.thread_return
  }
  return
}

// -----

func.func @warp_op_of_an_iteration(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      tile.parallel (%i) in (128) {
        // expected-error @+1 {{is in a 'tile.parallel', whose iterations belong to no thread}}
        tile.sync_warp
      }
    }
  }
  return
}

// -----

func.func @named_barrier_outside_simt(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      // expected-error @+1 {{must be inside a 'tile.simt'}}
      tile.sync_group %n threads 128
    }
  }
  return
}

// -----

func.func @tensor_of_the_host(%address: i64) {
  // expected-error @+1 {{must be inside a 'tile.launch'}}
  %T = tile.tensor_at %address : i64 to memref<8xf32>
  return
}

// -----

func.func @random_words_of_the_host(%seed: i64) {
  // expected-error @+1 {{must be inside a 'tile.launch'}}
  %words:4 = tile.philox %seed, %seed, %seed
  return
}
