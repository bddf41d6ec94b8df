//===- Remarks.h - The one channel for remarks ------------------*- C++ -*-===//
//
// Every remark is offered to MLIR's remark engine, in the category `tile` and
// under the name of its topic. A missed or analysis remark that no engine takes
// becomes a diagnostic, if its topic is shown by default.
//
// A predicate that a remark explains is named `find...Obstacle`. It returns a
// clause that can follow "because", or an empty string if nothing is in the
// way.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SUPPORT_REMARKS_H
#define TILE_SUPPORT_REMARKS_H

#include "mlir/IR/Diagnostics.h"

namespace mlir::tile {

struct Topic {
  /// The optimisation's switch, if it has one.
  StringLiteral name;
  /// Whether a missed optimisation is shown even if nobody asks for remarks.
  bool isShownByDefault;
};

/// docs/remarks.md lists these.
namespace topic {
// Missing one of these costs a kernel much, or goes against its author's
// request.
inline constexpr Topic kLinalg{"linalg", true};
inline constexpr Topic kUpdates{"updates", true};
inline constexpr Topic kSlices{"slices", true};
inline constexpr Topic kGemm{"gemm", true};
inline constexpr Topic kLayouts{"layouts", true};
inline constexpr Topic kVectors{"vectors", true};
inline constexpr Topic kTma{"tma", true};
inline constexpr Topic kPrefetch{"prefetch", true};
inline constexpr Topic kWarpSpecialization{"roles", true};
inline constexpr Topic kSplitK{"split-sums", true};
inline constexpr Topic kStageStores{"stage-stores", true};
inline constexpr Topic kWaits{"waits", true};
inline constexpr Topic kRasterize{"rasterize", true};
inline constexpr Topic kLocalMemory{"local-memory", true};
inline constexpr Topic kPtxas{"ptxas", true};
inline constexpr Topic kBankConflicts{"bank-conflicts", true};
inline constexpr Topic kCache{"cache", true};
inline constexpr Topic kAnalysis{"analysis", true};

// Many good kernels do without these.
inline constexpr Topic kGroupBlocks{"group-blocks", false};
inline constexpr Topic kBalanceBlocks{"balance-blocks", false};
inline constexpr Topic kDeferSums{"defer-sums", false};
inline constexpr Topic kDelayGemms{"delay-gemms", false};
inline constexpr Topic kPersistGrid{"persist-grid", false};
inline constexpr Topic kMulticast{"pair-blocks", false};
inline constexpr Topic kStorePieces{"store-pieces", false};
inline constexpr Topic kPingPong{"take-turns", false};
inline constexpr Topic kPeelMasks{"peel-masks", false};
inline constexpr Topic kOverlapLaunches{"overlap-launches", false};
} // namespace topic

void remarkApplied(Location loc, Topic topic, const Twine &what);
/// `why` names the one rule that was broken, the value that broke it, and what
/// would work.
void remarkMissed(Location loc, Topic topic, const Twine &why);
/// A measurement, which is neither good nor bad.
void remarkAnalysis(Location loc, Topic topic, const Twine &what);

/// The topic's name, if the diagnostic is such a remark. Otherwise empty.
StringRef getTopicName(Diagnostic &diagnostic);

} // namespace mlir::tile

#endif // TILE_SUPPORT_REMARKS_H
