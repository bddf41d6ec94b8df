//===- Elements.cpp - Which thread reaches which element ------------------===//

#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Accesses.h"

#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr int kNoDim = FragmentLayout::kNoDim;

OpOperand &tile::getArrayOperand(Operation *access) {
  return *TypeSwitch<Operation *, OpOperand *>(access)
              .Case<LoadOp, StoreOp, AtomicOp>(
                  [](auto op) { return &op.getArrayMutable(); });
}

MutableOperandRange tile::getIndexOperands(Operation *access) {
  return TypeSwitch<Operation *, MutableOperandRange>(access)
      .Case<LoadOp, StoreOp, AtomicOp>(
          [](auto op) { return op.getIndicesMutable(); });
}

llvm::MapVector<Value, SmallVector<Operation *>>
tile::getFragmentUses(Operation *op) {
  llvm::MapVector<Value, SmallVector<Operation *>> uses;
  op->walk([&](Operation *inner) {
    if (isElementAccess(inner) && isa<FragmentType>(getArrayType(inner)))
      uses[getArrayOperand(inner).get()].push_back(inner);
  });
  return uses;
}

bool tile::isZeroBits(TypedAttr pad) {
  return !pad ||
         pad == mlir::Builder(pad.getContext()).getZeroAttr(pad.getType());
}

SmallVector<int> tile::getLoopDims(Operation *access) {
  auto loop = access->getParentOfType<ParallelOp>();
  SmallVector<int> dims;
  for (auto [index, extent] :
       llvm::zip_equal(getIndices(access), getArrayType(access).getShape())) {
    auto variable = dyn_cast<BlockArgument>(index);
    int dim = loop && variable && variable.getOwner() == loop.getBody()
                  ? static_cast<int>(variable.getArgNumber())
                  : kNoDim;
    bool isBound = dim != kNoDim && loop.getExtents()[dim] == extent &&
                   !llvm::is_contained(dims, dim);
    dims.push_back(isBound ? dim : kNoDim);
  }
  return dims;
}

bool tile::spansTile(Operation *access) {
  for (auto [dim, index, extent] :
       llvm::zip_equal(getLoopDims(access), getIndices(access),
                       getArrayType(access).getShape()))
    if (dim == kNoDim && (extent != 1 || !isZeroInteger(index)))
      return false;
  return true;
}

bool tile::usesEveryVariable(Operation *access) {
  auto loop = access->getParentOfType<ParallelOp>();
  SmallVector<int> dims = getLoopDims(access);
  return dims.size() - llvm::count(dims, kNoDim) ==
         (loop ? loop.getExtents().size() : 0);
}

bool tile::isInOwnRegisters(Operation *access) {
  return findRegisterObstacle(access).empty();
}

/// It takes each index for a whole variable of the loop, or else for anything.
static std::string findPlainObstacle(Operation *access) {
  if (isa<AtomicOp>(access))
    return "an atomic cannot update registers";
  if (isa<StoreOp>(access) && !usesEveryVariable(access))
    return "its store is not indexed by every variable of the loop";
  const FragmentLayout &own =
      cast<FragmentType>(getArrayType(access)).getLayout().getValue();
  // Outside loops, every thread does the same.
  FragmentLayout iterations = FragmentLayout().replicate(own.getThreadCount());
  if (auto loop = access->getParentOfType<ParallelOp>())
    iterations = loop.getLayoutAttr().getValue();
  if (iterations.getRegisterCount() > kMaxElementsPerThread)
    return llvm::formatv("the loop gives each thread {0} iterations, and at "
                         "most {1} are unrolled",
                         iterations.getRegisterCount(), kMaxElementsPerThread);

  // A free index may be anything, so a thread needs its whole dimension.
  SmallVector<int> dims = getLoopDims(access);
  FragmentLayout needed = iterations.project(dims);
  for (int dim = 0; dim < std::ssize(dims); ++dim)
    if (dims[dim] == kNoDim)
      needed = needed.repeat(dim, own.getSpan(dim));
  return needed.isRenamingOf(own)
             ? ""
             : "other threads hold the elements that are used";
}

/// The access's map, if that leads each thread to its own registers.
static std::optional<IndexMap> findOwnMap(Operation *access) {
  std::optional<IndexMap> map = IndexMap::of(access);
  if (!map || isa<AtomicOp>(access) ||
      (isa<StoreOp>(access) && !map->usesEveryDigit()))
    return std::nullopt;
  const FragmentLayout &iterations =
      access->getParentOfType<ParallelOp>().getLayoutAttr().getValue();
  std::optional<FragmentLayout> needed = map->pushToArray(iterations);
  if (!needed || iterations.getRegisterCount() > kMaxElementsPerThread ||
      !needed->isRenamingOf(
          cast<FragmentType>(getArrayType(access)).getLayout().getValue()))
    return std::nullopt;
  return map;
}

std::optional<IndexMap> tile::findNeededMap(Operation *access) {
  return findPlainObstacle(access).empty() ? std::nullopt : findOwnMap(access);
}

std::string tile::findRegisterObstacle(Operation *access) {
  std::string obstacle = findPlainObstacle(access);
  return obstacle.empty() || findOwnMap(access) ? "" : obstacle;
}

bool tile::wouldRaceOnReplicas(ParallelOp loop) {
  if (!loop.getLayoutAttr().getValue().hasReplicas())
    return false;
  auto uses = getFragmentUses(loop);
  auto isPrivate = [&](Memory memory) {
    return memory.isFragment() &&
           llvm::all_of(uses.lookup(memory.root), isInOwnRegisters);
  };
  WalkResult result = loop.walk([&](Operation *op) {
    // Only one replica runs an atomic, so only that one gets its result.
    bool isRace = isa<AtomicOp>(op) && !op->use_empty();
    if (auto load = dyn_cast<LoadOp>(op)) {
      Memory memory = Memory::of(load.getArray());
      isRace = !isPrivate(memory) && mayWrite(loop, memory);
    }
    return WalkResult(failure(isRace));
  });
  return result.wasInterrupted();
}
