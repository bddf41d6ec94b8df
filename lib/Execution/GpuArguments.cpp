//===- GpuArguments.cpp - Copies of arguments on a GPU --------------------===//

#include "Tile/Execution/GpuArguments.h"

#include "Tile/Runtime/Tensor.h"

using namespace mlir::tile;

bool GpuArguments::upload(const Gpu &gpu, Program::Arguments arguments) {
  tensors.assign(arguments.begin(), arguments.end());
  for (TileTensor &tensor : tensors) {
    if (tensor.rank == 0)
      continue;
    int64_t bytes = getSpanBytes(tensor);
    buffers.push_back(gpu.allocate(std::max<int64_t>(bytes, 1)));
    if (!buffers.back() ||
        !gpu.upload(buffers.back().get(), tensor.data, bytes))
      return false;
    tensor.data = buffers.back().get();
  }
  return true;
}
