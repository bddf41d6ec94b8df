// RUN: tile-opt %s --tile-print-uniformity --verify-diagnostics -o /dev/null

func.func @levels(%n: index, %T: memref<?xi32>, %one: i32) {
  %c32 = arith.constant 32 : index
  %c48 = arith.constant 48 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  tile.launch (%x) in (%n) threads(256) {
    tile.threads (%t) {
      %own = arith.addi %t, %x : index // expected-remark {{thread}}
      %warp = arith.divui %t, %c32 : index // expected-remark-re {{{{^warp$}}}}
      %group = arith.divui %t, %c128 : index // expected-remark {{warpgroup}}
      %block = arith.addi %x, %n : index // expected-remark {{block}}

      %two_warps = arith.cmpi ult, %t, %c64 : index // expected-remark-re {{{{^warp$}}}}
      %one_group = arith.cmpi sgt, %c128, %t : index // expected-remark {{warpgroup}}
      %ragged = arith.cmpi ult, %t, %c48 : index // expected-remark {{thread}}
      %single = arith.cmpi eq, %t, %c64 : index // expected-remark {{thread}}
      // The block's offset need not be a multiple of 32.
      %shifted = arith.divui %own, %c32 : index // expected-remark {{thread}}

      %both = arith.addi %warp, %group : index // expected-remark-re {{{{^warp$}}}}
      %same = tile.load %T[%block] : memref<?xi32> // expected-remark {{block}}
      %row = tile.load %T[%group] : memref<?xi32> // expected-remark {{warpgroup}}
      %old = tile.atomic add %one, %T[%x] : memref<?xi32> // expected-remark {{thread}}
    }
  }
  return
}

func.func @control_flow(%n: index, %go: i1) {
  %c128 = arith.constant 128 : index
  tile.launch (%x) in (%n) threads(256) {
    tile.threads (%t) {
      %group = arith.divui %t, %c128 : index // expected-remark {{warpgroup}}
      // The path decides a result, though each yield is uniform.
      // expected-remark @below {{warpgroup}}
      %last = scf.for %i = %x to %group step %n iter_args(%a = %x) -> index {
        scf.yield %n : index
      }
      // Divergence takes two iterations to reach the second value.
      // expected-remark @below {{thread, thread, block}}
      %r:3 = scf.while (%a = %x, %b = %x, %c = %x) : (index, index, index) -> (index, index, index) {
        scf.condition(%go) %a, %b, %c : index, index, index
      } do {
      ^bb0(%a: index, %b: index, %c: index):
        scf.yield %t, %a, %n : index, index, index
      }
    }
  }
  return
}

!v = !tile.local<i32>
func.func @locals(%n: index, %T: memref<?xi32>, %one: i32) {
  %c128 = arith.constant 128 : index
  tile.launch (%x) in (%n) threads(256) {
    tile.simt (%t) {
      %same = tile.local : !v // expected-remark {{block}}
      %guarded = tile.local : !v // expected-remark {{warpgroup}}
      %total = tile.local : !v // expected-remark {{thread}}
      tile.store %one, %same[] : !v
      %first = arith.cmpi ult, %t, %c128 : index // expected-remark {{warpgroup}}
      scf.if %first {
        tile.store %one, %guarded[] : !v
      }
      // Any thread may run these iterations.
      tile.parallel (%i) in (8) {
        %old = tile.atomic add %one, %T[%i] : memref<?xi32> // expected-remark {{block}}
      }
      // These write what belongs to a thread.
      tile.parallel (%i) in (8) {
        %value = tile.load %T[%i] : memref<?xi32> // expected-remark {{thread}}
        tile.store %one, %total[] : !v
      }
    }
  }
  return
}

func.func @warp_ops(%n: index, %v: i32) {
  tile.launch (%x) in (%n) threads(256) {
    tile.simt (%t) {
      %own = arith.cmpi ult, %t, %n : index // expected-remark {{thread}}
      %lanes = tile.ballot %own // expected-remark-re {{{{^warp$}}}}
      %sum = tile.reduce_lanes add %v : i32 // expected-remark-re {{{{^warp$}}}}
      %broadcast = tile.shuffle %v, %n : i32 // expected-remark-re {{{{^warp$}}}}
      %gathered = tile.shuffle %v, %t : i32 // expected-remark {{thread}}
      %swapped = tile.shuffle xor %v, %n : i32 // expected-remark {{thread}}
      %peers = tile.match %v : i32 // expected-remark {{thread}}
      %count = tile.count_threads %own // expected-remark {{block}}
    }
  }
  return
}
