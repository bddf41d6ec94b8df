//===- Updates.cpp - Stores that combine with the old element -------------===//

#include "Updates.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Loops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `array` may be written after `load`, and before `store`.
static bool isWrittenBetween(LoadOp load, StoreOp store) {
  Operation *end = load->getBlock()->findAncestorOpInBlock(*store);
  for (Operation *op = store; op != end; op = op->getParentOp())
    if (!isa<scf::IfOp>(op->getParentOp()))
      return true;
  auto writes = [&](Operation *op) {
    return WalkResult(failure(op != store && op->getNumRegions() == 0 &&
                              mayWrite(op, Memory::of(store.getArray()))));
  };
  return llvm::any_of(
      llvm::make_range(load->getIterator(), std::next(end->getIterator())),
      [&](Operation &op) { return op.walk(writes).wasInterrupted(); });
}

std::optional<Reduction> Reduction::match(StoreOp store) {
  Operation *update = store.getValue().getDefiningOp();
  std::optional<Combiner> combiner =
      update && update->hasOneUse() ? findCombiner(update) : std::nullopt;
  if (!combiner || isTensorType(store.getArray().getType()))
    return std::nullopt;
  for (Value operand : update->getOperands())
    if (auto load = operand.getDefiningOp<LoadOp>();
        load && load->hasOneUse() && load.getArray() == store.getArray() &&
        llvm::equal(load.getIndices(), store.getIndices()) &&
        !isWrittenBetween(load, store))
      return Reduction{load, update, *combiner, store};
  return std::nullopt;
}

std::vector<Reduction> Reduction::matchAll(Value array, Operation *root) {
  std::vector<Reduction> found;
  size_t users = 0;
  root->walk([&](Operation *op) {
    if (!llvm::is_contained(op->getOperands(), array))
      return;
    ++users;
    if (auto store = dyn_cast<StoreOp>(op))
      if (std::optional<Reduction> reduction = match(store);
          reduction && root->isAncestor(reduction->load))
        found.push_back(*reduction);
  });
  if (users != 2 * found.size() ||
      !llvm::all_equal(
          llvm::map_range(found, std::mem_fn(&Reduction::combiner))))
    found.clear();
  return found;
}

void Reduction::erase() {
  for (Operation *op : {store.getOperation(), update, load.getOperation()})
    op->erase();
}

/// Whether `value` is arithmetic on the variables of `parallel`, and on values
/// from before `loop`.
static bool staysTheSame(Value value, ParallelOp parallel, Operation *loop) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Value source = sources[next];
    Operation *op = source.getDefiningOp();
    Operation *owner = source.getParentBlock()->getParentOp();
    if (!loop->isAncestor(owner) || (!op && owner == parallel))
      continue;
    if (!op || !isHarmless(op))
      return false;
    sources.insert_range(op->getOperands());
  }
  return true;
}

Operation *Reduction::findLoopToLeave() const {
  StoreOp own = store;
  auto parallel = own->getParentOfType<ParallelOp>();
  // Another role could be waiting to read a shared tile.
  if (!isa<FragmentType>(own.getArray().getType()))
    return nullptr;
  return tile::findLoopToLeave(parallel, own.getArray(), [&](Operation *op) {
    return llvm::all_of(own.getIndices(),
                        [&](Value index) {
                          return staysTheSame(index, parallel, op);
                        }) &&
           !matchAll(own.getArray(), op).empty();
  });
}

void Reduction::spreadOverArray() {
  tile::Builder b(store);
  ArrayRef<int64_t> shape = store.getArray().getType().getShape();
  for (int64_t number : llvm::seq(llvm::product_of(shape))) {
    SmallVector<Value> at = b.delinearize(b.index(number), shape);
    Value isChosen = b.boolean(true);
    for (auto [index, own] : llvm::zip_equal(store.getIndices(), at))
      isChosen = b.bitAnd(b.equal(index, own), isChosen);
    Value term =
        b.select(isChosen, getTerm(), b.identity(combiner, load.getType()));
    Value old = LoadOp::create(b, store.getArray(), at);
    StoreOp::create(b, b.combine(combiner, old, term), store.getArray(), at);
  }
  erase();
}

void Reduction::makeAtomic() {
  tile::Builder b(store);
  AtomicOp::create(b, load.getType(), combiner, getTerm(), store.getArray(),
                   store.getIndices());
  erase();
}
