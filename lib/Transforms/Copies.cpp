//===- Copies.cpp - Making copies and choosing their form -----------------===//

#include "Copies.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Scalars.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Runtime/Calls.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::allocateShared(LaunchOp launch, Location loc,
                           ArrayRef<int64_t> shape, Type elementType,
                           SharedLayoutAttr layout) {
  auto b = OpBuilder::atBlockBegin(launch.getBody());
  return SharedOp::create(b, loc, SharedType::get(shape, elementType, layout));
}

Value tile::allocateFragment(LaunchOp launch, Location loc,
                             ArrayRef<int64_t> shape, Type elementType,
                             FragmentLayoutAttr layout) {
  auto b = OpBuilder::atBlockBegin(launch.getBody());
  return FragmentOp::create(b, loc,
                            FragmentType::get(shape, elementType, layout));
}

Value tile::allocateSharedLike(Operation *user, Value tile) {
  auto type = cast<ShapedType>(tile.getType());
  return allocateShared(user->getParentOfType<LaunchOp>(), user->getLoc(),
                        type.getShape(), type.getElementType());
}

void tile::moveOperandToShared(OpOperand &operand, StringRef reason) {
  Builder b(operand.getOwner());
  Value shared = allocateSharedLike(operand.getOwner(), operand.get());
  CopyOp::create(b, operand.get(), shared);
  operand.set(shared);
  emitRemark(b.getLoc())
      << "gemm copies its fragment operand to shared memory, because "
      << reason;
}

SharedLayoutAttr tile::getPlainSharedLayout(ArrayRef<int64_t> shape,
                                            Type elementType) {
  int64_t elementBytes = elementType.getIntOrFloatBitWidth() / 8;
  SharedLayout layout =
      SharedLayout::swizzled(shape, elementBytes, shape.back());
  // Boxes one chunk wide would gain nothing, and cost an instruction each.
  if (layout.getSwizzleBytes() == 0)
    layout = SharedLayout::boxed(shape, shape.back(), 0);
  return SharedLayoutAttr::get(elementType.getContext(), layout);
}

FragmentLayout tile::getCoalescedLayout(LaunchOp launch,
                                        ArrayRef<int64_t> shape,
                                        ArrayRef<Operation *> ops) {
  int64_t vectorBytes = getChip(launch).maxVectorBytes;
  int64_t narrowest = vectorBytes;
  for (Operation *op : ops)
    op->walk([&](Operation *inner) {
      for (Type type : inner->getOperandTypes())
        if (isa<SharedType, FragmentType>(type) || isTensorType(type))
          narrowest = std::min(narrowest, getElementBytes(type));
    });
  return FragmentLayout::coalesced(shape, launch.getThreads(),
                                   vectorBytes / narrowest);
}

ParallelOp tile::expandToLoop(CopyOp copy) {
  tile::Builder b(copy);
  auto loop = ParallelOp::create(b, copy.getTile().getType().getShape(),
                                 FragmentLayoutAttr());
  b.setInsertionPointToStart(loop.getBody());
  auto getIndicesOf = [&](Value array) -> SmallVector<Value> {
    ValueRange variables = loop.getBody()->getArguments();
    if (array != copy.getTensor())
      return variables;
    SmallVector<Value> indices = copy.getOrigin();
    for (auto [dim, variable] :
         llvm::zip_equal(copy.getTensorDims(), variables))
      indices[dim] = b.add(indices[dim], variable);
    return indices;
  };
  Value element = LoadOp::create(
      b, copy.getSource().getType().getElementType(), copy.getSource(),
      getIndicesOf(copy.getSource()), copy.getPadAttr());
  element =
      b.convertElements(element, copy.getDest().getType().getElementType());
  SmallVector<Value> at = getIndicesOf(copy.getDest());
  if (std::optional<Combiner> combiner = copy.getAtomic())
    AtomicOp::create(b, element.getType(), *combiner, element, copy.getDest(),
                     at);
  else
    StoreOp::create(b, element, copy.getDest(), at);
  copy.erase();
  return loop;
}

ParallelOp tile::expandToLoop(FillOp fill) {
  tile::Builder b(fill);
  ParallelOp loop =
      b.parallel(fill.getTile().getType().getShape(), [&](ValueRange at) {
        StoreOp::create(b, fill.getValue(), fill.getTile(), at);
      });
  fill.erase();
  return loop;
}

/// The layout of the loop for `op`, or null if its tiles have none.
static FragmentLayoutAttr chooseLayout(Operation *op) {
  SharedType shared;
  for (Type type : op->getOperandTypes()) {
    if (auto fragment = dyn_cast<FragmentType>(type))
      return fragment.getLayout();
    if (isa<SharedType>(type))
      shared = cast<SharedType>(type);
  }
  if (!shared.getLayout())
    return {};
  return FragmentLayoutAttr::get(
      op->getContext(), getCoalescedLayout(op->getParentOfType<LaunchOp>(),
                                           shared.getShape(), {op}));
}

ParallelOp tile::expandWithLayout(Operation *copyOrFill) {
  FragmentLayoutAttr layout = chooseLayout(copyOrFill);
  auto copy = dyn_cast<CopyOp>(copyOrFill);
  ParallelOp loop =
      copy ? expandToLoop(copy) : expandToLoop(cast<FillOp>(copyOrFill));
  loop.setLayoutAttr(layout);
  return loop;
}

static Coordinates getTmaBox(CopyOp copy, const TmaUnit &tma) {
  auto tile = cast<SharedType>(copy.getTile().getType());
  return tile.getLayout().getValue().getLeadingBox(
      static_cast<int>(tile.getRank()), tma.maxBoxSide);
}

std::string tile::findTmaObstacle(CopyOp copy) {
  const Chip &chip = getChip(copy);
  const TmaUnit &tma = chip.tma.value();
  MemRefType tensor = copy.getTensor().getType();
  auto tile = cast<SharedType>(copy.getTile().getType());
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
  // A tensor map cannot be empty.
  if (copy.getTensor().getDefiningOp<WorkspaceOp>()) {
    if (llvm::any_of(tensor.getShape(), [](int64_t size) {
          return size < 1 || size > kMaxMappedSize;
        }))
      return "the tensor is a workspace whose sizes are not known to suit it";
  } else if (!isa<BlockArgument>(copy.getTensor())) {
    return "the tensor is a view, whose alignment is not known; pass it as an "
           "argument";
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

  Coordinates box = getTmaBox(copy, tma);
  int64_t boxElements = llvm::product_of(box);
  const SharedLayout &layout = tile.getLayout().getValue();
  int64_t swizzle = layout.getSwizzleBytes();
  if (box.back() % unit != 0 ||
      (swizzle != 0 && box.back() * elementBytes != swizzle) ||
      countOf(layout.getDigits()) != tile.getNumElements() ||
      (boxElements != tile.getNumElements() &&
       boxElements * elementBytes % layout.getAlignment() != 0))
    return "the tile cannot be cut into aligned boxes";
  return {};
}

static Value getTensorMap(CopyOp copy) {
  MemRefType tensor = copy.getTensor().getType();
  SmallVector<int64_t> box(tensor.getRank(), 1);
  Coordinates sides = getTmaBox(copy, getChip(copy).tma.value());
  for (auto [dim, side] : llvm::zip_equal(copy.getTensorDims(), sides))
    box[dim] = side;
  auto tile = cast<SharedType>(copy.getTile().getType());
  auto type =
      TensorMapType::get(copy.getContext(), box, tensor.getElementType(),
                         tile.getLayout().getValue().getSwizzleBytes());

  auto launch = copy->getParentOfType<LaunchOp>();
  for (Operation *op = launch->getPrevNode(); isa_and_present<TensorMapOp>(op);
       op = op->getPrevNode())
    if (op->getOperand(0) == copy.getTensor() &&
        op->getResultTypes()[0] == type)
      return op->getResult(0);
  OpBuilder b(launch);
  return TensorMapOp::create(b, copy.getLoc(), type, copy.getTensor());
}

void tile::convertToTma(CopyOp copy) {
  tile::Builder b(copy);
  Value map = getTensorMap(copy);
  if (copy.getSource() == copy.getTensor())
    TmaLoadOp::create(b, map, copy.getOrigin(), copy.getTile(),
                      copy.getTensorDims(), /*signal=*/Value());
  else
    TmaStoreOp::create(b, copy.getTile(), map, copy.getOrigin(),
                       copy.getTensorDims());
  copy.erase();
}

bool tile::isMadeOfMatrices(Value fragment) {
  auto type = dyn_cast<FragmentType>(fragment.getType());
  if (!type || type.getRank() != 2)
    return false;
  const FragmentLayout &atom = getChip(fragment.getDefiningOp()).matrixAtom;
  const FragmentLayout &layout = type.getLayout().getValue();
  return layout.fits(type.getShape()) && !layout.hasReplicas() &&
         startsWith(layout.getRegisters(), atom.getRegisters()) &&
         startsWith(layout.getThreads(), atom.getThreads());
}

void tile::tryMatrixStore(CopyOp copy) {
  auto dest = dyn_cast<SharedType>(copy.getDest().getType());
  if (!dest || getElementBytes(dest) != 2 || !getChip(copy).hasMatrixStore ||
      !isMadeOfMatrices(copy.getSource()))
    return;
  // Each row of a matrix is one chunk of memory.
  int64_t run = runAlong(dest.getLayout().getValue().getDigits(), 1);
  if (run * getElementBytes(dest) % SharedLayout::kChunkBytes != 0)
    return;
  tile::Builder b(copy);
  StoreMatrixOp::create(b, copy.getSource(), copy.getDest());
  copy.erase();
}
