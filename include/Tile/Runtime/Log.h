//===- Log.h - Printing from kernels that cannot call -----------*- C++ -*-===//
//
// AMD's printf needs its device libraries, and a trap would end the process. So
// a kernel writes to a log of 64-bit words that starts as zeros, and the host
// reads that after the launch.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_LOG_H
#define TILE_RUNTIME_LOG_H

#include <cstdint>

namespace mlir::tile::log {

inline constexpr int64_t kWords = int64_t{1} << 20;

/// How many words threads have claimed for records. It may pass the end.
inline constexpr int64_t kUsed = 0;
/// Not 0 once an assertion has failed. Its place and its text follow, each with
/// a zero byte at its end.
inline constexpr int64_t kHasFailed = 1;
inline constexpr int64_t kFailure = 2;
inline constexpr int64_t kFailureWords = 254;
/// Each record is its size in words, a format that ends in a zero byte, and a
/// word for each value. A size of 0 ends them.
inline constexpr int64_t kRecords = kFailure + kFailureWords;

/// Prints the records of a log in host memory, and fails the call if an
/// assertion has failed.
void read(const int64_t *words);

} // namespace mlir::tile::log

#endif // TILE_RUNTIME_LOG_H
