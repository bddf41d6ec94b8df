//===- BulkCopies.cpp - TMA copies and matrix stores ----------------------===//

#include "Tile/Transforms/Selection/BulkCopies.h"

#include "Tile/Analysis/Alignment.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Support/Assert.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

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
  int64_t unit = elementsIn(tensor, tma.globalAlignment);

  if (tensor.getElementType() != tile.getElementType())
    return llvm::formatv("it converts between {0} and {1}",
                         tensor.getElementType(), tile.getElementType());
  if (!isZeroBits(copy.getPadAttr()))
    return llvm::formatv(
        "its pad value is {0}, and TMA pads only with zero bits",
        copy.getPadAttr());
  std::string name = nameOf(copy.getTensor());
  if (tensor.getRank() > tma.maxRank)
    return llvm::formatv("{0} has {1} dimensions, and the limit is {2}", name,
                         tensor.getRank(), tma.maxRank);
  if (copy.getTensorDims().back() != tensor.getRank() - 1)
    return "the tile's rows do not run along the last dimension of " + name;
  if (Operation *maker = copy.getTensor().getDefiningOp()) {
    if (maker->getParentOfType<LaunchOp>())
      return name + " is made inside the kernel, and only the host can "
                    "describe a tensor to TMA";
    if (!isa<WorkspaceOp>(maker) &&
        getAlignment(copy.getTensor()) == getAddressUnit(tensor))
      return "the alignment of this view of " + name +
             " is not known; pass the view as an argument";
    // A tensor map cannot be empty.
    for (auto [dim, size] : llvm::enumerate(tensor.getShape())) {
      if (ShapedType::isDynamic(size))
        return llvm::formatv("dimension {0} of {1} is dynamic, which TMA "
                             "allows only of an argument",
                             dim, name);
      if (size < 1 || size > kMaxMappedSize)
        return llvm::formatv(
            "dimension {0} of {1} has {2} elements, and TMA takes 1 to {3}",
            dim, name, size, kMaxMappedSize);
    }
  }
  // Row ends matter too: a store writes them in whole 16-byte units.
  if (getAlignment(copy.getTensor()) < tma.globalAlignment)
    return llvm::formatv("the rows of {0} are known to be aligned only to {1} "
                         "bytes, and TMA needs {2}",
                         name, getAlignment(copy.getTensor()),
                         tma.globalAlignment);
  IntegerAnalysis integers(copy, Trust::NoOverflow);
  if (integers.getDivisor(copy.getOrigin().back(), unit) < unit)
    return llvm::formatv(
        "its first column in {0} is not known to be a multiple of {1}", name,
        unit);

  Coordinates box = getTmaBox(tile, tma);
  int64_t boxElements = llvm::product_of(box);
  const SharedLayout &layout = tile.getLayout().getValue();
  int64_t swizzle = layout.getSwizzleBytes();
  bool isPadded = countOf(layout.getDigits()) != tile.getNumElements() &&
                  !copy.getTile().getDefiningOp<SliceOp>();
  if (isPadded)
    return "the tile's layout has padding";
  int64_t rowBytes = bytesOf(tensor, box.back());
  if (box.back() % unit != 0)
    return llvm::formatv("the tile is stored in rows of {0} bytes, and TMA "
                         "needs a multiple of {1}",
                         rowBytes, tma.globalAlignment);
  if (swizzle != 0 && rowBytes != swizzle)
    return llvm::formatv("the tile is stored in rows of {0} bytes, and TMA "
                         "needs them as wide as its swizzle of {1}",
                         rowBytes, swizzle);
  int64_t boxBytes = bytesOf(tensor, boxElements);
  if (boxElements != tile.getNumElements() &&
      boxBytes % layout.getAlignment() != 0)
    return llvm::formatv("the tile takes several boxes of {0} bytes, and each "
                         "must start at a multiple of {1}",
                         boxBytes, layout.getAlignment());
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

void tile::replaceByTmaStore(CopyOp copy, Operation *store) {
  tile::Builder b(store);
  IntegerAnalysis integers(copy, Trust::NoOverflow);
  auto unknown =
      llvm::filter_to_vector(ValueRange(copy.getOrigin()), [&](Value index) {
        return !integers.isNonNegative(index);
      });
  if (unknown.empty())
    return copy.erase();
  Value signs = b.index(0);
  for (Value index : unknown)
    signs = b.bitOr(index, signs);
  Value isNegative = b.compare(arith::CmpIPredicate::slt, signs, 0);
  auto branch = scf::IfOp::create(b, isNegative, /*withElseRegion=*/true);
  copy->moveBefore(branch.thenYield());
  copy.setDisableTma(true);
  store->moveBefore(branch.elseYield());
}

void tile::convertToTma(CopyOp copy) {
  TILE_ASSERT(
      findTmaObstacle(copy, cast<SharedType>(copy.getTile().getType())).empty(),
      "TMA cannot do this copy");
  tile::Builder b(copy);
  Value map = getTensorMap(copy, cast<SharedType>(copy.getTile().getType()));
  if (copy.getDest() == copy.getTensor())
    return replaceByTmaStore(copy, TmaStoreOp::create(b, copy.getTile(), map,
                                                      copy.getOrigin(),
                                                      copy.getTensorDims()));
  TmaLoadOp::create(b, map, copy.getOrigin(), copy.getTile(),
                    copy.getTensorDims(), /*signal=*/Value(),
                    copy.getBarriers(), copy.getBarrierIndex(),
                    /*multicast=*/false,
                    copy.getMulticast().empty()
                        ? nullptr
                        : b.getDenseI64ArrayAttr(copy.getMulticast()));
  copy.erase();
}

void tile::tryMatrixStore(CopyOp copy) {
  auto dest = dyn_cast<SharedType>(copy.getDest().getType());
  if (!dest || getElementBits(dest) != 16 || !getChip(copy).hasMatrixStore ||
      !isMadeOfMatrices(copy.getSource().getType(), getChip(copy)))
    return;
  // Each row of a matrix is one chunk of memory.
  int64_t run = runAlong(dest.getLayout().getValue().getDigits(), 1);
  if (bytesOf(dest, run) % SharedLayout::kChunkBytes != 0)
    return;
  tile::Builder b(copy);
  StoreMatrixOp::create(b, copy.getSource(), copy.getDest());
  copy.erase();
}
