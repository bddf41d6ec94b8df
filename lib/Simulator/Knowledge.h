//===- Knowledge.h - What has provably happened before ----------*- C++ -*-===//
//
// An agent is a thread, or a queue of asynchronous work. It numbers its steps,
// and a vector clock holds the last step of each agent that its owner has been
// told of through barriers and waits. Two accesses race unless the later one
// knows of the earlier, however they happened to be timed.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_KNOWLEDGE_H
#define TILE_LIB_SIMULATOR_KNOWLEDGE_H

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace mlir::tile::sim {

using Agent = uint32_t;

/// Steps count from 1.
struct Step {
  Agent agent;
  uint32_t number;
};

class Clock {
public:
  uint32_t get(Agent agent) const {
    return agent < steps.size() ? steps[agent] : 0;
  }
  bool knows(Step step) const { return get(step.agent) >= step.number; }

  void learn(Step step) {
    steps.resize(std::max<size_t>(steps.size(), step.agent + 1));
    steps[step.agent] = std::max(steps[step.agent], step.number);
  }

  void learn(const Clock &other) {
    steps.resize(std::max(steps.size(), other.steps.size()));
    std::ranges::transform(
        other.steps, steps, steps.begin(),
        [](uint32_t a, uint32_t b) { return std::max(a, b); });
  }

private:
  std::vector<uint32_t> steps;
};

enum class Space : uint8_t { Shared, Global };

struct Knowledge {
  Clock &getFenced(Space space) { return fenced[static_cast<size_t>(space)]; }
  const Clock &getFenced(Space space) const {
    return fenced[static_cast<size_t>(space)];
  }

  void learn(const Knowledge &other) {
    done.learn(other.done);
    for (Space space : {Space::Shared, Space::Global})
      getFenced(space).learn(other.getFenced(space));
  }

  Clock done;
  /// Of those, the steps that a proxy fence, or on AMD a release, has followed,
  /// for each space.
  std::array<Clock, 2> fenced;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_KNOWLEDGE_H
