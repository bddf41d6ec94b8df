//===- Pipelines.h - From source to kernels, in stages ----------*- C++ -*-===//

#ifndef TILE_PIPELINES_PIPELINES_H
#define TILE_PIPELINES_PIPELINES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace mlir::tile {

/// The optimisations that can be switched off. Only SplitSums and DeferSums
/// change a result, by the order of additions.
enum class Optimization : uint8_t {
  /// Copies by TMA.
  Tma,
  /// Warp specialization, with a producer warp.
  Roles,
  /// The epilogue through shared memory.
  StageStores,
  /// Reuse of shared memory between tiles.
  ReuseShared,
  /// Peeling the software pipeline's epilogue.
  PeelLoops,
  /// The epilogue through each warp's own buffers.
  StorePieces,
  /// Block swizzling (rasterization).
  GroupBlocks,
  /// Load balancing between long and short blocks.
  BalanceBlocks,
  /// Persistent kernels.
  PersistGrid,
  /// Cluster multicast.
  PairBlocks,
  /// Split-K.
  SplitSums,
  /// Reducing across lanes once, after the loop.
  DeferSums,
  /// Peeling the iterations that need no mask.
  PeelMasks,
  /// Overlapping a gemm with the next iteration's arithmetic.
  DelayGemms,
  /// Ping-pong between consumer warpgroups.
  TakeTurns,
  /// Programmatic dependent launch.
  OverlapLaunches,
};

/// A function that a tuning file's settings are for.
struct TunedFunction {
  std::string file;
  std::string name;
  /// The file's hashes of the function, or empty if it has none.
  std::string program;
  std::string source;
};

struct PipelineOptions {
  bool allows(Optimization optimization) const {
    return !llvm::is_contained(disabled, optimization);
  }

  /// The chip. If empty, the module's own target, or else the default.
  std::string target;
  /// Parameters, as name=value.
  std::vector<std::string> settings;
  std::vector<Optimization> disabled;
  /// If not empty, Stage::Source refuses a program that these do not match.
  // NOLINTNEXTLINE(readability-redundant-member-init): lists may omit it.
  std::vector<TunedFunction> tuned = {};
};

/// Adds what a tuning file has found best, and its target if `options` names
/// none. Settings that `options` has stay. Each selector is name=value, for
/// "function", "device" or a part of the problem; with the target they must
/// leave one search for each function.
llvm::Error applyTuning(StringRef path, ArrayRef<std::string> selectors,
                        PipelineOptions &options);

/// Each stage is named after the IR that it leaves.
enum class Stage : uint8_t {
  /// Specialised and annotated, with the author's ops.
  Source,
  /// Every decision is made, but the ops are still those of whole blocks.
  Tile,
  /// Outlined, and distributed to threads where no vendor's op is needed.
  Gpu,
  /// In `nvgpu` or `amdgpu`.
  Vendor,
  /// Kernels in `llvm` and `nvvm` or `rocdl`, with an op for every instruction.
  Instructions,
  /// Some ops have become inline PTX or intrinsics. Host code is not lowered.
  Llvm,
  /// The `gpu.module` has become a `gpu.binary`.
  Binary,
};

/// Adds the stages from `first` to `last`, for a `builtin.module`. They leave
/// alone functions that launch nothing, other dialects' ops, and other
/// `gpu.module`s.
void buildTilePipeline(OpPassManager &pm, const PipelineOptions &options,
                       Stage first = Stage::Source, Stage last = Stage::Llvm);

/// What the host's `tile` ops become.
enum class Launch : uint8_t {
  /// Calls of Tile's runtime, which returns a status. It needs Stage::Binary.
  Runtime,
  /// `gpu.launch_func` and the like. It needs Stage::Instructions or later.
  Gpu,
};

/// Leaves no `tile` op, and the rest of the host code for the caller to lower.
void buildLaunchPipeline(OpPassManager &pm, Launch launch);

/// Takes a module of Tile's functions alone, after Stage::Binary or the
/// reference. Adds entry points, and lowers all of it to the LLVM dialect.
void buildHostPipeline(OpPassManager &pm);

/// Bufferises functions on tensors, and turns their linalg ops into source.
/// `target` is as in PipelineOptions.
void buildLinalgPipeline(OpPassManager &pm, StringRef target = {});

/// Lowers the output of Stage::Source to serial loops. See
/// convert-tile-to-loops for `observe`.
void buildReferencePipeline(OpPassManager &pm, bool observe = false);

/// Registers Tile's passes and pipelines, and the upstream passes that they
/// use.
void registerPassesAndPipelines();

} // namespace mlir::tile

#endif // TILE_PIPELINES_PIPELINES_H
