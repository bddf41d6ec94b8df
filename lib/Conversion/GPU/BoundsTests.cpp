//===- BoundsTests.cpp - Which indices of a tensor need a test ------------===//

#include "BoundsTests.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tile;

/// The name that `tile.dims` gives a size, or an empty string. Nothing is
/// assumed of the arguments of a function that the module calls.
static StringRef getSizeName(Value tensor, int64_t dim) {
  auto argument = dyn_cast<BlockArgument>(tensor);
  auto function =
      argument && argument.getOwner()->isEntryBlock()
          ? dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp())
          : nullptr;
  auto isCalled =
      function ? function->getAttrOfType<BoolAttr>(kCalledAttr) : nullptr;
  if (!isCalled || isCalled.getValue())
    return "";
  auto names =
      function.getArgAttrOfType<ArrayAttr>(argument.getArgNumber(), kDimsAttr);
  return names ? cast<StringAttr>(names[dim]).getValue() : "";
}

static bool fitsIn32Bits(const llvm::ConstantRange &index,
                         const llvm::ConstantRange &size) {
  return size.getActiveBits() < 32 &&
         (index.getMinSignedBits() <= 32 || index.getActiveBits() <= 32);
}

namespace {
class Marker {
public:
  explicit Marker(LaunchOp launch) : launch(launch) {
    for (Operation *at = launch; !isa<FunctionOpInterface>(at);
         at = at->getParentOp())
      for (auto size : at->getBlock()->getOps<memref::DimOp>())
        if (size->isBeforeInBlock(at) && size.getConstantIndex())
          hostSizes.push_back(size);
  }

  void mark(Operation *access) {
    IntegerAnalysis integers(access, getTrustForBounds(access));
    Value tensor = getArrayOperand(access).get();
    int64_t inRange = 0;
    int64_t narrow = 0;
    for (auto [dim, index, size] :
         llvm::enumerate(getIndices(access), getArrayType(access).getShape())) {
      int64_t bit = int64_t{1} << dim;
      llvm::ConstantRange range = integers.getRange(index);
      if (ShapedType::isStatic(size)) {
        inRange |= integers.isBelow(index, size) ? bit : 0;
        narrow |= fitsIn32Bits(range, APInt(64, size)) ? bit : 0;
        continue;
      }
      for (Value equal : listEqualValues(tensor, static_cast<int>(dim))) {
        inRange |= integers.isBelow(index, equal) ? bit : 0;
        narrow |= fitsIn32Bits(range, integers.getRange(equal)) ? bit : 0;
      }
    }
    mlir::Builder b(access);
    access->setAttr(kInRangeAttr, b.getI64IntegerAttr(inRange));
    access->setAttr(kNarrowTestAttr, b.getI64IntegerAttr(narrow));
  }

private:
  /// The program's values that equal a run-time size.
  ArrayRef<Value> listEqualValues(Value tensor, int dim) {
    auto [entry, isNew] = equalValues.try_emplace({tensor, dim});
    SmallVector<Value> &values = entry->second;
    if (!isNew)
      return values;
    if (auto made = tensor.getDefiningOp<TensorAtOp>())
      values.push_back(
          made.getDynamicSizes()[made.getType().getDynamicDimIndex(dim)]);
    StringRef name = getSizeName(tensor, dim);
    for (memref::DimOp size : hostSizes) {
      int64_t other = *size.getConstantIndex();
      if (size.getSource() == tensor && other == dim) {
        values.push_back(size);
      } else if (!name.empty() &&
                 name == getSizeName(size.getSource(), other)) {
        assertEqual(tensor, dim, size, name);
        values.push_back(size);
      }
    }
    return values;
  }

  /// Only an entry point checks `tile.dims`, and an embedder may call the
  /// function itself.
  void assertEqual(Value tensor, int dim, Value size, StringRef name) {
    tile::Builder b(launch);
    AssertOp::create(b, b.equal(memref::DimOp::create(b, tensor, dim), size),
                     ("the sizes named '" + name + "' must be equal").str());
  }

  LaunchOp launch;
  SmallVector<memref::DimOp> hostSizes;
  DenseMap<std::pair<Value, int>, SmallVector<Value>> equalValues;
};
} // namespace

void tile::markBoundsTests(LaunchOp launch) {
  Marker marker(launch);
  for (Operation *op : collect<Operation *>(launch))
    if (isElementAccess(op) && isa<MemRefType>(getArrayType(op)))
      marker.mark(op);
}
