// RUN: tile-opt %s --split-input-file --verify-diagnostics

gpu.module @kernels {}
func.func @no_grid() {
  // expected-error @+1 {{needs a grid of 1 to 3 dimensions, found 0}}
  tile.launch_kernel @kernels::@k grid() threads 32 shared_bytes 0 min_registers 0
  return
}

// -----

gpu.module @kernels {}
func.func @four_dimensions(%n: index) {
  // expected-error @+1 {{needs a grid of 1 to 3 dimensions, found 4}}
  tile.launch_kernel @kernels::@k grid(%n, %n, %n, %n) threads 32 shared_bytes 0 min_registers 0
  return
}

// -----

gpu.module @kernels {}
func.func @no_kernel(%n: index) {
  // expected-error @+1 {{needs a kernel of a module or binary, found @kernels}}
  tile.launch_kernel @kernels grid(%n) threads 32 shared_bytes 0 min_registers 0
  return
}

// -----

gpu.module @kernels {}
func.func @unknown_module(%n: index) {
  // expected-error @+1 {{needs a kernel of a module or binary, found @other::@k}}
  tile.launch_kernel @other::@k grid(%n) threads 32 shared_bytes 0 min_registers 0
  return
}

// -----

func.func @pin_type(%x: f16) {
  // expected-error @+1 {{operand #0 must be 32-bit float or 32-bit signless integer, but got 'f16'}}
  %y = "tile.pin"(%x) : (f16) -> f32
  return
}

// -----

func.func @barrier_name() {
  // expected-error @+1 {{whose maximum value is 15}}
  tile.named_barrier 16 threads 64
  return
}

// -----

func.func @approximated_function(%x: f32) {
  // expected-error @+1 {{expected string or keyword containing one of the following enum values}}
  %y = tile.approximate tan %x
  return
}

// -----

!sum = !llvm.struct<(f32, f32, f32, f32)>
func.func @wgmma_width(%d: i64, %sum: !sum) {
  // expected-error @+1 {{has no form of width 12 from 'f16' to 'f32'}}
  %new = tile.wgmma(%d : i64), %d into %sum n 12 f16 to f32 : !sum
  return
}

// -----

!sum = !llvm.struct<(f32, f32, f32, f32)>
func.func @wgmma_types(%d: i64, %sum: !sum) {
  // expected-error @+1 {{has no form of width 8 from 'bf16' to 'f16'}}
  %new = tile.wgmma(%d : i64), %d into %sum n 8 bf16 to f16 : !sum
  return
}

// -----

!sum = !llvm.struct<(f32, f32, f32, f32)>
func.func @wgmma_operand(%d: i64, %w: i32, %sum: !sum) {
  // expected-error @+1 {{needs A as one i64 or four i32}}
  %new = tile.wgmma(%w, %w : i32, i32), %d into %sum n 8 f16 to f32 : !sum
  return
}

// -----

!sum = !llvm.struct<(f32, f32, f32, f32)>
func.func @wgmma_transposed_registers(%d: i64, %w: i32, %sum: !sum) {
  // expected-error @+1 {{can only transpose 16-bit operands in shared memory}}
  %new = tile.wgmma(%w, %w, %w, %w : i32, i32, i32, i32), %d into %sum n 8 f16 to f32
      transpose_a : !sum
  return
}

// -----

!sum = !llvm.struct<(f32, f32, f32, f32)>
func.func @wgmma_transposed_bytes(%d: i64, %sum: !sum) {
  // expected-error @+1 {{can only transpose 16-bit operands in shared memory}}
  %new = tile.wgmma(%d : i64), %d into %sum n 8 f8E5M2 to f32 transpose_b : !sum
  return
}

// -----

!sum = !llvm.struct<(f32, f32, f32, f32)>
func.func @wgmma_accumulator(%d: i64, %sum: !sum) {
  // expected-error @+1 {{needs an accumulator of 8 'f32'}}
  %new = tile.wgmma(%d : i64), %d into %sum n 16 f16 to f32 : !sum
  return
}

// -----

func.func @log_of_another_size() {
  // expected-error @+1 {{must give 'memref<1048576xi64>'}}
  %log = tile.log : memref<8xi64>
  return
}

// -----

func.func @log_without_a_launch() {
  // expected-error @+1 {{must stand just before the one launch that takes it}}
  %log = tile.log : memref<1048576xi64>
  return
}
