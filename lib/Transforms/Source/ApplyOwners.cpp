//===- ApplyOwners.cpp - Given layouts are honoured, dropped or refused ---===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Layout/Owners.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_APPLYOWNERSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static DenseIntElementsAttr getTable(Operation *op) {
  return op ? op->getAttrOfType<DenseIntElementsAttr>(kOwnersAttr) : nullptr;
}

static SmallVector<int64_t> dropUnitDims(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector(shape, [](int64_t size) { return size != 1; });
}

/// The table's threads for a tile of `shape`, if that has as many elements.
static std::optional<Owners> readOwners(DenseIntElementsAttr table,
                                        ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> sizes = table.getType().getShape();
  if (ShapedType::isDynamicShape(shape) ||
      llvm::product_of(sizes.drop_back()) != llvm::product_of(shape))
    return std::nullopt;
  return Owners{llvm::to_vector(shape), sizes.back(),
                llvm::to_vector(table.getValues<int32_t>())};
}

/// The layout, if the owners make one that suits the threads that run `op`.
static FragmentLayoutAttr findHint(const std::optional<Owners> &owners,
                                   Operation *op) {
  std::optional<FragmentLayout> layout =
      owners ? owners->findLayout() : std::nullopt;
  if (!layout || layout->getThreadCount() != countThreads(op) ||
      layout->getRegisterCount() > kMaxElementsPerThread)
    return nullptr;
  return FragmentLayoutAttr::get(op->getContext(), *layout);
}

/// For each dimension of the array that is longer than 1, the variable of
/// `loop` that walks it. Nothing unless those are all the loop's variables.
static std::optional<SmallVector<int>> findWalk(ParallelOp loop,
                                                Operation *access) {
  ArrayRef<int64_t> shape = getArrayType(access).getShape();
  SmallVector<int> variables;
  for (auto [index, size] : llvm::zip_equal(getIndices(access), shape)) {
    if (size == 1)
      continue;
    auto variable = dyn_cast<BlockArgument>(index);
    if (!variable || variable.getOwner() != loop.getBody() ||
        loop.getExtents()[variable.getArgNumber()] != size ||
        llvm::is_contained(variables, variable.getArgNumber()))
      return std::nullopt;
    variables.push_back(static_cast<int>(variable.getArgNumber()));
  }
  return variables.size() == dropUnitDims(loop.getExtents()).size()
             ? std::optional(variables)
             : std::nullopt;
}

/// The table's threads for `loop`, whose `variables` are its dimensions.
static std::optional<Owners> readOwners(DenseIntElementsAttr table,
                                        ParallelOp loop,
                                        ArrayRef<int> variables) {
  ArrayRef<int64_t> extents = loop.getExtents();
  std::optional<Owners> given = readOwners(table, extents);
  if (!given)
    return std::nullopt;
  Owners owners = *given;
  SmallVector<int64_t> strides = computeSuffixProduct(extents);
  for (int64_t iteration : llvm::seq(llvm::product_of(extents))) {
    int64_t element = 0;
    for (int each : variables)
      element =
          element * extents[each] + iteration / strides[each] % extents[each];
    std::copy_n(&given->threads[element * owners.replicas], owners.replicas,
                &owners.threads[iteration * owners.replicas]);
  }
  return owners;
}

/// Whether `loop` has a table, or walks a fragment that has one. `owners` gets
/// its threads, if it suits the loop's extents.
static bool findOwners(ParallelOp loop, std::optional<Owners> &owners) {
  if (DenseIntElementsAttr own = getTable(loop)) {
    if (dropUnitDims(own.getType().getShape().drop_back()) ==
        dropUnitDims(loop.getExtents()))
      owners = readOwners(own, loop.getExtents());
    return true;
  }
  for (Operation *op :
       llvm::filter_to_vector(collect<Operation *>(loop), isElementAccess)) {
    Value root = Memory::of(getArrayOperand(op).get()).root;
    if (DenseIntElementsAttr table =
            getTable(root ? root.getDefiningOp() : nullptr))
      if (std::optional<SmallVector<int>> variables = findWalk(loop, op)) {
        owners = readOwners(table, loop, *variables);
        return true;
      }
  }
  return false;
}

namespace {
class LoopOwners {
public:
  LogicalResult apply(ParallelOp loop) {
    std::optional<Owners> owners;
    if (loop.getLayout() || !findOwners(loop, owners))
      return success();
    if (!dependsOnThread(loop)) {
      if (getTable(loop) && hasAllThreads(loop))
        loop.setLayoutAttr(findHint(owners, loop));
      return success();
    }
    std::string obstacle = honour(loop, owners);
    if (obstacle.empty())
      return success();
    return emitError(loop.getLoc())
           << "this loop depends on the thread, but its layout cannot be "
              "honoured: "
           << obstacle;
  }

private:
  /// Gives the reason if it fails.
  std::string honour(ParallelOp loop, const std::optional<Owners> &owners) {
    int64_t threads = countThreads(loop);
    if (loop->getParentOfType<ParallelOp>())
      return "the loop stands in another parallel loop; make them one";
    if (!hasAllThreads(loop))
      return "the loop stands under a condition on the thread; give those "
             "threads a role, as T.ws does";
    if (!loop.getDynamicExtents().empty())
      return "an extent of the loop is known only at run time";
    if (!owners)
      return llvm::formatv("it is not for the loop's extents, {0:$[x]}",
                           llvm::iterator_range(loop.getExtents()));
    // A loop with no layout runs that way.
    if (owners->isCyclic(threads))
      return "";
    std::optional<FragmentLayout> layout = owners->findLayout();
    if (!layout)
      return "it needs a thread's number whose digits are those of the "
             "indices, as in 'i % 8 * 4 + j // 2 % 4'";
    std::optional<FragmentLayout> padded = padThreads(*layout, threads);
    if (!padded)
      return llvm::formatv("its {0} threads do not fit the {1} that run it",
                           layout->getThreadCount(), threads);
    loop.setLayoutAttr(FragmentLayoutAttr::get(loop.getContext(), *padded));
    return "";
  }

  /// Among the threads that reach `loop`. Null outside SIMT code.
  const UniformityAnalysis *analyze(ParallelOp loop) {
    auto simt = loop->getParentOfType<SimtOp>();
    if (!simt)
      return nullptr;
    Operation *parent = loop->getParentOp();
    return &analyses.try_emplace(parent, simt, nullptr, parent).first->second;
  }

  bool dependsOnThread(ParallelOp loop) {
    const UniformityAnalysis *analysis = analyze(loop);
    return analysis && analysis->get(loop.getOperation());
  }

  /// Whether every thread of the block or the role reaches `loop`, once.
  bool hasAllThreads(ParallelOp loop) {
    const UniformityAnalysis *analysis = analyze(loop);
    for (Operation *op = loop->getParentOp(); analysis && !isa<SimtOp>(op);
         op = op->getParentOp())
      if (isa<ParallelOp>(op) || (!isa<OnThreadsOp>(op) && analysis->get(op)))
        return false;
    return true;
  }

  DenseMap<Operation *, UniformityAnalysis> analyses;
};
} // namespace

static LogicalResult applyOwners(LaunchOp launch) {
  auto annotated =
      llvm::filter_to_vector(collect<Operation *>(launch), getTable);
  if (annotated.empty())
    return success();
  LoopOwners loops;
  for (ParallelOp loop : collect<ParallelOp>(launch))
    if (failed(loops.apply(loop)))
      return failure();

  // The instructions decide the layouts of a gemm's operands.
  DenseSet<Value> multiplied;
  launch.walk([&](Operation *op) {
    if (isa<GemmOp, SparseGemmOp, ScaledGemmOp>(op))
      for (Value operand : op->getOperands())
        if (isa<FragmentType>(operand.getType()))
          multiplied.insert(Memory::of(operand).root);
  });
  for (Operation *op : annotated) {
    if (auto fragment = dyn_cast<FragmentOp>(op);
        fragment && !multiplied.contains(fragment) &&
        !fragment.getType().getLayout()) {
      FragmentType type = fragment.getType();
      fragment.getResult().setType(FragmentType::get(
          type.getShape(), type.getElementType(),
          findHint(readOwners(getTable(op), type.getShape()), op)));
    }
    op->removeAttr(kOwnersAttr);
  }
  return success();
}

namespace {
struct ApplyOwnersPass : tile::impl::ApplyOwnersPassBase<ApplyOwnersPass> {
  void runOnOperation() override {
    if (SmallVector<ParamOp> left = collect<ParamOp>(getOperation());
        !left.empty()) {
      (void)reportMissingPass(left.front(), "tile-specialize");
      return signalPassFailure();
    }
    for (LaunchOp launch : collect<LaunchOp>(getOperation()))
      if (failed(applyOwners(launch)))
        return signalPassFailure();
  }
};
} // namespace
