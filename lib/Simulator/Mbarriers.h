//===- Mbarriers.h - Phases, arrivals and byte counts -----------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_MBARRIERS_H
#define TILE_LIB_SIMULATOR_MBARRIERS_H

#include "Block.h"

namespace mlir::tile::sim {

class Mbarrier {
public:
  /// The mbarrier at a shared address. Its initialisation must be ordered
  /// before the running thread.
  static Mbarrier &find(Site site, Block &block, int64_t address);
  /// Publishes the thread's initialisations that a fence has followed.
  static void publishFencedInits(Knowledge &other);
  Mbarrier(Site site, int64_t address, int64_t count);

  /// Fails unless a wait, by any thread, saw the last phase end before now. The
  /// PTX ISA asks for one even where the arrivals alone would prove it.
  void requireCurrentPhase(Site site, const char *what) const;
  void arrive(Site site, int64_t count, int64_t expectedBytes);
  void expect(Site site, int64_t bytes);
  void wait(Site site, int64_t parity);
  void noteInitFence(const Thread &thread);

  /// A copy starts that will report here. Gives the step that ends it.
  Step startCopy(Site site);
  void finishCopy(int64_t bytes);

private:
  void endPhaseIfDone();

  int64_t address;
  int64_t count;
  Site initSite;
  unsigned initThread;
  Step initialized;
  /// The fence that shows the initialisation to the async proxy.
  std::optional<Step> initFence;
  Agent agent;

  uint32_t endedPhases = 0;
  int64_t missingArrivals;
  int64_t missingBytes = 0;
  int64_t copiesInFlight = 0;
  Site lastCopySite = 0;
  /// Bytes that the phase was told to expect by a thread that has not arrived.
  struct Expectation {
    Site site;
    Step step;
  };
  std::vector<Expectation> expectations;
  /// The waits that have seen the last phase end.
  struct Wait {
    Site site;
    unsigned thread;
    Step own;
    Step convergence;
  };
  std::vector<Wait> waits;
  /// What all arrivals so far knew, and what those of the ended phases did.
  Knowledge arrived;
  Knowledge released;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_MBARRIERS_H
