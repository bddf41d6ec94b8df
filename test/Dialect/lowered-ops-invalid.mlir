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
  // expected-error @+1 {{operand #0 must be 32-bit float, but got 'f16'}}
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
  %y = tile.approximate sin %x
  return
}
