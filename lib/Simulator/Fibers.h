//===- Fibers.h - Threads that run until they pause -------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_FIBERS_H
#define TILE_LIB_SIMULATOR_FIBERS_H

#include <functional>
#include <memory>
#include <vector>

namespace mlir::tile::sim {

/// Keeps its stacks from one block to the next.
class Fibers {
public:
  explicit Fibers(size_t count);
  /// Fibers that have not ended are dropped as they are, since generated code
  /// cannot be unwound.
  ~Fibers();

  /// Makes every fiber start `body` when it is next resumed.
  void reset(std::function<void()> body);
  /// Runs a fiber until it pauses or ends, and tells whether it has ended.
  bool resume(size_t number);
  /// Returns from `resume`. The running fiber calls it.
  void pause();

private:
  struct Fiber;
  std::vector<Fiber> fibers;
  std::function<void()> body;
  Fiber *running = nullptr;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_FIBERS_H
