//===- RegisterPlan.cpp - Registers for warp specialization ---------------===//

#include "RegisterPlan.h"

#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

void RegisterPlan::applyTo(RolesOp roles) const {
  roles.setRegisters(registers.empty() ? std::nullopt
                                       : std::optional(ArrayRef(registers)));
  roles.setBlocksPerSm(blocksPerSM);
}

/// ptxas checks each instruction against the count that a thread starts with.
static int64_t getRegistersAtStart(LaunchOp launch) {
  int64_t widest = 0;
  launch.walk([&](GemmOp gemm) {
    if (const MatrixInstruction *instruction = gemm.getMatrixInstruction())
      widest = std::max(widest, gemm.getInstructionAttr().getN() /
                                    instruction->getMinN() *
                                    instruction->atom.getRegisterCount());
  });
  return widest + kScratchRegisters;
}

static std::optional<RegisterPlan> planExchange(LaunchOp launch, int64_t blocks,
                                                int64_t needed) {
  const Chip &chip = getChip(launch);
  if (!chip.registerExchange)
    return std::nullopt;
  int64_t group = chip.registerExchange->groupThreads;
  int64_t consumers = launch.getThreads();
  int64_t threads = consumers + group;
  int64_t atStart = chip.getRegisterBudget(threads, blocks);
  if (consumers % group != 0 || threads > chip.maxThreadsPerBlock ||
      atStart < getRegistersAtStart(launch))
    return std::nullopt;

  for (int64_t producer : chip.registerExchange->producerRegisters) {
    int64_t consumer =
        std::min((atStart * threads - producer * group) / consumers,
                 chip.maxRegistersPerThread);
    consumer -= consumer % chip.registerGranule;
    TILE_ASSERT(
        consumer < needed ||
            consumer * consumers + producer * group <= atStart * threads,
        "setmaxnreg would wait for ever for more than the block's pool");
    if (consumer >= needed && consumer > atStart)
      return RegisterPlan{blocks, {consumer, producer}};
  }
  return std::nullopt;
}

std::optional<RegisterPlan> tile::planRegisters(LaunchOp launch,
                                                int64_t sharedBytes,
                                                std::string &obstacle) {
  const Chip &chip = getChip(launch);
  int64_t threads = launch.getThreads() + chip.warpSize;
  if (threads > chip.maxThreadsPerBlock) {
    obstacle = llvm::formatv("with a producer warp the block would have {0} "
                             "threads, and the limit is {1}",
                             threads, chip.maxThreadsPerBlock);
    return std::nullopt;
  }
  int64_t needed = estimateRegisters(launch);
  int64_t mostBlocks = chip.countResidentBlocks(threads, sharedBytes);

  for (int64_t blocks = mostBlocks; blocks >= 1; --blocks) {
    int64_t budget = chip.getRegisterBudget(threads, blocks);
    // An exchange caps the registers, so it must leave the estimate room to be
    // wrong. Without one, ptxas takes what it needs and fewer blocks fit.
    int64_t comfortable = needed + needed / 8;
    if (budget >= comfortable)
      return RegisterPlan{};
    if (std::optional<RegisterPlan> plan =
            planExchange(launch, blocks, comfortable))
      return plan;
    // The last resort may be tight: ptxas can make do with less scratch.
    for (int64_t tight :
         {needed + chip.registerGranule, needed, needed - chip.registerGranule})
      if (std::optional<RegisterPlan> plan =
              planExchange(launch, blocks, tight);
          plan && blocks == 1)
        return plan;
    if (budget >= needed)
      return RegisterPlan{};
  }
  obstacle =
      llvm::formatv("each of the {0} consumer threads would need about {1} "
                    "registers, and fewer are left beside a producer",
                    launch.getThreads(), needed);
  return std::nullopt;
}
