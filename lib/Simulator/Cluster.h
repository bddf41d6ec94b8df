//===- Cluster.h - The blocks that run together -----------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_CLUSTER_H
#define TILE_LIB_SIMULATOR_CLUSTER_H

#include "Fibers.h"
#include "Knowledge.h"
#include "Machine.h"
#include "Parts.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Simulator/Simulation.h"

#include <random>

namespace mlir::tile::sim {

class Block;

struct Launch : LaunchShape {
  const Machine &machine;
};

/// Schedules the threads and the asynchronous work of its blocks. A launch
/// without clusters has one for each block.
class Cluster : public Parts {
public:
  Cluster(const Launch &launch, std::array<int64_t, 3> firstIndex,
          Fibers &fibers, uint64_t seed);
  ~Cluster();
  Cluster(const Cluster &) = delete;
  Cluster &operator=(const Cluster &) = delete;
  /// That of the running thread.
  static Cluster &get();

  /// Runs every thread to its end, or up to the first fault.
  std::optional<Fault> run(const std::function<void()> &kernel);

  const Launch &getLaunch() const { return launch; }
  Fibers &getFibers() const { return fibers; }
  const std::vector<std::unique_ptr<Block>> &getBlocks() const {
    return blocks;
  }
  /// After a fault, the block in which it was found.
  Block &getRunningBlock() const { return *running; }
  Agent addAgent() { return agentCount++; }
  size_t draw(size_t count) { return random() % count; }

  /// The address by which the cluster knows a shared address of block `rank`.
  int64_t map(Site site, int64_t address, int64_t rank) const;
  /// The block that an address of either kind lies in. It becomes that block's.
  Block &unmap(int64_t &address) const;

  /// Ends the simulation once the running thread pauses, or the late work is
  /// done.
  void report(Fault found) {
    if (!fault)
      fault = std::move(found);
  }
  bool hasFault() const { return fault.has_value(); }

  /// Does `work` at once, or when no thread can go on without it. It may
  /// `report`.
  void runEarlyOrLate(std::function<void()> work);

private:
  bool runSomeWarp();
  bool finishSomeWork();

  const Launch &launch;
  Fibers &fibers;
  std::mt19937_64 random;
  /// How many times in 8 a warp that has paused is the next to run.
  size_t stickiness;
  size_t lastWarp = 0;
  Agent agentCount;
  std::vector<std::unique_ptr<Block>> blocks;
  Block *running = nullptr;
  std::vector<std::function<void()>> lateWork;
  std::optional<Fault> fault;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_CLUSTER_H
