//===- Devices.cpp - Where a program runs ---------------------------------===//

#include "Tile/Execution/Devices.h"

#include "Tile/Execution/Executable.h"
#include "Tile/Runtime/Status.h"

using namespace mlir;
using namespace mlir::tile;

static Device getDeviceOf(Vendor vendor) {
  return vendor == Vendor::Amd ? Device::Hip : Device::Cuda;
}

static const GpuFacts *findFacts(Vendor vendor, int ordinal) {
  tileBegin(nullptr);
  return Gpu::findFacts(vendor, ordinal);
}

static bool canRun(const GpuFacts *gpu, const Chip &chip) {
  return gpu && (gpu->architecture == chip.name ||
                 chip.runsOn(gpu->computeCapability) ||
                 fail(gpu->describe() + ", so it cannot run code for " +
                      chip.name.str()));
}

const GpuFacts *tile::findGpu(Device device, int ordinal) {
  for (Vendor vendor : {Vendor::Nvidia, Vendor::Amd})
    if (device == Device::Auto || device == getDeviceOf(vendor))
      if (const GpuFacts *gpu = findFacts(vendor, ordinal))
        return gpu;
  return nullptr;
}

bool tile::isAnyDriverDormant() {
  return Gpu::isDriverDormant(Vendor::Nvidia) ||
         Gpu::isDriverDormant(Vendor::Amd);
}

const Chip *tile::findOwnChip(const GpuFacts &gpu) {
  return gpu.architecture.empty()
             ? findChipFor(gpu.computeCapability, gpu.sharedBytesPerBlock)
             : findChip(gpu.architecture);
}

std::unique_ptr<Gpu> tile::openGpu(int ordinal, const Chip &chip) {
  return canRun(findFacts(chip.vendor, ordinal), chip)
             ? Gpu::open(chip.vendor, ordinal)
             : nullptr;
}

llvm::Expected<ChosenDevice> tile::chooseDevice(Device wish, int ordinal,
                                                const Chip &chip) {
  if (wish == Device::Sim || wish == Device::Cpu)
    return ChosenDevice{wish, ""};
  Vendor vendor = wish == Device::Hip ? Vendor::Amd : Vendor::Nvidia;
  if (wish == Device::Auto) {
    // Another vendor's GPU cannot serve, but explains more than a missing
    // driver.
    Vendor other = chip.vendor == Vendor::Amd ? Vendor::Nvidia : Vendor::Amd;
    vendor = findFacts(chip.vendor, ordinal) || !findFacts(other, ordinal)
                 ? chip.vendor
                 : other;
  }
  if (const GpuFacts *gpu = findFacts(vendor, ordinal); canRun(gpu, chip))
    return ChosenDevice{getDeviceOf(vendor), gpu->name};
  if (wish != Device::Auto)
    return takeRuntimeError();
  return ChosenDevice{Device::Sim, tileGetLastError()};
}
