//===- Explain.cpp - Watching a compilation -------------------------------===//

#include "Tile/Explanation/Explain.h"

#include "Conflicts.h"
#include "Instructions.h"
#include "Launches.h"
#include "Pictures.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Pipelines/Choices.h"
#include "Tile/Pipelines/Standalone.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;
using namespace mlir::tile;

LocatedRemark LocatedRemark::of(Diagnostic &said) {
  StringRef topic = getTopicName(said);
  return {said.getLocation(),
          (topic + (topic.empty() ? "" : ": ") + said.str()).str()};
}

namespace {
/// Collects what the passes send to MLIR's remark engine.
struct RemarkListener : remark::detail::MLIRRemarkStreamerBase {
  explicit RemarkListener(Listing &listing) : listing(listing) {}

  void streamOptimizationRemark(const remark::detail::Remark &said) override {
    listing.add(said.getLocation(),
                said.getRemarkName() + ": " + said.getArgs().front().val);
  }

  Listing &listing;
};

class Explainer {
public:
  Explainer(ModuleOp module, const PipelineOptions &options)
      : module(module), options(options) {}

  LogicalResult compile(ArrayRef<LocatedRemark> remarks) {
    for (const LocatedRemark &remark : remarks)
      listing.add(remark.loc, remark.text);
    ScopedDiagnosticHandler handler(module.getContext(), [&](Diagnostic &said) {
      if (said.getSeverity() == DiagnosticSeverity::Error)
        return failure();
      listing.add(said.getLocation(), LocatedRemark::of(said).text);
      return success();
    });
    return success(succeeded(decide()) && succeeded(lower()));
  }

  Explanation finish(llvm::SourceMgr &sources) const {
    Explanation result;
    llvm::raw_string_ostream out(result.text);
    out << "Compiled for " << getChip(module).name;
    StringRef separator = ", without ";
    for (const llvm::cl::OptionEnumValue &each : kOptimizations)
      if (!options.allows(static_cast<Optimization>(each.Value)))
        out << std::exchange(separator, ", ") << each.Name;
    out << "\n";
    for (auto [launch, kernel] : llvm::zip(launches, kernels)) {
      auto usage = usages.find(kernel.name);
      launch.print(out, usage == usages.end() ? std::optional<RegisterUsage>()
                                              : usage->second);
      out << "  Banks      " << kernel.banks << "\n";
      for (const PlacedTile &tile : launch.getTiles())
        result.pictures.push_back(
            {tile.title, nameFile(result.pictures.size() + 1, tile.name),
             drawLayout(tile, getChip(module).warpSize)});
    }
    listing.print(out, sources);
    return result;
  }

private:
  LogicalResult decide() {
    MLIRContext &context = *module.getContext();
    llvm::scope_exit stopListening([&] { context.setRemarkEngine(nullptr); });
    if (failed(remark::enableOptimizationRemarks(
            context, std::make_unique<RemarkListener>(listing),
            std::make_unique<remark::RemarkEmittingPolicyAll>(),
            {"tile", "", "", "", ""})) ||
        failed(runStages(module, options, Stage::Tile, Stage::Tile)))
      return failure();
    for (LaunchOp launch : collect<LaunchOp>(module))
      launches.emplace_back(launch, listing);
    return success();
  }

  LogicalResult lower() {
    OwningOpRef<ModuleOp> expanded = module.clone();
    auto expand = [](OpPassManager &pm) {
      pm.addPass(createExpandCopiesPass());
    };
    if (failed(runPasses(*expanded, expand)) ||
        failed(runStages(module, options, Stage::Gpu, Stage::Vendor)))
      return failure();
    for (gpu::GPUFuncOp kernel : collect<gpu::GPUFuncOp>(module)) {
      noteInstructions(kernel, listing);
      kernels.push_back(
          {kernel.getName().str(), noteBankConflicts(kernel, listing)});
    }
    for (LaunchOp launch : collect<LaunchOp>(*expanded))
      noteNarrowAccesses(launch, listing);
    return success(kernels.empty() ||
                   (succeeded(runStages(module, options, Stage::Instructions,
                                        Stage::Llvm)) &&
                    succeeded(measureRegisters(module, usages))));
  }

  static std::string nameFile(size_t number, StringRef tile) {
    constexpr size_t kLongestName = 40;
    std::string name = tile.take_front(kLongestName).str();
    std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
    return llvm::utostr(number) + (name.empty() ? "" : "-") + name + ".svg";
  }

  struct Kernel {
    std::string name;
    StringRef banks;
  };

  ModuleOp module;
  const PipelineOptions &options;
  Listing listing;
  /// Outlining keeps the order, so launches and kernels correspond by index.
  std::vector<LaunchSummary> launches;
  std::vector<Kernel> kernels;
  RegisterUsages usages;
};
} // namespace

FailureOr<Explanation> tile::explain(ModuleOp module,
                                     const PipelineOptions &options,
                                     ArrayRef<LocatedRemark> remarks,
                                     llvm::SourceMgr &sources) {
  Explainer explainer(module, options);
  if (failed(explainer.compile(remarks)))
    return failure();
  return explainer.finish(sources);
}
