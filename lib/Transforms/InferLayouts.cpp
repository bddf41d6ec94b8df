//===- InferLayouts.cpp - Give every tile and loop a layout ---------------===//

#include "Copies.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_INFERLAYOUTSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// Fragments and loops
//===----------------------------------------------------------------------===//

/// The loads and stores of fragments in `op`, by fragment.
static llvm::MapVector<Value, SmallVector<Operation *>>
getFragmentUses(Operation *op) {
  llvm::MapVector<Value, SmallVector<Operation *>> uses;
  op->walk([&](Operation *inner) {
    if (!isa<LoadOp, StoreOp>(inner))
      return;
    Value array = getArrayOperand(inner).get();
    if (isa<FragmentType>(array.getType()))
      uses[array].push_back(inner);
  });
  return uses;
}

namespace {
/// Chooses the layouts of a launch's fragments and parallel loops.
///
/// 1. An accumulator has its instruction's layout.
/// 2. A loop that visits each element of a fragment once takes its layout.
/// 3. A fragment that a loop indexes by its variables takes the loop's layout,
///    projected.
/// 4. When those rules give no more, the open loop of highest rank is laid out
///    for coalescing, since lower ranks follow from it but not it from them.
class Inference {
public:
  explicit Inference(LaunchOp launch)
      : launch(launch), loops(collect<ParallelOp>(launch)) {}

  void run() {
    // No accumulator may take its layout from another.
    SetVector<Value> accumulators;
    launch.walk([&](GemmOp gemm) {
      if (getInstruction(gemm) && accumulators.insert(gemm.getAccumulator()))
        setLayout(gemm.getAccumulator(), getAccumulatorLayout(gemm));
    });
    for (Value accumulator : accumulators)
      spreadFrom(accumulator);
    for (int64_t rank = kMaxRank; rank >= 1; --rank)
      for (ParallelOp loop : loops)
        if (std::ssize(loop.getExtents()) == rank)
          assign(loop, getCoalescedLayout(launch, loop.getExtents(), {loop}));
    launch.walk([&](FragmentOp fragment) {
      assign(fragment,
             getCoalescedLayout(launch, fragment.getType().getShape(),
                                llvm::to_vector(fragment->getUsers())));
    });
  }

private:
  static void setLayout(Value fragment, const FragmentLayout &layout) {
    auto type = cast<FragmentType>(fragment.getType());
    fragment.setType(
        FragmentType::get(type.getShape(), type.getElementType(),
                          FragmentLayoutAttr::get(type.getContext(), layout)));
  }

  void assign(Value fragment, const FragmentLayout &layout) {
    if (cast<FragmentType>(fragment.getType()).getLayout())
      return;
    setLayout(fragment, layout);
    spreadFrom(fragment);
  }

  void spreadFrom(Value fragment) {
    FragmentLayout layout =
        cast<FragmentType>(fragment.getType()).getLayout().getValue();
    for (ParallelOp loop : loops)
      for (Operation *use : getFragmentUses(loop).lookup(fragment)) {
        std::optional<SmallVector<int>> dims = getLoopDims(use);
        if (dims && dims->size() == loop.getExtents().size())
          assign(loop, layout.project(invert(*dims)));
      }
  }

  void assign(ParallelOp loop, const FragmentLayout &layout) {
    if (loop.getLayout())
      return;
    loop.setLayoutAttr(FragmentLayoutAttr::get(loop.getContext(), layout));
    if (layout.getRegisterCount() > kMaxElementsPerThread)
      return;
    for (const auto &[fragment, uses] : getFragmentUses(loop))
      for (Operation *use : uses)
        if (std::optional<SmallVector<int>> dims = getLoopDims(use))
          assign(fragment, layout.project(*dims));
  }

  static SmallVector<int> invert(ArrayRef<int> permutation) {
    SmallVector<int> inverse(permutation.size());
    for (auto [from, to] : llvm::enumerate(permutation))
      inverse[to] = static_cast<int>(from);
    return inverse;
  }

  LaunchOp launch;
  SmallVector<ParallelOp> loops;
};
} // namespace

//===----------------------------------------------------------------------===//
// Conflicts
//===----------------------------------------------------------------------===//

/// Replicas repeat an iteration with no barrier between them, so one could read
/// what another has just written.
static bool wouldRaceOnReplicas(ParallelOp loop) {
  if (!loop.getLayoutAttr().getValue().hasReplicas())
    return false;
  auto uses = getFragmentUses(loop);
  return llvm::any_of(getAccesses(loop), [&](const Access &access) {
    bool isPrivate =
        access.memory.isFragment() &&
        llvm::all_of(uses.lookup(access.memory.root), isInOwnRegisters);
    return access.isWrite && !isPrivate && mayRead(loop, access.memory);
  });
}

/// Makes `statement` work on a shared copy of each fragment that it cannot
/// reach in registers.
static void addDetours(LaunchOp launch, Operation *statement) {
  auto loop = dyn_cast<ParallelOp>(statement);
  bool isTooLong = loop && loop.getLayoutAttr().getValue().getRegisterCount() >
                               kMaxElementsPerThread;
  for (const auto &[fragment, uses] : getFragmentUses(statement)) {
    if (llvm::all_of(uses, isInOwnRegisters))
      continue;
    tile::Builder b(statement);
    auto type = cast<FragmentType>(fragment.getType());
    Value detour = allocateShared(launch, b.getLoc(), type.getShape(),
                                  type.getElementType(), {});
    if (!overwrites(statement, fragment))
      CopyOp::create(b, fragment, detour);
    b.setInsertionPointAfter(statement);
    if (llvm::any_of(uses, llvm::IsaPred<StoreOp>))
      CopyOp::create(b, detour, fragment);
    for (Operation *use : uses)
      getArrayOperand(use).set(detour);
    emitRemark(b.getLoc(),
               "a fragment goes through shared memory here, because ")
        << (isTooLong ? "the loop is too long to unroll"
                      : "other threads hold the elements that are used");
  }
}

static void resolveConflicts(LaunchOp launch) {
  for (Operation *op : collect<Operation *>(launch)) {
    if (auto loop = dyn_cast<ParallelOp>(op)) {
      if (wouldRaceOnReplicas(loop))
        loop.setLayoutAttr(FragmentLayoutAttr::get(
            loop.getContext(),
            getCoalescedLayout(launch, loop.getExtents(), {op})));
      addDetours(launch, loop);
    } else if (isa<LoadOp, StoreOp>(op) && !op->getParentOfType<ParallelOp>()) {
      addDetours(launch, op);
    }
  }
}

//===----------------------------------------------------------------------===//
// Shared tiles
//===----------------------------------------------------------------------===//

/// The columns of a gemm's operand at whose multiples instructions start.
static int64_t getColumnStep(GemmOp gemm, OpOperand &operand) {
  if (&operand == &gemm.getAMutable())
    return gemm.getTransposeA() ? getInstruction(gemm)->getM() : gemm.getK();
  return gemm.getTransposeB() ? gemm.getK() : gemm.getInstructionAttr().getN();
}

static void layOut(SharedOp tile) {
  SharedType type = tile.getType();
  if (type.getLayout())
    return;
  int64_t step = 0;
  for (OpOperand &use : tile->getUses())
    if (auto gemm = dyn_cast<GemmOp>(use.getOwner());
        gemm && getInstruction(gemm))
      step = std::gcd(step, getColumnStep(gemm, use));
  SharedLayoutAttr layout =
      step == 0 ? getPlainSharedLayout(type.getShape(), type.getElementType())
                : SharedLayoutAttr::get(
                      tile.getContext(),
                      SharedLayout::swizzled(type.getShape(),
                                             getElementBytes(type), step));
  tile.getTile().setType(
      SharedType::get(type.getShape(), type.getElementType(), layout));
}

static LogicalResult inferLayouts(LaunchOp launch) {
  // As a loop, a copy between fragments passes layouts on like any other.
  for (CopyOp copy : collect<CopyOp>(launch))
    if (llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<FragmentType>))
      expandToLoop(copy);
  Inference(launch).run();

  for (FragmentOp fragment : collect<FragmentOp>(launch)) {
    int64_t count =
        fragment.getType().getLayout().getValue().getRegisterCount();
    if (count > kMaxElementsPerThread)
      return fragment.emitOpError("gives each thread ")
             << count << " elements, but the limit is " << kMaxElementsPerThread
             << "; use a smaller tile or more threads";
  }
  resolveConflicts(launch);
  launch.walk(layOut);
  return success();
}

namespace {
struct InferLayoutsPass : tile::impl::InferLayoutsPassBase<InferLayoutsPass> {
  void runOnOperation() override {
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, inferLayouts)))
      signalPassFailure();
  }
};
} // namespace
