//===- SelectGemms.cpp - Choose each gemm's instruction -------------------===//

#include "Copies.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SELECTGEMMSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// A way to cut an accumulator among the groups of threads.
struct Split {
  int64_t rows;
  int64_t columns;
  /// The widest instruction that tiles one part.
  int64_t n;
};
} // namespace

static SmallVector<Split> listSplits(const MatrixInstruction &instruction,
                                     GemmOp gemm, int64_t threads) {
  // ptxas cannot spill within one instruction's accumulator.
  int64_t room =
      getChip(gemm).getRegisterBudget(threads, 1) - kScratchRegisters;
  int64_t minN = instruction.getMinN();
  int64_t maxN = std::min(instruction.maxN,
                          room / instruction.atom.getRegisterCount() * minN);

  SmallVector<Split> splits;
  int64_t groups = threads / instruction.getThreadCount();
  for (int64_t rows = groups; rows >= 1; --rows) {
    int64_t columns = groups / rows;
    if (groups % rows != 0 || gemm.getM() % (rows * instruction.getM()) != 0 ||
        gemm.getN() % (columns * minN) != 0)
      continue;
    int64_t n = maxN;
    while (gemm.getN() / columns % n != 0)
      n -= minN;
    splits.push_back({rows, columns, n});
  }
  return splits;
}

static Split chooseSplit(ArrayRef<Split> splits, WarpPolicy policy) {
  if (policy == WarpPolicy::FullRow)
    return splits.front();
  if (policy == WarpPolicy::FullCol)
    return splits.back();
  // Every instruction reads its rows of A anew, so the widest reads least.
  return *llvm::max_element(
      splits, [](const Split &lhs, const Split &rhs) { return lhs.n < rhs.n; });
}

/// Why `instruction` cannot compute `gemm`, or nothing if it can.
static std::string findObstacle(const MatrixInstruction &instruction,
                                GemmOp gemm, int64_t threads) {
  std::string type = llvm::to_string(gemm.getA().getType().getElementType());
  if (!llvm::is_contained(instruction.operandTypes, type))
    return "has no exact form for " + type;
  if (threads % instruction.getThreadCount() != 0)
    return llvm::formatv("needs a multiple of {0} threads",
                         instruction.getThreadCount());
  if (gemm.getK() % instruction.k != 0)
    return llvm::formatv("needs K to be a multiple of {0}", instruction.k);
  if (listSplits(instruction, gemm, threads).empty())
    return llvm::formatv(
        "needs a multiple of {0}x{1} elements for each {2} threads",
        instruction.getM(), instruction.getMinN(),
        instruction.getThreadCount());
  return {};
}

static void select(GemmOp gemm, int64_t threads, WarpPolicy policy) {
  std::string reasons;
  for (const MatrixInstruction &instruction :
       getChip(gemm).matrixInstructions) {
    std::string obstacle = findObstacle(instruction, gemm, threads);
    if (obstacle.empty()) {
      Split split = chooseSplit(listSplits(instruction, gemm, threads), policy);
      return gemm.setInstructionAttr(
          InstructionAttr::get(gemm.getContext(), instruction.name, split.n,
                               split.rows, split.columns));
    }
    reasons += llvm::formatv("; {0} {1}", instruction.name, obstacle);
  }
  emitRemark(gemm.getLoc()) << "gemm uses scalar multiply-add" << reasons;
}

static void moveToShared(LaunchOp launch, OpOperand &operand) {
  auto type = dyn_cast<FragmentType>(operand.get().getType());
  if (!type)
    return;
  tile::Builder b(operand.getOwner());
  Value shared = allocateShared(launch, b.getLoc(), type.getShape(),
                                type.getElementType(), {});
  CopyOp::create(b, operand.get(), shared);
  operand.set(shared);
  emitRemark(b.getLoc(), "gemm copies its fragment operand to shared memory");
}

static void splitOffConditionalClear(GemmOp gemm) {
  if (!gemm.getClearIf())
    return;
  tile::Builder b(gemm);
  b.when(gemm.getClearIf(), [&] {
    FillOp::create(b, gemm.getAccumulator(),
                   b.zero(gemm.getAccumulator().getType().getElementType()));
  });
  gemm.getClearIfMutable().clear();
}

static LogicalResult selectGemms(LaunchOp launch) {
  // An accumulator has one layout, so its first gemm's policy binds the rest.
  DenseMap<Value, WarpPolicy> policies;
  for (GemmOp gemm : collect<GemmOp>(launch)) {
    moveToShared(launch, gemm.getAMutable());
    moveToShared(launch, gemm.getBMutable());
    splitOffConditionalClear(gemm);
    policies.try_emplace(gemm.getAccumulator(),
                         gemm.getPolicy().value_or(WarpPolicy::Square));
    select(gemm, launch.getThreads(), policies.at(gemm.getAccumulator()));
  }
  return success();
}

namespace {
struct SelectGemmsPass : tile::impl::SelectGemmsPassBase<SelectGemmsPass> {
  void runOnOperation() override {
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, selectGemms)))
      signalPassFailure();
  }
};
} // namespace
