//===- FindEpilogues.cpp - Turn other stores into copies ------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Epilogue/Epilogues.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "Tile/Transforms/Utils/Recompute.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FINDEPILOGUESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Lets the store after `fill` read the fragment itself, if nothing else needs
/// the shared tile between them.
static void bypassSharedTile(CopyOp fill) {
  Value shared = fill.getDest();
  Operation *next = fill->getNextNode();
  while (next && isInert(next))
    next = next->getNextNode();
  auto store = dyn_cast_if_present<CopyOp>(next);
  if (!shared.getDefiningOp<SharedOp>() || !store ||
      store.getSource() != shared || !store.getTensor() ||
      store.getDisableTma() ||
      !isMadeOfMatrices(fill.getSource().getType(), getChip(fill)) ||
      store.getDest().getType().getElementType() !=
          fill.getDest().getType().getElementType())
    return;
  store.getSourceMutable().set(fill.getSource());
  if (!getPieceStaging(store, 1) || isLiveOut(shared, fill))
    return store.getSourceMutable().set(shared);
  fill.erase();
  if (shared.use_empty())
    shared.getDefiningOp()->erase();
}

/// The tensor's dimensions that the loop's variables run along, one each and in
/// steps of one. Empty if they do not.
static SmallVector<int64_t> findDims(ParallelOp loop, Operation *access) {
  SmallVector<int64_t> dims;
  for (Value variable : loop.getBody()->getArguments()) {
    SlopeAnalysis slopes(access, variable);
    size_t before = dims.size();
    for (auto [dim, index] : llvm::enumerate(getIndices(access))) {
      std::optional<int64_t> slope =
          canRecompute(index, loop) ? slopes.getSlope(index) : std::nullopt;
      if (slope == 1)
        dims.push_back(static_cast<int64_t>(dim));
      else if (slope != 0)
        return {};
    }
    if (dims.size() != before + 1)
      return {};
  }
  return dims[0] < dims[1] ? dims : SmallVector<int64_t>();
}

/// Whether `access` is a store, or an atomic add of f32, that can move to after
/// its loop.
static bool canFollowLoop(Operation *access) {
  auto atomic = dyn_cast<AtomicOp>(access);
  if (atomic ? atomic.getCombiner() != Combiner::Add || !atomic->use_empty() ||
                   !atomic.getType().isF32()
             : !isa<StoreOp>(access))
    return false;
  Memory memory = Memory::of(getArrayOperand(access).get());
  return memory.isTensor() &&
         llvm::none_of(*access->getBlock(), [&](Operation &other) {
           return &other != access && (mayWrite(&other, memory) ||
                                       (access->isBeforeInBlock(&other) &&
                                        mayRead(&other, memory)));
         });
}

static void liftOutOfLoop(ParallelOp loop, Operation *access,
                          ArrayRef<int64_t> dims) {
  Value element = access->getOperand(0);
  Value fragment = allocateFragment(loop, access->getLoc(), loop.getExtents(),
                                    element.getType(), loop.getLayoutAttr());
  tile::Builder b(access);
  b.setInsertionPointAfter(loop);
  auto origin = llvm::map_to_vector(getIndices(access), [&](Value index) {
    return emitAtStart(b, index, loop);
  });
  auto copy =
      CopyOp::create(b, fragment, getArrayOperand(access).get(), origin, dims);
  if (isa<AtomicOp>(access))
    copy.setAtomic(Combiner::Add);

  if (getPieceStaging(copy, 1)) {
    b.setInsertionPoint(access);
    StoreOp::create(b, element, fragment, loop.getBody()->getArguments());
    access->erase();
    return;
  }
  for (Operation *op = copy; op != loop;)
    std::exchange(op, op->getPrevNode())->erase();
  fragment.getDefiningOp()->erase();
}

static LogicalResult findEpilogueCopies(LaunchOp launch) {
  const Chip &chip = getChip(launch);
  if (!chip.tma)
    return success();
  for (CopyOp copy : collect<CopyOp>(launch))
    bypassSharedTile(copy);
  for (ParallelOp loop : collect<ParallelOp>(launch)) {
    auto like = FragmentType::get(loop.getExtents(),
                                  Float32Type::get(loop.getContext()),
                                  loop.getLayoutAttr());
    if (!isMadeOfMatrices(like, chip))
      continue;
    for (Operation &access : llvm::make_early_inc_range(*loop.getBody()))
      if (canFollowLoop(&access))
        if (SmallVector<int64_t> dims = findDims(loop, &access); !dims.empty())
          liftOutOfLoop(loop, &access, dims);
  }
  return success();
}

namespace {
struct FindEpiloguesPass
    : tile::impl::FindEpiloguesPassBase<FindEpiloguesPass> {
  void runOnOperation() override {
    if (failed(forEachAutomaticLaunch(getOperation(), Progress::LaidOut,
                                      findEpilogueCopies)))
      signalPassFailure();
  }
};
} // namespace
