//===- Internals.h - What the dialect tells only our passes -----*- C++ -*-===//

#ifndef TILE_DIALECT_INTERNALS_H
#define TILE_DIALECT_INTERNALS_H

#include "Tile/Dialect/Tile.h"
#include "Tile/Hardware/Chip.h"

namespace mlir::tile {

/// On a launch, or on a kernel that is to declare it: the shared memory that
/// its tiles were placed in.
inline constexpr StringLiteral kSharedBytesAttr = "tile.shared_bytes";
/// On a statement of a pipelined loop: how many iterations early it may run.
inline constexpr StringLiteral kPrefetchAttr = "tile.prefetch";
/// On a launch: the dimension of the grid along which blocks have more to do,
/// or less.
inline constexpr StringLiteral kRisesAttr = "tile.rises";
inline constexpr StringLiteral kFallsAttr = "tile.falls";
/// On a launch whose body shares out the grid itself, and on the loops that do:
/// how many blocks fit on a common card.
inline constexpr StringLiteral kPersistentAttr = "tile.persistent";
/// On an integer parameter of a kernel: its least and its greatest value, and a
/// power of two that divides it, as far as the host code proves them.
inline constexpr StringLiteral kRangeAttr = "tile.range";
inline constexpr StringLiteral kDivisorAttr = "tile.divisor";
/// On a function: whether the module refers to it, which takes long to find.
inline constexpr StringLiteral kCalledAttr = "tile.called";
inline constexpr std::array kInternalAttrs = {
    kSharedBytesAttr, kPrefetchAttr, kRisesAttr, kFallsAttr, kPersistentAttr};

inline constexpr StringLiteral kFalseAssumption = "the assumption is false";

/// Null if the launch has none.
RolesOp getRoles(LaunchOp launch);
/// The role that is or holds `region`, or null.
Region *findRole(Region *region);
/// An op's team is the threads that run it: its role's, or else its launch's.
Block *getTeamBody(Operation *op);
int64_t countThreads(Operation *op);
/// With those of all its roles.
int64_t countBlockThreads(LaunchOp launch);
/// The number in its block of the first thread that runs `region`.
int64_t getFirstThread(Region *region);
bool isInManualLaunch(Operation *op);
/// Whether `op` is marked as manual, or has a form that is.
bool isManual(Operation *op);
bool isInProducer(Operation *op);

/// That of asynchronous work or of a wait, and otherwise Immediate.
Completion getCompletion(Operation *op);
/// Whether `op` is asynchronous work that nothing has left in flight yet.
bool needsWait(Operation *op);
/// Whether `op` is a gemm that runs on while its threads do other work.
inline bool isAsyncGemm(Operation *op) {
  return isa<MatrixOpInterface>(op) &&
         getCompletion(op) != Completion::Immediate;
}
/// The most terms that a tensor core with short sums adds by itself, unless the
/// gemm says `fast_accum`.
inline constexpr int64_t kMaxShortSum = 128;

/// Whether `op` has no effect that a pass must order or keep: it touches no
/// memory, or states an assumption.
bool isInert(Operation *op);

/// The dimension that a launch names as rising or falling.
std::optional<unsigned> getUnevenDim(LaunchOp launch);
/// Takes that, and the panels, off a launch.
void dropOrder(LaunchOp launch);

/// What reductions and cumulative sums into `array` compute in.
Type getWorkingType(ShapedType array);
/// Whether `tile` is a fragment made of the matrices that tensor cores produce.
bool isMadeOfMatrices(Type tile, const Chip &chip);
/// Whether `ring` is filled by asynchronous copies of threads, and not by TMA.
bool isFilledByThreads(Value ring);

/// The chip that the nearest module around `op` names, or the default.
const Chip &getChip(Operation *op);

/// Whether `op` allocates, views or accesses a local array.
bool isOnLocal(Operation *op);

/// The name that the author gave an array, in quotes, or else `fallback`.
std::string describeArray(Value array, StringRef fallback);
/// Like "kernel.mlir:12".
std::string describePlace(Location loc);
/// The operands of `op`, and what its regions use from above.
SetVector<Value> getInputs(Operation *op);

/// The ops of one kind under `root`, inner ones first, for loops that change
/// the IR.
template <typename Op>
SmallVector<Op> collect(Operation *root) {
  SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  return ops;
}

} // namespace mlir::tile

#endif // TILE_DIALECT_INTERNALS_H
