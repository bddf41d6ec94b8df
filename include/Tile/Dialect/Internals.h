//===- Internals.h - What the dialect tells only our passes -----*- C++ -*-===//

#ifndef TILE_DIALECT_INTERNALS_H
#define TILE_DIALECT_INTERNALS_H

#include "Tile/Dialect/Tile.h"
#include "Tile/Hardware/Chip.h"

namespace mlir::tile {

/// On a launch, or on a kernel that declares its shared memory: the bytes of
/// shared memory that the tiles take.
inline constexpr StringLiteral kSharedBytesAttr = "tile.shared_bytes";
/// On a statement of a pipelined loop: its prefetch distance, in iterations.
inline constexpr StringLiteral kPrefetchAttr = "tile.prefetch";
/// On a parallel loop that an `async` copy has become. To drop it is always
/// safe.
inline constexpr StringLiteral kAsyncAttr = "tile.async";
/// On a reduction that a parallel loop's updates have become: its terms may
/// also mix with those of other iterations of the loops round it.
inline constexpr StringLiteral kUnorderedAttr = "tile.unordered";
/// On a launch: the grid dimension along which the work of a block rises, or
/// falls.
inline constexpr StringLiteral kRisesAttr = "tile.rises";
inline constexpr StringLiteral kFallsAttr = "tile.falls";
/// On a persistent kernel's launch, and on its loops over the grid: how many
/// blocks fit on the chip's reference card.
inline constexpr StringLiteral kPersistentAttr = "tile.persistent";
/// On an integer parameter of a kernel: its least and its greatest value, and a
/// power of two that divides it, as far as the host code proves them.
inline constexpr StringLiteral kRangeAttr = "tile.range";
inline constexpr StringLiteral kDivisorAttr = "tile.divisor";
/// On a function: caches whether the module refers to it, which is slow to
/// find.
inline constexpr StringLiteral kCalledAttr = "tile.called";
/// On a parallel loop that stood under a condition on the thread: the first
/// thread that the condition selects, and the one after the last.
inline constexpr StringLiteral kFirstThreadAttr = "tile.first_thread";
inline constexpr StringLiteral kEndThreadAttr = "tile.end_thread";
/// On an access of a tensor in an outlined kernel, with a bit for each
/// dimension: the index needs no bounds test, or one of only 32 bits.
inline constexpr StringLiteral kInRangeAttr = "tile.in_range";
inline constexpr StringLiteral kNarrowTestAttr = "tile.narrow_test";

inline constexpr std::array kInternalAttrs = {
    kSharedBytesAttr, kPrefetchAttr,   kRisesAttr,
    kFallsAttr,       kPersistentAttr, kFirstThreadAttr,
    kEndThreadAttr,   kInRangeAttr,    kNarrowTestAttr};

/// The launch's `tile.roles`, or null without warp specialization.
RolesOp getRoles(LaunchOp launch);
/// The role that is or holds `region`, or null.
Region *findRole(Region *region);
/// An op's team is the threads that run it: those of its role under warp
/// specialization, and otherwise those of its launch.
Block *getTeamBody(Operation *op);
int64_t countThreads(Operation *op);
/// The size of the block, counting every role and its padding.
int64_t countBlockThreads(LaunchOp launch);
/// How many named barriers are left for an author: the hardware has 16, of
/// which the block and each role take one.
inline constexpr int64_t kMaxGroupBarriers = 16 - 1 - kMaxRoles;
/// The index, within the block, of the first thread that runs `region`.
int64_t getFirstThread(Region *region);
bool isInManualLaunch(Operation *op);
/// Whether `op` has the Manual trait, is an `async` gemm or uses mbarriers.
bool isManual(Operation *op);
bool isInProducer(Operation *op);

/// How `op` completes, or what it waits for. Immediate for any other op.
Completion getCompletion(Operation *op);
/// Whether `op` is asynchronous work that is not yet marked as in flight.
bool needsWait(Operation *op);
/// Whether `op` is a gemm that runs on while its threads do other work.
inline bool isAsyncGemm(Operation *op) {
  return isa<MatrixOpInterface>(op) &&
         getCompletion(op) != Completion::Immediate;
}
/// The most terms that a tensor core with reduced-precision accumulation adds
/// before promotion to f32, unless the gemm says `fast_accum`.
inline constexpr int64_t kMaxShortSum = 128;

/// Whether `op` has no effect that a pass must order or keep: it touches no
/// memory, or states an assumption.
bool isInert(Operation *op);
/// Whether `op` may run where the program would skip it, on any values.
bool isHarmless(Operation *op);
/// Whether `op` is an assumption, or serves only to compute conditions of
/// assumptions. A GPU runs no such op.
bool isOnlyAssumed(Operation *op);

/// The grid dimension in the launch's `tile.rises` or `tile.falls`.
std::optional<unsigned> getUnevenDim(LaunchOp launch);
/// Removes those two attributes and the block swizzling from a launch.
void dropOrder(LaunchOp launch);

/// The type in which reductions and cumulative sums into `array` compute.
Type getWorkingType(ShapedType array);

/// The narrowest type that a gemm multiplies, and that holds every element of
/// both tiles. Null if there is none.
Type findCommonType(Value lhs, Value rhs);
/// Whether `tile` is a fragment made of the matrices that tensor cores produce.
bool isMadeOfMatrices(Type tile, const Chip &chip);
/// Whether `ring` is filled by asynchronous copies of threads, and not by TMA.
bool isFilledByThreads(Value ring);

/// The chip that the nearest module around `op` names, or the default.
const Chip &getChip(Operation *op);

/// The `tile.simt` or `tile.threads` that holds `op`, or null.
Operation *findThreadCode(Operation *op);
/// Whether `op` is or holds a warp op.
bool holdsWarpOp(Operation *op);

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
