//===- Debug.h - Debug logs and statistics ----------------------*- C++ -*-===//
//
// A release build of LLVM compiles out LLVM_DEBUG, STATISTIC and a pass's own
// statistics. A file that logs or counts defines DEBUG_TYPE as its pass's flag:
//
//   #define DEBUG_TYPE "tile-synchronize"
//   TILE_STATISTIC(numBarriers, "Barriers");
//
//   TILE_LOG(op->getLoc()) << "barrier before " << op->getName();
//   ++numBarriers;
//
// `--tile-log=tile-synchronize` and `--tile-stats` show them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SUPPORT_DEBUG_H
#define TILE_SUPPORT_DEBUG_H

#include "mlir/IR/Location.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/raw_ostream.h"

namespace mlir::tile {

/// `pass` is a pass's flag, or "all". No pass may be running.
void enableLog(StringRef pass);
bool isLogEnabled(StringRef pass);

/// Goes to standard error in one piece, so threads cannot mix their lines.
class LogLine {
public:
  LogLine(StringRef pass, Location loc);
  ~LogLine();

  raw_ostream &getStream() { return stream; }

private:
  std::string text;
  llvm::raw_string_ostream stream{text};
};

} // namespace mlir::tile

/// One of LLVM's counters, which any thread may add to.
// NOLINTBEGIN(bugprone-throwing-static-initialization): it is a constant.
#define TILE_STATISTIC(name, description)                                      \
  static constinit llvm::TrackingStatistic name(DEBUG_TYPE, #name, description)
// NOLINTEND(bugprone-throwing-static-initialization)

/// A stream for one line about the source at `loc`. Unless the log is on,
/// nothing in the statement is evaluated.
#define TILE_LOG(loc)                                                          \
  for (bool isOn = ::mlir::tile::isLogEnabled(DEBUG_TYPE); isOn; isOn = false) \
  ::mlir::tile::LogLine(DEBUG_TYPE, loc).getStream()

#endif // TILE_SUPPORT_DEBUG_H
