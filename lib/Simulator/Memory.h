//===- Memory.h - Shared and global memory, checked -------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_MEMORY_H
#define TILE_LIB_SIMULATOR_MEMORY_H

#include "Block.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::tile::sim {

/// The running thread makes or starts each access. A fault ends the simulation.
class Memory {
public:
  explicit Memory(Block &block) : block(block) {}
  static Memory &get(Block &block = Block::get()) {
    return block.getPart<Memory>(block);
  }

  void setSharedEnd(int64_t end);
  void requireAligned(Site site, const char *what, uint64_t address,
                      int64_t alignment) const;
  void requireShared(Site site, int64_t address, int64_t bytes) const;

  /// From now on no load, store or copy may touch its bytes.
  void placeMbarrier(Site site, int64_t address);

  /// The block has made a pointer of a number, so from now on it may access
  /// memory that is no argument.
  void trustAddresses() { trustsAddresses = true; }

  /// These give the host's address of the bytes.
  std::byte *accessShared(const Access &access, int64_t address, int64_t bytes);
  std::byte *accessGlobal(const Access &access, uintptr_t address,
                          int64_t bytes);

private:
  using GlobalHistory = llvm::DenseMap<uint64_t, History>;
  static constexpr int64_t kMbarrierBytes = 8;

  template <typename Lookup>
  void check(const Access &access, Space space, uint64_t address, int64_t bytes,
             Lookup lookup);
  [[noreturn]] void reportConflict(const Access &access, const Access &earlier,
                                   Space space, uint64_t address) const;

  Block &block;
  bool countsBankConflicts = Simulation::get().countsBankConflicts;
  bool trustsAddresses = false;
  std::vector<std::byte> shared;
  std::vector<History> sharedHistory;
  std::map<int64_t, Site> mbarriers;
  /// Only of tensors that are written. The blocks of a cluster have one.
  GlobalHistory &globalHistory = block.getCluster().getPart<GlobalHistory>();
};

/// Where the hardware keeps the byte of a shared `address`, for a swizzle of
/// `spanBytes` or 0: bits 7 to 9 flip as many of bits 4 to 6 as lie in the
/// span.
inline int64_t swizzle(int64_t address, int64_t spanBytes) {
  return spanBytes == 0 ? address : address ^ (address >> 3 & (spanBytes - 16));
}

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_MEMORY_H
