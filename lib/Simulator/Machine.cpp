//===- Machine.cpp - The chips that are simulated -------------------------===//

#include "Machine.h"

#include <array>

using namespace mlir::tile::sim;

const Machine &Machine::get(std::string_view target) {
  static constexpr std::array<Machine, 6> kMachines = {{
      {"gfx90a", Family::Cdna2, 64, 64},
      {"gfx942", Family::Cdna3, 64, 64},
      {"gfx950", Family::Cdna4, 64, 160},
      {"gfx1100", Family::Rdna3, 32, 64},
      {"gfx1201", Family::Rdna4, 32, 64},
      {"", Family::Nvidia, 32, 227},
  }};
  for (const Machine &machine : kMachines)
    if (machine.name == target)
      return machine;
  return kMachines.back();
}
