//===- Conflicts.cpp - Bank conflicts, without running --------------------===//

#include "Conflicts.h"

#include "Instructions.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Simulator/BankCycles.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

/// The value of a loop's `argument` in the first iteration. Null for other ops.
static Value getFirstValue(BlockArgument argument) {
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto loop = dyn_cast<scf::WhileOp>(owner))
    return (argument.getOwner() == loop.getBeforeBody()
                ? loop.getInits()
                : loop.getConditionOp().getArgs())[argument.getArgNumber()];
  auto loop = dyn_cast<scf::ForOp>(owner);
  if (!loop)
    return {};
  return argument == loop.getInductionVar()
             ? loop.getLowerBound()
             : loop.getTiedLoopInit(argument)->get();
}

/// Evaluates loops in their first iteration, with `scalar` for the kernel's
/// integer parameters and 0 for other uniform values. Loads stay unknown.
static Evaluator evaluateFor(gpu::GPUFuncOp kernel, int64_t lane,
                             int64_t scalar) {
  Evaluator evaluator;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (Region &region : op->getRegions())
      for (BlockArgument argument : region.getArguments()) {
        if (!argument.getType().isIntOrIndex())
          continue;
        Value first = getFirstValue(argument);
        if (!first)
          evaluator.bind(argument, op == kernel ? scalar : 0);
        else if (std::optional<int64_t> number = evaluator.getInteger(first))
          evaluator.bind(argument, *number);
      }
    if (isa<gpu::ThreadIdOp>(op))
      evaluator.bind(op->getResult(0), lane);
    else if (isa<gpu::BlockIdOp, memref::ExtractAlignedPointerAsIndexOp>(op) ||
             isa<NVVM::ShflOp>(op))
      evaluator.bind(op->getResult(0), 0);
    else if (auto pin = dyn_cast<PinOp>(op); pin && pin.getType().isInteger())
      if (std::optional<int64_t> number = evaluator.getInteger(pin.getValue()))
        evaluator.bind(pin, *number);
  });
  return evaluator;
}

/// If no lane takes a branch in this sample, all are assumed to take it later.
static llvm::BitVector findActiveLanes(Operation *op,
                                       MutableArrayRef<Evaluator> lanes) {
  llvm::BitVector active(lanes.size(), true);
  for (; op->getParentOp(); op = op->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
    if (!branch)
      continue;
    llvm::BitVector takers = active;
    for (auto [lane, evaluator] : llvm::enumerate(lanes))
      if (auto holds = evaluator.getInteger(branch.getCondition());
          holds && (*holds != 0) != (op->getBlock() == branch.thenBlock()))
        takers.reset(lane);
    if (takers.any())
      active = takers;
  }
  return active;
}

/// Nothing if the addresses depend on data.
static std::optional<sim::BankCycles>
countCycles(Operation *op, const MemoryAccess &access,
            const llvm::BitVector &active, MutableArrayRef<Evaluator> lanes) {
  sim::WarpAccess warp{access.bytes, access.isWrite, {}};
  for (unsigned lane : active.set_bits()) {
    std::optional<int64_t> index = lanes[lane].getInteger(access.index);
    if (!index)
      return std::nullopt;
    // In a later role, the first warp's thread numbers are negative and wrap.
    if (lane < access.lanes)
      warp.lanes.emplace_back(lane,
                              static_cast<uint32_t>(*index) * access.unit);
  }
  return sim::countBankCycles(getChip(op).name, warp);
}

StringRef tile::noteBankConflicts(gpu::GPUFuncOp kernel, Listing &listing) {
  // A run-time stride is tried at its best, 0, and its worst, the bank count.
  SmallVector<Evaluator, 0> lanes;
  SmallVector<Evaluator, 0> strided;
  for (int64_t lane : llvm::seq(getChip(kernel).warpSize)) {
    lanes.push_back(evaluateFor(kernel, lane, 0));
    strided.push_back(evaluateFor(kernel, lane, SharedLayout::kBanks));
  }

  llvm::MapVector<Location, sim::BankCycles> worst;
  bool dependsOnData = false;
  kernel.walk([&](Operation *op) {
    std::optional<MemoryAccess> access = MemoryAccess::match(op);
    if (!access || !access->isShared)
      return;
    llvm::BitVector active = findActiveLanes(op, lanes);
    auto cycles = countCycles(op, *access, active, lanes);
    auto other = countCycles(op, *access, active, strided);
    if (!cycles || !other || cycles->lost != other->lost) {
      listing.add(op->getLoc(), "bank conflicts depend on the data");
      dependsOnData = true;
    } else if (cycles->lost > worst.lookup(op->getLoc()).lost) {
      worst[op->getLoc()] = *cycles;
    }
  });
  for (auto [loc, cycles] : worst)
    listing.add(loc,
                llvm::formatv("bank conflict: an access takes {0} cycles, and "
                              "not {1}",
                              cycles.least + cycles.lost, cycles.least));
  if (!worst.empty())
    return "conflicts, on the lines below";
  return dependsOnData ? "conflicts depend on the data, on the lines below"
                       : "no conflicts found";
}
