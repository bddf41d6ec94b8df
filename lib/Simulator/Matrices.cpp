//===- Matrices.cpp - ldmatrix and stmatrix -------------------------------===//

#include "Instructions.h"
#include "Memory.h"

#include <cstring>

using namespace mlir::tile;
using namespace mlir::tile::sim;

namespace {
struct Lane {
  uint32_t *registers;
  std::byte *row = nullptr;
};
} // namespace

/// A matrix is 8x8 elements of 2 bytes. Lanes 8i to 8i + 7 give the addresses
/// of the rows of matrix i, and register i of lane t holds columns 2(t % 4) and
/// the next of its row t / 4.
void sim::moveMatrices(Site site, int64_t address, uint32_t *registers,
                       int64_t count, int64_t transpose, int64_t isStore) {
  constexpr int64_t kSide = 8;
  constexpr int64_t kElementBytes = 2;
  Block &block = Block::get();
  Lane own{registers};
  // A row counts as an access by the lane that gives its address.
  if (block.getThread().getLane() < kSide * count)
    own.row = static_cast<std::byte *>(accessShared(
        site, address, kSide * kElementBytes, kSide * kElementBytes,
        static_cast<int64_t>(isStore ? Mode::Write : Mode::Read)));

  block.converge(site, own, [&](const auto &lanes) {
    for (int64_t matrix = 0; matrix < count; ++matrix)
      for (int64_t element = 0; element < kSide * kSide; ++element) {
        int64_t row = element / kSide;
        int64_t column = element % kSide;
        if (transpose)
          std::swap(row, column);
        std::byte *inMemory =
            lanes[matrix * kSide + row]->row + column * kElementBytes;
        auto *inRegister = reinterpret_cast<std::byte *>(
                               &lanes[element / 2]->registers[matrix]) +
                           element % 2 * kElementBytes;
        std::memcpy(isStore ? inMemory : inRegister,
                    isStore ? inRegister : inMemory, kElementBytes);
      }
  });
}
