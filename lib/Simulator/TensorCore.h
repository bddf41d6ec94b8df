//===- TensorCore.h - What mma.sync and wgmma compute -----------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_TENSORCORE_H
#define TILE_LIB_SIMULATOR_TENSORCORE_H

#include "Block.h"
#include "Numbers.h"

#include <span>

namespace mlir::tile::sim {

/// One warp's product: 16 rows by up to 256 columns, over 32 bytes of K.
/// `position` counts along M for A, and along N for B.
class TensorCore {
public:
  static constexpr int64_t kRows = 16;
  /// A core matrix has 8 rows of 16 bytes.
  static constexpr int64_t kCore = 8;
  static constexpr int64_t kCoreBytes = 16;
  enum Side : uint8_t { A, B };
  using Registers = llvm::ArrayRef<uint32_t *>;

  static TensorCore &get() { return Block::get().getPart<TensorCore>(); }

  void start(Number factorType) { factor = factorType; }
  int64_t getElementBytes() const { return getBytes(factor); }
  int64_t getDepth() const { return 2 * kCoreBytes / getElementBytes(); }

  /// Takes `bytes` as elements from that place on, along K or else across it.
  void setElements(Side side, int64_t position, int64_t k, bool isAcross,
                   std::span<const std::byte> bytes);
  /// Takes one core matrix from register `number`. Lane t holds the t % 4-th
  /// word of position t / 4.
  void setCore(Side side, int64_t position, int64_t k, const Registers &lanes,
               int64_t number);
  /// A's four registers go down the rows first, and then along K.
  void setA(const Registers &lanes);

  /// Element j of lane t is in row t / 4 + 8 (j / 2 % 2) and column
  /// 8 (j / 4) + 2 (t % 4) + j % 2. The elements start at register `first`.
  void accumulate(const Registers &lanes, int64_t first, int64_t n, Number sum,
                  bool keepsOld) const;

private:
  static constexpr int64_t kMaxColumns = 256;
  static constexpr int64_t kMaxDepth = 32;

  /// One element of a product of 8-bit floats, bit for bit as an H100's wgmma
  /// gives it. The terms and `old` are aligned to the largest, and cut toward
  /// zero, and so is their sum.
  float addShort(int64_t row, int64_t column, float old) const;

  Number factor = Number::F16;
  /// Indexed by side, k and position.
  std::array<std::array<std::array<float, kMaxColumns>, kMaxDepth>, 2> operands;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_TENSORCORE_H
