//===- Devices.h - Where a program runs -------------------------*- C++ -*-===//

#ifndef TILE_EXECUTION_DEVICES_H
#define TILE_EXECUTION_DEVICES_H

#include "Tile/Execution/Program.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Pipelines/Choices.h"
#include "Tile/Runtime/Gpu.h"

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

inline bool isGpu(Device device) {
  return device == Device::Cuda || device == Device::Hip;
}

/// The GPU whose chip is the target if none is named, or null.
const GpuFacts *findGpu(Device device, int ordinal);
/// Whether asking for a GPU would be the first to initialise a driver.
bool isAnyDriverDormant();
/// The chip to compile for that GPU, or null.
const Chip *findOwnChip(const GpuFacts &gpu);
/// Null, with the reason in the runtime's status, unless it can run `chip`'s
/// code.
std::unique_ptr<Gpu> openGpu(int ordinal, const Chip &chip);

struct ChosenDevice {
  /// Never Auto.
  Device device;
  /// The GPU's name, or why Auto has chosen the simulator.
  std::string note;
};
llvm::Expected<ChosenDevice> chooseDevice(Device wish, int ordinal,
                                          const Chip &chip);

} // namespace mlir::tile

#endif // TILE_EXECUTION_DEVICES_H
