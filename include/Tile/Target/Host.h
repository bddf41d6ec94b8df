//===- Host.h - Host code for C programs ------------------------*- C++ -*-===//

#ifndef TILE_TARGET_HOST_H
#define TILE_TARGET_HOST_H

#include "Tile/Analysis/Signature.h"
#include "Tile/Hardware/Chip.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::tile {

struct HostFunction {
  std::string name;
  Signature signature;
};

/// One compilation of all the functions.
struct HostVariant {
  /// In the LLVM dialect, with entry points and embedded kernels.
  OwningOpRef<ModuleOp> module;
  std::vector<HostFunction> functions;
  const Chip *chip;
  /// Whether the kernels are PTX, which later chips may run too.
  bool isPtx;
  /// The most shared memory that any of the kernels takes.
  int64_t sharedBytes;
};

/// An object file for the host's architecture, whose only symbols are each
/// function's `_entry`. An entry runs the first variant that suits the call.
FailureOr<std::string> linkVariants(MutableArrayRef<HostVariant> variants);

/// A C header with a typed function for each of those entry points.
std::string writeHeader(ArrayRef<HostFunction> functions);
/// Whether C and C++ allow `name`, and their standard libraries do not use it.
bool isFunctionNameInC(StringRef name);

} // namespace mlir::tile

#endif // TILE_TARGET_HOST_H
