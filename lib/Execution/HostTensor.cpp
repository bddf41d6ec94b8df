//===- HostTensor.cpp - An argument in memory of our own ------------------===//

#include "Tile/Execution/HostTensor.h"

#include "Tile/Dialect/ElementTypes.h"
#include "Tile/Runtime/Tensor.h"

#include <random>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;

static_assert(std::endian::native == std::endian::little);

llvm::Error HostTensor::reserve() {
  // The system would promise more than it has, and then kill the process.
  int64_t limit = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  int64_t bytes = getSpanBytes(tensor);
  if (bytes >= 0 && bytes <= limit / 2)
    memory = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(bytes);
  if (!memory)
    return makeError("a tensor of " + describeShape(getSizes(tensor)) +
                     " needs more than half of this machine's memory");
  tensor.data = memory->getBufferStart();
  return llvm::Error::success();
}

TileTensor tile::layOut(const Argument &argument, ArrayRef<int64_t> sizes) {
  TileTensor tensor{};
  tensor.type = argument.type;
  tensor.rank = static_cast<int32_t>(sizes.size());
  llvm::copy(sizes, tensor.sizes);
  auto isOpen = [&](int dim) {
    return argument.strides.empty() || argument.strides[dim] == Argument::kAny;
  };
  // Open strides step over all that the given ones and the inner ones reach.
  uint64_t reach = 1;
  for (bool open : {false, true})
    for (int dim = tensor.rank - 1; dim >= 0; --dim) {
      if (isOpen(dim) != open)
        continue;
      tensor.strides[dim] =
          open ? static_cast<int64_t>(std::min<uint64_t>(reach, INT64_MAX))
               : argument.strides[dim];
      reach = std::max(reach, llvm::SaturatingMultiply<uint64_t>(
                                  tensor.strides[dim], sizes[dim]));
    }
  return tensor;
}

llvm::Expected<HostTensor> HostTensor::allocate(const TileTensor &layout) {
  HostTensor made;
  made.tensor = layout;
  if (llvm::Error error = made.reserve())
    return error;
  made.poison();
  return made;
}

llvm::Expected<HostTensor> HostTensor::clone() const {
  HostTensor copy;
  copy.tensor = tensor;
  if (llvm::Error error = copy.reserve())
    return error;
  llvm::copy(memory->getBuffer(), copy.memory->getBufferStart());
  return copy;
}

void HostTensor::forEach(function_ref<void(int64_t)> visit,
                         bool isColumnMajor) const {
  if (llvm::is_contained(getShape(), 0))
    return;
  auto descend = [&](auto &self, int depth, int64_t offset) -> void {
    if (depth == tensor.rank)
      return visit(offset);
    int dim = isColumnMajor ? tensor.rank - 1 - depth : depth;
    for (int64_t index = 0; index < tensor.sizes[dim]; ++index)
      self(self, depth + 1, offset + index * tensor.strides[dim]);
  };
  descend(descend, 0, 0);
}

uint64_t HostTensor::getBits(int64_t offset) const {
  int64_t bytes = getTypeBytes(tensor.type);
  uint64_t bits = 0;
  std::memcpy(&bits, memory->getBufferStart() + offset * bytes, bytes);
  return bits;
}

void HostTensor::setBits(int64_t offset, uint64_t bits) {
  int64_t bytes = getTypeBytes(tensor.type);
  std::memcpy(memory->getBufferStart() + offset * bytes, &bits, bytes);
}

void HostTensor::copyFrom(const TileTensor &source) {
  int64_t bytes = getTypeBytes(tensor.type);
  auto descend = [&](auto &self, int dim, char *to, const char *from) -> void {
    if (dim == tensor.rank)
      return void(std::memcpy(to, from, bytes));
    if (dim == tensor.rank - 1 && tensor.strides[dim] == 1 &&
        source.strides[dim] == 1)
      return void(std::memcpy(to, from, bytes * tensor.sizes[dim]));
    for (int64_t index = 0; index < tensor.sizes[dim]; ++index)
      self(self, dim + 1, to + index * tensor.strides[dim] * bytes,
           from + index * source.strides[dim] * bytes);
  };
  if (!llvm::is_contained(getShape(), 0))
    descend(descend, 0, memory->getBufferStart(),
            static_cast<const char *>(source.data));
}

void HostTensor::fill(Filling filling, uint64_t seed) {
  std::mt19937 random(seed);
  // Encoding is slow, so the elements are drawn from a palette.
  std::vector<uint64_t> palette(4096);
  for (uint64_t &bits : palette)
    bits = encode(filling == Filling::Normal
                      ? std::normal_distribution()(random)
                      : std::uniform_int_distribution(-2, 2)(random));
  forEach([&](int64_t offset) {
    setBits(offset, palette[random() % palette.size()]);
  });
}

static const llvm::fltSemantics &getSemantics(int32_t type) {
  return *getFloatSemantics(static_cast<TileType>(type));
}

double HostTensor::decode(uint64_t bits) const {
  unsigned width = 8 * getTypeBytes(tensor.type);
  if (!holdsFloats())
    return static_cast<double>(llvm::SignExtend64(bits, width));
  if (width == 64)
    return std::bit_cast<double>(bits);
  if (width == 32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  // APFloat is too slow for every element of a large tensor.
  static thread_local std::array<std::vector<float>, kTypes.size()> tables;
  std::vector<float> &table = tables[tensor.type];
  while (table.size() < (size_t{1} << width))
    table.push_back(
        APFloat(getSemantics(tensor.type), APInt(width, table.size()))
            .convertToFloat());
  return table[bits];
}

uint64_t HostTensor::encode(double value) const {
  if (!holdsFloats())
    return std::llround(value);
  APFloat narrow(value);
  bool isInexact = false;
  narrow.convert(getSemantics(tensor.type), APFloat::rmNearestTiesToEven,
                 &isInexact);
  return narrow.bitcastToAPInt().getZExtValue();
}

SmallVector<TileTensor, 0> tile::view(ArrayRef<HostTensor> tensors) {
  return llvm::map_to_vector<0>(
      tensors, [](const HostTensor &tensor) { return tensor.get(); });
}
