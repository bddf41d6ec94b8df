//===- LayoutConversions.cpp - Fragments through shared memory ------------===//

#include "LayoutConversions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Debug.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Loops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-infer-layouts"

TILE_STATISTIC(numConversions, "Layout conversions through shared memory");

/// Whether every replica of an iteration must run, since each has registers to
/// write.
static bool writesRegisters(ParallelOp loop) {
  return llvm::any_of(collect<StoreOp>(loop), [](StoreOp store) {
    return isa<FragmentType>(getArrayType(store)) && isInOwnRegisters(store);
  });
}

/// A copy may stay in shared memory beside other tiles if it is this small.
static constexpr int64_t kMaxLastingBytes = 4096;

/// Whether a shared copy of `fragment` may serve both before and after `op`.
static bool survives(Value fragment, Operation *op) {
  auto type = cast<ShapedType>(fragment.getType());
  bool isSmall = bytesOf(type, type.getNumElements()) <= kMaxLastingBytes;
  return !mayWrite(op, Memory::of(fragment)) &&
         !op->isAncestor(fragment.getDefiningOp()) &&
         (isSmall || isInert(op) || isa<ParallelOp>(op));
}

namespace {
class Converter {
public:
  void convert(Operation *statement) {
    for (const auto &[fragment, uses] : getFragmentUses(statement)) {
      const auto *foreign = llvm::find_if_not(uses, isInOwnRegisters);
      if (foreign == uses.end())
        continue;
      bool writes = !llvm::all_of(uses, llvm::IsaPred<LoadOp>);
      Value shared = findCurrentCopy(fragment, statement);
      if (!shared)
        shared = addCopy(fragment, statement, *foreign);
      if (writes) {
        tile::Builder b(statement);
        b.setInsertionPointAfter(statement);
        latest[fragment] = CopyOp::create(b, shared, fragment);
      }
      for (Operation *use : uses)
        getArrayOperand(use).set(shared);
    }
  }

private:
  /// An earlier conversion's tile that still holds the fragment, if any.
  Value findCurrentCopy(Value fragment, Operation *statement) {
    CopyOp copy = latest.lookup(fragment);
    Operation *end =
        copy ? copy->getBlock()->findAncestorOpInBlock(*statement) : nullptr;
    if (!end || (end != statement && !survives(fragment, end)))
      return {};
    for (Operation *op = copy->getNextNode(); op != end; op = op->getNextNode())
      if (!survives(fragment, op))
        return {};
    return copy.getSource() == fragment ? copy.getDest() : copy.getSource();
  }

  Value addCopy(Value fragment, Operation *statement, Operation *foreign) {
    remarkMissed(statement->getLoc(), topic::kLayouts,
                 "layout conversion: " + nameOf(fragment) +
                     " goes through shared memory here, because " +
                     findRegisterObstacle(foreign));
    ++numConversions;
    Operation *loop = findLoopToLeave(statement, fragment, [&](Operation *op) {
      return survives(fragment, op);
    });
    Value shared = allocateSharedLike(statement, fragment);
    tile::Builder b(statement->getLoc(), loop ? loop : statement);
    if (!overwrites(statement, fragment))
      latest[fragment] = CopyOp::create(b, fragment, shared);
    return shared;
  }

  /// The last copy between each fragment and a shared tile, either way.
  DenseMap<Value, CopyOp> latest;
};
} // namespace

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

LogicalResult tile::addLayoutConversions(LaunchOp launch) {
  Converter converter;
  for (Operation *op : collect<Operation *>(launch)) {
    if (auto loop = dyn_cast<ParallelOp>(op)) {
      if (wouldRaceOnReplicas(loop) && writesRegisters(loop))
        loop.setLayoutAttr(FragmentLayoutAttr::get(
            loop.getContext(),
            getCoalescedLayout(loop, loop.getExtents(), {op})));
      converter.convert(loop);
    } else if (isElementAccess(op) && !op->getParentOfType<ParallelOp>()) {
      converter.convert(op);
    } else if (auto gemm = dyn_cast<GemmOp>(op)) {
      if (failed(convertOperand(gemm, gemm.getAMutable())) ||
          failed(convertOperand(gemm, gemm.getBMutable())))
        return failure();
    }
  }
  return success();
}
