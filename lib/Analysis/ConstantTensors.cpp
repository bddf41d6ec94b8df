//===- ConstantTensors.cpp - Tensors that a kernel only reads -------------===//

#include "Tile/Analysis/ConstantTensors.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Internals.h"

using namespace mlir;
using namespace mlir::tile;

/// The tensor that threads load or store in `op` itself, or null.
static Value findTensor(Operation *op, bool isWrite) {
  if (isElementAccess(op) || isa<CopyOp>(op))
    for (const Access &access : getAccesses(op))
      if (access.memory.isTensor() && access.isWrite == isWrite)
        return access.memory.root;
  return nullptr;
}

Value tile::findLoadsBehindStores(LaunchOp launch) {
  if (!collect<GemmOp>(launch).empty() || !collect<FenceOp>(launch).empty())
    return nullptr;
  for (LoopLikeOpInterface loop : collect<LoopLikeOpInterface>(launch)) {
    SmallVector<Operation *> body = collect<Operation *>(loop);
    if (llvm::none_of(body, [](Operation *op) {
          return findTensor(op, /*isWrite=*/true);
        }))
      continue;
    for (Operation *op : body)
      if (Value tensor = findTensor(op, /*isWrite=*/false);
          tensor && !mayWrite(launch, Memory::of(tensor)))
        return tensor;
  }
  return nullptr;
}

bool tile::declaresConstant(LaunchOp launch, Value tensor) {
  if (getChip(launch).vendor != Vendor::Nvidia ||
      !collect<AwaitLaunchOp>(launch).empty() ||
      !collect<FenceOp>(launch).empty() || mayWrite(launch, Memory::of(tensor)))
    return false;
  // ptxas also moves such loads across barriers, in both directions. That takes
  // registers, and undoes prefetching.
  return collect<BarrierOp>(launch).empty() || findLoadsBehindStores(launch);
}
