//===- AssignRoles.cpp - Move loads to a producer warp --------------------===//

#include "RegisterPlan.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Analysis/Scalars.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ASSIGNROLESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// The part of a launch that the producer runs.
struct ProducerWork {
  SmallVector<Value> rings;
  /// Loops and branches, of which it needs only the control.
  DenseSet<Operation *> skeleton;
  SetVector<Operation *> statements;
};
} // namespace

/// The operands that decide how often the regions of `op` run, if none of its
/// regions has a say in that.
static std::optional<ValueRange> getControl(Operation *op) {
  if (isa<scf::ForOp, PipelinedOp>(op))
    return op->getOperands().take_front(3);
  if (isa<scf::IfOp>(op))
    return op->getOperands();
  return std::nullopt;
}

/// Adds the filling of `ring` to `work`, or says why it cannot move. Only full
/// slots hold the producer back, so it may run ahead of the whole launch, and
/// must depend on nothing that the consumers do.
static StringRef addRing(LaunchOp launch, Value ring, ProducerWork &work) {
  work.rings.push_back(ring);
  for (Operation *user : ring.getUsers()) {
    auto produce = dyn_cast<ProduceOp>(user);
    if (!produce)
      continue;
    for (TmaLoadOp load : produce.getOps<TmaLoadOp>()) {
      if (mayWrite(launch, Memory::of(load.getMap())))
        return "the kernel writes the tensor";
      if (failed(
              collectTimelessSlice(load.getOrigin(), launch, work.statements)))
        return "the indices depend on the work of other threads";
    }
    for (Operation *op = produce->getParentOp(); op != launch;
         op = op->getParentOp()) {
      std::optional<ValueRange> control = getControl(op);
      if (!control ||
          failed(collectTimelessSlice(*control, launch, work.statements)))
        return "the control flow depends on the work of other threads";
      work.skeleton.insert(op);
    }
    work.statements.insert(produce);
  }
  return {};
}

static void cloneWork(OpBuilder &b, Region &region, const ProducerWork &work,
                      IRMapping &mapping) {
  for (Operation &op : region.getOps()) {
    if (work.statements.contains(&op))
      b.clone(op, mapping)->removeAttr(kLeadAttr);
    if (!work.skeleton.contains(&op))
      continue;
    auto operand = [&](int i) {
      return mapping.lookupOrDefault(op.getOperand(i));
    };
    OpBuilder::InsertionGuard guard(b);
    Operation *copy = nullptr;
    if (isa<scf::IfOp>(op)) {
      copy = scf::IfOp::create(b, op.getLoc(), operand(0),
                               /*withElseRegion=*/true);
    } else {
      auto loop = scf::ForOp::create(b, op.getLoc(), operand(0), operand(1),
                                     operand(2));
      if (auto original = dyn_cast<scf::ForOp>(op))
        loop.setUnsignedCmp(original.getUnsignedCmp());
      mapping.map(op.getRegion(0).getArgument(0), loop.getInductionVar());
      copy = loop;
    }
    for (auto [from, to] :
         llvm::zip_equal(op.getRegions(), copy->getRegions())) {
      b.setInsertionPointToStart(&to.front());
      cloneWork(b, from, work, mapping);
    }
  }
}

static void split(LaunchOp launch, const ProducerWork &work,
                  const RegisterPlan &plan) {
  auto b = OpBuilder::atBlockEnd(launch.getBody());
  auto roles = RolesOp::create(
      b, launch.getLoc(),
      b.getDenseI64ArrayAttr({launch.getThreads(), getChip(launch).warpSize}),
      plan.registers.empty() ? nullptr : b.getDenseI64ArrayAttr(plan.registers),
      b.getI64IntegerAttr(plan.blocksPerSM), /*rolesCount=*/2);
  Block &consumer = roles.getRoles()[0].emplaceBlock();
  for (Operation &op : llvm::make_early_inc_range(*launch.getBody()))
    if (!isa<SharedOp, FragmentOp, RingOp, RolesOp>(op))
      op.moveBefore(&consumer, consumer.end());

  b.createBlock(&roles.getRoles()[1]);
  IRMapping mapping;
  cloneWork(b, roles.getRoles()[0], work, mapping);
  for (Operation *op : work.statements)
    if (isa<ProduceOp>(op))
      op->erase();
}

static LogicalResult assignRoles(LaunchOp launch, bool reuseShared) {
  if (!collect<RolesOp>(launch).empty())
    return success();
  auto decline = [](Location loc, StringRef reason) {
    emitRemark(loc) << "no producer warp runs the loads, because " << reason;
    return success();
  };

  ProducerWork work;
  for (RingOp ring : launch.getOps<RingOp>()) {
    ProducerWork more = work;
    StringRef obstacle = addRing(launch, ring, more);
    if (obstacle.empty())
      work = std::move(more);
    else
      (void)decline(ring.getLoc(), obstacle);
  }
  if (work.rings.empty())
    return success();

  int64_t limit = getChip(launch).sharedBytesPerBlock;
  int64_t bytes =
      planSharedMemory(launch, reuseShared, work.rings).getTotalBytes();
  if (bytes > limit)
    return decline(launch.getLoc(), "shared memory would not suffice");
  std::optional<RegisterPlan> plan = planRegisters(launch, bytes);
  if (!plan)
    return decline(launch.getLoc(),
                   "the block has no threads or registers to spare");
  split(launch, work, *plan);
  return success();
}

namespace {
struct AssignRolesPass : tile::impl::AssignRolesPassBase<AssignRolesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachLaunch(
            getOperation(), Progress::Specialized,
            [&](LaunchOp launch) { return assignRoles(launch, reuseShared); })))
      signalPassFailure();
  }
};
} // namespace
