//===- Modules.h - Binaries that a driver has loaded ------------*- C++ -*-===//
//
// A binary is loaded into each context at its first launch there. Those of an
// object file stay loaded. Those that the process has compiled have an owner,
// and are retired when it ends, unless a graph has captured one of their
// launches, since nothing tells how long the graph lives.
//
// A module must outlast its kernels, but waiting for the GPU would ruin any
// capture in the process, and an owner may end at any time. So a later launch
// that has a binary to load puts an event behind the retired modules' work on
// its own stream, and unloads those whose events have all passed.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_MODULES_H
#define TILE_RUNTIME_MODULES_H

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace mlir::tile {

class Driver;
struct Binary;
struct LaunchShape;

struct ModuleOwner {
  /// It gets the binaries that this thread launches for the first time.
  static ModuleOwner *&getCurrent();

  ModuleOwner();
  ~ModuleOwner();

  std::vector<std::unique_ptr<Binary>> binaries;
};

/// A kernel in one context.
struct LoadedKernel {
  /// How many of the launch's clusters the GPU can run at once.
  int64_t countResidentClusters(const Driver &driver, const LaunchShape &shape);

  void *handle = nullptr;
  /// By a cluster's number of blocks.
  std::map<int64_t, int64_t> residents;
};

/// The kernel for a launch on the current stream, or null with a failure. The
/// arguments are those of `tileLaunchKernel`.
LoadedKernel *loadKernel(const Driver &driver, void **cache, const void *image,
                         const char *name, const LaunchShape &shape);

} // namespace mlir::tile

#endif // TILE_RUNTIME_MODULES_H
