//===- Block.h - One block of a simulated launch ----------------*- C++ -*-===//
//
// Each family of instructions has a file, and keeps its state in a part of the
// block. The block itself only schedules threads and asynchronous work.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_BLOCK_H
#define TILE_LIB_SIMULATOR_BLOCK_H

#include "Fibers.h"
#include "History.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

#include <map>
#include <random>

namespace mlir::tile::sim {

inline constexpr unsigned kWarpSize = 32;

struct Thread {
  unsigned getWarp() const { return number / kWarpSize; }
  unsigned getLane() const { return number % kWarpSize; }
  Step getStep() const { return {number, known.done.get(number)}; }
  /// Hands on all that the thread knows. What it does next is a new step.
  template <typename Receiver>
  void publish(Receiver receive) {
    receive(known);
    known.done.learn(Step{number, getStep().number + 1});
  }
  void publishTo(Knowledge &other) {
    publish([&](const Knowledge &own) { other.learn(own); });
  }
  Access makeAccess(Site site, bool isWrite) const {
    return {getStep(), site, static_cast<uint16_t>(number), Unit::Thread,
            isWrite};
  }

  unsigned number = 0;
  Knowledge known;
};

struct Launch {
  const char *name;
  int64_t threads;
  int64_t dynamicSharedBytes;
};

class Block {
public:
  Block(const Launch &launch, std::array<int64_t, 3> index, Fibers &fibers,
        uint64_t seed);
  /// The block of the running thread.
  static Block &get();

  /// Runs every thread to its end, or up to the first fault.
  std::optional<Fault> run(const std::function<void()> &kernel);

  const Launch &getLaunch() const { return launch; }
  int64_t getIndex(int64_t dim) const { return index[dim]; }
  Thread &getThread() { return *running; }
  Thread &getThread(unsigned number) { return threads[number]; }
  Agent addAgent() { return agentCount++; }

  /// The block's one `Part`, which is made on first use.
  template <typename Part>
  Part &getPart() {
    static const size_t slot = allocateSlot();
    std::shared_ptr<void> &part = parts[slot];
    if (!part)
      part = std::make_shared<Part>();
    return *static_cast<Part *>(part.get());
  }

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
      std::array<T *, kWarpSize> lanes;
      std::ranges::transform(untyped, lanes.begin(),
                             [](void *each) { return static_cast<T *>(each); });
      action(lanes);
    });
  }

  /// Does `work` at once, or when no thread can go on without it. It cannot
  /// fail.
  void runEarlyOrLate(std::function<void()> work);
  /// The block's shared memory is gone when it ends, so a thread must have
  /// awaited `step` by then.
  void requireBeforeEnd(Step step, Site site, const char *what) {
    obligations[step.agent] = {step, site, what};
  }

private:
  static constexpr size_t kMaxParts = 16;
  static size_t allocateSlot();

  struct Status {
    bool hasEnded = false;
    Site site = 0;
    llvm::function_ref<bool()> isReady;
    llvm::function_ref<std::string()> describe;
  };
  struct Meeting {
    Site site = 0;
    unsigned arrivals = 0;
    uint64_t generation = 0;
    std::array<void *, kWarpSize> lanes{};
  };
  struct Obligation {
    Step step;
    Site site;
    const char *what;
  };

  void convergeUntyped(Site site, void *own,
                       llvm::function_ref<void(llvm::ArrayRef<void *>)> action);
  size_t draw(size_t count) { return random() % count; }
  bool runWarp(size_t warp);
  bool runSomeWarp();
  bool finishSomeWork();
  std::optional<Fault> findDeadlock() const;
  std::optional<Fault> findUnawaitedWork() const;

  const Launch &launch;
  std::array<int64_t, 3> index;
  Fibers &fibers;
  std::mt19937_64 random;
  /// How many times in 8 a warp that has paused is the next to run.
  size_t stickiness;
  size_t lastWarp = 0;

  std::vector<Thread> threads;
  std::vector<Status> statuses;
  std::vector<Meeting> meetings;
  Thread *running = nullptr;
  Agent agentCount;
  std::vector<std::function<void()>> lateWork;
  std::map<Agent, Obligation> obligations;
  std::array<std::shared_ptr<void>, kMaxParts> parts;
  std::optional<Fault> fault;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_BLOCK_H
