//===- Vendor.h - Who makes a GPU -------------------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_VENDOR_H
#define TILE_RUNTIME_VENDOR_H

#include <cstdint>

namespace mlir::tile {

/// It decides the instruction set, and the driver: CUDA or HIP.
enum class Vendor : uint8_t { Nvidia, Amd };

} // namespace mlir::tile

#endif // TILE_RUNTIME_VENDOR_H
