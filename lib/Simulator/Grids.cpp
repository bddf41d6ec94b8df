//===- Grids.cpp - Instructions that reach beyond a block -----------------===//

#include "Block.h"
#include "Instructions.h"
#include "Mbarriers.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>

using namespace mlir::tile;
using namespace mlir::tile::sim;

namespace {
/// A phase ends when every thread has arrived in it, or has ended.
struct ClusterBarrier {
  struct Phase {
    int64_t missing;
    Knowledge arrived;
  };
  struct Progress {
    size_t arrivals = 0;
    size_t waits = 0;
  };
  static ClusterBarrier &get() {
    return Cluster::get().getPart<ClusterBarrier>();
  }

  const Launch &launch = Cluster::get().getLaunch();
  int64_t living = launch.threads * launch.countClusterBlocks();
  std::vector<Progress> threads = std::vector<Progress>(living);
  std::deque<Phase> phases;
};
} // namespace

int64_t sim::blockCount(Site, int64_t dim) {
  return Block::get().getLaunch().grid[dim];
}
int64_t sim::clusterRank(Site) { return Block::get().getRank(); }
int64_t sim::clusterSize(Site) {
  return Block::get().getLaunch().countClusterBlocks();
}
int64_t sim::mapShared(Site site, int64_t address, int64_t rank) {
  return Cluster::get().map(site, address, rank);
}

void sim::clusterArrive(Site site, int64_t isRelaxed) {
  Block &block = Block::get();
  Thread &thread = block.getThread();
  ClusterBarrier &barrier = ClusterBarrier::get();
  ClusterBarrier::Progress &own = barrier.threads[thread.agent];
  if (own.arrivals != own.waits)
    block.fail(site,
               llvm::formatv("divergence: thread {0} arrives at the cluster's "
                             "barrier again before it has waited there",
                             thread.number));
  if (own.arrivals == barrier.phases.size())
    barrier.phases.push_back({barrier.living, {}});
  ClusterBarrier::Phase &phase = barrier.phases[own.arrivals++];
  --phase.missing;
  if (!isRelaxed)
    thread.publishTo(phase.arrived);
  else
    Mbarrier::publishFencedInits(phase.arrived);
}

void sim::clusterWait(Site site) {
  Block &block = Block::get();
  Thread &thread = block.getThread();
  ClusterBarrier &barrier = ClusterBarrier::get();
  ClusterBarrier::Progress &own = barrier.threads[thread.agent];
  if (own.arrivals == own.waits)
    block.fail(site,
               llvm::formatv("deadlock: thread {0} waits at the cluster's "
                             "barrier, where it has not arrived",
                             thread.number));
  const ClusterBarrier::Phase &phase = barrier.phases[own.waits++];
  block.wait(
      site, [&] { return phase.missing == 0; },
      [&]() -> std::string {
        return llvm::formatv("the cluster's barrier, which lacks {0} threads",
                             phase.missing);
      });
  thread.known.learn(phase.arrived);
}

void sim::leaveCluster() {
  ClusterBarrier &barrier = ClusterBarrier::get();
  --barrier.living;
  size_t arrivals = barrier.threads[Block::get().getThread().agent].arrivals;
  for (ClusterBarrier::Phase &phase :
       llvm::drop_begin(barrier.phases, arrivals))
    --phase.missing;
}

void sim::awaitLaunch(Site) {
  Block::get().getThread().hasAwaitedLaunch = true;
}
