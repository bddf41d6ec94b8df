//===- Cluster.cpp - The blocks that run together -------------------------===//

#include "Cluster.h"

#include "Block.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir::tile::sim;

static thread_local Cluster *current = nullptr;

/// Above every address that a block has for its own shared memory.
static constexpr int64_t kWindowBytes = int64_t{1} << 24;

Cluster::Cluster(const Launch &launch, std::array<int64_t, 3> firstIndex,
                 Fibers &fibers, uint64_t seed)
    : launch(launch), fibers(fibers), random(seed), stickiness(4 * draw(3)),
      agentCount(launch.threads * launch.countClusterBlocks()) {
  auto [width, height, depth] = launch.cluster;
  for (int64_t rank = 0; rank < width * height * depth; ++rank)
    blocks.push_back(std::make_unique<Block>(
        *this, rank,
        std::array{firstIndex[0] + rank % width,
                   firstIndex[1] + rank / width % height,
                   firstIndex[2] + rank / width / height}));
}

Cluster::~Cluster() = default;

Cluster &Cluster::get() { return *current; }

std::optional<Fault> Cluster::run(const std::function<void()> &kernel) {
  llvm::SaveAndRestore scope(current, this);
  fibers.reset(kernel);
  while (!fault && (runSomeWarp() || finishSomeWork())) {
  }
  for (auto find : {&Block::findDeadlock, &Block::findLaggingWarp,
                    &Block::findUnawaitedWork})
    for (const std::unique_ptr<Block> &block : blocks)
      if (!fault) {
        running = block.get();
        fault = (running->*find)();
      }
  return fault;
}

bool Cluster::runSomeWarp() {
  size_t perBlock = launch.threads / launch.machine.warpSize;
  size_t warps = perBlock * blocks.size();
  size_t first = draw(8) < stickiness ? lastWarp : draw(warps);
  for (size_t tried = 0; tried < warps; ++tried) {
    lastWarp = (first + tried) % warps;
    running = blocks[lastWarp / perBlock].get();
    if (running->runWarp(lastWarp % perBlock))
      return true;
  }
  return false;
}

void Cluster::runEarlyOrLate(std::function<void()> work) {
  if (draw(2) == 0)
    work();
  else
    lateWork.push_back(std::move(work));
}

bool Cluster::finishSomeWork() {
  if (lateWork.empty())
    return false;
  std::swap(lateWork[draw(lateWork.size())], lateWork.back());
  lateWork.back()();
  lateWork.pop_back();
  return true;
}

int64_t Cluster::map(Site site, int64_t address, int64_t rank) const {
  if (rank < 0 || rank >= std::ssize(blocks))
    running->fail(
        site, llvm::formatv("out of range: thread {0} names block {1} "
                            "of a cluster of {2}",
                            running->getThread().number, rank, blocks.size()));
  return address % kWindowBytes + (rank + 1) * kWindowBytes;
}

Block &Cluster::unmap(int64_t &address) const {
  int64_t window = address / kWindowBytes;
  if (window < 1 || window > std::ssize(blocks))
    return *running;
  address %= kWindowBytes;
  return *blocks[window - 1];
}
