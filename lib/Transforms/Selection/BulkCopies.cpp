//===- BulkCopies.cpp - Copies that have an instruction -------------------===//

#include "Tile/Transforms/Selection/BulkCopies.h"

#include "Tile/Analysis/Scalars.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Runtime/Calls.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

static Coordinates getTmaBox(SharedType tile, const TmaUnit &tma) {
  return tile.getLayout().getValue().getLeadingBox(tile.getShape(),
                                                   tma.maxBoxSide);
}

std::string tile::findTmaObstacle(CopyOp copy, SharedType tile) {
  const Chip &chip = getChip(copy);
  const TmaUnit &tma = chip.tma.value();
  MemRefType tensor = copy.getTensor().getType();
  int64_t elementBytes = getElementBytes(tensor);
  int64_t unit = tma.globalAlignment / elementBytes;

  if (tensor.getElementType() != tile.getElementType())
    return "it converts the element type";
  if (!isZeroBits(copy.getPadAttr()))
    return "its pad value is not zero";
  if (tensor.getRank() > tma.maxRank)
    return llvm::formatv("the tensor has more than {0} dimensions",
                         tma.maxRank);
  if (copy.getTensorDims().back() != tensor.getRank() - 1)
    return "the tile's rows do not run along the tensor's last dimension";
  if (Operation *maker = copy.getTensor().getDefiningOp()) {
    if (!isa<WorkspaceOp>(maker) &&
        getAlignment(copy.getTensor()) == elementBytes)
      return "the tensor is a view, whose alignment is not known; pass it as "
             "an argument";
    // A tensor map cannot be empty.
    if (llvm::any_of(tensor.getShape(), [](int64_t size) {
          return size < 1 || size > kMaxMappedSize;
        }))
      return "the tensor is a workspace whose sizes are not known to suit it";
  }
  // Row ends matter too: a store writes them in whole 16-byte units.
  if (getAlignment(copy.getTensor()) < tma.globalAlignment)
    return llvm::formatv("the tensor's rows may not start and end at multiples "
                         "of {0} bytes",
                         tma.globalAlignment);
  if (getDivisor(copy.getOrigin().back(), unit) < unit)
    return llvm::formatv("its first column may not be a multiple of {0}", unit);
  if (copy.getDest() == copy.getTensor() &&
      !llvm::all_of(copy.getOrigin(), isNonNegative))
    return "it may store at a negative index";

  Coordinates box = getTmaBox(tile, tma);
  int64_t boxElements = llvm::product_of(box);
  const SharedLayout &layout = tile.getLayout().getValue();
  int64_t swizzle = layout.getSwizzleBytes();
  bool isPadded = countOf(layout.getDigits()) != tile.getNumElements() &&
                  !copy.getTile().getDefiningOp<SliceOp>();
  if (isPadded || box.back() % unit != 0 ||
      (swizzle != 0 && box.back() * elementBytes != swizzle) ||
      (boxElements != tile.getNumElements() &&
       boxElements * elementBytes % layout.getAlignment() != 0))
    return "the tile cannot be cut into aligned boxes";
  return {};
}

Value tile::getTensorMap(LaunchOp launch, Location loc, Value tensor,
                         TensorMapType type) {
  for (Operation *op = launch->getPrevNode(); isa_and_present<TensorMapOp>(op);
       op = op->getPrevNode())
    if (op->getOperand(0) == tensor && op->getResultTypes()[0] == type)
      return op->getResult(0);
  OpBuilder b(launch);
  return TensorMapOp::create(b, loc, type, tensor);
}

Value tile::getTensorMap(CopyOp copy, SharedType tile) {
  MemRefType tensor = copy.getTensor().getType();
  SmallVector<int64_t> box(tensor.getRank(), 1);
  Coordinates sides = getTmaBox(tile, getChip(copy).tma.value());
  for (auto [dim, side] : llvm::zip_equal(copy.getTensorDims(), sides))
    box[dim] = side;
  return getTensorMap(
      copy->getParentOfType<LaunchOp>(), copy.getLoc(), copy.getTensor(),
      TensorMapType::get(copy.getContext(), box, tensor.getElementType(),
                         tile.getLayout().getValue().getSwizzleBytes()));
}

void tile::convertToTma(CopyOp copy) {
  tile::Builder b(copy);
  Value map = getTensorMap(copy, cast<SharedType>(copy.getTile().getType()));
  if (copy.getSource() == copy.getTensor())
    TmaLoadOp::create(b, map, copy.getOrigin(), copy.getTile(),
                      copy.getTensorDims(), /*signal=*/Value(),
                      copy.getBarriers(), copy.getBarrierIndex());
  else
    TmaStoreOp::create(b, copy.getTile(), map, copy.getOrigin(),
                       copy.getTensorDims());
  copy.erase();
}

void tile::tryMatrixStore(CopyOp copy) {
  auto dest = dyn_cast<SharedType>(copy.getDest().getType());
  if (!dest || getElementBytes(dest) != 2 || !getChip(copy).hasMatrixStore ||
      !isMadeOfMatrices(copy.getSource().getType(), getChip(copy)))
    return;
  // Each row of a matrix is one chunk of memory.
  int64_t run = runAlong(dest.getLayout().getValue().getDigits(), 1);
  if (run * getElementBytes(dest) % SharedLayout::kChunkBytes != 0)
    return;
  tile::Builder b(copy);
  StoreMatrixOp::create(b, copy.getSource(), copy.getDest());
  copy.erase();
}
