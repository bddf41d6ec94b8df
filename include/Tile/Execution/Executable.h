//===- Executable.h - Host code, compiled in this process -------*- C++ -*-===//

#ifndef TILE_EXECUTION_EXECUTABLE_H
#define TILE_EXECUTION_EXECUTABLE_H

#include "Tile-c/Runtime.h"
#include "Tile/Execution/Rounding.h"
#include "Tile/Runtime/Modules.h"
#include "Tile/Simulator/Simulation.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::tile {

class Executable {
public:
  /// What the author's function must be called, so that it shadows no function
  /// of the runtime or the C library.
  static constexpr StringLiteral kFunction = "tile_program";

  struct Code {
    /// Object files, for this processor.
    std::string host, simulatedKernels;
    /// The location of each site of the simulated kernels.
    ArrayAttr sites;
  };

  /// Takes the output of the host pipeline. With `kernels`, the output of
  /// convert-gpu-to-simulator, it launches on the simulator.
  static FailureOr<Code> compile(ModuleOp module, bool isReference,
                                 Operation *kernels = nullptr);
  /// Null after a diagnostic at `loc`.
  static std::unique_ptr<Executable> create(const Code &code, bool isReference,
                                            Location loc);
  ~Executable();

  llvm::Error check(const TileTensor *arguments) const;
  /// An observed reference reports to `rounding`. Code that polls fails once
  /// `isInterrupted` is set.
  llvm::Error run(const TileTensor *arguments, void *stream,
                  Rounding *rounding = nullptr,
                  const std::atomic<bool> *isInterrupted = nullptr) const;

  /// These serve a simulation.
  sim::KernelEntry findKernel(StringRef name) const;
  Location getLocation(sim::Site site) const {
    return cast<LocationAttr>(sites[site]);
  }

private:
  Executable() = default;
  llvm::Error link(const Code &code, bool isReference);

  std::unique_ptr<llvm::orc::LLJIT> jit;
  mutable ModuleOwner modules;
  ArrayAttr sites;
  int32_t (*checkFunction)(const TileTensor *) = nullptr;
  int32_t (*entryFunction)(void *, const TileTensor *) = nullptr;
};

/// The failure that the runtime has recorded.
llvm::Error takeRuntimeError();

} // namespace mlir::tile

#endif // TILE_EXECUTION_EXECUTABLE_H
