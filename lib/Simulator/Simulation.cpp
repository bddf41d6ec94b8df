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

/// A persistent kernel gets few blocks, so that each runs several of its
/// points.
static constexpr uint64_t kMostResidentClusters = 3;

/// Clusters run one after another, each with a schedule of its own.
static void launchKernel(void **, const void *, const char *name,
                         const LaunchShape *shape, void **parameters) {
  if (hasFailed() || !shape->hasBlocksToRun(name))
    return;
  Simulation &simulation = Simulation::get();
  KernelEntry entry = simulation.findKernel(name);
  if (!entry || shape->threads < 1 || shape->threads > kMaxThreads ||
      shape->threads % simulation.machine.warpSize != 0 ||
      shape->sharedBytes < 0) {
    fail(llvm::formatv(
        "there is no kernel {0} for {1} threads and {2} bytes of shared memory",
        name, shape->threads, shape->sharedBytes));
    return;
  }

  auto residents =
      static_cast<int64_t>(1 + simulation.seed % kMostResidentClusters);
  Launch launch{shape->isPersistent ? shape->inOneRow(residents) : *shape,
                simulation.machine};
  Fibers fibers(launch.threads * launch.countClusterBlocks());
  std::mt19937_64 seeds(simulation.seed);
  int64_t clusters = launch.countBlocks() / launch.countClusterBlocks();
  for (int64_t number = 0; number < clusters; ++number) {
    std::array<int64_t, 3> first{};
    for (int64_t dim = 0, rest = number; dim < 3; ++dim) {
      int64_t extent = launch.grid[dim] / launch.cluster[dim];
      first[dim] = rest % extent * launch.cluster[dim];
      rest /= extent;
    }
    Cluster cluster(launch, first, fibers, seeds());
    simulation.fault = cluster.run([&] {
      entry(parameters);
      leaveCluster();
    });
    for (const std::unique_ptr<Block> &block : cluster.getBlocks())
      block->getPart<Banks>().finish();
    if (simulation.fault) {
      const Block &block = cluster.getRunningBlock();
      fail(llvm::formatv("in block ({0}, {1}, {2}) of {3}, with seed {4}",
                         block.getIndex(0), block.getIndex(1),
                         block.getIndex(2), name, simulation.seed));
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
      symbol("sim.blockCount", blockCount),
      symbol("sim.clusterRank", clusterRank),
      symbol("sim.clusterSize", clusterSize),
      symbol("sim.mapShared", mapShared),
      symbol("sim.clusterArrive", clusterArrive),
      symbol("sim.clusterWait", clusterWait),
      symbol("sim.awaitLaunch", awaitLaunch),
      symbol("sim.shuffle", shuffle),
      symbol("sim.ballot", ballot),
      symbol("sim.redux", redux),
      symbol("sim.match", match),
      symbol("sim.trustAddresses", trustAddresses),
      symbol("sim.elect", elect),
      symbol("sim.syncWarp", syncWarp),
      symbol("sim.barrier", barrier),
      symbol("sim.setMaxRegisters", setMaxRegisters),
      symbol("sim.poll", poll),
      symbol("sim.addInGlobal", addInGlobal),
      symbol("sim.checkAssumption", checkAssumption),
      symbol("sim.checkDivision", checkDivision),
      symbol("sim.exp2", approximateExp2),
      symbol("sim.log2", approximateLog2),
      symbol("sim.rsqrt", approximateRsqrt),
      symbol("sim.tanh", approximateTanh),
      symbol("sim.sin", approximateSin),
      symbol("sim.cos", approximateCos),
      symbol("sim.narrowPair", narrowPair),
      symbol("sim.widenPair", widenPair),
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
      symbol("sim.mbarrierExpect", mbarrierExpect),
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
