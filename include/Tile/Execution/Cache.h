//===- Cache.h - Compiled code on disk --------------------------*- C++ -*-===//
//
// An entry is a list of strings, in a file that is named after the hash of its
// key. It is written under another name and then renamed, so processes share a
// folder with no locks. It starts with its own hash, so a damaged one is a
// miss.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_EXECUTION_CACHE_H
#define TILE_EXECUTION_CACHE_H

#include "Tile/Execution/Program.h"

namespace mlir::tile {

class Cache {
public:
  using Strings = std::vector<std::string>;

  /// `key` says what is compiled. The cache adds what compiles it: the builds
  /// of Tile, MLIR and LLVM, ptxas, and the host's processor.
  Cache(CacheOptions options, Strings key);

  /// The hash of the whole key.
  const std::string &getDigest() const { return digest; }
  /// Nothing if the entry is absent or damaged.
  std::optional<Strings> load() const;
  /// Also removes the entries that were used longest ago, to keep the bound.
  llvm::Error store(const Strings &entry) const;

private:
  CacheOptions options;
  std::string digest;
  std::string path;
};

} // namespace mlir::tile

#endif // TILE_EXECUTION_CACHE_H
