//===- History.h - The accesses that later ones may race with ---*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_HISTORY_H
#define TILE_LIB_SIMULATOR_HISTORY_H

#include "Knowledge.h"
#include "Tile/Simulator/Simulation.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::tile::sim {

/// What makes an access. A copy is a thread's cp.async, or its load to LDS.
enum class Unit : uint8_t { Thread, Copy, Tma, Wgmma };

struct Access {
  bool usesAsyncProxy() const {
    return unit == Unit::Tma || unit == Unit::Wgmma;
  }

  /// Asynchronous work is recorded as it starts, under the step that ends it.
  /// It thus conflicts with all that it could meet, early or late.
  Step step;
  Site site;
  /// The thread that made or started it.
  uint16_t thread;
  Unit unit;
  Mode mode;
};

/// The history of 16 aligned bytes. A mask has a bit for each.
class History {
public:
  static constexpr int64_t kBytes = 16;
  using Mask = uint16_t;

  bool isWritten(Mask bytes) const { return (written & bytes) == bytes; }

  /// An earlier access that `access` conflicts with and is not ordered after.
  /// With `needsFences`, a barrier alone orders no agent after another.
  const Access *findConflict(const Access &access, Mask bytes,
                             const Knowledge &known, Space space,
                             bool needsFences) const;
  void record(const Access &access, Mask bytes);

private:
  struct Record {
    Access access;
    Mask bytes;
  };
  void dropSupersededReads();

  llvm::SmallVector<Record, 1> writes;
  /// Since those writes, the reads and the updates. Neither replaces its like.
  llvm::SmallVector<Record, 0> reads;
  /// A bit for each mode that may be among them.
  uint8_t modes = 0;
  Mask written = 0;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_HISTORY_H
