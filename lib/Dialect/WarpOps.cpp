//===- WarpOps.cpp - What the lanes of a warp do together -----------------===//

#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Chip.h"
#include "Verifiers.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::holdsWarpOp(Operation *op) {
  auto visit = [](Operation *inner) {
    return WalkResult(failure(inner->hasTrait<WarpCollective>()));
  };
  return op->walk(visit).wasInterrupted();
}

LogicalResult ReduceLanesOp::verify() {
  return verifyReduction(*this, getCombiner(), getType());
}

const MatrixInstruction *MmaSyncOp::getInstruction() {
  std::string factor = llvm::to_string(getFactor());
  for (const MatrixInstruction &each : getChip(*this).matrixInstructions)
    if (each.name == "mma.sync" && llvm::is_contained(each.factorTypes, factor))
      return &each;
  return nullptr;
}

LogicalResult MmaSyncOp::verify() {
  if (!getInstruction())
    return reportLack(*this, "an mma.sync of " + llvm::to_string(getFactor()));
  if (getFactor().isInteger() != getC0().getType().isInteger())
    return emitOpError("adds integers in i32 and floats in f32, found ")
           << getFactor() << " and " << getC0().getType();
  return success();
}
