//===- Devices.h - The names of the devices ---------------------*- C++ -*-===//

#ifndef TILE_EXECUTION_DEVICES_H
#define TILE_EXECUTION_DEVICES_H

#include "Tile/Execution/Program.h"
#include "Tile/Pipelines/Choices.h"

namespace mlir::tile {

inline constexpr std::array<llvm::cl::OptionEnumValue, 5> kDevices = {{
    clEnumValN(Device::Auto, "auto",
               "A GPU if there is one, else the simulator"),
    clEnumValN(Device::Cuda, "cuda", "An NVIDIA GPU"),
    clEnumValN(Device::Hip, "hip", "An AMD GPU"),
    clEnumValN(Device::Sim, "sim",
               "The lowered kernels, simulated and checked on the CPU"),
    clEnumValN(Device::Cpu, "cpu", "The reference"),
}};

} // namespace mlir::tile

#endif // TILE_EXECUTION_DEVICES_H
