//===- Standalone.cpp - Programs that Tile compiles by itself -------------===//

#include "Tile/Pipelines/Standalone.h"

#include "Tile/Dialect/Internals.h"
#include "Tile/Pipelines/DebugFlags.h"
#include "Tile/Target/Kernels.h"
#include "Tile/Transforms/Source/Language.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::runPasses(ModuleOp module,
                              function_ref<void(OpPassManager &)> build) {
  return runWithDebugFlags(module, build);
}

LogicalResult tile::runStages(ModuleOp module, const PipelineOptions &options,
                              Stage first, Stage last) {
  auto early = [&](PassManager &pm) {
    buildTilePipeline(pm, options, first, std::min(last, Stage::Gpu));
  };
  if (failed(runWithDebugFlags(module, early)))
    return failure();
  if (last <= Stage::Gpu)
    return success();
  auto late = [&](PassManager &pm) {
    pm.enableVerifier(false);
    buildTilePipeline(pm, options, std::max(first, Stage::Vendor), last);
  };
  return failure(failed(runWithDebugFlags(module, late)) ||
                 failed(verify(module)));
}

/// The first linalg op in `root`, or null.
static Operation *findLinalg(Operation *root) {
  Operation *found = nullptr;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!found && op->getName().getDialectNamespace() == "linalg")
      found = op;
  });
  return found;
}

LogicalResult tile::convertLinalg(ModuleOp module,
                                  const PipelineOptions &options) {
  if (!findLinalg(module))
    return success();
  return runPasses(module, [&](OpPassManager &pm) {
    buildLinalgPipeline(pm, options.target);
  });
}

LogicalResult tile::convertAllLinalg(ModuleOp module,
                                     const PipelineOptions &options) {
  SmallVector<StringAttr> names;
  for (auto function : module.getOps<func::FuncOp>())
    if (findLinalg(function))
      names.push_back(function.getSymNameAttr());
  if (failed(convertLinalg(module, options)))
    return failure();
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!llvm::is_contained(names, function.getSymNameAttr()))
      continue;
    // A leftover linalg op is reported first, since it causes other errors.
    if (Operation *left = findLinalg(function))
      return left->emitOpError("has not become a kernel, so the output would "
                               "lack it; the remark on it says why");
    if (failed(checkHostCode(function)))
      return failure();
  }
  return success();
}

FailureOr<Stage> tile::findNextStage(ModuleOp module,
                                     const PipelineOptions &options) {
  SmallVector<LaunchKernelOp> launches = collect<LaunchKernelOp>(module);
  if (launches.empty())
    return Stage::Source;
  Location loc = module.getLoc();
  if (!options.settings.empty() || !options.disabled.empty())
    return emitError(
        loc,
        "the input is lowered already, so --set and --disable come too late");
  if (!options.target.empty() && !findChip(options.target))
    return emitError(loc, describeUnknownChip(options.target));
  if (!options.target.empty() && findChip(options.target) != &getChip(module))
    return emitError(loc) << "the input is lowered already, for "
                          << getChip(module).name;
  for (LaunchKernelOp launch : launches) {
    Operation *kernel = SymbolTable::lookupSymbolIn(module, launch.getKernel());
    if (!kernel)
      return launch.emitOpError("has its kernel in a binary already; give "
                                "source, or run --tile-pipeline until llvm");
    if (isa<gpu::GPUFuncOp>(kernel))
      return kernel->emitOpError(
          "is only partly lowered; give source, or run "
          "--tile-pipeline at least until nvvm or rocdl");
  }
  return Stage::Llvm;
}

void tile::keepOnly(ModuleOp module, ArrayRef<func::FuncOp> functions) {
  for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
    auto kernels = dyn_cast<gpu::GPUModuleOp>(op);
    if (kernels ? !isOwn(kernels) : !llvm::is_contained(functions, &op))
      op.erase();
  }
}

LogicalResult tile::checkHostCode(func::FuncOp function) {
  WalkResult result = function.getBody().walk<WalkOrder::PreOrder>(
      [](Operation *op) -> WalkResult {
        if (isa<LaunchOp, LaunchKernelOp, WorkspaceOp, LogOp, AssertOp,
                AssumeOp>(op) ||
            isOnLocal(op))
          return WalkResult::skip();
        // Upstream's lowering crashes on these.
        if (auto expand = dyn_cast<memref::ExpandShapeOp>(op))
          for (const ReassociationIndices &group :
               expand.getReassociationIndices())
            if (llvm::count_if(group, [&](int64_t dim) {
                  return expand.getResultType().isDynamicDim(dim);
                }) > 1)
              return op->emitOpError(
                  "can split a dimension into only one dynamic size; use "
                  "'memref.reinterpret_cast'");
        if (isa<math::ErfOp, math::ErfcOp, math::CbrtOp, math::AcoshOp,
                math::AsinhOp, math::AtanhOp, math::IPowIOp>(op))
          return op->emitOpError(
              "cannot run in host code, since LLVM has no intrinsic for it");
        if (failed(checkFloat8Use(op)))
          return failure();
        bool isKnown = !isa<memref::GetGlobalOp>(op) &&
                       (isa<func::ReturnOp>(op) ||
                        isSourceDialect(op->getName().getDialectNamespace()));
        if (isKnown && (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
                        isMemoryEffectFree(op)))
          return success();
        return op->emitOpError("cannot run in host code, which may only "
                               "compute scalars, take views, make a "
                               "'tile.workspace' and launch");
      });
  return failure(result.wasInterrupted());
}
