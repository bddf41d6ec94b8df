//===- Executable.h - Host code, compiled in this process -------*- C++ -*-===//

#ifndef TILE_LIB_EXECUTION_EXECUTABLE_H
#define TILE_LIB_EXECUTION_EXECUTABLE_H

#include "Tile-c/Runtime.h"
#include "Tile/Execution/Rounding.h"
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
  /// A reference that calls this reports to the `rounding` of `run`.
  static constexpr StringLiteral kObserver = "tile_observe_gemm";

  /// Takes the output of the host pipeline. Null after a diagnostic.
  static std::unique_ptr<Executable> create(ModuleOp module, bool optimize);
  ~Executable();

  llvm::Error check(const TileTensor *arguments) const;
  llvm::Error run(const TileTensor *arguments, void *stream,
                  Rounding *rounding = nullptr) const;

private:
  Executable() = default;
  llvm::Error compile(ModuleOp module, bool optimize);

  std::unique_ptr<llvm::orc::LLJIT> jit;
  int32_t (*checkFunction)(const TileTensor *) = nullptr;
  int32_t (*entryFunction)(void *, const TileTensor *) = nullptr;
};

/// The failure that the runtime has recorded.
llvm::Error takeRuntimeError();

} // namespace mlir::tile

#endif // TILE_LIB_EXECUTION_EXECUTABLE_H
