//===- Epilogues.cpp - Stores of accumulators to tensors ------------------===//

#include "Tile/Transforms/Epilogue/Epilogues.h"

#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Selection/BulkCopies.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<CopyOp> tile::findEpilogues(LaunchOp launch) {
  return llvm::filter_to_vector(collect<CopyOp>(launch), [](CopyOp copy) {
    return copy.getDest() == copy.getTensor() && !copy.getDisableTma() &&
           isMadeOfMatrices(copy.getSource().getType(), getChip(copy));
  });
}

static SharedType getStaging(CopyOp store, ArrayRef<int64_t> shape) {
  Type element = store.getDest().getType().getElementType();
  return SharedType::get(shape, element, getPlainSharedLayout(shape, element));
}

SharedType tile::getWholeStaging(CopyOp store) {
  return getStaging(store, store.getSource().getType().getShape());
}

SharedType tile::getPieceStaging(CopyOp store, int64_t buffers) {
  const Chip &chip = getChip(store);
  auto source = cast<FragmentType>(store.getSource().getType());
  int64_t bits = getElementBits(store.getDest().getType());
  if (!chip.tma || (bits != 16 && bits != 32))
    return {};
  int64_t warps =
      source.getLayout().getValue().getThreadCount() / chip.warpSize;
  for (int64_t bytes = SharedLayout::kLineBytes; SharedLayout::isSwizzle(bytes);
       bytes /= 2) {
    int64_t columns = elementsIn(store.getDest().getType(), bytes);
    if (StorePiecesOp::canCut(source, columns, chip) &&
        findTmaObstacle(store,
                        getStaging(store, {StorePiecesOp::kRows, columns}))
            .empty())
      return getStaging(store,
                        {warps * buffers * StorePiecesOp::kRows, columns});
  }
  return {};
}

int64_t tile::countLeastStagingBytes(LaunchOp launch) {
  SetVector<Type> tiles;
  for (CopyOp store : findEpilogues(launch))
    if (SharedType pieces = getPieceStaging(store, 1))
      tiles.insert(pieces);
    else if (findTmaObstacle(store, getWholeStaging(store)).empty())
      tiles.insert(getWholeStaging(store));
  return llvm::sum_of(llvm::map_range(tiles, getSharedBytes));
}
