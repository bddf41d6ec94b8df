//===- LayoutCosts.cpp - What a choice of layouts costs -------------------===//

#include "LayoutCosts.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// What an access of memory, and a trip through shared memory with its
/// barriers, cost in plain instructions.
static constexpr double kAccess = 4;
static constexpr double kExchange = 80;
/// For a loop whose bounds are not constant.
static constexpr double kUnknownIterations = 16;
/// Global memory moves whole sectors.
static constexpr int64_t kSectorBytes = 32;

static const FragmentLayout &getLayout(Value fragment) {
  return cast<FragmentType>(fragment.getType()).getLayout().getValue();
}

double tile::countExecutions(Operation *op) {
  double executions = 1;
  for (Operation *parent = op->getParentOp(); !isa<LaunchOp>(parent);
       parent = parent->getParentOp())
    if (auto loop = dyn_cast<LoopLikeOpInterface>(parent)) {
      std::optional<APInt> count = loop.getStaticTripCount();
      executions *= count ? count->roundToDouble() : kUnknownIterations;
    }
  return executions;
}

/// Of moving the elements of `layout`, whose neighbours in `array` lie along
/// `dim`.
static double estimateAccesses(const FragmentLayout &layout,
                               std::optional<int> dim, ShapedType array,
                               const Chip &chip) {
  int64_t run = 1;
  for (const Digit &digit : layout.getRegisters())
    if (digit.dim == dim && digit.stride == 1)
      run = std::gcd(digit.extent, elementsIn(array, chip.maxVectorBytes));
  int64_t together = run;
  if (ArrayRef<Digit> threads = layout.getThreads();
      !threads.empty() && (threads[0].isReplica() ||
                           (threads[0].dim == dim && threads[0].stride == run)))
    together *= threads[0].extent;
  int64_t waste =
      isa<MemRefType>(array) && dim
          ? llvm::divideCeilSigned(kSectorBytes, bytesOf(array, together))
          : 1;
  int64_t accesses = layout.getRegisterCount() / run;
  return kAccess * static_cast<double>(accesses * waste);
}

/// The variable of the parallel loop that steps along a row of the array.
std::optional<int> LayoutCosts::findRowVariable(Operation *access) {
  auto [entry, isNew] = rowVariables.try_emplace(access);
  if (isNew && !getIndices(access).empty())
    for (BlockArgument variable :
         access->getParentOfType<ParallelOp>().getBody()->getArguments())
      if (SlopeAnalysis(access, variable, 0, Trust::NoOverflow)
              .getSlope(getIndices(access).back()) == 1)
        entry->second = variable.getArgNumber();
  return entry->second;
}

static double estimateConversions(Operation *statement, double iterations) {
  double cost = 0;
  for (const auto &[fragment, uses] : getFragmentUses(statement))
    if (!llvm::all_of(uses, isInOwnRegisters))
      cost += kExchange +
              kAccess *
                  (static_cast<double>(getLayout(fragment).getRegisterCount()) +
                   iterations * static_cast<double>(uses.size()));
  return cost;
}

double LayoutCosts::estimateLoop(ParallelOp loop) {
  const FragmentLayout &layout = loop.getLayoutAttr().getValue();
  auto iterations = static_cast<double>(layout.getRegisterCount());
  double cost = estimateConversions(loop, iterations) * countExecutions(loop);
  loop.getBody()->walk([&](Operation *op) {
    if (!isElementAccess(op))
      cost += iterations * countExecutions(op);
    else if (!isa<FragmentType>(getArrayType(op)))
      cost +=
          countExecutions(op) * estimateAccesses(layout, findRowVariable(op),
                                                 getArrayType(op), getChip(op));
  });
  return cost;
}

static double estimateReduction(ReduceOp reduce) {
  const FragmentLayout &source = getLayout(reduce.getSource());
  auto dim = static_cast<int>(reduce.getDim());
  int64_t warpSize = getChip(reduce).warpSize;
  FragmentLayout partial = source.reduceInWarps(dim, warpSize);
  int shuffles =
      llvm::popcount(static_cast<uint64_t>(source.getLaneBits(dim, warpSize)));
  auto dest = dyn_cast<FragmentType>(reduce.getDest().getType());
  bool staysInWarps = partial.getSpan(dim) == 1 &&
                      (!dest || dest.getLayout().getValue().isRenamingOf(
                                    source.project(reduce.getKeptDims())));
  return static_cast<double>(source.getRegisterCount()) +
         kAccess * static_cast<double>(partial.getRegisterCount() * shuffles) +
         (staysInWarps ? 0 : kExchange);
}

static double estimateCopy(CopyOp copy) {
  Value fragment = copy.getSource();
  Value memory = copy.getDest();
  if (!isa<FragmentType>(fragment.getType()))
    std::swap(fragment, memory);
  auto type = dyn_cast<FragmentType>(fragment.getType());
  return type ? estimateAccesses(getLayout(fragment), type.getRank() - 1,
                                 cast<ShapedType>(memory.getType()),
                                 getChip(copy))
              : 0;
}

double LayoutCosts::estimate(LaunchOp launch) {
  double cost = 0;
  launch.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto loop = dyn_cast<ParallelOp>(op)) {
      cost += estimateLoop(loop);
      return WalkResult::skip();
    }
    if (auto reduce = dyn_cast<ReduceOp>(op))
      cost += countExecutions(op) * estimateReduction(reduce);
    else if (auto copy = dyn_cast<CopyOp>(op))
      cost += countExecutions(op) * estimateCopy(copy);
    else if (isElementAccess(op))
      cost += countExecutions(op) * estimateConversions(op, /*iterations=*/1);
    return WalkResult::advance();
  });
  // Spills slow down everything.
  const Chip &chip = getChip(launch);
  double excess = static_cast<double>(estimateRegisters(launch)) /
                  static_cast<double>(std::min(chip.maxRegistersPerThread,
                                               chip.registersPerSM /
                                                   countBlockThreads(launch)));
  return cost * std::max(1.0, excess * excess);
}
