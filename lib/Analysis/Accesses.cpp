//===- Accesses.cpp - What an op reads and writes -------------------------===//

#include "Tile/Analysis/Accesses.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Chip.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tile;

Memory Memory::of(Value value) {
  if (auto view = value.getDefiningOp<ViewLikeOpInterface>())
    return of(view.getViewSource());
  if (auto made = value.getDefiningOp<TensorAtOp>();
      made && isTensorType(made.getBase().getType()))
    return of(made.getBase());
  if (auto consume = value.getDefiningOp<ConsumeOp>())
    return {consume.getRing(),
            static_cast<int>(cast<OpResult>(value).getResultNumber())};
  if (auto argument = dyn_cast<BlockArgument>(value))
    if (auto produce = dyn_cast<ProduceOp>(argument.getOwner()->getParentOp()))
      return {produce.getRing(), static_cast<int>(argument.getArgNumber())};
  return {value};
}

/// Adds the arguments and allocations that `tensor` may be a view of. Fails if
/// it may be other memory.
static LogicalResult findOrigins(Value tensor, SetVector<Value> &origins) {
  SetVector<Value> seen;
  seen.insert(tensor);
  for (size_t next = 0; next < seen.size(); ++next) {
    Value value = seen[next];
    Operation *op = value.getDefiningOp();
    if (op ? isa<TensorAtOp>(op) ||
                 hasSingleEffect<MemoryEffects::Allocate>(op, value)
           : isa<FunctionOpInterface>(value.getParentBlock()->getParentOp()) &&
                 value.getParentBlock()->isEntryBlock()) {
      origins.insert(value);
      continue;
    }
    if (!op || op->getNumRegions() != 0 || !isMemoryEffectFree(op))
      return failure();
    auto sources = llvm::make_filter_range(op->getOperands(), [](Value each) {
      return isa<BaseMemRefType>(each.getType());
    });
    if (sources.empty())
      return failure();
    seen.insert_range(sources);
  }
  return success();
}

/// Whether `origin` is an argument of a function that the module may call. A
/// call can pass one tensor twice, which an entry point refuses.
static bool isPassedByCall(Value origin) {
  Operation *function = origin.getParentBlock()->getParentOp();
  if (!isa<BlockArgument>(origin))
    return false;
  auto isCalled = function->getAttrOfType<BoolAttr>(kCalledAttr);
  return isCalled ? isCalled.getValue()
                  : !SymbolTable::symbolKnownUseEmpty(function,
                                                      function->getParentOp());
}

static bool mayShareOrigin(Value lhs, Value rhs) {
  SetVector<Value> left;
  SetVector<Value> right;
  if (lhs.getDefiningOp<TensorAtOp>() && rhs.getDefiningOp<TensorAtOp>())
    return true;
  return failed(findOrigins(lhs, left)) || failed(findOrigins(rhs, right)) ||
         llvm::any_of(left, [&](Value each) { return right.contains(each); }) ||
         (llvm::any_of(left, isPassedByCall) &&
          llvm::any_of(right, isPassedByCall));
}

bool tile::mayOverlap(Memory lhs, Memory rhs) {
  if (!lhs.root || !rhs.root)
    return true;
  if (lhs.root == rhs.root)
    return lhs.part == rhs.part || lhs.part == Memory::kAllParts ||
           rhs.part == Memory::kAllParts;
  if (lhs.isTensor() && rhs.isTensor())
    return mayShareOrigin(lhs.root, rhs.root);
  std::optional<int64_t> left = getPlacement(lhs.root);
  std::optional<int64_t> right = getPlacement(rhs.root);
  return left && right && *left < *right + getSharedBytes(rhs.root.getType()) &&
         *right < *left + getSharedBytes(lhs.root.getType());
}

static Proxy getProxy(Operation *op) {
  switch (getCompletion(op)) {
  case Completion::Immediate:
  case Completion::CopyGroup:
    return Proxy::Generic;
  case Completion::Mbarrier:
  case Completion::BulkGroup:
  case Completion::MatrixGroup:
    return Proxy::Async;
  }
  llvm_unreachable("there is no other");
}

/// The accesses that the ops under `op` declare.
static SmallVector<Access> getDeclaredAccesses(Operation *op,
                                               bool &holdsFence) {
  SmallVector<Access> accesses;
  op->walk([&](Operation *inner) {
    holdsFence |= isa<FenceOp>(inner);
    auto declared = dyn_cast<MemoryEffectOpInterface>(inner);
    if (!declared) {
      if (!inner->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
        for (bool isWrite : {false, true})
          accesses.push_back({Memory(), isWrite, Proxy::Generic});
      return;
    }
    SmallVector<MemoryEffects::EffectInstance> effects;
    declared.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects) {
      if (isa<OrderingResource>(effect.getResource()) ||
          !isa<MemoryEffects::Read, MemoryEffects::Write>(effect.getEffect()))
        continue;
      Value value = effect.getValue();
      Access access{value ? Memory::of(value) : Memory(),
                    isa<MemoryEffects::Write>(effect.getEffect()),
                    getProxy(inner)};
      if (!llvm::is_contained(accesses, access))
        accesses.push_back(access);
    }
  });
  return accesses;
}

SmallVector<Access> tile::getAccesses(Operation *op) {
  bool holdsFence = false;
  SmallVector<Access> accesses = getDeclaredAccesses(op, holdsFence);
  // At a fence, other threads may change whatever the kernel writes.
  if (auto launch = holdsFence ? op->getParentOfType<LaunchOp>() : nullptr)
    for (const Access &access : getDeclaredAccesses(launch, holdsFence))
      if (access.isWrite && access.memory.isTensor())
        accesses.push_back({access.memory, true, Proxy::Generic});
  return accesses;
}

bool tile::conflicts(const Access &lhs, const Access &rhs) {
  return (lhs.isWrite || rhs.isWrite) && mayOverlap(lhs.memory, rhs.memory);
}

std::optional<Memory> tile::findConflict(Operation *lhs, Operation *rhs) {
  SmallVector<Access> others = getAccesses(rhs);
  for (const Access &access : getAccesses(lhs))
    for (const Access &other : others)
      if (conflicts(access, other))
        return access.memory;
  return std::nullopt;
}

static bool mayAccess(Operation *op, Memory memory, bool isWrite) {
  return llvm::any_of(getAccesses(op), [&](const Access &access) {
    return access.isWrite == isWrite && mayOverlap(access.memory, memory);
  });
}

bool tile::mayRead(Operation *op, Memory memory) {
  return mayAccess(op, memory, /*isWrite=*/false);
}

bool tile::mayWrite(Operation *op, Memory memory) {
  return mayAccess(op, memory, /*isWrite=*/true);
}

bool tile::mayChangeDuring(Operation *op, Memory memory) {
  auto launch = op->getParentOfType<LaunchOp>();
  bool waitsForOthers =
      launch && !memory.isFragment() &&
      llvm::any_of(collect<Operation *>(op), [](Operation *each) {
        return isManual(each) || isa<SyncGroupOp>(each);
      });
  return mayWrite(waitsForOthers ? launch : op, memory);
}

bool tile::overwrites(Operation *op, Value tile) {
  if (mayRead(op, Memory::of(tile)))
    return false;
  if (auto loop = dyn_cast<ParallelOp>(op))
    return llvm::any_of(loop.getOps<StoreOp>(), [&](StoreOp store) {
      if (store.getArray() != tile)
        return false;
      if (spansTile(store))
        return true;
      std::optional<IndexMap> map = IndexMap::of(store);
      return map && map->usesEveryDigit() && map->spansArray();
    });
  auto declared = dyn_cast<MemoryEffectOpInterface>(op);
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (declared)
    declared.getEffectsOnValue(tile, effects);
  return llvm::any_of(effects, [](const MemoryEffects::EffectInstance &effect) {
    return isa<MemoryEffects::Write>(effect.getEffect()) &&
           effect.getEffectOnFullRegion();
  });
}
