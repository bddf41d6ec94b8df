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

func.func @lead(%A: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{is partly lowered}}
    %v = tile.load %A[%x] {tile.lead = 1} : memref<?xf32>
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

func.func @shared_layout(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{is partly lowered}}
    %a = tile.shared : !tile.shared<8xf32, #tile.shared_layout<[8:d0*1], swizzle = 0>>
  }
  return
}

// -----

#layout = #tile.fragment_layout<registers = [], threads = [128:d0*1]>
func.func @fragment_layout(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{is partly lowered}}
    %a = tile.fragment : !tile.fragment<128xf32, #layout>
  }
  return
}

// -----

#layout = #tile.fragment_layout<registers = [], threads = [128:d0*1]>
func.func @loop_layout(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{is partly lowered}}
    tile.parallel (%i) in (128) layout(#layout) {}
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
    %y = math.sin %v : f32
  }
  return
}

// -----

func.func @float_remainder(%v: f32, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{cannot run in a kernel}}
    %y = arith.remf %v, %v : f32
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
    // expected-error @+1 {{uses 'vector<2xf32>'; scalars in a kernel are index, i1, i8, i16, i32, i64, f16, bf16, f32 or f64}}
    %y = arith.constant dense<0.0> : vector<2xf32>
  }
  return
}

// -----

func.func @odd_operand(%v: i4, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{uses 'i4'; scalars in a kernel are}}
    %y = arith.extsi %v : i4 to i32
  }
  return
}
