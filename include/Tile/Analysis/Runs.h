//===- Runs.h - Accesses that one instruction can make ----------*- C++ -*-===//
//
// This is the analysis of the vectoriser. A run is a vector: neighbours in a
// tensor or a shared tile that one thread loads, stores or adds to. They may
// come from several accesses of one iteration, from several iterations, or from
// both.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_RUNS_H
#define TILE_ANALYSIS_RUNS_H

#include "Tile/Analysis/Elements.h"

namespace mlir::tile {

/// The dimension along which an array's elements are neighbours.
int getRunDim(Value array);

/// How it is known that a run starts at a multiple of its size.
enum class RunAlignment : uint8_t { Unlikely, Tested, Assumed, Proven };

/// The most neighbours that one instruction could take for `access`, which is
/// in a parallel loop.
int64_t getWidestRun(Operation *access);
/// For the `width` elements from that of `access` on.
RunAlignment findRunAlignment(Operation *access, int64_t width);

/// Which of a thread's iterations reach neighbours in memory through an access,
/// or through a bundle of `width` that it starts.
struct RunShape {
  static RunShape of(Operation *access, int64_t width = 1,
                     RunAlignment least = RunAlignment::Tested);

  int64_t length = 1;
  /// The distance from one of those iterations to the next.
  int64_t step = 1;
  RunAlignment alignment = RunAlignment::Proven;
};

/// Why the runs of a load or store of a tensor are narrower than the chip
/// allows. Empty if they are not, or if the thread runs it only once.
std::string explainShortRun(Operation *access);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_RUNS_H
