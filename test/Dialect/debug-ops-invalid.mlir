// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @print_on_the_host() {
  // expected-error @+1 {{must be inside a 'tile.launch'}}
  tile.print "text"
  return
}

// -----

func.func @too_many_values(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{prints at most 31 values, found 32}}
    tile.print "text" (
        %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n,
        %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n :
        index, index, index, index, index, index, index, index,
        index, index, index, index, index, index, index, index,
        index, index, index, index, index, index, index, index,
        index, index, index, index, index, index, index, index)
  }
  return
}

// -----

func.func @tile_and_scalar(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    // expected-error @+1 {{prints either scalars or one tile}}
    tile.print "text" (%x, %a : index, !tile.shared<8xf32>)
  }
  return
}

// -----

func.func @tile_in_parallel_loop(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8xf32>
    tile.parallel (%i) in (8) {
      // expected-error @+1 {{is run by the whole block, so it cannot be inside a 'tile.parallel'}}
      tile.print "text" (%a : !tile.shared<8xf32>)
    }
  }
  return
}

// -----

func.func @tensor(%n: index, %T: memref<8xf32>) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{operand #0 must be variadic of}}
    tile.print "text" (%T : memref<8xf32>)
  }
  return
}

// -----

// expected-error @below {{'tile.range' on argument 0 must list the least and the greatest value}}
func.func private @range(index {tile.range = array<i64: 2, 1>}) attributes {gpu.kernel}

// -----

// expected-error @below {{'tile.divisor' on argument 0 must be a power of two}}
func.func private @divisor(index {tile.divisor = 3}) attributes {gpu.kernel}

// -----

// Nothing would check a range on a host function's argument.
// expected-error @below {{'tile.range' on argument 0 is unknown}}
func.func private @range_of_the_host(index {tile.range = array<i64: 1, 2>})
