//===- BankCycles.h - How long a warp takes in shared memory ----*- C++ -*-===//

#ifndef TILE_SIMULATOR_BANKCYCLES_H
#define TILE_SIMULATOR_BANKCYCLES_H

#include "llvm/ADT/SmallVector.h"

#include <string_view>

namespace mlir::tile::sim {

inline constexpr int64_t kBankBytes = 4;

struct WarpAccess {
  int64_t bytes = 0;
  bool isWrite = false;
  /// Lanes and their addresses.
  llvm::SmallVector<std::pair<unsigned, int64_t>, 0> lanes;
};

struct BankCycles {
  int64_t least = 0;
  /// The cycles that are lost to conflicts.
  int64_t lost = 0;
};

BankCycles countBankCycles(std::string_view target, const WarpAccess &access);

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_BANKCYCLES_H
