//===- Files.h - Writing a file whole or not at all -------------*- C++ -*-===//

#ifndef TILE_PIPELINES_FILES_H
#define TILE_PIPELINES_FILES_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace mlir::tile {

/// Replaces a file by what `write` gives, and after any failure leaves it as it
/// was. It follows links and keeps permissions. "-", a device or a pipe is
/// written directly. `llvm::writeToOutput` would replace a link or a device,
/// and would end the process on a full disk.
llvm::Error writeFile(StringRef path,
                      function_ref<llvm::Error(raw_ostream &)> write);
llvm::Error writeFile(StringRef path, StringRef bytes);

} // namespace mlir::tile

#endif // TILE_PIPELINES_FILES_H
