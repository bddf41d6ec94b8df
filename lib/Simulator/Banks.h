//===- Banks.h - Counting conflicts in shared memory ------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_BANKS_H
#define TILE_LIB_SIMULATOR_BANKS_H

#include "Block.h"
#include "Tile/Simulator/BankCycles.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::tile::sim {

/// Lanes run one after another, so the n-th time that each reaches an
/// instruction is taken for one access by its warp.
class Banks {
public:
  /// Notes an access by the running thread.
  void record(Site site, int64_t address, int64_t bytes, bool isWrite);
  /// Counts the accesses in which some lanes have had no part.
  void finish();

private:
  static void count(Site site, const WarpAccess &access);

  /// By site and thread.
  llvm::DenseMap<std::pair<Site, unsigned>, unsigned> visits;
  /// By site, warp and visit.
  llvm::DenseMap<std::tuple<Site, unsigned, unsigned>, WarpAccess> open;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_BANKS_H
