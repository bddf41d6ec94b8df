//===- Parts.h - State that is made on first use ----------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_PARTS_H
#define TILE_LIB_SIMULATOR_PARTS_H

#include <atomic>
#include <memory>
#include <vector>

namespace mlir::tile::sim {

class Parts {
public:
  /// The one `Part` of this owner. The first call makes it from `arguments`,
  /// which have the same types in every call.
  template <typename Part, typename... Arguments>
  Part &getPart(Arguments &...arguments) {
    static const size_t slot = slotCount++;
    if (slot >= parts.size())
      parts.resize(slot + 1);
    if (!parts[slot])
      parts[slot] = std::make_shared<Part>(arguments...);
    return *static_cast<Part *>(parts[slot].get());
  }

private:
  static inline std::atomic<size_t> slotCount = 0;
  std::vector<std::shared_ptr<void>> parts;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_PARTS_H
