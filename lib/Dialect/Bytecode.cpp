//===- Bytecode.cpp - The version of the dialect's bytecode ---------------===//
//
// Bytecode holds an op's attributes in order, without their names. So a new
// attribute raises the version, and declares it, as with `Tile_FlagSince`.
//
//===----------------------------------------------------------------------===//

#include "Bytecode.h"

#include "Tile/Dialect/Tile.h"

using namespace mlir;
using namespace mlir::tile;

/// Version 1 added `fast_accum`, a copy's `multicast`, and the `kinds` of
/// `tile.roles`.
static constexpr uint64_t kVersion = 1;

namespace {
struct Version : DialectVersion {
  explicit Version(uint64_t number) : number(number) {}

  uint64_t number;
};
} // namespace

void Bytecode::writeVersion(DialectBytecodeWriter &writer) const {
  writer.writeVarInt(kVersion);
}

std::unique_ptr<DialectVersion>
Bytecode::readVersion(DialectBytecodeReader &reader) const {
  uint64_t number = 0;
  if (failed(reader.readVarInt(number)))
    return nullptr;
  if (number <= kVersion)
    return std::make_unique<Version>(number);
  reader.emitError() << "a later Tile wrote this bytecode: it has version "
                     << number << ", and this Tile reads up to " << kVersion;
  return nullptr;
}

uint64_t tile::getBytecodeVersion(DialectBytecodeReader &reader) {
  FailureOr<const DialectVersion *> version =
      reader.getDialectVersion<TileDialect>();
  return succeeded(version) ? static_cast<const Version *>(*version)->number
                            : 0;
}
