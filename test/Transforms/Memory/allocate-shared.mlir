// RUN: tile-opt %s --tile-allocate-shared --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefixes=CHECK,REUSE
// RUN: tile-opt %s --tile-allocate-shared="reuse-shared=false" --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s --check-prefixes=CHECK,APART

!t = !tile.shared<256xf32, #tile.shared_layout<[256:d0*1], swizzle = 0>>
!ring = !tile.ring<2 x [!t]>

// CHECK-LABEL: @one_after_another
// REUSE: tile.shared_bytes = 1024 :
// REUSE-COUNT-2: tile.shared at 0 :
// APART: tile.shared_bytes = 2048 :
// APART-NEXT: tile.shared at 0 :
// APART-NEXT: tile.shared at 1024 :
func.func @one_after_another(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %b = tile.shared : !t
    tile.fill %a, %v : !t
    %w = tile.load %a[%x] : !t
    tile.fill %b, %w : !t
  }
  return
}

// A tile without uses takes no room.
// CHECK-LABEL: @live_together
// CHECK: tile.shared_bytes = 2048 :
// CHECK-NEXT: tile.shared at 0 :
// CHECK-NEXT: tile.shared at 1024 :
func.func @live_together(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %b = tile.shared : !t
    %unused = tile.shared : !t
    tile.copy %a to %b : !t to !t
  }
  return
}

// The next iteration reads %a again, after this iteration has written %b.
// CHECK-LABEL: @live_into_a_loop
// CHECK: tile.shared_bytes = 2048 :
func.func @live_into_a_loop(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %b = tile.shared : !t
    tile.fill %a, %v : !t
    scf.for %k = %x to %n step %n {
      %w = tile.load %a[%k] : !t
      tile.fill %b, %w : !t
    }
  }
  return
}

// Within a loop, only a tile that starts by being overwritten whole dies on each iteration.
// CHECK-LABEL: @back_edge
// REUSE: tile.shared_bytes = 1024 :
// CHECK: tile.shared_bytes = 2048 :
func.func @back_edge(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %b = tile.shared : !t
    scf.for %k = %x to %n step %n {
      tile.fill %a, %v : !t
      %w = tile.load %a[%x] : !t
      tile.fill %b, %w : !t
    }
  }
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    %b = tile.shared : !t
    scf.for %k = %x to %n step %n {
      tile.store %v, %a[%k] : !t
      %w = tile.load %a[%x] : !t
      tile.fill %b, %w : !t
    }
  }
  return
}

// A ring that a producer fills is live from the start, but dies with its last consumer.
// CHECK-LABEL: @producer
// CHECK: tile.shared at 2048 :
// CHECK-NEXT: tile.ring at 0 :
// REUSE-NEXT: tile.shared at 0 :
// APART-NEXT: tile.shared at 3072 :
func.func @producer(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    %before = tile.shared : !t
    %ring = tile.ring : !ring
    %after = tile.shared : !t
    tile.roles threads [128, 32] kinds [consumer, producer] {
      tile.fill %before, %v : !t
      %full = tile.consume %ring : !ring
      tile.release %ring keep 0 : !ring
      tile.fill %after, %v : !t
    }, {
      tile.produce %ring : !ring {
      ^bb0(%empty: !t):
      }
    }
  }
  return
}

!odd = !tile.shared<1025xi8, #tile.shared_layout<[1025:d0*1], swizzle = 0>>
!swizzled = !tile.shared<8x64xf16, #tile.shared_layout<[64:d1*1, 8:d0*1], swizzle = 128>>
!small = !tile.shared<16xf32, #tile.shared_layout<[16:d0*1], swizzle = 0>>

// A swizzled tile starts where its pattern does, and a small tile fills the gap.
// CHECK-LABEL: @alignment
// CHECK: tile.shared_bytes = 3072 :
// CHECK-NEXT: tile.shared at 1152 :
// CHECK-NEXT: tile.shared at 0 :
// CHECK-NEXT: tile.shared at 2048 :
func.func @alignment(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %small = tile.shared : !small
    %odd = tile.shared : !odd
    %swizzled = tile.shared : !swizzled
    scf.for %k = %x to %n step %n {
      %u = tile.load %small[%k] : !small
      %v = tile.load %odd[%k] : !odd
      %w = tile.load %swizzled[%k, %k] : !swizzled
    }
  }
  return
}

// Every slot is aligned, so 64 bytes take 128.
// CHECK-LABEL: @small_slots
// CHECK: tile.shared_bytes = 384 :
func.func @small_slots(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %ring = tile.ring : !tile.ring<3 x [!small]>
    %full = tile.consume %ring : !tile.ring<3 x [!small]>
  }
  return
}

// Roles run side by side, so only the tiles that one has to itself take turns.
// CHECK-LABEL: @within_a_role
// REUSE: tile.shared_bytes = 3072 :
// APART: tile.shared_bytes = 4096 :
// REUSE-NEXT: tile.shared at [[OWN:[0-9]+]] :
// REUSE-NEXT: tile.shared at [[OWN]] :
func.func @within_a_role(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(64) manual {
    %first = tile.shared : !t
    %second = tile.shared : !t
    %other = tile.shared : !t
    %common = tile.shared : !t
    tile.roles threads [64, 64] {
      tile.fill %first, %v : !t
      tile.fill %second, %v : !t
      tile.fill %common, %v : !t
    }, {
      %w = tile.load %common[%x] : !t
      tile.fill %other, %w : !t
    }
  }
  return
}

// -----

!t = !tile.shared<128x256xf16, #tile.shared_layout<[256:d1*1, 128:d0*1], swizzle = 0>>
!ring = !tile.ring<3 x [!t]>

func.func @too_large(%n: index) {
  // expected-error @+2 {{the kernel needs 263168 bytes of shared memory, but the limit on sm_90a is 232448; use smaller tiles or fewer stages}}
  // expected-note @+1 {{barriers take 1024 bytes}}
  tile.launch (%x) in (%n) threads(128) {
    // expected-note @+1 {{128x256xf16 takes 65536 bytes}}
    %a = tile.shared : !t
    // expected-note @+1 {{128x256xf16 in 3 stages takes 196608 bytes}}
    %ring = tile.ring : !ring
    %full = tile.consume %ring : !ring
    tile.copy %full to %a : !t to !t
    tile.release %ring keep 0 : !ring
  }
  return
}

// -----

func.func @no_layouts(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // expected-error @+1 {{needs --tile-infer-layouts to run first}}
    %ring = tile.ring : !tile.ring<2 x [!tile.shared<8xf32>]>
  }
  return
}
