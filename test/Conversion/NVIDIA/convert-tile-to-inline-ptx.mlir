// RUN: tile-opt %s --convert-tile-to-inline-ptx | FileCheck %s

!sum = !llvm.struct<(f32, f32, f32, f32)>
!integers = !llvm.struct<(i32, i32, i32, i32)>

gpu.module @kernels {
  // A pin is an empty instruction whose result shares its operand's register.
  // CHECK: %[[PINNED:.*]] = llvm.inline_asm has_side_effects "", "=f,0" %arg0 : (f32) -> f32
  // CHECK: llvm.return %[[PINNED]]
  llvm.func @pin(%v: f32) -> f32 {
    %pinned = tile.pin %v : f32
    llvm.return %pinned : f32
  }

  // CHECK: llvm.inline_asm "ex2.approx.ftz.f32 $0, $1;", "=f,f" %arg0
  llvm.func @approximate(%v: f32) -> f32 {
    %power = tile.approximate exp2 %v
    llvm.return %power : f32
  }

  // CHECK: %[[ID:.*]] = llvm.mlir.constant(2 : i32)
  // CHECK: %[[THREADS:.*]] = llvm.mlir.constant(128 : i32)
  // CHECK: llvm.call_intrinsic "llvm.nvvm.barrier.cta.sync.aligned.count"(%[[ID]], %[[THREADS]])
  llvm.func @barrier() {
    tile.named_barrier 2 threads 128
    llvm.return
  }

  // CHECK-LABEL: @pinned_word
  // CHECK: "", "=r,0" %arg0 : (i32) -> i32
  llvm.func @pinned_word(%w: i32) {
    %pinned = tile.pin %w : i32
    llvm.return
  }

  // CHECK-LABEL: @trigonometry
  // CHECK: "sin.approx.ftz.f32 $0, $1;"
  // CHECK-NEXT: "cos.approx.ftz.f32 $0, $1;"
  llvm.func @trigonometry(%v: f32) {
    %sine = tile.approximate sin %v
    %cosine = tile.approximate cos %v
    llvm.return
  }

  // The old sums share the registers of the new ones, unless they are cleared. Only floats have
  // signs, and only 16-bit ones in shared memory a transposition.
  // CHECK-LABEL: @wgmma
  // CHECK: has_side_effects "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {$0, $1, $2, $3}, $4, $5, 1, 1, 1, 0, 1;", "=f,=f,=f,=f,l,l,0,1,2,3"
  // CHECK: "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {$0, $1, $2, $3}, {$4, $5, $6, $7}, $8, 0, 1, 1, 0;", "=f,=f,=f,=f,r,r,r,r,l"
  // CHECK: "wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {$0, $1, $2, $3}, $4, $5, 1, 1, 1;"
  // CHECK: "wgmma.mma_async.sync.aligned.m64n8k32.f32.e5m2.e5m2 {$0, $1, $2, $3}, $4, $5, 1, 1, 1;"
  // CHECK: "wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {$0, $1, $2, $3}, $4, $5, 1;", "=r,=r,=r,=r,l,l,0,1,2,3"
  llvm.func @wgmma(%d: i64, %w: i32, %sum: !sum, %integers: !integers) {
    %0 = tile.wgmma(%d : i64), %d into %sum n 8 f16 to f32 transpose_b : !sum
    %1 = tile.wgmma(%w, %w, %w, %w : i32, i32, i32, i32), %d into %sum n 8 bf16 to f32 clear : !sum
    %2 = tile.wgmma(%d : i64), %d into %sum n 8 tf32 to f32 : !sum
    %3 = tile.wgmma(%d : i64), %d into %sum n 8 f8E5M2 to f32 : !sum
    %4 = tile.wgmma(%d : i64), %d into %integers n 8 i8 to i32 : !integers
    llvm.return
  }

  // CHECK-LABEL: @run_of_wgmmas
  // CHECK: $4, $5, 0, 1, 1;\0A\09{{.*}} $6, $7, 1, 1, 1;\0A\09{{.*}} $8, $9, 1, 1, 1;\0A\09{{.*}} $10, $11, 1, 1, 1;", "=&f,=&f,=&f,=&f,l,l,l,l,l,l,l,l"
  // CHECK: "=f,=f,=f,=f,l,l,0,1,2,3"
  // CHECK: nvvm.wgmma.commit
  // CHECK: "=f,=f,=f,=f,l,l,0,1,2,3"
  llvm.func @run_of_wgmmas(%d: i64, %sum: !sum) {
    %0 = tile.wgmma(%d : i64), %d into %sum n 8 tf32 to f32 clear : !sum
    %1 = tile.wgmma(%d : i64), %d into %0 n 8 tf32 to f32 : !sum
    %next = llvm.add %d, %d : i64
    %2 = tile.wgmma(%next : i64), %d into %1 n 8 tf32 to f32 : !sum
    %3 = tile.wgmma(%d : i64), %d into %2 n 8 tf32 to f32 : !sum
    %4 = tile.wgmma(%d : i64), %d into %3 n 8 tf32 to f32 : !sum
    nvvm.wgmma.commit.group.sync.aligned
    %5 = tile.wgmma(%d : i64), %d into %4 n 8 tf32 to f32 : !sum
    llvm.return
  }

  // CHECK-LABEL: @mma_sync
  // CHECK: %[[ALL:.*]] = llvm.inline_asm has_side_effects "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {$0, $1, $2, $3}, {$4, $5, $6, $7}, {$8, $9}, {$10, $11, $12, $13};"
  // CHECK: %[[LAST:.*]] = llvm.extractvalue %[[ALL]][3]
  // CHECK-NEXT: llvm.return %[[LAST]]
  llvm.func @mma_sync(%w: i32, %c: f32) -> f32 {
    %d:4 = tile.mma_sync f8E4M3FN (%w, %w, %w, %w) (%w, %w) (%c, %c, %c, %c) : f32
    llvm.return %d#3 : f32
  }
}
