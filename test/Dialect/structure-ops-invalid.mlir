// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @empty_name() {
  // expected-error @+1 {{needs a name of letters, digits and underscores}}
  %p = tile.param "" = 1
  return
}

// -----

func.func @odd_name() {
  // expected-error @+1 {{needs a name of letters, digits and underscores}}
  %p = tile.param "a=b" = 1
  return
}

// -----

func.func @nested_launch(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{cannot be inside another launch}}
    tile.launch (%y) in (%n) threads(128) {}
  }
  return
}

// -----

func.func @no_grid() {
  // expected-error @+1 {{needs a grid of 1 to 3 dimensions, found 0}}
  tile.launch (%x) in () threads(128) {}
  return
}

// -----

func.func @four_dimensions(%n: index) {
  // expected-error @+1 {{needs a grid of 1 to 3 dimensions, found 4}}
  tile.launch (%x, %y, %z, %w) in (%n, %n, %n, %n) threads(128) {}
  return
}

// -----

func.func @too_few_block_indices(%n: index) {
  // expected-error @+1 {{needs one variable of type index for each dimension, 2 in all}}
  tile.launch (%x) in (%n, %n) threads(128) {}
  return
}

// -----

func.func @too_few_threads(%n: index) {
  // expected-error @+1 {{threads must be from 1 to 1024, found 0}}
  tile.launch (%x) in (%n) threads(0) {}
  return
}

// -----

func.func @too_many_threads(%n: index) {
  // expected-error @+1 {{threads must be from 1 to 1024, found 1056}}
  tile.launch (%x) in (%n) threads(1056) {}
  return
}

// -----

func.func @negative_panel(%n: index) {
  // expected-error @+1 {{the panel size must be from 0 to 65535, found -1}}
  tile.launch (%x, %y) in (%n, %n) threads(128) rasterize(rows -1) {}
  return
}

// -----

func.func @huge_panel(%n: index) {
  // expected-error @+1 {{the panel size must be from 0 to 65535, found 65536}}
  tile.launch (%x, %y) in (%n, %n) threads(128) rasterize(rows 65536) {}
  return
}

// -----

func.func @unknown_panel_order(%n: index) {
  // expected-error @+1 {{expected 'rows' or 'columns'}}
  tile.launch (%x, %y) in (%n, %n) threads(128) rasterize(diagonals 2) {}
  return
}

// -----

func.func @panels_of_a_line(%n: index) {
  // expected-error @+1 {{can only rasterize a grid of 2 or 3 dimensions}}
  tile.launch (%x) in (%n) threads(128) rasterize(rows 2) {}
  return
}

// -----

func.func @threads_twice(%n: index) {
  // expected-error @+1 {{threads must be either a number or an operand}}
  "tile.launch"(%n, %n) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_threads = 128}> ({
  ^bb0(%x: index):
  }) : (index, index) -> ()
  return
}

// -----

func.func @memref_operand(%A: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %rows = memref.dim %A, %n : memref<?xf32>
    // expected-error @+1 {{cannot handle a memref inside a launch; use 'tile.copy', 'tile.load' or 'tile.store'}}
    %v = memref.load %A[%x] : memref<?xf32>
  }
  return
}

// -----

func.func @memref_result(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{cannot handle a memref inside a launch}}
    %scratch = memref.alloca() : memref<4xf32>
  }
  return
}

// -----

func.func @parallel_on_the_host() {
  // expected-error @+1 {{must be inside a 'tile.launch'}}
  tile.parallel (%i) in (8) {}
  return
}

// -----

func.func @nested_parallel(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (8) {
      // expected-error @+1 {{is run by the whole block, so it cannot be inside a 'tile.parallel'}}
      tile.parallel (%j) in (8) {}
    }
  }
  return
}

// -----

func.func @no_extents(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{expected 1 to 8 extents, found 0}}
    tile.parallel (%i) in () {}
  }
  return
}

// -----

func.func @empty_extent(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{extents must be positive, found 0}}
    tile.parallel (%i) in (0) {}
  }
  return
}

// -----

func.func @too_many_iterations(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{extents may multiply to at most 16777216}}
    tile.parallel (%i, %j) in (8192, 4096) {}
  }
  return
}

// -----

func.func @too_many_variables(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one variable of type index for each dimension, 1 in all}}
    tile.parallel (%i, %j) in (8) {}
  }
  return
}

// -----

func.func @operand_for_a_known_extent(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one operand for each unknown extent}}
    "tile.parallel"(%n) <{extents = array<i64: 8>}> ({
    ^bb0(%i: index):
    }) : (index) -> ()
  }
  return
}

// -----

#layout = #tile.fragment_layout<registers = [], threads = [128:d0*1]>
func.func @short_layout(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{has a layout that does not hold each iteration once}}
    tile.parallel (%i) in (256) layout(#layout) {}
  }
  return
}

// -----

func.func @zero_step(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %c0 = arith.constant 0 : index
    // expected-error @+1 {{needs a positive step, found 0}}
    tile.pipelined %k = %n to %n step %c0 stages(2) {}
  }
  return
}

// -----

func.func @negative_stages(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{stages must be from 0 to 64, found -1}}
    tile.pipelined %k = %n to %n step %n stages(-1) {}
  }
  return
}

// -----

func.func @too_many_stages(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{stages must be from 0 to 64, found 65}}
    tile.pipelined %k = %n to %n step %n stages(65) {}
  }
  return
}

// -----

func.func @counter_is_no_index(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one variable of type index for each dimension, 1 in all}}
    "tile.pipelined"(%n, %n, %n) <{static_stages = 2}> ({
    ^bb0(%k: i32):
    }) : (index, index, index) -> ()
  }
  return
}

// -----

func.func @strided_workspace() {
  // expected-error @+1 {{allocates dense tensors only, found 'memref<8xf32, strided<[2]>>'}}
  %W = tile.workspace : memref<8xf32, strided<[2]>>
  return
}

// -----

func.func @workspace_sizes(%n: index) {
  // expected-error @+1 {{needs one operand for each '?' of 'memref<?x?xf32>', found 1}}
  %W = tile.workspace(%n) : memref<?x?xf32>
  return
}

// -----

func.func @returned_workspace() -> memref<8xf32> {
  %W = tile.workspace : memref<8xf32>
  // expected-error @+1 {{lets a workspace outlive its region}}
  return %W : memref<8xf32>
}

// -----

func.func @view_of_workspace(%c: i1, %Y: memref<?xf32>) {
  %chosen = scf.if %c -> memref<?xf32> {
    %W = tile.workspace : memref<4xf32>
    %view = memref.cast %W : memref<4xf32> to memref<?xf32>
    %inner = scf.if %c -> memref<?xf32> {
      // This one stays inside the workspace's region.
      scf.yield %view : memref<?xf32>
    } else {
      scf.yield %Y : memref<?xf32>
    }
    // expected-error @+1 {{lets a workspace outlive its region}}
    scf.yield %inner : memref<?xf32>
  } else {
    scf.yield %Y : memref<?xf32>
  }
  return
}
