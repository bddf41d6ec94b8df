//===- Simulation.cpp - Running lowered kernels on the CPU ----------------===//

#include "Tile/Simulator/Simulation.h"

#include "Banks.h"
#include "Block.h"
#include "Instructions.h"
#include "TensorMap.h"
#include "Tile/Runtime/Log.h"
#include "Tile/Runtime/Status.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir::tile;
using namespace mlir::tile::sim;

static thread_local Simulation *current = nullptr;

Simulation::Simulation(std::string_view target)
    : machine(Machine::get(target)) {
  current = this;
}
Simulation::~Simulation() { current = nullptr; }
Simulation &Simulation::get() { return *current; }

/// Blocks run one after another, each with a schedule of its own.
static void launchKernel(void **, const void *, const char *name,
                         const int64_t *grid, int64_t threads,
                         int64_t sharedBytes, int64_t, void **parameters) {
  if (hasFailed() || !hasBlocksToRun(name, grid, threads))
    return;
  Simulation &simulation = Simulation::get();
  KernelEntry entry = simulation.findKernel(name);
  if (!entry || threads < 1 || threads > kMaxThreads ||
      threads % simulation.machine.warpSize != 0 || sharedBytes < 0) {
    fail(llvm::formatv(
        "there is no kernel {0} for {1} threads and {2} bytes of shared memory",
        name, threads, sharedBytes));
    return;
  }

  Launch launch{simulation.machine, threads, sharedBytes};
  Fibers fibers(threads);
  std::mt19937_64 seeds(simulation.seed);
  for (int64_t number = 0; number < grid[0] * grid[1] * grid[2]; ++number) {
    std::array index = {number % grid[0], number / grid[0] % grid[1],
                        number / grid[0] / grid[1]};
    Block block(launch, index, fibers, seeds());
    simulation.fault = block.run([&] { entry(parameters); });
    block.getPart<Banks>().finish();
    if (simulation.fault) {
      fail(llvm::formatv("in block ({0}, {1}, {2}) of {3}, with seed {4}",
                         index[0], index[1], index[2], name, simulation.seed));
      return;
    }
  }
}

static void *allocateWorkspace(int64_t elementBytes, int64_t rank,
                               const int64_t *sizes) {
  void *data = allocateOnHost(elementBytes, rank, sizes);
  if (data) {
    int64_t bytes = getWorkspaceBytes(elementBytes, rank, sizes);
    Simulation::get().memory.push_back(
        {{data, TILE_I8, 1, {bytes}, {1}}, bytes, /*isWritten=*/true});
  }
  return data;
}

static void freeWorkspace(void *data) {
  std::erase_if(Simulation::get().memory, [&](const GlobalTensor &each) {
    return data && each.tensor.data == data;
  });
  freeOnHost(data);
}

static void *openLog() {
  auto *words = static_cast<int64_t *>(
      allocateWorkspace(sizeof(int64_t), 1, &mlir::tile::log::kWords));
  if (words)
    std::fill_n(words, mlir::tile::log::kWords, 0);
  return words;
}

static void closeLog(int64_t *words) {
  if (words)
    mlir::tile::log::read(words);
  freeWorkspace(words);
}

std::vector<Symbol> sim::getSymbols() {
  auto symbol = [](const char *name, auto *function) {
    return Symbol{name, reinterpret_cast<void *>(function)};
  };
  return {
      symbol("tileLaunchKernel", launchKernel),
      symbol("tileEncodeTensorMap", encodeTensorMap),
      symbol("tileAllocate", allocateWorkspace),
      symbol("tileFree", freeWorkspace),
      symbol("tileOpenLog", openLog),
      symbol("tileCloseLog", closeLog),
      symbol("sim.start", start),
      symbol("sim.threadId", threadId),
      symbol("sim.blockId", blockId),
      symbol("sim.shuffle", shuffle),
      symbol("sim.elect", elect),
      symbol("sim.syncWarp", syncWarp),
      symbol("sim.barrier", barrier),
      symbol("sim.setMaxRegisters", setMaxRegisters),
      symbol("sim.checkDivision", checkDivision),
      symbol("sim.exp2", approximateExp2),
      symbol("sim.log2", approximateLog2),
      symbol("sim.rsqrt", approximateRsqrt),
      symbol("sim.tanh", approximateTanh),
      symbol("sim.sin", approximateSin),
      symbol("sim.cos", approximateCos),
      symbol("sim.print", print),
      symbol("sim.failAssertion", failAssertion),
      symbol("sim.copyAsync", copyAsync),
      symbol("sim.copyCommit", copyCommit),
      symbol("sim.copyWait", copyWait),
      symbol("sim.mmaSync", mmaSync),
      symbol("sim.accessShared", accessShared),
      symbol("sim.accessGlobal", accessGlobal),
      symbol("sim.fenceProxy", fenceProxy),
      symbol("sim.moveMatrices", moveMatrices),
      symbol("sim.mbarrierInit", mbarrierInit),
      symbol("sim.fenceMbarrierInit", fenceMbarrierInit),
      symbol("sim.mbarrierArrive", mbarrierArrive),
      symbol("sim.mbarrierWait", mbarrierWait),
      symbol("sim.tmaLoad", tmaLoad),
      symbol("sim.tmaStore", tmaStore),
      symbol("sim.bulkCommit", bulkCommit),
      symbol("sim.bulkWait", bulkWait),
      symbol("sim.wgmmaFence", wgmmaFence),
      symbol("sim.wgmma", wgmma),
      symbol("sim.wgmmaCommit", wgmmaCommit),
      symbol("sim.wgmmaWait", wgmmaWait),
      symbol("sim.claimRegister", claimRegister),
      symbol("sim.touchRegister", touchRegister),
      symbol("sim.moveByDpp", moveByDpp),
      symbol("sim.swizzleLanes", swizzleLanes),
      symbol("sim.permuteBackward", permuteBackward),
      symbol("sim.loadToLds", loadToLds),
      symbol("sim.multiplyInMatrixCore", multiplyInMatrixCore),
  };
}
