//===- Internals.cpp - Questions about any op -----------------------------===//

#include "Tile/Dialect/Internals.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isOnLocal(Operation *op) {
  return isa<LocalOp>(op) ||
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<LocalType>);
}

std::string tile::describeArray(Value array, StringRef fallback) {
  auto named = dyn_cast<NameLoc>(array.getLoc());
  return named ? "'" + named.getName().str() + "'" : fallback.str();
}

std::string tile::describePlace(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  return place ? place.getFilename().str() + ":" + llvm::utostr(place.getLine())
               : "an unknown place";
}

bool tile::isInert(Operation *op) {
  if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
      isa<MemoryEffectOpInterface>(op))
    return isa<AssumeOp>(op) || isMemoryEffectFree(op);
  return llvm::all_of(op->getRegions(), [](Region &region) {
    return llvm::all_of(llvm::make_pointer_range(region.getOps()), isInert);
  });
}

/// A loop might never end, and LLVM would take a divisor of 0 for proof that no
/// thread gets there. MLIR counts some divisions as pure all the same.
bool tile::isHarmless(Operation *op) {
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::CeilDivSIOp,
          arith::CeilDivUIOp, arith::FloorDivSIOp, arith::RemSIOp,
          arith::RemUIOp>(op))
    return getConstantIntValue(op->getOperand(1)).value_or(0) > 0;
  return isPure(op) && op->getNumRegions() == 0;
}

bool tile::isOnlyAssumed(Operation *op) {
  SetVector<Operation *> reached;
  reached.insert(op);
  for (size_t next = 0; next < reached.size(); ++next) {
    Operation *each = reached[next];
    if (isa<AssumeOp>(each))
      continue;
    if (each->use_empty() || !wouldOpBeTriviallyDead(each))
      return false;
    reached.insert_range(each->getUsers());
  }
  return true;
}

SetVector<Value> tile::getInputs(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}
