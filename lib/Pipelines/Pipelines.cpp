//===- Pipelines.cpp - From source to kernels, in stages ------------------===//

#include "Tile/Pipelines/Pipelines.h"

#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Pipelines/Digest.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile;

static void prepareSource(OpPassManager &pm, const PipelineOptions &options) {
  if (!options.tuned.empty())
    pm.addPass(createCheckTuningPass(options.tuned));
  pm.addPass(createCheckSourcePass());
  pm.addPass(createClampFloat8Pass());
  pm.addPass(createSpecializePass(
      {options.target, llvm::to_vector(options.settings)}));
  pm.addPass(createApplyOwnersPass());
  pm.addPass(createStripMineLoopsPass());
  pm.addPass(createCheckIndicesPass());
  pm.addPass(createNormalizeLoopsPass());
  pm.addPass(createSelectRolesPass());
  pm.addPass(createPartitionRolesPass());
  pm.addPass(createConvergeBlockPass());
  pm.addPass(createFlattenLocalsPass());
  pm.addPass(createPrivatizeLocalsPass());
  pm.addPass(createPromoteLocalsPass());
  pm.addPass(createLowerSimtPass());
  pm.addPass(createPadBlocksPass());
  pm.addPass(createMergeBranchesPass());
  pm.addPass(createSimplifyPass());
  pm.addPass(createCheckAssumptionsPass());
  pm.addPass(createConvergeWarpsPass());
  pm.addPass(createSplitThreadsPass());
  pm.addPass(createExpandGemmsPass());
  pm.addPass(createFoldViewsPass());
  pm.addPass(createCollapseLoopsPass());
  pm.addPass(createUnrollLoopsPass());
  pm.addPass(createCombineUpdatesPass());
  pm.addPass(createExpandShorthandsPass());
  pm.addPass(createPackElementsPass());
  pm.addPass(createSplitGridPass());
  pm.addPass(createAnnotateArgumentsPass());
}

static void decide(OpPassManager &pm, const PipelineOptions &options) {
  using enum Optimization;
  auto addIf = [&](Optimization optimization, std::unique_ptr<Pass> pass) {
    if (options.allows(optimization))
      pm.addPass(std::move(pass));
  };
  bool tma = options.allows(Tma);
  bool reuse = options.allows(ReuseShared);
  pm.addPass(createExpandScansPass());
  pm.addPass(createSelectGemmsPass());
  pm.addPass(createInferLayoutsPass());
  if (tma && options.allows(StageStores))
    addIf(StorePieces, createFindEpiloguesPass());
  pm.addPass(createSelectCopiesPass({tma}));

  pm.addPass(createOrderBlocksPass(
      {options.allows(GroupBlocks), options.allows(BalanceBlocks)}));
  addIf(DeferSums, createDeferSumsPass());

  pm.addPass(createSchedulePass());
  pm.addPass(createExpandRingsPass());
  addIf(SplitSums, createSplitKPass({reuse}));
  addIf(Roles, createWarpSpecializationPass({reuse}));
  pm.addPass(createSoftwarePipeliningPass());
  addIf(DelayGemms, createDelayGemmsPass({reuse}));

  addIf(PersistGrid, createPersistGridPass({reuse}));
  addIf(PairBlocks, createClusterMulticastPass());
  if (tma)
    addIf(StageStores,
          createStageStoresPass({reuse, options.allows(StorePieces)}));

  pm.addPass(createAllocateSharedPass({reuse}));
  pm.addPass(createRetireGemmsPass());
  pm.addPass(createPlaceWaitsPass());
  pm.addPass(createSynchronizePass());
  addIf(TakeTurns, createPingPongPass());
  addIf(PeelMasks, createPeelMasksPass());
  addIf(PeelLoops, createPeelLoopsPass());
  addIf(OverlapLaunches, createOverlapLaunchesPass());
  pm.addPass(createRasterizePass());
}

/// The module may name its own chip, so both vendors' passes are added.
static void lowerKernels(OpPassManager &pm, Stage stage) {
  OpPassManager own(gpu::GPUModuleOp::getOperationName());
  if (stage == Stage::Gpu) {
    own.addPass(createTileToGPUPass());
  } else if (stage == Stage::Vendor) {
    own.addPass(createTileToNVGPUPass());
    own.addPass(createTileToAMDGPUPass());
    own.addPass(createCSEPass());
  } else if (stage == Stage::Instructions) {
    own.addPass(createConvertNVGPUToNVVMPass());
    own.addPass(createTileToNVVMPass());
    own.addPass(createTileToROCDLPass());
  } else {
    own.addPass(createTileToInlinePTXPass());
    own.addPass(createConvertNVVMToLLVMPass());
    own.addPass(createTileToAMDGCNPass());
  }
  pm.addNestedPass<gpu::GPUModuleOp>(createOnKernelsPass(std::move(own)));
}

static void addStage(OpPassManager &pm, const PipelineOptions &options,
                     Stage stage) {
  switch (stage) {
  case Stage::Source:
    return prepareSource(pm, options);
  case Stage::Tile:
    return decide(pm, options);
  case Stage::Gpu:
    pm.addPass(createExpandMathPass());
    pm.addPass(createExpandCopiesPass());
    pm.addPass(createOutlineKernelsPass());
    [[fallthrough]];
  case Stage::Vendor:
  case Stage::Instructions:
  case Stage::Llvm:
    return lowerKernels(pm, stage);
  case Stage::Binary:
    return pm.addPass(createSerializeKernelsPass());
  }
}

void tile::buildTilePipeline(OpPassManager &pm, const PipelineOptions &options,
                             Stage first, Stage last) {
  for (Stage stage :
       llvm::enum_seq_inclusive(Stage::Source, Stage::Binary,
                                llvm::force_iteration_on_noniterable_enum))
    if (first <= stage && stage <= last)
      addStage(pm, options, stage);
}

void tile::buildLaunchPipeline(OpPassManager &pm, Launch launch) {
  pm.addPass(createCheckAlignmentPass());
  pm.addPass(launch == Launch::Runtime ? createTileToRuntimePass()
                                       : createTileToLaunchFuncPass());
}

void tile::buildLinalgPipeline(OpPassManager &pm, StringRef target) {
  pm.addPass(createBufferizePass());
  pm.addPass(createLinalgToTilePass({target.str()}));
}

void tile::buildReferencePipeline(OpPassManager &pm, bool observe) {
  pm.addPass(createEmulateWarpsPass());
  pm.addPass(createSplitThreadsPass());
  pm.addPass(createExpandMathPass({/*approximate=*/false}));
  pm.addPass(createExpandCopiesPass());
  pm.addPass(createTileToLoopsPass({observe}));
}

void tile::buildHostPipeline(OpPassManager &pm) {
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createAddEntryPointsPass({/*all=*/true}));
  pm.addPass(createTileToRuntimePass());
  pm.addPass(createTileToLLVMPass());
}
