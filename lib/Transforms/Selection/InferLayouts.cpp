//===- InferLayouts.cpp - Give every tile and loop a layout ---------------===//

#include "FragmentLayouts.h"
#include "Reductions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Support/Debug.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Selection/PackedOperands.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_INFERLAYOUTSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-infer-layouts"

TILE_STATISTIC(numConversions, "Layout conversions through shared memory");

//===----------------------------------------------------------------------===//
// Conflicts
//===----------------------------------------------------------------------===//

/// Whether every replica of an iteration must run, since each has registers to
/// write.
static bool writesRegisters(ParallelOp loop) {
  return llvm::any_of(collect<StoreOp>(loop), [](StoreOp store) {
    return isa<FragmentType>(getArrayType(store)) && isInOwnRegisters(store);
  });
}

/// Layout conversion: makes `statement` work on a shared copy of each fragment
/// that it cannot reach in registers.
static void addLayoutConversions(Operation *statement) {
  for (const auto &[fragment, uses] : getFragmentUses(statement)) {
    const auto *foreign = llvm::find_if_not(uses, isInOwnRegisters);
    if (foreign == uses.end())
      continue;
    remarkMissed(statement->getLoc(), topic::kLayouts,
                 "layout conversion: " + nameOf(fragment) +
                     " goes through shared memory here, because " +
                     findRegisterObstacle(*foreign));
    ++numConversions;
    tile::Builder b(statement);
    Value converted = allocateSharedLike(statement, fragment);
    if (!overwrites(statement, fragment))
      CopyOp::create(b, fragment, converted);
    b.setInsertionPointAfter(statement);
    if (!llvm::all_of(uses, llvm::IsaPred<LoadOp>))
      CopyOp::create(b, converted, fragment);
    for (Operation *use : uses)
      getArrayOperand(use).set(converted);
  }
}

static LogicalResult convertOperand(GemmOp gemm, OpOperand &operand) {
  auto type = dyn_cast<FragmentType>(operand.get().getType());
  std::optional<FragmentLayout> wanted = getOperandLayout(gemm, operand);
  if (!type || !wanted || wanted->isRenamingOf(type.getLayout().getValue()))
    return success();
  ++numConversions;
  return moveOperandToShared(
      operand,
      nameOf(operand.get()) +
          " needs a layout conversion: other threads hold the elements that " +
          gemm.getMatrixInstruction()->name.str() + " reads");
}

static LogicalResult resolveConflicts(LaunchOp launch) {
  for (Operation *op : collect<Operation *>(launch)) {
    if (auto loop = dyn_cast<ParallelOp>(op)) {
      if (wouldRaceOnReplicas(loop) && writesRegisters(loop))
        loop.setLayoutAttr(FragmentLayoutAttr::get(
            loop.getContext(),
            getCoalescedLayout(loop, loop.getExtents(), {op})));
      addLayoutConversions(loop);
    } else if (isElementAccess(op) && !op->getParentOfType<ParallelOp>()) {
      addLayoutConversions(op);
    } else if (auto gemm = dyn_cast<GemmOp>(op)) {
      if (failed(convertOperand(gemm, gemm.getAMutable())) ||
          failed(convertOperand(gemm, gemm.getBMutable())))
        return failure();
    }
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Shared tiles
//===----------------------------------------------------------------------===//

/// The columns at whose multiples something starts to read `tile` in whole
/// boxes, or 0 if nothing does.
static int64_t findColumnStep(Value tile) {
  int64_t step = 0;
  for (OpOperand &use : tile.getUses()) {
    if (auto gemm = dyn_cast<GemmOp>(use.getOwner()); gemm && isAsyncGemm(gemm))
      step = std::gcd(step, getColumnStep(gemm, use));
    if (auto slice = dyn_cast<SliceOp>(use.getOwner()))
      step = std::gcd(
          std::gcd(step, findColumnStep(slice)),
          IntegerAnalysis(slice, Trust::Checked)
              .getDivisor(slice.getOrigin().back(), SharedLayout::kLineBytes));
  }
  return step;
}

static void setLayout(Value tile, const SharedLayout &layout) {
  auto type = cast<SharedType>(tile.getType());
  tile.setType(
      SharedType::get(type.getShape(), type.getElementType(),
                      SharedLayoutAttr::get(type.getContext(), layout)));
  TILE_LOG(tile.getLoc()) << nameOf(tile) << " becomes " << tile.getType();
}

static void layOut(SharedOp tile) {
  SharedType type = tile.getType();
  if (type.getLayout())
    return;
  ArrayRef<int64_t> shape = type.getShape();
  int64_t step = findColumnStep(tile);
  if (step == 0)
    return setLayout(
        tile,
        getPackedLayout(tile).value_or(
            getPlainSharedLayout(shape, type.getElementType()).getValue()));

  step = std::gcd(step, shape.back());
  setLayout(tile, SharedLayout::swizzled(shape, getElementBits(type), step));
  // A slice sees the same boxes, from another row and column on.
  Coordinates matrix = {llvm::product_of(shape.drop_back()), shape.back()};
  for (Operation *user : tile->getUsers())
    if (auto slice = dyn_cast<SliceOp>(user))
      setLayout(slice,
                SharedLayout::swizzled(matrix, getElementBits(type), step));
}

/// Copies between fragments become loops, which pass layouts on like any other,
/// and reductions get their source in registers.
static void prepare(LaunchOp launch) {
  for (CopyOp copy : collect<CopyOp>(launch))
    if (llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<FragmentType>))
      expandToLoop(copy);
  for (ReduceOp reduce : collect<ReduceOp>(launch))
    if (auto type = dyn_cast<SharedType>(reduce.getSource().getType())) {
      tile::Builder b(reduce);
      Value fragment = allocateFragment(reduce, b.getLoc(), type.getShape(),
                                        type.getElementType());
      CopyOp::create(b, reduce.getSource(), fragment);
      reduce.getSourceMutable().set(fragment);
    }
}

static LogicalResult inferLayouts(LaunchOp launch) {
  for (Operation *op : collect<Operation *>(launch))
    if (StringRef pass = findExpandingPass(op); !pass.empty())
      return reportMissingPass(op, pass);
  prepare(launch);
  chooseFragmentLayouts(launch);
  for (FragmentOp fragment : collect<FragmentOp>(launch)) {
    int64_t count =
        fragment.getType().getLayout().getValue().getRegisterCount();
    if (count > kMaxElementsPerThread)
      return emitError(fragment.getLoc(), "this gives each thread ")
             << count << " elements in registers, but the limit is "
             << kMaxElementsPerThread << "; use a smaller tile or more threads";
  }
  for (ReduceOp reduce : collect<ReduceOp>(launch))
    splitReduction(reduce);
  if (failed(resolveConflicts(launch)))
    return failure();
  for (SharedOp tile : collect<SharedOp>(launch)) {
    std::string obstacle = findPackingObstacle(tile);
    layOut(tile);
    remarkOnUnpackedReads(tile, obstacle);
  }
  return success();
}

namespace {
struct InferLayoutsPass : tile::impl::InferLayoutsPassBase<InferLayoutsPass> {
  void runOnOperation() override {
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, inferLayouts)))
      signalPassFailure();
  }
};
} // namespace
