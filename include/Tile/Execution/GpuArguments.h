//===- GpuArguments.h - Copies of arguments on a GPU ------------*- C++ -*-===//

#ifndef TILE_EXECUTION_GPUARGUMENTS_H
#define TILE_EXECUTION_GPUARGUMENTS_H

#include "Tile/Execution/Program.h"
#include "Tile/Runtime/Gpu.h"

namespace mlir::tile {

/// Scalars stay where they are.
class GpuArguments {
public:
  bool upload(const Gpu &gpu, Program::Arguments arguments);
  Program::Arguments get() const { return tensors; }

private:
  std::vector<TileTensor> tensors;
  std::vector<Gpu::Handle> buffers;
};

} // namespace mlir::tile

#endif // TILE_EXECUTION_GPUARGUMENTS_H
