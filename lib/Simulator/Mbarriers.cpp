//===- Mbarriers.cpp - Phases, arrivals and byte counts -------------------===//

#include "Mbarriers.h"

#include "Instructions.h"
#include "Memory.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir::tile;
using namespace mlir::tile::sim;

using Mbarriers = std::map<int64_t, Mbarrier>;

/// Of arrivals, and of bytes that are still expected.
static constexpr int64_t kMaxCount = (1 << 20) - 1;

Mbarrier::Mbarrier(Site site, int64_t address, int64_t count)
    : address(address), count(count), initSite(site),
      initThread(Block::get().getThread().number),
      initialized(Block::get().getThread().getStep()),
      agent(Block::get().addAgent()), missingArrivals(count) {}

Mbarrier &Mbarrier::find(Site site, Block &block, int64_t address) {
  auto &all = block.getPart<Mbarriers>();
  Thread &thread = block.getThread();
  auto found = all.find(address);
  if (found == all.end())
    block.fail(site, llvm::formatv("unwritten: thread {0} uses the mbarrier at "
                                   "shared address {1}, which nothing has "
                                   "initialised yet",
                                   thread.number, address));
  Mbarrier &own = found->second;
  if (!thread.known.done.knows(own.initialized))
    block.fail(site,
               llvm::formatv("race: thread {0} uses an mbarrier, but nothing "
                             "orders that after its initialisation",
                             thread.number),
               {{own.initSite, llvm::formatv("thread {0} initialises it here",
                                             own.initThread)}});
  return own;
}

void Mbarrier::requireCurrentPhase(Site site, const char *what) const {
  Block &block = Block::get();
  if (!block.getThread().known.done.knows({agent, endedPhases}))
    block.fail(site,
               llvm::formatv("race: thread {0} {1}, but follows no wait for "
                             "its last phase; a phase takes {2} arrivals",
                             block.getThread().number, what, count),
               {{initSite, "the mbarrier is initialised here"}});
}

void Mbarrier::arrive(Site site, int64_t arrivals, int64_t expectedBytes) {
  Block &block = Block::get();
  missingBytes += expectedBytes;
  if (arrivals < 1 || arrivals > missingArrivals || expectedBytes < 0 ||
      missingBytes > kMaxCount)
    block.fail(site,
               llvm::formatv("out of range: thread {0} brings {1} arrivals and "
                             "{2} expected bytes to an mbarrier "
                             "whose phase lacks {3} arrivals",
                             block.getThread().number, arrivals, expectedBytes,
                             missingArrivals));
  missingArrivals -= arrivals;
  block.getThread().publishTo(arrived);
  endPhaseIfDone();
}

void Mbarrier::expect(Site site, int64_t bytes) {
  Block &block = Block::get();
  Thread &thread = block.getThread();
  missingBytes += bytes;
  if (bytes < 0 || missingBytes > kMaxCount)
    block.fail(site, llvm::formatv("out of range: an mbarrier's phase expects "
                                   "{0} bytes, but can count only {1}",
                                   missingBytes, kMaxCount));
  requireCurrentPhase(site, "has an mbarrier expect a copy");
  expectations.push_back({site, thread.getStep()});
}

void Mbarrier::endPhaseIfDone() {
  if (missingArrivals != 0 || missingBytes != 0)
    return;
  Cluster &cluster = Cluster::get();
  if (copiesInFlight != 0)
    cluster.report(
        {{lastCopySite, "in flight: a phase of this copy's mbarrier ends "
                        "before the copy lands; it expects too few bytes"},
         {{initSite, "the mbarrier is initialised here"}}});
  for (const Expectation &each : std::exchange(expectations, {}))
    if (!arrived.done.knows(each.step))
      cluster.report({{each.site, "race: nothing keeps the mbarrier's phase "
                                  "from ending before it expects this copy"},
                      {{initSite, "the mbarrier is initialised here"}}});
  // A wait sees only a parity, so one that comes two phases late never ends.
  for (const Wait &wait : waits)
    if (!arrived.done.knows(wait.own) && !arrived.done.knows(wait.convergence))
      cluster.report(
          {{wait.site,
            llvm::formatv("race: nothing keeps the mbarrier's next phase from "
                          "ending before thread {0} has waited here",
                          wait.thread)},
           {{initSite, "the mbarrier is initialised here"}}});
  waits.clear();
  missingArrivals = count;
  arrived.done.learn(Step{agent, ++endedPhases});
  released = arrived;
}

void Mbarrier::wait(Site site, int64_t parity) {
  Block &block = Block::get();
  // The wait is for the phase before the current one, if that has this parity.
  block.wait(
      site, [&] { return endedPhases % 2 != (parity & 1); },
      [&]() -> std::string {
        return llvm::formatv("phase {0} of the mbarrier at shared address {1}, "
                             "which lacks {2} of {3} arrivals and {4} bytes",
                             endedPhases, address, missingArrivals, count,
                             missingBytes);
      });
  Thread &thread = block.getThread();
  thread.known.learn(released);
  waits.push_back(
      {site, thread.number, thread.getStep(), block.getNextConvergence()});
}

void Mbarrier::noteInitFence(const Thread &thread) {
  if (!initFence && thread.agent == initialized.agent)
    initFence = thread.getStep();
}

void Mbarrier::publishFencedInits(Knowledge &other) {
  Block &block = Block::get();
  for (const Mbarrier &each :
       llvm::make_second_range(block.getPart<Mbarriers>()))
    if (each.initFence && each.initFence->agent == block.getThread().agent)
      other.done.learn(*each.initFence);
}

Step Mbarrier::startCopy(Site site) {
  Block &block = Block::get();
  const Knowledge &known = block.getThread().known;
  if (!(initFence && known.done.knows(*initFence)) &&
      !known.getFenced(Space::Shared).knows(initialized))
    block.fail(site,
               "missing proxy fence: a TMA copy reports to an mbarrier, but no "
               "fence follows its initialisation",
               {{initSite, "it is initialised here"}});
  ++copiesInFlight;
  lastCopySite = site;
  return {agent, endedPhases + 1};
}

void Mbarrier::finishCopy(int64_t bytes) {
  --copiesInFlight;
  missingBytes -= bytes;
  endPhaseIfDone();
}

void sim::mbarrierInit(Site site, int64_t address, int64_t count) {
  Block &block = Block::get();
  Memory::get().placeMbarrier(site, address);
  if (count < 1 || count > kMaxCount)
    block.fail(site,
               llvm::formatv(
                   "out of range: an mbarrier takes 1 to {0} arrivals, not {1}",
                   kMaxCount, count));
  block.getPart<Mbarriers>().try_emplace(address, site, address, count);
}

void sim::fenceMbarrierInit(Site) {
  Block &block = Block::get();
  for (auto &[address, each] : block.getPart<Mbarriers>())
    each.noteInitFence(block.getThread());
  block.getThread().startStep();
}

void sim::mbarrierArrive(Site site, int64_t address, int64_t count,
                         int64_t expectedBytes) {
  Block &owner = Cluster::get().unmap(address);
  if (&owner != &Block::get())
    owner.requireBeforeEnd(owner.getThread().getStep(), site,
                           "arrival of another block");
  Mbarrier &barrier = Mbarrier::find(site, owner, address);
  // Another block learns of the phase through a multicast, which has no clock.
  if (&owner == &Block::get())
    barrier.requireCurrentPhase(site, "arrives at an mbarrier");
  barrier.arrive(site, count, expectedBytes);
}

void sim::mbarrierExpect(Site site, int64_t address, int64_t bytes) {
  Mbarrier::find(site, Block::get(), address).expect(site, bytes);
}

void sim::mbarrierWait(Site site, int64_t address, int64_t parity) {
  Mbarrier::find(site, Block::get(), address).wait(site, parity);
}
