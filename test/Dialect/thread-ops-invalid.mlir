// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @threads_on_the_host() {
  // expected-error @+1 {{must be inside a 'tile.launch'}}
  tile.threads (%t) {}
  return
}

// -----

func.func @nested_threads(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      // expected-error @+1 {{cannot be inside another}}
      tile.threads (%u) {}
    }
  }
  return
}

// -----

func.func @thread_of_another_type(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs one variable, of type index}}
    "tile.threads"() ({
    ^bb0(%t: i32):
    }) : () -> ()
  }
  return
}

// -----

func.func @threads_in_parallel_loop(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (8) {
      // expected-error @+1 {{is run by the whole block, so it cannot be inside a 'tile.parallel'}}
      tile.threads (%t) {}
    }
  }
  return
}

// -----

func.func @barrier_in_parallel_loop(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (8) {
      // expected-error @+1 {{is run by the whole block, so it cannot be inside a 'tile.parallel'}}
      tile.sync_threads
    }
  }
  return
}

// -----

func.func @grid_barrier_in_parallel_loop(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (8) {
      // expected-error @+1 {{is run by the whole block, so it cannot be inside a 'tile.parallel'}}
      tile.sync_grid
    }
  }
  return
}

// -----

func.func @local_of_no_thread(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{must be inside a 'tile.threads'}}
    %own = tile.local : !tile.local<1xf32>
  }
  return
}

// -----

func.func @local_extents(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      // expected-error @+1 {{needs one operand for each '?' of '!tile.local<?xf32>', found 0}}
      %own = tile.local : !tile.local<?xf32>
    }
  }
  return
}

// -----

func.func @local_in_parallel_loop(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %own = tile.local : !tile.local<8xf32>
      tile.parallel (%i) in (8) {
        // expected-error @+1 {{uses a thread's array in a 'tile.parallel', whose iterations belong to no thread}}
        %v = tile.load %own[%i] : !tile.local<8xf32>
      }
    }
  }
  return
}

// -----

func.func @local_escapes(%n: index, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      // expected-note @+1 {{the tile is allocated here}}
      %own = tile.local : !tile.local<8xf32>
      // expected-error @+1 {{lets a tile escape}}
      %either = arith.select %c, %own, %own : !tile.local<8xf32>
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) {
    tile.simt (%t) {
      // expected-error @below {{cannot be inside another 'tile.threads' or 'tile.simt'}}
      tile.threads (%u) {}
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) {
    tile.simt (%t) {
      // expected-error @below {{cannot be inside another 'tile.threads' or 'tile.simt'}}
      tile.simt (%u) {}
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) {
    tile.simt (%t) {
      tile.parallel (%i) in (8) {
        // expected-error @below {{is run by the whole block, so it cannot be inside a 'tile.parallel'}}
        tile.sync_threads
      }
    }
  }
  return
}

// -----

func.func @f(%n: index, %T: memref<?xf32>, %v: f32) {
  tile.launch (%x) in (%n) threads(256) {
    tile.simt (%t) {
      %own = tile.local : !tile.local<2xf32>
      // expected-error @below {{of a local array keeps the width of its elements, which is 32 bits, found 16}}
      %halves = tile.view %own : !tile.local<2xf32> to !tile.local<4xf16>
    }
  }
  return
}

// -----

func.func @simt_without_thread(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @below {{needs one variable, of type index}}
    "tile.simt"() ({ ^bb0: }) : () -> ()
  }
  return
}

// -----

func.func @kernel_writes_host_variable(%n: index, %v: f32) {
  // expected-error @below {{a kernel writes this array of the host, so allocate it inside the kernel}}
  %sum = tile.local : !tile.local<f32>
  tile.launch (%x) in (%n) threads(128) {
    // expected-note @below {{it is written here}}
    tile.store %v, %sum[] : !tile.local<f32>
  }
  return
}

// -----

func.func @count_in_parallel_loop(%n: index, %yes: i1) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (8) {
      // expected-error @+1 {{is run by the whole block, so it cannot be inside a 'tile.parallel'}}
      %count = tile.count_threads %yes
    }
  }
  return
}

// -----

func.func @group_of_no_threads(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{whose value is positive}}
    tile.sync_group %n threads 0
  }
  return
}

// -----

func.func @return_on_the_host() {
  // expected-error @+1 {{must be inside a 'tile.launch'}}
  tile.thread_return
  return
}

// -----

func.func @fence_on_the_host() {
  // expected-error @+1 {{must be inside a 'tile.launch'}}
  tile.fence device
  return
}
