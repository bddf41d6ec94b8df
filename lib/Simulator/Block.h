//===- Block.h - One block of a simulated launch ----------------*- C++ -*-===//
//
// Each family of instructions has a file, and keeps its state in a part of the
// block. The block itself only knows where its threads are, and its cluster
// schedules them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_BLOCK_H
#define TILE_LIB_SIMULATOR_BLOCK_H

#include "Cluster.h"
#include "History.h"
#include "Machine.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

#include <map>

namespace mlir::tile::sim {

/// Of NVIDIA's instructions. Code for every vendor asks the block.
inline constexpr unsigned kWarpSize = 32;
inline constexpr unsigned kMaxWarpSize = 64;
inline constexpr unsigned kWarpsPerGroup = 4;
inline constexpr int64_t kMaxThreads = 1024;

struct Thread {
  unsigned getWarp() const { return number / warpSize; }
  unsigned getLane() const { return number % warpSize; }
  Step getStep() const { return {agent, known.done.get(agent)}; }
  /// Publishes the thread's vector clock. What the thread does next is a new
  /// step.
  void publishTo(Knowledge &other) {
    other.learn(known);
    startStep();
  }
  void startStep() { known.done.learn(Step{agent, getStep().number + 1}); }
  Access makeAccess(Site site, Mode mode) const {
    return {getStep(), site, static_cast<uint16_t>(number), Unit::Thread, mode};
  }

  unsigned number = 0;
  unsigned warpSize = 0;
  /// Its number in the cluster.
  Agent agent = 0;
  Knowledge known;
  /// Whether the thread has awaited the stream's previous kernel (programmatic
  /// dependent launch).
  bool hasAwaitedLaunch = false;
};

class Block : public Parts {
public:
  Block(Cluster &cluster, unsigned rank, std::array<int64_t, 3> index);
  /// The block of the running thread.
  static Block &get() { return Cluster::get().getRunningBlock(); }

  /// Runs the lanes that can go on, and tells whether there were any.
  bool runWarp(size_t warp);
  /// What is wrong with the block, once no thread of the cluster can go on.
  std::optional<Fault> findDeadlock() const;
  std::optional<Fault> findLaggingWarp() const;
  std::optional<Fault> findUnawaitedWork() const;

  Cluster &getCluster() const { return cluster; }
  const Launch &getLaunch() const { return cluster.getLaunch(); }
  const Machine &getMachine() const { return getLaunch().machine; }
  unsigned getWarpSize() const { return getMachine().warpSize; }
  unsigned getRank() const { return rank; }
  int64_t getIndex(int64_t dim) const { return index[dim]; }
  /// The running one, which may be another block's.
  Thread &getThread() { return *get().running; }
  Thread &getThread(unsigned number) { return threads[number]; }
  Agent addAgent() { return cluster.addAgent(); }

  /// Ends the simulation. Only a thread may call it.
  [[noreturn]] void fail(Site site, const llvm::Twine &message,
                         std::vector<Fault::Remark> notes = {});

  /// Lets others run, and goes on once `isReady`. `describe` completes "waits
  /// for".
  void wait(Site site, llvm::function_ref<bool()> isReady,
            llvm::function_ref<std::string()> describe);

  /// Waits for every lane of the warp to reach this instruction. One of them
  /// then runs `action` on the `own` of each.
  template <typename T, typename Action>
  void converge(Site site, T &own, Action action) {
    convergeUntyped(site, &own, [&](llvm::ArrayRef<void *> untyped) {
      std::array<T *, kMaxWarpSize> lanes;
      std::ranges::transform(untyped, lanes.begin(),
                             [](void *each) { return static_cast<T *>(each); });
      action(llvm::ArrayRef<T *>(lanes.data(), untyped.size()));
    });
  }

  /// The next time that the running warp converges. Whoever knows of it knows
  /// that every lane has come this far, though not what they have done to
  /// memory.
  Step getNextConvergence() const {
    const Meeting &meeting = meetings[running->getWarp()];
    return {meeting.agent, meeting.generation + 1};
  }

  /// The four warps of a group must run the same such instructions, in one
  /// order and with the same `operands`. One lane calls it for its warp.
  void agreeInWarpgroup(Site site, std::array<uint64_t, 2> operands = {});
  /// Both of the above, for an instruction that exchanges nothing.
  void convergeInWarpgroup(Site site) {
    converge(site, *running, [&](const auto &) { agreeInWarpgroup(site); });
  }

  /// The block's shared memory is gone when it ends, so a thread must have
  /// awaited `step` by then.
  void requireBeforeEnd(Step step, Site site, const char *what) {
    obligations[step.agent] = {step, site, what};
  }

private:
  struct Status {
    bool hasEnded = false;
    Site site = 0;
    llvm::function_ref<bool()> isReady;
    llvm::function_ref<std::string()> describe;
  };
  struct Meeting {
    /// Its steps are the generations.
    Agent agent = 0;
    Site site = 0;
    unsigned arrivals = 0;
    uint32_t generation = 0;
    std::array<void *, kMaxWarpSize> lanes{};
  };
  struct Warpgroup {
    std::vector<std::pair<Site, std::array<uint64_t, 2>>> instructions;
    std::array<size_t, kWarpsPerGroup> counts{};
  };
  struct Obligation {
    Step step;
    Site site;
    const char *what;
  };

  void convergeUntyped(Site site, void *own,
                       llvm::function_ref<void(llvm::ArrayRef<void *>)> action);

  Cluster &cluster;
  unsigned rank;
  std::array<int64_t, 3> index;
  std::vector<Thread> threads;
  std::vector<Status> statuses;
  std::vector<Meeting> meetings;
  std::map<unsigned, Warpgroup> warpgroups;
  Thread *running = nullptr;
  std::map<Agent, Obligation> obligations;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_BLOCK_H
