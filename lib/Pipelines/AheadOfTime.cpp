//===- AheadOfTime.cpp - Object files and their headers -------------------===//

#include "Tile/Pipelines/AheadOfTime.h"

#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Pipelines/Standalone.h"
#include "Tile/Target/Host.h"
#include "Tile/Target/Kernels.h"
#include "Tile/Target/Nvptx.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// A copy of a module with only what is to be exported, after Stage::Source.
struct Exports {
  OwningOpRef<ModuleOp> module;
  Stage next;
};
} // namespace

static FailureOr<Exports> prepare(ModuleOp source,
                                  const PipelineOptions &options) {
  OwningOpRef<ModuleOp> module = source.clone();
  if (failed(convertAllLinalg(*module, options)))
    return failure();
  auto functions =
      llvm::filter_to_vector(module->getOps<func::FuncOp>(), [](auto each) {
        return each.isPublic() && holdsLaunch(each);
      });
  if (functions.empty())
    return emitError(source.getLoc(), "no public function has a 'tile.launch'");
  for (func::FuncOp function : functions) {
    if (!isFunctionNameInC(function.getName()))
      return emitError(function.getLoc())
             << "C cannot call a function '" << function.getName()
             << "'; rename it";
    if (failed(checkHostCode(function)))
      return failure();
  }
  keepOnly(*module, functions);
  FailureOr<Stage> next = findNextStage(*module, options);
  if (failed(next) || failed(runStages(*module, options, *next, Stage::Source)))
    return failure();
  return Exports{std::move(module), std::max(*next, Stage::Tile)};
}

static FailureOr<std::vector<HostFunction>> describe(ModuleOp module) {
  std::vector<HostFunction> functions;
  for (auto function : module.getOps<func::FuncOp>()) {
    FailureOr<Signature> signature = getSignature(function);
    if (failed(signature))
      return failure();
    functions.push_back({function.getName().str(), std::move(*signature)});
  }
  return functions;
}

/// Drops the arguments' alignments. Returns whether any was above the least.
static bool assumeNothing(ModuleOp module) {
  bool hasChanged = false;
  for (auto function : module.getOps<func::FuncOp>())
    for (BlockArgument argument : function.getArguments())
      if (auto bytes = dyn_cast_if_present<IntegerAttr>(
              function.removeArgAttr(argument.getArgNumber(), kAlignmentAttr)))
        hasChanged |= bytes.getInt() > getAddressUnit(argument.getType());
  return hasChanged;
}

static LogicalResult addVariant(ModuleOp lowered, bool isPtx,
                                std::vector<HostVariant> &variants) {
  FailureOr<std::vector<HostFunction>> functions = describe(lowered);
  int64_t sharedBytes = 0;
  for (LaunchKernelOp launch : collect<LaunchKernelOp>(lowered))
    sharedBytes = std::max(sharedBytes, launch.getSharedBytesAttr().getInt());
  OwningOpRef<ModuleOp> module = lowered.clone();
  if (failed(functions) || failed(serializeKernels(*module, !isPtx)) ||
      failed(runPasses(*module, buildHostPipeline)))
    return failure();
  variants.push_back({std::move(module), std::move(*functions),
                      &getChip(lowered), isPtx, sharedBytes});
  return success();
}

/// A cubin loads at once, but only PTX is sure to run on later chips.
static LogicalResult addVariants(OwningOpRef<ModuleOp> module, Stage first,
                                 const PipelineOptions &options,
                                 std::vector<HostVariant> &variants) {
  const Chip &chip = getChip(*module);
  bool hasBinary = chip.vendor == Vendor::Amd || findPtxas();
  bool hasPtx = !hasBinary || chip.isPortable;
  return failure(
      failed(runStages(*module, options, first, Stage::Llvm)) ||
      (hasBinary && failed(addVariant(*module, /*isPtx=*/false, variants))) ||
      (hasPtx && failed(addVariant(*module, /*isPtx=*/true, variants))));
}

static LogicalResult addTarget(ModuleOp source, const PipelineOptions &options,
                               std::vector<HostVariant> &variants) {
  FailureOr<Exports> exports = prepare(source, options);
  if (failed(exports) || failed(addVariants(exports->module->clone(),
                                            exports->next, options, variants)))
    return failure();
  if (exports->next != Stage::Tile || !assumeNothing(*exports->module))
    return success();
  // This variant's remarks would say only that unaligned tensors are slower.
  ScopedDiagnosticHandler quiet(source.getContext(), [](Diagnostic &each) {
    return success(each.getSeverity() == DiagnosticSeverity::Remark);
  });
  return addVariants(std::move(exports->module), Stage::Tile, options,
                     variants);
}

FailureOr<std::string>
tile::translateToObject(ModuleOp module, ArrayRef<PipelineOptions> targets) {
  if (targets.empty())
    return emitError(module.getLoc(), "an object file needs a target");
  // Variants go newest chip first, and the table of chips is oldest first.
  std::vector<PipelineOptions> sorted = targets;
  llvm::sort(sorted, [](const PipelineOptions &a, const PipelineOptions &b) {
    return findChip(a.target) > findChip(b.target);
  });
  std::vector<HostVariant> variants;
  for (const PipelineOptions &options : sorted)
    if (failed(addTarget(module, options, variants)))
      return failure();
  return linkVariants(variants);
}

FailureOr<std::string> tile::translateToHeader(ModuleOp module,
                                               const PipelineOptions &options) {
  FailureOr<Exports> exports = prepare(module, options);
  if (failed(exports))
    return failure();
  FailureOr<std::vector<HostFunction>> functions = describe(*exports->module);
  // Running the pass refuses the same programs as the object file would.
  if (failed(functions) ||
      failed(runPasses(*exports->module, [](OpPassManager &pm) {
        pm.addPass(createAddEntryPointsPass());
      })))
    return failure();
  return writeHeader(*functions);
}
