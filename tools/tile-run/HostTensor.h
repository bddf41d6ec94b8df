//===- HostTensor.h - An argument that tile-run owns ------------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_RUN_HOSTTENSOR_H
#define TILE_TOOLS_TILE_RUN_HOSTTENSOR_H

#include "Tile/Analysis/Signature.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile {

/// An error as tile-run prints it.
llvm::Error makeError(const Twine &message);

class HostTensor {
public:
  /// Poisoned: floats are NaN, and integers -1.
  static llvm::Expected<HostTensor> allocate(const Argument &argument,
                                             ArrayRef<int64_t> sizes);
  llvm::Expected<HostTensor> clone() const;

  const TileTensor &get() const { return tensor; }
  ArrayRef<int64_t> getShape() const {
    return {tensor.sizes, static_cast<size_t>(tensor.rank)};
  }
  bool holdsFloats() const { return tensor.type >= TILE_F16; }

  /// Visits the offset of each element, in row-major order or its reverse of
  /// dimensions.
  void forEach(function_ref<void(int64_t offset)> visit,
               bool isColumnMajor = false) const;
  uint64_t getBits(int64_t offset) const;
  void setBits(int64_t offset, uint64_t bits);

  double decode(uint64_t bits) const;
  /// Rounds to the element type.
  uint64_t encode(double value) const;

private:
  llvm::Error reserve();

  TileTensor tensor{};
  std::unique_ptr<llvm::WritableMemoryBuffer> memory;
};

} // namespace mlir::tile

#endif // TILE_TOOLS_TILE_RUN_HOSTTENSOR_H
