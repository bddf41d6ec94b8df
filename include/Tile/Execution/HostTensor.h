//===- HostTensor.h - An argument in memory of our own ----------*- C++ -*-===//

#ifndef TILE_EXECUTION_HOSTTENSOR_H
#define TILE_EXECUTION_HOSTTENSOR_H

#include "Tile/Analysis/Signature.h"
#include "Tile/Pipelines/Errors.h"
#include "Tile/Runtime/Types.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile {

/// What a tensor that is read holds when nobody gives its elements.
enum class Filling : uint8_t {
  /// From -2 to 2, so that sums are exact.
  SmallIntegers,
  /// Standard normal, so that a GPU draws its usual power.
  Normal,
};

/// With no data. The strides that its type leaves open are dense.
TileTensor layOut(const Argument &argument, ArrayRef<int64_t> sizes);

class HostTensor {
public:
  /// With the type, sizes and strides of `layout`, and poisoned.
  static llvm::Expected<HostTensor> allocate(const TileTensor &layout);
  llvm::Expected<HostTensor> clone() const;

  /// False for one that was made by default.
  explicit operator bool() const { return memory != nullptr; }
  MutableArrayRef<char> getBytes() const { return memory->getBuffer(); }
  const TileTensor &get() const { return tensor; }
  ArrayRef<int64_t> getShape() const {
    return {tensor.sizes, static_cast<size_t>(tensor.rank)};
  }
  bool holdsFloats() const { return kTypes[tensor.type].isFloat; }

  /// Visits the offset of each element, in row-major order or its reverse of
  /// dimensions.
  void forEach(function_ref<void(int64_t offset)> visit,
               bool isColumnMajor = false) const;
  uint64_t getBits(int64_t offset) const;
  void setBits(int64_t offset, uint64_t bits);

  /// Floats become NaN, and integers -1.
  void poison() { llvm::fill(getBytes(), '\xFF'); }
  /// Takes the elements of a tensor of this type and shape.
  void copyFrom(const TileTensor &source);
  /// A seed gives the same elements on every run.
  void fill(Filling filling, uint64_t seed);

  double decode(uint64_t bits) const;
  /// Rounds to the element type.
  uint64_t encode(double value) const;

private:
  llvm::Error reserve();

  TileTensor tensor{};
  std::unique_ptr<llvm::WritableMemoryBuffer> memory;
};

SmallVector<TileTensor, 0> view(ArrayRef<HostTensor> tensors);

} // namespace mlir::tile

#endif // TILE_EXECUTION_HOSTTENSOR_H
