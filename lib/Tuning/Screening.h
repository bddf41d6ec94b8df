//===- Screening.h - What is known of a candidate before it runs -*- C++ -*-==//

#ifndef TILE_LIB_TUNING_SCREENING_H
#define TILE_LIB_TUNING_SCREENING_H

#include "Tile/Execution/Program.h"
#include "Tile/Execution/Rounding.h"
#include "Tile/Pipelines/Digest.h"
#include "Tile/Tuning/Space.h"

namespace mlir::tile {

struct Chip;

/// All that makes a Program.
struct Build {
  llvm::MemoryBufferRef source;
  ProgramOptions options;
};

Build makeBuild(const Candidate &candidate, ProgramOptions options);

struct Interface {
  std::string function;
  Signature signature;
  const Chip *chip = nullptr;
  Digest digest;
};

struct Findings {
  Interface interface;
  /// Of one call, by the model.
  double seconds = 0;
  /// About how much arithmetic a call is.
  double operations = 0;
  /// How far a right result may lie from another candidate's.
  Rounding rounding;
  /// Unless its fragments fit the registers, by how much they do not.
  std::string excess;
  /// Equal for candidates that compile to the same code.
  uint64_t fingerprint = 0;
};

llvm::Expected<Interface> readInterface(const Build &build);

/// Makes every decision of the compiler, but generates no code.
llvm::Expected<Findings> screen(const Build &build,
                                Program::Arguments arguments);

/// Puts in the build's cache the code that a Program will want.
llvm::Error precompile(const Build &build, Program::Arguments arguments);

} // namespace mlir::tile

#endif // TILE_LIB_TUNING_SCREENING_H
