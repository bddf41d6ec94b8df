//===- Elements.h - Which thread reaches which element ----------*- C++ -*-===//

#ifndef TILE_ANALYSIS_ELEMENTS_H
#define TILE_ANALYSIS_ELEMENTS_H

#include "Tile/Analysis/IndexMap.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Tile.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

inline bool isElementAccess(Operation *op) {
  return isa<LoadOp, StoreOp, AtomicOp>(op);
}
OpOperand &getArrayOperand(Operation *access);
MutableOperandRange getIndexOperands(Operation *access);
inline ValueRange getIndices(Operation *access) {
  return OperandRange(getIndexOperands(access));
}
inline ShapedType getArrayType(Operation *access) {
  return cast<ShapedType>(getArrayOperand(access).get().getType());
}

/// The accesses of single elements of fragments in `op`, by fragment.
llvm::MapVector<Value, SmallVector<Operation *>> getFragmentUses(Operation *op);

/// Whether a pad value, which may be absent, has no bit set.
bool isZeroBits(TypedAttr pad);

/// For each index, the number of the enclosing parallel loop's variable that
/// the index is, if the variable runs over the whole dimension and is no
/// earlier index. Any other index is *free*, and gets FragmentLayout::kNoDim.
SmallVector<int> getLoopDims(Operation *access);
/// Whether the loop's iterations reach every element of the tile through
/// `access`.
bool spansTile(Operation *access);
/// Whether no two iterations can reach one element through `access`.
bool usesEveryVariable(Operation *access);

/// The most elements of one fragment that a thread may hold, and the most
/// iterations of a loop that uses them in place. Far fewer fit in registers;
/// this bounds the size of the unrolled code.
inline constexpr int64_t kMaxElementsPerThread = 1024;

/// Whether a load or store of a fragment finds its element in the registers of
/// every thread that runs it. A store must also reach every replica.
bool isInOwnRegisters(Operation *access);
/// The map of an access that is in its own registers only thanks to that map.
std::optional<IndexMap> findNeededMap(Operation *access);
/// Why `isInOwnRegisters` is false, or nothing.
std::string findRegisterObstacle(Operation *access);

/// Replicas repeat an iteration with no barrier between them, so one could read
/// what another has just written. Then only the first of them may run it.
bool wouldRaceOnReplicas(ParallelOp loop);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_ELEMENTS_H
