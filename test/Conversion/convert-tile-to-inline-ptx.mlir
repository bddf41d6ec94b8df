// RUN: tile-opt %s --convert-tile-to-inline-ptx | FileCheck %s

gpu.module @kernels {
  // A pin is an empty instruction whose result shares its operand's register.
  // CHECK: %[[PINNED:.*]] = llvm.inline_asm has_side_effects "", "=f,0" %arg0 : (f32) -> f32
  // CHECK: llvm.return %[[PINNED]]
  llvm.func @pin(%v: f32) -> f32 {
    %pinned = tile.pin %v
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
}
