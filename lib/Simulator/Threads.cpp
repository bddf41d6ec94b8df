//===- Threads.cpp - Ids, shuffles, barriers and the register pool --------===//

#include "Instructions.h"
#include "Memory.h"
#include "Numbers.h"
#include "Tile/Runtime/Calls.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir::tile;
using namespace mlir::tile::sim;

namespace {
struct NamedBarriers {
  struct Barrier {
    int64_t expected = 0;
    Site site = 0;
    int64_t arrivals = 0;
    Knowledge arrived;
    std::vector<Thread *> waiters;
    uint32_t generation = 0;
    /// Its steps are the generations.
    Agent agent = Block::get().addAgent();
  };
  std::array<Barrier, 16> barriers;
};

/// All counts are for each thread of a warp.
struct RegisterPool {
  std::vector<int64_t> owned;
  int64_t spare = 0;
};
} // namespace

/// ptxas starts a kernel that exchanges registers with all that its launch
/// bounds allow. Each quarter of an SM has its own.
static int64_t getRegistersAtStart(int64_t maxThreads, int64_t minBlocks) {
  constexpr int64_t kQuarters = 4;
  constexpr int64_t kPerQuarter = 16384;
  constexpr int64_t kGranule = 8;
  constexpr int64_t kMaxPerThread = 255;
  int64_t warpsPerQuarter =
      llvm::divideCeilSigned(minBlocks * maxThreads / kWarpSize, kQuarters);
  return std::min(kPerQuarter / (warpsPerQuarter * kWarpSize) / kGranule *
                      kGranule,
                  kMaxPerThread);
}

void sim::start(Site site, int64_t dynamicSharedStart, int64_t maxThreads,
                int64_t minBlocks) {
  Block &block = Block::get();
  const Launch &launch = block.getLaunch();
  int64_t end = dynamicSharedStart + launch.sharedBytes;
  int64_t limit = block.getMachine().sharedKiB * 1024;
  if (end - kReservedSharedBytes > limit)
    block.fail(site,
               llvm::formatv("out of range: the launch needs {0} bytes of "
                             "shared memory, but a block has {1}",
                             end - kReservedSharedBytes, limit));
  if (launch.threads > maxThreads)
    block.fail(site, llvm::formatv("out of range: the launch has {0} threads, "
                                   "but the kernel allows {1}",
                                   launch.threads, maxThreads));
  Memory::get().setSharedEnd(end);
  if (minBlocks != 0)
    block.getPart<RegisterPool>().owned.resize(
        launch.threads / kWarpSize, getRegistersAtStart(maxThreads, minBlocks));
}

int64_t sim::threadId(Site) { return Block::get().getThread().number; }
int64_t sim::blockId(Site, int64_t dim) { return Block::get().getIndex(dim); }

static void requireFullMask(Site site, int64_t mask) {
  if (static_cast<uint32_t>(mask) != UINT32_MAX)
    Block::get().fail(site,
                      "the simulator has no instructions for part of a warp");
}

/// `clamp` holds the bound in its low five bits, and a mask of segments at
/// bit 8.
static int64_t findSourceLane(Shuffle mode, int64_t own, int64_t lane,
                              int64_t clamp) {
  lane &= 31;
  int64_t segments = clamp >> 8 & 31;
  int64_t first = own & segments;
  int64_t bound = first | (clamp & 31 & ~segments);
  if (mode == Shuffle::Up)
    return own - lane >= bound ? own - lane : own;
  int64_t source = first | (lane & ~segments);
  if (mode != Shuffle::Index)
    source = mode == Shuffle::Down ? own + lane : own ^ lane;
  return source <= bound ? source : own;
}

int64_t sim::shuffle(Site site, int64_t mode, int64_t mask, int64_t value,
                     int64_t lane, int64_t clamp) {
  requireFullMask(site, mask);
  Block &block = Block::get();
  struct Lane {
    int64_t value, source, result;
  } own{value,
        findSourceLane(static_cast<Shuffle>(mode), block.getThread().getLane(),
                       lane, clamp),
        0};
  block.converge(site, own, [](const auto &lanes) {
    for (Lane *each : lanes)
      each->result = lanes[each->source]->value;
  });
  return own.result;
}

/// The lanes whose `value` is this one's `wanted`.
static int64_t findLanes(Site site, int64_t value, int64_t wanted) {
  struct Lane {
    int64_t value, wanted;
    uint64_t found;
  } own{value, wanted, 0};
  Block::get().converge(site, own, [](const auto &lanes) {
    for (Lane *each : lanes)
      for (auto [number, other] : llvm::enumerate(lanes))
        each->found |= uint64_t{other->value == each->wanted} << number;
  });
  return static_cast<int64_t>(own.found);
}

int64_t sim::ballot(Site site, int64_t mask, int64_t condition) {
  requireFullMask(site, mask);
  return findLanes(site, condition != 0, true);
}

int64_t sim::match(Site site, int64_t mask, int64_t value) {
  requireFullMask(site, mask);
  return findLanes(site, value, value);
}

static uint32_t combine(Redux kind, uint32_t lhs, uint32_t rhs) {
  bool isLess = static_cast<int32_t>(lhs) < static_cast<int32_t>(rhs);
  switch (kind) {
  case Redux::Add:
    return lhs + rhs;
  case Redux::And:
    return lhs & rhs;
  case Redux::Or:
    return lhs | rhs;
  case Redux::Xor:
    return lhs ^ rhs;
  case Redux::Min:
    return isLess ? lhs : rhs;
  case Redux::Max:
    return isLess ? rhs : lhs;
  case Redux::Umin:
    return std::min(lhs, rhs);
  case Redux::Umax:
    return std::max(lhs, rhs);
  }
  llvm_unreachable("the instruction has no other kind");
}

int64_t sim::redux(Site site, int64_t kind, int64_t mask, int64_t value) {
  requireFullMask(site, mask);
  struct Lane {
    Redux kind;
    uint32_t value;
  } own{static_cast<Redux>(kind), static_cast<uint32_t>(value)};
  Block::get().converge(site, own, [](const auto &lanes) {
    uint32_t total = lanes.front()->value;
    for (Lane *each : llvm::drop_begin(lanes))
      total = combine(each->kind, total, each->value);
    for (Lane *each : lanes)
      each->value = total;
  });
  return own.value;
}

int64_t sim::elect(Site site) {
  Block &block = Block::get();
  Thread &thread = block.getThread();
  block.converge(site, thread, [](const auto &) {});
  // The ISA promises only that it is the same lane each time.
  return thread.getLane() == Simulation::get().seed % kWarpSize;
}

static void shareKnowledge(llvm::ArrayRef<Thread *> threads) {
  Knowledge all;
  for (Thread *thread : threads)
    thread->publishTo(all);
  for (Thread *thread : threads)
    thread->known.learn(all);
}

void sim::syncWarp(Site site, int64_t mask) {
  requireFullMask(site, mask);
  Block &block = Block::get();
  block.converge(site, block.getThread(), shareKnowledge);
}

void sim::barrier(Site site, int64_t name, int64_t threads, int64_t waits) {
  Block &block = Block::get();
  auto &barriers = block.getPart<NamedBarriers>().barriers;
  if (name < 0 || name >= std::ssize(barriers) || threads < 0 ||
      threads % block.getWarpSize() != 0)
    block.fail(
        site,
        llvm::formatv("out of range: there is no barrier {0} for {1} threads",
                      name, threads));
  int64_t expected = threads == 0 ? block.getLaunch().threads : threads;
  NamedBarriers::Barrier &own = barriers[name];
  if (own.arrivals != 0 && own.expected != expected)
    block.fail(
        site,
        llvm::formatv(
            "divergence: thread {0} takes barrier {1} to be for {2} threads",
            block.getThread().number, name, expected),
        {{own.site, llvm::formatv("here it is for {0}", own.expected)}});

  if (!block.getThread().known.done.knows({own.agent, own.generation}))
    block.fail(site,
               llvm::formatv("race: more warps use barrier {0} than its {1} "
                             "threads, so timing decides which ones meet",
                             name, expected),
               {{own.site, "others have met here"}});

  // The hardware counts warps, so a warp's lanes arrive together.
  uint64_t generation = 0;
  block.converge(site, generation, [&](const auto &lanes) {
    unsigned first = block.getThread().getWarp() * block.getWarpSize();
    for (unsigned lane = 0; lane < lanes.size(); ++lane) {
      *lanes[lane] = own.generation;
      Thread &thread = block.getThread(first + lane);
      thread.publishTo(own.arrived);
      if (waits)
        own.waiters.push_back(&thread);
    }
    own.arrivals += std::ssize(lanes);
    own.expected = expected;
    own.site = site;
    if (own.arrivals == expected) {
      own.arrived.done.learn(Step{own.agent, ++own.generation});
      for (Thread *waiter : std::exchange(own.waiters, {}))
        waiter->known.learn(own.arrived);
      own.arrived = {};
      own.arrivals = 0;
    }
  });
  if (!waits)
    return;
  block.wait(
      site, [&] { return own.generation != generation; },
      [&]() -> std::string {
        return llvm::formatv(
            "barrier {0}, which {1} of {2} threads have reached", name,
            own.arrivals, expected);
      });
}

void sim::setMaxRegisters(Site site, int64_t count, int64_t isIncrease) {
  Block &block = Block::get();
  auto &pool = block.getPart<RegisterPool>();
  if (pool.owned.empty())
    block.fail(
        site,
        "setmaxnreg needs the kernel's minnctapersm, or ptxas ignores it");
  Thread &thread = block.getThread();
  int64_t &owned = pool.owned[thread.getWarp()];
  block.converge(site, thread, [&](const auto &) {
    block.agreeInWarpgroup(site);
    if (isIncrease ? count < owned : count > owned)
      block.fail(
          site,
          llvm::formatv(
              "out of range: warp {0} cannot {1} its {2} registers to {3}",
              thread.getWarp(), isIncrease ? "increase" : "decrease", owned,
              count));
  });
  // The first lane to go on makes the exchange for its warp.
  block.wait(
      site, [&] { return count - owned <= pool.spare; },
      [&]() -> std::string {
        return llvm::formatv(
            "{0} more registers each, but the block's pool has {1} to spare",
            count - owned, pool.spare);
      });
  pool.spare -= count - std::exchange(owned, count);
}

void sim::poll(Site site) {
  if (const std::atomic<bool> *flag = Simulation::get().isInterrupted;
      flag && *flag)
    Block::get().fail(site, "interrupted");
}

int64_t sim::addInGlobal(Site, float *element, int64_t bits) {
  float old = *element;
  if (Simulation::get().machine.isAmd())
    *element += std::bit_cast<float>(static_cast<uint32_t>(bits));
  else
    *element =
        addFlushing(old, std::bit_cast<float>(static_cast<uint32_t>(bits)));
  return std::bit_cast<uint32_t>(old);
}

void sim::checkAssumption(Site site, int64_t holds) {
  if (!holds)
    failAssertion(site, "an assumption must hold");
}

void sim::checkDivision(Site site, int64_t isUndefined) {
  Block &block = Block::get();
  if (isUndefined)
    block.fail(
        site,
        llvm::formatv(
            "out of range: thread {0} divides by zero, or overflows a division",
            block.getThread().number));
}

void sim::print(Site, const char *format, const int64_t *words) {
  tilePrint(format, words);
}

void sim::failAssertion(Site site, const char *text) {
  Block &block = Block::get();
  block.fail(site, llvm::formatv("assertion: thread {0} finds it false: {1}",
                                 block.getThread().number, text));
}
