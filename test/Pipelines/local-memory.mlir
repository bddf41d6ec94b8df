// An array in local memory is no spill.
// RUN: tile-translate %s --tile-to-hsaco --target=gfx942 -o %t 2>&1 | FileCheck %s
// RUN: %if ptxas %{ tile-translate %s --tile-to-cubin -o %t 2>&1 | FileCheck %s %}

// CHECK: remark: the kernel keeps arrays that it indexes at run time in {{scratch|local}} memory

!T = memref<64x256xf32>
!rows = !tile.fragment<64x256xf32, #tile.fragment_layout<registers = [256:d1*1], threads = [64:d0*1]>>

func.func @pick(%T: !T, %n: index) {
  %c0 = arith.constant 0 : index
  tile.launch (%x) in (%n) threads(64) {
    %rows = tile.fragment : !rows
    tile.copy %T[%c0, %c0] to %rows : !T to !rows
    tile.parallel (%i) in (64) {
      %picked = tile.load %rows[%i, %x] : !rows
      tile.store %picked, %T[%i, %c0] : !T
    }
  }
  return
}
