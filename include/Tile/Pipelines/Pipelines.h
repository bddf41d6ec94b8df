//===- Pipelines.h - From source to kernels, in stages ----------*- C++ -*-===//

#ifndef TILE_PIPELINES_PIPELINES_H
#define TILE_PIPELINES_PIPELINES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

#include <array>
#include <string>
#include <vector>

namespace mlir::tile {

/// What can be switched off. None of it changes a result.
enum class Optimization : uint8_t {
  Tma,
  Roles,
  StageStores,
  ReuseShared,
  PeelLoops
};

inline constexpr std::array<llvm::cl::OptionEnumValue, 5> kOptimizations = {{
    clEnumValN(Optimization::Tma, "tma", "Copies by TMA"),
    clEnumValN(Optimization::Roles, "roles", "The producer warp"),
    clEnumValN(Optimization::StageStores, "stage-stores",
               "The epilogue through shared memory"),
    clEnumValN(Optimization::ReuseShared, "reuse-shared",
               "Tiles that share bytes"),
    clEnumValN(Optimization::PeelLoops, "peel-loops",
               "A second loop for the trips that load nothing"),
}};

/// A table of names as the values of a command line's option.
template <size_t N>
llvm::cl::ValuesClass
getValues(const std::array<llvm::cl::OptionEnumValue, N> &table) {
  return std::apply([](auto... values) { return llvm::cl::values(values...); },
                    table);
}

/// Looks `text` up in such a table, for the option `name`.
template <typename Enum>
llvm::Error parseChoice(StringRef name, StringRef text,
                        ArrayRef<llvm::cl::OptionEnumValue> table,
                        Enum &result) {
  for (const llvm::cl::OptionEnumValue &choice : table)
    if (choice.Name == text) {
      result = static_cast<Enum>(choice.Value);
      return llvm::Error::success();
    }
  auto names =
      llvm::map_range(table, std::mem_fn(&llvm::cl::OptionEnumValue::Name));
  return llvm::createStringError("error: '" + name + "' must be one of " +
                                 llvm::join(names, ", ") + "; found '" + text +
                                 "'");
}

struct PipelineOptions {
  bool allows(Optimization optimization) const {
    return !llvm::is_contained(disabled, optimization);
  }

  /// Empty for the module's own, or else the default.
  std::string target;
  /// Parameters, as name=value.
  std::vector<std::string> settings;
  std::vector<Optimization> disabled;
};

/// Each is named after the IR that it leaves.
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
  /// Some have become inline PTX or intrinsics. Host code is not lowered.
  Llvm,
};

void buildTilePipeline(OpPassManager &pm, const PipelineOptions &options,
                       Stage first = Stage::Source, Stage last = Stage::Llvm);

/// Where the pipeline takes up an input, which is source or has kernels in the
/// LLVM dialect. It reports any other, and options that come too late for it.
FailureOr<Stage> findNextStage(ModuleOp module, const PipelineOptions &options);

/// Lowers the output of Stage::Source to serial loops. See
/// convert-tile-to-loops for `observe`.
void buildReferencePipeline(OpPassManager &pm, bool observe = false);

/// Adds entry points, and lowers host code or the reference to the LLVM
/// dialect.
void buildHostPipeline(OpPassManager &pm);

/// Registers Tile's passes and pipelines, and the upstream passes that they
/// use.
void registerPassesAndPipelines();

} // namespace mlir::tile

#endif // TILE_PIPELINES_PIPELINES_H
