//===- Elements.cpp - Which thread reaches which element ------------------===//

#include "Tile/Analysis/Elements.h"

#include "Tile/Analysis/Scalars.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

static constexpr int kNoDim = FragmentLayout::kNoDim;

OpOperand &tile::getArrayOperand(Operation *access) {
  return *TypeSwitch<Operation *, OpOperand *>(access)
              .Case<LoadOp, StoreOp, AtomicOp>(
                  [](auto op) { return &op.getArrayMutable(); });
}

MutableOperandRange tile::getIndexOperands(Operation *access) {
  return TypeSwitch<Operation *, MutableOperandRange>(access)
      .Case<LoadOp, StoreOp, AtomicOp>(
          [](auto op) { return op.getIndicesMutable(); });
}

SmallVector<int> tile::getLoopDims(Operation *access) {
  auto loop = access->getParentOfType<ParallelOp>();
  SmallVector<int> dims;
  for (auto [index, extent] :
       llvm::zip_equal(getIndices(access), getArrayType(access).getShape())) {
    auto variable = dyn_cast<BlockArgument>(index);
    int dim = loop && variable && variable.getOwner() == loop.getBody()
                  ? static_cast<int>(variable.getArgNumber())
                  : kNoDim;
    bool isBound = dim != kNoDim && loop.getExtents()[dim] == extent &&
                   !llvm::is_contained(dims, dim);
    dims.push_back(isBound ? dim : kNoDim);
  }
  return dims;
}

bool tile::spansTile(Operation *access) {
  for (auto [dim, index, extent] :
       llvm::zip_equal(getLoopDims(access), getIndices(access),
                       getArrayType(access).getShape()))
    if (dim == kNoDim && (extent != 1 || !isZeroInteger(index)))
      return false;
  return true;
}

bool tile::usesEveryVariable(Operation *access) {
  auto loop = access->getParentOfType<ParallelOp>();
  SmallVector<int> dims = getLoopDims(access);
  return dims.size() - llvm::count(dims, kNoDim) ==
         (loop ? loop.getExtents().size() : 0);
}

bool tile::isInOwnRegisters(Operation *access) {
  if (isa<AtomicOp>(access) ||
      (isa<StoreOp>(access) && !usesEveryVariable(access)))
    return false;
  const FragmentLayout &own =
      cast<FragmentType>(getArrayType(access)).getLayout().getValue();
  // Outside loops, every thread does the same.
  FragmentLayout iterations = FragmentLayout().replicate(own.getThreadCount());
  if (auto loop = access->getParentOfType<ParallelOp>())
    iterations = loop.getLayoutAttr().getValue();
  if (iterations.getRegisterCount() > kMaxElementsPerThread)
    return false;

  // A free index may be anything, so a thread needs its whole dimension.
  SmallVector<int> dims = getLoopDims(access);
  FragmentLayout needed = iterations.project(dims);
  for (int dim = 0; dim < std::ssize(dims); ++dim)
    if (dims[dim] == kNoDim)
      needed = needed.repeat(dim, own.getSpan(dim));
  return needed.isRenamingOf(own);
}

/// The most neighbours that the array's layout or alignment lets go together.
static int64_t getLongestRun(Value array, const Chip &chip) {
  int64_t elementBytes = getElementBytes(array.getType());
  auto shared = dyn_cast<SharedType>(array.getType());
  if (!shared)
    return getAlignment(array) / elementBytes;
  int last = static_cast<int>(shared.getRank()) - 1;
  return std::gcd(
      std::gcd(chip.maxVectorBytes / elementBytes, shared.getShape().back()),
      runAlong(shared.getLayout().getValue().getDigits(), last));
}

int64_t tile::getRunLength(Operation *access) {
  auto loop = dyn_cast<ParallelOp>(access->getParentOp());
  if (!loop || !isa<LoadOp, StoreOp>(access) ||
      isa<FragmentType>(getArrayType(access)))
    return 1;
  ArrayRef<Digit> registers = loop.getLayoutAttr().getValue().getRegisters();
  if (registers.empty())
    return 1;
  int dim = registers.front().dim;
  BlockArgument variable = loop.getBody()->getArgument(dim);
  ValueRange indices = getIndices(access);

  int64_t length =
      std::gcd(std::gcd(runAlong(registers, dim), loop.getExtents()[dim]),
               getLongestRun(getArrayOperand(access).get(), getChip(access)));
  for (; length > 1; length /= 2) {
    auto stays = [&](Value index) {
      return getSlope(index, variable, length) == 0;
    };
    if (getSlope(indices.back(), variable, length) == 1 &&
        getDivisor(indices.back(), length, variable) == length &&
        llvm::all_of(indices.drop_back(), stays))
      break;
  }
  return length;
}

std::optional<DirectCopy> DirectCopy::match(StoreOp store) {
  auto load = store.getValue().getDefiningOp<LoadOp>();
  if (!load || !load->hasOneUse() || load->getBlock() != store->getBlock() ||
      !isa<MemRefType>(getArrayType(load)) ||
      !isa<SharedType>(getArrayType(store)) || !isZeroBits(load.getPadAttr()))
    return std::nullopt;
  int64_t length = std::min(getRunLength(load), getRunLength(store));
  bool hasDenseRows =
      length > 1 || cast<MemRefType>(getArrayType(load)).isLastDimUnitStride();
  if (!hasDenseRows || length * getElementBytes(getArrayType(load)) <
                           getChip(store).minAsyncCopyBytes)
    return std::nullopt;
  return DirectCopy{load, length};
}
