//===- Inputs.h - Arguments from a command line -----------------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_RUN_INPUTS_H
#define TILE_TOOLS_TILE_RUN_INPUTS_H

#include "Tile/Execution/HostTensor.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile {

using Assignments = llvm::StringMap<std::string>;

/// Splits the values of a flag at `=`. Each name must be one of `known`.
llvm::Expected<Assignments> parseAssignments(StringRef flag,
                                             ArrayRef<std::string> values,
                                             ArrayRef<std::string> known);

/// `inputs` and `dims` are the values of --input and --dim.
llvm::Expected<std::vector<HostTensor>>
makeArguments(const Signature &signature, ArrayRef<std::string> inputs,
              ArrayRef<std::string> dims, Filling filling);

/// The same tensors with null data, though the files are still read. A size
/// that nothing gives is a well-aligned one.
llvm::Expected<std::vector<TileTensor>>
layOutArguments(const Signature &signature, ArrayRef<std::string> inputs,
                ArrayRef<std::string> dims);

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readSource(StringRef path);

} // namespace mlir::tile

#endif // TILE_TOOLS_TILE_RUN_INPUTS_H
