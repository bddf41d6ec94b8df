//===- SelectGemms.cpp - Choose each gemm's instruction -------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Split.h"
#include "Tile/Support/Debug.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SELECTGEMMSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-select-gemms"

TILE_STATISTIC(numMatrixGemms, "Gemms on tensor cores");
TILE_STATISTIC(numScalarGemms, "Gemms by scalar multiply-add");

/// Null if no split covers the accumulator exactly.
static InstructionAttr cover(const MatrixInstruction &instruction, GemmOp gemm,
                             int64_t threads, WarpPolicy policy) {
  SmallVector<Split> splits =
      listSplits(getChip(gemm), instruction, gemm.getM(), gemm.getN(), threads);
  if (splits.empty())
    return {};
  Split split =
      policy == WarpPolicy::FullRow ? splits.front()
      : policy == WarpPolicy::FullCol
          ? splits.back()
          : findLeastReading(splits, instruction, gemm.getM(), gemm.getN());
  return InstructionAttr::get(gemm.getContext(), instruction.name, split.n,
                              split.rows, split.columns, split.copies);
}

/// Gives `gemm` the instruction of that name, or says why it cannot have it.
static std::string tryInstruction(GemmOp gemm, StringRef name, int64_t threads,
                                  WarpPolicy policy) {
  gemm.removeInstructionAttr();
  const MatrixInstruction *instruction = gemm.findInstruction(name);
  if (!instruction)
    return (gemm.getFactorType().isF32() ? "has no exact form for "
                                         : "has no form for ") +
           llvm::to_string(gemm.getFactorType());
  if (threads % instruction->getThreadCount() != 0)
    return llvm::formatv("needs a multiple of {0} threads, not {1}",
                         instruction->getThreadCount(), threads);
  if (gemm.getK() % instruction->k != 0)
    return llvm::formatv("needs K to be a multiple of {0}, not {1}",
                         instruction->k, gemm.getK());
  if (instruction->needsKMajor &&
      (gemm.getTransposeA() || !gemm.getTransposeB()))
    return llvm::formatv("needs {0} operands that are M x K and N x K, but {1}",
                         gemm.getFactorType(),
                         gemm.getTransposeA() ? "A is K x M" : "B is K x N");
  InstructionAttr choice = cover(*instruction, gemm, threads, policy);
  if (!choice)
    return llvm::formatv("needs a multiple of {0}x{1} elements{2}, but the "
                         "accumulator is {3}x{4}",
                         instruction->getM(), instruction->getMinN(),
                         instruction->isAsync
                             ? llvm::formatv(" for each {0} threads",
                                             instruction->getThreadCount())
                                   .str()
                             : "",
                         gemm.getM(), gemm.getN());

  gemm.setInstructionAttr(choice);
  for (OpOperand *operand : {&gemm.getAMutable(), &gemm.getBMutable()})
    if (auto shared = dyn_cast<SharedType>(operand->get().getType());
        instruction->isAsync && shared && shared.getLayout() &&
        !fitsDescriptor(gemm, *operand)) {
      gemm.removeInstructionAttr();
      return "cannot read the layout that " + nameOf(operand->get()) +
             " is given";
    }
  return {};
}

/// An accumulator has one layout, so its gemms have one kind of instruction.
static LogicalResult select(ArrayRef<GemmOp> gemms, WarpPolicy policy) {
  int64_t threads = countThreads(gemms.front());
  SetVector<StringRef> names;
  for (const MatrixInstruction &each : getChip(gemms[0]).matrixInstructions)
    names.insert(each.name);
  auto countCovered = [&](StringRef name) {
    return llvm::count_if(gemms, [&](GemmOp gemm) {
      return tryInstruction(gemm, name, threads, policy).empty();
    });
  };
  StringRef best = *llvm::max_element(names, [&](StringRef lhs, StringRef rhs) {
    return countCovered(lhs) < countCovered(rhs);
  });

  for (GemmOp gemm : gemms) {
    std::string reasons;
    for (StringRef name : names) {
      std::string obstacle = tryInstruction(gemm, name, threads, policy);
      if (obstacle.empty() && name == best)
        break;
      gemm.removeInstructionAttr();
      reasons += llvm::formatv(
          "; {0} {1}", name,
          obstacle.empty() ? "does not suit the accumulator's other gemms"
                           : obstacle);
    }
    if (gemm.getAsync() && !isAsyncGemm(gemm))
      return gemm.emitOpError("cannot be 'async'") << reasons;
    StringRef used = gemm.getInstruction() ? best : "scalar multiply-add";
    if (!reasons.empty())
      remarkMissed(gemm.getLoc(), topic::kGemm, "gemm uses " + used + reasons);
    TILE_LOG(gemm.getLoc())
        << (gemm.getInstruction() ? llvm::to_string(gemm.getInstructionAttr())
                                  : used.str())
        << " on " << threads << " threads, with the policy "
        << stringifyWarpPolicy(policy);
    ++(gemm.getInstruction() ? numMatrixGemms : numScalarGemms);
  }
  return success();
}

/// The fragments that are linked, by loops, copies and reductions, to one whose
/// rows are reduced or are a gemm's A. Neither use needs a layout conversion if
/// each warp holds whole rows of them all.
static DenseSet<Value> findRowwiseFragments(LaunchOp launch) {
  llvm::EquivalenceClasses<Value> linked;
  SmallVector<Value> seeds;
  launch.walk([&](Operation *op) {
    if (!isa<ParallelOp, CopyOp, ReduceOp, GemmOp>(op))
      return;
    Value first;
    for (const Access &access : getAccesses(op))
      if (access.memory.isFragment()) {
        first = first ? first : access.memory.root;
        linked.unionSets(first, access.memory.root);
      }
    if (auto reduce = dyn_cast<ReduceOp>(op); reduce && reduce.getDim() == 1)
      seeds.push_back(reduce.getSource());
    if (auto gemm = dyn_cast<GemmOp>(op); gemm && !gemm.getTransposeA())
      seeds.push_back(gemm.getA());
  });
  DenseSet<Value> rowwise;
  for (Value seed : seeds)
    rowwise.insert_range(linked.members(seed));
  return rowwise;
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

/// Whether `tile` is all zero after `last`, or, if `last` is null, at the top
/// of `block`.
static bool isZeroAfter(Block *block, Operation *last, Value tile) {
  for (Operation *op = last; op; op = op->getPrevNode())
    if (mayWrite(op, Memory::of(tile))) {
      auto fill = dyn_cast<FillOp>(op);
      return fill && matchPattern(fill.getValue(), m_PosZeroFloat());
    }
  Operation *parent = block->getParentOp();
  if (!isa<PipelinedOp, scf::ForOp, scf::IfOp>(parent))
    return false;
  // An iteration begins where the one before it has ended.
  return (isa<scf::IfOp>(parent) || isZeroAfter(block, &block->back(), tile)) &&
         isZeroAfter(parent->getBlock(), parent->getPrevNode(), tile);
}

/// An author who clears the accumulator for each step, as block scales need,
/// has promoted the sums already.
static void clearIfZero(GemmOp gemm) {
  if (gemm.promotesSums() &&
      isZeroAfter(gemm->getBlock(), gemm->getPrevNode(), gemm.getAccumulator()))
    gemm.setClear(true);
}

/// Why the gemm cannot read a fragment operand in registers, or nothing.
static std::string findOperandObstacle(GemmOp gemm, OpOperand &operand) {
  if (!isa<FragmentType>(operand.get().getType()))
    return {};
  if (operand.get() == gemm.getAccumulator())
    return nameOf(operand.get()) + " is also its accumulator";
  if (getOperandLayout(gemm, operand))
    return {};
  const MatrixInstruction *instruction = gemm.getMatrixInstruction();
  return llvm::formatv(
      "{0} cannot read {1} in registers as its {2}",
      instruction ? StringRef(instruction->name) : "scalar multiply-add",
      nameOf(operand.get()), &operand == &gemm.getAMutable() ? "A" : "B");
}

static LogicalResult selectGemms(LaunchOp launch) {
  DenseSet<Value> rowwise = findRowwiseFragments(launch);
  llvm::MapVector<Value, SmallVector<GemmOp>> byAccumulator;
  launch.walk([&](GemmOp gemm) {
    byAccumulator[gemm.getAccumulator()].push_back(gemm);
  });
  for (auto &[accumulator, gemms] : byAccumulator) {
    WarpPolicy policy = gemms.front().getPolicy().value_or(WarpPolicy::Square);
    if (policy == WarpPolicy::Square && rowwise.contains(accumulator))
      policy = WarpPolicy::FullRow;
    if (failed(select(gemms, policy)))
      return failure();
    for (GemmOp gemm : gemms) {
      for (OpOperand *operand : {&gemm.getAMutable(), &gemm.getBMutable()})
        if (std::string obstacle = findOperandObstacle(gemm, *operand);
            !obstacle.empty() &&
            failed(moveOperandToShared(*operand, obstacle)))
          return failure();
      splitOffConditionalClear(gemm);
      clearIfZero(gemm);
    }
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
