// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @barrier_on_the_host() {
  // expected-error @+1 {{must be inside a 'tile.launch'}}
  tile.barrier
  return
}

// -----

func.func @barrier_in_parallel(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (8) {
      // expected-error @+1 {{is run by the whole block, so it cannot be inside a 'tile.parallel'}}
      tile.barrier
    }
  }
  return
}

// -----

!t = !tile.shared<8x8xf32>
func.func @signal_as_argument(%signal: !tile.signal, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %t = tile.shared : !t
    // expected-error @+1 {{uses a tile that comes from 'func.func'}}
    tile.await_load %signal, %t : !t
  }
  return
}

// -----

func.func @negative_pending(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{attribute 'pending' failed to satisfy constraint}}
    tile.await_gemm pending -1
  }
  return
}

// -----

func.func @retired_scalar(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{must be variadic of a tile or a queue of shared tiles, but got 'index'}}
    tile.await_gemm pending 0 retire %n : index
  }
  return
}

// -----

func.func @negative_copies(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{whose value is non-negative}}
    tile.await_copies pending -1
  }
  return
}
