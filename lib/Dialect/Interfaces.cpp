//===- Interfaces.cpp - Asynchronous work and matrix instructions ---------===//

#include "Tile/Dialect/Internals.h"

using namespace mlir;
using namespace mlir::tile;

#include "Tile/Dialect/Interfaces.cpp.inc"

Completion tile::getCompletion(Operation *op) {
  if (auto wait = dyn_cast<WaitOpInterface>(op))
    return wait.getCompletion();
  auto work = dyn_cast<AsyncWorkOpInterface>(op);
  return work ? work.getCompletion() : Completion::Immediate;
}

bool tile::needsWait(Operation *op) {
  auto work = dyn_cast<AsyncWorkOpInterface>(op);
  return work && work.getCompletion() != Completion::Immediate &&
         !work.isInFlight();
}

//===----------------------------------------------------------------------===//
// Gemms
//===----------------------------------------------------------------------===//

const MatrixInstruction *GemmOp::getMatrixInstruction() {
  InstructionAttr choice = getInstructionAttr();
  return choice ? findInstruction(choice.getName()) : nullptr;
}

bool GemmOp::promotesSums() {
  const MatrixInstruction *instruction = getMatrixInstruction();
  return instruction && instruction->hasShortSums && !getFastAccum() &&
         (!getClear() || getK() > kMaxShortSum);
}

Completion GemmOp::getCompletion() {
  const MatrixInstruction *instruction = getMatrixInstruction();
  return instruction && instruction->isAsync ? Completion::MatrixGroup
                                             : Completion::Immediate;
}
bool GemmOp::isInFlight() { return getAsync(); }
void GemmOp::leaveInFlight() { setAsync(true); }
Completion AwaitGemmOp::getCompletion() { return Completion::MatrixGroup; }

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

Completion TmaLoadOp::getCompletion() { return Completion::Mbarrier; }
bool TmaLoadOp::isInFlight() {
  return getSignal() || getBarriers() || isa<ProduceOp>((*this)->getParentOp());
}
void TmaLoadOp::leaveInFlight() {
  auto top =
      OpBuilder::atBlockBegin((*this)->getParentOfType<LaunchOp>().getBody());
  getSignalMutable().assign(SignalOp::create(top, getLoc()));
}
void TmaLoadOp::emitWait(OpBuilder &b, bool /*awaitsTensor*/) {
  AwaitLoadOp::create(b, getLoc(), getSignal(), getTile());
}
Completion AwaitLoadOp::getCompletion() { return Completion::Mbarrier; }

Completion AsyncCopyOp::getCompletion() { return Completion::CopyGroup; }
void AsyncCopyOp::leaveInFlight() {}
Completion AwaitCopiesOp::getCompletion() { return Completion::CopyGroup; }

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

Completion TmaStoreOp::getCompletion() { return Completion::BulkGroup; }
bool TmaStoreOp::isInFlight() { return getAsync(); }
void TmaStoreOp::leaveInFlight() { setAsync(true); }
void TmaStoreOp::emitWait(OpBuilder &b, bool awaitsTensor) {
  AwaitStoreOp::create(b, getLoc(), getTile(),
                       awaitsTensor ? getMap() : Value());
}

Completion StorePiecesOp::getCompletion() { return Completion::BulkGroup; }
bool StorePiecesOp::isInFlight() { return getAsync(); }
void StorePiecesOp::leaveInFlight() { setAsync(true); }
void StorePiecesOp::emitWait(OpBuilder &b, bool awaitsTensor) {
  AwaitStoreOp::create(b, getLoc(), getStaging(),
                       awaitsTensor ? getMap() : Value());
}
Completion AwaitStoreOp::getCompletion() { return Completion::BulkGroup; }
