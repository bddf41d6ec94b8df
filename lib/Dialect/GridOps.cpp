//===- GridOps.cpp - Ops that reach beyond one block ----------------------===//

#include "Tile/Dialect/Internals.h"
#include "Verifiers.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::verifyCluster(Operation *op,
                                  std::optional<ArrayRef<int64_t>> cluster,
                                  size_t rank) {
  if (!cluster)
    return success();
  if (failed(verifyHasClusters(op)))
    return failure();
  const Chip &chip = getChip(op);
  if (cluster->size() != rank)
    return op->emitOpError("needs a cluster with the grid's ")
           << rank << " dimensions, found " << cluster->size();
  auto fits = [&](int64_t blocks) {
    return blocks >= 1 && blocks <= chip.maxClusterBlocks;
  };
  if (!llvm::all_of(*cluster, fits) || !fits(llvm::product_of(*cluster)))
    return op->emitOpError("needs a cluster of 1 to ")
           << chip.maxClusterBlocks << " blocks, found [" << *cluster << "]";
  return success();
}

SmallVector<Region *> PersistentOp::getLoopRegions() { return {&getRegion()}; }

LogicalResult PersistentOp::verify() {
  auto launch = (*this)->getParentOfType<LaunchOp>();
  if (!launch || !isa<LaunchOp, RolesOp>((*this)->getParentOp()))
    return emitOpError(
        "must stand directly in a launch, or in one of its roles");
  if (getBody()->getArgumentTypes() != launch.getGrid().getTypes())
    return emitOpError("needs an index for each dimension of the grid");
  return success();
}

LogicalResult AwaitLaunchOp::verify() {
  if (!getChip(*this).overlapsLaunches)
    return reportLack(*this, "launches that overlap");
  return success();
}

LogicalResult ClusterSumOp::verify() {
  int64_t blocks = getBlocksAttr().getInt();
  if (failed(verifyCluster(*this, ArrayRef(blocks), 1)))
    return failure();
  auto launch = (*this)->getParentOfType<LaunchOp>();
  if (launch &&
      (!launch.getCluster() ||
       llvm::product_of(launch.getClusterAttr().asArrayRef()) != blocks))
    return emitOpError("needs a launch with clusters of ")
           << blocks << " blocks";
  FragmentType sum = getSum().getType();
  SharedType scratch = getScratch().getType();
  if (!sum.getLayout() || scratch.getElementType() != sum.getElementType() ||
      !scratch.hasStaticShape() ||
      scratch.getNumElements() !=
          sum.getLayout().getValue().getRegisterCount() *
              sum.getLayout().getValue().getThreadCount())
    return emitOpError("needs scratch with a place for each register");
  return verifyComputable(*this, sum);
}
