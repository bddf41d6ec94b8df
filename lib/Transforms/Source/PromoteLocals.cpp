//===- PromoteLocals.cpp - mem2reg for local arrays -----------------------===//
//
// Upstream's mem2reg does not enter the regions of `scf` ops, and its SROA
// takes no run-time index.
//
//===----------------------------------------------------------------------===//

#include "CarriedVariables.h"
#include "Locals.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PROMOTELOCALSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A run-time index costs a select for each element, so a larger array of a
/// kernel stays in memory.
static constexpr int64_t kMaxPromotedElements = 64;

static bool isLarge(Operation *op) {
  auto local = dyn_cast<LocalOp>(op);
  return local && local.getType().getNumElements() > kMaxPromotedElements;
}

/// Chooses the arrays to promote. Divergent ones stay in memory, like large
/// ones: the loops that index them are unrolled later, and then need no
/// selects.
static SetVector<Value> choosePromoted(ModuleOp module) {
  SetVector<Value> arrays;
  for (LocalOp local : collect<LocalOp>(module))
    if (!local->getParentOfType<LaunchOp>())
      arrays.insert(local);
  for (SimtOp simt : collect<SimtOp>(module)) {
    SmallVector<LocalOp> locals = collect<LocalOp>(simt);
    if (locals.empty())
      continue;
    UniformityAnalysis analysis(simt, isLarge);
    for (Value array : locals)
      if (!analysis.get(array) || array.use_empty())
        arrays.insert(array);
  }
  return arrays;
}

/// Host code may have control flow that cannot carry more values.
static LogicalResult checkControlFlow(Value array) {
  Block *home = array.getParentBlock();
  for (Operation *access : array.getUsers()) {
    bool isStructured = home->findAncestorOpInBlock(*access);
    if (isStructured && isa<StoreOp>(access))
      for (Operation *op = access; op->getBlock() != home;) {
        op = op->getParentOp();
        isStructured &=
            isa<scf::ForOp, scf::IfOp, scf::WhileOp, PipelinedOp>(op);
      }
    if (!isStructured)
      return access->emitOpError("cannot reach ")
             << describeArray(array, "a local array")
             << " through control flow other than 'scf.for', 'scf.if' and "
                "'scf.while'";
  }
  return success();
}

/// The op that replaces `op`, with its regions, and more operands and results.
static Operation *extend(Operation *op, ValueRange moreOperands,
                         TypeRange moreResults) {
  SmallVector<Value> operands(op->getOperands());
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(operands, moreOperands);
  llvm::append_range(types, moreResults);
  Operation *extended = OpBuilder(op).insert(Operation::create(
      op->getLoc(), op->getName(), types, operands, op->getRawDictionaryAttrs(),
      op->getPropertiesStorage(), BlockRange(), op->getNumRegions()));
  for (auto [to, from] :
       llvm::zip_equal(extended->getRegions(), op->getRegions()))
    to.takeBody(from);
  op->replaceAllUsesWith(extended->getResults().drop_back(moreResults.size()));
  op->erase();
  return extended;
}

namespace {
class Promoter {
public:
  explicit Promoter(SetVector<Value> arrays) : arrays(std::move(arrays)) {}

  void run(ModuleOp module) {
    visit(*module.getBody());
    for (Value array : arrays)
      array.getDefiningOp()->erase();
    for (const CarryingLoop &each : carryingLoops)
      pipelineCarryingLoop(each.loop, each.stages, each.variables);
  }

private:
  SmallVector<Value> findCarried(Operation *op) const {
    return llvm::filter_to_vector(findWrittenLocals(op), [&](Value array) {
      return arrays.contains(array);
    });
  }

  void visit(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      auto local = dyn_cast<LocalOp>(op);
      auto load = dyn_cast<LoadOp>(op);
      auto store = dyn_cast<StoreOp>(op);
      if (local && arrays.contains(local))
        elements[local].assign(
            local.getType().getNumElements(),
            tile::Builder(local).zero(local.getType().getElementType()));
      else if (load && arrays.contains(load.getArray()))
        replace(load);
      else if (store && arrays.contains(store.getArray()))
        replace(store);
      else if (op.getNumRegions() != 0)
        visitRegions(&op);
    }
  }

  /// Calls `action` for each element that `position` may name, with the test
  /// for that, or null if it needs none.
  void forEachMatch(tile::Builder &b, Value array, Value position,
                    function_ref<void(Value &, Value)> action) {
    std::optional<int64_t> known = getConstantIntValue(position);
    for (auto [index, element] : llvm::enumerate(elements[array])) {
      auto number = static_cast<int64_t>(index);
      if (!known)
        action(element, b.equal(position, number));
      else if (known == number)
        action(element, nullptr);
    }
  }

  void replace(LoadOp load) {
    tile::Builder b(load);
    TypedAttr pad = load.getPadAttr();
    Value value = pad ? b.constant(pad) : b.zero(load.getType());
    forEachMatch(b, load.getArray(), load.getIndices().front(),
                 [&](Value element, Value test) {
                   value = test ? b.select(test, element, value) : element;
                 });
    load.replaceAllUsesWith(value);
    load.erase();
  }

  void replace(StoreOp store) {
    tile::Builder b(store);
    Value value = store.getValue();
    forEachMatch(b, store.getArray(), store.getIndices().front(),
                 [&](Value &element, Value test) {
                   element = test ? b.select(test, value, element) : value;
                 });
    store.erase();
  }

  SmallVector<Value> getElements(ArrayRef<Value> carried) {
    SmallVector<Value> values;
    for (Value array : carried)
      llvm::append_range(values, elements[array]);
    return values;
  }

  void setElements(ArrayRef<Value> carried, ValueRange values) {
    auto next = values.begin();
    for (Value array : carried)
      for (Value &element : elements[array])
        element = *next++;
  }

  /// A loop or a branch gives the elements of the arrays that it writes as more
  /// results. A loop also passes them to each of its regions.
  void visitRegions(Operation *op) {
    SmallVector<Value> carried = findCarried(op);
    if (carried.empty()) {
      for (Region &region : op->getRegions())
        for (Block &block : region)
          visit(block);
      return;
    }
    std::optional<int64_t> stages;
    if (auto pipelined = dyn_cast<PipelinedOp>(op)) {
      stages = pipelined.getStages();
      op = replaceByPlainLoop(pipelined);
    }
    SmallVector<Value> start = getElements(carried);
    auto types = llvm::to_vector(ValueRange(start).getTypes());
    bool isLoop = !isa<scf::IfOp>(op);
    op = extend(op, isLoop ? ValueRange(start) : ValueRange(), types);
    SmallVector<Location> locs(types.size(), op->getLoc());
    tile::Builder b(op);
    for (Region &region : op->getRegions()) {
      if (region.empty())
        scf::IfOp::ensureTerminator(region, b, op->getLoc());
      Block &block = region.front();
      if (isLoop)
        block.addArguments(types, locs);
      setElements(carried, isLoop ? block.getArguments().take_back(types.size())
                                  : ValueRange(start));
      visit(block);
      Operation *terminator = block.getTerminator();
      terminator->insertOperands(terminator->getNumOperands(),
                                 getElements(carried));
    }
    setElements(carried, op->getResults().take_back(types.size()));
    if (!stages)
      return;
    carryingLoops.push_back({cast<scf::ForOp>(op), *stages, {}});
    for (Value array : carried)
      carryingLoops.back().variables.append(elements[array].size(),
                                            array.getLoc());
  }

  /// A pipelined loop that has become an `scf.for`, to carry values.
  struct CarryingLoop {
    scf::ForOp loop;
    int64_t stages;
    SmallVector<Location> variables;
  };

  SetVector<Value> arrays;
  /// Inner ones come first.
  std::vector<CarryingLoop> carryingLoops;
  /// What each element of each array holds before the op that is visited.
  DenseMap<Value, SmallVector<Value>> elements;
};

struct PromoteLocalsPass
    : tile::impl::PromoteLocalsPassBase<PromoteLocalsPass> {
  void runOnOperation() override {
    if (failed(requireFlatLocals(getOperation())))
      return signalPassFailure();
    SetVector<Value> arrays = choosePromoted(getOperation());
    if (arrays.empty())
      return markAllAnalysesPreserved();
    for (Value array : arrays)
      if (failed(checkControlFlow(array)))
        return signalPassFailure();
    Promoter(std::move(arrays)).run(getOperation());
  }
};
} // namespace
