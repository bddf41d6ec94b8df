//===- Passes.h - Passes out of the tile dialect ----------------*- C++ -*-===//

#ifndef TILE_CONVERSION_PASSES_H
#define TILE_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::gpu {
class GPUModuleOp;
} // namespace mlir::gpu

namespace mlir::tile {

/// Where convert-gpu-to-simulator lists the location of each site.
inline constexpr llvm::StringLiteral kSimulatorSitesAttr = "sim.sites";

/// What convert-tile-to-loops calls to report sums. Rounding.h has the meaning
/// of their parameters.
inline constexpr llvm::StringLiteral kGemmObserver = "tile_observe_gemm";
inline constexpr llvm::StringLiteral kTermObserver = "tile_observe_term";

/// Builds tile-on-kernels from `pipeline`, whose passes need not be registered.
std::unique_ptr<Pass> createOnKernelsPass(OpPassManager pipeline);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Tile/Conversion/Passes.h.inc"

} // namespace mlir::tile

#endif // TILE_CONVERSION_PASSES_H
