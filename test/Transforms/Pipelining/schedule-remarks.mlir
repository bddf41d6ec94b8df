// RUN: tile-opt %s --tile-schedule --verify-diagnostics -o /dev/null
// RUN: tile-opt %s --tile-schedule --remarks-filter-passed=tile -o /dev/null 2>&1 | FileCheck %s

#one = #tile.fragment_layout<registers = [], threads = [128:d0*1]>
!T = memref<?xf32>
!S = memref<?xf32, strided<[?]>>
!t = !tile.shared<128xf32, #tile.shared_layout<[128:d0*1], swizzle = 0>>
!f = !tile.fragment<128xf32, #one>

func.func @not_asynchronous(%T: !T {tile.name = "T"}, %S: !S {tile.name = "S"}, %n: index, %c: i1, %s: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t loc("a")
    %b = tile.shared : !t loc("b")
    %f = tile.fragment : !f loc("f")
    tile.pipelined %k = %x to %n step %n stages(2) {
      // expected-remark @+1 {{it has a second store, to 'b'}}
      tile.parallel (%i) in (128) layout(#one) {
        %v = tile.load %T[%i] : !T
        tile.store %v, %a[%i] : !t
        tile.store %v, %b[%i] : !t
      }
      // expected-remark @+1 {{it holds 'scf.if'}}
      tile.parallel (%i) in (128) layout(#one) {
        %v = tile.load %T[%i] : !T
        scf.if %c {
          tile.store %v, %a[%i] : !t
        }
      }
      // expected-remark @+1 {{it stores the result of 'arith.negf', and an asynchronous copy cannot compute}}
      tile.parallel (%i) in (128) layout(#one) {
        %v = tile.load %T[%i] : !T
        %w = arith.negf %v : f32
        tile.store %w, %a[%i] : !t
      }
      // expected-remark @+1 {{what it stores is not loaded from a tensor}}
      tile.parallel (%i) in (128) layout(#one) {
        %v = tile.load %T[%i] : !T
        tile.store %s, %a[%i] : !t
      }
      // expected-remark @+1 {{it copies from 'b', which is not a tensor}}
      tile.parallel (%i) in (128) layout(#one) {
        %v = tile.load %T[%i] : !T
        %w = tile.load %b[%i] : !t
        tile.store %w, %a[%i] : !t
      }
      // expected-remark @+1 {{it also computes with the element of 'T' that it copies}}
      tile.parallel (%i) in (128) layout(#one) {
        %v = tile.load %T[%i] : !T
        %w = arith.negf %v : f32
        tile.store %v, %a[%i] : !t
      }
      // expected-remark @+1 {{the last stride of 'S' is not known to be 1}}
      tile.copy %S[%k] to %a : !S to !t
      // expected-remark @+1 {{it is not known to overwrite all of 'a'}}
      tile.parallel (%i) in (128) layout(#one) {
        %v = tile.load %T[%i] : !T
        tile.store %v, %a[%x] : !t
      }
    }
  }
  return
}

func.func @index_with_an_effect(%T: !T {tile.name = "T"}, %S: !S {tile.name = "S"}, %n: index, %c: i1, %s: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t loc("a")
    %b = tile.shared : !t loc("b")
    %f = tile.fragment : !f loc("f")
    tile.pipelined %k = %x to %n step %n stages(2) {
      %old = tile.atomic add %s, %b[%x] : !t
      %whole = arith.fptosi %old : f32 to i32
      %at = arith.index_cast %whole : i32 to index
      // expected-remark @+1 {{its indices depend on 'tile.atomic'}}
      tile.copy %T[%at] to %a : !T to !t
    }
  }
  return
}

func.func @manual(%T: !T, %n: index) {
  tile.launch (%x) in (%n) threads(128) manual {
    %a = tile.shared : !t loc("a")
    tile.roles threads [128, 128] {
      tile.pipelined %k = %x to %n step %n stages(2) {
        // expected-remark @+1 {{another role uses 'a'}}
        tile.copy %T[%k] to %a : !T to !t
      }
    }, {
      tile.copy %a to %T[%x] : !t to !T
    }
  }
  return
}

module attributes {tile.target = "gfx942"} {
  func.func @not_in_registers(%T: !T {tile.name = "T"}, %S: !S {tile.name = "S"}, %n: index, %c: i1, %s: f32) {
    tile.launch (%x) in (%n) threads(128) {
      %a = tile.shared : !t loc("a")
      %b = tile.shared : !t loc("b")
      %f = tile.fragment : !f loc("f")
      tile.pipelined %k = %x to %n step %n stages(2) {
        // expected-remark @+1 {{it also stores to 'S', which is not a tile}}
        tile.parallel (%i) in (128) layout(#one) {
          %v = tile.load %T[%i] : !T
          tile.store %v, %a[%i] : !t
          tile.store %v, %S[%i] : !S
        }
        // expected-remark @+1 {{it holds 'scf.if'}}
        tile.parallel (%i) in (128) layout(#one) {
          %v = tile.load %T[%i] : !T
          scf.if %c {
            tile.store %v, %a[%i] : !t
          }
        }
      }
    }
    return
  }
}

#strided = #tile.fragment_layout<registers = [4:d0*1, 2:d0*4], threads = [128:d0*8]>
!long = !tile.shared<1024xf32, #tile.shared_layout<[1024:d0*1], swizzle = 0>>

module attributes {tile.target = "gfx950"} {
  func.func @not_straight_to_lds(%T: !T {tile.alignment = 16}, %n: index) {
    tile.launch (%x) in (%n) threads(128) {
      %a = tile.shared : !long loc("a")
      tile.pipelined %k = %x to %n step %n stages(2) {
        // CHECK: :[[@LINE+1]]:{{.*}} a warp does not fill one contiguous stretch of 'a'
        tile.parallel (%i) in (1024) layout(#strided) {
          %v = tile.load %T[%i] : !T
          tile.store %v, %a[%i] : !long
        }
      }
    }
    return
  }
}
