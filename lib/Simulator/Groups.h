//===- Groups.h - Commit groups of asynchronous work ------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_GROUPS_H
#define TILE_LIB_SIMULATOR_GROUPS_H

#include <cstdint>
#include <vector>

namespace mlir::tile::sim {

/// A thread's instructions of one kind, numbered from 1.
class Groups {
public:
  uint32_t issue() { return ++issued; }
  uint32_t getIssued() const { return issued; }
  void commit() { ends.push_back(issued); }

  /// The last instruction that a wait for all but `pending` groups covers.
  /// Those that are in no group yet are not covered.
  uint32_t getLastAwaited(int64_t pending) const {
    return pending < std::ssize(ends) ? ends[ends.size() - 1 - pending] : 0;
  }

private:
  uint32_t issued = 0;
  std::vector<uint32_t> ends;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_GROUPS_H
