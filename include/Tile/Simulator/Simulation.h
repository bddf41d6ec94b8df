//===- Simulation.h - Running lowered kernels on the CPU --------*- C++ -*-===//
//
// The simulator is written from the PTX ISA and AMD's instruction set guides,
// and shares no layout or descriptor code with the compiler that it checks.
// docs/simulator.md gives its rules.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIMULATOR_SIMULATION_H
#define TILE_SIMULATOR_SIMULATION_H

#include "Tile-c/Runtime.h"

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mlir::tile::sim {

/// The start of the shared window is reserved: NVIDIA's system uses it, and on
/// AMD it is left unused.
inline constexpr int64_t kReservedSharedBytes = 1024;

/// The number of an instruction in the kernels, which stands for its location.
using Site = int32_t;

/// What an access does. An update is atomic.
enum class Mode : uint8_t { Read, Write, Update };

/// The types that tensor cores multiply and add. The 8-bit floats are the kind
/// that the chip has.
enum class Number : uint8_t { F16, BF16, TF32, F32, E4M3, E5M2, S8, S32 };

struct Fault {
  struct Remark {
    Site site;
    std::string text;
  };
  Remark error;
  /// The other side of a race, or who else waits.
  std::vector<Remark> notes;
};

/// A tensor that kernels may reach.
struct GlobalTensor {
  TileTensor tensor;
  int64_t spanBytes;
  bool isWritten;
};

/// What one instruction has asked of shared memory.
struct BankUse {
  BankUse &operator+=(const BankUse &other) {
    accesses += other.accesses;
    conflicts += other.conflicts;
    return *this;
  }

  /// Of whole warps.
  int64_t accesses = 0;
  /// The cycles beyond those that they would take at best.
  int64_t conflicts = 0;
};

using KernelEntry = void (*)(void **parameters);

/// While it lives, the host code of this thread launches on the simulator.
class Simulation {
public:
  explicit Simulation(std::string_view target);
  ~Simulation();
  Simulation(const Simulation &) = delete;
  Simulation &operator=(const Simulation &) = delete;
  static Simulation &get();

  const struct Machine &machine;
  /// Decides how warps interleave and when copies land.
  uint64_t seed = 0;
  /// Another thread may set it, to end the run with a fault.
  const std::atomic<bool> *isInterrupted = nullptr;
  std::vector<GlobalTensor> memory;
  std::function<KernelEntry(const char *name)> findKernel;
  /// The first fault, which also fails the host's call.
  std::optional<Fault> fault;
  bool countsBankConflicts = false;
  std::map<Site, BankUse> bankUses;
};

struct Symbol {
  const char *name;
  void *address;
};

/// What converted kernels call, and the simulator's own forms of the runtime's
/// functions that reach a GPU.
std::vector<Symbol> getSymbols();

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_SIMULATION_H
