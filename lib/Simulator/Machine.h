//===- Machine.h - The chips that are simulated -----------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_MACHINE_H
#define TILE_LIB_SIMULATOR_MACHINE_H

#include <cstdint>
#include <string_view>

namespace mlir::tile::sim {

/// The simulator models all NVIDIA chips alike.
enum class Family : uint8_t { Nvidia, Cdna2, Cdna3, Cdna4, Rdna3, Rdna4 };

struct Machine {
  static const Machine &get(std::string_view target);

  bool isAmd() const { return family != Family::Nvidia; }

  std::string_view name;
  Family family;
  unsigned warpSize;
  /// The most shared memory that a block can have.
  int64_t sharedKiB;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_MACHINE_H
