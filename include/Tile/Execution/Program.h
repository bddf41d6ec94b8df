//===- Program.h - A source program that can be run -------------*- C++ -*-===//

#ifndef TILE_EXECUTION_PROGRAM_H
#define TILE_EXECUTION_PROGRAM_H

#include "Tile/Analysis/Signature.h"
#include "Tile/Explanation/Explanation.h"
#include "Tile/Pipelines/Pipelines.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <atomic>

namespace mlir::tile {

struct Rounding;

enum class Device : uint8_t {
  /// The GPU if it can run the target's code, and else the simulator.
  Auto,
  Cuda,
  Hip,
  Sim,
  /// The reference.
  Cpu,
};

/// Where compiled code is kept between processes, which may share the folder.
struct CacheOptions {
  /// Empty for no cache.
  std::string folder;
  uint64_t maxBytes = uint64_t(1) << 30;
};

struct ProgramOptions {
  PipelineOptions pipeline;
  Device device = Device::Auto;
  /// May be empty if the source has one public function.
  std::string function;
  /// Decides how the simulator interleaves warps and copies.
  uint64_t seed = 0;
  /// Whether the simulator adds remarks on the use of shared memory's banks.
  bool countsBankConflicts = false;
  CacheOptions cache;
  /// The GPU whose chip is the default target, and on which `run` runs.
  int gpu = 0;
};

/// Errors are whole messages, with source locations where they have any.
/// Several threads may use a program at once.
class Program {
public:
  using Arguments = ArrayRef<TileTensor>;

  /// Compiles for well-aligned arguments. Others get a variant when first seen.
  /// So does a GPU of another chip, unless a target is named. With one, this
  /// initialises no driver, so that the process can still fork.
  static llvm::Expected<std::unique_ptr<Program>>
  create(llvm::MemoryBufferRef source, ProgramOptions options);
  ~Program();

  StringRef getFunctionName() const { return functionName; }
  const Signature &getSignature() const { return signature; }
  /// Whether a call may allocate memory on the GPU.
  bool hasWorkspaces() const;
  /// Never Auto. This and the next may initialise the driver.
  Device getDevice() const;
  /// The GPU's name, or why Auto has chosen the simulator.
  StringRef getDeviceNote() const;
  std::string getRemarks();
  /// The name of the chip that it is compiled for.
  StringRef getTarget() const;
  /// PTX or AMDGCN, for well-aligned arguments.
  llvm::Expected<std::string> getAssembly();
  /// Compiles it once more, and says what was chosen. Only the alignment of the
  /// arguments counts, so their data may be null. If none are given, they count
  /// as well aligned.
  llvm::Expected<Explanation> explain(Arguments arguments = {});

  /// Queues the program on `stream`, for tensors on GPU number `gpu`.
  llvm::Error launch(Arguments arguments, int gpu, void *stream);
  /// The same on the null stream, but it returns when the GPU is idle.
  llvm::Error launchAndWait(Arguments arguments, int gpu);
  /// Runs on the program's device, for tensors in host memory. Another thread
  /// may set `isInterrupted`, which soon fails the simulator or the reference.
  llvm::Error run(Arguments arguments,
                  const std::atomic<bool> *isInterrupted = nullptr);

  /// Runs the reference, and finds how far a GPU may differ from it. This
  /// serves tile-run, and may change.
  llvm::Expected<Rounding> runReference(Arguments arguments);

private:
  Program();
  llvm::Error runOnGpu(Arguments arguments);
  llvm::Error simulate(Arguments arguments,
                       const std::atomic<bool> *isInterrupted);

  std::unique_ptr<class Placement> placement;
  ProgramOptions options;
  std::string functionName;
  Signature signature;
};

} // namespace mlir::tile

#endif // TILE_EXECUTION_PROGRAM_H
