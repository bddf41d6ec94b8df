//===- Loops.cpp - Moving work out of loops -------------------------------===//

#include "Tile/Transforms/Utils/Loops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

Operation *tile::findLoopToLeave(Operation *statement, Value tile,
                                 function_ref<bool(Operation *)> canLeave) {
  Operation *outermost = nullptr;
  for (Operation *op = statement->getParentOp();
       isa<scf::IfOp, scf::ForOp, scf::WhileOp, PipelinedOp>(op) &&
       !op->isAncestor(tile.getDefiningOp()) && canLeave(op);
       op = op->getParentOp())
    if (!isa<scf::IfOp>(op))
      outermost = op;
  return outermost;
}
