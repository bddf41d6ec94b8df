//===- ClusterOps.cpp - Work between a cluster's blocks -------------------===//

#include "Tile/Dialect/Internals.h"
#include "Verifiers.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::verifyHasClusters(Operation *op) {
  return getChip(op).maxClusterBlocks > 1 ? success()
                                          : reportLack(op, "clusters");
}

LogicalResult ClusterArriveOp::verify() { return verifyHasClusters(*this); }
LogicalResult ClusterWaitOp::verify() { return verifyHasClusters(*this); }
LogicalResult ClusterSyncOp::verify() { return verifyHasClusters(*this); }

LogicalResult tile::verifyRank(Operation *op, std::optional<int64_t> rank) {
  auto launch = op->getParentOfType<LaunchOp>();
  if (failed(verifyHasClusters(op)))
    return failure();
  if (!launch)
    return success();
  if (!launch.getCluster())
    return op->emitOpError("needs a launch with clusters");
  int64_t blocks = llvm::product_of(launch.getClusterAttr().asArrayRef());
  if (rank && (*rank < 0 || *rank >= blocks))
    return op->emitOpError("needs a rank from 0 to ")
           << blocks - 1 << ", found " << *rank;
  return success();
}

LogicalResult RemoteArriveOp::verify() { return verifyRank(*this); }

LogicalResult RemoteCopyOp::verify() {
  SharedType source = getSource().getType();
  SharedType dest = getDest().getType();
  if (source.getElementType() != dest.getElementType() ||
      isPacked(source.getElementType()))
    return emitOpError("needs one element type of at least 8 bits, found ")
           << source.getElementType() << " and " << dest.getElementType();
  if (std::ssize(getExtents()) > std::min(source.getRank(), dest.getRank()))
    return emitOpError("has more extents than a tile has dimensions");
  for (Value tile : {getSource(), getDest()})
    if (tile.getDefiningOp<ViewLikeOpInterface>())
      return emitOpError(
          "needs tiles as they are allocated, and takes no slice or view");
  return failure(
      failed(verifyExtents([&] { return emitOpError(); }, getExtents())) ||
      failed(verifyIndices(*this, source, getSourceOrigin())) ||
      failed(verifyIndices(*this, dest, getDestOrigin())) ||
      failed(verifyRank(*this)));
}
