//===- Interruption.cpp - Stopping host code that runs for long -----------===//

#include "Tile/Execution/Interruption.h"

#include "Tile/Runtime/Calls.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/Support/SaveAndRestore.h"

#include <csetjmp>

using namespace mlir;
using namespace mlir::tile;

/// So many iterations take well under a millisecond. A call in a shorter loop
/// would keep LLVM from vectorising it.
static constexpr double kShortLoop = 1 << 16;

static thread_local const std::atomic<bool> *currentFlag = nullptr;
static thread_local std::jmp_buf exitPoint;

/// Gives the most iterations that `op` runs without a poll.
static double addPollsIn(Operation *op) {
  double iterations = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      iterations += addPollsIn(&inner);
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (!loop)
    return iterations;
  if (std::optional<APInt> count = loop.getStaticTripCount())
    if (double all = count->roundToDouble() * std::max(iterations, 1.0);
        all <= kShortLoop)
      return all;
  OpBuilder b(loop.getLoopRegions().front());
  func::CallOp::create(b, op->getLoc(), kPollFunction, TypeRange());
  return 0;
}

void tile::addPolls(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    addPollsIn(function);
  auto b = OpBuilder::atBlockBegin(module.getBody());
  func::FuncOp::create(b, module.getLoc(), kPollFunction,
                       b.getFunctionType({}, {}))
      .setPrivate();
}

void tile::poll() {
  // Generated code has no tables to unwind by.
  if (currentFlag && *currentFlag)
    std::longjmp(exitPoint, 1); // NOLINT(modernize-avoid-setjmp-longjmp)
}

bool tile::runUntil(const std::atomic<bool> *flag, function_ref<void()> code) {
  llvm::SaveAndRestore scope(currentFlag, flag);
  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
  if (setjmp(exitPoint) != 0) {
    freeAllOnHost();
    return false;
  }
  code();
  return true;
}
