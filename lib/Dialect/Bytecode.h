//===- Bytecode.h - The version of the dialect's bytecode -------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_BYTECODE_H
#define TILE_LIB_DIALECT_BYTECODE_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace mlir::tile {

struct Bytecode : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const override;
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override;
};

/// The dialect's version in the file being read, or 0 if the file has none.
uint64_t getBytecodeVersion(DialectBytecodeReader &reader);

} // namespace mlir::tile

#endif // TILE_LIB_DIALECT_BYTECODE_H
